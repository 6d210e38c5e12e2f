//! How one engine reads the addresses that the other wrote in a lock file or a state.

use crate::format::lock_file::LockFile;
use crate::model::engine::Dialect;
use crate::model::host::Host;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::plan::warning::Warning;

/// The address under which the other engine locked this provider, if this engine takes that entry over.
pub(in crate::plan) fn predecessor(
    address: &ProviderAddress,
    dialect: &Dialect,
) -> Option<ProviderAddress> {
    let host = dialect.takes_over_from?;
    let is_taken_over = address.host == dialect.registry() && address.namespace == "hashicorp";
    is_taken_over.then(|| ProviderAddress {
        host: Host::known(host),
        ..address.clone()
    })
}

/// An engine that takes over reads the other's registry in a state as its own.
pub(in crate::plan) fn successor(address: &ProviderAddress, dialect: &Dialect) -> ProviderAddress {
    match is_foreign(address, dialect) {
        true => ProviderAddress {
            host: dialect.registry(),
            ..address.clone()
        },
        false => address.clone(),
    }
}

pub(super) fn is_foreign(address: &ProviderAddress, dialect: &Dialect) -> bool {
    dialect.takes_over_from == Some(address.host.ascii())
}

/// The version that the lock file holds the provider to.
pub(super) fn locked_version<'a>(
    lock: &'a LockFile,
    address: &ProviderAddress,
    dialect: &Dialect,
) -> Option<&'a ProviderVersion> {
    let entry = lock
        .0
        .get(address)
        .or_else(|| lock.0.get(&predecessor(address, dialect)?));
    entry.map(|entry| &entry.version)
}

pub(super) fn warnings<'a>(
    lock: &'a LockFile,
    addresses: impl Iterator<Item = &'a ProviderAddress>,
    dialect: &'a Dialect,
) -> impl Iterator<Item = Warning> {
    addresses
        .filter(|address| !lock.0.contains_key(address))
        .filter_map(|address| {
            let version = locked_version(lock, address, dialect)?.clone();
            Some(Warning::EntryTakenOver {
                address: address.clone(),
                version,
            })
        })
}
