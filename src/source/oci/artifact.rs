//! OpenTofu's manifests: from a tag to the zip of a module or a provider.

use serde::Deserialize;
use ureq::http::StatusCode;

use super::client::{OciClient, invalid};
use super::error::{ArtifactFault, OciError, ReplyFault};
use super::layer::Layer;
use super::tags::tag_of;
use crate::model::digest::Digest;
use crate::model::limits;
use crate::model::oci_digest::OciDigest;
use crate::model::provider::Platform;
use crate::model::provider_version::ProviderVersion;
use crate::source::http::{Http, Reply, Request};

/// Docker's types are there too. Without them a registry answers 404 for an image, which hides the mistake.
const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";

struct Types {
    media: &'static str,
    artifact: &'static str,
}

const MODULE: Types = Types {
    media: "application/vnd.oci.image.manifest.v1+json",
    artifact: "application/vnd.opentofu.modulepkg",
};
const PROVIDER_INDEX: Types = Types {
    media: "application/vnd.oci.image.index.v1+json",
    artifact: "application/vnd.opentofu.provider",
};
const PROVIDER: Types = Types {
    media: MODULE.media,
    artifact: "application/vnd.opentofu.provider-target",
};

/// A manifest or an index.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    media_type: String,
    artifact_type: String,
    layers: Vec<Descriptor>,
    manifests: Vec<Descriptor>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    artifact_type: String,
    /// It is parsed only if it is used, as other tools' entries may have any algorithm.
    digest: String,
    size: u64,
    platform: Option<DescribedPlatform>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DescribedPlatform {
    os: String,
    architecture: String,
    #[serde(rename = "os.version")]
    os_version: String,
}

impl OciClient<'_> {
    /// The digest of the manifest that a tag names today.
    pub fn resolve(&self, tag: &str) -> Result<OciDigest, OciError> {
        let request = self.manifest_request(tag)?;
        let reply = self.send(Http::head, &request)?;
        let reply = self.found(reply, format!("tag {tag}"))?;
        let header = reply.header("Docker-Content-Digest").unwrap_or_default();
        OciDigest::try_from(header.to_owned())
            .map_err(|_| invalid(reply.url.secret(), ReplyFault::NoDigest))
    }

    pub fn module_layer(&self, manifest: &OciDigest) -> Result<Layer, OciError> {
        self.read(manifest, &MODULE, zip_layer)
    }

    /// With its digest as SHA-256. `None` if the mirror has the version, but not for the platform.
    pub fn provider_layer(
        &self,
        version: &ProviderVersion,
        platform: &Platform,
    ) -> Result<Option<(Layer, Digest)>, OciError> {
        let index = self.resolve(&tag_of(version))?;
        let select = |index| manifest_for(index, platform);
        let Some(manifest) = self.read(&index, &PROVIDER_INDEX, select)? else {
            return Ok(None);
        };
        self.read(&manifest, &PROVIDER, |manifest| {
            let layer = zip_layer(manifest)?;
            let zip = layer.digest.sha256().ok_or(ArtifactFault::NotSha256)?;
            Ok(Some((layer, zip)))
        })
    }

    /// `extract` sees the document only once its digest and its types are right.
    fn read<T>(
        &self,
        digest: &OciDigest,
        types: &Types,
        extract: impl FnOnce(Document) -> Result<T, ArtifactFault>,
    ) -> Result<T, OciError> {
        let request = self.manifest_request(&digest.to_string())?;
        let reply = self.send(Http::fetch, &request)?;
        let reply = self.found(reply, format!("manifest {digest}"))?;
        let url = request.url.secret();
        limits::OCI_MANIFEST.check(reply.body.len() as u64, &url)?;
        self.check_digest(digest, &reply.body[..], "the manifest".as_ref())?;

        let header = reply.header("Content-Type").unwrap_or_default();
        let content_type = header.split(';').next().unwrap_or_default().trim();
        let document: Document = reply.json()?;
        require("Content-Type", content_type, types.media)
            .and_then(|()| require("mediaType", &document.media_type, types.media))
            .and_then(|()| require("artifactType", &document.artifact_type, types.artifact))
            .and_then(|()| extract(document))
            .map_err(|fault| OciError::WrongArtifact { url, fault })
    }

    fn manifest_request(&self, reference: &str) -> Result<Request, OciError> {
        let url = self.url(&format!("manifests/{reference}"))?;
        Ok(Request::new(url).accepting(ACCEPTED))
    }

    fn found(&self, reply: Reply, wanted: String) -> Result<Reply, OciError> {
        if reply.status == StatusCode::NOT_FOUND {
            let repository = self.repository.clone();
            return Err(OciError::NotFound { repository, wanted });
        }
        self.successful(reply)
    }
}

impl Descriptor {
    fn digest(&self) -> Result<OciDigest, ArtifactFault> {
        OciDigest::try_from(self.digest.clone()).map_err(|_| ArtifactFault::InvalidDigest)
    }
}

fn require(member: &'static str, found: &str, wanted: &'static str) -> Result<(), ArtifactFault> {
    match found == wanted {
        true => Ok(()),
        false => Err(ArtifactFault::WrongType {
            member,
            found: found.to_owned(),
            wanted,
        }),
    }
}

fn zip_layer(manifest: Document) -> Result<Layer, ArtifactFault> {
    let mut layers = manifest.layers;
    layers.retain(|layer| layer.media_type == "archive/zip");
    match &layers[..] {
        [only] => Ok(Layer {
            digest: only.digest()?,
            size: only.size,
        }),
        _ => Err(ArtifactFault::ZipLayers(layers.len())),
    }
}

fn manifest_for(index: Document, wanted: &Platform) -> Result<Option<OciDigest>, ArtifactFault> {
    let mut found = None;
    for entry in &index.manifests {
        if entry.artifact_type != PROVIDER.artifact {
            continue;
        }
        require("entry's mediaType", &entry.media_type, PROVIDER.media)?;
        let platform = entry.platform.as_ref().ok_or(ArtifactFault::NoPlatform)?;
        let is_match = platform.os == wanted.os
            && platform.architecture == wanted.arch
            && platform.os_version.is_empty();
        if is_match && found.replace(entry.digest()?).is_some() {
            return Err(ArtifactFault::AmbiguousPlatform(wanted.to_string()));
        }
    }
    Ok(found)
}
