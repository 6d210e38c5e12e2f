//! `tfinit roots`: the list of roots, as lines or as JSON.

use std::path::Path;

use serde_json::{Value, json};

use super::wording::one_line;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::{file_name, slash_path};
use crate::workspace::{ListedRoot, ReachingChange, RootReason, Route};

pub struct Listing<'a> {
    pub roots: &'a [ListedRoot],
    /// With links resolved, as the paths of changes are.
    pub here: &'a Path,
    pub explains: bool,
}

impl Listing<'_> {
    /// One line with an array, which a CI matrix takes as it is.
    pub fn as_json(&self) -> Result<Vec<u8>> {
        let mut names = self.roots.iter().map(|listed| &listed.root.name);
        if let Some(name) = names.find(|name| !file_name::is_utf8(name)) {
            let detail = format!(
                "The name of the root {} is not UTF-8, so JSON cannot hold it.",
                file_name::to_path(name).display()
            );
            return Err(Diagnostic::error("A root cannot be listed", detail)
                .hint("rename the folder, or list the roots without -json"));
        }
        let item = |listed: &ListedRoot| {
            if !self.explains {
                return json!(listed.root.name);
            }
            let change = listed.change.as_ref().map(|change| {
                let path = self.path_of(change);
                json!({ "path": file_name::to_path(&path).to_string_lossy(), "route": change.route })
            });
            json!({ "root": listed.root.name, "reasons": listed.reasons, "change": change })
        };
        let items: Value = self.roots.iter().map(item).collect();
        Ok(format!("{items}\n").into_bytes())
    }

    /// A name that is not UTF-8 keeps its bytes, so that a shell can use it.
    pub fn as_lines(&self) -> Vec<u8> {
        let line = |listed: &ListedRoot| {
            let mut text = listed.root.name.clone();
            if self.explains {
                text += &format!(": {}", self.explanation(listed));
            }
            one_line(&text) + "\n"
        };
        let lines: String = self.roots.iter().map(line).collect();
        file_name::to_bytes(&lines).into_owned()
    }

    fn explanation(&self, listed: &ListedRoot) -> String {
        let reasons = listed.reasons.iter().map(|reason| match reason {
            RootReason::Backend => "it has a backend",
            RootReason::LockFile => "it has a lock file",
            RootReason::NotCalled => "no module calls it",
        });
        let reasons = Vec::from_iter(reasons).join(", and ");
        let Some(change) = &listed.change else {
            return reasons;
        };
        let what = match change.route {
            Route::Read => "changed",
            Route::ProjectFile => "changed, and the project file reaches every root",
            Route::All => "changed, and [changes] all makes it reach every root",
            Route::InDoubt => "changed, and what this root reads cannot be told",
            Route::NotCompared => "lies in a checkout that git cannot compare",
        };
        format!("{reasons}; {} {what}", self.path_of(change))
    }

    fn path_of(&self, change: &ReachingChange) -> String {
        slash_path::relative(&change.path, self.here)
    }
}
