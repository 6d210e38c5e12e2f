//! What a run tells the user while it works, and what a root reports at its end.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use crossbeam_channel::Sender;

use crate::apply::Change;
use crate::model::diagnostic::Diagnostic;
use crate::plan::modules::CopyTally;
use crate::source::engine::Engine;
use crate::source::http::{Progress, Wait};

pub enum Event {
    RootsFound(usize),
    /// It precedes all else that is said of a root which is planned.
    EngineKnown(Engine),
    Downloading {
        label: String,
        progress: Weak<Progress>,
    },
    Waiting(Wait),
    /// A child takes the terminal for this reason, or gives it back. It goes on once `heard` has been dropped.
    Prompting {
        reason: Option<String>,
        heard: Sender<()>,
    },
    RootEnded(Arc<RootReport>),
    /// A warning about the run as a whole.
    Notice(Diagnostic),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// It had steps.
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
    /// `None` if it could not be told.
    pub engine: Option<Engine>,
    pub changes: Vec<Change>,
    pub diagnostics: Vec<Diagnostic>,
    /// The `-upgrade=ADDRESS` values that had a use here.
    pub upgraded: BTreeSet<String>,
    /// The addresses that `-upgrade=ADDRESS` could name here. It is empty without that flag.
    pub upgradable: BTreeSet<String>,
    pub copied: CopyTally,
}

impl RootReport {
    pub(super) fn new(name: &str, status: Status) -> Self {
        Self {
            name: name.to_owned(),
            status,
            engine: None,
            changes: Vec::new(),
            diagnostics: Vec::new(),
            upgraded: BTreeSet::new(),
            upgradable: BTreeSet::new(),
            copied: CopyTally::default(),
        }
    }
}
