//! Publishes modules by the module registry protocol.

use std::io;

use serde_json::json;

use super::repository::CommitOptions;
use crate::model::sync::lock;
use crate::sample::files::invalid;
use crate::sample::registry::Registry;
use crate::sample::server::reply::Reply;

/// Where the registry sends a client for a module's package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// `/files/modules/ADDRESS/VERSION.zip`
    Zip,
    /// `/files/modules/ADDRESS/VERSION.tar.gz`
    TarGz,
    /// The tag `vVERSION` of `/git/ADDRESS.git`, much as the public registry points to GitHub.
    Git,
}

impl Registry {
    /// Publishes `(path, content)` pairs as one version of `NAMESPACE/NAME/SYSTEM`.
    pub fn publish_module(
        &self,
        address: &str,
        version: &str,
        delivery: Delivery,
        files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    ) -> io::Result<()> {
        if address.split('/').count() != 3 {
            return Err(invalid(format!(
                "{address}: a module's address must be NAMESPACE/NAME/SYSTEM"
            )));
        }
        let location = match delivery {
            Delivery::Zip => {
                self.publish_archive(&format!("files/modules/{address}/{version}.zip"), files)?
            }
            Delivery::TarGz => {
                self.publish_archive(&format!("files/modules/{address}/{version}.tar.gz"), files)?
            }
            Delivery::Git => {
                let tag = format!("v{version}");
                self.commit_with(
                    address,
                    files,
                    &CommitOptions {
                        tags: &[&tag],
                        ..CommitOptions::default()
                    },
                )?;
                format!("git::{}?ref={tag}", self.url(&format!("git/{address}.git")))
            }
        };
        self.publish_module_location(address, version, &location);
        Ok(())
    }

    /// Lists a version whose package is at `location`, which is passed on as it is.
    pub fn publish_module_location(&self, address: &str, version: &str, location: &str) {
        let redirection = Reply::empty(204).header("X-Terraform-Get", location);
        self.route(
            &format!("v1/modules/{address}/{version}/download"),
            redirection,
        );

        let mut catalog = lock(&self.catalog);
        let versions = catalog.modules.entry(address.to_owned()).or_default();
        if !versions.iter().any(|listed| listed == version) {
            versions.push(version.to_owned());
        }
        let versions: Vec<_> = versions
            .iter()
            .map(|version| json!({"version": version}))
            .collect();
        let list = json!({"modules": [{"source": address, "versions": versions}]});
        self.route(
            &format!("v1/modules/{address}/versions"),
            Reply::json(&list),
        );
    }
}
