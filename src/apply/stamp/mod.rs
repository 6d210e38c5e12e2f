//! A root's stamp: all that its result depends on, outputs and absences included.
//!
//! It is removed before a root is changed, and written last. `workspace` checks it before any graph is built.

mod file;
mod folder;
mod settings;
mod unsynced;

pub(super) use self::file::remove;
pub use self::file::{Decoded, Stamp};
pub use self::folder::{FolderFacts, FolderStamp};
pub use self::unsynced::Unsynced;
