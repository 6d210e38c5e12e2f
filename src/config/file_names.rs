//! Which files of a folder count, going by their names.

use crate::model::engine::Dialect;

fn is_ignored(name: &str) -> bool {
    name.starts_with('.') || name.ends_with('~') || (name.starts_with('#') && name.ends_with('#'))
}

/// The stem, the index of the extension, and which syntax, if `name` is `STEM EXTENSION (native | .json)`.
fn split<'a>(name: &'a str, extensions: &[&str], native: &str) -> Option<(&'a str, usize, bool)> {
    let (rest, is_json) = name
        .strip_suffix(".json")
        .map(|rest| (rest, true))
        .or(name.strip_suffix(native).map(|rest| (rest, false)))?;
    extensions
        .iter()
        .enumerate()
        .find_map(|(rank, extension)| Some((rest.strip_suffix(extension)?, rank, is_json)))
}

/// Of sorted `names`, those with one of `extensions` that no file with a later extension hides.
fn unhidden<'a>(names: &[&'a str], extensions: &[&str], native: &str) -> Vec<&'a str> {
    let is_shown = |name: &&str| {
        split(name, extensions, native).is_some_and(|(stem, rank, is_json)| {
            let rival = |extension| {
                format!(
                    "{stem}{extension}{}",
                    if is_json { ".json" } else { native }
                )
            };
            extensions[rank + 1..]
                .iter()
                .all(|extension| names.binary_search(&rival(extension).as_str()).is_err())
        })
    };
    names.iter().copied().filter(is_shown).collect()
}

pub fn is_configuration(name: &str, dialect: &Dialect) -> bool {
    !is_ignored(name) && split(name, dialect.config_extensions, "").is_some()
}

pub fn is_override(name: &str, dialect: &Dialect) -> bool {
    split(name, dialect.config_extensions, "")
        .is_some_and(|(stem, ..)| stem == "override" || stem.ends_with("_override"))
}

/// A module's files in the order they apply: overrides last.
pub fn module_files<'a>(sorted_names: &[&'a str], dialect: &Dialect) -> Vec<&'a str> {
    let mut files = unhidden(sorted_names, dialect.config_extensions, "");
    files.retain(|name| !is_ignored(name));
    files.sort_by_key(|name| is_override(name, dialect));
    files
}

pub fn test_files<'a>(
    sorted_names: &[&'a str],
    dialect: &Dialect,
    in_test_folder: bool,
) -> Vec<&'a str> {
    let mut files = unhidden(sorted_names, dialect.test_extensions, ".hcl");
    files.retain(|name| !is_ignored(name) || (in_test_folder && !dialect.skips_hidden_tests));
    files
}

/// The variable files that are read without being named, weakest first.
pub fn variable_files<'a>(sorted_names: &[&'a str]) -> Vec<&'a str> {
    let named = |wanted: fn(&str) -> bool| {
        sorted_names
            .iter()
            .copied()
            .filter(move |name| wanted(name.strip_suffix(".json").unwrap_or(name)))
    };
    named(|name| name == "terraform.tfvars")
        .chain(named(|name| name.ends_with(".auto.tfvars")))
        .collect()
}

/// Whether either engine could take a file of this name for a part of a module.
pub fn may_be_configuration(name: &str) -> bool {
    split(name, &[".tf", ".tofu"], "").is_some()
}

/// Whether either engine could read a file of this name without being told to.
pub fn may_be_read(name: &str) -> bool {
    let bare = name
        .strip_suffix(".json")
        .or(name.strip_suffix(".hcl"))
        .unwrap_or(name);
    [".tf", ".tofu", ".tftest", ".tofutest", ".tfvars"]
        .iter()
        .any(|ending| bare.ends_with(ending))
}
