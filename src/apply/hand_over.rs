//! Runs the engine's own `init` in a root, once all that tfinit can install for it is in place.
//!
//! tfinit never stops it, not even by dying: a migration must not be cut off halfway.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::error::ApplyError;
use crate::config::cli_config::NAMING_VARIABLES;
use crate::model::file_error::IoContext;
use crate::plan::RootPlan;
use crate::plan::backend::HandOver;
use crate::plan::settings::{Settings, Upgrade};
use crate::query::Means;
use crate::source::engine::Engine;
use crate::store::disk;

/// How many engines run at once without a terminal. Each is a large process that hashes every provider.
const AT_ONCE: usize = 4;

pub(super) fn run(
    means: &Means,
    plan: &RootPlan,
    engine: &Engine,
    settings: &Settings,
    purpose: HandOver,
) -> Result<(), ApplyError> {
    let options = &settings.options;

    let binary = engine.require_binary(purpose.purpose())?;
    let mut command = binary.quiet_command();
    command
        .arg("init")
        .args(scope_flags(plan, settings, purpose))
        .arg("-no-color")
        .current_dir(&plan.root.path);
    let mut copies_of_pipes = add_flags(&mut command, means, plan, settings)?;
    if let Some(bytes) = settings.cli_configs.piped() {
        let folder = means.children.private_folder()?;
        command.env(
            NAMING_VARIABLES[0],
            write_private(&folder, "cli.tfrc".as_ref(), &bytes)?,
        );
        copies_of_pipes.push(folder);
    }

    let (status, said) = if options.forbids_input {
        let _slot = means.engine_slots.take("the engine's init", AT_ONCE);
        let output = command
            .arg("-input=false")
            .stdin(Stdio::null())
            .output()
            .context("run", &binary.path)?;
        (
            output.status,
            Some(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        )
    } else {
        let reason = format!(
            "{}: handing over to the engine, to {}",
            plan.root.label("."),
            purpose.purpose()
        );
        let _terminal = means.children.take_terminal(reason);
        if !options.stands_in {
            command.stdout(std::io::stderr());
        }
        (command.status().context("run", &binary.path)?, None)
    };
    match status.success() {
        true => Ok(()),
        false => Err(ApplyError::EngineFailed { purpose, said }),
    }
}

/// How much is left for the engine to do.
fn scope_flags(plan: &RootPlan, settings: &Settings, purpose: HandOver) -> Vec<&'static str> {
    if !purpose.is_of_whole_root() {
        return vec!["-get=false"];
    }
    let upgrades = settings.options.upgrade == Upgrade::Everything;
    // Under -upgrade the engine would fetch again what tfinit has just installed, past any module lock.
    let keeps_modules = settings.flags.skips_modules || (upgrades && plan.installation.is_some());
    let flags = [
        keeps_modules.then_some("-get=false"),
        upgrades.then_some("-upgrade"),
    ];
    flags.into_iter().flatten().collect()
}

fn write_private(folder: &TempDir, name: &OsStr, bytes: &[u8]) -> Result<PathBuf, ApplyError> {
    let file = folder.path().join(name);
    disk::write(&file, bytes, 0o600)?;
    Ok(file)
}

/// A pipe has given its bytes to tfinit, so the engine gets them in a private file. The result keeps those files.
fn add_flags(
    command: &mut Command,
    means: &Means,
    plan: &RootPlan,
    settings: &Settings,
) -> Result<Vec<TempDir>, ApplyError> {
    let mut folders = Vec::new();
    for (name, value) in &settings.engine_flags_of(&plan.root) {
        let names_a_file = ["backend-config", "var-file"].contains(name);
        let Some(bytes) = plan.reads.streams.get(value).filter(|_| names_a_file) else {
            command.arg(format!("-{name}={value}"));
            continue;
        };
        let folder = means.children.private_folder()?;
        // The name tells the engine the syntax.
        let file = write_private(
            &folder,
            Path::new(value).file_name().unwrap_or(name.as_ref()),
            bytes,
        )?;
        command.arg(format!("-{name}={}", file.display()));
        folders.push(folder);
    }
    Ok(folders)
}
