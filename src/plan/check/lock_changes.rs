//! What init would do to the lock files.

use super::finding::Finding;
use crate::format::{lock_file, module_lock};
use crate::plan::modules::ModuleLockPlan;
use crate::plan::root_plan::LockFilePlan;

/// `missing` are the findings about platforms, which say better why an entry's hashes change.
pub(super) fn of_providers(plan: &LockFilePlan, missing: &[Finding]) -> Vec<Finding> {
    let Some(wanted) = &plan.wanted else {
        return Vec::new();
    };
    if plan.found_bytes.is_none() {
        return vec![Finding::NoLockFile(lock_file::NAME)];
    }
    let mut findings = Vec::new();
    for (address, entry) in &wanted.0 {
        let is_explained = missing.iter().any(
            |finding| matches!(finding, Finding::PlatformMissing { address: other, .. } if other == address),
        );
        match plan.found.0.get(address) {
            None => findings.push(Finding::ProviderAdded(address.clone())),
            Some(found) if found.hashes == entry.hashes || is_explained => {}
            Some(_) => findings.push(Finding::HashesChanged(
                address.clone(),
                entry.version.clone(),
            )),
        }
    }
    let dropped = plan
        .found
        .0
        .keys()
        .filter(|address| !wanted.0.contains_key(address));
    findings.extend(dropped.cloned().map(Finding::ProviderDropped));
    findings
}

pub(super) fn of_modules(plan: &ModuleLockPlan) -> Vec<Finding> {
    if plan.wanted.is_some() && plan.found.is_none() {
        return vec![Finding::NoLockFile(module_lock::NAME)];
    }
    let changes = plan.changes().into_iter();
    changes.map(Box::new).map(Finding::ModuleChanged).collect()
}
