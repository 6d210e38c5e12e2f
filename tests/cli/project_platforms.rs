//! The project file's `platforms`, and lock files without configuration.

use crate::support::hcl::*;
use crate::support::*;

/// Neither is one that the tests run on.
const OTHERS: [&str; 2] = ["windows_amd64", "freebsd_amd64"];

fn publish(repo: &Sandbox, version: &str, others: &[&str]) {
    let others = others.iter().map(ToString::to_string);
    let options = ProviderOptions {
        platforms: others.chain([this_platform()]).collect(),
        ..ProviderOptions::default()
    };
    repo.publish_provider_with("alpha", version, &options);
}

fn ask_for(repo: &Sandbox, platforms: &[&str]) {
    repo.write("tfinit.toml", format!("platforms = {platforms:?}\n"));
}

fn floating() -> Sandbox {
    let repo = Sandbox::new();
    publish(&repo, "1.0.0", &OTHERS);
    repo.write("main.tf", provider("alpha", ">= 1.0.0"));
    repo
}

fn h1_count(repo: &Sandbox, root: &str) -> usize {
    let text = repo.read(&format!("{root}/{LOCK_FILE}"));
    text.matches("h1:").count()
}

#[test]
fn init_writes_what_providers_lock_would_also_through_an_upgrade() {
    let repo = floating();
    ask_for(&repo, &OTHERS);
    repo.ok("init").never_says("Incomplete");
    assert_eq!(h1_count(&repo, "."), 3);
    repo.ok("init").does_nothing();

    publish(&repo, "1.1.0", &OTHERS);
    repo.ok("init -upgrade");
    let upgraded = repo.read(LOCK_FILE);
    repo.remove(LOCK_FILE);
    repo.ok("providers lock");
    assert_eq!(repo.locked("."), ["alpha 1.1.0"]);
    assert_eq!(h1_count(&repo, "."), 3);
    assert_eq!(repo.read(LOCK_FILE), upgraded);
}

#[test]
fn a_mirror_has_all_that_init_needs_for_a_new_lock_file() {
    let repo = floating();
    ask_for(&repo, &OTHERS);
    repo.ok("providers mirror ../mirror");
    repo.ok("init -plugin-dir=../mirror").asks_nothing();
    assert_eq!(h1_count(&repo, "."), 3);
}

#[test]
fn a_platform_that_is_added_or_exchanged_reaches_a_finished_root() {
    let repo = floating();
    repo.ok("init");
    ask_for(&repo, &OTHERS[..1]);
    repo.ok("init -lockfile=readonly").asks_nothing();
    repo.ok("init -offline").says("A platform is not locked");
    assert_eq!(h1_count(&repo, "."), 1);
    repo.ok("init");
    assert_eq!(h1_count(&repo, "."), 2);
    ask_for(&repo, &OTHERS[1..]);
    repo.ok("init");
    assert_eq!(h1_count(&repo, "."), 3);
}

#[test]
fn a_complete_lock_file_costs_a_cold_run_no_other_platforms_package() {
    let repo = floating();
    ask_for(&repo, &OTHERS);
    repo.ok("providers lock");
    let machine = repo.twin();
    let run = machine.ok("init");
    assert_eq!(run.requests_for("windows") + run.requests_for("freebsd"), 0);
    assert_eq!(machine.read(LOCK_FILE), repo.read(LOCK_FILE));
}

#[test]
fn a_platform_that_is_not_published_stops_a_new_entry_and_no_old_one() {
    let repo = floating();
    ask_for(&repo, &["solaris_amd64"]);
    repo.run("init").fails("solaris_amd64");
    assert!(!repo.exists(LOCK_FILE));
    repo.ok("init -config=");
    repo.ok("init").says("A platform is not locked");
}

#[test]
fn a_package_that_the_locked_release_does_not_have_gains_no_hash() {
    let repo = floating();
    repo.ok("init");
    let locked = repo.read(LOCK_FILE);
    let zips: Vec<_> = locked.lines().filter(|line| line.contains("zh:")).collect();
    let as_if_replaced = zips
        .iter()
        .zip(1..)
        .fold(locked.clone(), |text, (line, digit)| {
            text.replace(
                line,
                &format!("    \"zh:{}\",", digit.to_string().repeat(64)),
            )
        });
    repo.write(LOCK_FILE, &as_if_replaced);
    ask_for(&repo, &OTHERS);
    repo.run("init")
        .fails("one of the project file's platforms");
    assert_eq!(repo.read(LOCK_FILE), as_if_replaced);
}

#[test]
fn a_lock_file_without_configuration_gets_platforms_and_enters_the_key() {
    let repo = floating();
    repo.ok("providers lock");
    let locked = repo.read(LOCK_FILE);
    repo.remove("main.tf");
    repo.remove(LOCK_FILE);
    let without = repo.ok("cache key").stdout;
    repo.write(&format!("live/app/{LOCK_FILE}"), &locked);
    repo.write("live/app/terragrunt.hcl", "");
    assert_ne!(repo.ok("cache key").stdout, without);
    assert_eq!(repo.ok("roots").stdout, "");

    publish(&repo, "1.1.0", &OTHERS);
    ask_for(&repo, &OTHERS[..1]);
    repo.ok("providers lock -recursive").says("1 done");
    assert_eq!(h1_count(&repo, "live/app"), 2);
    repo.ok("providers lock -recursive -platform=freebsd_amd64");
    assert_eq!(h1_count(&repo, "live/app"), 3);
    assert_eq!(repo.locked("live/app"), ["alpha 1.0.0"]);
    assert!(
        repo.read(&format!("live/app/{LOCK_FILE}"))
            .contains(">= 1.0.0")
    );
    assert!(!repo.exists("live/app/.terraform"));

    repo.write(&format!("live/app/{LOCK_FILE}"), "<<<<<<< HEAD\n");
    repo.run("providers lock -recursive").fails(LOCK_FILE);
}
