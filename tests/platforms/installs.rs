//! The life of a root: an init, a no-op, edits, an upgrade and a clean.

use std::fs::{self, File};

use tfinit::internals::sample::{Delivery, HOST, this_platform};

use crate::hcl;
use crate::machine::{Machine, wait_until, with_slashes};

const INNER: &str = "repo/.terraform/modules/net/modules/inner/main.tf";
const LOCK_FILE: &str = "repo/.terraform.lock.hcl";

fn installed() -> Machine {
    let machine = Machine::new();
    machine.write("repo/main.tf", hcl::floating_root());
    machine.ok(&["init"]);
    machine
}

#[test]
fn init_installs_the_provider_of_this_system_and_a_manifest_with_forward_slashes() {
    let machine = Machine::new();
    let package = machine.release("1.1.0");
    machine.write(
        "repo/main.tf",
        hcl::floating_root() + &hcl::module("own", r".\\own\\sub"),
    );
    machine.write("repo/own/sub/main.tf", "# own\r\n");
    machine.ok(&["init"]);

    let folders = machine.module_folders("repo");
    assert_eq!(
        Vec::from_iter(folders.values()),
        [
            ".",
            ".terraform/modules/net",
            ".terraform/modules/net/modules/inner",
            "own/sub"
        ]
    );
    assert_eq!(machine.read(INNER), "# net 1.1.0\n");
    let program = machine.read(&format!("repo/{}", Machine::provider_program("1.1.0")));
    assert!(program.contains(&format!("1.1.0 for {}", this_platform())));
    let lock_file = machine.read(LOCK_FILE);
    assert!(lock_file.contains(&package.h1.unwrap()) && lock_file.contains(&package.sha256));
    assert!(!lock_file.contains('\r'));
    assert!(machine.cache().join("tfinit-v1").is_dir());
    machine.ok(&["cache", "verify"]);
}

#[test]
fn a_second_init_does_nothing_and_a_fresh_checkout_downloads_nothing() {
    let machine = installed();
    let before = machine.files("repo");
    machine.ok(&["init"]).does_nothing();
    assert_eq!(machine.files("repo"), before);

    fs::remove_dir_all(machine.path("repo/.terraform")).unwrap();
    assert_eq!(machine.ok(&["init"]).requests_for(".zip"), 0);
    assert_eq!(machine.files("repo"), before);
}

#[test]
fn an_upgrade_takes_new_versions_and_clean_removes_the_old() {
    let machine = installed();
    machine.release("2.0.0");
    machine.ok(&["init"]).does_nothing();
    assert_eq!(machine.ok(&["init", "-upgrade"]).requests_for(".zip"), 2);
    assert_eq!(machine.read(INNER), "# net 2.0.0\n");
    assert!(machine.read(LOCK_FILE).contains(r#"= "2.0.0""#));

    machine.ok(&["clean"]);
    let files = machine.files("repo");
    let is_there = |version| files.contains_key(&Machine::provider_program(version));
    assert_eq!(["1.0.0", "2.0.0"].map(is_there), [false, true]);
}

#[test]
fn an_upgrade_leaves_a_file_alone_that_is_the_same_in_both_versions() {
    let machine = installed();
    let same = machine.path("repo/.terraform/modules/net/main.tf");
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    let file = File::options().write(true).open(&same);
    file.unwrap().set_modified(long_ago).unwrap();
    machine.release("2.0.0");
    machine.ok(&["init", "-upgrade"]);
    assert_eq!(machine.read(INNER), "# net 2.0.0\n");
    assert_eq!(same.metadata().unwrap().modified().unwrap(), long_ago);
}

/// Unpacking a reproducible archive over a checkout does this.
#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let machine = Machine::new();
    machine.release("2.0.0");
    let write_pin = |version| {
        machine.write("repo/main.tf", hcl::registry_module("net", version));
        let file = File::options()
            .write(true)
            .open(machine.path("repo/main.tf"));
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
        file.unwrap().set_modified(time).unwrap();
    };
    write_pin("1.0.0");
    machine.ok(&["init"]);
    wait_until("the stamp trusts the times", || {
        let before = fs::read(machine.path("repo/.terraform/tfinit.stamp")).unwrap();
        machine.ok(&["init"]);
        fs::read(machine.path("repo/.terraform/tfinit.stamp")).unwrap() == before
    });
    write_pin("2.0.0");
    machine.ok(&["init"]);
    assert_eq!(machine.read(INNER), "# net 2.0.0\n");
}

#[test]
fn each_kind_of_archive_is_unpacked_with_deep_and_foreign_names() {
    let machine = Machine::new();
    let deep = format!("{}données.txt", "a-folder-with-a-long-name/".repeat(12));
    let files = [("main.tf", "# main\n"), (&deep, "deep")];
    let mut root = String::new();
    for (name, delivery) in [("zip", Delivery::Zip), ("tar", Delivery::TarGz)] {
        let address = format!("acme/{name}/any");
        let published = machine
            .registry
            .publish_module(&address, "1.0.0", delivery, &files);
        published.unwrap();
        root += &hcl::registry_module(name, "1.0.0");
    }
    machine.write("repo/main.tf", root);
    machine.ok(&["init"]);
    for name in ["zip", "tar"] {
        assert_eq!(
            machine.read(&format!("repo/.terraform/modules/{name}/{deep}")),
            "deep"
        );
    }
}

/// It is a link, or a copy where the user may make none.
#[test]
fn the_provider_of_an_unpacked_mirror_is_installed() {
    let machine = Machine::new();
    let program = Machine::provider_program("3.0.0");
    machine.write(
        &program.replace(".terraform/providers", "mirror"),
        "mirrored",
    );
    let mirror = format!(
        "filesystem_mirror {{ path = {:?} }}",
        machine.path("mirror")
    );
    machine.configure(&hcl::installation(&mirror));
    machine.write("repo/main.tf", hcl::provider("alpha", "3.0.0"));

    machine.ok(&["init"]).asks_nothing();
    assert_eq!(machine.read(&format!("repo/{program}")), "mirrored");
    machine.ok(&["init"]).does_nothing();
    machine.ok(&["init", "-upgrade"]);
    assert_eq!(machine.read(&format!("repo/{program}")), "mirrored");
}

#[test]
fn a_written_mirror_and_an_exported_cache_each_serve_without_the_registry() {
    let machine = Machine::new();
    machine.write("repo/main.tf", hcl::pinned_root());
    machine.ok(&["init"]);
    let expected = machine.files("repo");
    let forget = || {
        fs::remove_dir_all(machine.path("repo/.terraform")).unwrap();
        fs::remove_dir_all(machine.cache()).unwrap();
    };
    let [mirror, archive] = ["mirror", "export"].map(|name| with_slashes(&machine.path(name)));
    machine.ok(&["providers", "mirror", &mirror]);
    machine.ok(&["cache", "export", &archive]);

    forget();
    machine.ok(&["cache", "import", &archive]);
    machine.ok(&["init", "-offline"]).asks_nothing();
    assert_eq!(machine.files("repo"), expected);

    forget();
    let run = machine.ok(&["init", &format!("-plugin-dir={mirror}")]);
    assert_eq!(run.requests_for("providers"), 0);
    assert!(
        machine
            .path(&format!("mirror/{HOST}/acme/alpha/index.json"))
            .exists()
    );
    let program = Machine::provider_program("1.0.0");
    assert_eq!(machine.files("repo")[&program], expected[&program]);
}
