//! A run: finds the roots, skips those with a fresh stamp, and takes the rest through the task graph.

mod changed;
mod dependencies;
pub mod discovery;
mod folder_walk;
mod pipeline;
mod providers_and_backend;
pub mod selection;
pub mod stamp;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::join_all;

use self::discovery::{Candidate, Survey};
use self::selection::Selection;
use self::stamp::Verdict;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::scheduler::{self, Trace, Workers};
use crate::store::Cache;
use crate::task::event::{Event, RootReport, Status};
use crate::task::providers::mirror;
use crate::task::settings::{Goal, Settings, Upgrade};
use crate::task::{Context, Runtime, kind};

#[derive(Default)]
pub struct Run {
    /// Sorted by name.
    pub roots: Vec<Arc<RootReport>>,
    /// Empty if no graph was needed.
    pub trace: Trace,
    pub requests: u64,
    pub bytes: u64,
}

pub fn run(
    settings: &Arc<Settings>,
    cache: &Arc<Cache>,
    selection: Selection,
    on_event: &mut dyn FnMut(Event),
) -> Result<Run> {
    let workers = workers(settings.options.jobs);
    let survey = Survey::take(settings, &selection, workers.cpu)?;
    let mut run = Run::default();
    let mut record = |event| {
        if let Event::RootEnded(report) = &event {
            run.roots.push(report.clone());
        }
        on_event(event);
    };
    if let Some(roots) = survey.roots_if_all_fresh(&selection) {
        record(Event::RootsFound(roots.len()));
        roots.into_iter().filter_map(unchanged).for_each(record);
    } else {
        cache
            .enter()?
            .map(Event::Notice)
            .into_iter()
            .for_each(&mut record);
        let runtime = Arc::new(Runtime::new(settings.clone(), cache.clone())?);
        let (outcome, trace) = scheduler::run(
            runtime.clone(),
            workers,
            (kind::RUN, "all roots"),
            |cx| all_roots(cx, survey, selection),
            &mut record,
        );
        runtime
            .remote
            .iter()
            .filter_map(|remote| remote.problem())
            .map(Event::Notice)
            .for_each(record);
        (run.trace, run.requests, run.bytes) = (
            trace,
            runtime.http.requests.load(Ordering::Relaxed),
            runtime.http.bytes.load(Ordering::Relaxed),
        );
        runtime.end();
        outcome?;
    }
    run.roots.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(run)
}

fn unchanged(candidate: &Candidate) -> Option<Event> {
    let Verdict::Fresh(fresh) = &candidate.verdict else {
        return None;
    };
    Some(Event::RootEnded(Arc::new(RootReport {
        diagnostics: fresh.warnings.clone(),
        ..RootReport::new(&candidate.name, Status::Unchanged)
    })))
}

async fn all_roots(cx: Context, survey: Survey, selection: Selection) -> Result<()> {
    let goal = &cx.settings.options.goal;
    let mut started = BTreeMap::new();
    let mut start = |candidate: &Candidate| {
        let listed = || {
            Event::RootEnded(Arc::new(RootReport::new(
                &candidate.name,
                Status::Unchanged,
            )))
        };
        started.entry(candidate.name.clone()).or_insert_with(|| {
            match matches!(goal, Goal::ListRoots)
                .then(listed)
                .or_else(|| unchanged(candidate))
            {
                Some(event) => {
                    cx.emit(event);
                    None
                }
                None => Some(pipeline::spawn(&cx, candidate)),
            }
        });
    };
    // These need not wait until every folder has been parsed.
    survey.certain_roots(&selection).for_each(&mut start);
    let roots = survey.roots(&cx, &selection).await?;
    cx.emit(Event::RootsFound(roots.len()));
    roots.into_iter().for_each(start);
    join_all(started.into_values().flatten())
        .await
        .into_iter()
        .collect::<Result<()>>()?;

    if let Goal::Mirror { folder, .. } = goal {
        mirror::write_indexes(&cx, folder).await?;
    }
    if let (Upgrade::Only(addresses), Ok(matched)) =
        (&cx.settings.options.upgrade, cx.upgrades_matched.lock())
    {
        for address in addresses
            .iter()
            .filter(|address| !matched.contains(*address))
        {
            let warning = Diagnostic::warning(
                "Nothing to upgrade",
                format!("No root uses a provider or module package {address:?}."),
            );
            cx.emit(Event::Notice(
                warning.hint("`tfinit graph` lists the addresses"),
            ));
        }
    }
    Ok(())
}

/// Blocking calls each hold a few descriptors, so their number follows the limit on those.
fn workers(jobs: Option<usize>) -> Workers {
    const MOST_IO: u64 = 64;
    const DESCRIPTORS_EACH: u64 = 10;
    const DESCRIPTORS_SPARE: u64 = 80;
    let descriptors = open_file_limit().saturating_sub(DESCRIPTORS_SPARE);
    let cpu = jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let io = (descriptors / DESCRIPTORS_EACH).clamp(2, MOST_IO) as usize;
    Workers {
        cpu: cpu.min((descriptors / DESCRIPTORS_EACH).max(2) as usize),
        io: jobs.map_or(io, |jobs| io.min(jobs * 8)),
    }
}

#[cfg(unix)]
fn open_file_limit() -> u64 {
    rustix::process::getrlimit(rustix::process::Resource::Nofile)
        .current
        .unwrap_or(1 << 20)
}

#[cfg(not(unix))]
fn open_file_limit() -> u64 {
    1 << 20
}
