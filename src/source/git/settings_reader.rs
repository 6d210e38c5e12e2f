//! Works out git's settings for each clone, with as few runs of `git config` as can be.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::config::{Config, ConfigReader, Section};
use super::error::GitError;
use super::fingerprint::CheckoutSettings;
use super::once_map::OnceMap;
use super::relative_paths;
use super::settings::{ClonePlace, GitSettings};
use crate::config::environment::Environment;
use crate::model::digest::Digest;
use crate::source::child::Children;
use crate::store::Cache;

pub(super) struct SettingsReader {
    children: Arc<Children>,
    cache: Arc<Cache>,
    environment: Environment,
    /// By the folder that git read it from, which matters only for relative names of files.
    configs: OnceMap<PathBuf, Result<Arc<Config>, GitError>>,
    /// By a digest of the sections, since describing them reads files.
    checkouts: OnceMap<Digest, Arc<CheckoutSettings>>,
    common: OnceLock<Result<Option<GitSettings>, GitError>>,
}

impl SettingsReader {
    pub fn new(children: Arc<Children>, cache: Arc<Cache>, environment: &Environment) -> Self {
        Self {
            children,
            cache,
            environment: environment.clone(),
            configs: OnceMap::new(),
            checkouts: OnceMap::new(),
            common: OnceLock::new(),
        }
    }

    pub fn common(&self) -> Result<Option<GitSettings>, GitError> {
        self.common.get_or_init(|| self.read_common()).clone()
    }

    pub fn at(&self, root: &Path, clone_folder: &Path) -> Result<GitSettings, GitError> {
        if let Some(common) = self.common()? {
            return Ok(common);
        }
        let are_files_relative = relative_paths::are_config_files_relative(&self.environment);
        let config = self.config(if are_files_relative {
            root
        } else {
            Path::new(".")
        })?;
        let place = ClonePlace {
            root: root.to_owned(),
            has_own_config: are_files_relative || config.depends_on_folder(),
        };
        Ok(self.settings(config.sections(Some(clone_folder))?, Some(place)))
    }

    fn read_common(&self) -> Result<Option<GitSettings>, GitError> {
        if relative_paths::are_config_files_relative(&self.environment) {
            return Ok(None);
        }
        let config = self.config(Path::new("."))?;
        if config.depends_on_folder() {
            return Ok(None);
        }
        let sections = config.sections(None)?;
        if relative_paths::may_use_working_folder(&sections, &self.environment) {
            return Ok(None);
        }
        Ok(Some(self.settings(sections, None)))
    }

    fn config(&self, folder: &Path) -> Result<Arc<Config>, GitError> {
        let reader = ConfigReader {
            children: &self.children,
            environment: &self.environment,
            folder,
        };
        let read = || reader.read().map(Arc::new);
        self.configs.get_or_init(folder.to_owned(), read)
    }

    fn settings(&self, sections: Vec<Section>, place: Option<ClonePlace>) -> GitSettings {
        let describe = || {
            Arc::new(CheckoutSettings::new(
                &sections,
                &self.environment,
                self.cache.case(),
            ))
        };
        let checkout = self
            .checkouts
            .get_or_init(Digest::of_value(&sections), describe);
        GitSettings::new(sections, checkout, place, &self.environment)
    }
}
