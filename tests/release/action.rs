//! The GitHub Action's scripts, with the variables that a runner sets, against a release on loopback.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::packed::*;
use crate::support::*;

/// The action's repository is `acme/tfinit`.
fn release_path(file: &str) -> String {
    format!("acme/tfinit/releases/download/v{VERSION}/{file}")
}

fn publish(repo: &Sandbox, suffix: &str, content: impl Into<Vec<u8>>) {
    let path = release_path(&format!("{}{suffix}", PACKED.name));
    repo.registry.serve(&path, 200, &[], content);
}

fn released() -> Sandbox {
    let repo = Sandbox::new();
    publish(&repo, "", &*PACKED.archive);
    publish(&repo, ".sha256", &*PACKED.checksum_file);
    repo
}

/// As on a runner, the folders that earlier steps added come first on `PATH`.
fn step(repo: &Sandbox, script: &str) -> Call {
    let added = runner_file(repo, "path").replace('\n', ":");
    let architecture = match std::env::consts::ARCH {
        "aarch64" => "ARM64",
        _ => "X64",
    };
    let script = Path::new(CHECKOUT).join("action").join(script);
    repo.call(&find_program("bash"), &format!("{script:?}"))
        .env("PATH", added + &std::env::var("PATH").unwrap())
        .env("GITHUB_ACTION_PATH", CHECKOUT)
        .env("GITHUB_PATH", repo.outside("path"))
        .env("GITHUB_ENV", repo.outside("variables"))
        .env("GITHUB_OUTPUT", repo.outside("output"))
        .env(
            "GITHUB_SERVER_URL",
            repo.registry.url("").trim_end_matches('/'),
        )
        .env("ACTION_REPOSITORY", "acme/tfinit")
        .env("RUNNER_TEMP", repo.outside("tmp"))
        .env("RUNNER_OS", "Linux")
        .env("RUNNER_ARCH", architecture)
}

fn install(repo: &Sandbox) -> Call {
    step(repo, "install.sh")
}

fn runner_file(repo: &Sandbox, name: &str) -> String {
    fs::read_to_string(repo.outside(name)).unwrap_or_default()
}

#[track_caller]
fn refuses(repo: &Sandbox, install: Call, message: &str) -> Run {
    let run = install.run().fails(message);
    assert_eq!(runner_file(repo, "path"), "");
    let downloaded = files::below(&repo.outside("tmp"));
    assert!(!downloaded.iter().any(|path| path.ends_with("tfinit")));
    run
}

#[test]
fn it_installs_its_own_version_and_names_the_cache() {
    let repo = released();
    repo.write("one/main.tf", hcl::registry_module("net", "1.0.0"));
    repo.write("two/main.tf", hcl::registry_module("net", "2.0.0"));
    install(&repo).ok();
    step(&repo, "cache-key.sh")
        .env("INPUT_KEY_ARGUMENTS", "-exclude t*\n.")
        .env("TFINIT_ENGINE", "terraform")
        .ok();

    let key = |arguments| {
        let call = repo.tfinit(arguments).env("TFINIT_ENGINE", "terraform");
        call.ok().stdout
    };
    assert_ne!(key("cache key one"), key("cache key"));
    assert_eq!(
        runner_file(&repo, "output"),
        format!(
            "version={VERSION}\nkey={}prefix=tfinit-v1-terraform-{}-\n",
            key("cache key one"),
            this_platform()
        )
    );
    assert_eq!(
        runner_file(&repo, "variables"),
        format!("SETUP_TFINIT_CACHE={}", repo.ok("cache dir").stdout)
    );
}

#[test]
fn key_arguments_are_words_and_never_commands() {
    let repo = released();
    install(&repo).ok();
    for folder in ["a", "b"] {
        repo.write(&format!("{folder}/main.tf"), "");
    }
    let first_missing_folders = [
        ("*", "*"),
        ("$(touch made)", "$(touch"),
        (". ; touch made", ";"),
    ];
    for (arguments, missing) in first_missing_folders {
        let step = step(&repo, "cache-key.sh").env("INPUT_KEY_ARGUMENTS", arguments);
        step.run().fails(&format!("Cannot open {missing}:"));
    }
    assert!(!repo.exists("made"));
    assert_eq!(runner_file(&repo, "output"), format!("version={VERSION}\n"));
}

#[test]
fn an_altered_archive_is_not_unpacked() {
    let repo = released();
    publish(&repo, "", [&PACKED.archive[..], &[0; 512]].concat());
    refuses(&repo, install(&repo), &files::sha256(&PACKED.archive));
}

#[test]
fn an_archive_without_a_sound_checksum_is_not_installed() {
    let repo = Sandbox::new();
    publish(&repo, "", &*PACKED.archive);
    refuses(&repo, install(&repo), ".sha256. Check the inputs");
    for checksum_file in ["", "\n", "<html>Sign in</html>\n"] {
        publish(&repo, ".sha256", checksum_file);
        refuses(&repo, install(&repo), "is not a SHA-256");
    }
}

#[test]
fn a_given_checksum_wins_over_the_servers() {
    let repo = released();
    let other = install(&repo).env("INPUT_SHA256", "0".repeat(64));
    refuses(&repo, other, "Nothing was installed");

    let run = install(&repo)
        .env("ACTION_REPOSITORY", "")
        .env("INPUT_URL", repo.registry.url(&release_path("")))
        .env("INPUT_VERSION", format!("v{VERSION}"))
        .env(
            "INPUT_SHA256",
            files::sha256(&PACKED.archive).to_uppercase(),
        )
        .ok();
    assert_eq!(run.paths(), [format!("/{}", release_path(&PACKED.name))]);
}

#[test]
fn a_redirect_to_plain_http_is_not_followed() {
    let repo = released();
    let checksum = format!("{}.sha256", PACKED.name);
    let target = repo.registry.url(&release_path(&checksum));
    repo.registry.serve(
        &format!("moved/{checksum}"),
        302,
        &[("Location", &target)],
        "",
    );
    let install = install(&repo).env("INPUT_URL", repo.registry.url("moved"));
    assert_eq!(refuses(&repo, install, "Cannot download").paths().len(), 1);
}

#[test]
fn bad_inputs_are_refused_before_any_request() {
    let repo = released();
    let url = repo.registry.url(&release_path(""));
    for (name, value, message) in [
        ("INPUT_VERSION", "latest", "'version'"),
        ("INPUT_VERSION", "1.2.3/../..", "'version'"),
        ("INPUT_VERSION", "1.2.3\n::warning::own", "'version'"),
        ("INPUT_SHA256", "abc", "is not a SHA-256"),
        ("INPUT_URL", &url.replace("127.0.0.1", "localhost"), "'url'"),
        ("INPUT_URL", &url.replace("//", "//127.0.0.1:1@"), "'url'"),
        ("INPUT_URL", "--version", "'url'"),
        ("ACTION_REPOSITORY", "", "Set the input 'url'"),
        ("RUNNER_ARCH", "X86", "no archive for Linux on X86"),
    ] {
        let run = refuses(&repo, install(&repo).env(name, value), message);
        run.asks_nothing().never_says("::warning");
    }
}

#[test]
fn it_asks_for_the_targets_that_the_workflow_builds() {
    let repo = Sandbox::new();
    let mut asked = BTreeSet::new();
    for system in ["Linux", "macOS", "Windows"] {
        for architecture in ["X64", "ARM64"] {
            let install = install(&repo).env("RUNNER_OS", system);
            let run = install.env("RUNNER_ARCH", architecture).run();
            asked.extend(run.paths().into_iter().map(str::to_owned));
        }
    }
    let workflow = project_file(".github/workflows/release.yml");
    let built = workflow
        .lines()
        .filter_map(|line| line.trim().strip_prefix("- target: "))
        .map(|built| PACKED.name.replace(&target(), built))
        .map(|name| format!("/{}.sha256", release_path(&name)));
    assert_eq!(asked.len(), 5);
    assert_eq!(asked, built.collect());
}

#[test]
fn no_input_is_pasted_into_a_script() {
    let action = project_file("action.yml");
    let scripts: Vec<_> = action
        .lines()
        .filter_map(|line| line.trim().strip_prefix("run: "))
        .collect();
    let expected = ["install.sh", "cache-key.sh"]
        .map(|name| format!("bash \"$GITHUB_ACTION_PATH/action/{name}\""));
    assert_eq!(scripts, expected);
}
