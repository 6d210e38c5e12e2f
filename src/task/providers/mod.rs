//! Providers: choosing versions, getting verified packages into the store, and placing them in roots.

mod installed;
pub mod lock_platforms;
pub mod mirror;
mod obtain;
pub mod place;
pub mod prefetch;
mod release;
pub mod resolve;
pub mod select;
mod shared_release;
mod sources;

use std::path::PathBuf;
use std::sync::Arc;

use crate::source::provider_registry::Target;
use crate::store::package::Package;
use crate::task::Context;

#[derive(Clone)]
pub enum Content {
    Stored(Arc<Package>),
    /// An unpacked mirror's folder, which is linked as the engines do.
    Linked(PathBuf),
}

/// Relative to the root.
fn install_dir(cx: &Context, target: &Target) -> String {
    cx.settings.in_data_dir(&format!(
        "providers/{}/{}/{}",
        target.address, target.version, target.platform
    ))
}
