//! What a step did to a root, or would do.

use crate::format::module_lock::EntryChange;
use crate::model::module_version::ModuleVersion;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::model::secret_url::SecretUrl;
use crate::plan::backend::HandOver;
use crate::source::provider_registry::Target;
use crate::source::signature::Signer;

#[derive(Clone)]
pub enum Change {
    Module {
        key: String,
        source: SecretUrl,
        /// What the key stood for until now.
        earlier_source: Option<SecretUrl>,
        dir: String,
        from: Option<ModuleVersion>,
        to: Option<ModuleVersion>,
    },
    /// The sparse copy with this key got more files.
    ModuleFilled(String),
    Manifest,
    ModuleLock(Vec<EntryChange>),
    PluginDirs,
    Provider {
        address: ProviderAddress,
        from: Option<ProviderVersion>,
        to: ProviderVersion,
        signer: Signer,
    },
    WorkspaceFolder(String),
    Workspace(String),
    /// With the backend's type.
    Backend(String),
    LockFile,
    HandedOver(HandOver),
    /// `-from-module`.
    Copied(SecretUrl),
    Mirrored(Target),
}
