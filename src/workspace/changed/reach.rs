//! Every path that a root may read.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::mentions::{self, Mention};
use crate::config::module::Module;
use crate::model::module_source::ModuleSource;
use crate::model::{file_name, slash_path};
use crate::plan::RootPlan;
use crate::plan::engine::PinFile;
use crate::plan::modules::{PlannedModule, UnfollowedCall};
use crate::plan::settings::RootFlags;
use crate::workspace::links;

/// Paths are absolute.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    /// This path, and all below it.
    Path(PathBuf),
    /// The entries of a folder whose names start so, and all below them.
    NamesStarting(PathBuf, String),
}

/// What a root's plan says that it reads.
pub(super) struct PlannedReads {
    /// As they were written, so they may lead through links.
    paths: Vec<PathBuf>,
    /// Each module's real folder, with the sources of its calls.
    modules: Vec<(PathBuf, Vec<String>)>,
}

impl PlannedReads {
    /// `None` if that cannot be told.
    pub fn of(plan: &RootPlan, flags: &RootFlags) -> Option<Self> {
        if !plan.problems.is_empty() || plan.modules.iter().any(is_in_doubt) {
            return None;
        }
        let root = &plan.root;
        let dirs: HashMap<&str, &str> = plan
            .modules
            .iter()
            .map(|module| (module.key.as_str(), module.dir.as_str()))
            .collect();
        let mut paths = vec![root.path.clone()];
        for module in &plan.modules {
            if let Some((caller, ModuleSource::Local(source))) = &module.call {
                paths.push(root.on_disk(&slash_path::join(dirs.get(caller.as_str())?, source)));
            }
        }
        let read = plan.reads.lasting(&BTreeSet::new());
        let named = flags
            .named_files()
            .chain(flags.plugin_dirs.iter().map(String::as_str));
        let others = read
            .iter()
            .map(|observed| observed.path.as_str())
            .chain(named);
        paths.extend(others.map(|path| root.path.join(file_name::to_path(path))));
        paths.extend(
            root.path
                .ancestors()
                .flat_map(|folder| PinFile::names().map(|name| folder.join(name))),
        );

        let modules = plan
            .modules
            .iter()
            .map(|planned| (root.on_disk(&planned.dir), literal_sources(&planned.module)));
        Some(Self {
            paths,
            modules: modules.collect(),
        })
    }
}

fn literal_sources(module: &Module) -> Vec<String> {
    module
        .calls
        .values()
        .filter_map(|call| call.source.as_ref()?.literal.clone())
        .collect()
}

/// A computed source may lead elsewhere under init's own flags, and a package on this disk may lie in the checkout.
fn is_in_doubt(planned: &PlannedModule) -> bool {
    let is_remote = |call: &UnfollowedCall| match call {
        UnfollowedCall::Package { source, .. } => {
            !Path::new(source.expose()).is_absolute() && !source.expose().contains("file:")
        }
        UnfollowedCall::Unknown(_) => false,
    };
    let module = &planned.module;
    module.has_errors()
        || literal_sources(module).len() < module.calls.len()
        || !planned.unfollowed_calls.iter().all(is_remote)
}

/// It looks at each folder once, however many roots share it.
#[derive(Default)]
pub(super) struct ReachFinder {
    mentions: HashMap<PathBuf, Vec<Mention>>,
    links: HashMap<PathBuf, Vec<PathBuf>>,
}

impl ReachFinder {
    pub fn reach(&mut self, root: &Path, reads: PlannedReads) -> BTreeSet<Reach> {
        let mut reach = BTreeSet::new();
        let mut pending = reads.paths;
        for (folder, sources) in &reads.modules {
            let mentions = self
                .mentions
                .entry(folder.clone())
                .or_insert_with(|| mentions::in_folder(folder, sources));
            // A path in a function call may start from the module or from the root.
            for (base, mention) in mentions
                .iter()
                .flat_map(|mention| [(folder.as_path(), mention), (root, mention)])
            {
                let path = base.join(&mention.path);
                let Some(start_of_name) = &mention.start_of_name else {
                    pending.push(path);
                    continue;
                };
                let way = links::follow(&path);
                pending.extend(links::named_like(&way.end, start_of_name));
                reach.extend(way.links.into_iter().map(Reach::Path));
                reach.insert(Reach::NamesStarting(way.end, start_of_name.clone()));
            }
        }
        while let Some(path) = pending.pop() {
            let way = links::follow(&path);
            reach.extend(way.links.into_iter().map(Reach::Path));
            if reach.insert(Reach::Path(way.end.clone())) {
                let below = self
                    .links
                    .entry(way.end)
                    .or_insert_with_key(|folder| links::below(folder));
                pending.extend(below.iter().cloned());
            }
        }
        reach
    }
}
