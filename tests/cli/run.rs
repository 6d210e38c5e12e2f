//! `tfinit run`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use rustix::process::{Resource, Signal};
use serde_json::{Value, json};

use crate::support::*;

/// Each of these roots needs nothing.
fn with_roots(names: &[&str]) -> Sandbox {
    let repo = Sandbox::stocked();
    for name in names {
        repo.write(&format!("{name}/main.tf"), "locals {}\n");
    }
    std::os::unix::fs::symlink(find_program("sleep"), repo.outside("bin/sleep")).unwrap();
    repo
}

/// Puts a program named `job` on `PATH`. In it, `await FILE` waits for that file, for a minute at most.
fn install_job(repo: &Sandbox, script: &str) {
    files::write_script(&repo.outside("bin/job"), &format!("{AWAIT}\n{script}"));
}

const AWAIT: &str = r#"await() { n=0; until [ -e "$1" ]; do [ $((n += 1)) -lt 3000 ] || exit 99; sleep 0.02; done; }"#;

/// Each root's name with its output, in the order of the names.
fn outputs(run: &Run) -> Vec<(&str, &str)> {
    let blocks = run.stdout.split("==> ").skip(1);
    let mut outputs = Vec::from_iter(blocks.map(|block| {
        let (header, output) = block.split_once('\n').unwrap();
        (header.split_once(" (").unwrap().0, output)
    }));
    outputs.sort_unstable();
    outputs
}

fn lines_of_type(run: &Run, kind: &str) -> Vec<Value> {
    let lines = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter(|line| line["type"] == kind).collect()
}

#[test]
fn roots_are_initialised_first_and_one_that_fails_stops_no_other() {
    let repo = with_roots(&["refuses"]);
    repo.write("envs/good/main.tf", hcl::pinned_root());
    repo.write("broken/main.tf", hcl::module("m", "./missing"));
    install_job(
        &repo,
        r#"echo "$TFINIT_ROOT"; cat .terraform/modules/net/main.tf 2>&- || exit 3"#,
    );
    let run = repo
        .run("run -- job")
        .fails("Module not found")
        .says("failed  broken (init failed)\nfailed  refuses (exit status 3)\n")
        .says("1 succeeded, 2 failed");
    assert_eq!(
        outputs(&run),
        [
            ("envs/good", "envs/good\n# net 1.0.0\n"),
            ("refuses", "refuses\n")
        ]
    );
    repo.ok("run envs -- job")
        .asks_nothing()
        .says("1 succeeded, 0 failed");

    let quiet = repo
        .run("run -quiet -exclude=broken -- job")
        .fails("1 succeeded, 1 failed")
        .never_says("good");
    assert_eq!(outputs(&quiet), [("refuses", "refuses\n")]);
}

#[test]
fn arguments_pass_as_they_are_and_there_is_no_input() {
    let repo = with_roots(&["a"]);
    install_job(&repo, r#"printf '[%s]' "$@" "$TF_INPUT"; cat"#);
    let call = repo.tfinit("run -- job -help -json -- '' 'a b' '$HOME;*'");
    let run = call.input("typed").ok();
    assert_eq!(
        outputs(&run),
        [("a", "[-help][-json][--][][a b][$HOME;*][0]\n")]
    );

    let mut command = repo.command(&repo.program);
    let output = command
        .args(["run", "--", "job"])
        .arg(OsStr::from_bytes(b"\xff"))
        .output();
    assert!(output.unwrap().stdout.ends_with(b"[\xff][0]\n"));
}

#[test]
fn a_command_that_is_missing_is_one_error() {
    let repo = with_roots(&["a", "b"]);
    for arguments in ["run", "run --", "run terraform plan -out=x"] {
        repo.run(arguments).fails("needs a command after `--`");
    }
    for (program, summary) in [
        ("nowhere", "Program not found"),
        ("terraform", "The engine is needed"),
    ] {
        let run = repo
            .run(&format!("run -- {program}"))
            .fails("2 roots: a, b");
        assert_eq!(run.stderr.matches(summary).count(), 1, "{}", run.stderr);
    }
    files::write_script(&repo.path("a/check"), "echo checked");
    let run = repo.run("run -- ./check").fails("starts from each root");
    assert_eq!(outputs(&run), [("a", "checked\n")]);
}

#[test]
fn either_engines_name_means_the_roots_own() {
    let repo = with_roots(&["a"]);
    repo.write("b/main.tofu", "locals {}\n");
    repo.install_engine("terraform", "Terraform v1.15.0", r#"echo terraform "$@""#);
    repo.install_engine("tofu", "OpenTofu v1.11.0", r#"echo tofu "$@""#);
    for name in ["terraform", "tofu"] {
        let run = repo
            .ok(&format!("run -- {name} plan"))
            .says("Followed OpenTofu 1.11.0 in 1 root");
        assert_eq!(
            outputs(&run),
            [("a", "terraform plan\n"), ("b", "tofu plan\n")]
        );
    }
}

#[test]
fn the_init_takes_inits_flags_and_default_arguments() {
    let repo = with_roots(&[]);
    repo.write("main.tf", "terraform {\n  backend \"local\" {}\n}\n");
    repo.ok("run -backend=false -- sh -c '! test -e .terraform/terraform.tfstate'");
    let call = repo.tfinit("run -- grep -q elsewhere .terraform/terraform.tfstate");
    call.env("TF_CLI_ARGS_init", "-backend-config=path=elsewhere")
        .ok();
}

#[test]
fn jobs_overlap_up_to_their_number_and_their_output_does_not() {
    let repo = with_roots(&["a", "b"]);
    install_job(
        &repo,
        "echo one; : > begun; await ../a/begun; await ../b/begun; echo two > /dev/stderr; echo three",
    );
    let run = repo.ok("run -jobs=2 -- job");
    assert_eq!(
        outputs(&run),
        [("a", "one\ntwo\nthree\n"), ("b", "one\ntwo\nthree\n")]
    );

    install_job(&repo, "mkdir ../busy && sleep 0.1 && rm -r ../busy");
    repo.ok("run -jobs=1 -- job");
}

#[test]
fn a_daemon_that_keeps_the_output_open_is_not_waited_for() {
    let repo = with_roots(&["a"]);
    install_job(&repo, "(await go; : > ended) & echo started");
    assert_eq!(outputs(&repo.ok("run -- job")), [("a", "started\n")]);
    repo.write("a/go", "");
    wait_until("the daemon ends", || repo.exists("a/ended"));
}

#[test]
fn output_larger_than_the_memory_comes_whole() {
    const MEGABYTES: usize = 192;
    let repo = with_roots(&["a"]);
    repo.write("../megabyte", vec![b'x'; 1 << 20]);
    install_job(
        &repo,
        &format!("n=0; while [ $((n += 1)) -le {MEGABYTES} ]; do cat ../../megabyte; done"),
    );
    let call = repo.tfinit("run -jobs=1 -- job");
    let run = call.cap(Resource::Data, 160 << 20).ok();
    assert_eq!(
        run.stdout.split_once('\n').unwrap().1.len(),
        (MEGABYTES << 20) + 1
    );
}

#[test]
fn json_has_each_roots_streams_and_a_summary() {
    let repo = with_roots(&["a"]);
    repo.write("broken/main.tf", "locals { = }\n");
    // Wherever a piece of the output ends, it cuts one of these characters.
    let text = "\"\\\n".to_owned() + &"€".repeat(50_000);
    repo.write("a/text", &text);
    install_job(&repo, r"cat text; printf 'odd \377' >&2; exit 2");
    let run = repo.run("run -json -- job");
    assert_eq!((run.code, run.stderr.as_str()), (Some(1), ""));
    let [broken, a] = &lines_of_type(&run, "run_result")[..] else {
        panic!("{}", run.stdout);
    };
    assert_eq!(
        [&broken["root"], &broken["status"]],
        ["broken", "init_failed"]
    );
    assert_eq!(
        [&a["status"], &a["stdout"], &a["stderr"]],
        ["failed", &text, "odd \u{fffd}"]
    );
    assert_eq!(a["exit_code"], 2);
    let summary = &lines_of_type(&run, "run_summary")[0];
    assert_eq!(
        summary["roots"],
        json!({"succeeded": 0, "failed": 2, "skipped": 0})
    );
    assert_eq!(summary["failed"], json!(["a", "broken"]));
}

/// Notes each signal, and goes on until the test lets it end.
const PATIENT: &str = r#"trap 'echo INT >> signals' INT; trap 'echo TERM >> signals' TERM
: > begun; await ../go; echo saved; : > ended"#;

#[test]
fn a_signal_reaches_the_jobs_once_starts_no_other_and_waits() {
    for (program, signal, heard) in [
        ("job", Signal::INT, "INT\n"),
        ("job", Signal::TERM, "TERM\n"),
        ("terraform", Signal::TERM, "INT\n"),
        ("../../bin/terraform1.5.7", Signal::TERM, "INT\n"),
        // This shell dies of the signal, and leaves the job behind.
        ("sh -c 'job; exit'", Signal::TERM, "TERM\n"),
    ] {
        let repo = with_roots(&["a", "b", "c"]);
        install_job(&repo, PATIENT);
        repo.install_engine("terraform", "Terraform v1.15.0", "exec job");
        files::write_script(&repo.outside("bin/terraform1.5.7"), "exec job");
        let mut running = repo.tfinit(&format!("run -jobs=2 -- {program}")).spawn();
        wait_until("both have begun", || {
            repo.exists("a/begun") && repo.exists("b/begun")
        });
        running.signal(signal);
        running.wait_for_message("Interrupted");
        running.signal(Signal::TERM);
        running.wait_for_message("Still waiting for a (process");
        wait_until("both have heard", || {
            repo.exists("a/signals") && repo.exists("b/signals")
        });
        repo.write("go", "");

        let run = running.wait().fails("1 not started; interrupted");
        assert_eq!(run.stdout.matches("saved\n").count(), 2, "{program}");
        assert_eq!(
            [repo.read("a/signals"), repo.read("b/signals")],
            [heard; 2],
            "{program}"
        );
        assert!(!repo.exists("c/begun"));
    }
}

#[test]
fn a_job_outlives_tfinit_and_can_still_print() {
    let repo = with_roots(&["a"]);
    install_job(&repo, &format!("set -e\n{PATIENT}"));
    let running = repo.tfinit("run -- job").spawn();
    wait_until("it has begun", || repo.exists("a/begun"));
    running.signal(Signal::KILL);
    assert_eq!(running.wait().code, None);
    repo.write("go", "");
    wait_until("it has ended", || repo.exists("a/ended"));
    assert!(!repo.exists("a/signals"));
    assert_eq!(repo.outside("tmp").read_dir().unwrap().count(), 0);
}
