//! The subdirectory of a remote source, which may be a glob.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};

use crate::model::file_error::IoContext;
use crate::model::{limits, slash_path};
use crate::os::RealPath;
use crate::query::error::{ModuleFetchError, QueryError};
use crate::store::location::Location;
use crate::store::observation::Names;

/// The one entry of the package in `folder` that `pattern` matches.
pub fn expand(folder: &Location, pattern: &str) -> Result<String, QueryError> {
    if !pattern.contains(['*', '?', '[']) {
        return Ok(pattern.to_owned());
    }
    let mut matches = vec![".".to_owned()];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let glob =
            matcher(part).ok_or_else(|| ModuleFetchError::MalformedPattern(pattern.to_owned()))?;
        for parent in std::mem::take(&mut matches) {
            let listed = folder.join(&parent).list(Names::All)?;
            let names = listed.names.unwrap_or_default();
            let matching = names.iter().filter(|name| glob.is_match(name));
            matches.extend(matching.map(|name| slash_path::join(&parent, name)));
        }
        limits::ENTRIES.check(matches.len() as u64, pattern)?;
    }
    match matches.len() {
        1 => Ok(matches.remove(0)),
        0 => Err(ModuleFetchError::PatternMatchesNothing(pattern.to_owned()).into()),
        _ => Err(ModuleFetchError::PatternMatchesMany(pattern.to_owned()).into()),
    }
}

fn matcher(part: &str) -> Option<GlobMatcher> {
    // Braces are ordinary characters to the engines.
    let escaped = part.replace('{', "[{]").replace('}', "[}]");
    Some(Glob::new(&escaped).ok()?.compile_matcher())
}

/// The real path of a subdirectory that is about to be copied. A link must not lead the copy out of the package.
pub fn confined(folder: &Path, subdir: &str) -> Result<PathBuf, QueryError> {
    let top = folder.real_path().context("read", folder)?;
    match folder.join(slash_path::join(".", subdir)).real_path() {
        Ok(real) if real.starts_with(top) && real.is_dir() => Ok(real),
        _ => Err(ModuleFetchError::NoSubdirectory(subdir.to_owned()).into()),
    }
}
