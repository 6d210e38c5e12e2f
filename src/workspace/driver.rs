//! Takes one root from its stamp's verdict to its report.

use std::collections::BTreeSet;
use std::sync::Arc;

use crossbeam_channel::Sender;
use futures_util::future::join_all;

use super::command::{Attempt, RootCommand, RootJob, StampUse};
use super::event::{Event, RootReport, Status};
use super::freshness::{Doubt, Fresh, Stale, Verdict};
use crate::apply::Applied;
use crate::apply::stamp::FolderStamp;
use crate::model::diagnostic::Diagnose;
use crate::plan::backend::StateAddress;
use crate::plan::reader::{Presence, Reader, SharedReads};
use crate::plan::settings::{Settings, Upgrade};
use crate::plan::{Planner, Root, RootError, RootPlan, engine};
use crate::query::Context;
use crate::scheduler::{Conclusion, Outcome};

/// Each repeat follows another run's progress, so this is reached only in a crowd.
const MOST_ATTEMPTS: usize = 32;

/// What the roots of one run share. Only their own tasks have it, and no query.
pub(super) struct Driver<C> {
    pub command: C,
    pub settings: Arc<Settings>,
    pub reads: Arc<SharedReads>,
    pub events: Sender<Event>,
    pub user_agent_suffix: String,
}

pub(super) struct Driven<T> {
    pub report: Arc<RootReport>,
    pub output: T,
    pub root: Root,
    /// As it was planned.
    pub state: Option<StateAddress>,
    was_planned: bool,
}

impl<T: Default> Driven<T> {
    pub fn unchanged(root: &Root, fresh: &Fresh) -> Self {
        let report = RootReport {
            engine: Some(fresh.engine.clone()),
            diagnostics: fresh.warnings.clone(),
            ..RootReport::new(&root.name, Status::Unchanged)
        };
        Self {
            report: Arc::new(report),
            output: T::default(),
            root: root.clone(),
            state: None,
            was_planned: false,
        }
    }
}

impl<T> Conclusion for Driven<T> {
    fn outcome(&self) -> Outcome {
        match self.report.status {
            Status::Failed => Outcome::Failed,
            _ if self.was_planned => Outcome::Ran,
            _ => Outcome::Cached,
        }
    }
}

impl<C: RootCommand> Driver<C> {
    /// Nobody listens once the run has ended.
    pub fn emit(&self, event: Event) {
        let _ = self.events.send(event);
    }

    pub async fn drive(&self, cx: Context, root: Root, verdict: Verdict) -> Driven<C::Output> {
        let fresh = match verdict {
            Verdict::Fresh(fresh) => Ok(fresh),
            Verdict::InDoubt(doubt) => self.clear_doubt(&cx, &root, *doubt).await,
            Verdict::Stale(stale) => Err(stale),
        };
        let driven = match fresh {
            Ok(fresh) => Driven::unchanged(&root, &fresh),
            Err(stale) => self.plan_until_settled(cx, &root, stale).await,
        };
        self.emit(Event::RootEnded(driven.report.clone()));
        driven
    }

    fn reader(&self, root: &Root, retry: u64) -> Reader {
        Reader::new(
            root.clone(),
            self.settings.clone(),
            self.reads.clone(),
            retry,
        )
    }

    /// The early cut-off: if edited folders still have their summaries, nothing behind the parse runs.
    async fn clear_doubt(&self, cx: &Context, root: &Root, doubt: Doubt) -> Result<Fresh, Stale> {
        let Doubt {
            presumed,
            mut stamp,
            edited,
            edit,
        } = doubt;
        if let Some(edit) = &edit {
            let reader = self.reader(root, 0);
            let parses = edited.iter().map(|&position| {
                reader.parse(cx, &stamp.folders[position].dir, presumed.engine.grammar())
            });
            let parsed = join_all(parses).await;
            for (&position, parsed) in edited.iter().zip(parsed) {
                let earlier = &mut stamp.folders[position];
                match parsed.map(|parsed| FolderStamp::new(&earlier.dir, &parsed, Presence::Found))
                {
                    Ok(now) if now.means_the_same(earlier) => *earlier = now,
                    _ => return Err(Stale::new(edit, stamp.unsynced)),
                }
            }
        }
        if presumed.engine.is_wrapped {
            let engines = &self.settings.engines;
            let choice = engines.choose(&root.path, stamp.engine.evidence);
            let now =
                engine::identify(cx, engines, root, &choice, &stamp.engine.required_versions).await;
            if !now.is_ok_and(|now| {
                now.flavor == presumed.engine.flavor && now.version == presumed.engine.version
            }) {
                return Err(Stale::new("the engine changed", stamp.unsynced));
            }
        }
        if let Some(edit) = edit {
            cx.because(edit);
            if self.command.stamp_use() == StampUse::TrustAndRenew {
                stamp.renew(&root.path, &self.settings.data_dir);
            }
        }
        Ok(presumed)
    }

    async fn plan_until_settled(
        &self,
        cx: Context,
        root: &Root,
        stale: Stale,
    ) -> Driven<C::Output> {
        cx.because(stale.reason);
        let job = RootJob {
            cx,
            integrity: stale.integrity,
            unsynced: stale.unsynced,
        };
        let mut output = C::Output::default();
        let mut retry = 0;
        for _ in 0..MOST_ATTEMPTS {
            let planner = Planner::open(&job.cx, self.reader(root, retry), C::INQUIRY).await;
            if let Some(engine) = &planner.plan().engine {
                job.cx.means().introduce_as(engine, &self.user_agent_suffix);
                self.emit(Event::EngineKnown(engine.clone()));
            }
            match self.command.attempt(&job, planner, &mut output).await {
                Attempt::Ended(plan, applied) => {
                    return Driven {
                        root: root.clone(),
                        state: plan.backend.state.clone(),
                        report: Arc::new(report(*plan, applied, &self.settings.options.upgrade)),
                        output,
                        was_planned: true,
                    };
                }
                Attempt::Again => retry = self.reads.next_retry(),
            }
        }
        let report = RootReport {
            diagnostics: vec![RootError::KeptChanging.diagnostic()],
            ..RootReport::new(&root.name, Status::Failed)
        };
        Driven {
            report: Arc::new(report),
            output,
            root: root.clone(),
            state: None,
            was_planned: true,
        }
    }
}

fn report(plan: RootPlan, applied: Applied, upgrade: &Upgrade) -> RootReport {
    let status = if !plan.problems.is_empty() || !applied.errors.is_empty() {
        Status::Failed
    } else if plan.is_empty {
        Status::Empty
    } else if applied.changes.is_empty() {
        Status::Unchanged
    } else {
        Status::Done
    };
    let mut diagnostics: Vec<_> = plan.warnings.iter().map(Diagnose::diagnostic).collect();
    diagnostics.extend(plan.problems.iter().map(|problem| problem.diagnostic()));
    diagnostics.extend(applied.errors.iter().map(Diagnose::diagnostic));
    diagnostics.sort();
    diagnostics.dedup();
    RootReport {
        upgradable: match upgrade {
            Upgrade::Only(_) => plan.upgradable(),
            Upgrade::Nothing | Upgrade::Everything => BTreeSet::new(),
        },
        name: plan.root.name,
        status,
        engine: plan.engine,
        changes: applied.changes,
        diagnostics,
        upgraded: plan.upgraded,
        copied: plan
            .installation
            .map(|installation| installation.copied)
            .unwrap_or_default(),
    }
}
