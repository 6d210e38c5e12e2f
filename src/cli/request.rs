//! Turns the flags that all commands about roots share into a `RunRequest`, a `Selection` and an `Output`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::flags::{Arguments, conflict, invalid};
use super::quantities::{duration, number};
use crate::command::{Output, RunRequest};
use crate::config::environment::Environment;
use crate::config::root_values::ValueSource;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::slash_path;
use crate::plan::settings::{BackendAccess, RootFlags, RunOptions, Upgrade};
use crate::report::DataFile;
use crate::scheduler::Refresh;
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

pub fn parse(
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

/// For a command that takes every root below its folders unless `-recursive=false` is given.
pub fn parse_recursive(
    arguments: &Arguments,
    folders: &[String],
    environment: &Environment,
) -> Result<RunRequest> {
    let mut request = parse(arguments, folders, environment)?;
    request.selection.is_recursive = !arguments.is_off("recursive");
    Ok(request)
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
    if let Some(is_on) = arguments.switch("sparse") {
        return Ok(Some(is_on));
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
        json_into: json_into
            .map(|path| DataFile::create(path.as_ref()))
            .transpose()?,
        is_json: arguments.is_on("json"),
        explains: arguments.is_on("explain"),
        trace: arguments.value("trace").map(PathBuf::from),
    })
}
