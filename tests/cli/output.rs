//! What other programs read: `tfinit graph`, `-json` and `-trace`.

use serde_json::Value;

use crate::support::*;

#[test]
fn the_graph_has_shared_things_once_and_installs_nothing() {
    let repo = Sandbox::stocked();
    repo.write("a/main.tf", hcl::pinned_root());
    repo.write("b/main.tf", hcl::module("m", "../modules/m"));
    repo.write("modules/m/main.tf", hcl::pinned_root());
    let before = repo.tree();
    let graph = repo.ok("graph -format=json").json();
    repo.tree().assert_is(&before);

    let label = |id: &Value| {
        let node = &graph["nodes"][id.as_u64().unwrap() as usize];
        let parts: Vec<_> = ["kind", "name", "version"]
            .iter()
            .filter_map(|field| node[field].as_str())
            .collect();
        parts.join(" ").replace(&format!("{HOST}/acme/"), "")
    };
    let edges = graph["edges"].as_array().unwrap().iter();
    let mut edges: Vec<_> = edges
        .map(|edge| format!("{} > {}", label(&edge["from"]), label(&edge["to"])))
        .collect();
    edges.sort();
    let expected = [
        "module modules/m > module net/any 1.0.0",
        "module modules/m > provider alpha 1.0.0",
        "root a > module net/any 1.0.0",
        "root a > provider alpha 1.0.0",
        "root b > module modules/m",
    ];
    assert_eq!(edges, expected);
    assert_eq!(graph["nodes"].as_array().unwrap().len(), 5);
    assert_eq!(repo.ok("graph").stdout.matches(" -> ").count(), 5);
    assert_eq!(
        repo.ok("graph -format=mermaid")
            .stdout
            .matches(" --> ")
            .count(),
        5
    );
}

#[test]
fn names_in_a_graph_are_escaped() {
    const NAME: &str = "a\"]<b>&";
    let repo = Sandbox::new();
    repo.write(&format!("{NAME}/main.tf"), "");
    assert_eq!(
        repo.ok("graph -format=json").json()["nodes"][0]["name"],
        NAME
    );
    assert_eq!(
        repo.ok("graph -format=dot").lines()[2],
        r#"  n0 [label="root a\"]<b>&amp;", shape=folder];"#
    );
    assert_eq!(
        repo.ok("graph -format=mermaid").lines(),
        ["flowchart LR", r#"  n0["root a#34;#93;#60;b#62;#38;"]"#]
    );
    repo.run("graph -format=svg").fails("mermaid");
    assert_eq!(repo.ok("graph -json").json()["nodes"][0]["name"], NAME);
    repo.run("graph -json -format=dot").fails("-format");
}

#[test]
fn the_task_graph_names_its_kinds() {
    let graph = Sandbox::pinned().ok("graph -tasks -format=json").json();
    let kinds: Vec<_> = graph["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|node| node["kind"].as_str().unwrap())
        .collect();
    for kind in ["parse", "fetch versions", "select", "download"] {
        assert!(kinds.contains(&kind), "{kind} is not in {kinds:?}");
    }
}

#[test]
fn a_trace_has_every_kind_of_task() {
    let repo = Sandbox::pinned();
    repo.write("backend.tf", "terraform {\n  backend \"local\" {}\n}\n");
    let run = repo.ok("init");
    assert_eq!(run.stdout, "");
    let fetching = [
        "parse",
        "fetch versions",
        "select",
        "download",
        "verify",
        "unpack",
    ];
    for kind in fetching
        .into_iter()
        .chain(["place", "write manifest", "write lock", "backend"])
    {
        assert!(
            !run.ran(kind).is_empty(),
            "{kind} is not in {:?}",
            run.executed()
        );
    }
}

fn messages(run: &Run) -> Vec<Value> {
    run.lines()
        .iter()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn json_lines_start_with_the_version_and_name_their_roots() {
    let repo = Sandbox::stocked();
    repo.write("good/main.tf", hcl::pinned_root());
    repo.write("bad/main.tf", "\nlocals { = }\n");
    let run = repo.run("init -recursive -json");
    assert_eq!((run.code, run.stderr.as_str()), (Some(1), ""));
    let messages = messages(&run);
    assert_eq!(messages[0]["type"], "version");
    for field in ["@level", "@message", "@module", "@timestamp", "type"] {
        assert!(
            messages.iter().all(|message| message[field].is_string()),
            "{field}"
        );
    }
    let find = |field: &str, value: &str| {
        messages
            .iter()
            .find(|message| message[field] == value)
            .unwrap()
    };
    assert_eq!(
        find("message_code", "output_init_success_message")["root"],
        "good"
    );
    let error = find("@level", "error");
    assert_eq!(
        [&error["root"], &error["diagnostic"]["range"]["filename"]],
        ["bad", "main.tf"]
    );
    assert_eq!(error["diagnostic"]["range"]["start"]["line"], 2);
    assert_eq!(error["diagnostic"]["range"]["start"]["byte"], 0);
    assert_eq!(
        messages.last().unwrap()["roots"],
        serde_json::json!({"done": 1, "unchanged": 0, "failed": 1})
    );
}

#[test]
fn an_error_before_any_root_is_json_too() {
    let run = Sandbox::new()
        .tfinit("init -json")
        .env("TFINIT_ENGINE", "./missing")
        .run();
    assert_eq!(run.code, Some(1));
    assert_eq!(
        messages(&run)[0]["diagnostic"]["summary"],
        "Engine not found"
    );
}
