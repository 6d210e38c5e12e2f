//! The chains of calls by which a root comes to use something.

use super::calls::{Call, CallTree};
use super::dependency::{Dependency, Usage};
use super::locate::{Location, Locator};
use super::requirements::{self, Requirements};
use super::subject::{Filter, Subject};
use crate::model::module_source::ModuleSource;
use crate::model::package_name::PackageName;
use crate::model::provider::ProviderAddress;
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::modules::PlannedModule;
use crate::plan::planner::Planner;
use crate::plan::problem::Problems;
use crate::plan::providers::offered;

pub struct Chain {
    pub dependency: Dependency,
    /// What the root uses of it.
    pub version: Option<String>,
    /// From the root down. The last one calls or requires the dependency.
    pub links: Vec<Link>,
}

#[derive(Clone, PartialEq)]
pub struct Link {
    /// `module.NAME` or `provider.NAME`, or the key of a test's module.
    pub name: String,
    /// `None` for a provider.
    pub source: Option<ModuleSource>,
    pub version: Option<String>,
    pub constraints: Option<String>,
    pub at: Location,
}

/// For a planner whose modules have been planned. It makes a request only for a provider that is not locked.
pub async fn chains(planner: &Planner, subject: &Subject) -> (Usage<Chain>, Problems) {
    let mut usage = Usage::default();
    let mut problems = Problems::default();
    let Ok(inputs) = planner.inputs() else {
        return (usage, problems);
    };
    let tree = CallTree::of(planner.plan());
    let tracer = Tracer {
        inputs,
        tree: &tree,
        locator: Locator::new(inputs, &tree),
    };
    let filter = Filter::new(std::slice::from_ref(subject), inputs.dialect());
    for call in tree.calls(inputs.dialect()) {
        let dependency = match PackageName::of(&call.source).map(Dependency::Package) {
            Some(package) => Some(package).filter(|package| filter.admits(package, &mut usage)),
            None => tracer.folder_entered(&call, subject),
        };
        usage.found.extend(dependency.map(|dependency| Chain {
            dependency,
            version: call.version(),
            links: tracer.links(call.caller, tracer.link(&call)),
        }));
    }
    for (address, required) in requirements::by_provider(planner) {
        let dependency = Dependency::Provider(address.clone());
        if !filter.admits(&dependency, &mut usage) {
            continue;
        }
        let version = version_in_use(planner, address, &required).await;
        let version = version.map_err(|more| problems.append(more)).ok();
        for (module, requirement) in required.askers {
            let constraints = &requirement.constraints;
            let last = Link {
                name: format!("provider.{}", requirement.local_name),
                source: None,
                version: version.clone(),
                constraints: (!constraints.is_empty()).then(|| constraints.to_string()),
                at: tracer.locator.requirement(module, requirement),
            };
            usage.found.push(Chain {
                dependency: dependency.clone(),
                version: version.clone(),
                links: tracer.links(module, last),
            });
        }
    }
    (usage, problems)
}

/// The locked version, or else the one that init would select.
async fn version_in_use(
    planner: &Planner,
    address: &ProviderAddress,
    required: &Requirements<'_>,
) -> Result<String, Problems> {
    let inputs = planner.inputs()?;
    let version = match offered::locked(inputs, planner.lock_file()?, address) {
        Some((_, version)) => version,
        None => offered::newest(inputs, address, &required.constraints).await?,
    };
    Ok(version.to_string())
}

struct Tracer<'p> {
    inputs: &'p Inputs,
    tree: &'p CallTree<'p>,
    locator: Locator<'p>,
}

impl<'p> Tracer<'p> {
    /// The folder that a local call leads to, if that takes it into the subject from outside, or from the root.
    fn folder_entered(&self, call: &Call<'p>, subject: &Subject) -> Option<Dependency> {
        let ModuleSource::Local(path) = &*call.source else {
            return None;
        };
        if !call.caller.is_in_repository {
            return None;
        }
        let dir = match call.called {
            Some(called) => called.dir.clone(),
            None => slash_path::join(&call.caller.dir, path),
        };
        // Planning has resolved the links in a module's folder.
        let is_inside = |dir: &str| subject.contains(&self.inputs.reader.root.on_disk(dir));
        let enters =
            is_inside(&dir) && (call.caller.key.is_empty() || !is_inside(&call.caller.dir));
        enters.then(|| Dependency::Folder(self.inputs.reader.root.label(&dir)))
    }

    fn links(&self, module: &'p PlannedModule, last: Link) -> Vec<Link> {
        let above = self.tree.calls_above(module).map(|call| self.link(&call));
        let mut links: Vec<_> = std::iter::once(last).chain(above).collect();
        links.reverse();
        links
    }

    fn link(&self, call: &Call<'p>) -> Link {
        let is_of_test = call.called.is_some_and(|to| to.test_place.is_some());
        Link {
            name: match is_of_test {
                true => call.name.to_owned(),
                false => format!("module.{}", call.name),
            },
            source: Some(call.source.clone().into_owned()),
            version: call.version(),
            constraints: call.constraints.as_ref().map(ToString::to_string),
            at: self.locator.source(call),
        }
    }
}
