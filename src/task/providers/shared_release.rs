//! A provider's release without asking its source: from the store, or from the remote cache.

use std::sync::Arc;

use serde::Serialize;

use super::release::{Fetched, Release, ReleaseAt, Unzipped, receive_from_remote_cache};
use super::sources::Server;
use crate::model::diagnostic::Result;
use crate::model::package_hash::PackageHash;
use crate::scheduler::action_cache::Action;
use crate::scheduler::{Pool, Task};
use crate::source::checksums;
use crate::source::provider_registry::Target;
use crate::source::signature::Signer;
use crate::task::{Context, Runtime, announce_transfer, kind};

/// What this machine has verified itself.
#[derive(Serialize)]
pub struct StoredRelease {
    pub server: Server,
    pub target: Target,
}

impl Task<Arc<Runtime>> for StoredRelease {
    type Output = Option<Fetched>;
    const KIND: &'static str = kind::VERIFY;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.target.to_string()
    }

    async fn run(self, cx: Context) -> Result<Option<Fetched>> {
        cx.answered_from_cache();
        let release = cx.recall(&ReleaseAt::new(&cx, &self.server, &self.target));
        Ok(release.and_then(|release| {
            Unzipped::from_store(&cx, release.zip, &self.target.platform)
                .map(|unzipped| Arc::new((release, unzipped)))
        }))
    }
}

/// What the remote cache claimed of a release. It is kept apart from what was verified here.
#[derive(Serialize)]
struct Hearsay(ReleaseAt);

impl Action for Hearsay {
    type Answer = Release;
    const NAME: &'static str = "provider hearsay 1";
}

/// A release from the remote cache, which is believed only as far as `locked` already says the same.
#[derive(Serialize)]
pub struct LockedRelease {
    pub server: Server,
    pub target: Target,
    pub locked: Vec<PackageHash>,
}

impl Task<Arc<Runtime>> for LockedRelease {
    type Output = Option<Fetched>;
    const KIND: &'static str = kind::DOWNLOAD;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{} from the remote cache", self.target)
    }

    async fn run(self, cx: Context) -> Result<Option<Fetched>> {
        let action = Hearsay(ReleaseAt::new(&cx, &self.server, &self.target));
        let adds_nothing =
            |release: &Release| release.hashes.iter().all(|hash| self.locked.contains(hash));
        let stored = |release: &Release| {
            Unzipped::from_store(&cx, release.zip, &self.target.platform)
                .filter(|unzipped| self.admits(unzipped))
        };
        let finish = |release: Release, unzipped| {
            Some(Arc::new((
                Release {
                    signer: Signer::LockFile,
                    ..release
                },
                unzipped,
            )))
        };
        if let Some((unzipped, release)) = cx
            .recall(&action)
            .filter(adds_nothing)
            .and_then(|release| Some((stored(&release)?, release)))
        {
            cx.answered_from_cache();
            return Ok(finish(release, unzipped));
        }
        let Some(remote) = cx.remote_for_reading() else {
            cx.answered_from_cache();
            return Ok(None);
        };
        cx.move_to(Pool::Io).await;
        cx.because("it is not in the store");
        let record = remote
            .record(&cx.http, action.0.key())
            .and_then(|(record, _)| serde_json::from_slice::<Release>(&record).ok());
        let Some(release) = record.filter(adds_nothing) else {
            return Ok(None);
        };
        let _lock = cx.cache.lock(
            release.zip,
            &format!("another run to download {}", self.target),
        )?;
        let unzipped = stored(&release).or_else(|| {
            let mut received = receive_from_remote_cache(
                &cx,
                release.zip,
                &announce_transfer(&cx, &self.target.to_string()),
            )?;
            let refusal =
                || checksums::mismatch("in the lock file", &release.zip.to_string()).into();
            Unzipped::store(&cx, &mut received, &self.target, |unzipped| {
                self.admits(unzipped).then_some(()).ok_or_else(refusal)
            })
            .ok()
        });
        Ok(unzipped.and_then(|unzipped| {
            cx.actions.save(&action, &release);
            finish(release, unzipped)
        }))
    }
}

impl LockedRelease {
    /// The lock file must vouch for the very files, so that hearsay never adds a hash to it.
    fn admits(&self, unzipped: &Unzipped) -> bool {
        unzipped.matches(&self.locked) && self.locked.contains(&unzipped.facts.h1)
    }
}
