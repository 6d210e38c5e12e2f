//! The command line's share of the settings.

use serde::Serialize;

use crate::config::root_values::ValueSource;
use crate::scheduler::Refresh;
use crate::store::placement::Placement;

/// The flags that a finished root's state depends on. All of them enter its stamp.
#[derive(Clone, Default, Serialize)]
pub struct RootFlags {
    pub skips_modules: bool,
    pub skips_backend: bool,
    pub backend_config: Vec<String>,
    pub reconfigures: bool,
    pub migrates_state: bool,
    pub keeps_lock_file: bool,
    pub plugin_dirs: Vec<String>,
    pub test_directory: Option<String>,
    pub values: Vec<ValueSource>,
    pub placement: Placement,
    /// Whether a call's folder gets only what the engine can reach. `None` if nobody has said, which means no.
    pub sparse: Option<bool>,
}

impl RootFlags {
    /// The files of `-var-file` and `-backend-config`, as they were typed.
    pub fn named_files(&self) -> impl Iterator<Item = &str> {
        let variable_files = self.values.iter().filter_map(|source| match source {
            ValueSource::File(path) => Some(path),
            _ => None,
        });
        let backend_files = self
            .backend_config
            .iter()
            .filter(|text| !text.contains('='));
        variable_files.chain(backend_files).map(String::as_str)
    }
}

/// The flags that say how this run goes about it. A root that they have finished needs no work without them.
#[derive(Clone, Default)]
pub struct RunOptions {
    pub upgrade: Upgrade,
    pub refresh: Refresh,
    pub backend_access: BackendAccess,
    pub is_offline: bool,
    /// Other platforms' providers enter the store too. Otherwise they are only hashed.
    pub stores_all_platforms: bool,
    pub forbids_input: bool,
    pub migrates_under_json: bool,
    /// tfinit was called by an engine's name, so stderr is for errors only.
    pub stands_in: bool,
    /// Names and values of flags for the engine's own `init`, where work is handed to it.
    pub engine_flags: Vec<(&'static str, String)>,
}

impl RunOptions {
    /// Whether something must be asked that a stamp would answer.
    pub fn overrides_stamps(&self) -> bool {
        self.upgrade != Upgrade::Nothing
            || self.refresh != Refresh::Nothing
            || self.backend_access == BackendAccess::Always
    }
}

#[derive(Clone, Default, PartialEq)]
pub enum Upgrade {
    #[default]
    Nothing,
    Everything,
    /// Providers and module packages, as typed. What a short name means depends on each root's engine.
    Only(Vec<String>),
}

impl Upgrade {
    pub fn names(&self) -> &[String] {
        match self {
            Self::Only(names) => names,
            Self::Nothing | Self::Everything => &[],
        }
    }
}

/// When the engine is asked about a remote backend.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum BackendAccess {
    /// Only if the result depends on the answer.
    #[default]
    WhenNeeded,
    /// `-check-backend`.
    Always,
    /// For a command that only reads the plan.
    Never,
}
