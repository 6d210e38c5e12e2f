//! The one way to a root's files, variables and flags. It notes all that was read.

mod folder;
mod reads;
mod root_reader;
mod shared;

pub use self::folder::ParsedFolder;
pub use self::reads::{Presence, Reads};
pub use self::root_reader::Reader;
pub use self::shared::SharedReads;
