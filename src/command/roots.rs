//! `tfinit roots`: the roots that `-recursive` would take.

use std::path::Path;

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::{file_name, redact, slash_path};
use crate::report::print_data;
use crate::workspace::selection::Selection;

pub fn run(invocation: &Invocation, selection: Selection, is_json: bool) -> Result<Exit> {
    let roots = invocation
        .workspace(RunRequest::listing(selection))?
        .roots()?;
    let here = std::env::current_dir().unwrap_or_default();
    let relative = |name: String| match Path::new(&name).is_absolute() {
        true => slash_path::relative(&file_name::to_path(&name), &here),
        false => name,
    };
    let mut names: Vec<_> = roots.into_iter().map(|root| relative(root.name)).collect();
    names.sort();
    print_data(if is_json {
        as_json(&names)?
    } else {
        as_lines(&names)
    })?;
    Ok(Exit::Success)
}

/// One line with an array of strings, which a CI matrix takes as it is.
fn as_json(names: &[String]) -> Result<Vec<u8>> {
    if let Some(name) = names.iter().find(|name| !file_name::is_utf8(name)) {
        let detail = format!(
            "The name of the root {} is not UTF-8, so JSON cannot hold it.",
            file_name::to_path(name).display()
        );
        return Err(Diagnostic::error("A root cannot be listed", detail)
            .hint("rename the folder, or list the roots without -json"));
    }
    Ok(format!("{}\n", serde_json::json!(names)).into_bytes())
}

/// A name that is not UTF-8 keeps its bytes, so that a shell can use it.
fn as_lines(names: &[String]) -> Vec<u8> {
    let lines: String = names
        .iter()
        .map(|name| redact::printable(name).replace('\n', "\u{fffd}") + "\n")
        .collect();
    file_name::to_bytes(&lines).into_owned()
}
