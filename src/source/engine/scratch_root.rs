//! Asks the engine about a backend, in a folder that holds only the block. In the root it would hash every provider
//! first.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::de::IgnoredAny;
use tempfile::TempDir;

use super::error::EngineError;
use super::identity::Engine;
use crate::config::cli_config::NAMING_VARIABLES;
use crate::format::saved_backend;
use crate::source::child::Children;
use crate::store::disk;

/// If `files` has this name, it stands in for the user's CLI configuration.
pub const CLI_CONFIG: &str = "cli.tfrc";

/// What the folder is to hold. It has the backend's secrets, so it is neither `Debug` nor `Serialize`.
#[derive(Clone, Hash)]
pub struct ScratchRoot {
    pub engine: Engine,
    /// The real root, in which a version manager finds its pins.
    pub root: PathBuf,
    /// By name: the configuration, and copies of the pin files that follow `-chdir`.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The saved backend, for a folder that is to count as initialised.
    pub saved_backend: Option<String>,
    pub is_cloud: bool,
}

impl ScratchRoot {
    /// The engine logs the hash before it finds that the backend is not set up, so this needs no network.
    pub fn block_hash(
        &self,
        children: &Children,
        time_limit: Duration,
    ) -> Result<u64, EngineError> {
        let folder = self.write(children)?;
        let log = folder.path().join("log");
        let mut command = self.command(folder.path(), &["state", "list"])?;
        command.env("TF_LOG", "trace").env("TF_LOG_PATH", &log);
        let output = children.run(&mut command, Some(time_limit))?;

        let logged = std::fs::read_to_string(&log).unwrap_or_default();
        let after_marker = logged.split_once("with hash value ").map(|(_, rest)| rest);
        let hash = after_marker.and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        hash.ok_or(EngineError::BackendUnanswered {
            purpose: "read the backend block",
            said: output.stderr,
        })
    }

    pub fn workspaces(
        &self,
        children: &Children,
        time_limit: Duration,
    ) -> Result<Vec<String>, EngineError> {
        let folder = self.write(children)?;
        let mut command = self.command(folder.path(), &["workspace", "list"])?;
        // A cloud block may take its one workspace from the variable.
        if !self.is_cloud {
            command.env_remove("TF_WORKSPACE");
        }
        let listing = output(
            children,
            &mut command,
            time_limit,
            "list the backend's workspaces",
        )?;
        Ok(workspace_names(&String::from_utf8_lossy(&listing)))
    }

    /// Empty if the workspace has no state.
    pub fn state(
        &self,
        workspace: &str,
        children: &Children,
        time_limit: Duration,
    ) -> Result<Vec<u8>, EngineError> {
        let folder = self.write(children)?;
        let mut command = self.command(folder.path(), &["state", "pull"])?;
        command.env("TF_WORKSPACE", workspace);
        let printed = output(children, &mut command, time_limit, "read the state")?;
        Ok(state_within(&printed).to_vec())
    }

    /// The folder lies outside the cache, and is removed even if tfinit is killed.
    fn write(&self, children: &Children) -> Result<TempDir, EngineError> {
        let folder = children.private_folder()?;
        for (name, content) in &self.files {
            disk::write(&folder.path().join(name), content, 0o600)?;
        }
        if let Some(saved) = &self.saved_backend {
            let data_dir = folder.path().join(".terraform");
            disk::create_folder(&data_dir)?;
            disk::write(&data_dir.join(saved_backend::NAME), saved.as_bytes(), 0o600)?;
        }
        Ok(folder)
    }

    fn command(&self, folder: &Path, arguments: &[&str]) -> Result<Command, EngineError> {
        let mut command = self
            .engine
            .require_binary("ask the backend")?
            .quiet_command();
        if self.engine.is_wrapped {
            command
                .current_dir(&self.root)
                .arg(format!("-chdir={}", folder.display()));
        } else {
            command.current_dir(folder);
        }
        if self.files.contains_key(CLI_CONFIG) {
            command.env(NAMING_VARIABLES[0], folder.join(CLI_CONFIG));
        }
        command.args(arguments).arg("-no-color");
        command.env_remove("TF_DATA_DIR").env("TF_INPUT", "0");
        Ok(command)
    }
}

fn output(
    children: &Children,
    command: &mut Command,
    time_limit: Duration,
    purpose: &'static str,
) -> Result<Vec<u8>, EngineError> {
    let output = children.run(command, Some(time_limit))?;
    match output.succeeded {
        true => Ok(output.stdout),
        false => Err(EngineError::BackendUnanswered {
            purpose,
            said: output.stderr,
        }),
    }
}

fn workspace_names(listing: &str) -> Vec<String> {
    let names = listing
        .lines()
        .filter_map(|line| line.strip_prefix("* ").or(line.strip_prefix("  ")));
    let is_name = |name: &&str| !name.is_empty() && !name.contains(char::is_whitespace);
    names
        .map(str::trim)
        .filter(is_name)
        .map(str::to_owned)
        .collect()
}

/// Leaves out the lines that a CI wrapper puts around the engine's own. What starts like a state and is not whole is
/// kept, so that it is refused and not taken for an empty one.
fn state_within(printed: &[u8]) -> &[u8] {
    const STATE_MEMBERS: [&str; 4] = ["lineage", "serial", "resources", "encrypted_data"];
    let line_starts = memchr::memchr_iter(b'\n', printed).map(|at| at + 1);
    let mut broken: &[u8] = &[];
    for start in [0].into_iter().chain(line_starts) {
        let rest = &printed[start..];
        if !rest.starts_with(b"{") {
            continue;
        }
        let mut objects =
            serde_json::Deserializer::from_slice(rest).into_iter::<BTreeMap<String, IgnoredAny>>();
        match objects.next() {
            Some(Ok(members)) if STATE_MEMBERS.iter().any(|name| members.contains_key(*name)) => {
                return &rest[..objects.byte_offset()];
            }
            Some(Ok(_)) => {}
            _ => broken = rest,
        }
    }
    broken
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrappers_lines_are_left_out() {
        let state = "{\n  \"version\": 4,\n  \"serial\": 1\n}";
        let wrapped = format!(
            "[command]terraform state pull\n{{\"level\":\"info\"}}\n{state}\n::debug::exitcode: 0\n"
        );
        assert_eq!(state_within(wrapped.as_bytes()), state.as_bytes());
        assert_eq!(
            state_within(b"[command]terraform state pull\n::debug::exitcode: 0\n"),
            b""
        );
        assert_eq!(
            state_within(b"note\n{\"serial\": 1, \"reso"),
            b"{\"serial\": 1, \"reso"
        );
        let listing = "[command]terraform\n  took 3 s\n  default\n* prod\n\n::debug::exitcode: 0\n";
        assert_eq!(workspace_names(listing), ["default", "prod"]);
    }
}
