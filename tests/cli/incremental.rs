//! Which tasks run, and which requests are made, after each kind of edit.

use std::fs::File;
use std::process::Command;

use crate::support::hcl::{self, installation, module, provider, registry_module};
use crate::support::*;

const INIT: &str = "init -recursive -explain";

/// The roots `a` and `b` share `modules/shared`, which needs `alpha`. Only `a` calls `net`.
fn two_roots() -> Sandbox {
    let repo = Sandbox::stocked();
    repo.write(
        "modules/shared/main.tf",
        provider("alpha", "1.0.0") + "resource \"alpha_box\" \"x\" {\n  size = 1\n}\n",
    );
    repo.write(
        "a/main.tf",
        module("shared", "../modules/shared") + &registry_module("net", "1.0.0"),
    );
    repo.write("b/main.tf", module("shared", "../modules/shared"));
    repo
}

fn initialised() -> Sandbox {
    let repo = two_roots();
    repo.ok(INIT);
    repo
}

#[test]
fn a_cold_run_does_shared_work_once() {
    let repo = two_roots();
    let run = repo.ok(INIT).says("2 done, 0 unchanged, 0 failed");
    assert_eq!(
        run.ran("parse"),
        ["a", "a/.terraform/modules/net", "b", "modules/shared"]
    );
    let mut distinct = run.paths();
    distinct.dedup();
    assert_eq!(run.paths(), distinct);
    assert_eq!(run.requests_for(".zip"), 2);
    assert_eq!(repo.mark("a", "net"), "net 1.0.0");
    assert_eq!([repo.locked("a"), repo.locked("b")], [["alpha 1.0.0"]; 2]);
}

#[test]
fn an_unchanged_repository_needs_no_task() {
    initialised()
        .ok(INIT)
        .does_nothing()
        .says("0 done, 2 unchanged")
        .says("every root's stamp is fresh");
}

#[test]
fn rewriting_a_file_with_the_same_bytes_needs_no_task() {
    let repo = initialised();
    repo.append("a/main.tf", "");
    repo.ok(INIT).does_nothing();
}

#[test]
fn a_file_that_no_engine_reads_needs_no_task() {
    let repo = initialised();
    repo.write("a/README.md", "notes");
    repo.ok(INIT).does_nothing();
}

#[test]
fn a_comment_edit_stops_at_parse() {
    let repo = initialised();
    repo.write(
        "modules/shared/main.tf",
        "# reviewed\n".to_owned() + &repo.read("modules/shared/main.tf"),
    );
    assert_eq!(
        repo.ok(INIT).asks_nothing().executed(),
        ["parse modules/shared"]
    );
    repo.ok(INIT).does_nothing();
}

#[test]
fn a_resource_body_edit_stops_at_parse() {
    let repo = initialised();
    repo.replace(
        "modules/shared/main.tf",
        "size = 1",
        "size = 2\n  zone = \"north\"",
    );
    assert_eq!(
        repo.ok(INIT).asks_nothing().executed(),
        ["parse modules/shared"]
    );
}

#[test]
fn a_new_module_version_fetches_that_package_for_that_root() {
    let repo = initialised();
    repo.publish_module("net", "1.10.0");
    repo.replace("a/main.tf", "1.0.0", "1.10.0");
    let run = repo.ok(INIT).says("root a: main.tf changed");
    assert_eq!(run.ran("root"), ["a"]);
    assert_eq!(run.ran("parse"), ["a", "a/.terraform/modules/net"]);
    assert_eq!(
        (
            run.requests_for("1.10.0.zip"),
            run.requests_for("providers")
        ),
        (1, 0)
    );
    assert_eq!(repo.mark("a", "net"), "net 1.10.0");

    repo.replace("a/main.tf", "1.10.0", "1.0.0");
    assert_eq!(repo.ok(INIT).asks_nothing().ran("parse"), [""; 0]);
    assert_eq!(repo.mark("a", "net"), "net 1.0.0");
}

#[test]
fn a_new_provider_in_a_shared_module_is_fetched_once_for_both_roots() {
    let repo = initialised();
    repo.publish_provider("beta", "2.0.0");
    repo.replace(
        "modules/shared/main.tf",
        "    alpha =",
        &format!("    beta = {{ source = \"{HOST}/acme/beta\" }}\n    alpha ="),
    );
    let run = repo.ok(INIT);
    assert_eq!(run.ran("write lock"), ["a", "b"]);
    assert_eq!(
        (run.requests_for(".zip"), run.requests_for("beta")),
        (1, run.requests.len())
    );
    assert_eq!(
        [repo.locked("a"), repo.locked("b")],
        [["alpha 1.0.0", "beta 2.0.0"]; 2]
    );
}

#[test]
fn a_new_file_is_noticed_and_so_is_its_removal() {
    let repo = initialised();
    repo.write("b/extra.tf", registry_module("net", "1.0.0"));
    let run = repo.ok(INIT).asks_nothing().says("the list of files in");
    assert_eq!(
        (run.ran("root"), run.ran("parse")),
        (vec!["b".to_owned()], vec!["b".to_owned()])
    );
    assert_eq!(repo.mark("b", "net"), "net 1.0.0");

    repo.remove("b/extra.tf");
    assert_eq!(repo.ok(INIT).asks_nothing().ran("root"), ["b"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_noticed() {
    let repo = two_roots();
    repo.publish_module("net", "2.0.0");
    let (file, long_ago) = (
        File::open(repo.path("a/main.tf")).unwrap(),
        std::time::UNIX_EPOCH,
    );
    file.set_modified(long_ago).unwrap();
    repo.ok(INIT);
    repo.ok(INIT).does_nothing();
    repo.replace("a/main.tf", "1.0.0", "2.0.0");
    file.set_modified(long_ago).unwrap();
    repo.ok(INIT);
    assert_eq!(repo.mark("a", "net"), "net 2.0.0");
}

#[test]
fn a_removed_output_is_restored_from_the_cache() {
    let repo = initialised();
    let (expected, program) = (repo.tree(), Sandbox::provider_program("alpha", "1.0.0"));
    for output in [
        MANIFEST,
        ".terraform/modules/net",
        &program,
        ".terraform/providers",
        STAMP,
        ".terraform",
    ] {
        repo.remove(&format!("a/{output}"));
        let run = repo.ok(INIT).asks_nothing();
        assert_eq!(run.ran("root"), ["a"], "{output}");
        assert_eq!(run.ran("parse"), [""; 0], "{output}");
        repo.tree().assert_is(&expected);
    }
}

#[test]
fn a_removed_lock_file_is_written_again_without_a_download() {
    let repo = initialised();
    let expected = repo.tree();
    repo.remove(&format!("a/{LOCK_FILE}"));
    assert_eq!(repo.ok(INIT).requests_for(".zip"), 0);
    repo.tree().assert_is(&expected);
}

/// A root whose module's version is the variable `v`.
fn versioned_by_variable() -> Sandbox {
    let repo = Sandbox::stocked();
    repo.publish_module("net", "2.0.0");
    repo.write(
        "main.tf",
        "variable \"v\" {\n  const = true\n}\n".to_owned() + &registry_module("net", "${var.v}"),
    );
    repo
}

#[test]
fn a_changed_var_flag_is_followed() {
    let repo = versioned_by_variable();
    repo.ok("init -var v=1.0.0");
    repo.ok("init -var v=1.0.0").does_nothing();
    repo.ok("init -explain -var v=2.0.0").says("a flag changed");
    assert_eq!(repo.mark(".", "net"), "net 2.0.0");
}

#[test]
fn a_changed_variable_in_the_environment_is_followed() {
    let repo = versioned_by_variable();
    let init = |version| repo.tfinit("init -explain").env("TF_VAR_v", version).ok();
    init("1.0.0");
    init("1.0.0").does_nothing();
    init("2.0.0").says("an environment variable changed");
    assert_eq!(repo.mark(".", "net"), "net 2.0.0");
}

#[test]
fn a_variable_file_that_appears_or_changes_is_followed() {
    let repo = versioned_by_variable();
    repo.write("terraform.tfvars", "v = \"1.0.0\"\n");
    repo.ok("init");
    for version in ["2.0.0", "1.0.0"] {
        repo.write("late.auto.tfvars", format!("v = \"{version}\"\n"));
        repo.ok("init");
        assert_eq!(repo.mark(".", "net"), format!("net {version}"));
    }
}

#[test]
fn a_changed_cli_configuration_is_followed() {
    let repo = initialised();
    repo.configure(&installation("direct {}"));
    assert_eq!(
        repo.ok(INIT)
            .says("the CLI configuration changed")
            .asks_nothing()
            .ran("root"),
        ["a", "b"]
    );
}

#[test]
fn a_script_is_asked_once_in_each_run_and_a_new_version_is_checked_again() {
    let repo = Sandbox::pinned();
    repo.write(
        "versions.tf",
        "terraform {\n  required_version = \">= 1.9\"\n}\n",
    );
    repo.ok("init").says("required_version went unchecked");
    repo.install_engine("terraform", "Terraform v1.9.0", "exit 1");
    repo.ok("init -explain")
        .says("the engine changed")
        .never_says("went unchecked");
    let again = repo.ok("init").asks_nothing();
    assert_eq!(again.executed().len(), again.ran("engine").len());
    assert_eq!(repo.engine_calls(), ["version"; 2]);

    repo.install_engine("terraform", "Terraform v1.8.10", "exit 1");
    repo.run("init").fails("Unsupported engine version");
}

#[test]
fn a_mirror_that_gains_or_loses_a_package_is_read_again() {
    let repo = Sandbox::new();
    let mirror = repo.outside("mirror");
    let add = |version| {
        let package = repo.publish_provider("alpha", version);
        let path = mirror.join(format!("{HOST}/acme/alpha/{}", package.filename));
        files::write(&path, std::fs::read(package.file).unwrap());
        path
    };
    add("1.0.0");
    repo.configure(&installation(&format!(
        "filesystem_mirror {{ path = {mirror:?} }}"
    )));
    repo.write("main.tf", provider("alpha", ">= 1.0.0"));
    repo.ok("init");

    let newer = add("2.0.0");
    repo.ok("init");
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
    repo.ok("init -upgrade").asks_nothing();
    assert_eq!(repo.locked("."), ["alpha 2.0.0"]);

    files::remove(&newer);
    repo.remove(".terraform");
    repo.run("init").fails("acme/alpha").asks_nothing();
}

#[test]
fn what_is_installed_and_locked_stays_until_an_upgrade() {
    let repo = Sandbox::stocked();
    repo.write("main.tf", hcl::floating_root());
    repo.ok("init");
    repo.release("2.0.0");
    repo.remove(STAMP);
    repo.ok("init").asks_nothing();
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
    repo.ok("init -upgrade");
    assert_eq!(repo.mark(".", "net"), "net 2.0.0");
    assert_eq!(repo.locked("."), ["alpha 2.0.0"]);
}

fn assert_fresh_checkout_reuses(restore_cache: impl Fn(&Sandbox, &Sandbox)) {
    let first = initialised();
    let second = first.twin();
    second.remove("a/.terraform");
    second.remove("b/.terraform");
    restore_cache(&first, &second);
    let run = second.ok(INIT).asks_nothing();
    for kind in ["parse", "download", "verify", "unpack"] {
        assert_eq!(run.ran(kind), [""; 0], "{kind}");
    }
    second.tree().assert_is(&first.tree());
}

#[test]
fn a_fresh_checkout_with_a_copied_cache_parses_and_downloads_nothing() {
    assert_fresh_checkout_reuses(|first, second| files::copy(&first.cache(), &second.cache()));
}

#[test]
fn a_fresh_checkout_with_a_cache_from_tar_parses_and_downloads_nothing() {
    assert_fresh_checkout_reuses(|first, second| {
        let archive = first.outside("cache.tar");
        files::execute(
            Command::new("tar")
                .arg("-cf")
                .arg(&archive)
                .arg("cache")
                .current_dir(first.outside("")),
        );
        files::execute(
            Command::new("tar")
                .arg("-xf")
                .arg(&archive)
                .current_dir(second.outside("")),
        );
    });
}

#[test]
fn explain_names_the_changed_file_and_the_critical_path() {
    let repo = initialised();
    repo.replace("modules/shared/main.tf", "\"1.0.0\"", "\"~> 1.0\"");
    repo.ok(INIT)
        .says("root a: ../modules/shared/main.tf changed")
        .says("Critical path");
}

/// Hashing is no task of its own, so this goes by the bytes read, which Linux adds up in the parent.
#[cfg(target_os = "linux")]
#[test]
fn a_fresh_checkout_with_a_restored_cache_reads_no_provider() {
    const SIZE: u64 = 2_000_000;
    let first = Sandbox::pinned();
    first.publish_provider_with(
        "alpha",
        "1.0.0",
        &ProviderOptions {
            payload_bytes: SIZE,
            ..Default::default()
        },
    );
    first.ok("init");
    let second = first.twin();
    second.remove(".terraform");
    files::copy(&first.cache(), &second.cache());
    let bytes_read = |command: &str| -> u64 {
        let script = format!(
            r#"-c '"$0" {command} && grep rchar /proc/$$/io; exit' {:?}"#,
            second.program
        );
        second
            .call(&second.outside("bin/sh"), &script)
            .ok()
            .stdout
            .replace("rchar:", "")
            .trim()
            .parse()
            .unwrap()
    };
    assert!(bytes_read("init") < SIZE);
    assert!(bytes_read("cache verify") > SIZE);
}
