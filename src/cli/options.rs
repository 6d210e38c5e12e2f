//! Turns the flags and operands that are one command's own into its typed options.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::flags::{Arguments, conflict, invalid};
use super::quantities::{duration, number, size};
use crate::command::{bench, cache_export, check, clean, graph, init};
use crate::config::cli_config::{Origin, RepositoryTemplate, is_mirror_url};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::provider::Platform;
use crate::model::secret_url::SecretUrl;
use crate::model::{platform_names, slash_path};
use crate::plan::providers::{LockRequest, MirrorRequest};
use crate::report::graph::Format;
use crate::store::maintenance::PruneRule;

pub fn init(arguments: &Arguments) -> Result<init::Options> {
    let options = init::Options {
        from_module: arguments
            .value("from-module")
            .filter(|text| !text.is_empty())
            .map(SecretUrl::new),
        is_dry_run: arguments.is_on("dry-run"),
        has_detailed_exit_code: arguments.is_on("detailed-exitcode"),
    };
    if options.from_module.is_some() && arguments.is_on("recursive") {
        return Err(conflict("-from-module and -recursive"));
    }
    if options.has_detailed_exit_code && !options.is_dry_run {
        return Err(invalid("detailed-exitcode", "it needs -dry-run"));
    }
    Ok(options)
}

fn typed_platforms(arguments: &Arguments) -> Result<Vec<Platform>> {
    let parse = |text| {
        Platform::parse(text).ok_or_else(|| {
            let error = invalid(
                "platform",
                format_args!("{text:?} is not OS_ARCH, such as linux_amd64"),
            );
            match platform_names::meant_by(text) {
                Some(meant) => error.hint(format!("did you mean -platform={meant}?")),
                None => error,
            }
        })
    };
    arguments.values("platform").map(parse).collect()
}

fn platforms(arguments: &Arguments) -> Result<Vec<Platform>> {
    let platforms = typed_platforms(arguments)?;
    Ok(if platforms.is_empty() {
        vec![Platform::current()]
    } else {
        platforms
    })
}

/// With `-recursive`, an operand that is a folder is one to search. Any other names a provider.
pub fn lock(arguments: &Arguments) -> Result<(LockRequest, Vec<String>)> {
    let origin = lock_origin(arguments)?;
    let (folders, providers) = arguments
        .operands
        .iter()
        .cloned()
        .partition(|operand| arguments.is_on("recursive") && Path::new(operand).is_dir());
    let request = LockRequest {
        platforms: platforms(arguments)?,
        providers,
        allows_unneeded: arguments.is_on("recursive"),
        origin,
    };
    Ok((request, folders))
}

fn lock_origin(arguments: &Arguments) -> Result<Origin> {
    match ["fs-mirror", "net-mirror", "oci-mirror"].map(|flag| arguments.value(flag)) {
        [Some(_), _, Some(_)] => Err(conflict("-fs-mirror and -oci-mirror")),
        [_, Some(_), Some(_)] => Err(conflict("-net-mirror and -oci-mirror")),
        [Some(_), Some(_), None] => Err(conflict("-fs-mirror and -net-mirror")),
        [Some(folder), None, None] => {
            let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
            Ok(Origin::FilesystemMirror(slash_path::from_native(&folder)))
        }
        [None, Some(url), None] if is_mirror_url(url) => {
            Ok(Origin::NetworkMirror(SecretUrl::new(url)))
        }
        [None, Some(_), None] => Err(invalid("net-mirror", "it must be an https URL")),
        [None, None, Some(template)] => RepositoryTemplate::of_flag(template)
            .map(Origin::OciMirror)
            .map_err(|cause| invalid("oci-mirror", cause)),
        [None, None, None] => Ok(Origin::Registry),
    }
}

/// The operands after the first are folders to search.
pub fn mirror(arguments: &Arguments) -> Result<(MirrorRequest, &[String])> {
    let missing = || {
        Diagnostic::error(
            "No mirror folder",
            "`providers mirror` needs the folder to fill.",
        )
        .hint("tfinit providers mirror MIRROR")
    };
    let (folder, folders) = arguments.operands.split_first().ok_or_else(missing)?;
    let request = MirrorRequest {
        platforms: platforms(arguments)?,
        folder: folder.into(),
        obeys_lock_file: !arguments.is_off("lock-file"),
    };
    Ok((request, folders))
}

/// The operands after the first are folders to search.
pub fn export(arguments: &Arguments) -> Result<(cache_export::Options, &[String])> {
    let (file, folders) = archive_operand(arguments, "export")?;
    let options = cache_export::Options {
        file: file.to_owned(),
        platforms: platforms(arguments)?,
    };
    Ok((options, folders))
}

pub fn archive_operand<'a>(
    arguments: &'a Arguments,
    verb: &str,
) -> Result<(&'a Path, &'a [String])> {
    match arguments.operands.split_first() {
        Some((file, rest)) if !file.is_empty() => Ok((Path::new(file), rest)),
        _ => {
            let error =
                Diagnostic::error("No archive", format!("`cache {verb}` needs a file's name."));
            Err(error.hint(format!("tfinit cache {verb} FILE")))
        }
    }
}

pub fn graph(arguments: &Arguments) -> Result<graph::Options> {
    let format = arguments.parsed("format", |text| match text {
        "dot" => Ok(Format::Dot),
        "mermaid" => Ok(Format::Mermaid),
        "json" => Ok(Format::Json),
        _ => Err("it is dot, mermaid or json".to_owned()),
    });
    Ok(graph::Options {
        format: match (format?, arguments.is_on("json")) {
            (None | Some(Format::Json), true) => Format::Json,
            (Some(_), true) => return Err(conflict("-json and another -format")),
            (format, false) => format.unwrap_or_default(),
        },
        shows_tasks: arguments.is_on("tasks"),
    })
}

/// An operand that is a folder is one to search. Any other names a provider or a module package.
pub fn folders_and_addresses(arguments: &Arguments) -> (Vec<String>, Vec<String>) {
    let operands = arguments.operands.iter().cloned();
    operands.partition(|operand| Path::new(operand).is_dir())
}

/// The address, and the folders to search.
pub fn why(arguments: &Arguments) -> Result<(&str, &[String])> {
    match arguments.operands.split_first() {
        Some((address, folders)) if !address.is_empty() => Ok((address, folders)),
        _ => Err(Diagnostic::error(
            "No address",
            "`why` needs a provider, a module package or a folder.",
        )
        .hint("tfinit why hashicorp/aws")),
    }
}

pub fn check(arguments: &Arguments) -> Result<check::Options> {
    Ok(check::Options {
        platforms: typed_platforms(arguments)?,
        is_json: arguments.is_on("json"),
    })
}

pub fn clean(arguments: &Arguments) -> clean::Options {
    clean::Options {
        removes_all: arguments.is_on("all"),
        is_dry_run: arguments.is_on("dry-run"),
        is_json: arguments.is_on("json"),
    }
}

pub fn prune_rule(arguments: &Arguments) -> Result<PruneRule> {
    const DEFAULT_AGE: Duration = Duration::from_secs(30 * 86_400);
    let max_age = arguments.parsed("max-age", duration)?;
    let max_bytes = arguments.parsed("max-size", size)?;
    Ok(PruneRule {
        max_age: max_age.or(max_bytes.is_none().then_some(DEFAULT_AGE)),
        max_bytes,
    })
}

pub fn bench(arguments: &Arguments) -> Result<bench::Options> {
    let defaults = bench::Options::default();
    let count = |name, range: RangeInclusive<usize>| {
        arguments.parsed(name, |text| number(text, range.clone()))
    };
    let amount = |name, least, default| {
        count(name, least..=1_000_000).map(|given| given.map_or(default, |given| given as u64))
    };
    Ok(bench::Options {
        dir: arguments.operands.first().map(PathBuf::from),
        roots: count("roots", 1..=100_000)?.unwrap_or(defaults.roots),
        provider_mb: amount("provider-mb", 0, defaults.provider_mb)?,
        module_files: count("module-files", 1..=100_000)?.unwrap_or(defaults.module_files),
        has_library: arguments.is_on("library"),
        is_sparse: arguments.is_on("sparse"),
        rtt_ms: amount("rtt", 0, defaults.rtt_ms)?,
        mbit: amount("mbit", 0, defaults.mbit)?,
        runs: count("runs", 1..=1000)?.unwrap_or(defaults.runs),
        peers: arguments.value("peers").map(|list| {
            list.split(',')
                .filter(|peer| !["", "none"].contains(peer))
                .map(str::to_owned)
                .collect()
        }),
        jobs: count("jobs", 1..=1024)?.unwrap_or(defaults.jobs),
        json: arguments.is_on("json"),
        html: arguments.value("html").map(PathBuf::from),
    })
}
