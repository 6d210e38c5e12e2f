//! What tasks tell the user while they run, and what a root reports at its end.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use crate::model::diagnostic::Diagnostic;
use crate::model::module_version::ModuleVersion;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::source::http::Progress;
use crate::source::signature::Signer;

/// A download is shown for as long as its task holds this.
pub type Transfer = Arc<Progress>;

pub enum Event {
    RootsFound(usize),
    Downloading {
        label: String,
        progress: Weak<Progress>,
    },
    /// The engine takes the terminal, for this reason, or gives it back.
    Prompting(Option<String>),
    RootEnded(Arc<RootReport>),
    /// A warning about the run as a whole.
    Notice(Diagnostic),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Done,
    Unchanged,
    /// It has no configuration.
    Empty,
    Failed,
}

#[derive(Clone)]
pub struct RootReport {
    pub name: String,
    pub status: Status,
    pub changes: Vec<Change>,
    pub diagnostics: Vec<Diagnostic>,
    /// Filled in only for `graph` and `cache key`.
    pub contents: Contents,
}

impl RootReport {
    pub fn new(name: &str, status: Status) -> Self {
        Self {
            name: name.to_owned(),
            status,
            changes: Vec::new(),
            diagnostics: Vec::new(),
            contents: Contents::default(),
        }
    }
}

#[derive(Clone)]
pub enum Change {
    /// `source` is masked.
    Module {
        key: String,
        source: String,
        dir: String,
        from: Option<ModuleVersion>,
        to: Option<ModuleVersion>,
    },
    Provider {
        address: ProviderAddress,
        from: Option<ProviderVersion>,
        to: ProviderVersion,
        signer: Signer,
    },
    Backend(String),
    LockFile,
    Other(String),
}

#[derive(Clone, Default)]
pub struct Contents {
    pub modules: Vec<ModuleUse>,
    pub providers: Vec<(ProviderAddress, ProviderVersion)>,
    pub dependencies: BTreeSet<String>,
}

/// One module in a root's tree. The root itself has the empty key.
#[derive(Clone)]
pub struct ModuleUse {
    pub key: String,
    pub parent: Option<String>,
    /// Masked.
    pub source: String,
    pub version: Option<ModuleVersion>,
    pub dir: String,
    /// Whether it lies in the repository, as opposed to a package.
    pub is_in_repository: bool,
    pub providers: Vec<ProviderAddress>,
}
