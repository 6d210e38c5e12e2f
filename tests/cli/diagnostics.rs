//! Bad input names its root, its place, its cause and a way out. The lock file stays, and other roots finish.

use crate::support::hcl::{module, provider, registry_module};
use crate::support::*;

/// Adds `text` to a working root as `extra.tf`, from its second line on, beside a root that is still to do.
#[track_caller]
fn fails_alone(repo: &Sandbox, text: &str, summary: &str) -> Run {
    repo.write(
        "bad/main.tf",
        registry_module("net", "1.0.0") + &module("needs", "../modules/needs"),
    );
    repo.write("modules/needs/main.tf", provider("alpha", "1.0.0"));
    repo.ok("init bad");
    let lock = repo.read(&format!("bad/{LOCK_FILE}"));
    repo.write("bad/extra.tf", format!("# first line\n{text}"));
    repo.write("good/main.tf", hcl::pinned_root());

    let run = repo
        .run("init -recursive")
        .fails(summary)
        .says("1 done, 0 unchanged, 1 failed")
        .says("hint:");
    assert_eq!(repo.read(&format!("bad/{LOCK_FILE}")), lock);
    assert_eq!(repo.locked("good"), ["alpha 1.0.0"]);
    assert_eq!(repo.mark("bad", "net"), "net 1.0.0");
    repo.run("init bad").fails(summary);
    run
}

#[test]
fn a_syntax_error_shows_file_line_and_snippet() {
    let run = fails_alone(
        &Sandbox::stocked(),
        "locals {\n  oops = = 1\n}\n",
        "Invalid syntax",
    );
    run.says("bad/extra.tf:3").says("oops = = 1");
}

#[test]
fn an_unknown_module_is_placed_at_its_call() {
    let run = fails_alone(
        &Sandbox::stocked(),
        &registry_module("nowhere", "1.0.0"),
        "Module not found",
    );
    run.says("bad/extra.tf:").says("acme/nowhere/any");
}

#[test]
fn an_unknown_provider_is_placed_at_its_requirement() {
    fails_alone(
        &Sandbox::stocked(),
        &provider("nowhere", "1.0.0"),
        "Provider not found",
    )
    .says("bad/extra.tf:");
}

#[test]
fn constraints_that_exclude_each_other_are_both_shown() {
    let repo = Sandbox::stocked();
    repo.publish_provider("beta", "1.0.0");
    repo.write("modules/old/main.tf", provider("beta", "< 2.0.0"));
    let text = provider("beta", ">= 2.0.0") + &module("old", "../modules/old");
    fails_alone(&repo, &text, "No matching provider version")
        .says("< 2.0.0")
        .says(">= 2.0.0")
        .says(".tf:");
}

#[test]
fn a_locked_version_outside_the_constraints_suggests_an_upgrade() {
    let run = fails_alone(
        &Sandbox::stocked(),
        &provider("alpha", ">= 2.0.0"),
        "outside the constraints",
    );
    run.says("-upgrade");
}

#[test]
fn a_package_that_is_not_the_signed_one_is_refused() {
    let repo = Sandbox::stocked();
    let package = repo.publish_provider("beta", "1.0.0");
    let other = zip_of(&[("terraform-provider-beta_v1.0.0", "#!/bin/sh\n")]).unwrap();
    repo.registry.serve(
        &format!("files/providers/acme/beta/{}", package.filename),
        200,
        &[],
        other,
    );
    fails_alone(&repo, &provider("beta", "1.0.0"), "Checksum mismatch").says("bad/extra.tf:");
    assert!(!repo.exists(&format!(
        "bad/{}",
        Sandbox::provider_program("beta", "1.0.0")
    )));
}

#[test]
fn checksums_that_a_stranger_or_nobody_signed_are_refused() {
    for signer in [Signer::Stranger, Signer::Nobody] {
        let repo = Sandbox::stocked();
        repo.publish_provider_with(
            "beta",
            "1.0.0",
            &ProviderOptions {
                signer,
                ..Default::default()
            },
        );
        fails_alone(
            &repo,
            &provider("beta", "1.0.0"),
            "Invalid provider signature",
        )
        .says("bad/extra.tf:");
        assert!(!repo.exists(&format!(
            "bad/{}",
            Sandbox::provider_program("beta", "1.0.0")
        )));
    }
}

#[test]
fn a_read_only_lock_file_is_never_changed() {
    let repo = Sandbox::pinned();
    repo.run("init -lockfile=readonly").fails("read-only");
    assert!(!repo.exists(LOCK_FILE));
    repo.ok("init");
    repo.ok("init -lockfile=readonly");
}

#[test]
fn a_warning_is_repeated_by_a_run_that_does_nothing() {
    let repo = Sandbox::pinned();
    let options = ProviderOptions {
        warning: Some("alpha has moved".to_owned()),
        ..Default::default()
    };
    repo.publish_provider_with("alpha", "1.0.0", &options);
    repo.ok("init").says("alpha has moved");
    repo.ok("init").does_nothing().says("alpha has moved");
}
