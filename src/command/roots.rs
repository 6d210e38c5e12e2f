//! `tfinit roots`: the roots that `-recursive` would take.

use super::Invocation;
use crate::init::selection::Selection;
use crate::model::diagnostic::Result;
use crate::model::{redact, slash_path};
use crate::report::print_data;
use crate::task::settings::{Goal, Options};

/// Sorted, and relative to the current folder.
pub fn list(invocation: &Invocation, selection: Selection) -> Result<Vec<String>> {
    let options = Options {
        goal: Goal::ListRoots,
        ..Options::default()
    };
    let (run, (), _) = invocation.run(
        options,
        Selection {
            is_recursive: true,
            ..selection
        },
        |_| (),
        |(), _| (),
    )?;
    let here = std::env::current_dir().unwrap_or_default();
    let relative = |name: &String| {
        if std::path::Path::new(name).is_absolute() {
            slash_path::relative(name.as_ref(), &here)
        } else {
            name.clone()
        }
    };
    let mut names: Vec<_> = run.roots.iter().map(|root| relative(&root.name)).collect();
    names.sort();
    Ok(names)
}

/// As JSON it is one line with an array of strings, which a CI matrix takes as it is.
pub fn run(invocation: &Invocation, selection: Selection, is_json: bool) -> Result<bool> {
    let names = list(invocation, selection)?;
    print_data(&match is_json {
        true => format!("{}\n", serde_json::json!(names)),
        false => names
            .iter()
            .map(|name| redact::printable(name).replace('\n', "\u{fffd}") + "\n")
            .collect(),
    });
    Ok(true)
}
