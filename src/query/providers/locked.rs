//! A provider from the remote cache, without asking its source.
//!
//! Whoever can write to the remote cache can claim anything, so a claim counts only as far as the root's lock file
//! already says the same.

use serde::Serialize;

use super::release::{Release, ReleaseKey, VerifiedRelease};
use super::zip::{ProviderZip, Unzipped, ZipOrigin};
use crate::model::digest::Digest;
use crate::model::package_hash::PackageHash;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means};
use crate::scheduler::{Action, InStore, Memory, OnDisk, Pool, Query, Remembered, Shared};
use crate::source::remote_cache::RemoteCache;
use crate::source::signature::Signer;

#[derive(Hash)]
pub struct LockedRelease {
    pub key: ReleaseKey,
    pub locked: Vec<PackageHash>,
}

/// What the remote cache claimed of a release. It is kept apart from what was verified here.
#[derive(Serialize)]
struct UnverifiedRelease<'a>(&'a ReleaseKey);

impl Action for UnverifiedRelease<'_> {
    type Record = Release;
    const NAME: &'static str = "provider hearsay 1";
}

impl LockedRelease {
    fn adds_nothing(&self, claim: &Release) -> bool {
        claim.hashes.iter().all(|hash| self.locked.contains(hash))
    }
}

fn vouched_by_lock_file(claim: Release, unzipped: Unzipped) -> VerifiedRelease {
    VerifiedRelease {
        release: Release {
            signer: Signer::LockFile,
            ..claim
        },
        unzipped,
    }
}

impl Query<Means> for LockedRelease {
    type Answer = Option<VerifiedRelease>;
    type Memo = OnDisk;
    const KIND: Kind = Kind::Verify;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{} from the remote cache", self.key.target)
    }

    async fn run(&self, cx: &Context) -> Result<Option<VerifiedRelease>, QueryError> {
        let claim = cx.ask(Claim(self.key.clone())).await?;
        let Some(claim) = claim.filter(|claim| self.adds_nothing(claim)) else {
            return Ok(None);
        };
        let origin = ZipOrigin::RemoteCache {
            zip: claim.zip,
            locked: self.locked.clone(),
        };
        match cx
            .ask(ProviderZip::new(
                self.key.target.clone(),
                origin,
                self.key.is_stored,
            ))
            .await
        {
            Ok(unzipped) => Ok(Some(vouched_by_lock_file(claim, unzipped))),
            Err(QueryError::NotStored) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Remembered<Means> for LockedRelease {
    fn restore(&self, memory: &Memory) -> Option<Option<VerifiedRelease>> {
        let claim = memory
            .load(&UnverifiedRelease(&self.key))
            .filter(|claim| self.adds_nothing(claim))?;
        let unzipped = Unzipped::restore(claim.zip, self.key.is_stored, memory)?;
        unzipped
            .is_locked_by(&self.locked)
            .then(|| Some(vouched_by_lock_file(claim, unzipped)))
    }

    fn remember(&self, answer: &Option<VerifiedRelease>, memory: &Memory) {
        if let Some(verified) = answer {
            memory.save(&UnverifiedRelease(&self.key), &verified.release);
        }
    }
}

/// The remote cache's record of a release. It is remembered only by `LockedRelease`, once its zip has borne it out.
#[derive(Hash)]
struct Claim(ReleaseKey);

impl Query<Means> for Claim {
    type Answer = Option<Release>;
    type Memo = InStore;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("the remote cache's record of {}", self.0.target)
    }

    async fn run(&self, _: &Context) -> Result<Option<Release>, QueryError> {
        Ok(None)
    }
}

impl Remembered<Means> for Claim {
    fn restore(&self, _: &Memory) -> Option<Option<Release>> {
        None
    }

    fn remember(&self, _: &Option<Release>, _: &Memory) {}
}

impl Shared<Means> for Claim {
    fn lock_key(&self) -> Option<Digest> {
        None
    }

    fn download(&self, remote: &RemoteCache, cx: &Context) -> Option<Option<Release>> {
        let (json, _) = remote.record(&cx.means().http, self.0.key())?;
        serde_json::from_slice(&json).ok().map(Some)
    }

    fn upload(&self, _: &Option<Release>, _: &RemoteCache, _: &Context) {}
}
