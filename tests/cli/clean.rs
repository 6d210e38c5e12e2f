//! `clean` removes what roots no longer use, and nothing that it is unsure of.

use std::os::unix::fs::{MetadataExt, symlink};

use crate::support::hcl::*;
use crate::support::*;

/// One root that has moved from `alpha` 1.0.0 to 1.1.0, and has dropped its call of `old`.
fn with_leftovers() -> Sandbox {
    let repo = Sandbox::stocked();
    repo.publish_module("old", "1.0.0");
    repo.write("main.tf", floating_root());
    repo.write("old.tf", registry_module("old", "1.0.0"));
    repo.write("backend.tf", "terraform {\n  backend \"local\" {}\n}\n");
    repo.ok("init");
    repo.release("1.1.0");
    repo.remove("old.tf");
    repo.ok("init -upgrade");
    repo
}

#[test]
fn what_is_left_is_what_a_first_init_installs() {
    let repo = with_leftovers();
    let fresh = repo.twin();
    fresh.remove(".terraform");
    fresh.ok("init");

    let before = repo.tree();
    let run = repo.ok("clean -dry-run");
    let provider = format!("  remove .terraform/providers/{HOST}/acme/alpha/1.0.0");
    let listed = [".:", "  remove .terraform/modules/old", &provider];
    assert_eq!(run.lines(), listed);
    repo.tree().assert_is(&before);

    repo.ok("clean")
        .says("Removed 1 provider version and 1 module folder from 1 root")
        .asks_nothing();
    repo.tree().assert_is(&fresh.tree());
    repo.ok("init -dry-run -detailed-exitcode");
    repo.ok("clean").says("Nothing to remove");
}

#[test]
fn all_keeps_settings_and_states_even_in_a_broken_root() {
    let repo = with_leftovers();
    repo.write(".terraform/environment", "default");
    repo.write("terraform.tfstate", "");
    repo.write("broken.tf", "module {");
    std::fs::create_dir_all(repo.path(".terraform/providers/other.test/acme")).unwrap();
    repo.ok("clean -all -quiet").never_says("cleaned");
    let left = ["environment", "terraform.tfstate"].map(|name| repo.path(".terraform").join(name));
    assert_eq!(files::below(&repo.path(".terraform")), left);
    assert!(!repo.exists(".terraform/providers") && !repo.exists(".terraform/modules"));
    assert!(repo.exists(LOCK_FILE) && repo.exists("terraform.tfstate"));

    repo.remove("broken.tf");
    repo.ok("init");
    assert_eq!(repo.mark(".", "net"), "net 1.1.0");
    assert!(repo.exists(&Sandbox::provider_program("alpha", "1.1.0")));
}

#[test]
fn a_root_that_cannot_be_planned_is_left_alone() {
    for (file, text) in [
        ("more.tf", "module {".to_owned()),
        ("more.tf", registry_module("new", "1.0.0")),
        (LOCK_FILE, "<<<<<<< HEAD\n".to_owned()),
        (MANIFEST, "{".to_owned()),
    ] {
        let repo = with_leftovers();
        repo.write(file, text);
        let before = repo.tree();
        repo.ok("clean").says("Left 1 root alone").asks_nothing();
        repo.tree().assert_is(&before);
    }
}

#[test]
fn what_may_still_be_used_stays() {
    let repo = with_leftovers();
    repo.write("inner.tf", module("inner", "./.terraform/modules/old"));
    repo.write(
        "checks/a.tftest.hcl",
        format!("run \"one\" {{\n  module {{\n    source = \"{HOST}/acme/old/any\"\n  }}\n}}\n"),
    );
    repo.ok("init -test-directory=checks");
    repo.remove(LOCK_FILE);
    let before = repo.tree();
    repo.ok("clean").says("Nothing to remove");
    repo.tree().assert_is(&before);
}

#[test]
fn no_link_is_followed() {
    let provider = format!(".terraform/providers/{HOST}/acme/alpha");
    let version = format!("{provider}/1.0.0");
    for linked in [
        ".terraform",
        ".terraform/modules",
        ".terraform/modules/old",
        ".terraform/providers",
        &provider,
        &version,
    ] {
        let repo = with_leftovers();
        let elsewhere = repo.outside("elsewhere");
        std::fs::rename(repo.path(linked), &elsewhere).unwrap();
        symlink(&elsewhere, repo.path(linked)).unwrap();
        let before = files::Tree::of(&elsewhere);
        repo.ok("clean");
        repo.ok("clean -all");
        files::Tree::of(&elsewhere).assert_is(&before);
        repo.ok("init");
    }
}

#[test]
fn a_data_folder_that_holds_the_root_is_not_cleaned() {
    let repo = Sandbox::new();
    repo.write("main.tf", "");
    repo.write("modules/mine/main.tf", "");
    let run = repo.tfinit("clean -all").env("TF_DATA_DIR", ".").run();
    run.ok().says("holds the root");
    assert!(repo.exists("modules/mine/main.tf"));
}

#[test]
fn a_file_is_freed_once_and_only_with_its_last_link() {
    let repo = Sandbox::stocked();
    for root in ["east", "west"] {
        repo.write(&format!("{root}/main.tf"), provider("alpha", "1.0.0"));
    }
    repo.ok("init -recursive");
    repo.ok("cache clean");
    // Whether init has linked or reflinked, the two roots now share one inode.
    let program = Sandbox::provider_program("alpha", "1.0.0");
    let [east, west] = ["east", "west"].map(|root| repo.path(root).join(&program));
    std::fs::remove_file(&west).unwrap();
    std::fs::hard_link(&east, &west).unwrap();
    let size = east.metadata().unwrap().size();

    let figures = |arguments: &str| {
        let report = repo.ok(arguments).json();
        ["freed_bytes", "still_linked_bytes"].map(|name| report[name].as_u64().unwrap())
    };
    let [_, kept] = figures("clean -all -json -dry-run east");
    assert!(kept >= size);
    let foretold = figures("clean -all -json -dry-run");
    assert_eq!(figures("clean -all -json"), foretold);
    let [freed, kept] = foretold;
    assert!(kept == 0 && freed >= size, "{foretold:?}");
    assert!(!repo.exists("east/.terraform"));
}

#[test]
fn a_dry_prune_tells_what_a_real_one_removes() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    let before = files::Tree::of(&repo.cache());
    let foretold = repo.ok("cache prune -max-size=0 -dry-run").stderr;
    files::Tree::of(&repo.cache()).assert_is(&before);
    let done = repo.ok("cache prune -max-size=0").stderr;
    assert_eq!(foretold.replace("Would remove", "Removed"), done);
    assert!(done.contains("2 packages"), "{done}");
}

#[test]
fn a_prune_and_a_cache_key_can_be_read_as_json() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    let key = repo.ok("cache key -json").json();
    assert_eq!(repo.ok("cache key").lines(), [key["key"].as_str().unwrap()]);
    for (flag, is_dry_run) in [("-dry-run", true), ("", false)] {
        let report = repo
            .ok(&format!("cache prune -max-size=0 -json {flag}"))
            .json();
        assert_eq!(report["packages"], 2);
        assert_eq!(report["dry_run"], is_dry_run);
    }
}

#[test]
fn what_another_root_reaches_through_a_link_stays() {
    let version = format!("providers/{HOST}/acme/alpha/1.0.0");
    for linked in ["providers", &version, "modules", "modules/old"] {
        let repo = with_leftovers();
        repo.write("other/main.tf", "");
        let link = repo.path("other/.terraform").join(linked);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(repo.path(".terraform").join(linked), &link).unwrap();
        let before = files::Tree::of(&repo.path(".terraform"));

        repo.ok("clean -shard=1/2").says("other has a link into");
        files::Tree::of(&repo.path(".terraform")).assert_is(&before);

        repo.remove("other");
        repo.ok("clean").says("Removed 1 provider version");
    }
}
