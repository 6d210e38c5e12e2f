//! Finds and reads a root's test files.

use crate::config::test_file::{self, TestFile};
use crate::config::{Files, file_names};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::slash_path;
use crate::store::observation::{Names, Seen};
use crate::task::root::Root;
use crate::task::settings::Settings;

/// `names` are those of the root's own folder.
pub fn read(root: &Root, settings: &Settings, names: &[String]) -> Result<Vec<TestFile>> {
    let (dialect, named_folder) = (
        settings.dialect(),
        settings.options.shape.test_directory.as_deref(),
    );
    let folder = slash_path::clean(named_folder.unwrap_or("tests"));
    let in_folder = root.list(&folder, Names::Configuration)?;
    if in_folder.is_none() && folder != "tests" {
        root.report(Diagnostic::warning(
            "Test directory not found",
            format!("There is no folder {folder}."),
        ));
    }
    let paths = |folder: &str, names: &[String]| {
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        file_names::test_files(&names, dialect, folder != ".")
            .into_iter()
            .map(|name| slash_path::join(folder, name))
            .collect::<Vec<_>>()
    };
    let in_folder = paths(
        &folder,
        &in_folder.filter(|_| folder != ".").unwrap_or_default(),
    );
    let read = |path: &String| {
        let file = test_file::parse(path, &root.read(path)?.unwrap_or_default(), dialect)?;
        for (folder, place) in &file.mock_folders {
            if !root.is_folder(&slash_path::clean(folder)) {
                let error = Diagnostic::error(
                    "Mock data not found",
                    format!("There is no folder {folder}."),
                );
                return Err(error
                    .at(place.clone())
                    .hint("correct the mock_provider's source"));
            }
            root.observe(folder, Seen::Folder);
        }
        Ok(file)
    };
    root.gather(paths(".", names).iter().chain(&in_folder).map(read))
}
