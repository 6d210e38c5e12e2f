//! Finds engines on `PATH`, and never takes tfinit itself for one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::binary::{Binary, CHAIN, is_script};
use super::error::EngineError;
use crate::config::cli_config::CliConfig;
use crate::config::environment::Environment;
use crate::config::project::EngineName;
use crate::model::engine::Flavor;
use crate::os::{self, RealPath};
use crate::store::disk;
use crate::store::observation::Stat;

/// An engine may run another, as through `local-exec`, but not without end.
const LONGEST_CHAIN: usize = 16;

pub struct EngineFinder {
    search_path: Vec<PathBuf>,
    /// Without the relative entries, which may lead into a checkout.
    absolute_search_path: Vec<PathBuf>,
    chain: Arc<[PathBuf]>,
    silenced_variables: Arc<[String]>,
    cli_config: Option<PathBuf>,
    own_program: Option<PathBuf>,
    found: [OnceLock<Option<Binary>>; Flavor::ALL.len()],
}

/// An engine that the user named for the whole run.
#[derive(Clone)]
pub struct NamedEngine {
    /// `None` for a path whose name does not tell. Only asking the program does.
    pub flavor: Option<Flavor>,
    pub binary: Option<Binary>,
}

impl EngineFinder {
    /// Relative entries of `PATH` start from `started_in`.
    pub fn new(environment: &Environment, started_in: &Path) -> Self {
        let paths = |name| {
            environment
                .get(name)
                .into_iter()
                .flat_map(std::env::split_paths)
        };
        let with_prefix = |prefix| {
            environment
                .with_prefix(prefix)
                .map(move |(rest, _)| format!("{prefix}{rest}"))
        };
        Self {
            search_path: paths("PATH")
                .map(|folder| started_in.join(folder))
                .collect(),
            absolute_search_path: paths("PATH").filter(|path| path.is_absolute()).collect(),
            chain: paths(CHAIN).collect(),
            silenced_variables: with_prefix("TF_CLI_ARGS")
                .chain(with_prefix("TF_LOG"))
                .collect(),
            cli_config: CliConfig::named_file(environment, started_in),
            own_program: std::env::current_exe()
                .and_then(|path| path.real_path())
                .ok(),
            found: Default::default(),
        }
    }

    /// What the name of tfinit's link and `TFINIT_ENGINE` ask for, if either does.
    pub fn named(
        &self,
        invoked_as: Option<Flavor>,
        setting: Option<&str>,
        started_in: &Path,
    ) -> Result<Option<NamedEngine>, EngineError> {
        let Some(program) = setting.filter(|name| Flavor::of_command(name).is_none()) else {
            let flavor = invoked_as.or_else(|| Flavor::of_command(setting?));
            return Ok(flavor.map(|flavor| NamedEngine {
                flavor: Some(flavor),
                binary: self.find(flavor).cloned(),
            }));
        };
        let binary = match program.contains(std::path::is_separator) {
            true => self.usable_program(&started_in.join(program)),
            false => self.search(program),
        };
        let binary = binary.ok_or_else(|| EngineError::NotFound(program.to_owned()))?;
        let name = binary
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let by_name = Flavor::ALL
            .into_iter()
            .find(|flavor| name.starts_with(flavor.dialect().command));
        Ok(Some(NamedEngine {
            flavor: by_name.or(invoked_as),
            binary: Some(binary),
        }))
    }

    pub fn find(&self, flavor: Flavor) -> Option<&Binary> {
        let search = || self.search(flavor.dialect().command);
        self.found[flavor as usize].get_or_init(search).as_ref()
    }

    /// For a name that a checkout has chosen.
    pub fn find_for_project(&self, name: &EngineName) -> Option<Binary> {
        self.search_in(&self.absolute_search_path, name.as_str())
    }

    fn search(&self, name: &str) -> Option<Binary> {
        self.search_in(&self.search_path, name)
    }

    fn search_in(&self, folders: &[PathBuf], name: &str) -> Option<Binary> {
        let mut found = folders
            .iter()
            .filter_map(|folder| self.usable_program(&folder.join(name)));
        // A script that has led here once would only lead here again, so a later program is preferred to it.
        let may_lead_back =
            |binary: &Binary| self.chain.contains(&binary.path) && is_script(&binary.path);
        let first = found.next()?;
        if !may_lead_back(&first) {
            return Some(first);
        }
        found.find(|binary| !may_lead_back(binary)).or(Some(first))
    }

    fn usable_program(&self, path: &Path) -> Option<Binary> {
        let mut files = os::program_files(path).into_iter();
        files.find_map(|file| self.usable(file.into()))
    }

    fn usable(&self, path: PathBuf) -> Option<Binary> {
        let metadata = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
        let is_executable = disk::mode_of(&metadata).is_none_or(|mode| mode & 0o111 != 0);
        let is_usable = is_executable
            && self.chain.len() < LONGEST_CHAIN
            && path.real_path().ok() != self.own_program;
        is_usable.then(|| Binary {
            stat: Stat::of(&path, &metadata),
            path,
            chain: self.chain.clone(),
            silenced_variables: self.silenced_variables.clone(),
            cli_config: self.cli_config.clone(),
        })
    }
}
