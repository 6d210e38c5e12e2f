//! tfinit behind a link that is named `terraform` or `tofu`.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use crate::support::*;

/// Makes the link in a folder of its own. Gives it, and a `PATH` with that folder first.
fn link(repo: &Sandbox, name: &str) -> (PathBuf, String) {
    let folder = repo.outside("links");
    std::fs::create_dir(&folder).unwrap();
    symlink(&repo.program, folder.join(name)).unwrap();
    (
        folder.join(name),
        format!("{}:{}", folder.display(), repo.outside("bin").display()),
    )
}

#[test]
fn other_commands_reach_the_engine_with_arguments_streams_and_status() {
    let repo = Sandbox::new();
    repo.install_engine(
        "terraform",
        "Terraform v1.15.0",
        r#"printf '[%s]' "$@"; cat; echo complaint >&2; exit 2"#,
    );
    let (link, path) = link(&repo, "terraform");
    let run = repo
        .call(&link, "-chdir=x plan -var 'a=b c' ''")
        .env("PATH", &path)
        .input("typed")
        .run();
    assert_eq!(run.stdout, "[-chdir=x][plan][-var][a=b c][]typed");
    assert_eq!((run.code, run.stderr.as_str()), (Some(2), "complaint\n"));
    for (arguments, printed) in [
        ("-version", "[-version]"),
        ("providers schema", "[providers][schema]"),
        ("graph", "[graph]"),
    ] {
        assert_eq!(
            repo.call(&link, arguments).env("PATH", &path).run().stdout,
            printed
        );
    }
}

#[test]
fn a_signal_reaches_the_engine() {
    let repo = Sandbox::new();
    repo.install_engine(
        "terraform",
        "Terraform v1.15.0",
        "trap 'exit 9' INT; echo ready >&2; while :; do :; done",
    );
    let (link, path) = link(&repo, "terraform");
    let mut running = repo.call(&link, "apply").env("PATH", path).spawn();
    running.wait_for_message("ready");
    assert_eq!(running.interrupt().code, Some(9));
}

#[test]
fn init_is_done_by_tfinit_in_the_manner_of_the_links_name() {
    let repo = Sandbox::pinned();
    repo.install_engine("terraform", "Terraform v1.15.0", "exit 1");
    repo.install_engine("tofu", "OpenTofu v1.10.0", "exit 1");
    let (link, path) = link(&repo, "tofu");
    let run = repo.call(&link, "init").env("PATH", path).ok();
    assert!(
        run.stdout
            .contains("OpenTofu has been successfully initialized!")
    );
    assert!(repo.read(LOCK_FILE).contains("tofu init"));
    assert_eq!(repo.engine_calls(), ["version"]);
}

#[test]
fn the_link_never_finds_itself() {
    let repo = Sandbox::new();
    let (link, path) = link(&repo, "terraform");
    repo.call(&link, "plan")
        .env("PATH", &path)
        .run()
        .fails("Engine not found");
    // Nor through a wrapper, such as a version manager's.
    files::write_script(
        &repo.outside("bin/terraform"),
        &format!("exec {link:?} \"$@\""),
    );
    repo.call(&link, "plan")
        .env("PATH", &path)
        .run()
        .fails("Engine not found");
}

#[test]
fn stderr_is_for_errors_only() {
    let repo = Sandbox::pinned();
    let options = ProviderOptions {
        warning: Some("alpha has moved".to_owned()),
        ..Default::default()
    };
    repo.publish_provider_with("alpha", "1.0.0", &options);
    repo.install_engine("terraform", "Terraform v1.15.0", "echo migrated");
    let (link, path) = link(&repo, "terraform");
    let call = |arguments| repo.call(&link, arguments).env("PATH", &path);
    let prints = |arguments, text| {
        let run = call(arguments).ok();
        assert_eq!(run.stderr, "", "{arguments}");
        assert!(run.stdout.contains(text), "{}", run.stdout);
    };
    prints("init", "Downloading");
    prints("init", "warning: Notice from the registry");
    prints("init -json", "output_init_success_message");
    prints("get", "1 root");
    prints("providers lock", "1 root");
    prints("providers mirror ../mirror", "Mirrored");
    repo.write("terraform.tfstate", r#"{"version": 3, "modules": []}"#);
    prints("init", "migrated");

    repo.write("broken.tf", "locals { = }\n");
    let run = call("init").run().fails("error: Invalid syntax");
    assert!(!run.stdout.contains("Invalid syntax"));
}
