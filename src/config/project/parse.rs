//! From the bytes of a project file to its settings.

use std::path::Path;

use toml::de::DeTable;

use super::engine_name::EngineName;
use super::error::{Located, ProjectError, ProjectFault};
use super::file::{ChangeRules, Project, RootTable};
use super::patterns::{Pattern, Patterns};
use super::table::{CHANGES, CHECK, ROOTS, TOP, Table};
use super::template::Template;
use crate::model::diagnostic::Place;
use crate::model::platform_names::{self, PROCESSORS, SYSTEMS};
use crate::model::provider::Platform;

/// `path` is absolute, with the links in its folder resolved. `label` names the file in messages.
pub fn parse(source: &[u8], path: &Path, label: &str) -> Result<Project, ProjectError> {
    let source = source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source);
    read(source, path).map_err(|Located { offset, fault }| ProjectError {
        fault,
        // The line is left out, as a backend's setting could be a secret.
        place: Box::new(Place::span(label, source, offset..offset).without_snippet()),
    })
}

fn read(source: &[u8], path: &Path) -> Result<Project, Located> {
    let text =
        str::from_utf8(source).map_err(|error| ProjectFault::Encoding.at(error.valid_up_to()))?;
    let document = DeTable::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        ProjectFault::Syntax(error.message().to_owned()).at(offset)
    })?;
    let top = Table::new(document.get_ref(), 0, &TOP)?;
    let changes = top.table("changes", &CHANGES)?;
    let check = top.table("check", &CHECK)?;

    let folder = path.parent().unwrap_or(path);
    let patterns = |table: Table<'_>, key| {
        let patterns = table.list(key, Pattern::parse)?.unwrap_or_default();
        Patterns::new(folder, patterns).map_err(|fault| fault.at(table.offset))
    };
    let mut matches = Vec::new();
    let mut tables = Vec::new();
    for table in top.tables("roots", &ROOTS)? {
        let pattern = table.text("match", Pattern::parse)?;
        matches.push(pattern.ok_or_else(|| ProjectFault::NoMatch.at(table.offset))?);
        tables.push(RootTable {
            engine: table.text("engine", EngineName::parse)?,
            backend_config: table.list("backend-config", Template::parse)?,
            var_files: table.list("var-file", Template::parse)?,
        });
    }
    let mut platforms = top.list("platforms", platform)?.unwrap_or_default();
    platforms.sort();
    platforms.dedup();

    Ok(Project {
        path: Some(path.to_owned()),
        exclude: patterns(top, "exclude")?,
        platforms,
        locks_modules: top.switch("lock-modules")?,
        sparse: top.optional_switch("sparse")?,
        engine: top.text("engine", EngineName::parse)?,
        changes: ChangeRules {
            all: patterns(changes, "all")?,
            ignore: patterns(changes, "ignore")?,
        },
        allows_shared_state: patterns(check, "allow-shared-state")?,
        matches: Patterns::new(folder, matches).map_err(|fault| fault.at(0))?,
        tables,
    })
}

/// A slip here would otherwise show only once some lock file is written.
fn platform(typed: &str) -> Result<Platform, ProjectFault> {
    let is_known = |platform: &Platform| {
        SYSTEMS.contains(&platform.os.as_str()) && PROCESSORS.contains(&platform.arch.as_str())
    };
    Platform::parse(typed)
        .filter(is_known)
        .ok_or_else(|| ProjectFault::Platform {
            typed: typed.to_owned(),
            closest: platform_names::meant_by(typed),
        })
}
