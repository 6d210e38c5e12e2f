//! Which engine each root follows, and its version.

mod choice;
mod identify;
mod pins;

pub use self::choice::{Choice, EngineChooser, OwnEvidence};
pub use self::identify::{Inquiry, identify};
pub use self::pins::PinFile;
