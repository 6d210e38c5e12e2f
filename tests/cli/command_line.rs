//! Flags, help, completions, and the commands that bring their own registry.

use crate::support::*;

#[test]
fn help_lists_the_commands_and_each_commands_flags() {
    let repo = Sandbox::new();
    let overview = repo.ok("-help").stdout;
    for (command, word) in [
        ("init", "-upgrade"),
        ("roots", "-shard"),
        ("cache prune", "-max-age"),
        ("bench", "-peers"),
    ] {
        assert!(overview.contains(command), "{overview}");
        let help = repo.ok(&format!("{command} -help")).stdout;
        assert!(help.contains(word), "{help}");
    }
    assert_eq!(repo.ok("help roots").stdout, repo.ok("roots -h").stdout);
    assert_eq!(repo.run("").code, Some(1));
    assert!(
        repo.ok("-version")
            .stdout
            .contains(env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn a_mistyped_command_or_flag_gets_a_suggestion() {
    let repo = Sandbox::new();
    repo.run("inti").fails("Unknown command").says("init");
    repo.run("init -upgarde")
        .fails("Unknown flag")
        .says("-upgrade");
    repo.run("init -jobs=many").fails("-jobs");
}

#[test]
fn flags_follow_gos_grammar() {
    let repo = Sandbox::pinned();
    for flags in [
        "-offline",
        "--offline",
        "-offline=true",
        "-jobs 1 -offline",
        "-offline=false --offline=1",
    ] {
        repo.run(&format!("init {flags}"))
            .fails("Not available offline");
    }
    repo.ok("init -offline=false");
}

#[test]
fn default_arguments_apply_and_typed_ones_win() {
    let repo = Sandbox::pinned();
    for name in ["TF_CLI_ARGS", "TF_CLI_ARGS_init"] {
        repo.tfinit("init")
            .env(name, "-no-color '-offline'")
            .run()
            .fails("Not available offline");
    }
    repo.tfinit("init")
        .env("TF_CLI_ARGS", "'unclosed")
        .run()
        .fails("TF_CLI_ARGS");
    repo.tfinit("init -offline=false")
        .env("TF_CLI_ARGS_init", "-offline")
        .env("TF_CLI_ARGS_plan", "-bogus")
        .ok();
}

#[test]
fn chdir_and_the_data_folder_decide_where_files_go() {
    let repo = Sandbox::stocked();
    repo.write("a/main.tf", hcl::pinned_root());
    repo.tfinit("-chdir=a init")
        .env("TF_DATA_DIR", "data")
        .ok()
        .never_says("\u{1b}");
    assert!(repo.exists("a/data/modules/net/main.tf") && !repo.exists("a/.terraform"));
    repo.run("-chdir=missing init").fails("missing");
}

#[test]
fn completions_cover_commands_and_flags() {
    let repo = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = repo.ok(&format!("completions {shell}")).stdout;
        assert!(
            script.contains("prune") && script.contains("changed-since"),
            "{script}"
        );
    }
    repo.write("script", repo.ok("completions bash").stdout);
    files::execute(repo.command(&find_program("bash")).args(["-n", "script"]));
    repo.run("completions dos").fails("Unknown shell");
}

#[test]
fn the_demo_needs_no_engine_and_leaves_the_users_cache_alone() {
    let repo = Sandbox::new();
    repo.ok("demo sample")
        .says("12 done")
        .says("12 unchanged")
        .says("Requests to the registry: 0")
        .says("commit = ")
        .says("has moved")
        .asks_nothing();
    assert_eq!(repo.ok("roots sample").lines().len(), 12);
    repo.run("demo sample").fails("not empty");
    assert!(
        !repo
            .in_cache("packages")
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
    );
}

#[test]
fn bench_measures_a_generated_repository() {
    let repo = Sandbox::new();
    let tiny = "-roots=2 -provider-mb=1 -module-files=2 -rtt=0 -mbit=0";
    let run = repo.ok(&format!(
        "bench -peers=none -runs=1 {tiny} -json -html=report.html"
    ));
    assert!(run.json().is_object());
    for scenario in ["cold", "warm", "edit"] {
        assert!(
            run.stdout.contains(scenario) && repo.read("report.html").contains(scenario),
            "{scenario}"
        );
    }
}

#[test]
fn bench_touches_neither_the_users_repository_nor_their_cache() {
    let repo = Sandbox::stocked();
    repo.write("a/main.tf", hcl::pinned_root());
    let before = repo.tree();
    assert!(
        repo.ok("bench -peers=none -runs=1 .")
            .stdout
            .contains("cold")
    );
    repo.tree().assert_is(&before);
    assert!(!repo.cache().exists());
}

#[test]
fn the_engines_flags_for_output_change_nothing_and_those_of_an_experiment_are_refused() {
    let repo = Sandbox::pinned();
    let plain = repo.twin();
    plain.ok("init");
    let warnings = "-compact-warnings -consolidate-warnings -consolidate-errors";
    repo.ok(&format!(
        "init {warnings} -concise -show-sensitive -deprecation=module:none"
    ));
    repo.ok("providers lock -enable-plugin-cache");
    repo.tree().assert_is(&plain.tree());
    for flag in [
        "-enable-pluggable-state-storage-experiment",
        "-create-default-workspace",
    ] {
        repo.run(&format!("init {flag}")).fails(flag);
    }
}
