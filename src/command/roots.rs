//! `tfinit roots`: the roots that `-recursive` would take.

use std::path::Path;

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reporting::show_notice;
use crate::model::diagnostic::Result;
use crate::model::{file_name, slash_path};
use crate::os::RealPath;
use crate::report::print_data;
use crate::report::roots::Listing;
use crate::workspace::ListedRoot;
use crate::workspace::selection::Selection;

pub struct Options {
    pub is_json: bool,
    pub explains: bool,
}

pub fn run(invocation: &Invocation, selection: Selection, options: &Options) -> Result<Exit> {
    let workspace = invocation.workspace(RunRequest::listing(selection))?;
    let mut roots = workspace.roots(options.explains, &mut |event| {
        show_notice(invocation, event)
    })?;
    let here = std::env::current_dir().unwrap_or_default();
    for ListedRoot { root, .. } in &mut roots {
        if Path::new(&root.name).is_absolute() {
            root.name = slash_path::relative(&file_name::to_path(&root.name), &here);
        }
    }
    roots.sort_by(|one, other| one.root.name.cmp(&other.root.name));
    let listing = Listing {
        roots: &roots,
        here: &here.real_path().unwrap_or_default(),
        explains: options.explains,
    };
    print_data(match options.is_json {
        true => listing.as_json()?,
        false => listing.as_lines(),
    })?;
    Ok(Exit::Success)
}
