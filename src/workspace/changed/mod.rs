//! `-changed-since`: the roots that any change since a merge base can reach. When in doubt, a root is in.

mod checkouts;
mod mentions;
mod reach;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use futures_util::future::join_all;

use self::checkouts::Checkouts;
use self::reach::{PlannedReads, Reach, ReachFinder};
use super::error::WorkspaceError;
use super::explanation::{ReachingChange, Route};
use super::links;
use crate::config::project::ChangeRules;
use crate::plan::Planner;
use crate::plan::engine::{Inquiry, PinFile};
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::plan::reader::Reader;
use crate::plan::settings::Settings;
use crate::query::Context;
use crate::scheduler::Pool;

pub(super) struct Question<'a> {
    pub reference: &'a str,
    pub settings: &'a Settings,
    /// Where a project file lies, or would have been read from.
    pub project_files: Vec<PathBuf>,
    /// With those that are not selected.
    pub all_roots: HashSet<PathBuf>,
}

/// Gives the folders of those `roots` that are reached, each with a change that reaches it.
pub(super) async fn reached(
    cx: &Context,
    roots: Vec<Reader>,
    question: Question<'_>,
) -> Result<HashMap<PathBuf, ReachingChange>, WorkspaceError> {
    let settings = question.settings;
    let planned = join_all(
        roots
            .into_iter()
            .map(|reader| planned_reads(cx, reader, settings)),
    )
    .await;
    cx.move_to(Pool::Io).await;
    let rules = &settings.project.changes;
    let project_files = with_links(&question.project_files);
    let is_ignored = |path: &Path| is_ignored(path, rules, &project_files);
    let mut checkouts = Checkouts::new(
        &cx.means().children,
        question.reference,
        question.all_roots,
        &is_ignored,
    );
    let mut finder = ReachFinder::default();
    let mut changes = Vec::new();
    for (root, reads) in planned {
        let any_change = checkouts.any_change_around(&root)?;
        let change = match reads {
            Some(reads) => finder
                .reach(&root, reads)
                .iter()
                .find_map(|reach| checkouts.change_at(reach)),
            None => any_change.map(|path| ReachingChange {
                path,
                route: Route::InDoubt,
            }),
        };
        changes.push((root, change));
    }
    let for_all = change_for_all(&mut checkouts, rules, &project_files);
    cx.move_to(Pool::Cpu).await;

    let reached = changes
        .into_iter()
        .filter_map(|(root, change)| Some((root, for_all.clone().or(change)?)));
    Ok(reached.collect())
}

/// Each path's end, and every link on the way there.
fn with_links(paths: &[PathBuf]) -> Vec<PathBuf> {
    let ways = paths.iter().map(|path| links::follow(path));
    ways.flat_map(|way| way.links.into_iter().chain([way.end]))
        .collect()
}

/// No rule hides a project file or a pin file, and `all` wins over `ignore`.
fn is_ignored(path: &Path, rules: &ChangeRules, project_files: &[PathBuf]) -> bool {
    rules.ignore.covers(path)
        && !rules.all.covers(path)
        && !project_files.iter().any(|file| file == path)
        && !PinFile::names().any(|name| path.ends_with(name))
}

/// A change that reaches every root. The roots' checkouts must have been asked by now.
fn change_for_all(
    checkouts: &mut Checkouts<'_>,
    rules: &ChangeRules,
    project_files: &[PathBuf],
) -> Option<ReachingChange> {
    let mut files = project_files.iter().cloned().map(Reach::Path);
    if let Some(change) = files.find_map(|file| checkouts.change_at(&file)) {
        let route = match change.route {
            Route::Read => Route::ProjectFile,
            other => other,
        };
        return Some(ReachingChange { route, ..change });
    }
    let path = checkouts
        .known_changes()
        .find(|path| rules.all.covers(path))?;
    Some(ReachingChange {
        path: path.to_owned(),
        route: Route::All,
    })
}

async fn planned_reads(
    cx: &Context,
    reader: Reader,
    settings: &Settings,
) -> (PathBuf, Option<PlannedReads>) {
    let mut planner = Planner::open(cx, reader, Inquiry::FlavorOnly).await;
    planner
        .plan_modules(&ModuleRequest::new(ModulePolicy::RepositoryOnly))
        .await;
    let plan = planner.finish();
    let reads = PlannedReads::of(&plan, &settings.flags_of(&plan.root));
    (plan.root.path, reads)
}
