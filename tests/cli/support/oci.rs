//! OpenTofu's OCI artifacts, and a registry that serves them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::scripted::Asked;
use super::tls::{IDENTITY, TlsFront};
use super::{Call, HOST, Sandbox, files, hcl, zip_of};

pub const IMAGE: &str = "application/vnd.oci.image.manifest.v1+json";
pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";

pub fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", files::sha256(bytes))
}

fn describe(media_type: &str, bytes: &[u8]) -> Value {
    json!({"mediaType": media_type, "digest": digest_of(bytes), "size": bytes.len()})
}

/// All that a push sends.
#[derive(Default)]
pub struct Artifact {
    pub blobs: Vec<Vec<u8>>,
    /// The last one gets the tag.
    pub manifests: Vec<Value>,
}

impl Artifact {
    /// It has the mark `mark`, and its folder `sub` has `sub of MARK`.
    pub fn module(mark: &str) -> Self {
        let files = [
            ("main.tf", format!("# {mark}\n")),
            ("sub/main.tf", format!("# sub of {mark}\n")),
        ];
        Self::module_of(zip_of(&files).unwrap())
    }

    pub fn module_of(zip: Vec<u8>) -> Self {
        let mut artifact = Self::default();
        artifact.add_package("modulepkg", zip);
        artifact
    }

    pub fn provider(name: &str, version: &str, platforms: &[&str]) -> Self {
        let mut artifact = Self::default();
        let mut entries = Vec::new();
        for platform in platforms {
            let zip = provider_zip(name, version, platform);
            let mut entry = artifact.add_package("provider-target", zip);
            let (os, architecture) = platform.split_once('_').unwrap();
            entry["platform"] = json!({"os": os, "architecture": architecture});
            entries.push(entry);
        }
        artifact.manifests.push(json!({
            "schemaVersion": 2,
            "mediaType": INDEX,
            "artifactType": "application/vnd.opentofu.provider",
            "manifests": entries,
        }));
        artifact
    }

    /// Gives the entry that an index would have for it.
    fn add_package(&mut self, kind: &str, zip: Vec<u8>) -> Value {
        let artifact_type = format!("application/vnd.opentofu.{kind}");
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": IMAGE,
            "artifactType": artifact_type,
            "config": describe("application/vnd.oci.empty.v1+json", b"{}"),
            "layers": [describe("archive/zip", &zip), describe("text/plain", b"{}")],
        });
        let mut entry = describe(IMAGE, manifest.to_string().as_bytes());
        entry["artifactType"] = artifact_type.into();
        self.blobs.extend([zip, b"{}".to_vec()]);
        self.manifests.push(manifest);
        entry
    }

    /// Changes the manifest or index that gets the tag.
    pub fn with(mut self, change: impl FnOnce(&mut Value)) -> Self {
        change(self.manifests.last_mut().unwrap());
        self
    }

    pub fn digest(&self) -> String {
        digest_of(self.manifests.last().unwrap().to_string().as_bytes())
    }

    /// Each manifest under its digest, and then the last one under `tag`.
    pub fn references(&self, tag: &str) -> Vec<(String, &Value)> {
        let by_digest = |manifest| (digest_of(Value::to_string(manifest).as_bytes()), manifest);
        let tagged = (tag.to_owned(), self.manifests.last().unwrap());
        self.manifests
            .iter()
            .map(by_digest)
            .chain([tagged])
            .collect()
    }
}

pub fn provider_zip(name: &str, version: &str, platform: &str) -> Vec<u8> {
    let program = format!("terraform-provider-{name}_v{version}");
    zip_of(&[(program, format!("#!/bin/sh\n# {platform}\n"))]).unwrap()
}

/// CLI configuration that takes the sandbox's providers from `host`, where they lie under `providers/`.
pub fn mirror(host: &str, later_methods: &str) -> String {
    hcl::installation(&format!(
        "oci_mirror {{\nrepository_template = \"{host}/providers/${{type}}\"\ninclude = [\"{HOST}/acme/*\"]\n}}\n{later_methods}"
    ))
}

impl Sandbox {
    /// As `tfinit`, with OpenTofu as the engine, and trusting the tests' certificate.
    pub fn tofu(&self, arguments: &str) -> Call {
        let certificate = self.outside("certificate.pem");
        files::write(&certificate, IDENTITY.certificate_pem());
        self.tfinit(arguments)
            .env("TFINIT_ENGINE", "tofu")
            .env("SSL_CERT_FILE", certificate)
    }
}

pub struct OciRegistry<'a> {
    pub front: TlsFront,
    sandbox: &'a Sandbox,
    tags: Mutex<BTreeMap<String, Vec<String>>>,
}

impl<'a> OciRegistry<'a> {
    pub fn open(sandbox: &'a Sandbox) -> Self {
        Self::behind(sandbox, |_| None)
    }

    /// See [`TlsFront::start`] for `gate`.
    pub fn behind(
        sandbox: &'a Sandbox,
        gate: impl Fn(&Asked) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            front: TlsFront::start(&sandbox.registry, gate),
            sandbox,
            tags: Mutex::default(),
        }
    }

    pub fn source(&self, rest: &str) -> String {
        format!("oci://{}/{rest}", self.front.host)
    }

    pub fn push(&self, repository: &str, tag: &str, artifact: &Artifact) {
        let serve = |path: &str, headers: &[(&str, &str)], body: &[u8]| {
            let path = format!("v2/{repository}/{path}");
            self.sandbox.registry.serve(&path, 200, headers, body);
        };
        for blob in &artifact.blobs {
            serve(&format!("blobs/{}", digest_of(blob)), &[], blob);
        }
        for (reference, manifest) in artifact.references(tag) {
            let body = manifest.to_string().into_bytes();
            let headers = [
                (
                    "Content-Type",
                    manifest["mediaType"].as_str().unwrap_or(IMAGE),
                ),
                ("Docker-Content-Digest", &digest_of(&body)),
            ];
            serve(&format!("manifests/{reference}"), &headers, &body);
        }
        let mut all = self.tags.lock().unwrap();
        let tags = all.entry(repository.to_owned()).or_default();
        tags.push(tag.to_owned());
        serve(
            "tags/list",
            &[],
            json!({"tags": tags}).to_string().as_bytes(),
        );
    }
}
