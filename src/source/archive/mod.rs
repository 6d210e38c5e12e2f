//! Archive formats, and unpacking them into a package.

mod compression;
mod format;
mod save;
pub mod tar;
pub mod zip;
mod zip_stream;

pub use self::format::{Format, SingleCompressedFile};
pub use self::save::save;
pub use self::zip_stream::{Received, receive_zip};
