//! Finds the tags that no longer lead to the packages in a root's module lock.

use futures_util::future::join_all;

use super::fetch::route;
use super::fetch_locked::origin;
use super::lock::{LockedCall, ModuleLockPlan};
use crate::model::content_id::ContentId;
use crate::model::module_source::{Getter, ModuleSource};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::QueryError;
use crate::query::modules::{PackageOrigin, Route, TagTarget, Traced};
use crate::source::oci::OciError;

/// A registry's version counts as a tag. A branch does not, as it is meant to move.
pub struct MovedTag {
    pub key: String,
    pub call: LockedCall,
    /// What it leads to now. `None` if the tag is gone.
    pub now: Option<ContentId>,
}

/// Each remote is asked once in a run. Only an OCI layer that is not in the store is downloaded.
pub(in crate::plan) async fn moved_tags(
    inputs: &Inputs,
    lock: &ModuleLockPlan,
) -> (Vec<MovedTag>, Problems) {
    let mut checks = Vec::new();
    for (key, call) in &lock.calls {
        if lock.has_entry_of(key) {
            checks.push(check(inputs, key, call));
        }
    }
    let (moved, problems) = Problems::partition(join_all(checks).await);
    (moved.into_iter().flatten().collect(), problems)
}

async fn check(
    inputs: &Inputs,
    key: &str,
    call: &LockedCall,
) -> Result<Option<MovedTag>, Problems> {
    let locked = &call.entry.content;
    let is_oci = matches!(&call.source, ModuleSource::Remote(remote) if remote.package.getter == Getter::Oci);
    if locked.commit().is_none() && !is_oci {
        return Ok(None);
    }
    let route = route(inputs, key).await;
    let Some(origin) = origin(inputs, &call.source, call.entry.version.as_ref(), &route) else {
        return Ok(None);
    };
    let now = match is_oci {
        true => layer_now(inputs, &origin, &route).await,
        false => origin
            .tag_target(&inputs.cx, &route)
            .await
            .map(|target| match target {
                TagTarget::Commit(now) => Some(ContentId::Commit(now)),
                TagTarget::Gone => None,
                TagTarget::NoTag => Some(locked.clone()),
            }),
    };
    let now = now.map_err(|error| {
        Problems::from(error)
            .with_module(&call.source)
            .about_call(key, &call.source)
    })?;
    Ok((now.as_ref() != Some(locked)).then(|| MovedTag {
        key: key.to_owned(),
        call: call.clone(),
        now,
    }))
}

/// Every OCI tag counts, `latest` too: once it has moved, a machine without the package cannot follow the lock.
async fn layer_now(
    inputs: &Inputs,
    origin: &PackageOrigin,
    route: &Route,
) -> Result<Option<ContentId>, QueryError> {
    match origin.trace(&inputs.cx, route).await {
        Ok(Traced::Package(found)) => Ok(Some(found.id)),
        Ok(Traced::Folder(_)) | Err(QueryError::Oci(OciError::NotFound { .. })) => Ok(None),
        Err(error) => Err(error),
    }
}
