//! Finds roots that `TF_DATA_DIR` or a link leads to one data folder, where they would overwrite each other.

use std::collections::HashMap;
use std::path::PathBuf;

use super::candidate::Candidate;
use super::error::WorkspaceError;
use super::links;
use crate::model::file_name;
use crate::plan::settings::DataDir;

/// The real path of each root's folder for modules. Roots that share a data folder share that one too.
pub(super) struct DataFolders<'a>(HashMap<&'a str, PathBuf>);

impl<'a> DataFolders<'a> {
    pub fn of(candidates: impl Iterator<Item = &'a Candidate>, data_dir: &DataDir) -> Self {
        let modules = data_dir.modules();
        let roots = candidates.map(|candidate| &candidate.root);
        Self(
            roots
                .map(|root| {
                    (
                        root.name.as_str(),
                        links::follow_from(&root.path, &file_name::to_path(&modules)).end,
                    )
                })
                .collect(),
        )
    }

    pub fn require_apart(
        &self,
        roots: impl Iterator<Item = &'a Candidate>,
    ) -> Result<(), WorkspaceError> {
        let mut users = HashMap::new();
        for name in roots.map(|candidate| &candidate.root.name) {
            let Some(folder) = self.0.get(name.as_str()) else {
                continue;
            };
            if let Some(other) = users.insert(folder, name) {
                return Err(WorkspaceError::SharedDataFolder {
                    roots: [other.clone(), name.clone()],
                    folder: folder.display().to_string(),
                });
            }
        }
        Ok(())
    }
}
