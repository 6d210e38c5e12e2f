//! Runs the user's command in many roots, a few at a time, until all have ended or a signal asks to stop.

use std::process::Command;
use std::time::Duration;

use crossbeam_channel::Sender;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::os::{Interruption, StopSignal};
use crate::scheduler::SchedulerError;
use crate::source::child::{ChildError, Children, Ended, Job, Streams};

const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

pub struct RootRun {
    pub root: String,
    pub command: Command,
    /// The command is an engine, or leads straight to one.
    pub is_engine: bool,
}

pub enum JobEvent {
    Started {
        root: String,
    },
    Ended {
        root: String,
        outcome: Outcome,
    },
    /// A signal has come. It is passed on only the first time, because an engine takes a second for an order to drop
    /// its work, and CI systems send several.
    Stopping {
        is_first: bool,
        /// Each root that is waited for, with the id of its process.
        running: Vec<(String, u32)>,
    },
}

pub enum Outcome {
    Ran(Ended),
    CannotRun(Diagnostic),
    NotInitialised,
    /// The run was stopped before its turn.
    Skipped,
}

pub struct Jobs {
    pub at_once: usize,
    pub streams: Streams,
    pub interruption: Interruption,
}

struct Running {
    root: String,
    is_engine: bool,
    job: Job,
}

impl Jobs {
    /// `on_event` may block, as on a pager, and signals still reach the jobs meanwhile.
    pub fn run(
        &self,
        runs: Vec<RootRun>,
        on_event: impl FnMut(JobEvent),
    ) -> Result<(), SchedulerError> {
        let (sender, events) = crossbeam_channel::unbounded();
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .spawn_scoped(scope, move || self.supervise(runs, &sender))
                .map_err(|error| SchedulerError::NoThreads(error.to_string()))?;
            events.into_iter().for_each(on_event);
            Ok(())
        })
    }

    fn supervise(&self, runs: Vec<RootRun>, events: &Sender<JobEvent>) {
        let tell = |event| drop(events.send(event));
        let end = |root, outcome| tell(JobEvent::Ended { root, outcome });
        let children = Children::default();
        let mut waiting = runs.into_iter();
        let mut running: Vec<Running> = Vec::new();
        let mut is_stopping = false;
        let mut pause = SHORTEST_PAUSE;
        while waiting.len() > 0 || !running.is_empty() {
            for Running { root, job, .. } in
                running.extract_if(.., |running| running.job.has_ended())
            {
                end(root, job.finish().map_or_else(cannot_run, Outcome::Ran));
                pause = SHORTEST_PAUSE;
            }
            if let Some(signal) = self.interruption.take() {
                if !is_stopping {
                    running.iter_mut().for_each(|running| running.stop(signal));
                }
                tell(JobEvent::Stopping {
                    is_first: !is_stopping,
                    running: running
                        .iter()
                        .map(|running| (running.root.clone(), running.job.id()))
                        .collect(),
                });
                is_stopping = true;
                waiting
                    .by_ref()
                    .for_each(|run| end(run.root, Outcome::Skipped));
            }
            // Output that waits to be printed holds files open, so a slow reader holds new jobs back.
            let has_room = running.len() < self.at_once && events.len() <= self.at_once;
            let Some(RootRun {
                root,
                command,
                is_engine,
            }) = has_room.then(|| waiting.next()).flatten()
            else {
                std::thread::sleep(pause);
                pause = LONGEST_PAUSE.min(pause * 2);
                continue;
            };
            match Job::start(command, self.streams, &children) {
                Ok(job) => {
                    tell(JobEvent::Started { root: root.clone() });
                    running.push(Running {
                        root,
                        is_engine,
                        job,
                    });
                }
                Err(error) => end(root, cannot_run(error)),
            }
        }
    }
}

impl Running {
    /// To an engine both signals mean the same, but its providers die of SIGTERM in the middle of their work.
    fn stop(&mut self, signal: StopSignal) {
        self.job.stop(if self.is_engine {
            StopSignal::Interrupt
        } else {
            signal
        });
    }
}

fn cannot_run(error: ChildError) -> Outcome {
    let diagnostic = error.diagnostic();
    Outcome::CannotRun(match error {
        ChildError::NotInstalled { .. } => diagnostic
            .hint("name a program on PATH, or by a path that is absolute or starts from each root; for a pipeline, use sh -c"),
        _ => diagnostic,
    })
}
