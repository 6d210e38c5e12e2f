//! All that differs between operating systems. `unix/` and `windows/` have the same functions, and `unix/` says what
//! each is for. Code above this layer has no `cfg` for a system: where only a value differs, it looks at [`SYSTEM`].

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod not_linux;
mod system;
mod types;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use self::linux::*;
#[cfg(not(target_os = "linux"))]
pub use self::not_linux::*;
pub use self::system::{IS_WINDOWS, SYSTEM, System, system_verifier};
pub use self::types::{FileStatus, Look, RealPath, StopSignal, Stream};
#[cfg(unix)]
pub use self::unix::{children::*, files::*, pipes::*, process::*};
#[cfg(windows)]
pub use self::windows::{children::*, files::*, pipes::*, process::*};
