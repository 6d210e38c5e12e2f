//! What may happen to a repository and its machine, and how likely each thing is.
//!
//! Paths start from the checkout. In texts, `{url}`, `{commit}` and `{machine}` stand for what is
//! only known once the world exists.

use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::hcl::{module, provider, registry_module};
use crate::support::{HOST, LOCK_FILE, MANIFEST, STAMP};

/// The last one exists only once a root has been copied or moved there.
pub const ROOTS: [&str; 3] = ["envs/a", "envs/b", "envs/c"];
/// Each of these is as deep as a root, so one relative source serves all.
const CALLERS: [&str; 3] = ["envs/a", "envs/b", "modules/outer"];
const FOLDERS: [&str; 6] = [
    "envs/a",
    "envs/b",
    "modules/outer",
    "modules/east",
    "modules/west",
    "../../absolute",
];

#[derive(Clone, Debug)]
pub enum Step {
    Change(Change),
    Run(&'static str),
}

#[derive(Clone, Debug)]
pub enum Change {
    Write(String, String, Manner),
    Remove(String),
    /// Makes a path a link to a target.
    Link(String, &'static str),
    /// Replaces the second path by the first.
    Move(String, String),
    Copy(String, String),
    MoveCheckout,
    /// As a CI system restores them: the same files and times, in new inodes.
    RestoreCheckoutAndCache,
    /// Gives this flag to every later init, or stops doing so.
    ToggleFlag(&'static str),
    Variable(&'static str, Option<&'static str>),
    GitConfig(&'static str),
    CliConfig(&'static str),
    /// Puts this version of `alpha` into the mirror, or takes it out.
    ToggleMirrored(&'static str),
    /// Replaces the program behind the engine's wrapper by one of this version.
    Engine(&'static str, &'static str),
    Publish(Publication),
    DamageCache(Index, Damage),
    /// Picks one of the files at or below the path.
    DamageBelow(String, Index, Damage),
}

/// How a file gets its new content.
#[derive(Clone, Copy, Debug)]
pub enum Manner {
    InPlace,
    ByRename,
    KeepingItsTime,
}

#[derive(Clone, Copy, Debug)]
pub enum Publication {
    Release,
    Commit,
    Archive,
}

/// None of these keeps both size and time, which only `-refresh` and `cache verify` see through.
#[derive(Clone, Copy, Debug)]
pub enum Damage {
    Remove,
    Empty,
    FlipBit,
    DropMode,
    Touch,
}

fn git(rest: &str) -> String {
    module("git", &format!("git::{{url}}git/tools.git{rest}"))
}

/// Files that any module may have, each with the texts it may hold.
fn files_of_any_module() -> Vec<(&'static str, Vec<String>)> {
    let nets = ["1.0.0", "2.0.0", ">= 1.0.0", "< 2.0.0"];
    let providers = vec![
        provider("alpha", ">= 1.0.0"),
        provider("alpha", ">= 2.0.0"),
        provider("alpha", "<= 2.0.0"),
        provider("beta", "1.0.0"),
    ];
    let refs = ["", "?ref=main", "?ref=v1", "?ref={commit}", "//sub?ref=v1"];
    let archives = ["{url}latest.zip", "{url}latest.zip//sub"];
    vec![
        ("net.tf", nets.map(|at| registry_module("net", at)).into()),
        ("app.tf", nets.map(|at| registry_module("app", at)).into()),
        ("providers.tf", providers),
        ("git.tf", refs.map(git).into()),
        ("zip.tf", archives.map(|url| module("zip", url)).into()),
        ("notes.tf", vec!["# one\n".into(), "# two\n".into()]),
        ("net.tofu", vec![registry_module("net", "2.0.0")]),
    ]
}

fn files_of_callers() -> Vec<(&'static str, Vec<String>)> {
    let sources = [
        "../../modules/east",
        "../../modules/west",
        "../../modules/current",
        "{machine}/absolute",
    ];
    let versions = [">= 1.9.0", ">= 1.11.0"]
        .map(|constraint| format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n"));
    let in_json = ["east", "west"]
        .map(|side| format!(r#"{{"module":{{"json":{{"source":"../../modules/{side}"}}}}}}"#));
    vec![
        ("local.tf", sources.map(|to| module("local", to)).into()),
        ("local.tf.json", in_json.into()),
        ("version.tf", versions.into()),
    ]
}

fn files_of_roots() -> Vec<(&'static str, Vec<String>)> {
    let each_side = |text: &str| {
        ["east", "west"]
            .map(|side| text.replace("SIDE", side))
            .into()
    };
    let side_module = module("outer", "../../modules/SIDE");
    let test = "run \"it\" {\n  module {\n    source = \"../../modules/SIDE\"\n  }\n}\n";
    let backend = "terraform {\n  backend \"http\" {\n    address = \"{url}SIDE\"\n  }\n}\n";
    let resource = serde_json::json!({
        "mode": "managed", "type": "beta_box", "name": "x", "instances": [{"attributes": {}}],
        "provider": format!("provider[\"{HOST}/acme/beta\"]"),
    });
    let state = serde_json::json!({"version": 4, "serial": 1, "resources": [resource]});
    vec![
        ("override.tf", each_side(&side_module)),
        ("terraform.tfvars", each_side("side = \"SIDE\"\n")),
        ("late.auto.tfvars", each_side("side = \"SIDE\"\n")),
        ("chosen.tfvars", each_side("side = \"SIDE\"\n")),
        ("tests/it.tftest.hcl", each_side(test)),
        ("checks/it.tftest.hcl", each_side(test)),
        ("backend.tf", each_side(backend)),
        ("terraform.tfstate", vec![state.to_string()]),
        (".terraform-version", vec!["1.15.0".into(), "1.15.5".into()]),
        (".opentofu-version", vec!["1.11.5".into()]),
    ]
}

fn edit_of(
    folders: &'static [&'static str],
    files: Vec<(&'static str, Vec<String>)>,
) -> impl Strategy<Value = Change> {
    let manner = select(&[Manner::InPlace, Manner::ByRename, Manner::KeepingItsTime][..]);
    let text = option::weighted(0.8, any::<Index>());
    (select(folders), select(files), text, manner).prop_map(
        |(folder, (name, texts), text, manner)| {
            let path = format!("{folder}/{name}");
            match text {
                Some(text) => Change::Write(path, text.get(&texts).clone(), manner),
                None => Change::Remove(path),
            }
        },
    )
}

fn edit() -> impl Strategy<Value = Change> {
    prop_oneof![
        5 => edit_of(&FOLDERS, files_of_any_module()),
        2 => edit_of(&CALLERS, files_of_callers()),
        4 => edit_of(&ROOTS[..2], files_of_roots()),
    ]
}

fn link() -> impl Strategy<Value = Change> {
    let to_folder = select(&["east", "west"][..])
        .prop_map(|side| Change::Link("modules/current".to_owned(), side));
    let shared = ["../../shared/one.txt", "../../shared/current.txt"];
    let to_file = (select(&CALLERS[..]), select(shared.to_vec()))
        .prop_map(|(folder, target)| Change::Link(format!("{folder}/linked.tf"), target));
    let on_the_way = select(&["one.txt", "two.txt"][..])
        .prop_map(|target| Change::Link("shared/current.txt".to_owned(), target));
    let texts = ["east", "west"].map(|side| module("linked", &format!("../../modules/{side}")));
    let behind = edit_of(&["shared"], vec![("one.txt", texts.into())])
        .prop_filter("the links must lead somewhere", |change| {
            matches!(change, Change::Write(..))
        });
    prop_oneof![to_folder, to_file, on_the_way, behind]
}

const FLAGS: &[&str] = &[
    "-var=side=west",
    "-var-file=chosen.tfvars",
    "-backend=false",
    "-backend-config=username=someone",
    "-test-directory=checks",
    "-link=hardlink",
    "-plugin-dir={machine}/mirror",
];
const VARIABLES: &[(&str, &str)] = &[
    ("TF_VAR_side", "west"),
    ("TF_DATA_DIR", ".data"),
    ("TF_WORKSPACE", "default"),
    ("TF_CLI_ARGS_init", "-var=side=west"),
    ("TF_CLI_ARGS_init", "-backend=false"),
    ("TFINIT_ENGINE", "tofu"),
];
const GIT_CONFIGS: &[&str] = &[
    "[core]\nautocrlf = true\n",
    "[core]\nsymlinks = false\n",
    "[url \"{url}git/fork.git\"]\ninsteadOf = {url}git/tools.git\n",
    "[includeIf \"gitdir:**/envs/a/**\"]\npath = crlf.gitconfig\n",
];
const CLI_CONFIGS: &[&str] = &[
    "provider_installation {\n  filesystem_mirror { path = \"{machine}/mirror\" }\n  direct {}\n}\n",
    "provider_installation {\n  filesystem_mirror { path = \"{machine}/mirror\" }\n  direct { exclude = [\"registry.example.test/acme/alpha\"] }\n}\n",
];

/// Each change of a setting, with the change that takes it back.
fn settings() -> Vec<[Change; 2]> {
    let mut pairs = Vec::new();
    for flag in FLAGS {
        pairs.push([Change::ToggleFlag(flag), Change::ToggleFlag(flag)]);
    }
    for (name, value) in VARIABLES {
        pairs.push([Some(*value), None].map(|value| Change::Variable(name, value)));
    }
    for text in GIT_CONFIGS {
        pairs.push([text, ""].map(Change::GitConfig));
    }
    for text in CLI_CONFIGS {
        pairs.push([text, ""].map(Change::CliConfig));
    }
    for version in ["1.0.0", "2.0.0"] {
        pairs.push([version, version].map(Change::ToggleMirrored));
    }
    for (name, versions) in [
        ("terraform", ["Terraform v1.15.0", "Terraform v1.15.5"]),
        ("terraform", ["Terraform v1.9.8", "Terraform v1.15.5"]),
        ("tofu", ["OpenTofu v1.10.0", "OpenTofu v1.11.5"]),
    ] {
        pairs.push(versions.map(|version| Change::Engine(name, version)));
    }
    pairs
}

fn setting() -> impl Strategy<Value = Change> {
    (select(settings()), prop::bool::weighted(0.7))
        .prop_map(|([change, undo], is_made)| if is_made { change } else { undo })
}

/// Changes each setting alone and takes it back. In a random history, another change often forces
/// the work that a forgotten setting would have skipped.
pub fn tour_of_settings() -> Vec<Step> {
    let mut history = Vec::new();
    for change in settings().into_iter().flatten() {
        // git's settings shape only a module that is installed anew.
        if matches!(change, Change::GitConfig(_)) {
            let installed = "envs/a/.terraform/modules/git".to_owned();
            history.push(Step::Change(Change::Remove(installed)));
        }
        history.extend([Step::Change(change), Step::Run("init -recursive")]);
    }
    history
}

fn in_root(paths: &'static [&'static str]) -> impl Strategy<Value = String> {
    (select(&ROOTS[..2]), select(paths)).prop_map(|(root, path)| format!("{root}/{path}"))
}

fn damage() -> impl Strategy<Value = Change> {
    const KINDS: &[Damage] = &[
        Damage::Remove,
        Damage::Empty,
        Damage::FlipBit,
        Damage::DropMode,
        Damage::Touch,
    ];
    const REMOVED: &[&str] = &[
        LOCK_FILE,
        MANIFEST,
        ".terraform",
        ".terraform/providers",
        ".terraform/modules",
        ".terraform/modules/git",
        ".terraform/modules/outer.net",
    ];
    const DAMAGED: &[&str] = &[STAMP, ".terraform/providers", ".terraform/modules"];
    prop_oneof![
        in_root(REMOVED).prop_map(Change::Remove),
        (in_root(DAMAGED), any::<Index>(), select(KINDS))
            .prop_map(|(path, file, kind)| Change::DamageBelow(path, file, kind)),
        (any::<Index>(), select(KINDS)).prop_map(|(file, kind)| Change::DamageCache(file, kind)),
    ]
}

fn relocation() -> impl Strategy<Value = Change> {
    let pairs = [
        ("envs/a", "envs/b"),
        ("envs/b", "envs/a"),
        ("envs/a", "envs/c"),
    ];
    let parts = ["", "/.terraform", "/.terraform.lock.hcl"];
    let copy = (select(pairs.to_vec()), select(parts.to_vec())).prop_map(|((from, to), part)| {
        Change::Copy(format!("{from}{part}"), format!("{to}{part}"))
    });
    prop_oneof![
        3 => copy,
        1 => select(pairs.to_vec()).prop_map(|(from, to)| Change::Move(from.into(), to.into())),
        1 => Just(Change::MoveCheckout),
        1 => Just(Change::RestoreCheckoutAndCache),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let publications = [
        Publication::Release,
        Publication::Commit,
        Publication::Archive,
    ];
    let change = prop_oneof![
        8 => edit(),
        2 => link(),
        5 => setting(),
        4 => damage(),
        2 => relocation(),
        2 => select(publications.to_vec()).prop_map(Change::Publish),
    ];
    let rare_commands = [
        "init envs/a",
        "init -recursive -upgrade",
        "init -recursive -upgrade=registry.example.test/acme/app/any",
        "init -recursive -upgrade=registry.example.test/acme/alpha",
        "init -recursive -refresh",
        "init -recursive -reconfigure",
        "init -recursive -get=false",
        "init -recursive -lockfile=readonly",
        "get -recursive",
        "get -update envs/b",
        "providers lock -recursive -platform=windows_amd64 envs",
        "cache clean",
    ];
    prop_oneof![
        8 => change.prop_map(Step::Change),
        3 => Just(Step::Run("init -recursive")),
        2 => select(rare_commands.to_vec()).prop_map(Step::Run),
    ]
}

pub fn history() -> impl Strategy<Value = Vec<Step>> {
    prop::collection::vec(step(), 0..64)
}
