//! What a run is for, as far as its report depends on that.

use super::changes::Tense;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunKind {
    /// In one root it ends in the engine's own words, which scripts look for.
    Init,
    DryRun,
    /// `get`, the lock commands and `providers mirror`.
    PartOfInit,
    /// It only reads its roots.
    Export,
    /// The init that `run` begins with. It has no summary, as `run` has its own.
    Preparation,
}

impl RunKind {
    pub(super) fn tense(self) -> Tense {
        match self {
            Self::DryRun => Tense::Planned,
            _ => Tense::Done,
        }
    }
}
