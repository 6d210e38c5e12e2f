//! One platform's package of one provider version, as a server vouches for it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize, Serializer};

use super::oci::{FindLayer, OciMirror};
use super::offer::SignedOffer;
use super::server::{Server, mirror_token};
use super::versions::ProviderVersions;
use super::zip::{ProviderZip, Unzipped, ZipOrigin};
use crate::model::digest::Digest;
use crate::model::oci_address::OciRepository;
use crate::model::package_hash::PackageHash;
use crate::model::secret_url::SecretUrl;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means};
use crate::query::registry::RegistryHost;
use crate::scheduler::{Action, InStore, Memory, Pool, Query, Remembered, Shared};
use crate::source::network_mirror::NetworkMirror;
use crate::source::provider_registry::{SigningRules, Target};
use crate::source::remote_cache::RemoteCache;
use crate::source::signature::Signer;

/// A release by where it came from and the rules that it passed, so that a remembered one is held to both.
#[derive(Clone, Hash, Serialize)]
pub struct ReleaseKey {
    #[serde(serialize_with = "name_server")]
    pub server: Server,
    /// The `providers.v1` URL of a `host` block for the provider's host.
    pub service: Option<String>,
    pub target: Target,
    pub rules: SigningRules,
    pub records_mirror_hashes: bool,
    /// Whether the package is wanted, and not only its hashes.
    #[serde(skip)]
    pub is_stored: bool,
}

/// `target` and `service` say which registry it is. Whose tokens open it changes no answer.
fn name_server<S: Serializer>(server: &Server, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    enum Name<'a> {
        Registry,
        Mirror(&'a SecretUrl),
        TrustedMirror(&'a SecretUrl),
        Oci(&'a OciRepository),
    }
    match server {
        Server::Registry(_) => Name::Registry,
        Server::Mirror {
            base,
            is_trusted: true,
            ..
        } => Name::TrustedMirror(base),
        Server::Mirror { base, .. } => Name::Mirror(base),
        Server::Oci(mirror) => Name::Oci(&mirror.repository),
    }
    .serialize(serializer)
}

/// What a source vouched for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Release {
    pub zip: Digest,
    /// What a lock entry gains besides the package's own `h1:`.
    pub hashes: BTreeSet<PackageHash>,
    pub signer: Signer,
}

impl Action for ReleaseKey {
    type Record = Release;
    const NAME: &'static str = "provider release 1";
}

#[derive(Clone)]
pub struct VerifiedRelease {
    pub release: Release,
    pub unzipped: Unzipped,
}

/// `None` if the server has no such package.
#[derive(Hash)]
pub struct ProviderRelease {
    pub key: ReleaseKey,
    /// A remembered zip that a lock file has refused. The server is asked again, as its publisher may have replaced it.
    pub refused: Option<Digest>,
}

impl Query<Means> for ProviderRelease {
    type Answer = Option<VerifiedRelease>;
    type Memo = InStore;
    const KIND: Kind = Kind::Verify;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("release of {}", self.key.target)
    }

    fn host(&self) -> Option<String> {
        Some(self.key.server.host()?.to_string())
    }

    async fn run(&self, cx: &Context) -> Result<Option<VerifiedRelease>, QueryError> {
        let ReleaseKey { server, target, .. } = &self.key;
        // A locked version must still be listed, but its download need not wait to hear so.
        let listing = cx.ask(ProviderVersions {
            server: server.clone(),
            address: target.address.clone(),
        });
        let verified = match server {
            Server::Registry(registry) => self.ask_registry(cx, registry).await?,
            Server::Oci(mirror) => self.ask_oci_mirror(cx, mirror).await?,
            Server::Mirror { base, flavor, .. } => {
                let token = mirror_token(cx, base, *flavor).await?;
                self.ask_mirror(
                    cx,
                    NetworkMirror {
                        http: &cx.means().http,
                        base: base.expose(),
                        token: token.as_deref(),
                    },
                )
                .await?
            }
        };
        let is_listed = listing.await?.versions.contains(&target.version);
        Ok(verified.filter(|_| is_listed))
    }
}

impl ProviderRelease {
    async fn ask_registry(
        &self,
        cx: &Context,
        registry: &RegistryHost,
    ) -> Result<Option<VerifiedRelease>, QueryError> {
        let target = &self.key.target;
        let Some(signed) = SignedOffer::ask(cx, registry, target, self.key.rules).await? else {
            return Ok(None);
        };
        let unzipping = cx.ask(ProviderZip::new(
            target.clone(),
            ZipOrigin::Registry(signed.clone()),
            self.key.is_stored,
        ));
        let verdict = signed.authenticate(cx);
        let unzipped = unzipping.await;
        let (signer, hashes) = verdict?;
        let release = Release {
            zip: signed.offer.zip,
            hashes,
            signer,
        };
        Ok(Some(VerifiedRelease {
            release,
            unzipped: unzipped?,
        }))
    }

    async fn ask_oci_mirror(
        &self,
        cx: &Context,
        mirror: &OciMirror,
    ) -> Result<Option<VerifiedRelease>, QueryError> {
        let target = &self.key.target;
        let find = FindLayer {
            mirror: mirror.clone(),
            target: target.clone(),
        };
        let Some(layer) = cx.ask(find).await? else {
            return Ok(None);
        };
        let zip = ProviderZip::new(target.clone(), ZipOrigin::Oci(layer), self.key.is_stored);
        let unzipped = cx.ask(zip).await?;
        let release = Release {
            zip: unzipped.zip,
            hashes: [PackageHash::of_zip(unzipped.zip)].into(),
            signer: Signer::Nobody,
        };
        Ok(Some(VerifiedRelease { release, unzipped }))
    }

    async fn ask_mirror(
        &self,
        cx: &Context,
        mirror: NetworkMirror<'_>,
    ) -> Result<Option<VerifiedRelease>, QueryError> {
        let target = &self.key.target;
        let Some(mut listed) = mirror.zip(target)? else {
            return Ok(None);
        };
        let is_trusted = matches!(
            self.key.server,
            Server::Mirror {
                is_trusted: true,
                ..
            }
        );
        if is_trusted {
            listed.hashes.append(&mut listed.of_other_platforms);
        }
        let origin = ZipOrigin::NetworkMirror {
            url: listed.url,
            listed: listed.hashes.clone(),
            release: self.key.key(),
        };
        let unzipped = cx
            .ask(ProviderZip::new(target.clone(), origin, self.key.is_stored))
            .await?;
        let is_recorded =
            |hash: &PackageHash| match is_trusted && self.key.rules.records_all_platforms {
                true => hash.is_known_scheme(),
                false => self.key.records_mirror_hashes && unzipped.has_hash(hash),
            };
        let hashes = listed.hashes.into_iter().filter(is_recorded).collect();
        let release = Release {
            zip: unzipped.zip,
            hashes,
            signer: Signer::Nobody,
        };
        Ok(Some(VerifiedRelease { release, unzipped }))
    }
}

impl Remembered<Means> for ProviderRelease {
    fn restore(&self, memory: &Memory) -> Option<Option<VerifiedRelease>> {
        let release = memory
            .load(&self.key)
            .filter(|release| Some(release.zip) != self.refused)?;
        let unzipped = Unzipped::restore(release.zip, self.key.is_stored, memory)?;
        Some(Some(VerifiedRelease { release, unzipped }))
    }

    fn remember(&self, answer: &Option<VerifiedRelease>, memory: &Memory) {
        if let Some(verified) = answer {
            memory.save(&self.key, &verified.release);
        }
    }
}

impl Shared<Means> for ProviderRelease {
    /// The zip's own query takes the lock.
    fn lock_key(&self) -> Option<Digest> {
        None
    }

    /// The remote cache cannot vouch for a release. `LockedRelease` uses its word where a lock file says the same.
    fn download(&self, _: &RemoteCache, _: &Context) -> Option<Option<VerifiedRelease>> {
        None
    }

    fn upload(&self, answer: &Option<VerifiedRelease>, remote: &RemoteCache, cx: &Context) {
        if let Some(json) = answer
            .as_ref()
            .and_then(|verified| serde_json::to_vec(&verified.release).ok())
        {
            remote.store_record(
                &cx.means().http,
                &cx.means().cache,
                self.key.key(),
                &json,
                None,
            );
        }
    }
}
