//! Removes a root's leftovers, under its lock.
//!
//! A run may be killed anywhere: the manifest has stopped naming a module before its folder is touched, and init
//! hashes a provider's folder before it trusts it.

use super::applier::{Applied, when_confirmed};
use super::difference::unlist;
use super::leftovers::{CleanScope, Content, DataFolder, Leftover};
use crate::format::manifest::Manifest;
use crate::model::file_error::FileError;
use crate::model::{limits, slash_path};
use crate::plan::RootPlan;
use crate::plan::settings::DataDir;
use crate::query::Context;
use crate::store::disk::{self, Access, Durability};
use crate::store::space::Space;

pub struct Cleaner {
    pub data_dir: DataDir,
    pub is_dry_run: bool,
}

/// What was removed from a root, or would be.
#[derive(Default)]
pub struct Cleaned {
    pub removed: Vec<Leftover>,
    pub space: Space,
}

impl Cleaner {
    /// `None` if the root must be planned again. `cleaned` has all that was removed before a failure.
    pub async fn clean(
        &self,
        cx: &Context,
        plan: &RootPlan,
        scope: &CleanScope,
        cleaned: &mut Cleaned,
    ) -> Option<Applied> {
        let remove = || match self.remove(cx, plan, scope, cleaned) {
            Ok(()) => Applied::default(),
            Err(error) => error.into(),
        };
        when_confirmed(cx, plan, remove).await
    }

    fn remove(
        &self,
        cx: &Context,
        plan: &RootPlan,
        scope: &CleanScope,
        cleaned: &mut Cleaned,
    ) -> Result<(), FileError> {
        let root = &plan.root;
        let names = &self.data_dir;
        let leftovers = DataFolder { root, names }.leftovers(scope)?;
        let modules = root.on_disk(&names.modules());
        if !self.is_dry_run && !modules.is_symlink() {
            cx.means().cache.sweep(&modules);
            if matches!(scope, CleanScope::Unused(_)) {
                self.unlist_modules(plan, &leftovers)?;
            }
        }
        for leftover in leftovers {
            let path = root.on_disk(&leftover.path);
            let space = Space::of(&path);
            if !self.is_dry_run {
                disk::remove_with_read_only_folders(&path)?;
                self.remove_empty_parents(plan, &leftover.path);
            }
            cleaned.space.merge(space);
            cleaned.removed.push(leftover);
        }
        Ok(())
    }

    fn unlist_modules(&self, plan: &RootPlan, leftovers: &[Leftover]) -> Result<(), FileError> {
        let path = plan.root.on_disk(&self.data_dir.manifest());
        let (Some((bytes, _)), Some(engine)) =
            (disk::read(&path, limits::CONFIG_FILE)?, &plan.engine)
        else {
            return Ok(());
        };
        // The plan has read these very bytes, and would have had a problem with them.
        let earlier = Manifest::parse(&bytes, &engine.dialect().registry()).unwrap_or_default();
        let mut manifest = earlier.clone();
        for Leftover { path, content } in leftovers {
            // A call that has become local keeps its record, and loses only the folder.
            if let Content::Module(key) = content
                && !plan.modules.iter().any(|module| module.key == *key)
            {
                unlist(&mut manifest, key, path);
            }
        }
        if manifest == earlier {
            return Ok(());
        }
        let text = manifest.render();
        disk::replace(&path, text.as_bytes(), Access::Umask, Durability::Synced)
    }

    /// Up to the data folder itself.
    fn remove_empty_parents(&self, plan: &RootPlan, path: &str) {
        let is_in_data_folder =
            |parent: &&str| slash_path::below(parent, self.data_dir.path()).is_some();
        let parents: Vec<_> = slash_path::with_parents(path)
            .filter(is_in_data_folder)
            .collect();
        for parent in parents.into_iter().rev().skip(1) {
            if disk::remove_empty_folder(&plan.root.on_disk(parent)).is_err() {
                return;
            }
        }
    }
}
