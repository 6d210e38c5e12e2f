//! Finds the tags that no longer lead to the commits in a root's module lock.

use futures_util::future::join_all;

use super::fetch::route;
use super::fetch_locked::origin;
use super::lock::{LockedCall, ModuleLockPlan};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::modules::TagTarget;

/// A registry's version counts as a tag. A branch does not, as it is meant to move.
pub struct MovedTag {
    pub key: String,
    pub call: LockedCall,
    /// The commit that it leads to now. `None` if the tag is gone.
    pub now: Option<String>,
}

/// It downloads no package, and each remote is asked once in a run.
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
    let Some(locked) = call.entry.content.commit() else {
        return Ok(None);
    };
    let route = route(inputs, key).await;
    let Some(origin) = origin(inputs, &call.source, call.entry.version.as_ref(), &route) else {
        return Ok(None);
    };
    let target = origin
        .tag_target(&inputs.cx, &route)
        .await
        .map_err(|error| {
            Problems::from(error)
                .with_module(&call.source)
                .about(format_args!("Module {key:?} from {}", call.source))
        })?;
    let now = match target {
        TagTarget::Commit(now) if now != locked => Some(now),
        TagTarget::Gone => None,
        TagTarget::Commit(_) | TagTarget::NoTag => return Ok(None),
    };
    Ok(Some(MovedTag {
        key: key.to_owned(),
        call: call.clone(),
        now,
    }))
}
