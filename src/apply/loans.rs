//! Finds the roots whose installed packages another root reaches through a link.
//!
//! People link `.terraform/providers` to save space, and the engines link each provider of a `-plugin-dir`. What the
//! lender no longer uses may be just what the borrower does.

use std::collections::BTreeSet;
use std::path::PathBuf;

use walkdir::WalkDir;

use crate::os::RealPath;
use crate::plan::Root;
use crate::plan::settings::DataDir;

/// A provider's link lies at `HOST/NAMESPACE/TYPE/VERSION/PLATFORM`.
const PROVIDER_DEPTH: usize = 5;
const MODULE_DEPTH: usize = 1;

/// Where each link ends, with the name of the root that has it.
#[derive(Default)]
pub struct Loans(BTreeSet<(PathBuf, String)>);

impl Loans {
    pub fn among<'a>(roots: impl IntoIterator<Item = &'a Root>, names: &DataDir) -> Self {
        let mut loans = BTreeSet::new();
        for root in roots {
            for (folder, depth) in [
                (names.providers(), PROVIDER_DEPTH),
                (names.modules(), MODULE_DEPTH),
            ] {
                let folder = root.on_disk(&folder);
                let below = WalkDir::new(&folder).max_depth(depth).into_iter().flatten();
                let links = below.filter(|entry| entry.path_is_symlink());
                let ends = links.map(|link| link.into_path()).chain([folder.clone()]);
                let ends = ends.filter_map(|path| path.real_path().ok());
                loans.extend(ends.map(|end| (end, root.name.clone())));
            }
        }
        Self(loans)
    }

    /// Another root with a link into the modules or providers of `lender`.
    pub fn borrower_of(&self, lender: &Root, names: &DataDir) -> Option<&str> {
        [names.providers(), names.modules()]
            .iter()
            .map(|folder| lender.on_disk(folder))
            // Nothing is removed behind a link.
            .filter(|folder| !folder.is_symlink())
            .filter_map(|folder| folder.real_path().ok())
            .find_map(|folder| {
                self.0
                    .range((folder.clone(), String::new())..)
                    .take_while(|(end, _)| end.starts_with(&folder))
                    .map(|(_, borrower)| borrower.as_str())
                    .find(|borrower| *borrower != lender.name)
            })
    }
}
