//! One change towards a root's plan.

use super::change::Change;
use crate::format::module_lock::EntryChange;
use crate::format::saved_backend::SavedBackend;
use crate::model::task_kind::Kind;
use crate::plan::Root;
use crate::plan::backend::HandOver;
use crate::plan::modules::FolderContent;
use crate::plan::providers::{PlannedProvider, ProviderPackage};
use crate::store::portion::Portion;

/// Paths are relative to the root.
pub(super) enum Step<'p> {
    /// Takes the modules that are about to change out of the manifest. At no moment does it name a folder that holds
    /// something else, so a run may be killed anywhere.
    UnlistModules(NewFile),
    PlaceModule {
        key: &'p str,
        dir: String,
        content: FolderContent<'p>,
    },
    /// Gives a sparse copy what it lacks of `portion`.
    FillModule {
        key: &'p str,
        dir: String,
        portion: &'p Portion,
    },
    RemoveModule {
        dir: String,
    },
    WriteManifest(NewFile, Vec<Change>),
    WriteModuleLock(NewFile, Vec<EntryChange>),
    WritePluginDirs(NewFile),
    RemovePluginDirs {
        path: String,
    },
    PlaceProvider(&'p PlannedProvider, &'p ProviderPackage),
    CreateWorkspaceFolder(&'p str),
    SelectWorkspace(NewFile),
    SaveBackend(NewFile, &'p SavedBackend),
    WriteLock(NewFile),
    HandOver(HandOver),
    WriteStamp,
}

/// It may hold secrets, so it has no `Debug`.
pub(super) struct NewFile {
    pub path: String,
    pub text: String,
}

impl Step<'_> {
    /// As the run's graph shows it.
    pub fn describe(&self, root: &Root) -> (Kind, String) {
        let own = root.label(".");
        match self {
            Self::UnlistModules(_) => (
                Kind::WriteManifest,
                format!("{own}, without the modules that change"),
            ),
            Self::PlaceModule { dir, .. } => (Kind::Place, root.label(dir)),
            Self::FillModule { dir, .. } => (Kind::Place, format!("more of {}", root.label(dir))),
            Self::RemoveModule { dir } => (Kind::Place, format!("nothing in {}", root.label(dir))),
            Self::WriteManifest(..) => (Kind::WriteManifest, own),
            Self::WriteModuleLock(..) => (Kind::WriteLock, format!("of the modules of {own}")),
            Self::WritePluginDirs(NewFile { path, .. }) | Self::RemovePluginDirs { path } => {
                (Kind::Place, root.label(path))
            }
            Self::PlaceProvider(provider, _) => (Kind::Place, root.label(&provider.dir)),
            Self::CreateWorkspaceFolder(folder) => (Kind::Backend, root.label(folder)),
            Self::SelectWorkspace(_) => (Kind::Backend, format!("workspace of {own}")),
            Self::SaveBackend(..) => (Kind::Backend, own),
            Self::WriteLock(_) => (Kind::WriteLock, own),
            Self::HandOver(_) => (Kind::Backend, format!("{own}, by the engine")),
            Self::WriteStamp => (Kind::WriteStamp, own),
        }
    }

    /// What the user is told. A module has changed only once the manifest says so.
    pub fn changes(&self) -> Vec<Change> {
        let change = match self {
            Self::UnlistModules(_)
            | Self::PlaceModule { .. }
            | Self::RemoveModule { .. }
            | Self::WriteStamp => return Vec::new(),
            Self::WriteManifest(_, modules) => {
                return modules.iter().cloned().chain([Change::Manifest]).collect();
            }
            Self::WriteModuleLock(_, entries) => Change::ModuleLock(entries.clone()),
            Self::FillModule { key, .. } => Change::ModuleFilled((*key).to_owned()),
            Self::WritePluginDirs(_) | Self::RemovePluginDirs { .. } => Change::PluginDirs,
            Self::PlaceProvider(provider, package) => Change::Provider {
                address: provider.target.address.clone(),
                from: provider.earlier_version.clone(),
                to: provider.target.version.clone(),
                signer: package.signer.clone(),
            },
            Self::CreateWorkspaceFolder(folder) => Change::WorkspaceFolder((*folder).to_owned()),
            Self::SelectWorkspace(file) => Change::Workspace(file.text.clone()),
            Self::SaveBackend(_, saved) => Change::Backend(saved.kind.clone()),
            Self::WriteLock(_) => Change::LockFile,
            Self::HandOver(purpose) => Change::HandedOver(*purpose),
        };
        vec![change]
    }
}
