//! What must hold for any input to each parser. The fuzz targets and the property tests share these checks.
//!
//! A check panics on a violation. It tells whether the parser took the input, so that a test can require that too.

mod addresses;
mod constraints;
mod hcl1;
mod lock_file;
mod outline;
mod rendering;
mod zip_stream;

pub use self::addresses::addresses;
pub use self::constraints::constraints;
pub use self::hcl1::{hcl1, hcl1_as_json};
pub use self::lock_file::lock_file;
pub use self::outline::{Taken, outline, syntax_error};
pub use self::zip_stream::{Files, zip_stream};
