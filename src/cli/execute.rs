//! From a command's name and flags to its function.

use std::ffi::{OsStr, OsString};

use super::flags::Arguments;
use super::{completions, help, options};
use crate::command::{self, Exit, Invocation};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::report::print_data;

pub fn execute(invocation: &Invocation, name: &str, arguments: &Arguments) -> Result<Exit> {
    let operands = &arguments.operands[..];
    let request = |folders| options::request(arguments, folders, &invocation.environment);
    let across_roots = |folders: &[String]| -> Result<_> {
        let mut request = options::request(arguments, folders, &invocation.environment)?;
        request.selection.is_recursive = !arguments.is_off("recursive");
        Ok(request)
    };
    let output = options::output(arguments)?;
    match name {
        "init" => command::init::run(
            invocation,
            request(operands)?,
            options::init(arguments)?,
            &output,
        ),
        "get" => command::get::run(invocation, request(operands)?, &output),
        "modules lock" => command::modules_lock::run(invocation, across_roots(operands)?, &output),
        "providers lock" => {
            let (lock, folders) = options::lock(arguments)?;
            command::providers_lock::run(invocation, request(&folders)?, lock, &output)
        }
        "providers mirror" => {
            let (mirror, folders) = options::mirror(arguments)?;
            command::providers_mirror::run(invocation, request(folders)?, mirror, &output)
        }
        "roots" => command::roots::run(
            invocation,
            options::selection(arguments, operands)?,
            &command::roots::Options {
                is_json: arguments.is_on("json"),
                explains: arguments.is_on("explain"),
            },
        ),
        "graph" => command::graph::run(
            invocation,
            across_roots(operands)?,
            &options::graph(arguments)?,
        ),
        "check" => command::check::run(
            invocation,
            across_roots(operands)?,
            options::check(arguments)?,
        ),
        "outdated" => {
            let (folders, addresses) = options::folders_and_addresses(arguments);
            command::outdated::run(
                invocation,
                across_roots(&folders)?,
                &addresses,
                output.is_json,
            )
        }
        "why" => {
            let (address, folders) = options::why(arguments)?;
            command::why::run(invocation, across_roots(folders)?, address, output.is_json)
        }
        "clean" => command::clean::run(
            invocation,
            across_roots(operands)?,
            &options::clean(arguments),
        ),
        "cache dir" => command::cache::dir(invocation),
        "cache info" => command::cache::info(invocation, arguments.is_on("json")),
        "cache key" => {
            let selection = options::selection(arguments, operands)?;
            command::cache_key::run(invocation, selection, output.is_json)
        }
        "cache export" => {
            let (export, folders) = options::export(arguments)?;
            command::cache_export::export(invocation, across_roots(folders)?, export, &output)
        }
        "cache import" => {
            let (file, _) = options::archive_operand(arguments, "import")?;
            command::cache_export::import(invocation, file, output.is_json)
        }
        "cache verify" => command::cache::verify(invocation),
        "cache prune" if arguments.is_on("dry-run") => command::cache::preview_prune(
            invocation,
            options::prune_rule(arguments)?,
            output.is_json,
        ),
        "cache prune" => {
            command::cache::prune(invocation, options::prune_rule(arguments)?, output.is_json)
        }
        "cache clean" => command::cache::clean(invocation),
        "bench" => bench(arguments),
        "demo" => {
            let passed_on = arguments.is_on("no-color").then_some("-no-color");
            command::demo::run(operands.first().map(Into::into), passed_on.as_slice())
                .map(Exit::from_success)
        }
        "completions" => show(&completions::script(
            operands.first().map_or("", String::as_str),
        )?),
        _ => show(&help::version()),
    }
}

/// `run`, with the program and the words that followed `--`.
pub fn execute_in_roots(
    invocation: &Invocation,
    arguments: &Arguments,
    program: &OsStr,
    words: &[OsString],
) -> Result<Exit> {
    let mut request = options::request(arguments, &arguments.operands, &invocation.environment)?;
    request.selection.is_recursive = !arguments.is_off("recursive");
    let line = command::run::CommandLine {
        program: program.to_owned(),
        arguments: words.to_vec(),
    };
    command::run::run(invocation, request, &line, &options::output(arguments)?)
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
