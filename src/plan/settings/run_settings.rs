//! Flags, variables and CLI configurations together.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::data_dir::DataDir;
use super::flags::{RootFlags, RunOptions};
use crate::config::environment::Environment;
use crate::model::digest::Digest;
use crate::plan::engine::EngineChooser;
use crate::query::cli_configs::CliConfigs;

pub struct Settings {
    pub flags: RootFlags,
    pub options: RunOptions,
    pub data_dir: DataDir,
    pub engines: EngineChooser,
    pub cli_configs: Arc<CliConfigs>,
    /// It is private so that a root's plan cannot depend on a variable that its reader has not noted.
    environment: Environment,
}

pub struct SettingsSetup {
    pub flags: RootFlags,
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
            flags: setup.flags,
            options: setup.options,
            data_dir: DataDir::new(&setup.environment),
            engines: setup.engines,
            cli_configs: setup.cli_configs,
            environment: setup.environment,
        }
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
