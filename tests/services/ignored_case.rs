//! Roots and caches on a disk that ignores case. The expected files are those that Terraform leaves on it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::service::Service;
use crate::support::git_host::over_ssh;
use crate::support::hcl::*;
use crate::support::*;

const NET: &str = ".terraform/modules/net";

/// Folders of a sandbox that lie on `ignore_case.py` for as long as this lives.
struct Mounts(Vec<(PathBuf, Service)>);

impl Mounts {
    /// `folders` are among `repo` and `cache`, and are still empty.
    fn ignoring_case(repo: &Sandbox, folders: &[&str]) -> Self {
        assert!(
            fs::File::options().write(true).open("/dev/fuse").is_ok(),
            "this machine cannot make a folder that ignores case: /dev/fuse cannot be opened"
        );
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/services/ignore_case.py");
        let mount = |name: &&str| {
            let backing = repo.outside(&format!("{name}-backing"));
            let point = repo.outside(name);
            files::write(&backing.join("probe"), "");
            fs::create_dir_all(&point).unwrap();
            // Debian's fusepy is for Debian's Python, which need not be the first on PATH.
            let mut command = Command::new("/usr/bin/python3");
            command.arg(&script).arg(&backing).arg(&point);
            let mut service = Service::spawn(&mut command, repo.outside(&format!("logs/{name}")));
            service.wait_until("the folder ignores case", || point.join("PROBE").exists());
            files::remove(&point.join("probe"));
            (point, service)
        };
        Self(folders.iter().map(mount).collect())
    }
}

impl Drop for Mounts {
    fn drop(&mut self) {
        for (point, _) in &self.0 {
            let _ = Command::new("fusermount").arg("-uz").arg(point).status();
        }
    }
}

/// Runs `test` with the root, the cache, both and neither on such a disk, and tells it whether the root is.
fn on_each_kind_of_disk(test: impl Fn(&Sandbox, bool)) {
    for folders in [&["repo"][..], &["cache"], &["repo", "cache"], &[]] {
        println!("ignoring case: {folders:?}");
        let repo = Sandbox::new();
        let _mounts = Mounts::ignoring_case(&repo, folders);
        test(&repo, folders.contains(&"repo"));
    }
}

/// `NAME=CONTENT` for each file, and `NAME>TARGET` for each link, but no configuration and no dot file.
fn listing(folder: &Path) -> String {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(folder).unwrap().display().to_string();
        if let Ok(target) = path.read_link() {
            found.push(format!("{name}>{}", target.display()));
        } else if path.is_file() && !name.ends_with(".tf") && !name.starts_with('.') {
            found.push(format!("{name}={}", fs::read_to_string(path).unwrap()));
        }
    }
    found.join(" ")
}

fn publish(repo: &Sandbox, version: &str, files: &[(&str, &str)]) {
    let registry = &repo.registry;
    let published = registry.publish_module("acme/net/any", version, Delivery::Zip, files);
    published.unwrap();
    repo.write("main.tf", registry_module("net", version));
}

#[test]
fn an_archives_later_file_wins_however_it_is_placed() {
    on_each_kind_of_disk(|repo, is_ignored| {
        let files = [
            ("main.tf", ""),
            ("readme", "1"),
            ("README", "2"),
            ("docs/a", "3"),
            ("Docs/A", "4"),
            ("Docs/b", "5"),
        ];
        publish(repo, "1.0.0", &files);
        let expected = match is_ignored {
            true => "docs/a=4 docs/b=5 readme=2",
            false => "Docs/A=4 Docs/b=5 README=2 docs/a=3 readme=1",
        };
        for flags in ["", "-link=hardlink"] {
            repo.remove(".terraform");
            repo.ok(&format!("init {flags}"));
            assert_eq!(listing(&repo.path(NET)), expected, "{flags}");
        }
        repo.ok("cache verify");

        repo.ok("modules lock");
        repo.ok("cache export ../packages");
        repo.remove(".terraform");
        repo.ok("cache clean");
        repo.ok("cache import ../packages");
        repo.ok("init -offline");
        assert_eq!(listing(&repo.path(NET)), expected);
    });
}

#[test]
fn a_commit_ends_as_its_checkout_and_nothing_is_written_through_a_link() {
    on_each_kind_of_disk(|repo, is_ignored| {
        for (name, text) in [
            ("README", "1"),
            ("readme", "2"),
            ("out/f", "3"),
            ("Up/g", "4"),
        ] {
            repo.write(&format!("../served/net/{name}"), text);
        }
        fs::create_dir(repo.outside("elsewhere")).unwrap();
        for link in ["OUT", "up"] {
            symlink(
                "../../../../elsewhere",
                repo.outside("served/net").join(link),
            )
            .unwrap();
        }
        repo.serve_commit("net", "net");
        repo.install_ssh("");
        repo.write("main.tf", module("net", &over_ssh("net", "")));
        repo.ok("init");
        let expected = match is_ignored {
            true => "Up/g=4 out/f=3 readme=2",
            false => {
                "OUT>../../../../elsewhere README=1 Up/g=4 out/f=3 readme=2 up>../../../../elsewhere"
            }
        };
        assert_eq!(listing(&repo.path(NET)), expected);
        assert_eq!(listing(&repo.outside("elsewhere")), "");
    });
}

#[test]
fn a_checkout_that_lost_a_name_does_not_reach_other_disks_through_the_remote_cache() {
    let repo = Sandbox::new();
    let _mounts = Mounts::ignoring_case(&repo, &["cache"]);
    // With line ends to convert, git must write the files.
    repo.write("../served/net/.gitattributes", "*.bat eol=crlf");
    repo.write("../served/net/README", "1");
    repo.write("../served/net/readme", "2");
    repo.serve_commit("net", "net");
    repo.install_ssh("");
    repo.write("main.tf", module("net", &over_ssh("net", "")));
    let has_both_names_with = |cache: &str| {
        repo.tfinit("init")
            .env("TFINIT_REMOTE_CACHE", repo.registry.url("remote"))
            .env("TFINIT_CACHE_DIR", repo.outside(cache))
            .ok();
        let installed = listing(&repo.path(NET));
        repo.remove(".terraform");
        installed.ends_with("README=1 readme=2")
    };
    assert!(!has_both_names_with("cache"));
    assert!(has_both_names_with("other-cache"));
}

#[test]
fn a_provider_is_locked_by_the_hash_of_its_folder() {
    const PROGRAM: (&str, &str) = ("terraform-provider-alpha_v1.0.0", "");
    on_each_kind_of_disk(|repo, is_ignored| {
        let platform = this_platform();
        let name =
            format!("mirror/{HOST}/acme/alpha/terraform-provider-alpha_1.0.0_{platform}.zip");
        let mut files = vec![("license", "1"), ("LICENSE", "2"), PROGRAM];
        files::write(&repo.outside(&name), zip_of(&files).unwrap());
        repo.write("main.tf", provider("alpha", "1.0.0"));
        repo.ok("init -plugin-dir=../mirror");
        let program = repo.path(&Sandbox::provider_program("alpha", "1.0.0"));
        let installed = listing(program.parent().unwrap());
        let start = if is_ignored {
            "license=2 t"
        } else {
            "LICENSE=2 license=1 t"
        };
        assert!(installed.starts_with(start), "{installed}");

        // A zip of what the folder holds has that folder's hash.
        if is_ignored {
            files = vec![("license", "2"), PROGRAM];
        }
        let plain = Sandbox::new();
        files::write(&plain.outside(&name), zip_of(&files).unwrap());
        plain.write("main.tf", provider("alpha", "1.0.0"));
        plain.ok("init -plugin-dir=../mirror");
        assert_eq!(repo.read(LOCK_FILE), plain.read(LOCK_FILE));
    });
}

#[test]
fn planning_and_a_sparse_copy_find_files_as_the_disk_does() {
    let repo = Sandbox::new();
    let _mounts = Mounts::ignoring_case(&repo, &["repo"]);
    let main = module("inner", "./SUB") + "locals {\n a = file(\"${path.module}/DATA\")\n}\n";
    let files = [
        ("main.tf", "broken {"),
        ("Main.tf", &main),
        ("sub/main.tf", "# inner\n"),
        ("data", "1"),
        ("Data", "2"),
        ("spare", "3"),
    ];
    publish(&repo, "1.0.0", &files);
    repo.ok("init -sparse");
    assert_eq!(repo.mark(".", "net.inner"), "inner");
    assert_eq!(listing(&repo.path(NET)), "data=2");
    repo.ok("init").asks_nothing();
    assert_eq!(listing(&repo.path(NET)), "data=2 spare=3");
}

#[test]
fn what_is_renamed_only_in_case_survives_an_update() {
    let repo = Sandbox::new();
    let _mounts = Mounts::ignoring_case(&repo, &["repo", "cache"]);
    publish(&repo, "1.0.0", &[("main.tf", ""), ("A", "1"), ("d/x", "2")]);
    repo.ok("init");
    publish(&repo, "2.0.0", &[("main.tf", ""), ("a", "1"), ("D/x", "2")]);
    repo.ok("init");
    assert_eq!(listing(&repo.path(NET)), "D/x=2 a=1");

    // Here the manifest's record stays as it is, as when a branch has moved.
    fs::rename(
        repo.outside("repo-backing").join(NET).join("a"),
        repo.outside("repo-backing").join(NET).join("A"),
    )
    .unwrap();
    repo.ok("init -upgrade");
    assert_eq!(listing(&repo.path(NET)), "D/x=2 a=1");
}

#[test]
fn calls_that_share_a_folder_must_share_their_package() {
    let repo = Sandbox::stocked();
    let _mounts = Mounts::ignoring_case(&repo, &["repo"]);
    repo.release("2.0.0");
    let lower = registry_module("net", "1.0.0");
    let upper = |version| registry_module("net", version).replace("\"net\"", "\"NET\"");

    repo.write("main.tf", lower.clone() + &upper("2.0.0"));
    repo.run("init").fails("would share a folder");
    repo.write("main.tf", lower.clone() + &upper("1.0.0"));
    repo.ok("init -sparse");
    assert_eq!(repo.mark(".", "NET"), "net 1.0.0");

    repo.write("local/main.tf", "");
    repo.write("main.tf", lower.clone() + &module("NET", "./local"));
    repo.ok("init");
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");

    // The record of the call that is gone must not vouch for the other's package.
    repo.write("main.tf", upper("2.0.0"));
    repo.ok("init");
    repo.write("main.tf", &lower);
    repo.ok("init");
    repo.ok("clean");
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
}
