//! How each provider and package of a root stands to the newest version, and what holds it back.

use futures_util::future::{join, join_all};

use super::calls::{Call, CallTree, abbreviated};
use super::dependency::{Dependency, Usage};
use super::locate::{Location, Locator};
use super::requirements::{self, Requirements};
use super::subject::{Filter, Subject};
use crate::format::{lock_file, module_lock};
use crate::model::module_source::{Getter, ModuleSource, PackageAddress, RegistryPackage};
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::oci_address::{OciModuleAddress, OciReference};
use crate::model::package_name::PackageName;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderConstraints;
use crate::plan::inputs::Inputs;
use crate::plan::modules;
use crate::plan::planner::Planner;
use crate::plan::problem::Problems;
use crate::plan::providers::offered;
use crate::query::QueryError;
use crate::query::modules::{ModuleVersions, OciVersionTags, ResolveOciTag, version_tags};
use crate::source::git::GitSource;

/// Of one provider, or of one call of a package.
pub struct Standing {
    pub dependency: Dependency,
    pub status: VersionStatus,
    /// What is locked or installed, or else what init would select.
    pub in_use: Option<String>,
    /// What `-upgrade` would select.
    pub allowed: Option<String>,
    /// Prereleases do not count.
    pub newest: Option<String>,
    pub holders: Vec<Holder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VersionStatus {
    Behind,
    /// A problem has kept one of the versions from being known.
    Unknown,
    /// A branch, a commit without a version's tag, an archive, or an OCI digest or tag that is no version.
    Unversioned,
    Current,
}

/// A line that must change before the newest version is used.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    pub at: Location,
    /// `None` for a lock entry.
    pub constraint: Option<String>,
}

/// For a planner whose modules have been planned. Without subjects, it is about everything.
pub async fn standings(planner: &Planner, subjects: &[Subject]) -> (Usage<Standing>, Problems) {
    let mut usage = Usage::default();
    let mut problems = Problems::default();
    let Ok(inputs) = planner.inputs() else {
        return (usage, problems);
    };
    let tree = CallTree::of(planner.plan());
    let assessor = Assessor {
        planner,
        inputs,
        locator: Locator::new(inputs, &tree),
    };
    let filter = Filter::new(subjects, inputs.dialect());
    let mut of_providers = Vec::new();
    for (address, required) in requirements::by_provider(planner) {
        if filter.admits(&Dependency::Provider(address.clone()), &mut usage) {
            of_providers.push(assessor.provider(address, required));
        }
    }
    let mut of_packages = Vec::new();
    for call in tree.calls(inputs.dialect()) {
        if let Some(package) = PackageName::of(&call.source).map(Dependency::Package)
            && filter.admits(&package, &mut usage)
        {
            of_packages.push(assessor.package(package, call));
        }
    }
    let (providers, packages) = join(join_all(of_providers), join_all(of_packages)).await;
    for (standing, outcome) in providers.into_iter().chain(packages) {
        usage.found.push(standing);
        problems.append(outcome.err().unwrap_or_default());
    }
    (usage, problems)
}

impl Standing {
    fn unknown(dependency: Dependency, in_use: Option<String>) -> Self {
        Self {
            dependency,
            status: VersionStatus::Unknown,
            in_use,
            allowed: None,
            newest: None,
            holders: Vec::new(),
        }
    }
}

impl VersionStatus {
    fn of(is_behind: bool) -> Self {
        if is_behind {
            Self::Behind
        } else {
            Self::Current
        }
    }
}

/// The standing has all that was found out before a problem.
type Assessed = (Standing, Result<(), Problems>);

struct Assessor<'p> {
    planner: &'p Planner,
    inputs: &'p Inputs,
    locator: Locator<'p>,
}

impl<'p> Assessor<'p> {
    async fn provider(&self, address: &ProviderAddress, required: Requirements<'p>) -> Assessed {
        let mut standing = Standing::unknown(Dependency::Provider(address.clone()), None);
        let outcome = self
            .assess_provider(address, &required, &mut standing)
            .await;
        (standing, outcome)
    }

    async fn assess_provider(
        &self,
        address: &ProviderAddress,
        required: &Requirements<'p>,
        standing: &mut Standing,
    ) -> Result<(), Problems> {
        let locked = offered::locked(self.inputs, self.planner.lock_file()?, address);
        standing.in_use = locked.as_ref().map(|(_, version)| version.to_string());
        let newest = offered::newest(self.inputs, address, &ProviderConstraints::default()).await;
        standing.newest = newest.as_ref().ok().map(ToString::to_string);
        let allowed = offered::newest(self.inputs, address, &required.constraints).await?;
        // Both come from one list, so the newest is missing only where there are just prereleases.
        let newest = newest.unwrap_or_else(|_| allowed.clone());
        let in_use = locked.as_ref().map_or(&allowed, |(_, version)| version);
        standing.in_use = Some(in_use.to_string());
        standing.allowed = Some(allowed.to_string());
        standing.newest = Some(newest.to_string());
        standing.status = VersionStatus::of(*in_use < newest);
        if standing.status == VersionStatus::Current {
            return Ok(());
        }
        for &(module, requirement) in &required.askers {
            if !requirement.constraints.admits(&newest) {
                standing.holders.push(Holder {
                    at: self.locator.requirement(module, requirement),
                    constraint: Some(requirement.constraints.to_string()),
                });
            }
        }
        if let Some((entry, _)) = locked.filter(|_| allowed == newest) {
            let holder = self.lock_entry(lock_file::NAME, &entry.to_string());
            standing.holders.extend(holder);
        }
        Ok(())
    }

    fn lock_entry(&self, file: &str, label: &str) -> Option<Holder> {
        Some(Holder {
            at: self.locator.lock_entry(file, label)?,
            constraint: None,
        })
    }

    async fn package(&self, dependency: Dependency, call: Call<'p>) -> Assessed {
        let mut standing = Standing::unknown(dependency, call.version());
        let outcome = match &*call.source {
            ModuleSource::Registry { package, .. } => {
                self.assess_release(package, &call, &mut standing).await
            }
            ModuleSource::Remote(remote) if remote.package.getter == Getter::Git => {
                self.assess_ref(&remote.package, &call, &mut standing).await
            }
            ModuleSource::Remote(_) if let Some(address) = call.oci_address() => {
                self.assess_oci_tag(address, &call, &mut standing).await
            }
            ModuleSource::Remote(_) | ModuleSource::Local(_) => {
                standing.status = VersionStatus::Unversioned;
                Ok(())
            }
        };
        // The plan has the problem of a call that it could not follow, and that is likely to be the same.
        let outcome = outcome.or_else(|error| match call.called {
            Some(_) => Err(Problems::from(error).about(standing.dependency.short())),
            None => Ok(()),
        });
        (standing, outcome)
    }

    async fn assess_release(
        &self,
        package: &RegistryPackage,
        call: &Call<'p>,
        standing: &mut Standing,
    ) -> Result<(), QueryError> {
        let registry = self.inputs.registry(&package.host);
        let package = RegistryPackage {
            host: registry.host.clone(),
            path: package.path.clone(),
        };
        let listed = self.inputs.cx.ask(ModuleVersions { registry, package });
        let listed = listed.await?;
        let any = ModuleConstraints::default();
        let constraints = call.constraints.as_deref().unwrap_or(&any);
        let allowed = constraints.newest(&listed, self.inputs.dialect().v_may_name_prerelease);
        let newest = any.newest(&listed, false).or(allowed);
        standing.allowed = allowed.map(ModuleVersion::to_string);
        standing.newest = newest.map(ModuleVersion::to_string);
        let in_use = call.called.and_then(|called| called.version.as_ref());
        let (Some(in_use), Some(newest)) = (in_use, newest) else {
            return Ok(());
        };
        standing.status = VersionStatus::of(in_use.order(newest).is_lt());
        if standing.status == VersionStatus::Current {
            return Ok(());
        }
        standing.holders.extend(match constraints.admits(newest) {
            true => self.lock_entry(module_lock::NAME, call.key()),
            false => Some(Holder {
                at: self.locator.version(call),
                constraint: Some(constraints.to_string()),
            }),
        });
        Ok(())
    }

    async fn assess_oci_tag(
        &self,
        address: OciModuleAddress,
        call: &Call<'p>,
        standing: &mut Standing,
    ) -> Result<(), QueryError> {
        let cx = &self.inputs.cx;
        let flavor = self.inputs.engine.flavor;
        let repository = address.repository.clone();
        let tags = cx.ask(OciVersionTags { repository, flavor }).await?;
        let in_use = match &address.reference {
            OciReference::Tag(tag) => tags.meant_by(tag),
            OciReference::Digest(_) => None,
        };
        let Some(in_use) = in_use else {
            standing.newest = tags.newest("").map(|tag| tag.name.clone());
            standing.status = VersionStatus::Unversioned;
            return Ok(());
        };
        let newest = tags.newest(&in_use.series).unwrap_or(in_use);
        standing.allowed = Some(in_use.name.clone());
        standing.newest = Some(newest.name.clone());

        // A tag such as `v1` may be moved along with its releases, which the list does not show.
        let resolve = |tag: &str| {
            cx.ask(ResolveOciTag {
                repository: address.repository.clone(),
                tag: tag.to_owned(),
                flavor,
            })
        };
        let is_behind = in_use.name != newest.name && {
            let (own, other) = join(resolve(&in_use.name), resolve(&newest.name)).await;
            let in_use = in_use.on(own?.to_string());
            in_use.is_behind(&newest.on(other?.to_string()))
        };
        standing.status = VersionStatus::of(is_behind);
        if is_behind {
            standing.holders.push(Holder {
                at: self.locator.source(call),
                constraint: Some(format!("tag={}", in_use.name)),
            });
        }
        Ok(())
    }

    async fn assess_ref(
        &self,
        address: &PackageAddress,
        call: &Call<'p>,
        standing: &mut Standing,
    ) -> Result<(), QueryError> {
        let source = GitSource::parse(&address.url)?;
        let route = modules::route(self.inputs, call.key()).await;
        let tags = version_tags(&self.inputs.cx, &source, &route.git).await?;
        let reference = source.reference.unwrap_or_else(|| "HEAD".to_owned());
        let Some(in_use) = tags.meant_by(&reference) else {
            standing.in_use = Some(abbreviated(reference));
            standing.newest = tags.newest("").map(|tag| tag.name.clone());
            standing.status = VersionStatus::Unversioned;
            return Ok(());
        };
        let newest = tags.newest(&in_use.series).unwrap_or(in_use);
        standing.in_use = Some(in_use.name.clone());
        standing.allowed = Some(in_use.name.clone());
        standing.newest = Some(newest.name.clone());
        standing.status = VersionStatus::of(in_use.is_behind(newest));
        if standing.status == VersionStatus::Behind {
            standing.holders.push(Holder {
                at: self.locator.source(call),
                constraint: Some(format!("ref={}", abbreviated(reference))),
            });
        }
        Ok(())
    }
}
