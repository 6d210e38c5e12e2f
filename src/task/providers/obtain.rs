//! Gets one provider package from the first source that has it, and holds it to the root's lock entry.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use serde::Serialize;

use super::Content;
use super::installed::{self, Hashed};
use super::release::{DownloadRelease, Fetched, Unzipped, check_digest};
use super::shared_release::{LockedRelease, StoredRelease};
use super::sources::{Server, Source};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::Digest;
use crate::model::file_error::IoContext;
use crate::model::package_hash::PackageHash;
use crate::model::{limits, slash_path};
use crate::scheduler::action_cache::Action;
use crate::scheduler::{Pool, Task};
use crate::source::archive;
use crate::source::filesystem_mirror::Mirrored;
use crate::source::provider_registry::Target;
use crate::source::signature::Signer;
use crate::store::builder::{Links, PackageBuilder};
use crate::store::observation::{Seen, Stat};
use crate::store::package::Package;
use crate::task::root::Root;
use crate::task::{Context, Runtime, kind};

pub struct Obtained {
    /// `None` for another platform's zip.
    pub content: Option<Content>,
    pub h1: PackageHash,
    /// What its source vouches for besides.
    pub hashes: BTreeSet<PackageHash>,
    pub signer: Signer,
    /// Of a linked folder.
    pub hashed: Option<Hashed>,
}

impl Obtained {
    fn unsigned(content: Option<Content>, h1: PackageHash) -> Self {
        Self {
            content,
            h1,
            hashes: BTreeSet::new(),
            signer: Signer::Nobody,
            hashed: None,
        }
    }

    fn of(fetched: &Fetched) -> Self {
        let (release, unzipped) = &**fetched;
        let own = Self::unsigned(
            unzipped.package.clone().map(Content::Stored),
            unzipped.facts.h1.clone(),
        );
        Self {
            hashes: release.hashes.clone(),
            signer: release.signer.clone(),
            ..own
        }
    }
}

/// `locked` are the hashes of the lock entry, if that is for this version.
pub async fn obtain(
    cx: &Context,
    root: &Root,
    sources: &[Source],
    target: &Target,
    locked: &[PackageHash],
) -> Result<Obtained> {
    for source in sources {
        let obtained = match source {
            Source::Server(server) => {
                from_server(cx, server.clone(), target.clone(), locked.to_vec())
                    .await?
                    .map(|fetched| {
                        if fetched.1.matches(locked) {
                            Ok(Obtained::of(&fetched))
                        } else {
                            Err(not_as_locked())
                        }
                    })
            }
            Source::Folder(_, found) => match found.iter().find(|found| {
                (&found.version, &found.platform) == (&target.version, &target.platform)
            }) {
                Some(mirrored) => Some(from_mirror(cx, root, mirrored, target, locked).await),
                None => None,
            },
        };
        if let Some(obtained) = obtained {
            return obtained;
        }
    }
    Err(unavailable(sources, target))
}

pub fn unavailable(sources: &[Source], target: &Target) -> Diagnostic {
    let detail = format!(
        "No source has this version for {} ({}).",
        target.platform,
        Source::describe(sources, &target.address)
    );
    Diagnostic::error("Provider package not available", detail)
        .hint("constrain it to a version that is published for the platform, or run with -upgrade")
}

/// A stored package that leaves the lock entry as it is. Which allowed source it came from then makes no difference.
pub async fn stored_as_locked(
    cx: &Context,
    sources: &[Source],
    target: &Target,
    locked: &[PackageHash],
) -> Result<Option<Obtained>> {
    for source in sources {
        if let Source::Server(server) = source
            && let Some(fetched) = cx
                .spawn(StoredRelease {
                    server: server.clone(),
                    target: target.clone(),
                })
                .await?
            && fetched.1.matches(locked)
            && fetched
                .0
                .hashes
                .iter()
                .chain([&fetched.1.facts.h1])
                .all(|hash| locked.contains(hash))
        {
            return Ok(Some(Obtained::of(&fetched)));
        }
    }
    Ok(None)
}

pub async fn from_server(
    cx: &Context,
    server: Server,
    target: Target,
    locked: Vec<PackageHash>,
) -> Result<Option<Fetched>> {
    // A stored release that the lock file rejects is asked for again: the publisher may have replaced it.
    let stored = cx
        .spawn(StoredRelease {
            server: server.clone(),
            target: target.clone(),
        })
        .await?;
    if let Some(fetched) = stored.filter(|fetched| fetched.1.matches(&locked)) {
        return Ok(Some(fetched));
    }
    if locked.iter().any(PackageHash::is_h1)
        && let Some(fetched) = cx
            .spawn(LockedRelease {
                server: server.clone(),
                target: target.clone(),
                locked,
            })
            .await?
    {
        return Ok(Some(fetched));
    }
    cx.spawn(DownloadRelease { server, target }).await
}

pub fn not_as_locked() -> Diagnostic {
    Diagnostic::error("Provider does not match the lock file", "The package matches none of the checksums that the lock file records.").hint(
        "if the lock file was made on another platform, add this one there with `tfinit providers lock -platform=...`; otherwise do not trust the package",
    )
}

async fn from_mirror(
    cx: &Context,
    root: &Root,
    mirrored: &Mirrored,
    target: &Target,
    locked: &[PackageHash],
) -> Result<Obtained> {
    let (path, label) = (root.on_disk(&mirrored.path), root.label(&mirrored.path));
    if mirrored.is_zip {
        let (now, metadata) = (SystemTime::now(), path.metadata().context("read", &path)?);
        let zip = installed::digest_of(cx, path.clone(), &metadata, now, label).await?;
        root.observe(
            &mirrored.path,
            Seen::File(Stat::settled(&metadata, now), zip),
        );
        let unzipped = cx
            .spawn(UnpackZip {
                zip,
                target: target.clone(),
                path,
            })
            .await?;
        let obtained = Obtained::unsigned(
            unzipped.package.clone().map(Content::Stored),
            unzipped.facts.h1.clone(),
        );
        return if unzipped.matches(locked) {
            Ok(obtained)
        } else {
            Err(not_as_locked())
        };
    }
    let unreadable = || {
        Diagnostic::error(
            "Invalid provider package",
            format!("{label} is no folder of plain files."),
        )
        .hint("mend the mirror")
    };
    let hashed = installed::hash_folder(cx, &path, &label)
        .await?
        .ok_or_else(unreadable)?;
    // A `zh:` says nothing about a folder, so an entry with only those admits it.
    if locked.iter().any(PackageHash::is_h1) && !locked.contains(&hashed.h1) {
        return Err(not_as_locked());
    }
    let obtained = Obtained::unsigned(Some(Content::Linked(path)), hashed.h1.clone());
    Ok(Obtained {
        hashed: Some(hashed),
        ..obtained
    })
}

pub fn plugin_cache_folder(cx: &Context, root: &Root, target: &Target) -> Option<PathBuf> {
    let cache = slash_path::clean(&slash_path::from_native(
        cx.settings.cli.plugin_cache_dir.as_ref()?.as_ref(),
    ));
    Some(root.on_disk(&format!(
        "{cache}/{}/{}/{}",
        target.address, target.version, target.platform
    )))
    .filter(|folder| folder.is_dir())
}

/// The engine's plugin cache is only ever read, and its package is copied into the store before use.
pub async fn from_plugin_cache(
    cx: &Context,
    root: &Root,
    target: &Target,
    locked: &[PackageHash],
) -> Result<Option<Obtained>> {
    let may_break = cx.settings.cli.plugin_cache_may_break_lock_file;
    let Some(folder) = plugin_cache_folder(cx, root, target)
        .filter(|_| may_break || locked.iter().any(PackageHash::is_h1))
    else {
        return Ok(None);
    };
    let Some(hashed) =
        installed::hash_folder(cx, &folder, &slash_path::from_native(&folder)).await?
    else {
        return Ok(None);
    };
    match locked.contains(&hashed.h1) || (may_break && locked.is_empty()) {
        false if may_break && !cx.settings.dialect().skips_mismatched_cache => Err(not_as_locked()),
        false => Ok(None),
        true => {
            let package = cx
                .spawn(ImportFolder {
                    h1: hashed.h1.clone(),
                    folder,
                })
                .await?;
            Ok(
                package
                    .map(|package| Obtained::unsigned(Some(Content::Stored(package)), hashed.h1)),
            )
        }
    }
}

#[derive(Serialize)]
struct UnpackZip {
    zip: Digest,
    target: Target,
    #[serde(skip)]
    path: PathBuf,
}

impl Task<Arc<Runtime>> for UnpackZip {
    type Output = Unzipped;
    const KIND: &'static str = kind::DOWNLOAD;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("{} from a mirror on disk", self.target)
    }

    async fn run(self, cx: Context) -> Result<Unzipped> {
        let _lock = cx
            .cache
            .lock(self.zip, &format!("another run to unpack {}", self.target))?;
        if let Some(unzipped) = Unzipped::from_store(&cx, self.zip, &self.target.platform) {
            cx.answered_from_cache();
            return Ok(unzipped);
        }
        cx.because("it is not in the store");
        // Through a private copy, so that the files are those of the digest even if the mirror changes meanwhile.
        let mut received = archive::receive_zip(
            &mut File::open(&self.path).context("read", &self.path)?,
            &cx.cache,
        )?;
        check_digest(self.zip, received.digest)?;
        Unzipped::store(&cx, &mut received, &self.target, |_| Ok(()))
    }
}

#[derive(Serialize)]
struct ImportFolder {
    h1: PackageHash,
    #[serde(skip)]
    folder: PathBuf,
}

impl Action for ImportFolder {
    type Answer = Digest;
    const NAME: &'static str = "provider folder 1";
}

impl Task<Arc<Runtime>> for ImportFolder {
    /// `None` if an engine changed the folder meanwhile.
    type Output = Option<Arc<Package>>;
    const KIND: &'static str = kind::UNPACK;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.folder.display().to_string()
    }

    async fn run(self, cx: Context) -> Result<Self::Output> {
        if let Some(package) = cx
            .recall(&self)
            .and_then(|id| Package::load(&cx.cache, id, cx.scrutiny()))
        {
            cx.answered_from_cache();
            return Ok(Some(Arc::new(package)));
        }
        let mut builder = PackageBuilder::new(&cx.cache, limits::UNPACKED_PROVIDER)?;
        builder.add_tree(&self.folder, Links::Follow)?;
        let package = (builder.h1() == self.h1)
            .then(|| builder.publish(&cx.cache))
            .transpose()?;
        if let Some(package) = &package {
            installed::remember_seals(&cx, package);
            cx.actions.save(&self, &package.id);
        }
        Ok(package.map(Arc::new))
    }
}
