//! What `check` finds in a root that init would get through.

mod finding;
mod lock_changes;
mod platforms;
mod stage;

pub use self::finding::FindingKind;
pub use self::stage::findings;
