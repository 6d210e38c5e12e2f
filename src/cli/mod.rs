//! From arguments to a command, and from its outcome to an exit status.

mod commands;
mod completions;
mod flags;
mod help;
mod options;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

use self::commands::{COMMANDS, CommandSpec};
use self::flags::Arguments;
use crate::command::{self, Invocation, cache};
use crate::config::environment::Environment;
use crate::init::selection::Selection;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::engine::Flavor;
use crate::model::file_error::IoContext;
use crate::report::diagnostics::{self, Color};
use crate::report::json::JsonReport;
use crate::report::{print_data, print_message};
use crate::task::settings::Goal;

/// The commands that tfinit keeps for itself when it is called by an engine's name.
const STANDS_IN_FOR: [&str; 4] = ["init", "get", "providers lock", "providers mirror"];

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let (program, arguments) = arguments
        .split_first()
        .map_or((Path::new(""), &[][..]), |(program, rest)| {
            (Path::new(program), rest)
        });
    let environment = Environment::capture();
    let is_plain = environment.get("NO_COLOR").is_some()
        || environment.get("TERM") == Some("dumb")
        || !std::io::stderr().is_terminal();
    let mut invocation = Invocation {
        invoked_as: program
            .file_stem()
            .and_then(|name| Flavor::of_command(name.to_str()?)),
        started_in: std::env::current_dir().unwrap_or_default(),
        color: if is_plain
            || arguments
                .iter()
                .any(|word| word == "-no-color" || word == "--no-color")
        {
            Color::Never
        } else {
            Color::Always
        },
        environment,
    };
    let mut wants_json = false;
    dispatch(&mut invocation, arguments, &mut wants_json).unwrap_or_else(|error| {
        if wants_json {
            JsonReport::fail_early(&error)
        } else {
            print_message(diagnostics::render(&error, &[], invocation.color).trim_start())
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
    let is_help = |word: &String| matches!(word.as_str(), "-h" | "-help" | "--help");
    let asks_version = global
        .iter()
        .any(|word| matches!(word.as_str(), "-v" | "-version" | "--version"));
    if invocation.invoked_as.is_some()
        && (asks_version || spec.is_none_or(|spec| !STANDS_IN_FOR.contains(&spec.name)))
    {
        return command::stand_in::run(invocation, arguments);
    }
    if let Some(word) = arguments.iter().find(|word| word.to_str().is_none()) {
        return Err(
            Diagnostic::error("Invalid argument", format!("{word:?} is not UTF-8."))
                .hint("rename it, or change into that folder first"),
        );
    }
    let spec = match spec {
        _ if asks_version => return Ok(show(&help::version())),
        Some(spec) if words.iter().any(is_help) => return Ok(show(&help::command(spec))),
        Some(spec) => spec,
        None if rest.is_empty() || rest[0] == "help" || words.iter().any(is_help) => {
            let topic = rest
                .iter()
                .filter(|word| *word != "help" && !is_help(word))
                .cloned()
                .collect::<Vec<_>>()
                .join(" ");
            print_data(
                &COMMANDS
                    .iter()
                    .find(|spec| spec.name == topic)
                    .map_or_else(help::overview, help::command),
            );
            return Ok(if words.is_empty() {
                ExitCode::FAILURE
            } else {
                ExitCode::SUCCESS
            });
        }
        None => return Err(help::unknown_command(rest)),
    };
    let arguments = Arguments::parse(
        spec,
        &with_defaults(spec, &invocation.environment, &rest[spec.words().count()..])?,
    )?;
    *wants_json = STANDS_IN_FOR.contains(&spec.name) && arguments.is_on("json");
    if arguments.is_on("no-color") {
        invocation.color = Color::Never;
    }
    if let Some(folder) = Arguments::parse(&commands::GLOBAL, global)?.value("chdir") {
        std::env::set_current_dir(folder).context("change into", folder.as_ref())?;
    }
    Ok(if execute(invocation, spec.name, &arguments)? {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn show(text: &str) -> ExitCode {
    print_data(text);
    ExitCode::SUCCESS
}

/// `TF_CLI_ARGS_command` and `TF_CLI_ARGS` go ahead of what was typed, so that typed flags win.
fn with_defaults(
    spec: &CommandSpec,
    environment: &Environment,
    typed: &[String],
) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for name in [
        format!("TF_CLI_ARGS_{}", spec.name.replace(' ', "_")),
        "TF_CLI_ARGS".to_owned(),
    ]
    .iter()
    .filter(|_| STANDS_IN_FOR.contains(&spec.name))
    {
        let unbalanced = || {
            Diagnostic::error("Invalid argument", format!("{name} has an unclosed quote."))
                .hint("quote it as a shell would")
        };
        words.extend(
            shlex::split(environment.get(name).unwrap_or_default()).ok_or_else(unbalanced)?,
        );
    }
    Ok([&words, typed].concat())
}

fn execute(invocation: &Invocation, name: &str, arguments: &Arguments) -> Result<bool> {
    let over_roots = |goal, folders: &[String]| {
        let options = options::for_run(goal, arguments, &invocation.environment)?;
        command::init::run(
            invocation,
            options,
            options::selection(arguments, folders)?,
            &options::output(arguments),
        )
    };
    let (operands, selection) = (&arguments.operands[..], || {
        options::selection(arguments, &arguments.operands)
    });
    match name {
        "init" => over_roots(Goal::Init, operands),
        "get" => over_roots(Goal::GetModules, operands),
        "providers lock" => {
            let (goal, folders) = options::lock_goal(arguments)?;
            over_roots(goal, &folders)
        }
        "providers mirror" => over_roots(
            options::mirror_goal(arguments)?,
            operands.get(1..).unwrap_or_default(),
        ),
        "roots" => command::roots::run(invocation, selection()?, arguments.is_on("json")),
        "graph" => {
            let options = options::for_run(Goal::Describe, arguments, &invocation.environment)?;
            let selection = Selection {
                is_recursive: arguments.switch("recursive").unwrap_or(true),
                ..selection()?
            };
            command::graph::run(
                invocation,
                options,
                selection,
                options::graph_format(arguments)?,
                arguments.is_on("tasks"),
            )
        }
        "cache dir" => cache::run(invocation, cache::Action::Dir),
        "cache info" => cache::run(
            invocation,
            cache::Action::Info {
                is_json: arguments.is_on("json"),
            },
        ),
        "cache key" => cache::run(invocation, cache::Action::Key(selection()?)),
        "cache verify" => cache::run(invocation, cache::Action::Verify),
        "cache prune" => cache::run(
            invocation,
            cache::Action::Prune(options::prune_rule(arguments)?),
        ),
        "cache clean" => cache::run(invocation, cache::Action::Clean),
        "bench" => command::bench::run(&options::bench(arguments)?).map_err(|error| {
            Diagnostic::error("The benchmark failed", error)
                .hint("check that `tfinit init -recursive -backend=false` works there")
        }),
        "demo" => command::demo::run(
            operands.first().map(Into::into),
            arguments
                .is_on("no-color")
                .then_some("-no-color")
                .as_slice(),
        ),
        "completions" => completions::script(operands.first().map_or("", String::as_str))
            .map(|script| print_data(&script))
            .map(|()| true),
        _ => Ok(show(&help::version()) == ExitCode::SUCCESS),
    }
}
