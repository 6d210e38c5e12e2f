//! Reads from a planned module tree what a root depends on: through which calls, and how far behind it is.

mod calls;
mod chains;
mod dependency;
mod locate;
mod requirements;
mod standing;
mod subject;

pub use self::chains::{Chain, Link, chains};
pub use self::dependency::{Dependency, Usage};
pub use self::locate::Location;
pub use self::standing::{Holder, Standing, VersionStatus, standings};
pub use self::subject::Subject;
