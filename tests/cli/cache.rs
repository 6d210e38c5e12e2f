//! A damaged cache or root mends itself, and `tfinit cache` touches only what is tfinit's.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::support::files::Tree;
use crate::support::*;

fn initialised() -> Sandbox {
    let repo = Sandbox::pinned();
    repo.ok("init");
    repo
}

/// The one stored file that holds `text`.
fn stored(repo: &Sandbox, text: &str) -> PathBuf {
    let found = files::containing(&repo.in_cache("packages"), text);
    assert_eq!(found.len(), 1, "{found:?}");
    found[0].clone()
}

fn packages(repo: &Sandbox) -> u64 {
    repo.ok("cache info -json").json()["packages"]
        .as_u64()
        .unwrap()
}

/// Changes one byte and nothing else: not the size, nor the inode.
fn alter(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    if let Some(byte) = bytes.get_mut(middle) {
        *byte ^= 1;
    }
    fs::write(path, bytes).unwrap();
}

fn mends_each_file_of_the_cache(damage: fn(&Path)) {
    let repo = initialised();
    let (expected, saved) = (repo.tree(), repo.outside("saved"));
    files::copy(&repo.cache(), &saved);
    let entries = [
        files::below(&repo.in_cache("actions")),
        files::below(&repo.in_cache("packages")),
    ]
    .concat();
    assert!(entries.len() > 5);
    for path in entries {
        files::copy(&saved, &repo.cache());
        repo.remove(".terraform");
        damage(&path);
        repo.ok("init");
        assert_eq!(
            repo.tree().differences(&expected),
            "",
            "after damage to {}",
            path.display()
        );
    }
}

#[test]
fn any_file_of_the_cache_may_be_truncated() {
    mends_each_file_of_the_cache(|path| fs::write(path, "").unwrap());
}

#[test]
fn any_file_of_the_cache_may_be_altered() {
    mends_each_file_of_the_cache(alter);
}

#[test]
fn any_file_of_the_cache_may_be_missing() {
    mends_each_file_of_the_cache(files::remove);
}

#[test]
fn a_write_through_a_hard_link_reaches_no_later_root_and_is_mended() {
    let repo = Sandbox::stocked();
    repo.write("a/main.tf", hcl::pinned_root());
    repo.ok("init a");
    let program = Sandbox::provider_program("alpha", "1.0.0");
    let genuine = repo.read(&format!("a/{program}"));
    alter(&repo.path("a").join(&program));

    repo.write("b/main.tf", hcl::pinned_root());
    repo.ok("init b");
    assert_eq!(repo.read(&format!("b/{program}")), genuine);
    repo.ok("init a");
    assert_eq!(repo.read(&format!("a/{program}")), genuine);
    repo.ok("cache verify");
}

#[test]
fn a_stray_file_in_a_providers_folder_is_removed_and_not_locked() {
    let repo = initialised();
    let expected = repo.tree();
    repo.write(
        &format!("{}.log", Sandbox::provider_program("alpha", "1.0.0")),
        "stray",
    );
    repo.ok("init").asks_nothing();
    repo.tree().assert_is(&expected);
}

#[test]
fn an_edit_to_an_installed_module_stays_in_its_root() {
    let repo = Sandbox::stocked();
    repo.write("a/main.tf", hcl::pinned_root());
    repo.ok("init a");
    repo.write("a/.terraform/modules/net/main.tf", "# debugging\n");
    repo.write("b/main.tf", hcl::pinned_root());
    assert_eq!(repo.ok("init -recursive").requests_for(".zip"), 0);
    assert_eq!(
        [repo.mark("a", "net"), repo.mark("b", "net")],
        ["debugging", "net 1.0.0"]
    );
}

#[test]
fn modules_share_inodes_only_when_asked_to() {
    let repo = Sandbox::pinned();
    for (command, links) in [("init", 1), ("init -link=hardlink", 2)] {
        repo.remove(".terraform");
        repo.ok(command);
        assert_eq!(
            repo.path(".terraform/modules/net/main.tf")
                .metadata()
                .unwrap()
                .nlink(),
            links,
            "{command}"
        );
    }
}

#[test]
fn verify_finds_damage_that_size_and_time_do_not_show() {
    let repo = initialised();
    repo.ok("cache verify").says("Checked 2 packages");
    let path = stored(&repo, "# net 1.0.0");
    let time = path.metadata().unwrap().modified().unwrap();
    alter(&path);
    File::open(&path).unwrap().set_modified(time).unwrap();

    repo.run("cache verify")
        .fails("Removed as damaged: 1 package");
    repo.ok("cache verify").says("Checked 1 package");
    repo.remove(".terraform");
    assert_eq!(repo.ok("init").requests_for(".zip"), 1);
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
}

#[test]
fn dir_and_info_describe_the_cache_without_creating_it() {
    let repo = Sandbox::pinned();
    assert_eq!(
        repo.ok("cache dir").lines(),
        [repo.cache().to_str().unwrap()]
    );
    assert_eq!(packages(&repo), 0);
    assert!(!repo.cache().exists());
    repo.ok("init");
    assert_eq!(packages(&repo), 2);
    assert!(repo.ok("cache info").stdout.contains("2 packages"));

    let by_default = repo
        .tfinit("cache dir")
        .env("TFINIT_CACHE_DIR", "")
        .ok()
        .stdout;
    assert!(
        Path::new(by_default.trim()).starts_with(repo.outside("home"))
            && by_default.ends_with("/tfinit\n")
    );
}

#[test]
fn prune_by_age_removes_only_what_has_gone_unused() {
    let repo = initialised();
    let index = stored(&repo, "# net 1.0.0")
        .parent()
        .unwrap()
        .with_file_name("index");
    File::open(index)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(10 * 86_400))
        .unwrap();
    repo.ok("cache prune").says("Removed 0 packages");
    repo.ok("cache prune -max-age=7d").says("Removed 1 package");
    repo.remove(".terraform");
    let run = repo.ok("init");
    assert_eq!(
        (
            run.requests_for("any/1.0.0.zip"),
            run.requests_for("providers")
        ),
        (1, 0)
    );
}

#[test]
fn prune_by_size_removes_until_the_rest_fits() {
    let repo = Sandbox::pinned();
    repo.publish_provider_with(
        "alpha",
        "1.0.0",
        &ProviderOptions {
            payload_bytes: 200_000,
            ..Default::default()
        },
    );
    repo.ok("init");
    repo.ok("cache prune -max-size=1MB")
        .says("Removed 0 packages");
    repo.ok("cache prune -max-size=100KB");
    assert!(
        repo.ok("cache info -json").json()["bytes"]
            .as_u64()
            .unwrap()
            <= 100_000
    );
    repo.run("cache prune -max-size=lots").fails("max-size");
}

#[test]
fn clean_breaks_no_root() {
    let repo = initialised();
    let expected = repo.tree();
    repo.ok("cache clean").says("Removed 2 packages");
    assert_eq!(packages(&repo), 0);
    repo.ok("init").asks_nothing();
    repo.tree().assert_is(&expected);
}

#[test]
fn files_of_others_in_the_cache_folder_survive() {
    let repo = initialised();
    let foreign = [
        "notes.txt",
        "packages/mine",
        "tfinit-v1/mine",
        "tfinit-v1/packages/mine/a",
        "tfinit-v1/tmp/mine",
    ];
    foreign
        .iter()
        .for_each(|path| files::write(&repo.cache().join(path), "mine"));
    files::write(&repo.outside("precious/index"), "mine");
    symlink(
        repo.outside("precious"),
        repo.in_cache("packages").join("0".repeat(64)),
    )
    .unwrap();
    let precious = Tree::of(&repo.outside("precious"));

    for command in [
        "cache prune -max-size=1KB",
        "cache clean",
        "cache verify",
        "init -refresh",
    ] {
        repo.ok(command);
        assert!(
            foreign.iter().all(|path| repo.cache().join(path).is_file()),
            "{command}"
        );
        Tree::of(&repo.outside("precious")).assert_is(&precious);
    }
}

#[test]
fn a_cache_inside_a_checkout_is_no_change_to_git() {
    let repo = Sandbox::pinned();
    repo.git("init --quiet");
    repo.tfinit("init").env("TFINIT_CACHE_DIR", "ci-cache").ok();
    assert!(repo.exists("ci-cache/tfinit-v1/packages"));
    assert_eq!(repo.git("status --porcelain ci-cache"), "");
}

#[test]
fn the_key_changes_with_dependencies_and_nothing_else() {
    let repo = Sandbox::new();
    repo.write("a/main.tf", hcl::pinned_root());
    let key = |repo: &Sandbox| repo.ok("cache key").asks_nothing().stdout;
    let first = key(&repo);
    assert!(
        first.starts_with("tfinit-v1-") && first.lines().count() == 1,
        "{first}"
    );
    repo.append("a/main.tf", "# a comment\nlocals {\n  x = 1\n}\n");
    assert_eq!(key(&repo.twin()), first);
    repo.replace(
        "a/main.tf",
        "version = \"1.0.0\"\n",
        "version = \"2.0.0\"\n",
    );
    assert_ne!(key(&repo), first);
}
