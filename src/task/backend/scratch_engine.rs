//! Asks the engine about a backend, in a folder that holds only the block. In the root it would hash every provider first.

use std::process::Command;

use serde::Serialize;
use serde_json::json;
use tempfile::TempDir;

use super::Active;
use crate::config::backend::Schema;
use crate::format::saved_backend::{self, SavedBackend};
use crate::format::state::StateSummary;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::Digest;
use crate::model::engine::Flavor;
use crate::model::slash_path;
use crate::model::value::Value;
use crate::scheduler::Pool;
use crate::scheduler::action_cache::Action;
use crate::source::engine::Engine;
use crate::store::disk;
use crate::task::Context;
use crate::task::root::Root;

pub(super) struct ScratchRoot<'a> {
    cx: &'a Context,
    /// It holds the backend's secrets, so it lies outside the cache.
    folder: TempDir,
    is_cloud: bool,
}

#[derive(Serialize)]
struct BlockHash<'a> {
    engine: &'a Engine,
    block: Digest,
}

impl Action for BlockHash<'_> {
    type Answer = u64;
    const NAME: &'static str = "backend hash 1";
}

impl<'a> ScratchRoot<'a> {
    /// A root that is set up for `backend`.
    pub async fn new(cx: &'a Context, root: &Root, backend: &Active) -> Result<Self> {
        cx.patience.require_network("the backend")?;
        root.ledger().is_volatile = true;
        // Relative paths, such as those of credentials files, would not survive the move.
        let mut settings = backend.settings.clone();
        for (_, value) in settings.iter_mut().filter(|(name, _)| {
            ["file", "path", "credentials"]
                .iter()
                .any(|word| name.contains(word))
        }) {
            for item in if let Value::List(items) = value {
                &mut items[..]
            } else {
                std::slice::from_mut(value)
            } {
                if let Some(file) = item
                    .as_text()
                    .map(|text| root.path.join(text))
                    .filter(|file| file.is_file())
                {
                    *item = Value::String(slash_path::from_native(&file));
                }
            }
        }
        let moved = Active {
            kind: backend.kind.clone(),
            settings,
        };
        let scratch = Self::with_block(cx, &moved).await?;
        let engine = &cx.settings.engine;
        let schema = Schema::find(
            &moved.kind,
            engine.flavor == Flavor::OpenTofu,
            engine.series(),
        );
        let config = schema.map_or_else(
            || Value::Object(moved.settings.clone()).to_json(),
            |schema| schema.to_saved(&moved.settings),
        );
        let saved = SavedBackend {
            kind: moved.kind,
            config,
            hash: None,
        };
        disk::create_folder(&scratch.folder.path().join(".terraform"))?;
        disk::write(
            &scratch
                .folder
                .path()
                .join(".terraform")
                .join(saved_backend::NAME),
            saved.render().as_bytes(),
            0o600,
        )?;
        Ok(scratch)
    }

    async fn with_block(cx: &'a Context, backend: &Active) -> Result<Self> {
        cx.move_to(Pool::Io).await;
        let (body, is_cloud) = (
            Value::Object(backend.settings.clone()).to_json(),
            backend.kind == "cloud",
        );
        let block = if is_cloud {
            json!({ "cloud": body })
        } else {
            json!({ "backend": { &backend.kind: body } })
        };
        let mut text = json!({ "terraform": block }).to_string();
        if cx.settings.dialect().evaluates_early {
            text = text.replace("${", "$${").replace("%{", "%%{");
        }
        let folder = cx.children.private_folder()?;
        disk::write(&folder.path().join("main.tf.json"), text.as_bytes(), 0o600)?;
        Ok(Self {
            cx,
            folder,
            is_cloud,
        })
    }

    /// The engine logs it before it finds that the backend is not set up, so this needs no network.
    pub async fn block_hash(cx: &'a Context, root: &Root, block: &Active) -> Result<u64> {
        let action = BlockHash {
            engine: &cx.settings.engine,
            block: Digest::of_value(&(
                &block.kind,
                Value::Object(block.settings.clone()).to_json().to_string(),
            )),
        };
        if let Some(hash) = cx.recall(&action) {
            return Ok(hash);
        }
        let scratch = Self::with_block(cx, block).await?;
        let log = scratch.folder.path().join("log");
        let output = cx.children.run(
            scratch
                .command(&["state", "list"])?
                .env("TF_LOG", "trace")
                .env("TF_LOG_PATH", &log),
            None,
        )?;
        let logged = std::fs::read_to_string(&log).unwrap_or_default();
        let hash = logged
            .split_once("with hash value ")
            .and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
        hash.inspect(|hash| cx.actions.save(&action, hash))
            .ok_or_else(|| {
                failed(
                    &format!("read the backend block of {}", root.label(".")),
                    &output.stderr,
                )
            })
    }

    pub fn list_workspaces(&self) -> Result<Vec<String>> {
        let mut command = self.command(&["workspace", "list"])?;
        // A cloud block may take its one workspace from the variable.
        if !self.is_cloud {
            command.env_remove("TF_WORKSPACE");
        }
        let listing = self.output(&mut command, "list the backend's workspaces")?;
        let listing = String::from_utf8_lossy(&listing);
        let names = listing
            .lines()
            .filter_map(|line| line.strip_prefix("* ").or(line.strip_prefix("  ")));
        Ok(names.map(|name| name.trim().to_owned()).collect())
    }

    pub fn pull_state(&self, workspace: &str) -> Result<StateSummary> {
        const PURPOSE: &str = "read the state";
        let state = self.output(
            self.command(&["state", "pull"])?
                .env("TF_WORKSPACE", workspace),
            PURPOSE,
        )?;
        StateSummary::parse(&state, &self.cx.settings.dialect().registry())
            .map_err(|reason| failed(PURPOSE, &reason.to_string()))
    }

    fn command(&self, arguments: &[&str]) -> Result<Command> {
        let mut command = self
            .cx
            .settings
            .engine
            .require_binary("ask the backend")?
            .quiet_command(&self.cx.settings.environment);
        command
            .args(arguments)
            .arg("-no-color")
            .current_dir(self.folder.path())
            .env_remove("TF_DATA_DIR")
            .env("TF_INPUT", "0");
        Ok(command)
    }

    fn output(&self, command: &mut Command, purpose: &str) -> Result<Vec<u8>> {
        /// An engine is a large process.
        const AT_ONCE: usize = 8;
        let _slot = self.cx.child_slots.take("the engine", AT_ONCE);
        let output = self
            .cx
            .children
            .run(command, Some(self.cx.patience.stall * 60))?;
        if output.succeeded {
            Ok(output.stdout)
        } else {
            Err(failed(purpose, &output.stderr))
        }
    }
}

fn failed(purpose: &str, said: &str) -> Diagnostic {
    Diagnostic::error(
        "The backend could not be asked",
        format!("The engine failed to {purpose}:\n{said}"),
    )
    .hint("check the backend's settings and credentials")
}
