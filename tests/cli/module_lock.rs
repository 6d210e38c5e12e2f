//! `.tfinit.lock.hcl`: making it, following it, and moving it.

use crate::support::hcl::{marked, module, registry_module};
use crate::support::*;

const LOCK: &str = ".tfinit.lock.hcl";
const KEYS: [&str; 5] = ["db", "dns", "edge", "net", "web"];

/// Gives every source of `unlocked` the mark `MARK`, and registries the version `version`.
fn publish(repo: &Sandbox, version: &str, mark: &str) -> String {
    let (registry, files) = (&repo.registry, marked(mark));
    for (name, delivery) in [("net", Delivery::Zip), ("web", Delivery::Git)] {
        let address = format!("acme/{name}/any");
        registry
            .publish_module(&address, version, delivery, &files)
            .unwrap();
    }
    registry.commit("db", &files, &["v1"]).unwrap()
}

fn publish_archive(repo: &Sandbox, mark: &str) -> String {
    let published = repo.registry.publish_archive("dns.zip", &marked(mark));
    published.unwrap()
}

/// One root with a tag, an archive, a branch, and ranges from an archive and from git. All are marked "old".
fn unlocked() -> (Sandbox, String) {
    let repo = Sandbox::new();
    let commit = publish(&repo, "1.0.0", "old");
    let calls = [
        module("db", &repo.git_source("db", "?ref=v1")),
        module("dns", &publish_archive(&repo, "old")),
        module("edge", &repo.git_source("db", "")),
        registry_module("net", "~> 1.0"),
        registry_module("web", "~> 1.0"),
    ];
    repo.write("main.tf", calls.concat());
    (repo, commit)
}

fn locked() -> (Sandbox, String) {
    let (repo, commit) = unlocked();
    repo.ok("modules lock");
    (repo, commit)
}

fn marks(repo: &Sandbox) -> [String; 5] {
    KEYS.map(|key| repo.mark(".", key))
}

fn keys(repo: &Sandbox) -> Vec<String> {
    let text = repo.read(LOCK);
    let labels = text
        .lines()
        .filter_map(|line| line.strip_prefix("module \""));
    labels.map(|rest| rest.replace("\" {", "")).collect()
}

/// As the engine installs: into a new folder, with the manifest left as it was.
fn replace_folder(repo: &Sandbox, key: &str, mark: &str) {
    let folder = format!(".terraform/modules/{key}");
    let created = || repo.path(&folder).metadata().unwrap().modified().unwrap();
    let earlier = created();
    wait_until("the clock moves on", || {
        repo.remove(&folder);
        repo.write(&format!("{folder}/main.tf"), format!("# {mark}\n"));
        created() > earlier
    });
}

#[test]
fn it_pins_each_remote_call_and_installs_nothing() {
    let (repo, commit) = unlocked();
    let outer = [
        ("main.tf", module("sub", "./sub")),
        ("sub/main.tf", registry_module("net", "1.0.0")),
    ];
    let url = repo.registry.publish_archive("outer.zip", &outer).unwrap();
    repo.write("local/main.tf", module("outer", &url));
    repo.append("main.tf", &module("local", "./local"));
    let linked = repo.outside("linked");
    files::write(&linked.join("main.tf"), "");
    repo.append("main.tf", &module("linked", linked.to_str().unwrap()));
    repo.write("plain/main.tf", "terraform {\n  backend \"local\" {}\n}\n");

    repo.ok("modules lock").says("module lock");
    let nested = ["local.outer", "local.outer.sub.net"];
    assert_eq!(keys(&repo), [&KEYS[..3], &nested, &KEYS[3..]].concat());
    let source = repo.git_source("db", "?ref=v1");
    let block = format!("module \"db\" {{\n  source = \"{source}\"\n  commit = \"{commit}\"\n}}\n");
    assert!(repo.read(LOCK).contains(&block), "{}", repo.read(LOCK));
    assert!(!repo.exists(".terraform") && !repo.exists(&format!("plain/{LOCK}")));

    let twin = repo.twin();
    twin.remove(LOCK);
    twin.configure_git("[core]\nautocrlf = true\n");
    twin.ok("modules lock");
    assert_eq!(twin.read(LOCK), repo.read(LOCK));
}

#[test]
fn nothing_that_moves_changes_what_is_installed() {
    let (repo, _) = locked();
    let lock = repo.read(LOCK);
    let cold = repo.twin();
    publish(&repo, "1.1.0", "new");
    let moved = repo
        .registry
        .commit("acme/web/any", &marked("new"), &["v1.0.0"]);
    moved.unwrap();

    repo.ok("init -lockfile=readonly").asks_nothing();
    repo.ok("init -lockfile=readonly").does_nothing();
    cold.ok("init");
    for machine in [&repo, &cold] {
        assert_eq!(marks(machine), ["old"; 5]);
        assert_eq!(machine.read(LOCK), lock);
    }
    cold.remove(".terraform");
    cold.ok("init -offline");
}

#[test]
fn it_is_made_of_what_is_installed() {
    let (repo, commit) = unlocked();
    repo.ok("init");
    assert!(!repo.exists(LOCK));
    publish(&repo, "1.1.0", "new");
    publish_archive(&repo, "new");
    repo.write(".terraform/modules/db/main.tf", "# edited\n");

    repo.ok("modules lock").asks_nothing();
    assert!(repo.read(LOCK).contains(&commit));
    repo.ok("init").asks_nothing();
    assert_eq!(repo.mark(".", "db"), "edited");
    repo.remove(".terraform");
    repo.ok("init").asks_nothing();
    assert_eq!(marks(&repo), ["old"; 5]);
}

#[test]
fn an_installed_archive_that_nobody_can_get_any_more_is_locked_with_a_warning() {
    let (repo, _) = unlocked();
    repo.ok("init");
    publish_archive(&repo, "new");
    files::remove(&repo.cache());
    repo.ok("modules lock").says("could not be fetched");
    repo.ok("init");
    assert_eq!(marks(&repo), ["old"; 5]);
}

#[test]
fn the_engines_clone_tells_its_commit() {
    let (repo, commit) = unlocked();
    repo.append("main.tf", &module("copy", &repo.git_source("db", "")));
    repo.ok("init");
    repo.remove(".terraform/tfinit.modules");
    repo.remove(".terraform/modules/edge");
    let url = repo.registry.url("git/db.git");
    repo.git(&format!("clone --quiet {url} .terraform/modules/edge"));
    publish(&repo, "1.1.0", "new");

    repo.ok("modules lock");
    let entry = format!("db.git\"\n  commit = \"{commit}\"");
    assert!(repo.read(LOCK).contains(&entry));
    repo.ok("init");
    // Nothing tells where `db` came from. `net` and `web` keep their versions.
    assert_eq!(marks(&repo), ["new", "old", "old", "old", "old"]);
    assert_eq!(repo.mark(".", "copy"), "old");
    assert!(repo.exists(".terraform/modules/edge/.git"));
}

#[test]
fn what_the_engine_put_in_place_of_a_locked_module_is_replaced_and_edits_stay() {
    let (repo, _) = locked();
    repo.ok("init");
    for key in ["db", "dns"] {
        replace_folder(&repo, key, "by the engine");
    }
    repo.write(".terraform/modules/edge/main.tf", "# edited\n");
    repo.write(".terraform/modules/edge/new.tf", "locals {}\n");
    repo.ok("init").asks_nothing();
    assert_eq!(marks(&repo), ["old", "old", "edited", "old", "old"]);

    // This alone changes nothing that init reads of the module.
    replace_folder(&repo, "db", "by the engine");
    repo.ok("init");
    assert_eq!(repo.mark(".", "db"), "old");

    repo.replace(MANIFEST, "\"1.0.0\"", "\"1.2.0\"");
    repo.run("init -get=false")
        .fails("something else is installed");
    repo.ok("init");
    assert_eq!(repo.modules(".")["net"]["Version"], "1.0.0");

    repo.remove(".terraform/modules/edge");
    repo.ok("init");
    repo.write(".terraform/modules/edge/main.tf", "# edited\n");
    let copy = repo.twin();
    copy.ok("init -offline");
    assert_eq!(copy.mark(".", "edge"), "edited");
}

#[test]
fn an_upgrade_moves_what_it_names_and_other_checkouts_follow() {
    let (repo, _) = locked();
    repo.ok("init");
    let colleague = repo.twin();
    let commit = publish(&repo, "1.1.0", "new");
    publish_archive(&repo, "new");

    let upgrade = format!("init -upgrade={HOST}/acme/net/any");
    let steps = repo.ok(&format!("{upgrade} -dry-run")).stdout;
    assert!(steps.contains("move net from 1.0.0 to 1.1.0"), "{steps}");
    assert!(!repo.read(LOCK).contains("1.1.0"));
    repo.ok(&upgrade);
    assert_eq!(marks(&repo), ["old", "old", "old", "new", "old"]);
    repo.ok(&format!("init -upgrade={}", repo.git_source("db", "")));
    assert_eq!(marks(&repo), ["new", "old", "new", "new", "old"]);
    assert!(repo.read(LOCK).contains(&commit));
    repo.ok("init -upgrade");
    assert_eq!(marks(&repo), ["new"; 5]);

    colleague.write(LOCK, repo.read(LOCK));
    colleague.ok("init");
    assert_eq!(marks(&colleague), ["new"; 5]);
}

#[test]
fn an_upgrade_sees_that_a_stored_version_was_published_again() {
    let (repo, _) = locked();
    publish(&repo, "1.0.0", "new");
    repo.ok("modules lock -upgrade");
    repo.ok("init").asks_nothing();
    assert_eq!(marks(&repo), ["new", "old", "new", "new", "new"]);
}

#[test]
fn init_adds_and_drops_entries_unless_the_file_is_read_only() {
    let (repo, _) = locked();
    repo.ok("init");
    publish(&repo, "2.0.0", "new");
    let calls = registry_module("net", "~> 2.0") + &module("more", &repo.git_source("db", ""));
    repo.write("main.tf", calls);

    let before = repo.tree();
    repo.run("init -lockfile=readonly")
        .fails("drop db, drop dns, drop edge, add more, move net from 1.0.0 to 2.0.0, drop web");
    repo.ok("providers lock -recursive");
    repo.remove(LOCK_FILE);
    repo.tree().assert_is(&before);

    repo.ok("get");
    assert_eq!(keys(&repo), ["more", "net"]);
    repo.write("main.tf", "locals {}\n");
    repo.ok("init");
    assert_eq!(keys(&repo), [""; 0]);
}

#[track_caller]
fn assert_refused(repo: &Sandbox, values: [&str; 2]) {
    let cold = repo.twin();
    let before = cold.tree();
    cold.run("init").fails(values[0]).says(values[1]);
    cold.tree().assert_is(&before);
}

#[test]
fn a_changed_archive_is_refused_with_both_hashes() {
    let (repo, _) = locked();
    let hash_of_dns = |repo: &Sandbox| {
        let text = repo.read(LOCK);
        text.split('"')
            .find(|part| part.starts_with("h1:"))
            .unwrap()
            .to_owned()
    };
    publish_archive(&repo, "new");
    let upgraded = repo.twin();
    upgraded.ok("modules lock -upgrade");
    assert_refused(&repo, [&hash_of_dns(&repo), &hash_of_dns(&upgraded)]);
}

#[test]
fn a_registry_that_leads_elsewhere_is_refused_with_both_values() {
    let repo = Sandbox::new();
    let commit = |name| repo.registry.commit(name, &marked(name), &["v1"]).unwrap();
    let (first, other) = (commit("first"), commit("other"));
    let lead_to = |location: &str| {
        repo.registry
            .publish_module_location("acme/net/any", "1.0.0", location);
    };
    lead_to(&repo.git_source("first", "?ref=v1"));
    repo.write("main.tf", registry_module("net", "1.0.0"));
    repo.ok("modules lock");

    for (location, found) in [
        (repo.git_source("other", "?ref=v1"), other.as_str()),
        (repo.git_source("first", &format!("?ref={other}")), &other),
        (repo.git_source("first", "//sub?ref=v1"), "\"sub\""),
        (publish_archive(&repo, "first"), "h1:"),
    ] {
        lead_to(&location);
        assert_refused(&repo, [&first, found]);
    }
}

#[test]
fn short_ids_steps_and_replies_are_pinned_by_their_commit() {
    let repo = Sandbox::new();
    let files =
        |mark: &str| ["main.tf", "sub/main.tf"].map(|name| (name, format!("# {mark} {name}\n")));
    let first = repo.registry.commit("m", &files("first"), &["v1"]).unwrap();
    repo.registry.commit("m", &files("second"), &[]).unwrap();
    let part = repo.git_source("m", "//sub?ref=v1");
    repo.registry
        .serve("reply", 200, &[("X-Terraform-Get", &part)], "");
    repo.registry
        .publish_module_location("acme/net/any", "1.0.0", &part);
    let calls = [
        module("reply", &repo.registry.url("reply")),
        module("short", &repo.git_source("m", &format!("?ref={first:.8}"))),
        module("step", &repo.git_source("m", "?ref=HEAD~1")),
        registry_module("net", "1.0.0"),
    ];
    repo.write("main.tf", calls.concat());
    repo.ok("init");
    repo.ok("modules lock");
    assert_eq!(repo.read(LOCK).matches(&first).count(), 4);
    repo.write(".terraform/modules/reply/main.tf", "# edited\n");
    repo.ok("init").asks_nothing();
    assert_eq!(repo.mark(".", "reply"), "edited");

    repo.registry.commit("m", &files("third"), &["v1"]).unwrap();
    repo.remove(".terraform");
    let cold = repo.twin();
    repo.ok("init").asks_nothing();
    cold.ok("init");
    for machine in [&repo, &cold] {
        let marks = ["net", "reply", "short", "step"].map(|key| machine.mark(".", key));
        let (whole, part) = ("first main.tf", "first sub/main.tf");
        assert_eq!(marks, [part, part, whole, whole]);
    }
}

#[test]
fn it_holds_no_secret_and_a_new_one_changes_nothing() {
    let repo = Sandbox::new();
    let url = publish_archive(&repo, "old");
    let signed = format!("{url}?X-Amz-Signature=hunter2");
    repo.registry
        .publish_module_location("acme/net/any", "1.0.0", &signed);
    let with_login = url.replace("://", "://ann:hunter2@");
    let calls = module("a", &signed) + &module("b", &with_login) + &registry_module("net", "1.0.0");
    repo.write("main.tf", calls);
    repo.ok("modules lock").never_says("hunter2");
    assert!(!repo.read(LOCK).contains("hunter2"));
    assert!(files::containing(&repo.cache(), "hunter2").is_empty());

    repo.replace("main.tf", "hunter2", "hunter3");
    repo.ok("init -lockfile=readonly").asks_nothing();
}

#[test]
fn an_edit_that_masking_hides_never_gets_the_old_package() {
    let repo = Sandbox::new();
    repo.call_module(&format!("{}?build=1", publish_archive(&repo, "old")));
    repo.ok("modules lock");
    repo.ok("init");
    repo.call_module(&format!("{}?build=2", publish_archive(&repo, "new")));
    repo.run("init").fails("not the locked one");
}

#[test]
fn a_damaged_file_is_an_error_with_its_line_and_is_never_rewritten() {
    let (repo, _) = locked();
    let sound = repo.read(LOCK);
    let conflict = sound.replacen("module \"db\"", "<<<<<<< HEAD\nmodule \"db\"", 1);
    for (text, line) in [
        (conflict, 6),
        (String::new(), 1),
        (sound.replacen("commit", "comit", 1), 8),
    ] {
        repo.write(LOCK, &text);
        for command in ["init", "init -upgrade", "modules lock", "get"] {
            repo.run(command)
                .fails("Invalid module lock")
                .says(&format!("{LOCK}:{line}"));
            assert_eq!(repo.read(LOCK), text);
        }
    }
    let as_on_windows = format!("\u{feff}{}", sound.replace('\n', "\r\n"));
    repo.write(LOCK, &as_on_windows);
    repo.ok("init -lockfile=readonly");
    assert_eq!(repo.read(LOCK), as_on_windows);
}

#[test]
fn it_enters_the_stamp_the_cache_key_and_the_changes() {
    let (repo, _) = locked();
    let lock = repo.read(LOCK);
    let key = repo.ok("cache key").stdout;
    publish(&repo, "1.1.0", "new");
    repo.remove(LOCK);
    repo.git("init --quiet");
    repo.write(".gitignore", ".terraform\n");
    repo.ok("init");
    repo.git("add .");
    repo.git("commit --quiet -m unlocked");
    assert_ne!(repo.ok("cache key").stdout, key);
    assert_eq!(repo.ok("roots -changed-since=HEAD").stdout, "");

    repo.write(LOCK, lock);
    assert_eq!(repo.ok("roots -changed-since=HEAD").lines(), ["."]);
    repo.ok("init");
    assert_eq!(marks(&repo), ["old"; 5]);
}

#[test]
fn the_remote_cache_spares_the_sources() {
    let (repo, _) = unlocked();
    let url = repo.registry.url("remote");
    repo.tfinit("modules lock")
        .env("TFINIT_REMOTE_CACHE", &url)
        .ok();
    let cold = repo.twin();
    let run = cold.tfinit("init").env("TFINIT_REMOTE_CACHE", &url).ok();
    assert_eq!(run.requests_for("/remote/"), run.requests.len());
    assert_eq!(marks(&cold), ["old"; 5]);
}

#[test]
fn the_project_file_gives_every_root_with_remote_modules_a_lock() {
    let (repo, commit) = unlocked();
    repo.write("plain/main.tf", "terraform {\n  backend \"local\" {}\n}\n");
    repo.ok("init -recursive");
    publish(&repo, "1.1.0", "new");
    repo.write("tfinit.toml", "lock-modules = true\n");
    repo.run("init -lockfile=readonly").fails("add db");
    repo.ok("init -recursive").asks_nothing();
    assert!(repo.read(LOCK).contains(&commit));
    assert!(!repo.exists(&format!("plain/{LOCK}")));
    repo.ok("init -recursive").does_nothing();
}
