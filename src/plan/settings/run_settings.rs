//! Flags, variables, the project file and CLI configurations together.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::data_dir::DataDir;
use super::flags::{RootFlags, RunOptions};
use crate::config::environment::Environment;
use crate::config::project::Project;
use crate::config::root_values::ValueSource;
use crate::model::digest::Digest;
use crate::plan::engine::EngineChooser;
use crate::plan::root::Root;
use crate::query::cli_configs::CliConfigs;

pub struct Settings {
    /// As typed. A root's own are [`Self::flags_of`].
    pub flags: RootFlags,
    pub project: Arc<Project>,
    pub options: RunOptions,
    pub data_dir: DataDir,
    pub engines: EngineChooser,
    pub cli_configs: Arc<CliConfigs>,
    /// It is private so that a root's plan cannot depend on a variable that its reader has not noted.
    environment: Environment,
}

pub struct SettingsSetup {
    pub flags: RootFlags,
    pub project: Arc<Project>,
    pub options: RunOptions,
    pub engines: EngineChooser,
    pub cli_configs: Arc<CliConfigs>,
    pub environment: Environment,
}

/// A part of the environment that planning has read.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Variable {
    Named(String),
    /// Every variable whose name starts so.
    Prefixed(String),
}

impl Settings {
    pub fn new(setup: SettingsSetup) -> Self {
        Self {
            flags: RootFlags {
                sparse: setup.flags.sparse.or(setup.project.sparse),
                ..setup.flags
            },
            project: setup.project,
            options: setup.options,
            data_dir: DataDir::new(&setup.environment),
            engines: setup.engines,
            cli_configs: setup.cli_configs,
            environment: setup.environment,
        }
    }

    /// The project file's arguments go ahead of the typed ones, so that those win.
    pub fn flags_of(&self, root: &Root) -> Cow<'_, RootFlags> {
        let arguments = self.project.arguments_of(&root.path);
        let mut flags = Cow::Borrowed(&self.flags);
        if !arguments.backend_config.is_empty() {
            let typed = &mut flags.to_mut().backend_config;
            typed.splice(..0, arguments.backend_config);
        }
        if !arguments.var_files.is_empty() {
            let files = arguments.var_files.into_iter().map(ValueSource::File);
            flags.to_mut().values.splice(..0, files);
        }
        flags
    }

    /// Names and values of flags for the engine's own `init` in `root`, in the same order.
    pub fn engine_flags_of(&self, root: &Root) -> Vec<(&'static str, String)> {
        let arguments = self.project.arguments_of(&root.path);
        let settings = arguments.backend_config.into_iter();
        let files = arguments.var_files.into_iter();
        settings
            .map(|text| ("backend-config", text))
            .chain(files.map(|path| ("var-file", path)))
            .chain(self.options.engine_flags.iter().cloned())
            .collect()
    }

    /// The values may be secrets, so their digest is stored only with a salt.
    pub fn digest_of(&self, variables: &[Variable], salt: &[u8]) -> Digest {
        let values: Vec<_> = variables
            .iter()
            .map(|variable| self.values_of(variable))
            .collect();
        Digest::of_value(&(salt, self.data_dir.path(), values))
    }

    /// Each name, without the part that `variable` spells, and its value.
    pub(in crate::plan) fn values_of(&self, variable: &Variable) -> Vec<(String, String)> {
        let owned = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        match variable {
            Variable::Named(name) => self
                .environment
                .get(name)
                .map(|value| owned(("", value)))
                .into_iter()
                .collect(),
            Variable::Prefixed(prefix) => self.environment.with_prefix(prefix).map(owned).collect(),
        }
    }
}
