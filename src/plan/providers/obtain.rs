//! Gets one provider package from the first source that has it, and holds it to the root's lock entry.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::error::ProviderError;
use super::imported::{self, Imported};
use super::installed::HashedFolder;
use super::locked_layer;
use super::mismatch::{Mismatch, Reason};
use super::planned::ProviderContent;
use super::release;
use super::sources::{self, Source};
use crate::model::file_error::IoContext;
use crate::model::package_hash::PackageHash;
use crate::model::provider::Platform;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::QueryError;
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
    /// Of the zip that it came from, if it did.
    pub zip_hashes: Vec<PackageHash>,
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
            zip_hashes: Vec::new(),
            hashes: BTreeSet::new(),
            signer: Signer::Nobody,
            hashed: None,
        }
    }

    fn of_zip(unzipped: Unzipped) -> Self {
        Self {
            zip_hashes: unzipped.zip_hashes(),
            ..Self::unsigned(unzipped.package.map(ProviderContent::Stored), unzipped.h1)
        }
    }

    /// This machine has checked no signature of it.
    fn of_import(imported: Imported, locked: &[PackageHash]) -> Self {
        let signer = match locked.contains(&imported.h1) {
            true => Signer::LockFile,
            false => Signer::Nobody,
        };
        Self {
            zip_hashes: imported.zip_hashes,
            hashes: imported.vouched,
            signer,
            ..Self::unsigned(Some(ProviderContent::Stored(imported.package)), imported.h1)
        }
    }

    pub fn of_release(VerifiedRelease { release, unzipped }: VerifiedRelease) -> Self {
        Self {
            hashes: release.hashes,
            signer: release.signer,
            ..Self::of_zip(unzipped)
        }
    }
}

/// Where lock files are commonly made, most likely first.
pub(super) fn common_platforms() -> impl Iterator<Item = Platform> {
    let names = [
        "darwin_arm64",
        "linux_amd64",
        "darwin_amd64",
        "windows_amd64",
        "linux_arm64",
    ];
    names.into_iter().filter_map(Platform::parse)
}

/// A package that the lock entry does not admit.
struct Refused {
    h1: PackageHash,
    /// `None` for a folder.
    zh: Option<PackageHash>,
    /// What its source vouches for, of all platforms.
    vouched: BTreeSet<PackageHash>,
}

impl Refused {
    fn of_zip(unzipped: Unzipped, vouched: BTreeSet<PackageHash>) -> Self {
        Self {
            h1: unzipped.h1,
            zh: Some(PackageHash::of_zip(unzipped.zip)),
            vouched,
        }
    }
}

type Checked = Result<Obtained, Refused>;

/// `locked` are the hashes of the lock entry, if that is for this version.
pub(super) async fn obtain(
    inputs: &Inputs,
    sources: &[Source],
    target: &Target,
    locked: &[PackageHash],
) -> Result<Obtained, Problems> {
    let refused = match from_first_source(inputs, sources, target, locked).await? {
        Ok(obtained) => return Ok(obtained),
        Err(refused) => refused,
    };
    let mismatch = Mismatch {
        reason: reason_for(inputs, sources, target, locked, &refused).await,
        found: [refused.h1].into_iter().chain(refused.zh).collect(),
        locked: locked.to_vec(),
    };
    Err(ProviderError::from(Box::new(mismatch)).into())
}

/// An `h1:` does not say which platform it is for, so other platforms' packages are fetched until all are found.
async fn reason_for(
    inputs: &Inputs,
    sources: &[Source],
    target: &Target,
    locked: &[PackageHash],
    refused: &Refused,
) -> Reason {
    let (mut foreign_h1, foreign_zh): (Vec<_>, Vec<_>) = locked
        .iter()
        .filter(|hash| hash.is_known_scheme() && !refused.vouched.contains(hash))
        .partition(|hash| hash.is_h1());
    if refused.zh.is_some() && !foreign_zh.is_empty() {
        return Reason::Changed;
    }
    for platform in common_platforms().filter(|platform| *platform != target.platform) {
        if foreign_h1.is_empty() {
            break;
        }
        let other = Target {
            platform,
            ..target.clone()
        };
        if let Ok(Ok(package)) = from_first_source(inputs, sources, &other, &[]).await {
            foreign_h1.retain(|hash| **hash != package.h1);
        }
    }
    match foreign_h1.is_empty() {
        true => Reason::PlatformNotLocked(target.platform.clone()),
        false => Reason::Unexplained,
    }
}

async fn from_first_source(
    inputs: &Inputs,
    sources: &[Source],
    target: &Target,
    locked: &[PackageHash],
) -> Result<Checked, Problems> {
    for source in sources {
        match source {
            Source::Server(server, known_as) => {
                let key = release::key(inputs, server, known_as, target);
                if let Some(imported) = imported::in_place_of(inputs, &key, target, locked).await? {
                    return Ok(Ok(Obtained::of_import(imported, locked)));
                }
                let fetched = release::fetch(&inputs.cx, key.clone(), locked).await;
                if let Err(QueryError::LayerNotLocked(zip)) = fetched {
                    let others = common_platforms();
                    let mismatch = locked_layer::mismatch(&inputs.cx, &key, zip, locked, others);
                    return Err(ProviderError::from(Box::new(mismatch.await)).into());
                }
                match fetched? {
                    Some(verified) if verified.unzipped.matches(locked) => {
                        return Ok(Ok(Obtained::of_release(verified)));
                    }
                    Some(VerifiedRelease { release, unzipped }) => {
                        return Ok(Err(Refused::of_zip(unzipped, release.hashes)));
                    }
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
) -> Result<Checked, Problems> {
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
            Seen::File(Stat::settled(&path, &metadata, seen_at), zip),
        )],
    );

    let origin = ZipOrigin::File {
        zip,
        path: Unkeyed(path),
    };
    let unzipped = inputs
        .cx
        .ask(ProviderZip::new(
            target.clone(),
            origin,
            release::is_stored(inputs, target),
        ))
        .await?;
    Ok(match unzipped.matches(locked) {
        true => Ok(Obtained::of_zip(unzipped)),
        false => Err(Refused::of_zip(unzipped, BTreeSet::new())),
    })
}

async fn from_folder(
    inputs: &Inputs,
    folder: &str,
    locked: &[PackageHash],
) -> Result<Checked, Problems> {
    let root = &inputs.reader.root;
    let path = root.on_disk(folder);
    let hashed = HashedFolder::of(&inputs.cx, &path, &root.label(folder)).await?;
    let hashed =
        hashed.ok_or_else(|| ProviderError::MirroredFolderIsNoPackage(root.label(folder)))?;
    // A `zh:` says nothing about a folder, so an entry with only those admits it.
    if locked.iter().any(PackageHash::is_h1) && !locked.contains(&hashed.h1) {
        return Ok(Err(Refused {
            h1: hashed.h1,
            zh: None,
            vouched: BTreeSet::new(),
        }));
    }
    let unsigned = Obtained::unsigned(Some(ProviderContent::Linked(path)), hashed.h1.clone());
    Ok(Ok(Obtained {
        hashed: Some(hashed),
        ..unsigned
    }))
}
