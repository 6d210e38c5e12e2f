//! Help texts and suggestions.

use super::commands::{COMMANDS, CommandSpec};
use super::flag_groups::{Flag, Takes};
use crate::model::diagnostic::Diagnostic;
use crate::model::spelling::closest;

pub const SYNOPSIS: &str = "tfinit [-chdir=DIR] COMMAND [FLAGS]";

pub fn version() -> String {
    format!("tfinit {}\n", env!("CARGO_PKG_VERSION"))
}

pub fn overview() -> String {
    let commands: String = COMMANDS
        .iter()
        .map(|spec| format!("  {:<18}{}\n", spec.name, spec.about))
        .collect();
    format!(
        "{}.\n\nUsage: {SYNOPSIS}\n\nCommands:\n{commands}\n\
         `tfinit COMMAND -help` lists a command's flags. To see it work, run `tfinit demo`.\n",
        env!("CARGO_PKG_DESCRIPTION")
    )
}

pub fn command(spec: &CommandSpec) -> String {
    let (shown, ignored): (Vec<_>, Vec<_>) = spec.flags().partition(|flag| flag.has_effect());
    let width = shown
        .iter()
        .map(|flag| usage(flag).len())
        .max()
        .unwrap_or(0);
    let mut text = format!(
        "{}.\n\nUsage: {}\n\nFlags:\n",
        spec.about,
        format!(
            "tfinit [-chdir=DIR] {} [FLAGS] {}",
            spec.name, spec.operands
        )
        .trim_end()
    );
    text.extend(
        shown
            .iter()
            .map(|flag| format!("  {:<width$}  {}\n", usage(flag), flag.about)),
    );
    if !ignored.is_empty() {
        text += &format!("\n{}\n", ignored_flags(&ignored));
    }
    text
}

pub fn ignored_flags(flags: &[&Flag]) -> String {
    let names: Vec<_> = flags.iter().map(|flag| format!("-{}", flag.name)).collect();
    format!("Accepted, with no effect: {}", names.join(" "))
}

pub fn usage(Flag { name, takes, .. }: &Flag) -> String {
    match takes {
        Takes::Switch => format!("-{name}"),
        Takes::SwitchOff => format!("-{name}=false"),
        Takes::Value(placeholder) => format!("-{name}={placeholder}"),
        Takes::SwitchOrValue(placeholder) => format!("-{name}[={placeholder}]"),
    }
}

pub fn unknown_command(words: &[String]) -> Diagnostic {
    let first = words.first().map_or("", String::as_str);
    let inner: Vec<_> = COMMANDS
        .iter()
        .filter_map(|spec| spec.name.strip_prefix(first)?.strip_prefix(' '))
        .collect();
    if !inner.is_empty() {
        return Diagnostic::error(
            "Unknown command",
            format!("`{first}` is followed by one of: {}.", inner.join(", ")),
        )
        .hint("`tfinit -help` describes them");
    }
    let error = Diagnostic::error(
        "Unknown command",
        format!("tfinit has no command {first:?}."),
    );
    match closest(
        first,
        COMMANDS.iter().filter_map(|spec| spec.words().next()),
    ) {
        Some(known) => error.hint(format!("did you mean `tfinit {known}`?")),
        None => error
            .hint("`tfinit -help` lists the commands; plan, apply and the rest are the engine's"),
    }
}

pub fn missing_command_line() -> Diagnostic {
    Diagnostic::error("No command to run", "`run` needs a command after `--`.")
        .hint("tfinit run -- terraform validate")
}
