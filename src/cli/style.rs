//! How the streams are used, by the program's name, its flags and the CI system.

use std::ffi::OsString;
use std::io::IsTerminal;

use super::flags::Arguments;
use crate::command::Invocation;
use crate::config::environment::Environment;
use crate::model::file_name;
use crate::os;
use crate::report::diagnostics::Color;
use crate::report::{Messages, Style};

/// It is needed before the flags are parsed, for an error in them.
pub fn color(environment: &Environment, arguments: &[OsString], stands_in: bool) -> Color {
    let mut own_words = arguments.iter().take_while(|word| *word != "--");
    let is_plain = environment.get("NO_COLOR").is_some()
        || environment.get("TERM") == Some("dumb")
        || !std::io::stderr().is_terminal()
        || (stands_in && !std::io::stdout().is_terminal())
        || own_words.any(|word| word == "-no-color" || word == "--no-color")
        || !os::enable_colors();
    if is_plain {
        Color::Never
    } else {
        Color::Always
    }
}

/// `arguments` is `None` until the flags are parsed.
pub fn style(invocation: &Invocation, arguments: Option<&Arguments>) -> Style {
    let is_on = |flag| arguments.is_some_and(|arguments| arguments.is_on(flag));
    let environment = &invocation.environment;
    let checkout = || match environment.get("GITHUB_WORKSPACE") {
        Some(folder) => file_name::to_path(folder).into_owned(),
        None => invocation.started_in.clone(),
    };
    Style {
        messages: match (invocation.invoked_as, is_on("json")) {
            (None, _) => Messages::Stderr,
            (Some(_), false) => Messages::Stdout,
            (Some(_), true) if is_on("explain") => Messages::Stderr,
            (Some(_), true) => Messages::Nowhere,
        },
        is_quiet: is_on("quiet"),
        annotated_checkout: environment.is_on("GITHUB_ACTIONS").then(checkout),
    }
}
