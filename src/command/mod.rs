//! One file for each command. Each gives whether it succeeded.

pub mod bench;
pub mod cache;
pub mod demo;
pub mod graph;
pub mod init;
pub mod roots;
pub mod stand_in;

use std::path::PathBuf;
use std::sync::Arc;

use crate::config::environment::Environment;
use crate::init::Run;
use crate::init::selection::Selection;
use crate::model::diagnostic::Result;
use crate::model::engine::Flavor;
use crate::report::announce_wait;
use crate::report::diagnostics::Color;
use crate::scheduler::action_cache::ActionCache;
use crate::store::Cache;
use crate::task::event::{Event, Status};
use crate::task::settings::{Options, Settings};

/// How the process was started.
#[derive(Clone)]
pub struct Invocation {
    pub environment: Environment,
    /// The current folder before `-chdir`.
    pub started_in: PathBuf,
    /// The engine whose name the program was called by.
    pub invoked_as: Option<Flavor>,
    pub color: Color,
}

impl Invocation {
    fn cache(&self) -> Result<Cache> {
        Ok(Cache::new(
            &Cache::location(&self.environment, &self.started_in)?,
            announce_wait,
        ))
    }

    /// Runs over the selected roots. `listener` makes what hears the events, once the engine is known.
    fn run<L>(
        &self,
        options: Options,
        selection: Selection,
        listener: impl FnOnce(&Settings) -> L,
        hear: fn(&mut L, Event),
    ) -> Result<(Run, L, Arc<Settings>)> {
        let cache = Arc::new(self.cache()?);
        let run = || {
            let settings = Arc::new(Settings::new(
                options,
                self.environment.clone(),
                self.invoked_as,
                &self.started_in,
                &ActionCache(cache.clone()),
            )?);
            let mut listener = listener(&settings);
            settings
                .cli
                .problems
                .iter()
                .for_each(|problem| hear(&mut listener, Event::Notice(problem.clone())));
            crate::init::run(&settings, &cache, selection, &mut |event| {
                hear(&mut listener, event)
            })
            .map(|run| (run, listener, settings))
        };
        let outcome = run();
        cache.leave();
        outcome
    }
}

fn succeeded(run: &Run) -> bool {
    run.roots.iter().all(|root| root.status != Status::Failed)
}
