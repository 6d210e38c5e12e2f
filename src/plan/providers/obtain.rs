//! Gets one provider package from the first source that has it, and holds it to the root's lock entry.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::error::ProviderError;
use super::installed::HashedFolder;
use super::planned::ProviderContent;
use super::release;
use super::sources::{self, Source};
use crate::model::file_error::IoContext;
use crate::model::package_hash::PackageHash;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::file_digest::FileDigest;
use crate::query::providers::{ProviderZip, Unzipped, VerifiedRelease, ZipOrigin};
use crate::scheduler::Unkeyed;
use crate::source::filesystem_mirror::Mirrored;
use crate::source::provider_registry::Target;
use crate::source::signature::Signer;
use crate::store::observation::{Observation, Seen, Stat};

pub(super) struct Obtained {
    /// `None` for another platform's zip.
    pub content: Option<ProviderContent>,
    pub h1: PackageHash,
    /// What its source vouches for besides.
    pub hashes: BTreeSet<PackageHash>,
    pub signer: Signer,
    /// Of a linked folder.
    pub hashed: Option<HashedFolder>,
}

impl Obtained {
    pub fn unsigned(content: Option<ProviderContent>, h1: PackageHash) -> Self {
        Self {
            content,
            h1,
            hashes: BTreeSet::new(),
            signer: Signer::Nobody,
            hashed: None,
        }
    }

    fn of_zip(unzipped: Unzipped) -> Self {
        Self::unsigned(unzipped.package.map(ProviderContent::Stored), unzipped.h1)
    }

    pub fn of_release(VerifiedRelease { release, unzipped }: VerifiedRelease) -> Self {
        Self {
            hashes: release.hashes,
            signer: release.signer,
            ..Self::of_zip(unzipped)
        }
    }
}

/// `locked` are the hashes of the lock entry, if that is for this version.
pub(super) async fn obtain(
    inputs: &Inputs,
    sources: &[Source],
    target: &Target,
    locked: &[PackageHash],
) -> Result<Obtained, Problems> {
    for source in sources {
        match source {
            Source::Server(server, known_as) => {
                let key = release::key(inputs, server, known_as, target);
                match release::fetch(&inputs.cx, key, locked).await? {
                    Some(verified) if verified.unzipped.matches(locked) => {
                        return Ok(Obtained::of_release(verified));
                    }
                    Some(_) => return Err(ProviderError::NotAsLocked.into()),
                    None => {}
                }
            }
            Source::Folder(_, found) => {
                let is_wanted = |found: &&Mirrored| {
                    found.version == target.version && found.platform == target.platform
                };
                match found.iter().find(is_wanted) {
                    Some(zip) if zip.is_zip => {
                        return from_zip(inputs, &zip.path, target, locked).await;
                    }
                    Some(folder) => return from_folder(inputs, &folder.path, locked).await,
                    None => {}
                }
            }
        }
    }
    Err(sources::unavailable(sources, target).into())
}

/// A stored release that leaves the lock entry as it is. Which allowed source it came from then makes no difference.
pub(super) async fn stored_as_locked(
    inputs: &Inputs,
    sources: &[Source],
    target: &Target,
    locked: &[PackageHash],
) -> Result<Option<VerifiedRelease>, Problems> {
    let adds_nothing = |verified: &VerifiedRelease| {
        verified.unzipped.is_locked_by(locked)
            && verified
                .release
                .hashes
                .iter()
                .all(|hash| locked.contains(hash))
    };
    for source in sources.iter().filter(|_| !locked.is_empty()) {
        let Source::Server(server, known_as) = source else {
            continue;
        };
        let stored =
            release::stored(&inputs.cx, &release::key(inputs, server, known_as, target)).await?;
        if let Some(verified) = stored.filter(adds_nothing) {
            return Ok(Some(verified));
        }
    }
    Ok(None)
}

async fn from_zip(
    inputs: &Inputs,
    file: &str,
    target: &Target,
    locked: &[PackageHash],
) -> Result<Obtained, Problems> {
    let root = &inputs.reader.root;
    let path = root.on_disk(file);
    let seen_at = SystemTime::now();
    let metadata = path.metadata().context("read", &path)?;
    let zip = inputs
        .cx
        .ask(FileDigest::new(
            path.clone(),
            &metadata,
            seen_at,
            root.label(file),
        ))
        .await?;
    inputs.reader.note(
        "",
        &[Observation::new(
            file,
            Seen::File(Stat::settled(&metadata, seen_at), zip),
        )],
    );

    let origin = ZipOrigin::File {
        zip,
        path: Unkeyed(path),
    };
    let unzipped = inputs
        .cx
        .ask(ProviderZip::new(target.clone(), origin))
        .await?;
    match unzipped.matches(locked) {
        true => Ok(Obtained::of_zip(unzipped)),
        false => Err(ProviderError::NotAsLocked.into()),
    }
}

async fn from_folder(
    inputs: &Inputs,
    folder: &str,
    locked: &[PackageHash],
) -> Result<Obtained, Problems> {
    let root = &inputs.reader.root;
    let path = root.on_disk(folder);
    let hashed = HashedFolder::of(&inputs.cx, &path, &root.label(folder)).await?;
    let hashed =
        hashed.ok_or_else(|| ProviderError::MirroredFolderIsNoPackage(root.label(folder)))?;
    // A `zh:` says nothing about a folder, so an entry with only those admits it.
    if locked.iter().any(PackageHash::is_h1) && !locked.contains(&hashed.h1) {
        return Err(ProviderError::NotAsLocked.into());
    }
    let unsigned = Obtained::unsigned(Some(ProviderContent::Linked(path)), hashed.h1.clone());
    Ok(Obtained {
        hashed: Some(hashed),
        ..unsigned
    })
}
