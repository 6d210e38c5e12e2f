//! Each engine's CLI configuration, read when a root first needs it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::config::cli_config::CliConfig;
use crate::config::environment::Environment;
use crate::model::diagnostic::Diagnostic;
use crate::model::digest::Digest;
use crate::model::engine::Flavor;
use crate::model::limits;
use crate::store::disk;

pub struct CliConfigs {
    environment: Environment,
    started_in: PathBuf,
    /// It is read at once, before any child can drain it, and serves both engines.
    piped: Option<Arc<[u8]>>,
    loaded: [OnceLock<(CliConfig, Digest)>; Flavor::ALL.len()],
}

impl CliConfigs {
    pub fn new(environment: Environment, started_in: PathBuf) -> Self {
        let named = CliConfig::named_file(&environment, &started_in);
        let piped = named
            .filter(|path| disk::is_stream(path))
            .and_then(|path| disk::read_stream(&path, limits::CONFIG_FILE).ok());
        Self {
            piped: piped.map(Arc::from),
            environment,
            started_in,
            loaded: Default::default(),
        }
    }

    /// What the named file gave, if it is a pipe. An engine that is started needs a copy.
    pub fn piped(&self) -> Option<Arc<[u8]>> {
        self.piped.clone()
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
            let config = CliConfig::load(
                &self.environment,
                flavor.dialect(),
                &self.started_in,
                self.piped.as_deref(),
            );
            let digest = Digest::of_value(&config);
            (config, digest)
        })
    }
}
