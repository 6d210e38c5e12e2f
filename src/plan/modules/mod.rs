//! Plans a root's module tree: which calls keep what is installed, and which get a package.

mod call;
mod decide;
mod error;
mod export;
mod fetch;
mod fetch_locked;
mod follow_lock;
mod frame;
mod imported;
mod lock;
mod moved_tags;
mod needs;
mod placed;
mod planned;
mod portions;
mod repair;
mod request;
mod resolve;
mod root_module;
mod shared_folders;
mod sparse_copy;
mod test_files;
mod tree;
mod walk;

pub use self::error::ModuleError;
pub use self::export::ModuleToExport;
pub(super) use self::export::modules_to_export;
pub(super) use self::fetch::{fetch, route};
pub use self::lock::ModuleLockPlan;
pub use self::moved_tags::MovedTag;
pub(super) use self::moved_tags::moved_tags;
pub use self::placed::PlacedModules;
pub use self::planned::{
    CopyTally, FolderContent, ModuleInstallation, PlannedModule, UnfollowedCall,
};
pub use self::request::{Integrity, ModulePolicy, ModuleRequest, PlacedPackage};
pub(super) use self::root_module::RootModule;
pub(super) use self::test_files::test_folder;
pub(super) use self::tree::plan;
