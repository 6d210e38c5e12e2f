//! Publishes providers by the provider registry protocol, and as a network mirror under `/mirror/`.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{Context, Digest, SHA256, digest};
use serde_json::{Value, json};
use zip::ZipWriter;

use super::archive::zip_entry;
use super::invalid;
use super::payload::Payload;
use super::signing::Key;
use crate::sample::files::{self, AtPath};
use crate::sample::server::lock;
use crate::sample::server::reply::Reply;
use crate::sample::{HOST, Registry};

/// Who signs a release's checksum file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signer {
    /// The key that the registry lists, so the signature verifies.
    ListedKey,
    /// Another key than the listed one.
    Stranger,
    /// No key is listed, and the signature file is empty.
    Nobody,
}

#[derive(Clone, Debug)]
pub struct ProviderOptions {
    /// Each as `OS_ARCH`.
    pub platforms: Vec<String>,
    /// Filler in the program for [`this_platform`]. The others stay tiny, since few clients fetch them.
    pub payload_bytes: u64,
    /// Served for every platform in place of a generated package, whether it is a valid zip or not.
    pub zip: Option<Vec<u8>>,
    pub signer: Signer,
    /// Joins the provider's version list for good.
    pub warning: Option<String>,
    pub protocols: Vec<String>,
}

impl Default for ProviderOptions {
    fn default() -> Self {
        let common = ["darwin_arm64", "linux_amd64", "windows_amd64"].map(String::from);
        ProviderOptions {
            platforms: common
                .into_iter()
                .chain([this_platform()])
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            payload_bytes: 0,
            zip: None,
            signer: Signer::ListedKey,
            warning: None,
            protocols: vec!["5.0".to_owned()],
        }
    }
}

/// One platform's zip, as published.
#[derive(Clone, Debug)]
pub struct ProviderPackage {
    pub platform: String,
    /// `terraform-provider-TYPE_VERSION_OS_ARCH.zip`, served under `/files/providers/NAMESPACE/TYPE/`.
    pub filename: String,
    /// Where the zip is on disk.
    pub file: PathBuf,
    /// The zip's SHA-256 in hex. A lock file has it behind `zh:`.
    pub sha256: String,
    /// The contents' hash, with its `h1:` prefix. Unknown for a zip that the caller supplied.
    pub h1: Option<String>,
}

/// A provider's version list.
#[derive(Default)]
pub(super) struct Listing {
    versions: BTreeMap<String, Value>,
    warnings: BTreeSet<String>,
}

/// This machine as Terraform names it, such as `linux_amd64`.
pub fn this_platform() -> String {
    let os = if OS == "macos" { "darwin" } else { OS };
    let arch = match ARCH {
        "x86_64" => "amd64",
        "x86" => "386",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{os}_{arch}")
}

struct Release<'a> {
    address: &'a str,
    /// `terraform-provider-TYPE`
    program: String,
    version: &'a str,
    options: &'a ProviderOptions,
}

impl Registry {
    /// Publishes a tiny, properly signed release of `NAMESPACE/TYPE`.
    pub fn publish_provider(
        &self,
        address: &str,
        version: &str,
    ) -> io::Result<Vec<ProviderPackage>> {
        self.publish_provider_with(address, version, &ProviderOptions::default())
    }

    /// Publishes a release, replacing any with the same version.
    pub fn publish_provider_with(
        &self,
        address: &str,
        version: &str,
        options: &ProviderOptions,
    ) -> io::Result<Vec<ProviderPackage>> {
        let [_, name] = address.split('/').collect::<Vec<_>>()[..] else {
            return Err(invalid(format!(
                "{address}: a provider's address must be NAMESPACE/TYPE"
            )));
        };
        let release = Release {
            address,
            program: format!("terraform-provider-{name}"),
            version,
            options,
        };
        let pack =
            |platform: &String| release.pack(platform, self.server.state.site.new_path("zip"));
        let packages = options
            .platforms
            .iter()
            .map(pack)
            .collect::<io::Result<Vec<_>>>()?;
        self.route_downloads(&release, &packages)?;
        self.route_mirror(&release, &packages)?;
        self.route_version_lists(&release);
        Ok(packages)
    }

    fn route_downloads(
        &self,
        release: &Release<'_>,
        packages: &[ProviderPackage],
    ) -> io::Result<()> {
        let Release {
            address,
            program,
            version,
            options,
        } = release;
        let sums: String = packages
            .iter()
            .map(|zip| format!("{}  {}\n", zip.sha256, zip.filename))
            .collect();
        let catalog = lock(&self.catalog);
        let listed =
            json!([{"key_id": catalog.key.id(), "ascii_armor": catalog.key.public_armor()?}]);
        let (keys, signature) = match options.signer {
            Signer::ListedKey => (listed, catalog.key.sign(sums.as_bytes())?),
            Signer::Stranger => (listed, Key::generate()?.sign(sums.as_bytes())?),
            Signer::Nobody => (json!([]), Vec::new()),
        };
        let sums_path = format!("files/providers/{address}/{program}_{version}_SHA256SUMS");
        let signature_path = format!("{sums_path}.sig");
        self.route(&sums_path, Reply::new(200, sums));
        self.route(&signature_path, Reply::new(200, signature));
        for package in packages {
            let (os, arch) = os_and_arch(&package.platform);
            let zip_path = format!("files/providers/{address}/{}", package.filename);
            let description = json!({
                "protocols": options.protocols,
                "os": os,
                "arch": arch,
                "filename": package.filename,
                "shasum": package.sha256,
                "download_url": self.url(&zip_path),
                "shasums_url": self.url(&sums_path),
                "shasums_signature_url": self.url(&signature_path),
                "signing_keys": {"gpg_public_keys": keys},
            });
            self.route(&zip_path, Reply::file(package.file.clone())?);
            self.route(
                &format!("v1/providers/{address}/{version}/download/{os}/{arch}"),
                Reply::json(&description),
            );
        }
        Ok(())
    }

    fn route_mirror(&self, release: &Release<'_>, packages: &[ProviderPackage]) -> io::Result<()> {
        let folder = format!("mirror/{HOST}/{}", release.address);
        let mut archives = BTreeMap::new();
        for package in packages {
            let hash = package
                .h1
                .clone()
                .unwrap_or_else(|| format!("zh:{}", package.sha256));
            archives.insert(
                &package.platform,
                json!({"url": package.filename, "hashes": [hash]}),
            );
            self.route(
                &format!("{folder}/{}", package.filename),
                Reply::file(package.file.clone())?,
            );
        }
        self.route(
            &format!("{folder}/{}.json", release.version),
            Reply::json(&json!({"archives": archives})),
        );
        Ok(())
    }

    fn route_version_lists(&self, release: &Release<'_>) {
        let Release {
            address,
            version,
            options,
            ..
        } = *release;
        let platforms = options
            .platforms
            .iter()
            .map(|platform| os_and_arch(platform));
        let platforms: Vec<_> = platforms
            .map(|(os, arch)| json!({"os": os, "arch": arch}))
            .collect();
        let entry =
            json!({"version": version, "protocols": options.protocols, "platforms": platforms});

        let mut catalog = lock(&self.catalog);
        let listing = catalog.providers.entry(address.to_owned()).or_default();
        listing.versions.insert(version.to_owned(), entry);
        listing.warnings.extend(options.warning.clone());

        let warnings = Some(&listing.warnings).filter(|warnings| !warnings.is_empty());
        let list = json!({"versions": listing.versions.values().collect::<Vec<_>>(), "warnings": warnings});
        self.route(
            &format!("v1/providers/{address}/versions"),
            Reply::json(&list),
        );
        let index: BTreeMap<_, _> = listing
            .versions
            .keys()
            .map(|version| (version, json!({})))
            .collect();
        self.route(
            &format!("mirror/{HOST}/{address}/index.json"),
            Reply::json(&json!({"versions": index})),
        );
    }
}

impl Release<'_> {
    fn pack(&self, platform: &str, file: PathBuf) -> io::Result<ProviderPackage> {
        let h1 = match &self.options.zip {
            Some(bytes) => files::write(&file, bytes).map(|()| None)?,
            None => Some(self.generate_zip(platform, &file).at(&file)?),
        };
        let sha256 = hex::encode(
            File::open(&file)
                .and_then(|zip| copy_and_hash(zip, io::sink()))
                .at(&file)?,
        );
        let filename = format!("{}_{}_{platform}.zip", self.program, self.version);
        Ok(ProviderPackage {
            platform: platform.to_owned(),
            filename,
            file,
            sha256,
            h1,
        })
    }

    /// Writes a zip with a notice and a stand-in program, and returns its `h1:` hash.
    fn generate_zip(&self, platform: &str, file: &Path) -> io::Result<String> {
        let title = format!("{} {} for {platform}", self.address, self.version);
        let notice = format!("{title}, generated by tfinit.\n");
        let script = format!(
            "#!/bin/sh\necho '{title} is a sample: it installs, but cannot plan.' >&2\nexit 1\n"
        );
        let filler = if platform == this_platform() {
            self.options.payload_bytes
        } else {
            0
        };
        let suffix = if platform.starts_with("windows_") {
            ".exe"
        } else {
            ""
        };
        let program = format!("{}_v{}{suffix}", self.program, self.version);

        let mut zip = ZipWriter::new(BufWriter::new(File::create(file)?));
        zip.start_file("NOTICE.txt", zip_entry(0o644))?;
        let notice_hash = hex::encode(copy_and_hash(notice.as_bytes(), &mut zip)?);
        // A low level packs faster, and the filler hardly shrinks further at a high one.
        zip.start_file(
            &program,
            zip_entry(0o755)
                .compression_level(Some(2))
                .large_file(filler >= 1 << 31),
        )?;
        let content = script
            .as_bytes()
            .chain(Payload::seeded(&title).take(filler));
        let program_hash = hex::encode(copy_and_hash(content, &mut zip)?);
        zip.finish()?.flush()?;

        let by_name = format!("{notice_hash}  NOTICE.txt\n{program_hash}  {program}\n");
        Ok(format!(
            "h1:{}",
            BASE64_STANDARD.encode(digest(&SHA256, by_name.as_bytes()))
        ))
    }
}

fn os_and_arch(platform: &str) -> (&str, &str) {
    platform.split_once('_').unwrap_or((platform, ""))
}

fn copy_and_hash(mut from: impl Read, mut to: impl Write) -> io::Result<Digest> {
    let mut hash = Context::new(&SHA256);
    let mut buffer = vec![0; 64 * 1024];
    loop {
        let count = from.read(&mut buffer)?;
        if count == 0 {
            return Ok(hash.finish());
        }
        hash.update(&buffer[..count]);
        to.write_all(&buffer[..count])?;
    }
}
