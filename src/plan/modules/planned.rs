//! The module stage's share of a root plan.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;
use std::path::Path;
use std::sync::Arc;

use crate::config::module::Module;
use crate::format::manifest::Manifest;
use crate::model::diagnostic::Place;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::secret_url::SecretUrl;
use crate::query::modules::ModuleContent;
use crate::store::portion::Portion;

/// One module in a root's tree.
pub struct PlannedModule {
    /// Empty for the root.
    pub key: String,
    /// The caller's key, and the source that it gave. `None` for the root.
    pub call: Option<(String, ModuleSource)>,
    pub version: Option<ModuleVersion>,
    /// The call's `version`.
    pub constraints: Option<ModuleConstraints>,
    /// Where a test calls it. Other calls are in their callers' summaries.
    pub test_place: Option<Place>,
    pub dir: String,
    /// Whether it lies in the repository, as opposed to a package.
    pub is_in_repository: bool,
    pub module: Arc<Module>,
    pub unfollowed_calls: Vec<UnfollowedCall>,
}

/// A call that a plan of the repository alone does not follow.
pub enum UnfollowedCall {
    /// The source and the version as they were written.
    Package {
        source: SecretUrl,
        version: Option<String>,
    },
    /// The call of this name needs a value that the command was not given, or is invalid.
    Unknown(String),
}

/// What the modules' folder should hold.
pub struct ModuleInstallation {
    /// The manifest as it was found.
    pub earlier: Manifest,
    pub manifest: Manifest,
    /// The keys that get a package. All others keep what they have.
    pub packages: BTreeMap<String, ModuleContent>,
    /// Keys that now name a local folder, so that a package which they once had must go.
    pub vacated: BTreeSet<String>,
    /// Keys of calls that are gone, whose folder passes to a key that differs only in case.
    pub displaced: BTreeSet<String>,
    /// Which files each of `packages` gets, unless it is linked.
    pub portions: BTreeMap<String, Portion>,
    /// Sparse copies that stay, and get what they lack of these files.
    pub fillings: BTreeMap<String, Portion>,
    pub copied: CopyTally,
}

/// What a call's folder is to be.
#[derive(Clone, Copy)]
pub enum FolderContent<'a> {
    Copy(&'a Portion),
    Link(&'a Path),
}

/// Files and folders in whole copies, where nobody has chosen for or against sparse ones.
#[derive(Clone, Copy, Default)]
pub struct CopyTally {
    pub all: usize,
    /// Those that the engine can reach.
    pub needed: usize,
}

impl ModuleInstallation {
    /// Each of `packages` with its key.
    pub fn contents(&self) -> impl Iterator<Item = (&String, FolderContent<'_>)> {
        self.packages.iter().filter_map(|(key, content)| {
            let content = match content {
                ModuleContent::Stored { .. } => FolderContent::Copy(self.portions.get(key)?),
                ModuleContent::Linked(folder) => FolderContent::Link(folder),
            };
            Some((key, content))
        })
    }
}

impl AddAssign for CopyTally {
    fn add_assign(&mut self, other: Self) {
        self.all += other.all;
        self.needed += other.needed;
    }
}
