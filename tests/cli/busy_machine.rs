//! A runner that is never idle, that kills its jobs, or that has no threads to spare.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

/// No system can map a stack of this size, so every thread of the default size is refused.
const IMPOSSIBLE_STACK: &str = "1000000000000000000";

/// Starts an init that holds the cache until it is killed.
fn stalled_init(repo: &Sandbox, root: &str, cache: &str) -> Running {
    let archive = format!("{root}.zip");
    let url = repo
        .registry
        .publish_archive(&archive, &hcl::marked(root))
        .unwrap();
    repo.write(&format!("{root}/main.tf"), hcl::module("m", &url));
    repo.registry.fault(&archive, Fault::Stall, Some(1));
    let mut init = repo
        .tfinit(&format!("init {root}"))
        .env("TFINIT_CACHE_DIR", repo.outside(cache))
        .env("TF_REGISTRY_CLIENT_TIMEOUT", "600")
        .spawn();
    init.wait_for_request(&archive);
    init
}

fn temporary_names(repo: &Sandbox) -> Vec<String> {
    let entries = repo.outside("tmp").read_dir().unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_new_run_waits_behind_a_waiting_removal() {
    for command in ["cache prune", "cache clean", "cache verify"] {
        let repo = Sandbox::stocked();
        repo.write("late/main.tf", hcl::pinned_root());
        let early = stalled_init(&repo, "early", "cache");
        let damaged = repo.in_cache("actions").join("0".repeat(64));
        files::write(&damaged, "gives verify something to remove");

        let mut removal = repo.tfinit(command).spawn();
        removal.wait_for_message("other runs to finish");
        let mut late = repo.tfinit("init late").spawn();
        late.wait_for_message("the cache to be pruned");
        early.kill();

        removal.wait().says("Removed");
        late.wait().ok();
    }
}

#[test]
fn a_killed_prune_holds_no_run_back() {
    let repo = Sandbox::stocked();
    repo.write("late/main.tf", hcl::pinned_root());
    let _early = stalled_init(&repo, "early", "cache");
    let mut prune = repo.tfinit("cache prune").spawn();
    prune.wait_for_message("other runs to finish");
    prune.kill();
    repo.ok("init late").never_says("to be pruned");
}

#[test]
fn a_run_that_another_started_is_not_held_back() {
    let repo = Sandbox::stocked();
    repo.registry
        .commit("net", &hcl::marked("net"), &[])
        .unwrap();
    repo.write(
        "outer/main.tf",
        hcl::module("m", &repo.git_source("net", "")),
    );
    repo.write("inner/main.tf", hcl::pinned_root());
    // The first git that the outer run starts waits for the test's signal, and then runs tfinit.
    let wrapper = format!(
        r#"if mkdir "$HOME/started" 2>/dev/null; then
  until [ -e "$HOME/go" ]; do '{sleep}' 0.02; done
  '{tfinit}' '-chdir={inner}' init </dev/null >"$HOME/inner.log" 2>&1 || exit
fi
exec '{git}' "$@""#,
        sleep = find_program("sleep").display(),
        tfinit = repo.program.display(),
        inner = repo.path("inner").display(),
        git = find_program("git").display(),
    );
    files::write_script(&repo.outside("bin/git"), &wrapper);

    let outer = repo.tfinit("init outer").spawn();
    wait_until("git starts", || repo.outside("home/started").exists());
    let mut prune = repo.tfinit("cache prune").spawn();
    prune.wait_for_message("other runs to finish");
    files::write(&repo.outside("home/go"), "");

    outer.wait().ok();
    prune.wait().ok();
    assert_eq!(repo.mark("inner", "net"), "net 1.0.0");
    // Elsewhere the inner run cannot tell who started it, and waits for the gate to open.
    if cfg!(target_os = "linux") {
        let log = fs::read_to_string(repo.outside("home/inner.log")).unwrap();
        assert!(!log.contains("to be pruned"), "{log}");
    }
}

#[test]
fn the_next_run_removes_a_killed_runs_temporary_cache_and_no_live_one() {
    let repo = Sandbox::pinned();
    files::write(&repo.outside("file"), "");
    let live = stalled_init(&repo, "live", "file/cache");
    let of_live = temporary_names(&repo);
    assert!(!of_live.is_empty());
    stalled_init(&repo, "killed", "file/cache").kill();
    assert_ne!(temporary_names(&repo), of_live);

    let unwritable = repo.outside("file/cache");
    repo.tfinit("init").env("TFINIT_CACHE_DIR", unwritable).ok();
    assert_eq!(temporary_names(&repo), of_live);

    live.kill();
    repo.ok("init -refresh");
    assert_eq!(temporary_names(&repo), [""; 0]);
}

#[test]
fn a_run_without_work_also_removes_what_killed_runs_left() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    files::write(&repo.outside("file"), "");
    let runs = [("one", "cache"), ("two", "file/cache")];
    for run in runs.map(|(root, cache)| stalled_init(&repo, root, cache)) {
        run.kill();
    }
    let in_cache = || repo.in_cache("tmp").read_dir().unwrap().count();
    assert!(in_cache() > 0 && !temporary_names(&repo).is_empty());

    repo.ok("init").does_nothing();
    assert_eq!(temporary_names(&repo), [""; 0]);
    assert_eq!(in_cache(), 0);
}

#[test]
fn the_next_run_removes_a_killed_bench_or_demo() {
    for command in ["bench -peers=none", "demo"] {
        let repo = Sandbox::pinned();
        let run = repo.tfinit(command).spawn();
        // The folder and its lock file come before any child process, and long before the end.
        wait_until("its folder is made", || temporary_names(&repo).len() >= 2);
        run.kill();
        assert!(!temporary_names(&repo).is_empty());
        repo.ok("init");
        assert_eq!(temporary_names(&repo), [""; 0], "{command}");
    }
}

#[test]
fn only_this_users_abandoned_folders_are_removed() {
    let repo = Sandbox::pinned();
    let temporary = |name: &str| repo.outside("tmp").join(name);
    let abandoned = temporary("tfinit-bench-0000000000000000");
    files::write(&abandoned.join("read-only/file"), "");
    fs::set_permissions(
        abandoned.join("read-only"),
        fs::Permissions::from_mode(0o500),
    )
    .unwrap();

    let mut kept = vec!["tfinit-cache-1111111111111111", "tfinit-cache-notes"];
    files::write(&repo.outside("precious/file"), "");
    symlink(repo.outside("precious"), temporary(kept[0])).unwrap();
    files::write(&temporary(kept[1]).join("file"), "");
    // Only root can make a folder for another user, and only root could remove one.
    if rustix::process::geteuid().is_root() {
        kept.push("tfinit-demo-2222222222222222");
        files::write(&temporary(kept[2]).join("file"), "");
        std::os::unix::fs::chown(temporary(kept[2]), Some(61234), None).unwrap();
    }

    repo.ok("init");
    assert_eq!(temporary_names(&repo), kept);
    assert!(repo.outside("precious/file").exists());
}

#[test]
fn the_cache_is_kept_without_extra_threads() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    let without_threads = |command| repo.tfinit(command).env("RUST_MIN_STACK", IMPOSSIBLE_STACK);
    without_threads("cache verify")
        .ok()
        .says("Checked 2 packages");
    without_threads("cache clean")
        .ok()
        .says("Removed 2 packages");
    for command in ["bench -peers=none", "demo"] {
        without_threads(command).run().fails("limit on processes");
    }
}

/// The limit counts all of a user's processes and threads, and does not bind root. So root lends
/// the run a user who has no others. For anyone else, each of these limits is used up already.
#[cfg(target_os = "linux")]
#[test]
fn under_a_limit_on_processes_init_works_or_names_the_limit() {
    const UNUSED_ID: u32 = 61235;
    const ENOUGH: u64 = 16;

    let mut repo = Sandbox::stocked();
    repo.registry.commit("m", &hcl::marked("m"), &[]).unwrap();
    let configuration = hcl::pinned_root() + &hcl::module("m", &repo.git_source("m", ""));
    for root in 0..20 {
        repo.write(&format!("{root}/main.tf"), &configuration);
    }
    files::copy(&repo.program, &repo.outside("tfinit"));
    repo.program = repo.outside("tfinit");
    let is_root = rustix::process::geteuid().is_root();

    for most in [1, 2, 3, 4, 6, 8, ENOUGH] {
        files::remove(&repo.cache());
        for root in 0..20 {
            repo.remove(&format!("{root}/.terraform"));
        }
        let mut call = repo.tfinit("init -recursive");
        if is_root {
            let mut chmod = std::process::Command::new("chmod");
            files::execute(chmod.args(["-R", "a+rwX"]).arg(repo.outside("")));
            call = call.user(UNUSED_ID);
        }
        let run = call.cap(rustix::process::Resource::Nproc, most).run();
        let run = run.never_says("panicked").never_says("as a bug");
        if run.code == Some(0) || (is_root && most == ENOUGH) {
            run.ok();
            assert_eq!(repo.mark("19", "m"), "m");
        } else {
            run.fails("ulimit -u");
        }
    }
}
