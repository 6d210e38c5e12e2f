use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::error::{Advice, ProjectFault};
use super::table::{CHANGES, CHECK, Layout, ROOTS, TOP};
use super::{Project, parse};
use crate::model::platform_names::{PROCESSORS, SYSTEMS};

const FILE: &str = "/repo/tfinit.toml";

fn project(text: &str) -> Project {
    parse(text.as_bytes(), Path::new(FILE), "tfinit.toml").unwrap()
}

fn refusal(source: impl AsRef<[u8]>) -> Option<(usize, ProjectFault)> {
    let error = parse(source.as_ref(), Path::new(FILE), "tfinit.toml").err()?;
    Some((error.place.line, error.fault))
}

fn backend_config(project: &Project, root: &str) -> Vec<String> {
    project.arguments_of(Path::new(root)).backend_config
}

#[test]
fn a_later_table_wins_key_by_key() {
    let project = project(
        r#"
        engine = "tofu"
        [[roots]]
        match = "envs"
        engine = "terraform1.5.7"
        backend-config = ["key={root}"]
        var-file = ["{name}.tfvars"]
        [[roots]]
        match = "*/prod"
        backend-config = []
        "#,
    );
    let engine = |root| project.engine_of(Path::new(root)).unwrap().as_str();
    assert_eq!(engine("/repo/envs/prod"), "terraform1.5.7");
    assert_eq!(engine("/repo/tools"), "tofu");
    assert_eq!(backend_config(&project, "/repo/envs/a/b"), ["key=envs/a/b"]);
    let prod = project.arguments_of(Path::new("/repo/envs/prod/eu"));
    assert!(prod.backend_config.is_empty());
    assert_eq!(prod.var_files, ["eu.tfvars"]);
}

#[test]
fn placeholders_are_filled_once_and_other_braces_stay() {
    let project = project(
        "[[roots]]\nmatch = '.'\nbackend-config = ['role={arn = \"{name}\"}', 'key={root}{}']",
    );
    assert_eq!(
        backend_config(&project, "/repo/a/{name}"),
        ["role={arn = \"{name}\"}", "key=a/{name}{}"]
    );
    assert_eq!(backend_config(&project, "/repo")[1], "key=.{}");
    assert_eq!(
        backend_config(&project, "/repo/live/.terragrunt-cache/x/y")[1],
        "key=live{}"
    );
    for slip in ["{roots}", "${root}", "{ name }"] {
        let text = format!("[[roots]]\nmatch = '*'\nvar-file = [\n'{slip}']");
        assert_eq!(refusal(text), Some((4, ProjectFault::Placeholder)));
    }
}

#[test]
fn only_a_pattern_that_climbs_leaves_the_folder() {
    let project = project("exclude = ['**/examples', './old/', '../beside/*']");
    let covers = |path| project.exclude.covers(Path::new(path));
    assert!(covers("/repo/examples") && covers("/repo/a/examples/b") && covers("/repo/old"));
    assert!(covers("/beside/a"));
    assert!(!covers("/other/examples") && !covers("/repo/a/old") && !covers("/repo"));
}

#[test]
fn an_engine_is_never_a_path() {
    for name in ["./terraform", "tofu/../sh", "tofu\\x", "sh", "", "tofu x"] {
        let fault = ProjectFault::Engine(name.to_owned());
        assert_eq!(refusal(format!("engine = '{name}'")), Some((1, fault)));
    }
}

#[test]
fn an_unknown_key_has_its_line_and_a_way_out() {
    let advice = |text: &str| match refusal(text) {
        Some((line, ProjectFault::UnknownKey { advice, .. })) => (line, advice),
        other => panic!("{other:?}"),
    };
    assert_eq!(advice("\nexlude = []"), (2, Advice::Spelling("exclude")));
    assert_eq!(advice("[[root]]"), (1, Advice::Spelling("roots")));
    assert_eq!(
        advice("[[roots]]\nmatch = 'a'\nvar_files = []"),
        (3, Advice::Spelling("var-file"))
    );
    assert_eq!(
        advice("[check]\nsparse = true"),
        (2, Advice::Move(TOP.place))
    );
    assert_eq!(advice("[changes]\nx = 1"), (2, Advice::Keys(CHANGES.keys)));
}

#[test]
fn other_faults_have_their_lines() {
    assert_eq!(refusal("\n[[roots]]"), Some((2, ProjectFault::NoMatch)));
    assert_eq!(refusal(b"\n# \xff"), Some((2, ProjectFault::Encoding)));
    assert!(matches!(
        refusal("sparse = true\n<<<<<<< HEAD\n"),
        Some((2, ProjectFault::Syntax(_)))
    ));
    for pattern in ["", "/a", "!a", "a[", "{root}/a"] {
        assert!(matches!(
            refusal(format!("exclude = [\n'{pattern}']")),
            Some((2, ProjectFault::Pattern { .. }))
        ));
    }
    assert!(matches!(
        refusal("platforms = ['macos_aarch64']"),
        Some((1, ProjectFault::Platform { closest: Some(meant), .. })) if meant == "darwin_arm64"
    ));
    assert!(refusal(format!("exclude = {}", "[".repeat(100_000))).is_some());
}

#[test]
fn the_digest_is_of_the_meaning_without_backend_values() {
    let digest = |text| project(text).digest();
    assert_eq!(
        digest("sparse = true\n"),
        digest("\u{feff}# fast\r\nsparse=true")
    );
    assert_ne!(digest("sparse = true"), digest(""));
    assert_eq!(
        digest("[[roots]]\nmatch = 'a'\nbackend-config = ['token=one']"),
        digest("[[roots]]\nmatch = 'a'\nbackend-config = ['token=two']")
    );
}

/// A value in TOML that fits `schema`.
fn example(schema: &Value) -> String {
    match schema["type"].as_str().unwrap() {
        "boolean" => "true".to_owned(),
        "string" => schema["examples"][0].to_string(),
        "array" => format!("[{}]", example(&schema["items"])),
        _ => {
            let members = schema["properties"].as_object().unwrap().iter();
            let members: Vec<_> = members
                .map(|(key, member)| format!("{key} = {}", example(member)))
                .collect();
            format!("{{ {} }}", members.join(", "))
        }
    }
}

#[test]
fn the_schema_for_editors_has_the_keys_and_types_of_the_code() {
    let text = include_str!("../../../schema/tfinit.schema.json");
    let schema: Value = serde_json::from_str(text).unwrap();
    let top = &schema["properties"];
    let tables: [(&Value, Layout); 4] = [
        (&schema, TOP),
        (&top["changes"], CHANGES),
        (&top["check"], CHECK),
        (&top["roots"]["items"], ROOTS),
    ];
    for (table, layout) in tables {
        let described = table["properties"].as_object().unwrap().keys();
        let described: BTreeSet<_> = described.map(String::as_str).collect();
        assert_eq!(described, layout.keys.iter().copied().collect());
        assert_eq!(table["additionalProperties"], false);
    }
    for (key, member) in top.as_object().unwrap() {
        assert_eq!(refusal(format!("{key} = {}", example(member))), None);
        assert!(matches!(
            refusal(format!("{key} = 1")),
            Some((1, ProjectFault::WrongType { .. }))
        ));
    }

    assert_eq!(top["roots"]["items"]["required"][0], "match");
    let platform = format!("^({})_({})$", SYSTEMS.join("|"), PROCESSORS.join("|"));
    assert_eq!(top["platforms"]["items"]["pattern"], platform);
    for engine in [
        &top["engine"],
        &top["roots"]["items"]["properties"]["engine"],
    ] {
        let pattern = regex_lite::Regex::new(engine["pattern"].as_str().unwrap()).unwrap();
        for name in ["tofu", "terraform@1.5_b+c-d", "tofu/a", "./tofu", "sh"] {
            let is_accepted = refusal(format!("engine = '{name}'")).is_none();
            assert_eq!(pattern.is_match(name), is_accepted, "{name}");
        }
    }
}
