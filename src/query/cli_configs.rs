//! Each engine's CLI configuration, read when a root first needs it.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::config::cli_config::CliConfig;
use crate::config::environment::Environment;
use crate::model::diagnostic::Diagnostic;
use crate::model::digest::Digest;
use crate::model::engine::Flavor;

pub struct CliConfigs {
    environment: Environment,
    started_in: PathBuf,
    loaded: [OnceLock<(CliConfig, Digest)>; Flavor::ALL.len()],
}

impl CliConfigs {
    pub fn new(environment: Environment, started_in: PathBuf) -> Self {
        Self {
            environment,
            started_in,
            loaded: Default::default(),
        }
    }

    pub fn of(&self, flavor: Flavor) -> &CliConfig {
        &self.load(flavor).0
    }

    /// Covers all of it that can change a root's result, and no credentials.
    pub fn digest(&self, flavor: Flavor) -> Digest {
        self.load(flavor).1
    }

    /// What was wrong with the files that have been read.
    pub fn problems(&self) -> impl Iterator<Item = &Diagnostic> {
        self.loaded
            .iter()
            .filter_map(OnceLock::get)
            .flat_map(|(config, _)| &config.problems)
    }

    fn load(&self, flavor: Flavor) -> &(CliConfig, Digest) {
        self.loaded[flavor as usize].get_or_init(|| {
            let config = CliConfig::load(&self.environment, flavor.dialect(), &self.started_in);
            let digest = Digest::of_value(&config);
            (config, digest)
        })
    }
}
