//! Warnings for slips in choosing roots, which would otherwise end in a quiet run that did too little.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::selection::Exclusion;
use crate::config::file_names;
use crate::config::project::Project;
use crate::model::diagnostic::Diagnostic;
use crate::model::engine::Flavor;
use crate::model::spelling::closest;
use crate::model::{file_name, redact, slash_path};
use crate::plan::Root;

/// A hint is not worth a walk through a whole home folder.
const MOST_ENTRIES: usize = 20_000;
const TERRAGRUNT_FILES: [&str; 3] = [
    "terragrunt.hcl",
    "terragrunt.hcl.json",
    "terragrunt.stack.hcl",
];

/// `folders` are the names of those with configuration.
pub(super) fn unused_exclusion(exclusion: &Exclusion, folders: &[&str]) -> Diagnostic {
    let pattern = exclusion.pattern();
    let anywhere = Exclusion::parse(&format!("**/{pattern}")).ok();
    let anywhere = anywhere.filter(|wider| folders.iter().any(|name| wider.covers(name, "")));
    let paths = folders
        .iter()
        .flat_map(|name| slash_path::with_parents(name));
    let meant = anywhere.as_ref().map(Exclusion::pattern);
    let hint = match meant.or_else(|| closest(pattern, paths)) {
        Some(meant) => format!("did you mean -exclude='{meant}'?"),
        None => "a pattern starts from the current folder or from DIR, and only ** crosses folders"
            .to_owned(),
    };
    let detail = format!("-exclude={pattern} matches nothing that has configuration.");
    Diagnostic::warning("Nothing to exclude", detail).hint(hint)
}

pub(super) fn all_excluded_by_project() -> Diagnostic {
    Diagnostic::warning(
        "No roots",
        "The project file's exclude leaves out every root that was found.",
    )
    .hint("`tfinit init DIR` takes such a root all the same, and -config= reads no project file")
}

pub(super) fn unread_project_file(path: &str) -> Diagnostic {
    let path = redact::printable(path);
    let detail =
        format!("{path} does not apply, as the search for it starts from the current folder.");
    Diagnostic::warning("A project file was not read", detail).hint(format!(
        "add -config={path}, or change into its folder with -chdir"
    ))
}

/// For a search from `folders` that has found no root.
pub(super) fn for_no_roots(folders: &[String]) -> Option<Diagnostic> {
    match folders {
        [] => terragrunt_units("."),
        folders => folders.iter().find_map(|folder| terragrunt_units(folder)),
    }
}

/// For a folder that was named as a root, and has no configuration.
pub(super) fn for_empty(root: &Root, project: &Project) -> Option<Diagnostic> {
    let is_of_a_root = |file: &PathBuf| {
        let name = file_name::to_text(file.file_name().unwrap_or_default());
        file.iter().count() > 1
            && file_names::is_configuration(&name, Flavor::OpenTofu.dialect())
            && file.iter().all(|part| part != "modules")
            && !project.exclude.covers(&root.path.join(file))
    };
    let Some(file) = files_below(&root.path).find(is_of_a_root) else {
        return terragrunt_units(&root.name);
    };
    let detail = format!(
        "There is configuration in other folders, such as {}.",
        root.label(&slash_path::from_native(file.parent()?))
    );
    let hint = "add -recursive to take every root below, which `tfinit roots` lists";
    Some(Diagnostic::warning("The roots are further down", detail).hint(hint))
}

fn terragrunt_units(folder: &str) -> Option<Diagnostic> {
    let is_unit = |file: &PathBuf| TERRAGRUNT_FILES.iter().any(|name| file.ends_with(name));
    let file = files_below(&file_name::to_path(folder)).find(is_unit)?;
    let file = slash_path::join(folder, &slash_path::from_native(&file));
    let detail = format!(
        "There is {}, but Terragrunt makes its units' roots only as it runs.",
        redact::printable(&file)
    );
    let hint = "link tfinit under the name terraform or tofu, and give that link to Terragrunt's --tf-path";
    Some(Diagnostic::warning("No roots, only Terragrunt units", detail).hint(hint))
}

/// Relative to `folder`. Hidden and git-ignored ones are left out, as in the search for roots.
fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let walk = WalkBuilder::new(folder)
        .ignore(false)
        .sort_by_file_name(Ord::cmp)
        .build();
    walk.take(MOST_ENTRIES)
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
        .filter_map(move |entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned()))
}
