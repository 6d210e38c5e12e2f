//! Finding, running and ending other programs.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::path::PathBuf;

use tfinit::internals::sample::Fault;

use crate::hcl;
use crate::machine::{Machine, TFINIT, wait_until};

/// It prints its version when asked, and otherwise its arguments, and then fails with status 7.
fn install_engine(machine: &Machine) {
    machine.install(
        "terraform",
        "if \"%~1\"==\"version\" (echo Terraform v1.15.0& exit /b 0)\necho got %1 %2\nexit /b 7",
        "[ \"$1\" = version ] && { echo Terraform v1.15.0; exit; }\necho got $1 $2\nexit 7",
    );
}

#[test]
fn run_finds_a_script_on_the_path_and_reports_its_output_and_status() {
    let machine = Machine::new();
    install_engine(&machine);
    machine.install(
        "greet",
        "echo hello from %TFINIT_ROOT%",
        "echo hello from $TFINIT_ROOT",
    );
    for root in ["a", "b"] {
        machine.write(&format!("repo/envs/{root}/main.tf"), hcl::pinned_root());
    }
    let run = machine.ok(&["run", "-recursive", "--", "greet"]);
    for line in ["hello from envs/a", "hello from envs/b"] {
        assert!(run.stdout.contains(line), "{}", run.stdout);
    }
    let run = machine
        .start(&["run", "envs/a", "--", "terraform", "plan", "now"])
        .wait();
    assert!(
        run.stdout.contains("got plan now"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert_ne!(run.code, Some(0));
}

fn install_stand_in(machine: &Machine) -> PathBuf {
    let stand_in = machine.path(&format!("home/terraform{EXE_SUFFIX}"));
    #[cfg(unix)]
    std::os::unix::fs::symlink(TFINIT, &stand_in).unwrap();
    #[cfg(windows)]
    fs::copy(TFINIT, &stand_in).unwrap();
    stand_in
}

#[test]
fn a_hand_over_reaches_the_engine_through_a_wrapper_and_the_stand_in() {
    let machine = Machine::new();
    machine.install("wrapper", "\"%STAND_IN%\" %*", "exec \"$STAND_IN\" \"$@\"");
    machine.install(
        "terraform",
        "if \"%~1\"==\"version\" (echo Terraform v1.15.0& exit /b 0)\necho %1> called",
        "[ \"$1\" = version ] && { echo Terraform v1.15.0; exit; }\necho $1 > called",
    );
    machine.write("repo/main.tf", "locals {}\n");
    machine.write("repo/terraform.tfstate", r#"{"version": 3, "modules": []}"#);
    let wrapper = format!("outer/terraform{}", if cfg!(windows) { ".cmd" } else { "" });
    let installed = format!("bin/wrapper{}", if cfg!(windows) { ".cmd" } else { "" });
    fs::create_dir(machine.path("outer")).unwrap();
    fs::rename(machine.path(&installed), machine.path(&wrapper)).unwrap();

    let mut command = machine.command(TFINIT, &["init", "-input=false"]);
    let folders = ["outer", "bin"].map(|folder| machine.path(folder));
    command.env("PATH", std::env::join_paths(folders).unwrap());
    command.env("STAND_IN", install_stand_in(&machine));
    let run = machine.spawn(command).wait();
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    assert_eq!(machine.read("repo/called").trim(), "init");
}

#[test]
fn under_an_engines_name_other_commands_reach_the_engine() {
    let machine = Machine::new();
    install_engine(&machine);
    let stand_in = install_stand_in(&machine);
    let run = machine
        .spawn(machine.command(&stand_in, &["plan", "now"]))
        .wait();
    assert_eq!((run.code, run.lines()), (Some(7), vec!["got plan now"]));
}

/// The engine is a script that starts a second tfinit, which hangs in a download and meanwhile holds a lock.
#[test]
fn a_kill_ends_the_children_of_children() {
    let machine = Machine::new();
    machine.write("repo/main.tf", hcl::provider("alpha", "1.0.0"));
    machine.write("inner/main.tf", hcl::registry_module("net", "1.0.0"));
    machine
        .registry
        .fault("net/any/1.0.0.zip", Fault::Stall, None);
    machine.install(
        "terraform",
        "set PATH=\nset TFINIT_CACHE_DIR=%INNER%\\cache\n\"%PROGRAM%\" init \"%INNER%\"",
        "PATH=/nowhere TFINIT_CACHE_DIR=$INNER/cache \"$PROGRAM\" init \"$INNER\"\nexit",
    );
    let mut command = machine.command(TFINIT, &["init"]);
    command.env("PROGRAM", std::path::absolute(TFINIT).unwrap());
    command.env("INNER", machine.path("inner"));
    // Left alone, the second tfinit would outlast the test.
    command.env("TF_REGISTRY_CLIENT_TIMEOUT", "600");
    let mut outer = machine.spawn(command);
    outer.wait_for_request("net/any/1.0.0.zip");
    let in_use = File::open(machine.path("inner/cache/tfinit-v1/in-use.lock")).unwrap();
    assert!(in_use.try_lock().is_err());

    outer.kill();
    wait_until("the second tfinit ends", || in_use.try_lock().is_ok());
    assert!(fs::read(machine.path("inner/.terraform/modules/net/main.tf")).is_err());
}
