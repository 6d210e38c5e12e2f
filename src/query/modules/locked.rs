//! The package that a module lock names. Once it is stored, no source is asked for it again.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::address::Route;
use super::commit::CommitChoice;
use super::identified::{Identified, PackageOrigin, Traced, hash_of};
use super::package::StoredPackage;
use super::pin::Pin;
use crate::model::content_id::ContentId;
use crate::model::digest::Digest;
use crate::model::slash_path;
use crate::model::task_kind::Kind;
use crate::query::error::{ModuleFetchError, QueryError};
use crate::query::means::{Context, Means};
use crate::scheduler::{Action, InStore, Memory, Pool, Query, Remembered, Shared};
use crate::source::remote_cache::RemoteCache;
use crate::store::package::Package;

#[derive(Hash)]
pub struct LockedPackage {
    pub origin: PackageOrigin,
    pub route: Route,
    pub id: ContentId,
    pub subdirectory: String,
    pub at_hand: AtHand,
}

/// What the asker already has, which may spare a request. It is checked like anything else.
#[derive(Hash)]
pub enum AtHand {
    Nothing,
    /// The id of the package that is installed.
    Installed(Digest),
    Traced(Identified),
}

#[derive(Serialize)]
struct LockedKey<'a> {
    origin: String,
    id: &'a ContentId,
    subdirectory: &'a str,
    /// A commit is another package under other git settings.
    git_settings: Option<Digest>,
}

#[derive(Serialize, Deserialize)]
struct LockedRecord {
    pin: Pin,
    subdir: String,
}

impl Action for LockedKey<'_> {
    type Record = LockedRecord;
    const NAME: &'static str = "locked module 1";
}

impl LockedPackage {
    /// `None` if nothing may be remembered.
    fn key(&self) -> Option<LockedKey<'_>> {
        // The lock cannot show that such an address was edited, so only the server can.
        if let PackageOrigin::Address(address) = &self.origin
            && address.url.masks_more_than_credentials()
        {
            return None;
        }
        let git_settings = match self.id {
            ContentId::Commit(_) => Some(self.route.git.fingerprint()?),
            ContentId::Hash(_) => None,
        };
        Some(LockedKey {
            origin: self.origin.name(),
            id: &self.id,
            subdirectory: &self.subdirectory,
            git_settings,
        })
    }

    fn is_met_by(&self, found: &Identified) -> bool {
        found.id == self.id && found.locked_subdir == self.subdirectory
    }

    /// A package that this machine has from a run without the lock.
    async fn already_here(&self, cx: &Context) -> Result<Option<Identified>, QueryError> {
        match (&self.at_hand, &self.id) {
            (AtHand::Traced(found), _) => return Ok(Some(found.clone())),
            (AtHand::Installed(package), ContentId::Hash(_)) => {
                let stored = cx.recall(StoredPackage(*package)).await?;
                if let Some(package) = stored.and_then(|content| content.package().cloned()) {
                    let found = Identified::by_hash(&self.origin, package, &self.subdirectory);
                    return Ok(Some(found));
                }
            }
            _ => {}
        }
        let PackageOrigin::Release(release) = &self.origin else {
            return Ok(None);
        };
        let located = release.recall(cx, &self.route).await?;
        Ok(located.and_then(|located| Identified::of_release(&self.origin, &located)))
    }

    fn answer(
        &self,
        record: LockedRecord,
        load: impl FnOnce(&Pin) -> Option<Arc<Package>>,
    ) -> Option<Identified> {
        let package = load(&record.pin)?;
        let has_hash = match &self.id {
            ContentId::Hash(hash) => *hash == hash_of(&package),
            ContentId::Commit(_) => true,
        };
        let is_inside = !slash_path::escapes(&slash_path::clean(&record.subdir));
        (has_hash && is_inside).then(|| Identified {
            package,
            pin: record.pin,
            id: self.id.clone(),
            subdir: record.subdir,
            locked_subdir: self.subdirectory.clone(),
        })
    }
}

fn record_of(found: &Identified) -> LockedRecord {
    LockedRecord {
        pin: found.pin.clone(),
        subdir: found.subdir.clone(),
    }
}

fn describe(id: &ContentId, subdirectory: &str) -> String {
    match subdirectory {
        "" => id.to_string(),
        _ => format!("the folder {subdirectory:?} of {id}"),
    }
}

impl Query<Means> for LockedPackage {
    type Answer = Identified;
    type Memo = InStore;
    const KIND: Kind = Kind::Verify;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{} as locked", self.origin.name())
    }

    async fn run(&self, cx: &Context) -> Result<Identified, QueryError> {
        let here = self.already_here(cx).await?;
        if let Some(found) = here.filter(|found| self.is_met_by(found)) {
            return Ok(found);
        }
        let choice = self.id.commit();
        let choice = choice.map_or(CommitChoice::InFull, CommitChoice::Locked);
        let found = match self.origin.trace_to(cx, &self.route, choice).await? {
            Traced::Package(found) if self.is_met_by(&found) => return Ok(found),
            Traced::Package(found) => describe(&found.id, &found.locked_subdir),
            Traced::Folder(_) => "a folder on this machine".to_owned(),
        };
        let locked = describe(&self.id, &self.subdirectory);
        Err(ModuleFetchError::NotAsLocked { locked, found }.into())
    }
}

impl Remembered<Means> for LockedPackage {
    fn restore(&self, memory: &Memory) -> Option<Identified> {
        self.answer(memory.load(&self.key()?)?, |pin| pin.restore(memory))
    }

    fn remember(&self, found: &Identified, memory: &Memory) {
        if let Some(key) = self.key() {
            found.pin.remember(&found.package, "", memory);
            memory.save(&key, &record_of(found));
        }
    }
}

impl Shared<Means> for LockedPackage {
    /// The package's own query takes the lock.
    fn lock_key(&self) -> Option<Digest> {
        None
    }

    fn download(&self, remote: &RemoteCache, cx: &Context) -> Option<Identified> {
        if !matches!(self.at_hand, AtHand::Nothing) {
            return None;
        }
        let (json, _) = remote.record(&cx.means().http, self.key()?.key())?;
        let record = serde_json::from_slice(&json).ok()?;
        self.answer(record, |pin| pin.download(remote, cx.means()))
    }

    fn upload(&self, found: &Identified, remote: &RemoteCache, cx: &Context) {
        let means = cx.means();
        let (Some(key), Ok(json)) = (self.key(), serde_json::to_vec(&record_of(found))) else {
            return;
        };
        // A checkout has been offered by its own query.
        if let Pin::Files { .. } = found.pin {
            found.pin.upload(&found.package, "", remote, means);
        }
        remote.store_record(&means.http, &means.cache, key.key(), &json, None);
    }
}
