//! A module in an OCI registry: tag to manifest, manifest to layer, layer to package.

use std::fs::File;
use std::sync::Arc;

use serde::Serialize;

use super::package::{FetchPackage, ModuleContent, PackageSource};
use super::pin::Pin;
use crate::model::engine::Flavor;
use crate::model::file_error::IoContext;
use crate::model::oci_address::{OciModuleAddress, OciReference, OciRepository};
use crate::model::oci_digest::OciDigest;
use crate::model::secret_url::SecretUrl;
use crate::model::task_kind::Kind;
use crate::model::version_tags::VersionTags;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means, Transfer};
use crate::scheduler::{Action, ForOneRun, Memory, OnDisk, Pool, Query, Remembered};
use crate::source::archive::{self, Format};
use crate::source::oci::Layer;
use crate::store::builder::PackageBuilder;

pub(super) async fn fetch(
    cx: &Context,
    url: &SecretUrl,
    flavor: Flavor,
) -> Result<ModuleContent, QueryError> {
    let OciModuleAddress {
        repository,
        reference,
    } = OciModuleAddress::parse(url)?;
    let manifest = match reference {
        OciReference::Digest(digest) => digest,
        OciReference::Tag(tag) => {
            let repository = repository.clone();
            cx.ask(ResolveOciTag {
                repository,
                tag,
                flavor,
            })
            .await?
        }
    };
    let layer = cx.ask(ReadManifest {
        repository: repository.clone(),
        manifest,
        flavor,
    });
    let layer = layer.await?;
    let pinning = Some(Pin::OciLayer(layer.clone()).into());
    let source = ZipLayer {
        repository,
        layer,
        flavor,
    };
    cx.ask(FetchPackage { source, pinning }).await
}

/// The digest of the manifest that a tag names today.
#[derive(Hash)]
pub struct ResolveOciTag {
    pub repository: OciRepository,
    pub tag: String,
    pub flavor: Flavor,
}

impl Query<Means> for ResolveOciTag {
    type Answer = OciDigest;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("tag {} of {}", self.tag, self.repository)
    }

    fn host(&self) -> Option<String> {
        Some(self.repository.host().to_owned())
    }

    async fn run(&self, cx: &Context) -> Result<OciDigest, QueryError> {
        cx.because("a tag may have moved");
        let client = cx.means().oci(&self.repository, self.flavor);
        Ok(client.resolve(&self.tag)?)
    }
}

/// The tags of a repository that are versions.
#[derive(Hash)]
pub struct OciVersionTags {
    pub repository: OciRepository,
    pub flavor: Flavor,
}

impl Query<Means> for OciVersionTags {
    type Answer = Arc<VersionTags>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("tags of {}", self.repository)
    }

    fn host(&self) -> Option<String> {
        Some(self.repository.host().to_owned())
    }

    async fn run(&self, cx: &Context) -> Result<Self::Answer, QueryError> {
        let tags = cx.means().oci(&self.repository, self.flavor).tags()?;
        let without_commits = tags.iter().flatten().map(|tag| (tag.as_str(), ""));
        Ok(Arc::new(VersionTags::new(without_commits)))
    }
}

/// A manifest never changes, so a source with a digest needs no request once its layer is stored.
#[derive(Hash, Serialize)]
struct ReadManifest {
    repository: OciRepository,
    manifest: OciDigest,
    #[serde(skip)]
    flavor: Flavor,
}

impl Action for ReadManifest {
    type Record = Layer;
    const NAME: &'static str = "oci module manifest 1";
}

impl Query<Means> for ReadManifest {
    type Answer = Layer;
    type Memo = OnDisk;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("manifest {} of {}", self.manifest.short(), self.repository)
    }

    fn host(&self) -> Option<String> {
        Some(self.repository.host().to_owned())
    }

    async fn run(&self, cx: &Context) -> Result<Layer, QueryError> {
        let client = cx.means().oci(&self.repository, self.flavor);
        Ok(client.module_layer(&self.manifest)?)
    }
}

impl Remembered<Means> for ReadManifest {
    fn restore(&self, memory: &Memory) -> Option<Layer> {
        memory.load(self)
    }

    fn remember(&self, layer: &Layer, memory: &Memory) {
        memory.save(self, layer);
    }
}

#[derive(Hash)]
struct ZipLayer {
    repository: OciRepository,
    layer: Layer,
    flavor: Flavor,
}

impl PackageSource for ZipLayer {
    fn label(&self) -> String {
        format!("layer {} of {}", self.layer.digest.short(), self.repository)
    }

    fn host(&self) -> Option<String> {
        Some(self.repository.host().to_owned())
    }

    fn fill(
        &self,
        cx: &Context,
        builder: &mut PackageBuilder,
        transfer: Transfer,
    ) -> Result<(), QueryError> {
        let client = cx.means().oci(&self.repository, self.flavor);
        let file = cx.means().cache.scratch()?;
        let path = file.path();
        archive::save(&mut client.download(&self.layer, transfer)?, path, drop)?;

        let saved = File::open(path).context("read", path)?;
        cx.stage(Kind::Verify, self.label(), || {
            client.check_digest(&self.layer.digest, saved, path)
        })?;
        Ok(cx.stage(Kind::Unpack, self.label(), || {
            Format::Zip.unpack(path, builder)
        })?)
    }
}
