//! One run: the survey of the folders, and then, unless every stamp is fresh, the graph of tasks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crossbeam_channel::Sender;
use futures_util::future::join_all;

use super::candidate::Candidate;
use super::command::{RootCommand, StampUse};
use super::data_folders::DataFolders;
use super::driver::{Driven, Driver};
use super::error::WorkspaceError;
use super::event::{Event, RootReport, Status};
use super::explanation::ListedRoot;
use super::freshness::Verdict;
use super::hints;
use super::selection::Selection;
use super::shared_state;
use super::survey::{Chosen, Survey};
use crate::config::environment::Environment;
use crate::model::redact;
use crate::model::task_kind::Kind;
use crate::plan::settings::Settings;
use crate::query::{Context, Means, MeansSetup, QueryError, Transfer};
use crate::scheduler::{self, Pool, Trace, Workers};
use crate::source::child::sweep_private_folders;
use crate::source::remote_cache::RemoteCache;
use crate::store::Cache;

pub struct Workspace {
    pub settings: Arc<Settings>,
    pub selection: Selection,
    pub cache: Arc<Cache>,
    /// For the means: proxies, logins and the remote cache.
    pub environment: Environment,
    pub workers: Workers,
}

pub struct Run<T> {
    /// Sorted by name.
    pub roots: Vec<Arc<RootReport>>,
    /// The command's output for each of `roots`.
    pub outputs: Vec<T>,
    pub activity: Activity,
}

/// It is empty if no graph was needed.
#[derive(Default)]
pub struct Activity {
    pub trace: Trace,
    pub requests: u64,
    pub bytes: u64,
}

impl<T> Run<T> {
    fn new(driven: Vec<Driven<T>>, activity: Activity) -> Self {
        let (roots, outputs) = driven
            .into_iter()
            .map(|driven| (driven.report, driven.output))
            .unzip();
        Self {
            roots,
            outputs,
            activity,
        }
    }

    pub fn has(&self, status: Status) -> bool {
        self.roots.iter().any(|root| root.status == status)
    }
}

impl Workspace {
    /// For another run over the same folders, without `-changed-since` and `-shard`.
    pub fn widened(&self, cache: Cache) -> Self {
        Self {
            settings: self.settings.clone(),
            selection: Selection {
                changed_since: None,
                shard: None,
                ..self.selection.clone()
            },
            cache: Arc::new(cache),
            environment: self.environment.clone(),
            workers: self.workers,
        }
    }

    /// The selected roots, sorted by name. None is planned unless the selection depends on it.
    pub fn roots(
        &self,
        gives_reasons: bool,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Vec<ListedRoot>, WorkspaceError> {
        let survey = self.survey(StampUse::Ignore)?;
        let list = |cx: Context, events: Sender<Event>| async move {
            let mut chosen = survey.roots(&cx).await?;
            for hint in std::mem::take(&mut chosen.hints) {
                let _ = events.send(Event::Notice(hint));
            }
            Ok(survey.list(&cx, chosen, gives_reasons).await)
        };
        Ok(self.schedule(list, on_event)?.0)
    }

    pub fn run<C: RootCommand>(
        &self,
        command: C,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Run<C::Output>, WorkspaceError> {
        let survey = self.survey(command.stamp_use())?;
        let outcome = match survey.roots_if_all_fresh() {
            Some(Chosen { roots, hints, .. }) => {
                hints
                    .into_iter()
                    .map(Event::Notice)
                    .for_each(&mut *on_event);
                on_event(Event::RootsFound(roots.len()));
                let driven: Vec<_> = roots
                    .into_iter()
                    .map(|(root, fresh)| Driven::unchanged(root, fresh))
                    .collect();
                driven
                    .iter()
                    .for_each(|driven| on_event(Event::RootEnded(driven.report.clone())));
                // A run may be killed after its last stamp, so one without work clears up too.
                self.cache.sweep_runs();
                sweep_private_folders();
                Ok((driven, Activity::default()))
            }
            None => {
                let drive_all = |cx, events| {
                    let driver = Driver {
                        command,
                        settings: self.settings.clone(),
                        reads: survey.reads.clone(),
                        events,
                        user_agent_suffix: self
                            .environment
                            .get("TF_APPEND_USER_AGENT")
                            .unwrap_or_default()
                            .to_owned(),
                    };
                    drive_all(cx, Arc::new(driver), survey)
                };
                self.schedule(drive_all, on_event)
            }
        };
        for problem in self.settings.cli_configs.problems() {
            on_event(Event::Notice(problem.clone()));
        }
        let (driven, activity) = outcome?;
        let empty = driven
            .iter()
            .filter(|driven| driven.report.status == Status::Empty && !self.selection.is_recursive);
        let hints =
            empty.filter_map(|driven| hints::for_empty(&driven.root, &self.settings.project));
        for warning in hints.chain(shared_state::warnings(&driven, &self.settings)) {
            on_event(Event::Notice(warning));
        }
        Ok(Run::new(driven, activity))
    }

    /// For a command that only asks queries.
    pub fn without_roots<F>(&self, work: impl FnOnce(Context) -> F) -> Result<(), WorkspaceError>
    where
        F: Future<Output = Result<(), QueryError>> + Send + 'static,
    {
        let main = |cx, _| {
            let work = work(cx);
            async move { Ok(work.await?) }
        };
        self.schedule(main, &mut drop).map(drop)
    }

    fn survey(&self, usage: StampUse) -> Result<Survey, WorkspaceError> {
        Survey::take(
            self.settings.clone(),
            self.selection.clone(),
            usage,
            self.workers,
        )
    }

    fn schedule<T, F>(
        &self,
        main: impl FnOnce(Context, Sender<Event>) -> F,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<(T, Activity), WorkspaceError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, WorkspaceError>> + Send + 'static,
    {
        let options = &self.settings.options;
        let remote_cache = RemoteCache::from_environment(&self.environment)?
            .filter(|_| !options.is_offline)
            .map(Arc::new);
        if let Some(warning) = self.cache.enter()? {
            on_event(Event::Notice(warning));
        }
        let (sender, events) = crossbeam_channel::unbounded();
        let means = Arc::new(self.means(&sender));
        let setup = scheduler::Setup {
            means: means.clone(),
            workers: self.workers,
            cache: self.cache.clone(),
            remote_cache: remote_cache.clone(),
            refresh: options.refresh,
        };
        let ended = scheduler::run(setup, |cx| main(cx, sender), &events, &mut *on_event);
        // This stops what abandoned tasks have started.
        means.children.dismiss();
        self.cache.leave();

        if let Some(problem) = remote_cache.and_then(|remote| remote.problem()) {
            on_event(Event::Notice(problem));
        }
        let (result, trace) = ended?;
        let activity = Activity {
            trace,
            requests: means.http.requests.load(Ordering::Relaxed),
            bytes: means.http.bytes.load(Ordering::Relaxed),
        };
        Ok((result?, activity))
    }

    fn means(&self, events: &Sender<Event>) -> Means {
        let downloads = events.clone();
        let on_transfer = move |label: String, transfer: &Transfer| {
            let _ = downloads.send(Event::Downloading {
                label: redact::clean(&label),
                progress: Arc::downgrade(transfer),
            });
        };
        let means = Means::new(MeansSetup {
            environment: &self.environment,
            cache: self.cache.clone(),
            cli_configs: self.settings.cli_configs.clone(),
            is_offline: self.settings.options.is_offline,
            on_transfer: Box::new(on_transfer),
        });
        let waits = events.clone();
        means.http.on_wait(move |wait| {
            let _ = waits.send(Event::Waiting(wait.clone()));
        });
        let prompts = events.clone();
        means.children.on_terminal(Box::new(move |reason| {
            // The child must not ask before the progress bars are gone.
            let (heard, is_heard) = crossbeam_channel::bounded(0);
            let _ = prompts.send(Event::Prompting { reason, heard });
            let _ = is_heard.recv();
        }));
        means
    }
}

async fn drive_all<C: RootCommand>(
    cx: Context,
    driver: Arc<Driver<C>>,
    survey: Survey,
) -> Result<Vec<Driven<C::Output>>, WorkspaceError> {
    let mut skipped = BTreeMap::new();
    let mut started = BTreeMap::new();
    let mut start = |Candidate { root, verdict, .. }: &Candidate| {
        if let Verdict::Fresh(fresh) = verdict {
            skipped.entry(root.name.clone()).or_insert_with(|| {
                let driven = Driven::unchanged(root, fresh);
                driver.emit(Event::RootEnded(driven.report.clone()));
                driven
            });
            return;
        }
        started.entry(root.name.clone()).or_insert_with(|| {
            let driver = driver.clone();
            let root = root.clone();
            let verdict = verdict.clone();
            cx.spawn(Kind::Root, root.label("."), Pool::Cpu, |cx| async move {
                driver.drive(cx, root, verdict).await
            })
        });
    };

    let installs = driver.command.stamp_use() != StampUse::Ignore;
    let data_folders = DataFolders::of(
        survey.candidates().filter(|_| installs),
        &driver.settings.data_dir,
    );
    if data_folders.require_apart(survey.candidates()).is_ok() {
        // These need not wait until every folder has been parsed.
        survey.certain_roots().for_each(&mut start);
    }
    let Chosen { roots, hints, .. } = survey.roots(&cx).await?;
    for hint in hints {
        driver.emit(Event::Notice(hint));
    }
    data_folders.require_apart(roots.iter().copied())?;
    driver.emit(Event::RootsFound(roots.len()));
    roots.into_iter().for_each(start);

    let mut driven: Vec<_> = skipped.into_values().collect();
    for ended in join_all(started.into_values()).await {
        driven.push(ended?);
    }
    driver.command.finish(&cx).await?;
    driven.sort_by(|one, other| one.report.name.cmp(&other.report.name));
    Ok(driven)
}
