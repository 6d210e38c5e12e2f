//! `cache export` and `cache import`: one archive is enough for a machine without a network.

use std::fs;
use std::path::Path;

use crate::support::hcl::{marked, module, provider, registry_module};
use crate::support::*;

const OTHER_PLATFORM: &str = "solaris_amd64";

/// One root in `app`, with a provider's range, a module's range, a tag and an archive.
fn connected() -> Sandbox {
    let repo = Sandbox::new();
    let options = ProviderOptions {
        platforms: vec![this_platform(), OTHER_PLATFORM.to_owned()],
        ..ProviderOptions::default()
    };
    repo.publish_provider_with("alpha", "1.0.0", &options);
    let net = [("main.tf", format!("# net\n{}", provider("alpha", "~> 1.0")))];
    let registry = &repo.registry;
    registry
        .publish_module("acme/net/any", "1.0.0", Delivery::Git, &net)
        .unwrap();
    let links = CommitOptions {
        tags: &["v1"],
        symlinks: &[("link", "main.tf")],
        ..CommitOptions::default()
    };
    registry.commit_with("db", &marked("db"), &links).unwrap();
    let dns = registry.publish_archive("dns.zip", &marked("dns")).unwrap();
    let calls = [
        registry_module("net", "~> 1.0"),
        module("db", &repo.git_source("db", "?ref=v1")),
        module(
            "dns",
            &format!("{}?token=hunter2", dns.replace("://", "://ann:hunter2@")),
        ),
    ];
    repo.write("app/main.tf", calls.concat());
    repo
}

fn locked() -> Sandbox {
    let repo = connected();
    repo.write("tfinit.toml", "lock-modules = true\n");
    repo.ok("init -recursive");
    repo
}

/// A fresh checkout with a copy of the archive, no `host` block, and other git settings.
fn isolated(repo: &Sandbox) -> Sandbox {
    let machine = repo.twin();
    machine.remove("app/.terraform");
    files::write(&machine.outside("cli.tfrc"), "");
    machine.configure_git("[core]\neol = crlf\n");
    fs::copy(repo.outside("bundle"), machine.outside("bundle")).unwrap();
    machine
}

#[test]
fn locked_roots_initialise_from_the_archive_alone() {
    let repo = locked();
    let before = repo.tree();
    repo.ok("cache export -offline ../bundle")
        .says("3 module packages and 1 provider package")
        .asks_nothing();
    repo.tree().assert_is(&before);

    let machine = isolated(&repo);
    let checksum = files::sha256(&fs::read(repo.outside("bundle")).unwrap());
    machine.ok("cache import ../bundle").says(&checksum);
    machine
        .ok("init -recursive -offline -lockfile=readonly")
        .never_says("Downloading")
        .asks_nothing();
    machine.tree().assert_is(&before);
    machine.ok("cache verify");
    machine.ok("cache import ../bundle");
}

#[test]
fn on_a_like_machine_the_lock_files_make_offline_needless() {
    let repo = locked();
    repo.ok("cache export ../bundle");
    let machine = isolated(&repo);
    machine.configure_git("");
    machine.ok("cache import ../bundle");
    machine.ok("init -recursive").asks_nothing();
}

#[test]
fn roots_without_lock_files_get_what_the_exporter_chose_and_only_offline() {
    let repo = connected();
    repo.ok("cache export ../bundle");
    assert!(!repo.exists("app/.terraform") && !repo.exists("app/.tfinit.lock.hcl"));
    let (machine, locking, online) = (isolated(&repo), isolated(&repo), isolated(&repo));
    repo.ok("init -recursive");

    machine.ok("cache import ../bundle");
    machine.ok("init -recursive -offline").asks_nothing();
    machine.tree().assert_is(&repo.tree());

    repo.ok("modules lock");
    locking.ok("cache import ../bundle");
    locking.ok("modules lock -offline");
    let lock = "app/.tfinit.lock.hcl";
    assert_eq!(locking.read(lock), repo.read(lock));

    repo.publish_provider("alpha", "1.1.0");
    repo.registry
        .commit("db", &marked("moved"), &["v1"])
        .unwrap();
    online.configure("");
    online.ok("cache import ../bundle");
    online.ok("init -recursive");
    assert_eq!(online.mark("app", "db"), "moved");
    assert_eq!(online.locked("app"), ["alpha 1.1.0"]);
}

#[test]
fn it_has_the_named_platforms_and_the_projects() {
    let repo = locked();
    let platforms = |arguments: &str| {
        let run = repo.ok(&format!("cache export -json ../bundle {arguments}"));
        let last: serde_json::Value = serde_json::from_str(run.lines().last().unwrap()).unwrap();
        last["platforms"].clone()
    };
    let other = format!("-platform={OTHER_PLATFORM}");
    assert_eq!(platforms(&other), serde_json::json!([OTHER_PLATFORM]));
    let machine = isolated(&repo);
    machine.ok("cache import ../bundle");
    machine.run("init -recursive -offline").fails("offline");
    // The hash comes from the other platform's files, so those are there.
    machine.ok(&format!("providers lock -recursive -offline {other}"));
    repo.ok(&format!("providers lock -recursive {other}"));
    let lock = format!("app/{LOCK_FILE}");
    assert_eq!(machine.read(&lock), repo.read(&lock));

    repo.append(
        "tfinit.toml",
        &format!("platforms = [\"{OTHER_PLATFORM}\"]\n"),
    );
    assert_eq!(
        platforms(""),
        serde_json::json!([this_platform(), OTHER_PLATFORM])
    );
}

#[test]
fn export_and_import_end_in_a_line_like_the_engines_and_count_the_roots_read() {
    let repo = locked();
    let text = repo.ok("cache export ../bundle");
    text.says(" read, 0 failed").never_says(" done");
    for (verb, start) in [("export", "Exported "), ("import", "Imported ")] {
        let run = repo.ok(&format!("cache {verb} -json ../bundle"));
        let last: serde_json::Value = serde_json::from_str(run.lines().last().unwrap()).unwrap();
        assert_eq!(last["type"], verb);
        assert_eq!(last["@level"], "info");
        assert_eq!(last["@module"], "terraform.ui");
        assert!(last["@message"].as_str().unwrap().starts_with(start));
        assert!(last["@timestamp"].is_string());
    }
}

#[test]
fn it_holds_no_secret_and_equal_roots_give_equal_bytes() {
    let repo = locked();
    repo.ok("cache export ../bundle").never_says("hunter2");
    assert!(files::containing(&repo.outside("bundle"), "hunter2").is_empty());
    let twin = repo.twin();
    twin.ok("cache export ../bundle");
    let bytes = |machine: &Sandbox| fs::read(machine.outside("bundle")).unwrap();
    assert!(bytes(&repo) == bytes(&twin));
}

#[test]
fn a_cut_or_altered_archive_is_refused_before_the_cache_is_touched() {
    let repo = locked();
    repo.ok("cache export ../bundle");
    let sound = fs::read(repo.outside("bundle")).unwrap();
    let machine = isolated(&repo);
    let refuse = |bytes: &[u8], words: &str| {
        files::write(&machine.outside("bundle"), bytes);
        machine.run("cache import ../bundle").fails(words);
        assert!(!machine.cache().exists());
    };
    for at in [
        0,
        5,
        16,
        20,
        30,
        sound.len() / 2,
        sound.len() - 32,
        sound.len() - 1,
    ] {
        refuse(&sound[..at], "cut short or altered");
        let mut altered = sound.clone();
        altered[at] ^= 1;
        refuse(&altered, "Invalid archive");
    }
    refuse(&[&sound[..], b"\n"].concat(), "cut short or altered");
    refuse(b"tfinit export 2\n", "does not read");
    machine.run("cache import app").fails("no regular file");
    machine.run("cache import").fails("needs a file");
}

#[test]
fn a_package_that_was_altered_under_a_new_checksum_is_refused_too() {
    let repo = locked();
    repo.ok("cache export ../bundle");
    let mut bytes = fs::read(repo.outside("bundle")).unwrap();
    bytes.truncate(bytes.len() - 32);
    let in_last_package = bytes.len() - 20;
    bytes[in_last_package] ^= 1;
    bytes.extend(hex::decode(files::sha256(&bytes)).unwrap());
    files::write(&repo.outside("bundle"), bytes);

    let machine = isolated(&repo);
    assert_eq!(machine.run("cache import ../bundle").code, Some(1));
    machine.ok("cache verify");
    machine.run("init -recursive -offline").fails("offline");
}

#[test]
fn an_imported_provider_is_held_to_the_lock_file() {
    let repo = locked();
    repo.ok("cache export ../bundle");
    let machine = isolated(&repo);
    machine.ok("cache import ../bundle");
    let lock = format!("app/{LOCK_FILE}");
    machine.replace(&lock, "\"h1:", "\"h1:0");
    machine.replace(&lock, "\"zh:", "\"zh:0");
    assert_eq!(machine.run("init -recursive -offline").code, Some(1));
    assert!(!machine.exists("app/.terraform/providers"));
}

#[test]
fn nothing_is_written_if_a_root_fails_or_the_name_is_a_folder() {
    let repo = locked();
    repo.write("broken/main.tf", registry_module("absent", "1.0.0"));
    files::write(&repo.outside("bundle"), "tfinit export 1\nearlier");
    repo.run("cache export ../bundle")
        .fails("No archive was written");
    assert_eq!(repo.read("../bundle"), "tfinit export 1\nearlier");
    repo.run("cache export app")
        .fails("no regular file")
        .asks_nothing();
    repo.run("cache export ../absent/bundle")
        .fails("absent")
        .asks_nothing();
    repo.ok("cache export ../bundle -exclude=broken");
    repo.ok("cache export ../bundle app");
}

#[test]
fn an_address_that_masking_blurs_needs_a_module_lock() {
    let repo = connected();
    repo.replace("app/main.tf", "?token=", "?build=");
    repo.run("cache export ../bundle").fails("modules lock");
    repo.ok("modules lock");
    repo.ok("cache export ../bundle");
    let machine = isolated(&repo);
    machine.ok("cache import ../bundle");
    machine.ok("init -recursive -offline").asks_nothing();
}

/// With `TFINIT_RECORD_IN` set, the sample is first made anew there. See `testdata/README.md`.
#[test]
fn the_recorded_archive_is_imported() {
    let mut folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/export-v1");
    if let Some(named) = std::env::var_os("TFINIT_RECORD_IN") {
        folder = named.into();
        record(&folder);
    }
    let repo = Sandbox::new();
    files::copy(&folder.join("root"), &repo.outside("repo"));
    let imported = repo.ok(&format!("cache import -json {:?}", folder.join("archive")));
    assert_eq!(imported.json()["modules"], 2);
    // It has the provider for one platform only.
    let is_recorded = imported.json()["platforms"][0] == this_platform();
    let command = if is_recorded { "init" } else { "get" };
    repo.ok(&format!("{command} -offline")).asks_nothing();
    assert_eq!(
        [repo.mark(".", "net"), repo.mark(".", "db")],
        ["net 1.0.0", "db"]
    );
}

/// All its sources are the registry's, so that no address names a port.
fn record(folder: &Path) {
    let repo = Sandbox::stocked();
    repo.registry
        .publish_module("acme/db/any", "1.0.0", Delivery::Git, &marked("db"))
        .unwrap();
    repo.write(
        "main.tf",
        hcl::floating_root() + &registry_module("db", "~> 1.0"),
    );
    repo.ok("modules lock");
    repo.ok("cache export ../bundle");
    files::write(
        &folder.join("archive"),
        fs::read(repo.outside("bundle")).unwrap(),
    );
    files::copy(&repo.path(""), &folder.join("root"));
}

#[test]
fn imported_modules_can_be_placed_sparsely_filled_up_and_linked() {
    let repo = locked();
    repo.ok("cache export ../bundle");
    let machine = isolated(&repo);
    machine.ok("cache import ../bundle");
    machine.ok("init -recursive -offline -sparse");
    assert!(!machine.exists("app/.terraform/modules/db/link"));
    machine.ok("init -recursive -offline");
    machine.tree().assert_is(&repo.tree());
    machine.remove("app/.terraform");
    machine.ok("init -recursive -offline -link=hardlink");
    machine.tree().assert_is(&repo.tree());
}

#[test]
fn an_export_replaces_an_earlier_one_and_no_other_file() {
    let repo = Sandbox::pinned();
    repo.run("cache export main.tf")
        .fails("main.tf was not written by");
    assert_eq!(repo.read("main.tf"), hcl::pinned_root());
    repo.write("../bundle", "");
    repo.ok("cache export ../bundle");
    repo.ok("cache export ../bundle");
}
