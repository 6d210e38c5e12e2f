//! Turns parsed flags into each command's typed options.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::flags::{Arguments, invalid};
use super::quantities::{duration, number, size};
use crate::command::{Output, RunRequest, bench, cache_export, check, clean, graph, init};
use crate::config::cli_config::{Origin, RepositoryTemplate, is_mirror_url};
use crate::config::environment::Environment;
use crate::config::root_values::ValueSource;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::provider::Platform;
use crate::model::secret_url::SecretUrl;
use crate::model::{platform_names, slash_path};
use crate::plan::providers::{LockRequest, MirrorRequest};
use crate::plan::settings::{BackendAccess, RootFlags, RunOptions, Upgrade};
use crate::report::graph::Format;
use crate::scheduler::Refresh;
use crate::store::maintenance::PruneRule;
use crate::store::placement::Placement;
use crate::workspace::ProjectFile;
use crate::workspace::selection::{Exclusion, Selection, Shard};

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

pub fn request(
    arguments: &Arguments,
    folders: &[String],
    environment: &Environment,
) -> Result<RunRequest> {
    let flags = root_flags(arguments, environment)?;
    let options = run_options(arguments, environment)?;
    if flags.migrates_state && flags.reconfigures {
        return Err(conflict("-migrate-state (or -force-copy) and -reconfigure"));
    }
    if flags.keeps_lock_file && options.upgrade != Upgrade::Nothing {
        return Err(conflict("-upgrade and -lockfile=readonly"));
    }
    if arguments.switch("backend").is_some() && arguments.switch("cloud").is_some() {
        return Err(conflict("-backend and -cloud"));
    }
    if options.is_offline && options.refresh == Refresh::Everything {
        return Err(conflict("-offline and -refresh"));
    }
    if options.backend_access == BackendAccess::Always
        && (options.is_offline || flags.skips_backend)
    {
        return Err(conflict("-check-backend and -offline or -backend=false"));
    }
    if options.upgrade == Upgrade::Everything && arguments.value("from-module").is_none() {
        refuse_address_as_folder(folders)?;
    }
    Ok(RunRequest {
        selection: selection(arguments, folders)?,
        flags,
        options,
        jobs: arguments.parsed("jobs", |text| number(text, 1..=1024))?,
    })
}

/// `-upgrade ADDRESS` reads as a switch and a folder, and would upgrade everything in the other folders.
fn refuse_address_as_folder(folders: &[String]) -> Result<()> {
    match folders.iter().find(|folder| !Path::new(folder).exists()) {
        None => Ok(()),
        Some(word) => Err(
            Diagnostic::error("Folder not found", format!("{word} does not exist.")).hint(format!(
                "if it is the address to upgrade, write -upgrade={word}"
            )),
        ),
    }
}

fn root_flags(arguments: &Arguments, environment: &Environment) -> Result<RootFlags> {
    let all = |name| arguments.values(name).map(str::to_owned).collect();
    Ok(RootFlags {
        skips_modules: arguments.is_off("get"),
        skips_backend: arguments.is_off("backend") || arguments.is_off("cloud"),
        backend_config: all("backend-config"),
        reconfigures: arguments.is_on("reconfigure"),
        migrates_state: arguments.is_on("migrate-state") || arguments.is_on("force-copy"),
        keeps_lock_file: arguments.value("lockfile") == Some("readonly"),
        plugin_dirs: all("plugin-dir"),
        test_directory: arguments
            .value("test-directory")
            .filter(|text| !text.is_empty())
            .map(str::to_owned),
        values: values(arguments)?,
        placement: placement(arguments.value("link").or(environment.get("TFINIT_LINK")))?,
        sparse: sparse(arguments, environment)?,
    })
}

fn run_options(arguments: &Arguments, environment: &Environment) -> Result<RunOptions> {
    // Only the engine uses it, but a mistake should show before any work.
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
    Ok(RunOptions {
        upgrade: upgrade(arguments)?,
        refresh: if arguments.is_on("refresh") {
            Refresh::Everything
        } else {
            Refresh::Nothing
        },
        backend_access: if arguments.is_on("check-backend") {
            BackendAccess::Always
        } else {
            BackendAccess::WhenNeeded
        },
        is_offline: arguments
            .switch("offline")
            .unwrap_or_else(|| environment.is_on("TFINIT_OFFLINE")),
        stores_all_platforms: false,
        forbids_input: arguments.is_off("input")
            || arguments.is_on("json")
            || matches!(environment.get("TF_INPUT"), Some("0" | "false")),
        migrates_under_json: arguments.is_on("migrate-state") && arguments.is_on("json"),
        engine_flags: passed.cloned().collect(),
        ..RunOptions::default()
    })
}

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

fn sparse(arguments: &Arguments, environment: &Environment) -> Result<Option<bool>> {
    if arguments.is_on("sparse") || arguments.is_off("sparse") {
        return Ok(Some(arguments.is_on("sparse")));
    }
    let setting = environment
        .get("TFINIT_SPARSE")
        .map(str::to_ascii_lowercase);
    match setting.as_deref() {
        None => Ok(None),
        Some("1" | "true" | "yes" | "on") => Ok(Some(true)),
        Some("0" | "false" | "no" | "off") => Ok(Some(false)),
        Some(_) => Err(invalid("sparse", "TFINIT_SPARSE is 1 or 0")),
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
        |pattern| Exclusion::parse(pattern).map_err(|problem| invalid("exclude", problem.kind()));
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
        project_file: match arguments.value("config") {
            None => ProjectFile::Nearest,
            Some("") => ProjectFile::None,
            Some(path) => ProjectFile::Named(path.into()),
        },
        takes_lone_lock_files: false,
        changed_since: arguments.value("changed-since").map(str::to_owned),
        shard: arguments.parsed("shard", |text| {
            Shard::parse(text).ok_or_else(|| "it must be I/N, with I from 1 to N".to_owned())
        })?,
    })
}

pub fn output(arguments: &Arguments) -> Result<Output> {
    let json_into = arguments.value("json-into").filter(|path| !path.is_empty());
    if json_into.is_some() && arguments.is_on("json") {
        return Err(conflict("-json and -json-into"));
    }
    Ok(Output {
        json_into: json_into.map(PathBuf::from),
        is_json: arguments.is_on("json"),
        explains: arguments.is_on("explain"),
        trace: arguments.value("trace").map(PathBuf::from),
    })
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
    let template = arguments.value("oci-mirror");
    let origin = match (arguments.value("fs-mirror"), arguments.value("net-mirror")) {
        (Some(_), _) if template.is_some() => return Err(conflict("-fs-mirror and -oci-mirror")),
        (_, Some(_)) if template.is_some() => return Err(conflict("-net-mirror and -oci-mirror")),
        (Some(_), Some(_)) => return Err(conflict("-fs-mirror and -net-mirror")),
        (Some(folder), None) => Origin::FilesystemMirror(slash_path::from_native(
            &std::path::absolute(folder).unwrap_or_else(|_| folder.into()),
        )),
        (None, Some(url)) if is_mirror_url(url) => Origin::NetworkMirror(SecretUrl::new(url)),
        (None, Some(_)) => return Err(invalid("net-mirror", "it must be an https URL")),
        (None, None) => match template.map(RepositoryTemplate::of_flag) {
            Some(Ok(template)) => Origin::OciMirror(template),
            Some(Err(cause)) => return Err(invalid("oci-mirror", cause)),
            None => Origin::Registry,
        },
    };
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
