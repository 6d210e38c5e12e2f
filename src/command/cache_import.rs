//! `tfinit cache import`: verifies what `cache export` wrote, and adds its packages to the cache.

use std::path::Path;
use std::sync::Arc;

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use crate::model::diagnostic::Result;
use crate::query::imported;
use crate::report::archive::{ArchiveReport, Direction};
use crate::source::export_archive::{self, ExportArchiveError};
use crate::workspace::ProjectFile;

pub fn run(invocation: &Invocation, file: &Path, is_json: bool) -> Result<Exit> {
    let archive = Arc::new(export_archive::verify(file)?);
    let mut request = RunRequest::default();
    request.selection.project_file = ProjectFile::None;
    let workspace = invocation.workspace(request)?;
    if workspace.cache.enter()?.is_some() {
        workspace.cache.leave();
        return Err(ExportArchiveError::NotKept(file.to_owned()).into());
    }
    let path = file.to_owned();
    let shared = archive.clone();
    workspace.without_roots(|cx| async move { imported::import(&cx, path, &shared).await })?;
    let report = ArchiveReport {
        direction: Direction::Import,
        file,
        index: &archive.index,
        fingerprint: archive.fingerprint,
    };
    report.print(is_json.then(|| workspace.settings.engines.default_flavor()))?;
    Ok(Exit::Success)
}
