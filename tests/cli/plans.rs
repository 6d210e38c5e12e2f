//! A root's plan is shown before it is applied, and is applied only to the root that it was made from.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::hcl::*;
use crate::support::*;

#[test]
fn a_dry_run_lists_the_steps_and_changes_nothing() {
    let repo = Sandbox::pinned();
    let before = repo.tree();
    let run = repo.ok("init -dry-run");
    let steps = [
        ".:".to_owned(),
        format!("  place module net: {HOST}/acme/net/any 1.0.0"),
        "  write the module manifest".to_owned(),
        format!("  place provider {HOST}/acme/alpha 1.0.0"),
        "  write .terraform.lock.hcl".to_owned(),
    ];
    assert_eq!(run.lines(), steps);
    run.says("1 with steps")
        .never_says("successfully initialized");
    assert_eq!(repo.run("init -dry-run -detailed-exitcode").code, Some(2));
    repo.tree().assert_is(&before);
    // It has filled the cache.
    assert_eq!(repo.ok("init").ran("download"), [""; 0]);
}

#[test]
fn after_an_init_there_are_no_steps_with_or_without_a_stamp() {
    let repo = Sandbox::pinned();
    repo.write("backend.tf", "terraform {\n  backend \"local\" {}\n}\n");
    repo.ok("init");
    for flags in ["", "-upgrade", "-reconfigure", "-refresh"] {
        assert_eq!(
            repo.ok(&format!("init -dry-run -detailed-exitcode {flags}"))
                .stdout,
            ""
        );
    }
    repo.remove(STAMP);
    assert_eq!(repo.ok("init -dry-run -detailed-exitcode").stdout, "");
    assert!(!repo.exists(STAMP));
}

#[test]
fn a_dry_run_shows_old_and_new_versions_as_text_and_as_json() {
    let repo = Sandbox::stocked();
    repo.write("main.tf", floating_root());
    repo.ok("init");
    repo.release("1.1.0");
    let steps = repo.ok("init -dry-run -upgrade").stdout;
    assert!(steps.contains("acme/net/any 1.0.0 -> 1.1.0"), "{steps}");
    assert!(steps.contains("acme/alpha 1.0.0 -> 1.1.0"), "{steps}");

    let run = repo.ok("init -dry-run -upgrade -json");
    let messages = run
        .lines()
        .into_iter()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let is_move = |message: &serde_json::Value| {
        message["type"] == "step"
            && message["versions"]["from"] == "1.0.0"
            && message["versions"]["to"] == "1.1.0"
    };
    assert_eq!(messages.filter(is_move).count(), 2);
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
}

#[test]
fn a_failing_dry_run_exits_with_1_and_the_detailed_status_needs_one() {
    let repo = Sandbox::new();
    repo.call_module("./missing");
    repo.run("init -dry-run -detailed-exitcode")
        .fails("Module not found");
    repo.run("init -detailed-exitcode")
        .fails("it needs -dry-run");
}

#[test]
fn the_task_graph_orders_the_steps_by_edges() {
    let repo = Sandbox::pinned();
    let graph = repo.ok("graph -tasks -format=json").json();
    let nodes = graph["nodes"].as_array().unwrap();
    let step = |id: &serde_json::Value| {
        let node = &nodes[id.as_u64().unwrap() as usize];
        (node["outcome"] == "planned").then(|| node["kind"].as_str().unwrap())
    };
    let edges = graph["edges"].as_array().unwrap().iter();
    let order: Vec<_> = edges
        .filter_map(|edge| step(&edge["to"]).zip(step(&edge["from"])))
        .collect();
    assert_eq!(
        order,
        [
            ("place", "write manifest"),
            ("write manifest", "place"),
            ("place", "write lock"),
            ("write lock", "write stamp")
        ]
    );
    assert!(!repo.exists(".terraform"));
}

#[test]
fn a_root_that_changes_while_it_is_planned_is_planned_again() {
    let repo = Sandbox::stocked();
    repo.release("1.1.0");
    repo.write("main.tf", pinned_root());
    let lock = std::fs::File::open(repo.path("")).unwrap();
    lock.lock().unwrap();
    let mut init = repo.tfinit("init").spawn();
    init.wait_for_message("Waiting for another run");
    repo.replace("main.tf", "1.0.0", "1.1.0");
    lock.unlock().unwrap();
    init.wait().ok();
    assert_eq!(repo.mark(".", "net"), "net 1.1.0");
    assert_eq!(repo.locked("."), ["alpha 1.1.0"]);
    assert!(!repo.exists(&Sandbox::provider_program("alpha", "1.0.0")));
}

#[test]
fn roots_that_share_a_data_folder_are_refused() {
    let repo = Sandbox::stocked();
    for root in ["a", "b"] {
        repo.write(&format!("{root}/main.tf"), pinned_root());
    }
    let init = |arguments| repo.tfinit(arguments).env("TF_DATA_DIR", "../.data").run();
    init("init -recursive").fails("One data folder for many roots");
    assert!(!repo.exists(".data"));
    // That one of them is up to date makes no difference.
    init("init a").ok();
    init("init -recursive").fails("One data folder for many roots");

    for root in ["a", "b"] {
        symlink("../.data", repo.path(&format!("{root}/.terraform"))).unwrap();
    }
    repo.run("init -recursive")
        .fails("One data folder for many roots");
    repo.ok("init -recursive -exclude=b");
}

#[test]
fn local_calls_move_with_a_module_that_is_upgraded_by_name() {
    let repo = Sandbox::new();
    let files = |folder: &str| {
        [
            (format!("{folder}/main.tf"), module("sub", "./sub")),
            (format!("{folder}/sub/main.tf"), format!("# {folder}\n")),
        ]
    };
    let publish = |folder: &str| {
        let files = files(folder);
        let files: Vec<_> = files
            .iter()
            .map(|(name, text)| (name.as_str(), text.clone()))
            .collect();
        repo.registry.commit("m", &files, &[]).unwrap();
    };
    publish("v1");
    repo.call_module(&repo.git_source("m", "//v*"));
    repo.ok("init");
    publish("v2");
    repo.ok(&format!("init -upgrade={}", repo.git_source("m", "")));
    assert_eq!(repo.mark(".", "m.sub"), "v2");
}

#[test]
fn a_damaged_stamp_moves_no_branch() {
    let repo = Sandbox::new();
    repo.registry.commit("m", &marked("one"), &[]).unwrap();
    repo.call_module(&repo.git_source("m", ""));
    repo.ok("init");
    repo.registry.commit("m", &marked("two"), &[]).unwrap();
    repo.write(STAMP, "");
    repo.ok("init").asks_nothing();
    assert_eq!(repo.mark(".", "m"), "one");
}

#[test]
fn a_provider_that_lost_its_mode_through_another_root_is_mended() {
    let repo = Sandbox::stocked();
    for root in ["a", "b"] {
        repo.write(&format!("{root}/main.tf"), provider("alpha", "1.0.0"));
    }
    repo.ok("init -recursive");
    let program = |root: &str| {
        repo.path(root)
            .join(Sandbox::provider_program("alpha", "1.0.0"))
    };
    for root in ["a", "b"] {
        std::fs::set_permissions(program(root), PermissionsExt::from_mode(0o644)).unwrap();
    }
    repo.remove("a");
    repo.ok("init b").asks_nothing();
    assert_ne!(
        program("b").metadata().unwrap().permissions().mode() & 0o100,
        0
    );
}

#[test]
fn a_root_that_needs_no_work_gets_no_step_but_its_stamp() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    let moved = repo.twin();
    let run = moved.ok("init").asks_nothing().says("1 unchanged");
    assert_eq!(
        [
            run.ran("place"),
            run.ran("write manifest"),
            run.ran("write lock")
        ],
        [[""; 0]; 3]
    );
}

#[test]
fn a_test_may_run_an_example_that_calls_the_module() {
    let repo = Sandbox::new();
    repo.write("main.tf", "locals {}\n");
    repo.write("example/main.tf", module("net", "../"));
    repo.write(
        "tests/a.tftest.hcl",
        "run \"works\" {\n  module {\n    source = \"./example\"\n  }\n}\n",
    );
    repo.ok("init");
    assert_eq!(repo.modules(".")["test.tests.a.works.net"]["Dir"], ".");
}

#[test]
fn a_record_without_a_version_is_not_trusted() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    repo.replace(MANIFEST, "\"Version\":\"1.0.0\",", "");
    repo.run("init").fails("Module version unknown");
    repo.ok("init -upgrade");
}

#[test]
fn the_cache_key_follows_a_source_with_a_login_but_not_its_password() {
    let repo = Sandbox::new();
    let key = |source: &str| {
        repo.call_module(source);
        repo.ok("cache key").asks_nothing().stdout
    };
    let first = key("git::https://bot:one@git.example.test/m.git?ref=v1");
    assert_ne!(
        key("git::https://bot:one@git.example.test/m.git?ref=v2"),
        first
    );
    assert_eq!(
        key("git::https://bot:two@git.example.test/m.git?ref=v1"),
        first
    );
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let repo = Sandbox::pinned();
    for arguments in [
        "roots",
        "graph",
        "cache key",
        "init -json",
        "init -dry-run -upgrade -json",
    ] {
        let mut command = repo.command(&repo.program);
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = command
            .args(arguments.split(' '))
            .stdout(full)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("The output is incomplete"),
            "{arguments}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_are_read_like_any_other() {
    use std::os::unix::ffi::OsStrExt;
    let repo = Sandbox::stocked();
    let root = repo
        .path("")
        .join(std::ffi::OsStr::from_bytes(b"r\xe9seau"));
    files::write(
        &root.join(std::ffi::OsStr::from_bytes(b"\xe9.tf")),
        pinned_root(),
    );
    repo.ok("init -recursive").says("1 done");
    assert!(root.join(MANIFEST).exists());
    repo.ok("init -recursive").does_nothing();
    let listed = repo.command(&repo.program).arg("roots").output().unwrap();
    assert_eq!(listed.stdout, b"r\xe9seau\n");
    repo.run("roots -json").fails("is not UTF-8");
}

#[test]
fn a_local_call_into_another_calls_package_reads_what_will_be_there() {
    let repo = Sandbox::stocked();
    let publish = |version, inner: String| {
        let files = [("main.tf", String::new()), ("inner/main.tf", inner)];
        repo.registry
            .publish_module("acme/lib/any", version, Delivery::Zip, &files)
            .unwrap();
    };
    publish("1.0.0", String::new());
    repo.write(
        "main.tf",
        registry_module("lib", ">= 1.0.0") + &module("part", "./.terraform/modules/lib/inner"),
    );
    repo.ok("init");
    publish("1.1.0", provider("alpha", "1.0.0"));
    repo.ok("init -upgrade");
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);

    repo.remove(".terraform/modules/lib");
    repo.ok("init");
    assert!(repo.exists(".terraform/modules/lib/inner/main.tf"));
    assert_eq!(repo.ok("init -dry-run -refresh").stdout, "");
}

#[test]
fn a_link_to_a_data_folder_that_is_yet_to_come_is_refused_too() {
    let repo = Sandbox::stocked();
    for root in ["a", "b"] {
        repo.write(&format!("{root}/main.tf"), pinned_root());
    }
    symlink("../a/.terraform", repo.path("b/.terraform")).unwrap();
    repo.run("init -recursive")
        .fails("One data folder for many roots");
}

#[test]
fn a_password_that_breaks_its_address_is_never_shown() {
    let repo = Sandbox::new();
    for password in ["SEK?RIT", "SEK//RIT", "SEK#RIT", "SEK/RIT"] {
        repo.call_module(&format!(
            "git::https://bot:{password}@git.example.test/m.git"
        ));
        repo.run("init -explain")
            .fails("percent-encoded")
            .never_says("SEK")
            .never_says("RIT")
            .asks_nothing();
    }
}

#[test]
fn a_secret_in_a_host_block_does_not_reach_the_cache() {
    let repo = Sandbox::pinned();
    let path = repo.outside("cli.tfrc");
    let with_secret = repo
        .read("../cli.tfrc")
        .replace("/v1/modules/", "/v1/modules/?token=SEKRIT");
    files::write(&path, with_secret);
    repo.ok("init");
    assert!(files::containing(&repo.cache(), "SEKRIT").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_data_folder_whose_name_is_not_utf8_is_the_one_that_is_filled() {
    use std::os::unix::ffi::OsStrExt;
    let repo = Sandbox::stocked();
    repo.write("main.tf", provider("alpha", "1.0.0"));
    let folder = repo.path("").join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    files::execute(
        repo.command(&repo.program)
            .arg("init")
            .env("TF_DATA_DIR", &folder),
    );
    assert!(folder.join("providers").is_dir() && folder.join("tfinit.stamp").is_file());
}
