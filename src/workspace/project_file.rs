//! Finds and reads the project file.

use std::io;
use std::path::{Path, PathBuf};

use super::location::{checkout_of, current_folder};
use crate::config::project::{self, NAME, Project};
use crate::model::diagnostic::Result;
use crate::model::file_error::{FileError, IoContext};
use crate::model::{file_name, limits, slash_path};
use crate::os::{self, RealPath};
use crate::store::disk;

/// What `-config` says.
#[derive(Clone, Default)]
pub enum ProjectFile {
    #[default]
    Nearest,
    Named(PathBuf),
    None,
}

impl ProjectFile {
    pub fn load(&self) -> Result<Project> {
        match self {
            Self::None => Ok(Project::default()),
            Self::Named(path) => read(path, &slash_path::from_native(path)).map_err(|error| {
                if path.is_file() {
                    return error;
                }
                error.hint("name a project file with -config=FILE, or none with -config=")
            }),
            Self::Nearest => {
                let here = current_folder();
                match nearest_to(&here) {
                    Some(path) => read(&path, &slash_path::relative(&path, &here)),
                    None => Ok(Project::default()),
                }
            }
        }
    }

    /// A project file that a run from inside one of the named `folders` would read, and this run has not.
    pub(super) fn passed_over(&self, folders: &[String], loaded: &Project) -> Option<String> {
        if !matches!(self, Self::Nearest) {
            return None;
        }
        let nearest = |folder: &String| {
            let folder = file_name::to_path(folder).real_path().ok()?;
            nearest_to(&folder)
        };
        let mut found = folders.iter().filter_map(nearest);
        let other = found.find(|path| Some(path) != loaded.path.as_ref())?;
        Some(slash_path::relative(&other, &current_folder()))
    }

    /// The file that was loaded, and each place where one would have been taken first, as it may just have been deleted.
    pub(super) fn places(&self, loaded: &Project) -> Vec<PathBuf> {
        let mut places = Vec::new();
        if matches!(self, Self::Nearest) {
            let here = current_folder();
            places.extend(searched(&here).take_while(|path| Some(path) != loaded.path.as_ref()));
        }
        places.extend(loaded.path.clone());
        places
    }
}

fn nearest_to(folder: &Path) -> Option<PathBuf> {
    searched(folder).find(|path| path.symlink_metadata().is_ok())
}

/// Nearest first, up to the top of the git repository. Outside one, folders such as `/tmp` are passed over, since anyone
/// could put a file there that leads this user's states elsewhere.
fn searched(here: &Path) -> impl Iterator<Item = PathBuf> {
    let top = checkout_of(here);
    let is_searched = move |folder: &&Path| match top {
        Some(top) => folder.starts_with(top),
        None => *folder == here || !os::is_public(folder),
    };
    here.ancestors()
        .filter(is_searched)
        .map(|folder| folder.join(NAME))
}

fn read(path: &Path, label: &str) -> Result<Project> {
    let missing = || FileError::new("read", path, io::Error::other("there is no such file"));
    let (bytes, _) = disk::read(path, limits::CONFIG_FILE)?.ok_or_else(missing)?;
    // If the file is a link, patterns start from where the link lies.
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    let folder = folder.real_path().context("open", &folder)?;
    let real = folder.join(path.file_name().unwrap_or_default());
    Ok(project::parse(&bytes, &real, label)?)
}
