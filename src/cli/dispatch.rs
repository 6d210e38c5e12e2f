//! Finds the command that the arguments name, and reports an error that ends it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use super::commands::{COMMANDS, CommandId, CommandSpec};
use super::execute::{execute, show};
use super::flags::{self, Arguments};
use super::{help, style};
use crate::command::{self, Exit, Invocation};
use crate::config::environment::Environment;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::engine::Flavor;
use crate::model::file_error::IoContext;
use crate::report::diagnostics::{self, Color};
use crate::report::json::JsonReport;
use crate::report::set_style;

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let program = arguments.first().map_or(Path::new(""), Path::new);
    let arguments = arguments.get(1..).unwrap_or_default();
    let environment = Environment::capture();
    // Windows and macOS start a program by its name in any case.
    let name = program.file_stem().map(OsStr::to_ascii_lowercase);
    let invoked_as = name.and_then(|name| Flavor::of_command(name.to_str()?));
    let mut invocation = Invocation {
        invoked_as,
        started_in: std::env::current_dir().unwrap_or_default(),
        color: style::color(&environment, arguments, invoked_as.is_some()),
        environment,
    };
    set_style(style::style(&invocation, None));
    let mut wants_json = false;
    dispatch(&mut invocation, arguments, &mut wants_json).unwrap_or_else(|error| {
        if !wants_json || JsonReport::fail(&error).is_err() {
            diagnostics::print(&error, invocation.color);
        }
        ExitCode::FAILURE
    })
}

fn dispatch(
    invocation: &mut Invocation,
    arguments: &[OsString],
    wants_json: &mut bool,
) -> Result<ExitCode> {
    let words: Vec<String> = arguments
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let (global, rest) = flags::split_global(&words);
    let spec = COMMANDS
        .iter()
        .find(|spec| spec.words().eq(rest.iter().take(spec.words().count())));
    let asks_version = global
        .iter()
        .any(|word| matches!(word.as_str(), "-v" | "-version" | "--version"));
    let is_own = spec.is_some_and(CommandSpec::replaces_the_engines)
        && !command::stand_in::is_taken_for_engine(invocation);
    if invocation.invoked_as.is_some() && (asks_version || !is_own) {
        return command::stand_in::run(invocation, arguments);
    }
    // Nothing in another program's command line is read, so neither its -help nor its encoding counts.
    let separator = rest.iter().position(|word| word == "--");
    let (rest, command_line) =
        match separator.filter(|_| spec.is_some_and(CommandSpec::takes_command_line)) {
            Some(at) => (&rest[..at], &arguments[global.len() + at + 1..]),
            None => (rest, &[][..]),
        };
    require_utf8(&arguments[..global.len() + rest.len()])?;

    let asks_help = global.iter().chain(rest).any(|word| is_help_flag(word));
    let exit = match spec {
        _ if asks_version => show(&help::version())?,
        Some(spec) if asks_help => show(&help::command(spec))?,
        Some(spec) if spec.takes_command_line() && command_line.is_empty() => {
            return Err(help::missing_command_line());
        }
        Some(spec) => {
            let typed = &rest[spec.words().count()..];
            let arguments =
                Arguments::parse(spec, &with_defaults(spec, &invocation.environment, typed)?)?;
            *wants_json = spec.prints_json_lines() && arguments.is_on("json");
            set_style(style::style(invocation, Some(&arguments)));
            if arguments.is_on("no-color") {
                invocation.color = Color::Never;
            }
            if let Some(folder) = Arguments::parse_global(global)?.value("chdir") {
                std::env::set_current_dir(folder).context("change into", folder.as_ref())?;
            }
            execute(invocation, spec.id, &arguments, command_line)?
        }
        None if asks_help || rest.first().is_none_or(|word| word == "help") => {
            show(&help_on(rest))?;
            Exit::from_success(!words.is_empty())
        }
        None => return Err(help::unknown_command(rest)),
    };
    Ok(exit.into())
}

fn require_utf8(arguments: &[OsString]) -> Result<()> {
    let Some(word) = arguments.iter().find(|word| word.to_str().is_none()) else {
        return Ok(());
    };
    let error = Diagnostic::error("Invalid argument", format!("{word:?} is not UTF-8."));
    Err(error.hint("rename it, or change into that folder first"))
}

fn is_help_flag(word: &str) -> bool {
    matches!(word, "-h" | "-help" | "--help")
}

fn help_on(words: &[String]) -> String {
    let topic: Vec<_> = words
        .iter()
        .map(String::as_str)
        .filter(|word| *word != "help" && !is_help_flag(word))
        .collect();
    let spec = COMMANDS.iter().find(|spec| spec.name == topic.join(" "));
    spec.map_or_else(help::overview, help::command)
}

/// `TF_CLI_ARGS_command` and `TF_CLI_ARGS` go ahead of what was typed, so that typed flags win.
fn with_defaults(
    spec: &CommandSpec,
    environment: &Environment,
    typed: &[String],
) -> Result<Vec<String>> {
    let command = match spec.id {
        // `run` must set a root up as the user's own `init` would.
        CommandId::Run => "init",
        _ if spec.replaces_the_engines() => spec.name,
        _ => return Ok(typed.to_vec()),
    };
    let own_variable = format!("TF_CLI_ARGS_{}", command.replace(' ', "_"));
    let mut words = Vec::new();
    for name in [&own_variable, "TF_CLI_ARGS"] {
        let unbalanced = || {
            Diagnostic::error("Invalid argument", format!("{name} has an unclosed quote."))
                .hint("quote it as a shell would")
        };
        let text = environment.get(name).unwrap_or_default();
        words.extend(shlex::split(text).ok_or_else(unbalanced)?);
    }
    words.extend_from_slice(typed);
    Ok(words)
}
