//! Runs that die or fail at each change to the disk in turn, and disks that are awkward.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::process::{Pid, geteuid, test_kill_process};

use crate::support::files::Tree;
use crate::support::*;

const STATE: &str = r#"{"version":4,"terraform_version":"1.9.0","serial":1,"lineage":"x","outputs":{},"resources":[]}"#;

fn cold() -> Sandbox {
    let repo = Sandbox::stocked();
    repo.write("main.tf", hcl::floating_root());
    repo.write("terraform.tfstate", STATE);
    repo
}

fn installed() -> Sandbox {
    let repo = cold();
    repo.ok("init");
    repo.release("2.0.0");
    repo
}

/// Tries `command` with the fault at step 1, 2 and so on, each time from the state that `repo` is in now.
fn survives_each_step(repo: &Sandbox, command: &str, fault: &str) {
    fs::create_dir_all(repo.cache()).unwrap();
    let places =
        ["repo", "cache"].map(|name| (repo.outside(name), repo.outside(&format!("saved-{name}"))));
    places
        .iter()
        .for_each(|(live, saved)| files::copy(live, saved));
    let (old_lock, had_manifest) = (fs::read(repo.path(LOCK_FILE)).ok(), repo.exists(MANIFEST));
    repo.ok(command);
    let (expected, new_lock) = (repo.tree(), fs::read(repo.path(LOCK_FILE)).ok());

    let mut strays = Vec::new();
    for step in 1.. {
        places
            .iter()
            .for_each(|(live, saved)| files::copy(saved, live));
        let run = repo
            .tfinit(command)
            .env("TFINIT_TEST_FAULT", format!("{fault}:{step}"))
            .run();
        if !run.stderr.contains("injected fault") {
            assert!(step > 20, "only {step} steps were seen");
            break;
        }
        let context = format!("after {fault}:{step}, which said:\n{}", run.stderr);
        match (fault, run.code) {
            ("kill", code) => assert_eq!(code, Some(137), "{context}"),
            (_, Some(0)) => assert_eq!(
                without_leftovers(repo, &expected),
                "",
                "a success, {context}"
            ),
            (_, code) => {
                let names_cause = ["injected failure", "no storage space"]
                    .iter()
                    .any(|text| run.stderr.contains(text));
                assert!(
                    code == Some(1) && names_cause && !run.stderr.contains("Internal error"),
                    "{context}"
                );
            }
        }
        let lock = fs::read(repo.path(LOCK_FILE)).ok();
        assert!(
            lock == old_lock || lock == new_lock,
            "the lock file is neither old nor new {context}"
        );
        assert_eq!(repo.read("terraform.tfstate"), STATE, "{context}");
        assert!(
            repo.exists(MANIFEST) || !had_manifest,
            "the manifest is lost {context}"
        );
        assert_manifest_is_truthful(repo, &context);

        let next = repo.run(command);
        assert_eq!(next.code, Some(0), "{}\n{context}", next.stderr);
        assert_eq!(repo.tree().differences(&expected), "", "{context}");
        if repo
            .in_cache("tmp")
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
        {
            // A run that finds its stamp fresh never opens the cache, so the sweeping falls to one that has work.
            repo.remove(STAMP);
            repo.ok("init");
        }
        let folders = [repo.outside("tmp"), repo.in_cache("tmp")];
        for entry in folders
            .iter()
            .flat_map(|folder| folder.read_dir())
            .flatten()
            .flatten()
        {
            strays.push(format!("{fault}:{step} leaves {}", entry.path().display()));
            files::remove(&entry.path());
        }
    }
    assert!(strays.is_empty(), "{strays:#?}");
}

/// A run that could not remove a temporary file has still done its job.
fn without_leftovers(repo: &Sandbox, expected: &Tree) -> String {
    let differences = repo.tree().differences(expected);
    differences
        .lines()
        .filter(|line| !line.contains(".tfinit-"))
        .collect()
}

/// A record whose folder is missing makes the engines install again. One whose folder has another version misleads.
fn assert_manifest_is_truthful(repo: &Sandbox, context: &str) {
    if repo.exists(MANIFEST) && repo.exists(".terraform/modules/net") {
        for (key, record) in repo.modules(".") {
            assert_eq!(
                repo.mark(".", &key),
                format!("net {}", record["Version"].as_str().unwrap()),
                "{context}"
            );
        }
    }
}

#[test]
fn a_cold_run_may_be_killed_at_any_step() {
    survives_each_step(&cold(), "init", "kill");
}

#[test]
fn any_step_of_a_cold_run_may_fail() {
    survives_each_step(&cold(), "init", "fail");
}

#[test]
fn the_disk_may_fill_at_any_step_of_a_cold_run() {
    survives_each_step(&cold(), "init", "full");
}

#[test]
fn an_upgrade_may_be_killed_at_any_step() {
    survives_each_step(&installed(), "init -upgrade", "kill");
}

#[test]
fn any_step_of_an_upgrade_may_fail() {
    survives_each_step(&installed(), "init -upgrade", "fail");
}

#[test]
fn the_disk_may_fill_at_any_step_of_an_upgrade() {
    survives_each_step(&installed(), "init -upgrade", "full");
}

/// A process that has ended but has not been collected still answers a signal.
#[test]
fn filling_up_a_sparse_copy_may_be_killed_or_fail_at_any_step() {
    for fault in ["kill", "fail"] {
        let repo = Sandbox::stocked();
        let files = [
            "a/main.tf",
            "a/notes.md",
            "b/c/one.md",
            "b/two.md",
            "three.md",
        ];
        let files = files.map(|name| (name, format!("# {name}\n")));
        repo.registry.commit("m", &files, &["v1"]).unwrap();
        repo.call_module(&repo.git_source("m", "//a?ref=v1"));
        repo.write("terraform.tfstate", STATE);
        repo.ok("init -sparse");
        survives_each_step(&repo, "init", fault);
    }
}

fn is_alive(id: i32) -> bool {
    let is_zombie =
        fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    test_kill_process(Pid::from_raw(id).unwrap()).is_ok() && !is_zombie
}

fn leaves_no_git_behind(stop: fn(Running) -> Run) {
    let repo = Sandbox::new();
    let commit = repo.registry.commit("m", &hcl::marked("one"), &[]).unwrap();
    repo.call_module(&repo.git_source("m", &format!("?ref={commit}")));
    let recording = format!(
        "echo $$ >> \"$HOME/git.ids\"\nexec {:?} \"$@\"",
        find_program("git")
    );
    files::write_script(&repo.outside("bin/git"), &recording);
    repo.registry.fault("/git-upload-pack", Fault::Stall, None);

    // With this timeout, git cannot end by itself while the test waits.
    let mut running = repo
        .tfinit("init")
        .env("TF_REGISTRY_CLIENT_TIMEOUT", "600")
        .spawn();
    running.wait_for_request("/git-upload-pack");
    let ids: Vec<i32> = repo
        .read("../home/git.ids")
        .lines()
        .map(|id| id.parse().unwrap())
        .collect();
    assert!(ids.iter().any(|&id| is_alive(id)));
    assert_ne!(stop(running).code, Some(0));
    wait_until("git has ended", || !ids.iter().any(|&id| is_alive(id)));
    wait_until("the private folder is gone", || {
        repo.outside("tmp").read_dir().unwrap().next().is_none()
    });

    repo.registry.clear_faults();
    repo.ok("init");
    assert_eq!(repo.mark(".", "m"), "one");
    assert_eq!(repo.in_cache("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn ctrl_c_during_a_stalled_fetch_leaves_no_git_behind() {
    leaves_no_git_behind(Running::interrupt);
}

#[test]
fn a_kill_during_a_stalled_fetch_leaves_no_git_behind() {
    leaves_no_git_behind(Running::kill);
}

#[test]
fn a_read_only_cache_is_read_and_left_alone() {
    const NOBODY: u32 = 65534;
    let mut repo = Sandbox::pinned();
    repo.ok("init");
    repo.remove(".terraform");
    repo.publish_module("dns", "1.0.0");
    repo.append("main.tf", &hcl::registry_module("dns", "1.0.0"));
    let chmod = |mode: &str, path| {
        files::execute(
            Command::new("chmod")
                .args(["-R", mode])
                .arg::<std::path::PathBuf>(path),
        )
    };
    // Modes do not bind root, so root runs this as another user, who must be able to reach the program.
    let is_root = geteuid().is_root();
    if is_root {
        files::copy(&repo.program, &repo.outside("tfinit"));
        repo.program = repo.outside("tfinit");
        chmod("a+rwX", repo.outside(""));
    }
    let folders = || {
        walkdir::WalkDir::new(repo.cache())
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().is_dir())
    };
    let set_folders = |mode| {
        folders().for_each(|entry| {
            fs::set_permissions(entry.path(), fs::Permissions::from_mode(mode)).unwrap()
        })
    };
    if is_root {
        chmod("go-w", repo.cache());
    }
    set_folders(0o555);
    let before = Tree::of(&repo.cache());

    let run = if is_root {
        repo.tfinit("init").user(NOBODY)
    } else {
        repo.tfinit("init")
    }
    .run();
    set_folders(0o755);
    let run = run.ok().says("The cache cannot be written");
    assert_eq!(
        run.requests_for("/dns/"),
        run.requests.len(),
        "{:?}",
        run.paths()
    );
    assert_eq!(
        [repo.mark(".", "net"), repo.mark(".", "dns")],
        ["net 1.0.0", "dns 1.0.0"]
    );
    assert!(repo.exists(&Sandbox::provider_program("alpha", "1.0.0")));
    Tree::of(&repo.cache()).assert_is(&before);
    assert_eq!(repo.outside("tmp").read_dir().unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn the_cache_may_be_on_another_filesystem() {
    use std::os::unix::fs::MetadataExt;

    let repo = Sandbox::stocked();
    repo.write("a/main.tf", hcl::pinned_root());
    repo.write("b/main.tf", hcl::pinned_root());
    let (reference, cache) = (repo.twin(), tempfile::tempdir_in("/dev/shm").unwrap());
    assert_ne!(
        cache.path().metadata().unwrap().dev(),
        repo.path("").metadata().unwrap().dev()
    );
    reference.ok("init -recursive");

    repo.tfinit("init -recursive")
        .env("TFINIT_CACHE_DIR", cache.path())
        .ok();
    drop(cache);
    repo.tree().assert_is(&reference.tree());
}

#[test]
fn files_that_a_power_cut_emptied_are_mended_at_the_same_versions() {
    let repo = installed();
    let expected = repo.tree();
    for path in [STAMP, ".terraform/modules/net/main.tf"] {
        repo.write(path, "");
    }
    repo.ok("init -explain").says("its stamp is damaged");
    repo.tree().assert_is(&expected);
}

#[test]
fn an_emptied_manifest_and_provider_are_mended() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    let expected = repo.tree();
    for path in [MANIFEST, &Sandbox::provider_program("alpha", "1.0.0")] {
        repo.write(path, "");
    }
    repo.ok("init");
    repo.tree().assert_is(&expected);
}

#[cfg(target_os = "linux")]
#[test]
fn after_a_restart_an_emptied_module_file_is_mended() {
    let repo = installed();
    let expected = repo.tree();
    // The stamp is made to come from another boot: the same record with another id, under a new CRC.
    let (mut stamp, boot) = (
        std::fs::read(repo.path(STAMP)).unwrap(),
        std::fs::read("/proc/sys/kernel/random/boot_id").unwrap(),
    );
    let at = stamp
        .windows(boot.len())
        .position(|window| window == boot)
        .unwrap();
    stamp[at] = b'x';
    let header = "tfinit stamp 1\n".len();
    let checksum = crc32fast::hash(&stamp[header + 4..]);
    stamp[header..header + 4].copy_from_slice(&checksum.to_le_bytes());
    repo.write(STAMP, stamp);
    repo.write(".terraform/modules/net/main.tf", "");

    repo.ok("init -explain").says("the machine has restarted");
    repo.tree().assert_is(&expected);
}
