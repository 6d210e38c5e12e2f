//! Whatever edits and runs came before, a run ends as it would with no memory of them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::hcl::{module, provider, registry_module};
use crate::support::*;

const ROOTS: [&str; 2] = ["a", "b"];
const FOLDERS: [&str; 4] = ["a", "b", "modules/outer", "modules/inner"];
const CONSTRAINTS: [&str; 4] = ["1.0.0", "2.0.0", ">= 1.0.0", "< 2.0.0"];
const OUTPUTS: [&str; 6] = [
    LOCK_FILE,
    MANIFEST,
    STAMP,
    ".terraform",
    ".terraform/providers",
    ".terraform/modules/net",
];

#[derive(Clone, Debug)]
enum Step {
    /// Writes or removes a folder's call of `net`.
    Module(&'static str, Option<&'static str>),
    /// Writes or removes a folder's need for `alpha`.
    Provider(&'static str, Option<&'static str>),
    /// Writes or removes a folder's call of `modules/inner`.
    LocalCall(&'static str, bool),
    Comment(&'static str),
    RemoveOutput(&'static str, &'static str),
    /// Truncates or removes one file of the cache.
    DamageCache(prop::sample::Index, bool),
    Run(&'static str),
}

fn step() -> impl Strategy<Value = Step> {
    use prop::sample::select;
    let (folder, constraint) = (
        || select(&FOLDERS[..]),
        || prop::option::weighted(0.8, select(&CONSTRAINTS[..])),
    );
    let commands = &[
        "init -recursive",
        "init a",
        "init -recursive -upgrade",
        "get b",
        "cache clean",
    ][..];
    prop_oneof![
        3 => (folder(), constraint()).prop_map(|(folder, version)| Step::Module(folder, version)),
        2 => (folder(), constraint()).prop_map(|(folder, version)| Step::Provider(folder, version)),
        1 => (select(&FOLDERS[..3]), any::<bool>()).prop_map(|(folder, is_on)| Step::LocalCall(folder, is_on)),
        1 => folder().prop_map(Step::Comment),
        2 => (select(&ROOTS[..]), select(&OUTPUTS[..])).prop_map(|(root, output)| Step::RemoveOutput(root, output)),
        1 => any::<(prop::sample::Index, bool)>().prop_map(|(file, removes)| Step::DamageCache(file, removes)),
        4 => select(commands).prop_map(Step::Run),
    ]
}

fn apply(repo: &Sandbox, step: &Step) {
    let set = |folder: &str, name: &str, text: Option<String>| match text {
        Some(text) => repo.write(&format!("{folder}/{name}"), text),
        None => repo.remove(&format!("{folder}/{name}")),
    };
    match *step {
        Step::Module(folder, version) => set(
            folder,
            "net.tf",
            version.map(|text| registry_module("net", text)),
        ),
        Step::Provider(folder, version) => set(
            folder,
            "alpha.tf",
            version.map(|text| provider("alpha", text)),
        ),
        Step::LocalCall(folder, is_on) => {
            let source = if ROOTS.contains(&folder) {
                "../modules/inner"
            } else {
                "../inner"
            };
            set(folder, "inner.tf", is_on.then(|| module("inner", source)));
        }
        Step::Comment(folder) => repo.append(&format!("{folder}/main.tf"), "# edited\n"),
        Step::RemoveOutput(root, output) => repo.remove(&format!("{root}/{output}")),
        Step::DamageCache(index, removes) => {
            let entries = files::below(&repo.cache());
            if !entries.is_empty() {
                let path = index.get(&entries);
                files::remove(path);
                if !removes {
                    files::write(path, "");
                }
            }
        }
        // Constraints may exclude each other, so a run may fail. It may not crash.
        Step::Run(command) => assert!(matches!(repo.run(command).code, Some(0 | 1))),
    }
}

/// Terraform keeps installed modules and lock entries on purpose, so the reference starts from the same files.
#[test]
fn any_history_ends_as_a_run_without_cache_and_stamps_does() {
    let start = Sandbox::stocked();
    start.release("2.0.0");
    for root in ROOTS {
        start.write(
            &format!("{root}/main.tf"),
            module("outer", "../modules/outer"),
        );
    }
    start.write("modules/outer/main.tf", "");
    start.write("modules/outer/net.tf", registry_module("net", "1.0.0"));
    start.write("modules/outer/alpha.tf", provider("alpha", ">= 1.0.0"));
    start.write("modules/inner/main.tf", "");

    let config = Config {
        cases: 40,
        max_shrink_iters: 60,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 1..12), |steps| {
        let repo = start.twin();
        repo.ok("init -recursive");
        steps.iter().for_each(|step| apply(&repo, step));
        let reference = repo.twin();
        ROOTS
            .iter()
            .for_each(|root| reference.remove(&format!("{root}/{STAMP}")));

        let (run, expected) = (
            repo.run("init -recursive"),
            reference.run("init -recursive"),
        );
        prop_assert_eq!(
            run.code,
            expected.code,
            "{}\n{}",
            run.stderr,
            expected.stderr
        );
        prop_assert_eq!(repo.tree().differences(&reference.tree()), "");
        if run.code == Some(0) {
            repo.ok("init -recursive").does_nothing();
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
