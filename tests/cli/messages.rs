//! What a run tells people: each cause once, `-quiet`, annotations, summaries and hints.

use serde_json::{Value, json};

use crate::support::hcl::{module, provider, registry_module};
use crate::support::*;

fn errors(run: &Run) -> usize {
    run.stderr
        .lines()
        .filter(|line| line.starts_with("error"))
        .count()
}

fn messages(run: &Run) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap();
    run.stdout.lines().map(parse).collect()
}

/// Eight roots at two depths. `call` gets a name and the way up, and its text starts on another line in each.
fn eight_roots(call: impl Fn(&str, &str) -> String) -> Sandbox {
    let repo = Sandbox::stocked();
    repo.write("modules/net/main.tf", "locals {}\n");
    for number in 1..=8 {
        let (root, up) = match number % 2 {
            0 => (format!("r{number}"), ".."),
            _ => (format!("r{number}/deep"), "../.."),
        };
        let text = "\n".repeat(number) + &call(&format!("call{number}"), up);
        repo.write(&format!("{root}/main.tf"), text);
    }
    repo
}

#[test]
fn one_cause_is_one_error_whatever_its_roots_lines_and_call_names() {
    let calls: [fn(&str, &str) -> String; 6] = [
        |name, up| module(name, &format!("{up}/modules/net")).replace('}', "colour = 1\n}"),
        |name, up| module(name, &format!("{up}/modules/missing")),
        |name, _| module(name, "neither a path nor an address"),
        |name, _| registry_module("net", "9.0.0").replacen("net", name, 1),
        |_, _| provider("alpha", "9.0.0"),
        |_, _| "locals { = }\n".to_owned(),
    ];
    for call in calls {
        let run = eight_roots(call)
            .run("init -recursive")
            .fails("--> r1/deep/main.tf:")
            .says("also at: r2/main.tf:")
            .says(" and 4 others\n")
            .says("8 roots: r1/deep, r2, r3/deep, r4, r5/deep and 3 others");
        assert_eq!(errors(&run), 1, "{}", run.stderr);
    }
}

#[test]
fn different_causes_stay_apart_although_their_words_are_alike() {
    let calls: [fn(&str, &str) -> String; 2] = [
        |name, up| module("m", &format!("{up}/modules/{name}")),
        |name, _| format!("locals {{ = {name} }}\n"),
    ];
    for call in calls {
        let run = eight_roots(call).run("init -recursive");
        assert_eq!(errors(&run), 8, "{}", run.stderr);
    }
}

#[test]
fn quiet_leaves_errors_and_the_summary() {
    let repo = Sandbox::stocked();
    repo.write("good/main.tf", hcl::pinned_root());
    repo.write("bad/main.tf", "locals { = }\n");
    let as_json = repo.twin();
    let arguments = "init -recursive -quiet -upgrade=acme/unused";
    let run = repo
        .run(arguments)
        .fails("Invalid syntax")
        .says("1 done, 0 unchanged, 1 failed");
    for text in ["Downloading", "Installed", "good", "warning"] {
        assert!(!run.stderr.contains(text), "{}", run.stderr);
    }
    let lines = messages(&as_json.run(&format!("{arguments} -json")));
    let types = Vec::from_iter(lines.iter().map(|line| &line["type"]));
    assert_eq!(types, ["version", "diagnostic", "log"]);
}

#[test]
fn under_github_actions_an_error_is_an_annotation_that_users_text_cannot_break() {
    let repo = Sandbox::new();
    repo.write(
        "envs/a,b:%\n::warning::##[error]/main.tf",
        "\nlocals { = }\n",
    );
    let commands = |arguments| {
        let call = repo.tfinit(arguments).env("GITHUB_ACTIONS", "true");
        let run = call.env("GITHUB_WORKSPACE", repo.path("")).run();
        let is_command = |line: &&str| line.trim_start().starts_with("::") || line.contains("##[");
        Vec::from_iter(run.stderr.lines().filter(is_command).map(str::to_owned))
    };
    let start = "::error file=envs/a%2Cb%3A%25%0A%3A%3Awarning%3A%3A##[error]/main.tf,line=2,title=Invalid syntax::";
    for arguments in [
        "-chdir=envs init -recursive",
        "init -recursive -json",
        "graph",
    ] {
        let commands = commands(arguments);
        assert!(
            matches!(&commands[..], [only] if only.starts_with(start)),
            "{commands:?}"
        );
    }
    assert!(commands("init -upgarde")[0].starts_with("::error title=Unknown flag::"));
    repo.run("init -recursive").never_says("::error");
}

#[test]
fn json_has_the_summary_with_engines_and_moved_versions() {
    for arguments in ["init -json -upgrade a", "init -json -upgrade -recursive"] {
        let repo = Sandbox::stocked();
        repo.install_engine("terraform", "Terraform v1.15.0", "exit 1");
        repo.write("a/main.tf", hcl::floating_root());
        repo.ok("init a").says("Followed Terraform 1.15.0");
        repo.release("2.0.0");
        let lines = messages(&repo.ok(arguments));
        let summary = lines.iter().find(|line| line["roots"].is_object()).unwrap();
        assert_eq!(summary["engines"], json!({"Terraform 1.15.0": 1}));
        let moved = |name| json!({"name": format!("{HOST}/acme/{name}"), "from": "1.0.0", "to": "2.0.0", "roots": ["a"]});
        assert_eq!(summary["moves"], json!([moved("alpha"), moved("net/any")]));
        let ends_as_the_engine =
            lines.last().unwrap()["message_code"] == "output_init_success_message";
        assert_eq!(ends_as_the_engine, arguments.ends_with(" a"));
    }
}

#[test]
fn a_mismatch_shows_the_hashes_and_offers_a_command_only_for_a_missing_platform() {
    let repo = Sandbox::new();
    repo.write("main.tf", provider("alpha", "1.0.0"));
    let packages = repo
        .registry
        .publish_provider("acme/alpha", "1.0.0")
        .unwrap();
    let h1_of = |is_own: bool| {
        let package = packages
            .iter()
            .find(|package| (package.platform == this_platform()) == is_own);
        package.unwrap().h1.clone().unwrap()
    };
    let run_with = |hashes: &[&str]| {
        let lock = format!(
            "provider \"{HOST}/acme/alpha\" {{\n  version = \"1.0.0\"\n  hashes = {hashes:?}\n}}\n"
        );
        repo.write(LOCK_FILE, lock);
        let run = repo.run("init").fails(&format!("found:  {}", h1_of(true)));
        run.says(&format!("locked: {}", hashes[0]))
    };
    let other_platform = h1_of(false);
    run_with(&[&other_platform])
        .says("other platforms only")
        .says(&format!("providers lock -platform={}", this_platform()));

    let (old_h1, old_zh) = (
        format!("h1:{}=", "A".repeat(43)),
        format!("zh:{}", "0".repeat(64)),
    );
    for hashes in [
        &[&*old_h1][..],
        &[&old_h1, &other_platform],
        &[&other_platform, &old_zh],
    ] {
        run_with(hashes)
            .says("changed")
            .never_says("providers lock")
            .never_says("-upgrade");
    }
}

#[test]
fn a_mistyped_platform_gets_the_right_name() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    repo.run("providers lock -platform=linux-amd64")
        .fails("did you mean -platform=linux_amd64?");
    for command in ["providers lock", "providers mirror ../mirror"] {
        repo.run(&format!("{command} -platform=darwin_aarch64"))
            .fails("did you mean darwin_arm64?");
    }
}

#[test]
fn a_slip_in_an_upgrade_gets_a_hint_and_upgrades_nothing() {
    let repo = Sandbox::stocked();
    repo.write("main.tf", hcl::floating_root());
    repo.ok("init");
    repo.release("2.0.0");
    for (typed, meant) in [
        ("acme/alpah", "acme/alpha"),
        ("acme/nte/any", "acme/net/any"),
    ] {
        repo.ok(&format!("init -upgrade={typed}"))
            .says(&format!("did you mean -upgrade={HOST}/{meant}?"));
    }
    for arguments in [
        "init -upgrade acme/alpha",
        "init -recursive . -upgrade acme/alpha",
    ] {
        repo.run(arguments).fails("write -upgrade=acme/alpha");
    }
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
    repo.ok("init -upgrade .");
    assert_eq!(repo.locked("."), ["alpha 2.0.0"]);
}
