//! Takes a plan's steps, once it is certain that the plan still fits its root.

use std::sync::Arc;

use super::change::Change;
use super::difference::{Difference, Outputs};
use super::error::ApplyError;
use super::staging::{Staged, Staging};
use super::stamp::{self, Stamp, Unsynced};
use super::step::{NewFile, Step};
use super::{hand_over, modules, placed_modules, providers, root_lock};
use crate::format::{lock_file, module_lock};
use crate::model::file_error::FileError;
use crate::model::slash_path;
use crate::plan::backend::HandOver;
use crate::plan::modules::FolderContent;
use crate::plan::settings::Settings;
use crate::plan::{Root, RootPlan};
use crate::query::Context;
use crate::scheduler::Pool;
use crate::store::disk::{self, Access, Durability};
use crate::store::lock::FileLock;
use crate::store::placement::ProviderPlacer;

/// A run has one applier, because roots on one filesystem share their copies of providers.
pub struct Applier {
    settings: Arc<Settings>,
    placer: ProviderPlacer,
}

#[derive(Default)]
pub struct Applied {
    pub changes: Vec<Change>,
    pub errors: Vec<ApplyError>,
}

impl<E: Into<ApplyError>> From<E> for Applied {
    fn from(error: E) -> Self {
        Self {
            changes: Vec::new(),
            errors: vec![error.into()],
        }
    }
}

/// Locks the root. `None` if something that the plan read has changed, so that the root must be planned again.
///
/// That holds for a plan with problems too: another run's half-done work may have caused them.
async fn confirm(cx: &Context, plan: &RootPlan) -> Result<Option<FileLock>, FileError> {
    let lock = root_lock::take(cx, &plan.root).await?;
    Ok(plan.reads.still_hold(&plan.root.path).then_some(lock))
}

/// Does `work` under the root's lock. `None` if the root must be planned again.
pub(super) async fn when_confirmed(
    cx: &Context,
    plan: &RootPlan,
    work: impl FnOnce() -> Applied,
) -> Option<Applied> {
    match confirm(cx, plan).await {
        Ok(lock) => lock.map(|_lock| work()),
        Err(error) => Some(error.into()),
    }
}

/// For a command that only reads the plan. `None` if the root must be planned again.
pub async fn confirm_only(cx: &Context, plan: &RootPlan) -> Option<Applied> {
    when_confirmed(cx, plan, Applied::default).await
}

impl Applier {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            placer: ProviderPlacer::default(),
        }
    }

    /// Starts copying the plan's module packages under hidden names. Its module tree must be whole.
    pub fn stage(&self, cx: &Context, plan: &RootPlan) -> Staging {
        Staging::start(cx, plan, &self.settings)
    }

    /// What `apply` would do. The steps enter the run's graph, and none is taken.
    pub async fn preview(&self, cx: &Context, plan: &RootPlan) -> Option<Applied> {
        let show = || {
            let steps = Difference::between(plan, &self.settings).steps;
            cx.show_steps(&steps, |step| step.describe(&plan.root));
            Applied {
                changes: steps.node_weights().flat_map(Step::changes).collect(),
                errors: Vec::new(),
            }
        };
        when_confirmed(cx, plan, show).await
    }

    /// `None` if the root must be planned again. `unsynced` is what its last stamp had.
    pub async fn apply(
        &self,
        cx: &Context,
        plan: &RootPlan,
        staging: Staging,
        unsynced: &Unsynced,
    ) -> Option<Applied> {
        self.try_apply(cx, plan, staging, unsynced)
            .await
            .unwrap_or_else(|error| Some(error.into()))
    }

    async fn try_apply(
        &self,
        cx: &Context,
        plan: &RootPlan,
        staging: Staging,
        unsynced: &Unsynced,
    ) -> Result<Option<Applied>, ApplyError> {
        let staged = staging.finish().await?;
        if plan.backend.hand_over.is_some() {
            cx.move_to(Pool::Io).await;
        }
        let Some(_lock) = confirm(cx, plan).await? else {
            return Ok(None);
        };
        let difference = Difference::between(plan, &self.settings);
        if difference.changes_the_root() {
            stamp::remove(&plan.root, &self.settings.data_dir)?;
        }
        self.sweep(cx, plan);

        let mut taker = StepTaker {
            applier: self,
            cx,
            plan,
            staged,
            outputs: &difference.outputs,
            unsynced: unsynced.of_this_boot(),
            has_recorded_modules: false,
        };
        let mut changes = Vec::new();
        let describe = |step: &Step<'_>| step.describe(&plan.root);
        let errors = cx.run_steps(&difference.steps, describe, |step| {
            taker
                .take(step)
                .inspect(|()| changes.extend(step.changes()))
        });
        Ok(Some(Applied { changes, errors }))
    }

    /// Removes what killed runs have left. In a root that cannot be written it stays, and does no harm.
    fn sweep(&self, cx: &Context, plan: &RootPlan) {
        let cache = &cx.means().cache;
        cache.sweep(&plan.root.on_disk(&self.settings.data_dir.modules()));
        for provider in &plan.providers {
            cache.sweep(&plan.root.on_disk(&slash_path::join(&provider.dir, "..")));
        }
        let placed_modules = self.settings.data_dir.placed_modules();
        for path in [lock_file::NAME, module_lock::NAME, &placed_modules] {
            let _ = disk::remove_unfinished(&plan.root.on_disk(path));
        }
    }
}

/// Takes one root's steps. It exists only while that root is locked.
struct StepTaker<'a> {
    applier: &'a Applier,
    cx: &'a Context,
    plan: &'a RootPlan,
    staged: Staged,
    outputs: &'a Outputs,
    unsynced: Unsynced,
    has_recorded_modules: bool,
}

impl StepTaker<'_> {
    fn take(&mut self, step: &Step<'_>) -> Result<(), ApplyError> {
        let root = &self.plan.root;
        let settings = &self.applier.settings;
        let cache = &self.cx.means().cache;
        match step {
            Step::WriteManifest(file, _) => {
                self.record_placed_modules()?;
                write(root, file, Access::Umask, Durability::Derived)?;
            }
            Step::UnlistModules(file) | Step::WritePluginDirs(file) => {
                write(root, file, Access::Umask, Durability::Derived)?;
            }
            Step::PlaceModule { key, dir, content } => {
                modules::place(
                    cache,
                    *content,
                    self.staged.remove(*key),
                    &root.on_disk(dir),
                    settings.flags.placement,
                )?;
                self.unsynced.note(key, *content);
            }
            Step::FillModule { key, dir, portion } => {
                modules::fill(cache, portion, &root.on_disk(dir), settings.flags.placement)?;
                placed_modules::renew(root, &settings.data_dir, key, portion.package.id)?;
                self.unsynced.note(key, FolderContent::Copy(portion));
            }
            Step::RemoveModule { dir } => drop(modules::set_aside(cache, &root.on_disk(dir))?),
            Step::RemovePluginDirs { path } => disk::remove(&root.on_disk(path))?,
            Step::PlaceProvider(provider, package) => {
                providers::place(
                    cache,
                    &self.applier.placer,
                    &package.content,
                    &root.on_disk(&provider.dir),
                )?;
            }
            Step::CreateWorkspaceFolder(folder) => disk::create_folders(&root.on_disk(folder))?,
            Step::SelectWorkspace(file) => write(root, file, Access::Umask, Durability::Synced)?,
            Step::SaveBackend(file, _) => write(root, file, Access::Owner, Durability::Synced)?,
            Step::WriteLock(file) | Step::WriteModuleLock(file, _) => {
                write(root, file, Access::Everyone, Durability::Synced)?
            }
            Step::HandOver(purpose) => self.hand_over(*purpose)?,
            Step::WriteStamp => {
                // A folder may have held its package already. Without the record, it is compared again next time.
                let _ = self.record_placed_modules();
                let unsynced = std::mem::take(&mut self.unsynced);
                if let Some(stamp) = Stamp::of(self.plan, settings, self.outputs, unsynced) {
                    stamp.save(&root.on_disk(&settings.data_dir.stamp()));
                }
            }
        }
        Ok(())
    }

    fn record_placed_modules(&mut self) -> Result<(), FileError> {
        match std::mem::replace(&mut self.has_recorded_modules, true) {
            true => Ok(()),
            false => placed_modules::record(self.plan, &self.applier.settings.data_dir),
        }
    }

    /// If the engine fails, the lock file goes back to what it was, as after any other failure.
    fn hand_over(&self, purpose: HandOver) -> Result<(), ApplyError> {
        let plan = self.plan;
        let Some(engine) = &plan.engine else {
            return Ok(());
        };
        let Err(error) = hand_over::run(
            self.cx.means(),
            plan,
            engine,
            &self.applier.settings,
            purpose,
        ) else {
            return Ok(());
        };
        let path = plan.root.on_disk(lock_file::NAME);
        match &plan.lock_file.found_bytes {
            None => disk::remove(&path)?,
            Some(bytes) if std::fs::read(&path).is_ok_and(|now| now == *bytes) => {}
            Some(bytes) => disk::replace(&path, bytes, Access::Everyone, Durability::Synced)?,
        }
        Err(error)
    }
}

fn write(
    root: &Root,
    file: &NewFile,
    access: Access,
    durability: Durability,
) -> Result<(), FileError> {
    let path = root.on_disk(&file.path);
    if let Some(parent) = path.parent().filter(|parent| !parent.is_dir()) {
        disk::create_folders(parent)?;
    }
    disk::replace(&path, file.text.as_bytes(), access, durability)
}
