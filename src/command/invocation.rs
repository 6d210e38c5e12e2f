//! How the process was started, and what that makes of a run's settings.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use crate::config::environment::Environment;
use crate::config::project::Project;
use crate::model::diagnostic::Result;
use crate::model::engine::Flavor;
use crate::plan::engine::EngineChooser;
use crate::plan::settings::{RootFlags, RunOptions, Settings, SettingsSetup};
use crate::query::cli_configs::CliConfigs;
use crate::report::announce_wait;
use crate::report::diagnostics::Color;
use crate::scheduler::Workers;
use crate::source::engine::EngineFinder;
use crate::store::Cache;
use crate::workspace::Workspace;
use crate::workspace::selection::Selection;

#[derive(Clone)]
pub struct Invocation {
    pub environment: Environment,
    /// The current folder before `-chdir`.
    pub started_in: PathBuf,
    /// The engine whose name the program was called by.
    pub invoked_as: Option<Flavor>,
    pub color: Color,
}

/// The flags that all commands about roots have in common.
#[derive(Default)]
pub struct RunRequest {
    pub selection: Selection,
    pub flags: RootFlags,
    pub options: RunOptions,
    pub jobs: Option<usize>,
}

impl RunRequest {
    /// For a listing, which takes every root below its folders and has no other flags.
    pub(super) fn listing(selection: Selection) -> Self {
        Self {
            selection: Selection {
                is_recursive: true,
                ..selection
            },
            ..Self::default()
        }
    }
}

impl Invocation {
    /// Under an engine's name, bars are drawn only if the rest of the progress is on a terminal too.
    pub(super) fn may_animate(&self) -> bool {
        self.environment.get("TF_IN_AUTOMATION").is_none()
            && (self.invoked_as.is_none() || std::io::stdout().is_terminal())
    }

    pub(super) fn cache_location(&self) -> Result<PathBuf> {
        Ok(Cache::location(&self.environment, &self.started_in)?)
    }

    pub(super) fn cache(&self) -> Result<Cache> {
        Ok(Cache::new(&self.cache_location()?, announce_wait))
    }

    pub(super) fn engines(&self, project: Arc<Project>) -> Result<EngineChooser> {
        let finder = EngineFinder::new(&self.environment, &self.started_in);
        let named = finder.named(
            self.invoked_as,
            self.environment.get("TFINIT_ENGINE"),
            &self.started_in,
        )?;
        Ok(EngineChooser::new(finder, named, project))
    }

    pub(super) fn workspace(&self, request: RunRequest) -> Result<Workspace> {
        let project = Arc::new(request.selection.project_file.load()?);
        let settings = Settings::new(SettingsSetup {
            flags: request.flags,
            options: RunOptions {
                stands_in: self.invoked_as.is_some(),
                ..request.options
            },
            engines: self.engines(project.clone())?,
            project,
            cli_configs: Arc::new(CliConfigs::new(
                self.environment.clone(),
                self.started_in.clone(),
            )),
            environment: self.environment.clone(),
        });
        Ok(Workspace {
            settings: Arc::new(settings),
            selection: request.selection,
            cache: Arc::new(self.cache()?),
            environment: self.environment.clone(),
            workers: Workers::for_jobs(request.jobs),
        })
    }
}
