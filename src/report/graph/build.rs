//! The nodes and edges to draw.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use crate::model::module_source::ModuleSource;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::model::{redact, slash_path};
use crate::plan::modules::PlannedModule;
use crate::report::trace::outcome_name;
use crate::scheduler::{Record, Trace};

/// The part of a root's plan that is drawn.
#[derive(Default)]
pub struct Dependencies {
    /// Each is ahead of those that it calls.
    pub modules: Vec<PlannedModule>,
    pub providers: BTreeMap<ProviderAddress, ProviderVersion>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Node {
    pub kind: &'static str,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<&'static str>,
}

impl Node {
    fn new(kind: &'static str, name: &str, version: Option<String>) -> Self {
        Self {
            kind,
            name: redact::clean(name),
            version,
            outcome: None,
        }
    }

    fn of_module(root: &str, module: &PlannedModule, caller: Option<&Self>) -> Self {
        match (&module.call, caller) {
            (Some(_), Some(_)) if module.is_in_repository => {
                Self::new("module", &slash_path::join(root, &module.dir), None)
            }
            (Some((_, source @ ModuleSource::Local(_))), Some(caller)) => Self::new(
                "module",
                &format!("{} > {source}", caller.name),
                caller.version.clone(),
            ),
            (Some((_, source)), Some(_)) => Self::new(
                "module",
                &source.to_string(),
                module.version.as_ref().map(ToString::to_string),
            ),
            _ => Self::new("root", root, None),
        }
    }
}

/// An edge leads from a node to one that it needs. Nodes are numbered from 0.
pub struct Graph {
    pub(super) nodes: Vec<Node>,
    pub(super) edges: BTreeSet<(usize, usize)>,
}

impl Graph {
    /// A module or provider that many roots use at one version is one node.
    pub fn of_roots<'a>(roots: impl Iterator<Item = (&'a str, &'a Dependencies)>) -> Self {
        let mut nodes = BTreeSet::new();
        let mut edges = BTreeSet::new();
        for (root, dependencies) in roots {
            nodes.insert(Node::new("root", root, None));
            let mut by_key: HashMap<&str, Node> = HashMap::new();
            for module in &dependencies.modules {
                let caller = module
                    .call
                    .as_ref()
                    .and_then(|(key, _)| by_key.get(key.as_str()));
                let own = Node::of_module(root, module, caller);
                edges.extend(caller.map(|caller| (caller.clone(), own.clone())));
                for address in module.module.requirements.keys() {
                    if let Some(version) = dependencies.providers.get(address) {
                        let provider =
                            Node::new("provider", &address.to_string(), Some(version.to_string()));
                        edges.insert((own.clone(), provider));
                    }
                }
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
            outcome: Some(outcome_name(record.outcome)),
            ..Node::new(record.kind.name(), &record.label, None)
        };
        let edges = trace.0.raw_edges().iter();
        Self {
            nodes: trace.0.node_weights().map(node).collect(),
            edges: edges
                .map(|edge| (edge.source().index(), edge.target().index()))
                .collect(),
        }
    }
}
