//! `-changed-since`: the roots that any change since a merge base can reach. When in doubt, a root is in.

mod checkouts;
mod mentions;
mod reach;

use std::collections::HashSet;
use std::path::PathBuf;

use futures_util::future::join_all;

use self::checkouts::Checkouts;
use self::reach::{ReachFinder, Start};
use super::error::WorkspaceError;
use crate::plan::Planner;
use crate::plan::engine::Inquiry;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::plan::reader::Reader;
use crate::plan::settings::RootFlags;
use crate::query::Context;
use crate::scheduler::Pool;

/// Gives the folders of those `roots` that are reached. `all_roots` has those that are not selected too.
pub(super) async fn reached(
    cx: &Context,
    roots: Vec<Reader>,
    all_roots: HashSet<PathBuf>,
    flags: &RootFlags,
    reference: &str,
) -> Result<HashSet<PathBuf>, WorkspaceError> {
    let starts = join_all(roots.into_iter().map(|reader| start_of(cx, reader, flags))).await;
    cx.move_to(Pool::Io).await;
    let mut checkouts = Checkouts::new(&cx.means().children, reference, all_roots);
    let mut finder = ReachFinder::default();
    let mut reached = HashSet::new();
    for (root, start) in starts {
        let has_changes = checkouts.has_changes_around(&root)?;
        let is_reached = match start {
            Some(start) => finder
                .reach(&root, start)
                .iter()
                .any(|reach| checkouts.touches(reach)),
            None => has_changes,
        };
        if is_reached {
            reached.insert(root);
        }
    }
    cx.move_to(Pool::Cpu).await;
    Ok(reached)
}

async fn start_of(cx: &Context, reader: Reader, flags: &RootFlags) -> (PathBuf, Option<Start>) {
    let mut planner = Planner::open(cx, reader, Inquiry::FlavorOnly).await;
    planner
        .plan_modules(&ModuleRequest::new(ModulePolicy::RepositoryOnly))
        .await;
    let plan = planner.finish();
    let start = Start::of(&plan, flags);
    (plan.root.path, start)
}
