//! The engine's plugin cache. It is only ever read, and its package is copied into the store before use.

use std::path::PathBuf;

use super::error::ProviderError;
use super::installed::HashedFolder;
use super::mismatch::{Mismatch, Reason};
use super::obtain::Obtained;
use super::planned::ProviderContent;
use crate::model::package_hash::PackageHash;
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::providers::ImportFolder;
use crate::scheduler::Unkeyed;
use crate::source::provider_registry::Target;

pub(super) fn folder_of(inputs: &Inputs, target: &Target) -> Option<PathBuf> {
    let cache = slash_path::from_native(inputs.cli().plugin_cache_dir.as_ref()?.as_ref());
    let Target {
        address,
        version,
        platform,
    } = target;
    let folder = slash_path::join(&cache, &format!("{address}/{version}/{platform}"));
    inputs
        .reader
        .peek_is_folder(&folder)
        .then(|| inputs.reader.root.on_disk(&folder))
}

pub(super) async fn obtain(
    inputs: &Inputs,
    target: &Target,
    locked: &[PackageHash],
) -> Result<Option<Obtained>, Problems> {
    let may_break = inputs.cli().plugin_cache_may_break_lock_file;
    let is_usable = may_break || locked.iter().any(PackageHash::is_h1);
    let Some(folder) = folder_of(inputs, target).filter(|_| is_usable) else {
        return Ok(None);
    };
    let Some(hashed) =
        HashedFolder::of(&inputs.cx, &folder, &slash_path::from_native(&folder)).await?
    else {
        return Ok(None);
    };
    let is_accepted = locked.contains(&hashed.h1) || (may_break && locked.is_empty());
    if !is_accepted {
        return match may_break && !inputs.dialect().skips_mismatched_cache {
            true => Err(ProviderError::from(Box::new(Mismatch {
                found: vec![hashed.h1],
                locked: locked.to_vec(),
                reason: Reason::InPluginCache(slash_path::from_native(&folder)),
            }))
            .into()),
            false => Ok(None),
        };
    }
    let package = inputs
        .cx
        .ask(ImportFolder {
            h1: hashed.h1.clone(),
            folder: Unkeyed(folder),
        })
        .await?;
    Ok(
        package
            .map(|package| Obtained::unsigned(Some(ProviderContent::Stored(package)), hashed.h1)),
    )
}
