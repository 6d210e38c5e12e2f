//! Picks the one login that is tried for a repository.

use std::path::{Path, PathBuf};

use super::error::{DockerFileFault, OciError};
use crate::config::cli_config::{OciCredentials, OciLogin};
use crate::config::environment::Environment;
use crate::format::docker_config::{DockerConfig, decode_auth};
use crate::model::limits;
use crate::model::oci_address::{OciRepository, OciScope};
use crate::os;
use crate::store::disk;

const ANY_HOST: usize = 0;

pub(super) struct Candidate {
    pub login: OciLogin,
    /// Where it was found, for messages.
    pub found_in: String,
    specificity: usize,
}

/// The most specific one, and of equals the first.
pub(super) fn choose(
    repository: &OciRepository,
    config: &OciCredentials,
    environment: &Environment,
) -> Result<Option<Candidate>, OciError> {
    let mut candidates = Vec::new();
    for (scope, login) in &config.blocks {
        candidates.extend(scope.specificity(repository).map(|specificity| Candidate {
            login: login.clone(),
            found_in: "an oci_credentials block".to_owned(),
            specificity,
        }));
    }
    let defaults = config.defaults.clone().unwrap_or_default();
    candidates.extend(defaults.helper.map(|name| Candidate {
        login: OciLogin::Helper(name),
        found_in: "the oci_default_credentials block".to_owned(),
        specificity: ANY_HOST,
    }));
    let files = match defaults.docker_files {
        Some(named) => read_named(named)?,
        // In OpenTofu, one faulty file hides them all.
        None => read_usual(environment).unwrap_or_default(),
    };
    for (path, file) in &files {
        candidates.extend(candidates_in(path, file, repository)?);
    }
    let last_first = candidates.into_iter().rev();
    Ok(last_first.max_by_key(|candidate| candidate.specificity))
}

fn candidates_in(
    path: &Path,
    file: &DockerConfig,
    repository: &OciRepository,
) -> Result<Vec<Candidate>, OciError> {
    let candidate = |login, specificity| Candidate {
        login,
        found_in: path.display().to_string(),
        specificity,
    };
    let helper = |name: &str| OciLogin::Helper(name.to_owned());
    let mut candidates = Vec::new();
    for (key, auth) in file.auths() {
        let scope = OciScope::parse(key).ok();
        if let Some(specificity) = scope.and_then(|scope| scope.specificity(repository)) {
            let invalid = || fault_in(path, DockerFileFault::InvalidAuth(key.to_owned()));
            let (user, password) = decode_auth(auth).ok_or_else(invalid)?;
            candidates.push(candidate(
                OciLogin::Password { user, password },
                specificity,
            ));
        }
    }
    for (host, name) in file.helpers() {
        let scope = OciScope::parse(host).ok().filter(OciScope::is_whole_host);
        if let Some(specificity) = scope.and_then(|scope| scope.specificity(repository)) {
            candidates.push(candidate(helper(name), specificity));
        }
    }
    candidates.extend(file.store().map(|name| candidate(helper(name), ANY_HOST)));
    Ok(candidates)
}

fn read_named(paths: Vec<PathBuf>) -> Result<Vec<(PathBuf, DockerConfig)>, OciError> {
    let required = |path: PathBuf| match read(&path)? {
        Some(file) => Ok((path, file)),
        None => Err(fault_in(&path, DockerFileFault::Missing)),
    };
    paths.into_iter().map(required).collect()
}

fn read_usual(environment: &Environment) -> Result<Vec<(PathBuf, DockerConfig)>, OciError> {
    let in_home = |name: &str| Some(environment.home()?.join(name));
    let first_base = match os::SYSTEM {
        os::System::MacOs | os::System::Windows => in_home(".config"),
        os::System::Linux => environment.get("XDG_RUNTIME_DIR").map(PathBuf::from),
    };
    let bases = [first_base, environment.xdg("XDG_CONFIG_HOME", ".config")];
    let of_containers = bases.map(|base| Some(base?.join("containers").join("auth.json")));
    let of_docker = [".docker/config.json", ".dockercfg"].map(in_home);

    let mut files = Vec::new();
    for path in of_containers.into_iter().chain(of_docker).flatten() {
        files.extend(read(&path)?.map(|file| (path, file)));
    }
    Ok(files)
}

fn read(path: &Path) -> Result<Option<DockerConfig>, OciError> {
    let Some((source, _)) = disk::read(path, limits::CONFIG_FILE)? else {
        return Ok(None);
    };
    match DockerConfig::parse(&source) {
        Ok(file) => Ok(Some(file)),
        Err(malformed) => Err(fault_in(path, DockerFileFault::Malformed(malformed.line))),
    }
}

fn fault_in(path: &Path, fault: DockerFileFault) -> OciError {
    let path = path.to_owned();
    OciError::DockerFile { path, fault }
}
