//! A fast, parallel, cached replacement for `terraform init` and `tofu init`.
//!
//! The product is the `tfinit` program, and its commands are the interface. The library offers only [`run`].

mod apply;
mod cli;
mod command;
mod config;
mod format;
mod model;
mod os;
mod plan;
mod query;
mod report;
mod sample;
mod scheduler;
mod source;
mod store;
mod workspace;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

/// Runs the `tfinit` command line. The first argument is the program's name, as in [`std::env::args_os`].
///
/// It acts as a whole program does: it reads the environment, prints to stdout and stderr, changes the current
/// folder for `-chdir`, and, if the name is `terraform` or `tofu`, may replace the process with that engine.
///
/// ```
/// assert_eq!(tfinit::run(["tfinit", "version"]), std::process::ExitCode::SUCCESS);
/// ```
pub fn run(
    arguments: impl IntoIterator<Item = impl Into<std::ffi::OsString>>,
) -> std::process::ExitCode {
    let arguments = arguments.into_iter().map(Into::into).collect();
    os::run_program(|| cli::run(arguments))
}
