//! The download task for a provider's zip, with the verifying and unpacking that overlap it.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::installed;
use super::sources::{ProviderVersions, Server};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::Digest;
use crate::model::package_hash::PackageHash;
use crate::model::provider::Platform;
use crate::scheduler::action_cache::Action;
use crate::scheduler::{Pool, Task};
use crate::source::archive::{self, Received};
use crate::source::checksums;
use crate::source::http::{Download, HttpUrl, Request};
use crate::source::network_mirror::{self, NetworkMirror};
use crate::source::provider_registry::{self, Offer, SigningRules, Target};
use crate::source::signature::Signer;
use crate::store::package::Package;
use crate::task::event::Transfer;
use crate::task::registry::{Discover, FindToken};
use crate::task::{Context, Runtime, announce_transfer, kind, stage};

/// What a source vouched for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Release {
    pub zip: Digest,
    /// What a lock entry gains besides the package's own `h1:`.
    pub hashes: BTreeSet<PackageHash>,
    pub signer: Signer,
}

/// A release by where it came from and the rules it passed, so that a cache hit is held to both.
#[derive(Serialize)]
pub struct ReleaseAt {
    server: Server,
    service: Option<String>,
    target: Target,
    rules: SigningRules,
    records_mirror_hashes: bool,
}

impl Action for ReleaseAt {
    type Answer = Release;
    const NAME: &'static str = "provider release 1";
}

impl ReleaseAt {
    pub fn new(cx: &Context, server: &Server, target: &Target) -> Self {
        let service = cx
            .settings
            .cli
            .services
            .get(&target.address.host)
            .and_then(|services| services.get("providers.v1"));
        let (rules, records_mirror_hashes) = (
            signing_rules(cx, target),
            cx.settings.dialect().records_mirror_hashes,
        );
        Self {
            server: server.clone(),
            service: service.cloned(),
            target: target.clone(),
            rules,
            records_mirror_hashes,
        }
    }
}

pub fn signing_rules(cx: &Context, target: &Target) -> SigningRules {
    let dialect = cx.settings.dialect();
    let is_set =
        |name| dialect.accepts_unsigned_default && cx.settings.variable(name) == Some("true");
    SigningRules {
        accepts_unsigned: dialect.accepts_unsigned_default
            && target.address.host == dialect.registry()
            && !is_set("OPENTOFU_ENFORCE_GPG_VALIDATION"),
        refuses_expired_keys: is_set("OPENTOFU_ENFORCE_GPG_EXPIRATION"),
        records_all_platforms: dialect
            .records_all_platforms_since
            .is_some_and(|since| cx.settings.engine.series() >= since),
    }
}

#[derive(Serialize)]
struct ContentsOf(Digest);

#[derive(Clone, Serialize, Deserialize)]
pub struct ZipFacts {
    /// Of the unpacked folder: the one that lock files record.
    pub h1: PackageHash,
    /// Of the zip's own listing, which lock files are also checked against.
    pub zip_h1: PackageHash,
    /// `None` for another platform's zip, which is hashed but not kept.
    package: Option<Digest>,
}

impl Action for ContentsOf {
    type Answer = ZipFacts;
    const NAME: &'static str = "provider zip 1";
}

#[derive(Clone)]
pub struct Unzipped {
    pub zip: Digest,
    pub facts: ZipFacts,
    pub package: Option<Arc<Package>>,
}

impl Unzipped {
    pub fn from_store(cx: &Context, zip: Digest, platform: &Platform) -> Option<Self> {
        let facts = cx.actions.load(&ContentsOf(zip))?;
        let package = match *platform == Platform::current() {
            true => Some(Arc::new(Package::load(
                &cx.cache,
                facts.package?,
                cx.scrutiny(),
            )?)),
            false => None,
        };
        Some(Self {
            zip,
            facts,
            package,
        })
    }

    /// Only for a zip that has passed its source's checks, which `accept` may finish.
    pub fn store(
        cx: &Context,
        received: &mut Received,
        target: &Target,
        accept: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Self> {
        cx.record_stage(kind::UNPACK, target.to_string(), received.unpacking.clone());
        let (builder, zip_h1) = received.unpacked(&cx.cache)?;
        let mut unzipped = Self {
            zip: received.digest,
            facts: ZipFacts {
                h1: builder.h1(),
                zip_h1,
                package: None,
            },
            package: None,
        };
        accept(&unzipped)?;
        if target.platform == Platform::current() {
            let package = unzipped
                .package
                .insert(Arc::new(builder.publish(&cx.cache)?));
            installed::remember_seals(cx, package);
            unzipped.facts.package = Some(package.id);
        } else {
            unzipped.facts.package = cx
                .actions
                .load(&ContentsOf(unzipped.zip))
                .and_then(|earlier| earlier.package);
        }
        cx.actions.save(&ContentsOf(unzipped.zip), &unzipped.facts);
        Ok(unzipped)
    }

    /// One match is enough, and a list without any known scheme admits everything.
    pub fn matches(&self, hashes: &[PackageHash]) -> bool {
        !hashes.iter().any(PackageHash::is_known_scheme)
            || hashes.iter().any(|hash| self.has_hash(hash))
    }

    fn has_hash(&self, hash: &PackageHash) -> bool {
        *hash == self.facts.zip_h1 || *hash == PackageHash::of_zip(self.zip)
    }
}

pub type Fetched = Arc<(Release, Unzipped)>;

/// Asks the server, and downloads the zip unless the store has what the server vouches for.
#[derive(Serialize)]
pub struct DownloadRelease {
    pub server: Server,
    pub target: Target,
}

impl Task<Arc<Runtime>> for DownloadRelease {
    /// `None` if the server has no such package.
    type Output = Option<Fetched>;
    const KIND: &'static str = kind::DOWNLOAD;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.target.to_string()
    }

    async fn run(self, cx: Context) -> Result<Option<Fetched>> {
        let Self { server, target } = &self;
        cx.because(if cx.settings.options.refreshes {
            "-refresh was given"
        } else {
            "it is not in the store"
        });
        // A locked version must still be listed, but its download need not wait to hear so.
        let listing = cx.spawn(ProviderVersions {
            server: server.clone(),
            address: target.address.clone(),
        });
        let action = ReleaseAt::new(&cx, server, target);
        let fetched = match server {
            Server::Registry => {
                let registry = cx.spawn(Discover(target.address.host.clone())).await?;
                provider_registry::offer(&cx.http, &registry, target)?
                    .map(|offer| from_registry(&cx, target, &offer))
                    .transpose()?
            }
            Server::Mirror(base) => {
                let token = cx.spawn(FindToken(network_mirror::host_of(base)?)).await?;
                from_mirror(
                    &cx,
                    &NetworkMirror {
                        http: &cx.http,
                        base,
                        token: token.as_deref(),
                    },
                    target,
                    &action,
                )?
            }
        };
        let is_listed = listing
            .await?
            .is_some_and(|listing| listing.versions.contains(&target.version));
        let Some((release, unzipped)) = fetched.filter(|_| is_listed) else {
            return Ok(None);
        };
        cx.actions.save(&action, &release);
        if let Some((remote, record)) = cx.remote.as_ref().zip(serde_json::to_vec(&release).ok()) {
            remote.store_record(&cx.http, &cx.cache, action.key(), &record, None);
        }
        Ok(Some(Arc::new((release, unzipped))))
    }
}

pub fn open_zip<'a>(cx: &'a Context, url: &HttpUrl, transfer: Transfer) -> Result<Download<'a>> {
    let request = Request::new(url.clone()).basic(cx.logins.netrc_login(url));
    Ok(cx.http.download(request, transfer)?)
}

pub fn check_digest(expected: Digest, found: Digest) -> Result<()> {
    if expected == found {
        Ok(())
    } else {
        Err(checksums::mismatch(&expected.to_string(), &found.to_string()).into())
    }
}

/// `None` unless the remote cache has exactly this zip.
pub fn receive_from_remote_cache(
    cx: &Context,
    zip: Digest,
    transfer: &Transfer,
) -> Option<Received> {
    let mut stream = cx
        .remote_for_reading()?
        .open(&cx.http, zip, transfer.clone())?;
    archive::receive_zip(&mut stream, &cx.cache)
        .ok()
        .filter(|received| received.digest == zip)
}

fn receive(cx: &Context, mut stream: impl Read) -> Result<Received> {
    Ok(archive::receive_zip(&mut stream, &cx.cache)?)
}

fn share(cx: &Context, received: &Received) {
    cx.remote
        .as_ref()
        .and_then(|remote| remote.store_blob(&cx.http, received.file.path()));
}

fn from_registry(cx: &Context, target: &Target, offer: &Offer) -> Result<(Release, Unzipped)> {
    let label = target.to_string();
    let authenticate = || {
        let (signer, hashes) = stage(cx, kind::VERIFY, &label, || {
            offer.authenticate(&cx.http, signing_rules(cx, target))
        })?;
        Ok::<_, Diagnostic>(Release {
            zip: offer.zip,
            hashes,
            signer,
        })
    };
    let _lock = cx
        .cache
        .lock(offer.zip, &format!("another run to download {target}"))?;
    if let Some(unzipped) = Unzipped::from_store(cx, offer.zip, &target.platform) {
        return Ok((authenticate()?, unzipped));
    }
    let transfer = announce_transfer(cx, &label);
    let download = || match receive_from_remote_cache(cx, offer.zip, &transfer) {
        Some(received) => Ok((received, false)),
        None => receive(cx, open_zip(cx, &offer.download_url, transfer.clone())?)
            .map(|received| (received, true)),
    };
    // The signature is checked while the zip arrives. Nothing is published before both are done.
    let (release, downloaded) = std::thread::scope(|scope| {
        match std::thread::Builder::new().spawn_scoped(scope, authenticate) {
            Ok(thread) => {
                let downloaded = download();
                (
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                    downloaded,
                )
            }
            Err(_) => (authenticate(), download()),
        }
    });
    let (release, (mut received, is_new)): (Release, _) = (release?, downloaded?);
    check_digest(offer.zip, received.digest)?;
    let unzipped = Unzipped::store(cx, &mut received, target, |_| Ok(()))?;
    if is_new {
        share(cx, &received);
    }
    Ok((release, unzipped))
}

fn from_mirror(
    cx: &Context,
    mirror: &NetworkMirror<'_>,
    target: &Target,
    action: &ReleaseAt,
) -> Result<Option<(Release, Unzipped)>> {
    let Some(listed) = mirror.zip(target)? else {
        return Ok(None);
    };
    let _lock = cx
        .cache
        .lock(action.key(), &format!("another run to download {target}"))?;
    let stored = cx
        .recall(action)
        .and_then(|release| Unzipped::from_store(cx, release.zip, &target.platform));
    let unzipped =
        match stored.filter(|unzipped| listed.hashes.iter().any(|hash| unzipped.has_hash(hash))) {
            Some(unzipped) => unzipped,
            None => {
                let mut received = receive(
                    cx,
                    open_zip(cx, &listed.url, announce_transfer(cx, &target.to_string()))?,
                )?;
                let unzipped = Unzipped::store(cx, &mut received, target, |unzipped| {
                    let error = || {
                        Diagnostic::error(
                            "Checksum mismatch",
                            "The zip matches none of the hashes in the mirror's index.",
                        )
                        .hint("build the mirror again")
                    };
                    stage(cx, kind::VERIFY, &target.to_string(), || {
                        unzipped
                            .matches(&listed.hashes)
                            .then_some(())
                            .ok_or_else(error)
                    })
                })?;
                share(cx, &received);
                unzipped
            }
        };
    let hashes = listed
        .hashes
        .into_iter()
        .filter(|hash| action.records_mirror_hashes && unzipped.has_hash(hash))
        .collect();
    let release = Release {
        zip: unzipped.zip,
        hashes,
        signer: Signer::Nobody,
    };
    cx.actions.save(action, &release);
    Ok(Some((release, unzipped)))
}
