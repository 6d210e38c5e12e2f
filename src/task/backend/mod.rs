//! The backend task: saves a root's backend settings without contacting the backend, and finds the state's providers.
//!
//! What only the remote side knows is asked of the engine in a scratch folder. Migrations are left to the engine's own `init`.

mod configure;
pub mod hand_over;
mod local_state;
mod scratch_engine;
mod workspaces;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::configure::Outcome;
use self::scratch_engine::ScratchRoot;
use super::event::Change;
use super::root::Root;
use super::{Context, Handle, kind};
use crate::config::backend::Schema;
use crate::config::backend_block::Settings;
use crate::config::scope::ModuleScope;
use crate::format::saved_backend::{self, SavedBackend};
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::engine::Flavor;
use crate::model::limits;
use crate::model::provider::ProviderAddress;
use crate::scheduler::Pool;
use crate::store::disk::{self, Access, Durability};

#[derive(Clone)]
pub enum BackendResult {
    /// With the providers that the state names.
    Ready(BTreeSet<ProviderAddress>),
    /// The engine's own `init` must run, for this purpose.
    HandOver(&'static str),
}

/// The backend that later commands will use.
struct Active {
    kind: String,
    settings: Settings,
}

impl Active {
    fn default_local() -> Self {
        Self {
            kind: "local".to_owned(),
            settings: Settings::new(),
        }
    }

    fn text(&self, name: &str) -> Option<String> {
        self.settings
            .get(name)?
            .as_text()
            .filter(|text| !text.is_empty())
    }
}

/// Files to write once nothing stands against it.
#[derive(Default)]
struct Writes {
    saved: Option<SavedBackend>,
    workspace: Option<String>,
    folder: Option<String>,
}

struct Backend<'a> {
    cx: &'a Context,
    root: &'a Root,
    scope: &'a ModuleScope,
}

/// `spare` are the lock entries that the configuration does not need. Only the state can say whether they may go.
pub fn spawn(
    cx: &Context,
    root: &Arc<Root>,
    scope: &Arc<ModuleScope>,
    spare: BTreeSet<ProviderAddress>,
) -> Handle<BackendResult> {
    let (root, scope) = (root.clone(), scope.clone());
    cx.step(kind::BACKEND, root.label("."), Pool::Cpu, |cx| async move {
        Backend {
            cx: &cx,
            root: &root,
            scope: &scope,
        }
        .run(spare)
        .await
        .map_err(|error| match &scope.module.backend {
            // Without the line itself, which could hold a secret.
            Some((kind, site)) => error.at(scope
                .locate(*site, &[if kind == "cloud" { kind } else { "backend" }])
                .without_snippet()),
            None => error,
        })
    })
}

impl Backend<'_> {
    async fn run(&self, spare: BTreeSet<ProviderAddress>) -> Result<BackendResult> {
        let path = self.cx.settings.in_data_dir(saved_backend::NAME);
        let saved = SavedBackend::parse(
            self.root
                .snapshot(&path, limits::CONFIG_FILE)?
                .bytes()
                .unwrap_or_default(),
        )
        .map_err(|detail| {
            Diagnostic::error("Invalid saved backend", detail)
                .at(Place::file(&path))
                .hint("delete that file, which holds no state, and run again")
        })?;
        let mut writes = Writes::default();
        let active = match self.configure(saved, &mut writes).await? {
            Outcome::Use(active) => active,
            Outcome::HandOver(purpose) => return Ok(BackendResult::HandOver(purpose)),
        };
        let workspace = match self.select_workspace(&active, &mut writes).await {
            Ok(Some(workspace)) => workspace,
            Ok(None) => return Ok(BackendResult::HandOver("choose a workspace")),
            // The engines find that this backend has no workspaces only after they have saved it.
            Err(error) if active.kind == "http" => {
                return self.commit(writes, &path).await.and(Err(error));
            }
            Err(error) => return Err(error),
        };
        let result = self.state_providers(&active, &workspace, spare).await?;
        if matches!(result, BackendResult::Ready(_)) {
            self.commit(writes, &path).await?;
        }
        Ok(result)
    }

    async fn state_providers(
        &self,
        active: &Active,
        workspace: &str,
        spare: BTreeSet<ProviderAddress>,
    ) -> Result<BackendResult> {
        let (settings, options) = (&self.cx.settings, &self.cx.settings.options);
        let state = if active.kind == "local" {
            Some(local_state::read(
                self.cx,
                self.root,
                &local_state::path(active, workspace),
            )?)
            .filter(|state| !state.is_encrypted)
        } else if spare.is_empty() && !options.checks_backend {
            return Ok(BackendResult::Ready(spare));
        } else if !options.checks_backend
            && (settings.engine.binary.is_none() || options.is_offline)
        {
            let detail = "The configuration no longer needs them, but without the engine and the network the state cannot be asked.";
            self.root
                .report(Diagnostic::warning("Unused lock entries were kept", detail));
            self.root.ledger().is_volatile = true;
            return Ok(BackendResult::Ready(spare));
        } else if self.scope.module.encrypts_state {
            None
        } else {
            Some(
                ScratchRoot::new(self.cx, self.root, active)
                    .await?
                    .pull_state(workspace)?,
            )
        };
        Ok(match state {
            Some(state) => BackendResult::Ready(state.providers),
            None if spare.is_empty() && !options.checks_backend => BackendResult::Ready(spare),
            None => BackendResult::HandOver("read an encrypted state"),
        })
    }

    async fn commit(
        &self,
        Writes {
            saved,
            workspace,
            folder,
        }: Writes,
        saved_path: &str,
    ) -> Result<()> {
        if let Some(folder) = folder
            .map(|folder| self.root.path.join(folder))
            .filter(|folder| !folder.is_dir())
        {
            disk::create_folders(&folder)?;
        }
        if saved.is_none() && workspace.is_none() {
            return Ok(());
        }
        let _lock = self.root.lock(self.cx).await?;
        if let Some(workspace) = workspace {
            self.root.write(
                &self.cx.settings.in_data_dir("environment"),
                workspace.as_bytes(),
                Access::Umask,
                Durability::Synced,
            )?;
            self.root
                .changed(Change::Other(format!("Selected the workspace {workspace}")));
        }
        if let Some(saved) = saved {
            self.root.write(
                saved_path,
                saved.render().as_bytes(),
                Access::Owner,
                Durability::Synced,
            )?;
            self.root.changed(Change::Backend(saved.kind));
        }
        Ok(())
    }

    fn is_tofu(&self) -> bool {
        self.cx.settings.engine.flavor == Flavor::OpenTofu
    }

    fn schema(&self, kind: &str) -> Option<&'static Schema> {
        Schema::find(kind, self.is_tofu(), self.cx.settings.engine.series())
    }

    fn may_prompt(&self) -> bool {
        !self.cx.settings.options.forbids_input
    }
}
