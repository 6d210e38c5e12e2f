//! Finds and reads a root's test files.

use super::error::ModuleError;
use crate::config::test_file::{self, TestFile};
use crate::config::{Files, file_names};
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::warning::Warning;
use crate::store::observation::Names;

const DEFAULT_FOLDER: &str = "tests";

pub(in crate::plan) fn test_folder(inputs: &Inputs) -> String {
    let named = inputs.flags().test_directory.as_deref();
    slash_path::clean(named.unwrap_or(DEFAULT_FOLDER))
}

/// `own_names` are those in the root's own folder.
pub(super) fn read(
    inputs: &Inputs,
    own_names: &[&str],
    warnings: &mut Vec<Warning>,
) -> Result<Vec<TestFile>, Problems> {
    let dialect = inputs.dialect();
    let own = file_names::test_files(own_names, dialect, false);
    let mut paths: Vec<_> = own.into_iter().map(str::to_owned).collect();

    let folder = test_folder(inputs);
    match inputs.reader.list(&folder, Names::Configuration)? {
        None if folder != DEFAULT_FOLDER => warnings.push(Warning::NoTestDirectory(folder)),
        Some(names) if folder != "." => {
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            let tests = file_names::test_files(&names, dialect, true);
            paths.extend(
                tests
                    .into_iter()
                    .map(|name| slash_path::join(&folder, name)),
            );
        }
        _ => {}
    }
    Problems::gather(paths.iter().map(|path| read_one(inputs, path)))
}

fn read_one(inputs: &Inputs, path: &str) -> Result<TestFile, Problems> {
    let source = inputs.reader.read(path)?.unwrap_or_default();
    let file = test_file::parse(path, &source, inputs.dialect())?;
    for (folder, place) in &file.mock_folders {
        if !inputs.reader.is_folder(&slash_path::clean(folder)) {
            return Err(
                Problems::from(ModuleError::NoMockData(folder.clone())).at(|| place.clone())
            );
        }
    }
    Ok(file)
}
