//! `tfinit graph`: roots, modules and providers, or a run's tasks, as DOT, Mermaid or JSON.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::trace::outcome_name;
use crate::model::{redact, slash_path};
use crate::scheduler::{Record, Trace};
use crate::task::event::{ModuleUse, RootReport, Status};

#[derive(Clone, Copy, Default)]
pub enum Format {
    #[default]
    Dot,
    Mermaid,
    Json,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Node {
    kind: &'static str,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<&'static str>,
}

/// An edge leads from a node to one that it needs. Nodes are numbered from 0.
pub struct Graph {
    nodes: Vec<Node>,
    edges: BTreeSet<(usize, usize)>,
}

impl Graph {
    /// A module or provider that many roots use at one version is one node.
    pub fn of_roots(roots: &[Arc<RootReport>]) -> Self {
        let node = |kind, name: String, version| Node {
            kind,
            name: redact::clean(&name),
            version,
            outcome: None,
        };
        let (mut nodes, mut edges) = (BTreeSet::new(), BTreeSet::new());
        for root in roots.iter().filter(|root| root.status != Status::Empty) {
            let mut modules: Vec<&ModuleUse> = root.contents.modules.iter().collect();
            modules.sort_by_key(|module| &module.key);
            let mut by_key: HashMap<&str, Node> = HashMap::new();
            nodes.insert(node("root", root.name.clone(), None));
            for module in modules {
                let parent = module
                    .parent
                    .as_deref()
                    .and_then(|key| by_key.get(key))
                    .cloned();
                let own = match &parent {
                    None => node("root", root.name.clone(), None),
                    Some(_) if module.is_in_repository => {
                        node("module", slash_path::join(&root.name, &module.dir), None)
                    }
                    Some(parent) if module.source.starts_with('.') => node(
                        "module",
                        format!("{} > {}", parent.name, module.source),
                        parent.version.clone(),
                    ),
                    Some(_) => node(
                        "module",
                        module.source.clone(),
                        module.version.as_ref().map(ToString::to_string),
                    ),
                };
                let providers = root
                    .contents
                    .providers
                    .iter()
                    .filter(|(address, _)| module.providers.contains(address));
                edges.extend(providers.map(|(address, version)| {
                    (
                        own.clone(),
                        node("provider", address.to_string(), Some(version.to_string())),
                    )
                }));
                edges.extend(parent.map(|parent| (parent, own.clone())));
                by_key.insert(&module.key, own);
            }
        }
        nodes.extend(
            edges
                .iter()
                .flat_map(|(from, to)| [from.clone(), to.clone()]),
        );
        let numbers: BTreeMap<&Node, usize> = nodes.iter().zip(0..).collect();
        Self {
            edges: edges
                .iter()
                .map(|(from, to)| (numbers[from], numbers[to]))
                .collect(),
            nodes: nodes.into_iter().collect(),
        }
    }

    pub fn of_tasks(trace: &Trace) -> Self {
        let node = |record: &Record| Node {
            kind: record.kind,
            name: redact::clean(&record.label),
            version: None,
            outcome: Some(outcome_name(record.outcome)),
        };
        let edges = trace
            .0
            .raw_edges()
            .iter()
            .map(|edge| (edge.source().index(), edge.target().index()))
            .collect();
        Self {
            nodes: trace.0.node_weights().map(node).collect(),
            edges,
        }
    }

    pub fn render(&self, format: Format) -> String {
        let label = |node: &Node| {
            format!(
                "{} {}{}",
                node.kind,
                node.name,
                node.version
                    .as_ref()
                    .map(|version| format!(" {version}"))
                    .unwrap_or_default()
            )
        };
        let nodes = self.nodes.iter().enumerate();
        match format {
            Format::Json => {
                let nodes: Vec<_> = nodes.map(|(id, node)| Numbered { id, node }).collect();
                let edges: Vec<_> = self
                    .edges
                    .iter()
                    .map(|(from, to)| serde_json::json!({ "from": from, "to": to }))
                    .collect();
                format!(
                    "{:#}\n",
                    serde_json::json!({ "format_version": 1, "nodes": nodes, "edges": edges })
                )
            }
            Format::Dot => {
                let shape = |node: &Node| match node.kind {
                    "root" => "folder",
                    "provider" => "ellipse",
                    _ => "box",
                };
                let escaped = |text: String| {
                    text.replace('\\', "\\\\")
                        .replace('"', "\\\"")
                        .replace('\n', "\\n")
                        .replace('&', "&amp;")
                };
                let nodes = nodes.map(|(id, node)| {
                    format!(
                        "  n{id} [label=\"{}\", shape={}];\n",
                        escaped(label(node)),
                        shape(node)
                    )
                });
                let edges = self
                    .edges
                    .iter()
                    .map(|(from, to)| format!("  n{from} -> n{to};\n"));
                format!(
                    "digraph tfinit {{\n  rankdir=LR;\n{}}}\n",
                    nodes.chain(edges).collect::<String>()
                )
            }
            Format::Mermaid => {
                let entity = |c: char| {
                    if c.is_alphanumeric() || " ./-".contains(c) {
                        c.to_string()
                    } else {
                        format!("#{};", u32::from(c))
                    }
                };
                let nodes = nodes.map(|(id, node)| {
                    format!(
                        "  n{id}[\"{}\"]\n",
                        label(node).chars().map(entity).collect::<String>()
                    )
                });
                let edges = self
                    .edges
                    .iter()
                    .map(|(from, to)| format!("  n{from} --> n{to}\n"));
                format!("flowchart LR\n{}", nodes.chain(edges).collect::<String>())
            }
        }
    }
}

#[derive(Serialize)]
struct Numbered<'a> {
    id: usize,
    #[serde(flatten)]
    node: &'a Node,
}
