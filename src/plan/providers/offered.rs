//! A provider's versions and hashes as a root sees them, for commands that only report them.

use super::need::Need;
use super::{obtain, sources, takeover, version};
use crate::format::lock_file::LockFile;
use crate::model::package_hash::PackageHash;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::{ProviderConstraints, ProviderVersion};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::source::provider_registry::Target;

/// With the address of its entry, which may be the other engine's.
pub(in crate::plan) fn locked(
    inputs: &Inputs,
    lock: &LockFile,
    address: &ProviderAddress,
) -> Option<(ProviderAddress, ProviderVersion)> {
    let version = takeover::locked_version(lock, address, inputs.dialect())?.clone();
    match lock.0.contains_key(address) {
        true => Some((address.clone(), version)),
        false => Some((takeover::predecessor(address, inputs.dialect())?, version)),
    }
}

/// What `-upgrade` would select under `constraints`, from the root's own installation methods.
pub(in crate::plan) async fn newest(
    inputs: &Inputs,
    address: &ProviderAddress,
    constraints: &ProviderConstraints,
) -> Result<ProviderVersion, Problems> {
    let need = Need {
        constraints: constraints.clone(),
        askers: Vec::new(),
    };
    let sources = sources::allowed(inputs, address)?;
    version::select(inputs, &sources, address, &need, None).await
}

/// It is held to no lock entry, as the question is whether an entry has it.
pub(in crate::plan) async fn h1(inputs: &Inputs, target: &Target) -> Result<PackageHash, Problems> {
    let sources = sources::allowed(inputs, &target.address)?;
    Ok(obtain::obtain(inputs, &sources, target, &[]).await?.h1)
}
