//! A graph in each format. Names are users' text, and are escaped.

use serde::Serialize;
use serde_json::json;

use super::build::{Graph, Node};

#[derive(Clone, Copy, Default)]
pub enum Format {
    #[default]
    Dot,
    Mermaid,
    Json,
}

pub fn render(graph: &Graph, format: Format) -> String {
    match format {
        Format::Dot => dot(graph),
        Format::Mermaid => mermaid(graph),
        Format::Json => json(graph),
    }
}

fn label(node: &Node) -> String {
    match &node.version {
        Some(version) => format!("{} {} {version}", node.kind, node.name),
        None => format!("{} {}", node.kind, node.name),
    }
}

fn dot(graph: &Graph) -> String {
    let mut text = "digraph tfinit {\n  rankdir=LR;\n".to_owned();
    for (id, node) in graph.nodes.iter().enumerate() {
        let shape = match node.kind {
            "root" => "folder",
            "provider" => "ellipse",
            _ => "box",
        };
        let label = label(node)
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
            .replace('&', "&amp;");
        text += &format!("  n{id} [label=\"{label}\", shape={shape}];\n");
    }
    text.extend(
        graph
            .edges
            .iter()
            .map(|(from, to)| format!("  n{from} -> n{to};\n")),
    );
    text + "}\n"
}

fn mermaid(graph: &Graph) -> String {
    let escape = |character: char| match character.is_alphanumeric() || " ./-".contains(character) {
        true => character.to_string(),
        false => format!("#{};", u32::from(character)),
    };
    let mut text = "flowchart LR\n".to_owned();
    for (id, node) in graph.nodes.iter().enumerate() {
        let label: String = label(node).chars().map(escape).collect();
        text += &format!("  n{id}[\"{label}\"]\n");
    }
    text.extend(
        graph
            .edges
            .iter()
            .map(|(from, to)| format!("  n{from} --> n{to}\n")),
    );
    text
}

fn json(graph: &Graph) -> String {
    #[derive(Serialize)]
    struct Numbered<'a> {
        id: usize,
        #[serde(flatten)]
        node: &'a Node,
    }
    let nodes: Vec<_> = graph
        .nodes
        .iter()
        .enumerate()
        .map(|(id, node)| Numbered { id, node })
        .collect();
    let edges: Vec<_> = graph
        .edges
        .iter()
        .map(|(from, to)| json!({ "from": from, "to": to }))
        .collect();
    format!(
        "{:#}\n",
        json!({ "format_version": 1, "nodes": nodes, "edges": edges })
    )
}
