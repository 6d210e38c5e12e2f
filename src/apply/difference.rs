//! Compares a plan with its root, and orders the steps that are needed. It only reads.

use std::collections::BTreeSet;

use petgraph::graph::{DiGraph, NodeIndex};

use super::change::Change;
use super::step::{NewFile, Step};
use super::{modules, providers};
use crate::format::manifest::{Manifest, go_string_of_name};
use crate::format::sparse_marker;
use crate::format::{lock_file, module_lock};
use crate::model::digest::Digest;
use crate::model::{limits, slash_path};
use crate::plan::RootPlan;
use crate::plan::modules::ModuleInstallation;
use crate::plan::settings::Settings;
use crate::scheduler::Refresh;
use crate::store::disk;
use crate::store::observation::{Observation, Seen};

pub(super) struct Difference<'p> {
    /// An edge leads from a step to one that must have succeeded before it.
    pub steps: DiGraph<Step<'p>, ()>,
    /// What the root will hold afterwards, whether or not it takes a step.
    pub outputs: Outputs,
    plan: &'p RootPlan,
    settings: &'p Settings,
    latest: Vec<NodeIndex>,
}

#[derive(Default)]
pub(super) struct Outputs {
    /// What the plan has read at or below these paths is outdated.
    pub replaced: BTreeSet<String>,
    pub observations: Vec<Observation>,
}

/// Drops the record of a package, and those of the local calls that lead into its folder.
pub(super) fn unlist(manifest: &mut Manifest, key: &str, dir: &str) {
    if manifest.0.remove(key).is_some() {
        manifest
            .0
            .retain(|_, record| slash_path::below(&record.dir, dir).is_none());
    }
}

impl<'p> Difference<'p> {
    /// The order is the engines', so that a failure leaves what they would leave.
    pub fn between(plan: &'p RootPlan, settings: &'p Settings) -> Self {
        let mut difference = Self {
            steps: DiGraph::new(),
            outputs: Outputs::default(),
            plan,
            settings,
            latest: Vec::new(),
        };
        if let Some(installation) = &plan.installation {
            difference.modules(installation);
        }
        difference.module_lock();
        if let Some(folders) = &plan.plugin_dirs {
            difference.plugin_dirs(folders);
        }
        difference.providers();
        difference.backend();
        difference.lock_file();
        difference.then(plan.backend.hand_over.map(Step::HandOver));
        let can_be_stamped =
            plan.is_whole && !plan.reads.is_volatile && plan.backend.hand_over.is_none();
        difference.then(can_be_stamped.then_some(Step::WriteStamp));
        difference
    }

    pub fn changes_the_root(&self) -> bool {
        self.steps
            .node_weights()
            .any(|step| !matches!(step, Step::WriteStamp))
    }

    /// Adds steps that need all earlier ones, and not each other.
    fn then(&mut self, steps: impl IntoIterator<Item = Step<'p>>) {
        let added: Vec<_> = steps
            .into_iter()
            .map(|step| self.steps.add_node(step))
            .collect();
        for &step in &added {
            for &earlier in &self.latest {
                self.steps.add_edge(step, earlier, ());
            }
        }
        if !added.is_empty() {
            self.latest = added;
        }
    }

    /// Notes an output, and gives it back if the root does not have it yet.
    fn lacking(&mut self, path: String, text: String) -> Option<NewFile> {
        let found = disk::read(&self.plan.root.on_disk(&path), limits::CONFIG_FILE);
        let is_current = matches!(found, Ok(Some((bytes, _))) if bytes == text.as_bytes());
        self.outputs.observations.push(Observation::new(
            &path,
            Seen::File(None, Digest::of(text.as_bytes())),
        ));
        self.outputs.replaced.insert(path.clone());
        (!is_current).then_some(NewFile { path, text })
    }

    fn modules(&mut self, installation: &'p ModuleInstallation) {
        let ModuleInstallation {
            earlier,
            manifest,
            vacated,
            fillings,
            ..
        } = installation;
        let root = &self.plan.root;
        let data_dir = &self.settings.data_dir;
        let is_new = |key: &str| earlier.0.get(key) != manifest.0.get(key);
        // Only tfinit changes a marker, and it removes the stamp first. So a stamp need not watch them.
        let marker = |key: &String| slash_path::join(&data_dir.module(key), sparse_marker::NAME);
        self.outputs.replaced.extend(earlier.0.keys().map(marker));
        self.then(fillings.iter().map(|(key, portion)| Step::FillModule {
            key,
            dir: data_dir.module(key),
            portion,
        }));

        let mut folder_steps = Vec::new();
        let mut placed = BTreeSet::new();
        let mut meanwhile = earlier.clone();
        for key in &installation.displaced {
            unlist(&mut meanwhile, key, &data_dir.module(key));
        }
        for (key, content) in installation.contents() {
            let dir = data_dir.module(key);
            self.outputs.replaced.insert(dir.clone());
            if is_new(key)
                || !modules::is_in_place(
                    content,
                    &root.on_disk(&dir),
                    self.settings.flags.placement,
                )
            {
                unlist(&mut meanwhile, key, &dir);
                placed.insert(key);
                folder_steps.push(Step::PlaceModule { key, dir, content });
            }
        }
        for key in vacated {
            let dir = data_dir.module(key);
            if root.on_disk(&dir).symlink_metadata().is_ok() {
                unlist(&mut meanwhile, key, &dir);
                folder_steps.push(Step::RemoveModule { dir });
            }
        }

        let is_current = self
            .lacking(data_dir.manifest(), manifest.render())
            .is_none();
        if is_current && folder_steps.is_empty() {
            return;
        }
        let changed = manifest
            .0
            .iter()
            .filter(|(key, _)| !key.is_empty() && (is_new(key) || placed.contains(key)));
        let changes = changed.map(|(key, record)| Change::Module {
            key: key.clone(),
            source: record.source.clone(),
            earlier_source: earlier.0.get(key).map(|old| old.source.clone()),
            dir: record.dir.clone(),
            from: earlier
                .0
                .get(key)
                .filter(|old| old.source == record.source)
                .and_then(|old| old.version.clone()),
            to: record.version.clone(),
        });
        let file = |text| NewFile {
            path: data_dir.manifest(),
            text,
        };
        let write = Step::WriteManifest(file(manifest.render()), changes.collect());
        self.then((meanwhile != *earlier).then(|| Step::UnlistModules(file(meanwhile.render()))));
        self.then(folder_steps);
        self.then([write]);
    }

    fn module_lock(&mut self) {
        let lock = &self.plan.module_lock;
        if let Some(wanted) = &lock.wanted {
            let file = self.lacking(module_lock::NAME.to_owned(), wanted.render());
            self.then(file.map(|file| Step::WriteModuleLock(file, lock.changes())));
        }
    }

    fn plugin_dirs(&mut self, folders: &[String]) {
        let path = self.settings.data_dir.plugin_path();
        if folders.is_empty() {
            self.outputs
                .observations
                .push(Observation::new(&path, Seen::Absent));
            let exists = self.plan.root.on_disk(&path).symlink_metadata().is_ok();
            return self.then(exists.then_some(Step::RemovePluginDirs { path }));
        }
        let lines: Vec<_> = folders
            .iter()
            .map(|folder| format!("  {}", go_string_of_name(folder)))
            .collect();
        let file = self.lacking(path, format!("[\n{}\n]", lines.join(",\n")));
        self.then(file.map(Step::WritePluginDirs));
    }

    fn providers(&mut self) {
        let mut steps = Vec::new();
        for provider in &self.plan.providers {
            let Some(package) = &provider.package else {
                continue;
            };
            let in_root = |seen: &Observation| {
                Observation::new(
                    &slash_path::join(&provider.dir, &seen.path),
                    seen.seen.clone(),
                )
            };
            self.outputs
                .observations
                .extend(package.observations.iter().map(in_root));
            self.outputs.replaced.insert(provider.dir.clone());

            let stays = provider.earlier_version.as_ref() == Some(&provider.target.version)
                && self.settings.options.refresh == Refresh::Nothing
                && providers::is_in_place(&package.content, &self.plan.root.on_disk(&provider.dir));
            if !stays {
                steps.push(Step::PlaceProvider(provider, package));
            }
        }
        self.then(steps);
    }

    fn backend(&mut self) {
        let backend = &self.plan.backend;
        let data_dir = &self.settings.data_dir;
        let folder = backend
            .workspace_folder
            .as_deref()
            .filter(|folder| !self.plan.root.on_disk(folder).is_dir());
        self.then(folder.map(Step::CreateWorkspaceFolder));
        if let Some(workspace) = &backend.workspace {
            let file = self.lacking(data_dir.selected_workspace(), workspace.clone());
            self.then(file.map(Step::SelectWorkspace));
        }
        if let Some(saved) = &backend.saved {
            let file = self.lacking(data_dir.saved_backend(), saved.render());
            self.then(file.map(|file| Step::SaveBackend(file, saved)));
        }
    }

    fn lock_file(&mut self) {
        if let (Some(wanted), Some(engine)) = (&self.plan.lock_file.wanted, &self.plan.engine) {
            let file = self.lacking(lock_file::NAME.to_owned(), wanted.render(engine.dialect()));
            self.then(file.map(Step::WriteLock));
        }
    }
}
