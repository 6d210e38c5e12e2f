//! Publishes providers by the provider registry protocol, and as a network mirror under `/mirror/`.

use std::collections::BTreeMap;
use std::io;

use serde_json::json;

use super::release::{ProviderOptions, ProviderPackage, Release, Signer};
use crate::model::sync::lock;
use crate::sample::files::invalid;
use crate::sample::registry::{HOST, Registry};
use crate::sample::server::reply::Reply;
use crate::sample::signing::Key;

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
        let stated_name = |zip: &ProviderPackage| options.filename_prefix.clone() + &zip.filename;
        let sums: String = packages
            .iter()
            .map(|zip| format!("{}  {}\n", zip.sha256, stated_name(zip)))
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
                "filename": stated_name(package),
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

fn os_and_arch(platform: &str) -> (&str, &str) {
    platform.split_once('_').unwrap_or((platform, ""))
}
