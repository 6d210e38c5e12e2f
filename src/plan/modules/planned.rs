//! The module stage's share of a root plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::config::module::Module;
use crate::format::manifest::Manifest;
use crate::model::diagnostic::Place;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::secret_url::SecretUrl;
use crate::query::modules::ModuleContent;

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
}
