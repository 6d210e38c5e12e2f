//! From a command and its flags to its function.

use std::ffi::OsString;

use super::commands::CommandId;
use super::flags::Arguments;
use super::{completions, help, manual, options, request};
use crate::command::run::CommandLine;
use crate::command::{self, Exit, Invocation, Output};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::report::print_data;

/// `command_line` is what followed `--`, for `run`.
pub fn execute(
    invocation: &Invocation,
    id: CommandId,
    arguments: &Arguments,
    command_line: &[OsString],
) -> Result<Exit> {
    let output = request::output(arguments)?;
    output.around(|output| call(invocation, id, arguments, command_line, output))
}

fn call(
    invocation: &Invocation,
    id: CommandId,
    arguments: &Arguments,
    command_line: &[OsString],
    output: &Output,
) -> Result<Exit> {
    let operands = &arguments.operands[..];
    let environment = &invocation.environment;
    let request = |folders: &[String]| request::parse(arguments, folders, environment);
    let across_roots =
        |folders: &[String]| request::parse_recursive(arguments, folders, environment);
    match id {
        CommandId::Init => command::init::run(
            invocation,
            request(operands)?,
            options::init(arguments)?,
            output,
        ),
        CommandId::Run => {
            let line = CommandLine::new(command_line).ok_or_else(help::missing_command_line)?;
            command::run::run(invocation, across_roots(operands)?, &line, output)
        }
        CommandId::Get => command::get::run(invocation, request(operands)?, output),
        CommandId::ModulesLock => {
            command::modules_lock::run(invocation, across_roots(operands)?, output)
        }
        CommandId::ProvidersLock => {
            let (lock, folders) = options::lock(arguments)?;
            command::providers_lock::run(invocation, request(&folders)?, lock, output)
        }
        CommandId::ProvidersMirror => {
            let (mirror, folders) = options::mirror(arguments)?;
            command::providers_mirror::run(invocation, request(folders)?, mirror, output)
        }
        CommandId::Roots => command::roots::run(
            invocation,
            request::selection(arguments, operands)?,
            &command::roots::Options {
                is_json: output.is_json,
                explains: output.explains,
            },
        ),
        CommandId::Graph => command::graph::run(
            invocation,
            across_roots(operands)?,
            &options::graph(arguments)?,
        ),
        CommandId::Check => command::check::run(
            invocation,
            across_roots(operands)?,
            options::check(arguments)?,
        ),
        CommandId::Outdated => {
            let (folders, addresses) = options::folders_and_addresses(arguments);
            command::outdated::run(
                invocation,
                across_roots(&folders)?,
                &addresses,
                output.is_json,
            )
        }
        CommandId::Why => {
            let (address, folders) = options::why(arguments)?;
            command::why::run(invocation, across_roots(folders)?, address, output.is_json)
        }
        CommandId::Clean => command::clean::run(
            invocation,
            across_roots(operands)?,
            &options::clean(arguments),
        ),
        CommandId::CacheDir => command::cache::dir(invocation),
        CommandId::CacheInfo => command::cache::info(invocation, output.is_json),
        CommandId::CacheKey => {
            let selection = request::selection(arguments, operands)?;
            command::cache_key::run(invocation, selection, output.is_json)
        }
        CommandId::CacheExport => {
            let (export, folders) = options::export(arguments)?;
            command::cache_export::run(invocation, across_roots(folders)?, export, output)
        }
        CommandId::CacheImport => {
            let (file, _) = options::archive_operand(arguments, "import")?;
            command::cache_import::run(invocation, file, output.is_json)
        }
        CommandId::CacheVerify => command::cache::verify(invocation),
        CommandId::CachePrune => {
            let rule = options::prune_rule(arguments)?;
            command::cache::prune(invocation, rule, arguments.is_on("dry-run"), output.is_json)
        }
        CommandId::CacheClean => command::cache::clean(invocation),
        CommandId::Bench => bench(arguments),
        CommandId::Demo => {
            let passed_on = arguments.is_on("no-color").then_some("-no-color");
            command::demo::run(operands.first().map(Into::into), passed_on.as_slice())
                .map(Exit::from_success)
        }
        CommandId::Completions => show(&completions::script(
            operands.first().map_or("", String::as_str),
        )?),
        CommandId::Manual => show(&manual::page()),
        CommandId::Version => show(&help::version()),
    }
}

pub fn show(text: &str) -> Result<Exit> {
    print_data(text)?;
    Ok(Exit::Success)
}

fn bench(arguments: &Arguments) -> Result<Exit> {
    let failed = |error| {
        Diagnostic::error("The benchmark failed", error)
            .hint("check that `tfinit init -recursive -backend=false` works there")
    };
    command::bench::run(&options::bench(arguments)?)
        .map(Exit::from_success)
        .map_err(failed)
}
