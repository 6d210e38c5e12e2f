//! Turns parsed flags into each command's typed options.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::flags::{Arguments, invalid};
use crate::command::bench;
use crate::command::init::Output;
use crate::config::cli_config::{Origin, is_mirror_url};
use crate::config::environment::Environment;
use crate::config::root_values::ValueSource;
use crate::init::selection::{Exclusion, Selection, Shard};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::provider::Platform;
use crate::model::slash_path;
use crate::report::graph::Format;
use crate::store::maintenance::PruneRule;
use crate::store::placement::Placement;
use crate::task::settings::{Goal, Options, Shape, Upgrade};

/// What the engine's own `init` needs to hear when a root is handed to it.
const PASSED_TO_ENGINE: [&str; 14] = [
    "backend",
    "cloud",
    "backend-config",
    "reconfigure",
    "migrate-state",
    "force-copy",
    "lock",
    "lock-timeout",
    "ignore-remote-version",
    "lockfile",
    "plugin-dir",
    "test-directory",
    "var",
    "var-file",
];

pub fn for_run(goal: Goal, arguments: &Arguments, environment: &Environment) -> Result<Options> {
    let text = |name| {
        arguments
            .value(name)
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
    };
    let all = |name| arguments.values(name).map(str::to_owned).collect();
    let shape = Shape {
        skips_modules: arguments.is_off("get"),
        skips_backend: arguments.is_off("backend") || arguments.is_off("cloud"),
        backend_config: all("backend-config"),
        reconfigures: arguments.is_on("reconfigure"),
        migrates_state: arguments.is_on("migrate-state") || arguments.is_on("force-copy"),
        keeps_lock_file: arguments.value("lockfile") == Some("readonly"),
        plugin_dirs: all("plugin-dir"),
        test_directory: text("test-directory"),
        values: values(arguments)?,
        placement: placement(arguments.value("link").or(environment.get("TFINIT_LINK")))?,
    };
    arguments.parsed("lock-timeout", |text| {
        if text == "0" {
            Ok(Duration::ZERO)
        } else {
            duration(text)
        }
    })?;
    let passed = arguments
        .flags
        .iter()
        .filter(|(name, _)| PASSED_TO_ENGINE.contains(name));
    let options = Options {
        goal,
        shape,
        upgrade: upgrade(arguments)?,
        from_module: text("from-module"),
        refreshes: arguments.is_on("refresh"),
        checks_backend: arguments.is_on("check-backend"),
        is_offline: arguments
            .switch("offline")
            .unwrap_or_else(|| environment.is_on("TFINIT_OFFLINE")),
        forbids_input: arguments.is_off("input")
            || arguments.is_on("json")
            || matches!(environment.get("TF_INPUT"), Some("0" | "false")),
        migrates_under_json: arguments.is_on("migrate-state") && arguments.is_on("json"),
        is_recursive: arguments.is_on("recursive"),
        jobs: arguments.parsed("jobs", |text| number(text, 1..=1024))?,
        engine_flags: passed
            .map(|(name, value)| format!("-{name}={value}"))
            .collect(),
    };
    let shape = &options.shape;
    let conflicts = [
        (
            shape.migrates_state && shape.reconfigures,
            "-migrate-state (or -force-copy) and -reconfigure",
        ),
        (
            shape.keeps_lock_file && options.upgrade != Upgrade::Nothing,
            "-upgrade and -lockfile=readonly",
        ),
        (
            arguments.switch("backend").is_some() && arguments.switch("cloud").is_some(),
            "-backend and -cloud",
        ),
        (
            options.is_offline && options.refreshes,
            "-offline and -refresh",
        ),
        (
            options.checks_backend && (options.is_offline || shape.skips_backend),
            "-check-backend and -offline or -backend=false",
        ),
        (
            options.from_module.is_some() && options.is_recursive,
            "-from-module and -recursive",
        ),
    ];
    match conflicts.into_iter().find(|(holds, _)| *holds) {
        Some((_, flags)) => Err(conflict(flags)),
        None => Ok(options),
    }
}

fn conflict(flags: &str) -> Diagnostic {
    Diagnostic::error(
        "Conflicting flags",
        format!("{flags} are mutually exclusive."),
    )
    .hint("drop one of them; TF_CLI_ARGS may have added it")
}

fn values(arguments: &Arguments) -> Result<Vec<ValueSource>> {
    let source = |(flag, text): &(&str, String)| match (*flag, text.split_once('=')) {
        ("var-file", _) => Some(Ok(ValueSource::File(text.clone()))),
        ("var", Some((name, text))) => Some(Ok(ValueSource::Flag {
            name: name.to_owned(),
            text: text.to_owned(),
        })),
        ("var", None) => Some(Err(invalid("var", "it must be NAME=VALUE"))),
        _ => None,
    };
    arguments.flags.iter().filter_map(source).collect()
}

fn placement(setting: Option<&str>) -> Result<Placement> {
    match setting {
        None | Some("copy") => Ok(Placement::Copy),
        Some("hardlink") => Ok(Placement::Hardlink),
        Some(_) => Err(invalid("link", "it is copy or hardlink, as is TFINIT_LINK")),
    }
}

fn upgrade(arguments: &Arguments) -> Result<Upgrade> {
    arguments
        .values("upgrade")
        .chain(arguments.values("update"))
        .try_fold(Upgrade::Nothing, |so_far, value| match (so_far, value) {
            (_, "") => Err(invalid("upgrade", "the address is empty")),
            (_, "false") => Ok(Upgrade::Nothing),
            (Upgrade::Everything, _) | (_, "true") => Ok(Upgrade::Everything),
            (Upgrade::Nothing, address) => Ok(Upgrade::Only(vec![address.to_owned()])),
            (Upgrade::Only(earlier), address) => {
                Ok(Upgrade::Only([earlier, vec![address.to_owned()]].concat()))
            }
        })
}

pub fn selection(arguments: &Arguments, folders: &[String]) -> Result<Selection> {
    let exclusion =
        |pattern| Exclusion::parse(pattern).map_err(|problem| invalid("exclude", problem));
    Ok(Selection {
        folders: folders
            .iter()
            .map(|folder| slash_path::clean(&slash_path::from_native(folder.as_ref())))
            .collect(),
        is_recursive: arguments.is_on("recursive"),
        exclusions: arguments
            .values("exclude")
            .map(exclusion)
            .collect::<Result<_>>()?,
        changed_since: arguments.value("changed-since").map(str::to_owned),
        shard: arguments.parsed("shard", Shard::parse)?,
    })
}

pub fn output(arguments: &Arguments) -> Output {
    Output {
        is_json: arguments.is_on("json"),
        explains: arguments.is_on("explain"),
        trace: arguments.value("trace").map(PathBuf::from),
    }
}

fn platforms(arguments: &Arguments) -> Result<Vec<Platform>> {
    let parse = |text| {
        Platform::parse(text).ok_or_else(|| {
            invalid(
                "platform",
                format_args!("{text:?} is not OS_ARCH, such as linux_amd64"),
            )
        })
    };
    let platforms: Vec<_> = arguments
        .values("platform")
        .map(parse)
        .collect::<Result<_>>()?;
    Ok(if platforms.is_empty() {
        vec![Platform::current()]
    } else {
        platforms
    })
}

/// With `-recursive`, an operand that is a folder is one to search. Any other names a provider.
pub fn lock_goal(arguments: &Arguments) -> Result<(Goal, Vec<String>)> {
    let origin = match (arguments.value("fs-mirror"), arguments.value("net-mirror")) {
        (Some(_), Some(_)) => return Err(conflict("-fs-mirror and -net-mirror")),
        (Some(folder), None) => Origin::FilesystemMirror(slash_path::from_native(
            &std::path::absolute(folder).unwrap_or_else(|_| folder.into()),
        )),
        (None, Some(url)) if is_mirror_url(url) => {
            Origin::NetworkMirror(crate::model::secret_url::SecretUrl::new(url))
        }
        (None, Some(_)) => return Err(invalid("net-mirror", "it must be an https URL")),
        (None, None) => Origin::Registry,
    };
    let (folders, providers) = arguments
        .operands
        .iter()
        .cloned()
        .partition(|operand| arguments.is_on("recursive") && Path::new(operand).is_dir());
    Ok((
        Goal::Lock {
            platforms: platforms(arguments)?,
            providers,
            origin,
        },
        folders,
    ))
}

pub fn mirror_goal(arguments: &Arguments) -> Result<Goal> {
    let missing = || {
        Diagnostic::error(
            "No mirror folder",
            "`providers mirror` needs the folder to fill.",
        )
        .hint("tfinit providers mirror MIRROR")
    };
    let folder = arguments.operands.first().ok_or_else(missing)?.into();
    Ok(Goal::Mirror {
        platforms: platforms(arguments)?,
        folder,
        obeys_lock_file: !arguments.is_off("lock-file"),
    })
}

pub fn graph_format(arguments: &Arguments) -> Result<Format> {
    let format = arguments.parsed("format", |text| match text {
        "dot" => Ok(Format::Dot),
        "mermaid" => Ok(Format::Mermaid),
        "json" => Ok(Format::Json),
        _ => Err("it is dot, mermaid or json".to_owned()),
    });
    Ok(format?.unwrap_or_default())
}

pub fn prune_rule(arguments: &Arguments) -> Result<PruneRule> {
    const UNITS: [(&str, f64); 9] = [
        ("", 1.0),
        ("b", 1.0),
        ("kb", 1e3),
        ("mb", 1e6),
        ("gb", 1e9),
        ("tb", 1e12),
        ("k", 1e3),
        ("m", 1e6),
        ("g", 1e9),
    ];
    let size = |text: &str| {
        quantity(&text.to_lowercase(), &UNITS)
            .map(|bytes| bytes as u64)
            .ok_or_else(|| "it is a size, such as 500MB".to_owned())
    };
    let (max_age, max_bytes) = (
        arguments.parsed("max-age", duration)?,
        arguments.parsed("max-size", size)?,
    );
    Ok(PruneRule {
        max_age: max_age.or(max_bytes
            .is_none()
            .then_some(Duration::from_secs(30 * 86_400))),
        max_bytes,
    })
}

pub fn bench(arguments: &Arguments) -> Result<bench::Options> {
    let defaults = bench::Options::default();
    let count = |name, range: std::ops::RangeInclusive<usize>| {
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

fn number(text: &str, range: std::ops::RangeInclusive<usize>) -> Result<usize, String> {
    text.parse()
        .ok()
        .filter(|number| range.contains(number))
        .ok_or_else(|| {
            format!(
                "it is a whole number from {} to {}",
                range.start(),
                range.end()
            )
        })
}

fn duration(text: &str) -> Result<Duration, String> {
    const UNITS: [(&str, f64); 8] = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
        ("d", 86_400.0),
        ("w", 604_800.0),
    ];
    quantity(text, &UNITS)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| "it is a duration, such as 90s or 1h30m".to_owned())
}

/// The sum of one or more numbers, each with its unit.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let (number, rest) = text.split_at(
        text.find(|character| !is_numeric(character))
            .unwrap_or(text.len()),
    );
    let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
    let first = number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1;
    Some(
        first
            + if rest.is_empty() {
                0.0
            } else {
                quantity(rest, units)?
            },
    )
}
