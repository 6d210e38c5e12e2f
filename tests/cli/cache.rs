//! A damaged cache or root mends itself, and `tfinit cache` touches only what is tfinit's.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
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
    let found = stored_with(repo, text);
    assert_eq!(found.len(), 1, "{found:?}");
    found[0].clone()
}

fn stored_with(repo: &Sandbox, text: &str) -> Vec<PathBuf> {
    let found = ["packages", "packs"].map(|bucket| files::containing(&repo.in_cache(bucket), text));
    found.concat()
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

/// Makes the package that holds `text` look unused for this many days.
fn leave_unused(repo: &Sandbox, text: &str, days: u64) {
    let file = stored(repo, text);
    let mut beside = file.ancestors().map(|path| path.with_file_name("index"));
    let index = beside.find(|index| index.exists()).unwrap();
    set_modified(
        &index,
        SystemTime::now() - Duration::from_secs(days * 86_400),
    );
}

fn set_modified(path: &Path, time: SystemTime) {
    File::open(path).unwrap().set_modified(time).unwrap();
}

fn is_stored(repo: &Sandbox, text: &str) -> bool {
    !stored_with(repo, text).is_empty()
}

fn mends_each_file_of_the_cache(damage: fn(&Path)) {
    let repo = initialised();
    let (expected, saved) = (repo.tree(), repo.outside("saved"));
    files::copy(&repo.cache(), &saved);
    let entries = [
        files::below(&repo.in_cache("actions")),
        files::below(&repo.in_cache("packages")),
        files::below(&repo.in_cache("packs")),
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
fn a_mode_lost_through_a_hard_link_is_mended_in_each_root() {
    let repo = Sandbox::stocked();
    let program = |root| {
        repo.path(root)
            .join(Sandbox::provider_program("alpha", "1.0.0"))
    };
    for root in ["a", "b"] {
        repo.write(&format!("{root}/main.tf"), hcl::pinned_root());
    }
    repo.ok("init a b");
    for root in ["b", "a"] {
        fs::set_permissions(program("a"), fs::Permissions::from_mode(0o644)).unwrap();
        repo.ok(&format!("init {root}")).asks_nothing();
        assert_eq!(program(root).metadata().unwrap().mode() & 0o100, 0o100);
    }
}

#[test]
fn a_record_of_another_version_is_a_miss() {
    mends_each_file_of_the_cache(|path| {
        let mut bytes = fs::read(path).unwrap();
        if bytes.starts_with(b"tfinit ") {
            let line_end = bytes.iter().position(|&byte| byte == b'\n').unwrap();
            bytes[line_end - 1] = b'9';
            fs::write(path, bytes).unwrap();
        }
    });
}

#[test]
fn a_copy_that_drops_times_costs_no_download_and_is_sealed_again() {
    let repo = initialised();
    let expected = repo.tree();
    let time_of = |path: &Path| path.metadata().unwrap().modified().unwrap();
    let seal = time_of(&stored(&repo, "# net 1.0.0"));
    repo.remove(".terraform");
    for path in files::below(&repo.cache()) {
        set_modified(&path, SystemTime::now());
    }
    repo.ok("init").asks_nothing();
    repo.tree().assert_is(&expected);
    assert_eq!(time_of(&stored(&repo, "# net 1.0.0")), seal);
}

#[test]
fn refresh_mends_damage_that_size_and_time_do_not_show() {
    let repo = initialised();
    let expected = repo.tree();
    let program = repo.path(&Sandbox::provider_program("alpha", "1.0.0"));
    for path in [stored(&repo, "# net 1.0.0"), program] {
        let time = path.metadata().unwrap().modified().unwrap();
        alter(&path);
        set_modified(&path, time);
    }
    repo.remove(".terraform/modules");
    repo.ok("init -refresh");
    repo.tree().assert_is(&expected);
    repo.ok("cache verify");
}

#[test]
fn nothing_in_a_root_points_into_the_cache() {
    let repo = initialised();
    let mut entries = walkdir::WalkDir::new(repo.path("")).into_iter().flatten();
    assert!(!entries.any(|entry| entry.path_is_symlink()));
    let naming_it = files::containing(&repo.path(""), repo.cache().to_str().unwrap());
    assert!(naming_it.is_empty(), "{naming_it:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_provider_is_copied_once_to_another_filesystem() {
    let repo = Sandbox::stocked();
    // The roots lie in memory, where there are no reflinks to hide the sharing.
    let checkout = tempfile::tempdir_in("/dev/shm").unwrap();
    let roots = ["a", "b", "c"].map(|root| checkout.path().join(root));
    for root in &roots {
        files::write(&root.join("main.tf"), hcl::pinned_root());
    }
    repo.ok(&format!(
        "-chdir={} init -recursive",
        checkout.path().display()
    ));
    for root in &roots {
        let program = root.join(Sandbox::provider_program("alpha", "1.0.0"));
        assert_eq!(program.metadata().unwrap().nlink(), 3);
    }
}

#[test]
fn a_full_disk_is_named_by_its_path() {
    let repo = initialised();
    repo.remove(".terraform");
    repo.tfinit("init")
        .env("TFINIT_TEST_FAULT", "full:8")
        .run()
        .fails("no storage space")
        .says(repo.outside("").to_str().unwrap());
}

/// The step that syncs is made to fail, which shows that it comes before the old file is replaced.
#[test]
fn a_lock_file_and_a_saved_backend_are_synced_before_they_replace_one() {
    const SAVED_BACKEND: &str = ".terraform/terraform.tfstate";
    let repo = Sandbox::stocked();
    let backend = "terraform {\n  backend \"local\" {}\n}\n";
    repo.write("main.tf", hcl::provider("alpha", ">= 1.0.0") + backend);
    repo.ok("init");
    repo.publish_provider("alpha", "2.0.0");
    let command = "init -upgrade -reconfigure -backend-config=path=other";
    let old = [LOCK_FILE, SAVED_BACKEND].map(|path| (path, repo.read(path)));
    files::copy(&repo.path(""), &repo.outside("saved"));

    let mut unsynced = Vec::from(old);
    for step in 1.. {
        files::copy(&repo.outside("saved"), &repo.outside("repo"));
        files::remove(&repo.cache());
        let fault = format!("fail:{step}");
        let run = repo.tfinit(command).env("TFINIT_TEST_FAULT", fault).run();
        unsynced.retain(|(path, content)| {
            let names_it = |line: &str| line.contains("Cannot sync") && line.contains(path);
            !(run.stderr.lines().any(names_it) && repo.read(path) == *content)
        });
        if !run.stderr.contains("injected fault") {
            break;
        }
    }
    assert!(unsynced.is_empty(), "{unsynced:?}");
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
    repo.ok("init -upgrade a");
    assert_eq!(repo.mark("a", "net"), "net 1.0.0");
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
    set_modified(&path, time);

    repo.run("cache verify")
        .fails("Removed as damaged: 1 package");
    repo.ok("cache verify").says("Checked 1 package");
    repo.remove(".terraform");
    assert_eq!(repo.ok("init").requests_for(".zip"), 1);
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
}

#[test]
fn the_layout_is_the_documented_one() {
    let repo = initialised();
    let shape = |path: PathBuf| {
        let path = path.strip_prefix(repo.in_cache("")).unwrap();
        let parts = path.iter().take(3).map(|part| part.to_str().unwrap());
        let parts = parts.map(|part| if part.len() == 64 { "DIGEST" } else { part });
        parts.collect::<Vec<_>>().join("/")
    };
    let mut shapes: BTreeSet<_> = files::below(&repo.cache()).into_iter().map(shape).collect();
    shapes.remove("locks/DIGEST");
    let expected = [
        ".gitignore",
        "actions/DIGEST",
        "in-use.lock",
        "packages/DIGEST/files",
        "packages/DIGEST/index",
        "packs/DIGEST/index",
        "packs/DIGEST/pack",
    ];
    assert_eq!(Vec::from_iter(shapes), expected);
}

#[test]
fn a_root_that_asked_its_backend_gets_no_stamp() {
    let repo = Sandbox::new();
    let address = repo.registry.url("state");
    let backend = format!("backend \"http\" {{\n address = \"{address}\"\n}}");
    repo.write("main.tf", format!("terraform {{\n{backend}\n}}\n"));
    repo.install_engine("terraform", "Terraform v1.15.5", "exit 0");
    repo.ok("init");
    assert!(repo.exists(STAMP));
    repo.remove(".terraform");
    repo.ok("init -check-backend");
    assert!(!repo.exists(STAMP));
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
    leave_unused(&repo, "# net 1.0.0", 29);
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
fn prune_takes_thirty_days_from_the_last_use() {
    let repo = initialised();
    leave_unused(&repo, "# net 1.0.0", 31);
    repo.ok("cache prune -max-size=1GB")
        .says("Removed 0 packages");
    repo.remove(".terraform");
    repo.ok("init").asks_nothing();
    repo.ok("cache prune").says("Removed 0 packages");

    leave_unused(&repo, "# net 1.0.0", 31);
    repo.ok("cache prune").says("Removed 1 package");
}

#[test]
fn prune_by_size_takes_the_least_recently_used_first() {
    let repo = Sandbox::new();
    let ages = [("older", 2), ("oldest", 3), ("newest", 1)];
    for (name, _) in ages {
        let package = hcl::marked(&format!("{name} {}", "x".repeat(100_000)));
        repo.registry
            .publish_module(
                &format!("acme/{name}/any"),
                "1.0.0",
                Delivery::Zip,
                &package,
            )
            .unwrap();
        repo.write(&format!("{name}.tf"), hcl::registry_module(name, "1.0.0"));
    }
    repo.ok("init");
    for (name, days) in ages {
        leave_unused(&repo, &format!("# {name} "), days);
    }
    let left = || ages.map(|(name, _)| is_stored(&repo, &format!("# {name} ")));
    repo.ok("cache prune -max-size=250KB");
    assert_eq!(left(), [true, false, true]);
    repo.ok("cache prune -max-size=150KB");
    assert_eq!(left(), [false, false, true]);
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
    for folder in ["actions", "packages", "packs", "locks", "tmp"] {
        assert_eq!(repo.in_cache(folder).read_dir().unwrap().count(), 0);
    }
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

#[test]
fn the_key_changes_with_the_engine_a_source_and_a_locked_version() {
    let repo = Sandbox::stocked();
    repo.write("main.tf", hcl::floating_root());
    let mut keys = BTreeSet::new();
    let mut assert_new_key = |cause: &str| {
        let key = repo.ok("cache key").asks_nothing().stdout;
        assert!(key.contains(&this_platform()), "{key}");
        assert!(keys.insert(key), "{cause}");
    };
    assert_new_key("the start");
    repo.ok("init");
    assert_new_key("a lock file");
    repo.release("2.0.0");
    repo.ok("init -upgrade");
    assert_new_key("a locked version");
    repo.replace("main.tf", "acme/net/any", "acme/dns/any");
    assert_new_key("a source");
    repo.install_engine("tofu", "OpenTofu v1.11.5", "exit 1");
    assert_new_key("the engine");
}
