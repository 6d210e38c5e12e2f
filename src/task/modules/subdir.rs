//! The subdirectory of a remote source, which may be a glob.

use std::path::{Path, PathBuf};

use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;
use crate::model::slash_path;
use crate::store::observation::{self, Names};

/// The one entry of the package in `folder` that `pattern` matches.
pub fn expand(folder: &Path, pattern: &str) -> Result<String> {
    if !pattern.contains(['*', '?', '[']) {
        return Ok(pattern.to_owned());
    }
    let invalid = |problem: &str| {
        Diagnostic::error(
            "Invalid subdirectory",
            format!("The pattern {pattern:?} {problem}."),
        )
        .hint("it must match exactly one folder of the package")
    };
    let mut matches = vec![".".to_owned()];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        // Braces are ordinary characters to the engines.
        let glob = globset::Glob::new(&part.replace('{', "[{]").replace('}', "[}]"))
            .map_err(|_| invalid("is malformed"))?
            .compile_matcher();
        for parent in std::mem::take(&mut matches)
            .into_iter()
            .filter(|parent| folder.join(parent).is_dir())
        {
            let names = observation::list(&folder.join(&parent), Names::All)?
                .0
                .unwrap_or_default();
            matches.extend(
                names
                    .iter()
                    .filter(|name| glob.is_match(name))
                    .map(|name| slash_path::join(&parent, name)),
            );
        }
        crate::model::limits::ENTRIES.check(matches.len() as u64, pattern)?;
    }
    match matches.len() {
        1 => Ok(matches.remove(0)),
        0 => Err(invalid("matches nothing")),
        _ => Err(invalid("matches more than one entry")),
    }
}

/// The real path of a subdirectory that is about to be copied. A link must not lead the copy out of the package.
pub fn confined(folder: &Path, subdir: &str) -> Result<PathBuf> {
    let real = folder
        .join(slash_path::join(".", subdir))
        .canonicalize()
        .ok();
    let top = folder.canonicalize().context("read", folder)?;
    real.filter(|real| real.starts_with(top) && real.is_dir())
        .ok_or_else(|| {
            Diagnostic::error(
                "Invalid subdirectory",
                format!("The package has no folder {subdir:?} inside it."),
            )
            .hint("check the part of the source after //")
        })
}
