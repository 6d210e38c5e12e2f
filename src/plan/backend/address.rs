//! Where a backend keeps its states. Two roots with one address overwrite each other's infrastructure.

use std::collections::BTreeMap;

use super::active::{Active, CLOUD, DEFAULT_CLOUD_HOST, HTTP};
use super::local_state::DEFAULT_WORKSPACE;
use crate::config::project::Project;
use crate::model::value::Value;
use crate::plan::root::Root;

/// It is only ever compared. Its parts may hold secrets, so it can be neither printed nor stored.
///
/// A workspace prefix is part of it, and the selected workspace is not. A setting that is left to a variable is empty
/// here, which is right because all roots of a run see the same variables.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct StateAddress {
    /// The type of backend. `remote` counts as `cloud`, whose workspaces it shares.
    pub kind: String,
    parts: Vec<String>,
}

impl StateAddress {
    /// `None` for a local state, and where the settings do not tell.
    pub(super) fn of(backend: &Active, workspace: &str) -> Option<Self> {
        let text = |name: &str| setting(backend, name);
        let optional = |name: &str| text(name).unwrap_or_default();
        let or = |name: &str, default: &str| text(name).unwrap_or_else(|| default.to_owned());
        let folder = |name: &str, default: &str| or(name, default).trim_matches('/').to_owned();
        let mut kind = backend.kind.as_str();
        let parts = match kind {
            "s3" => vec![
                url(&or("endpoints.s3", &optional("endpoint"))),
                text("bucket")?,
                text("key")?,
                or("workspace_key_prefix", "env:"),
            ],
            "gcs" => vec![
                url(&optional("storage_custom_endpoint")),
                text("bucket")?,
                folder("prefix", ""),
            ],
            "azurerm" => vec![
                or("environment", "public"),
                text("storage_account_name")?,
                text("container_name")?,
                text("key")?,
            ],
            HTTP => vec![url(&optional("address"))],
            CLOUD | "remote" => {
                kind = CLOUD;
                let prefix = optional("workspaces.prefix");
                // Tags only say which workspaces may be selected.
                let name = match text("workspaces.name") {
                    None if !prefix.is_empty() => String::new(),
                    None if workspace == DEFAULT_WORKSPACE => return None,
                    named => named.unwrap_or_else(|| workspace.to_owned()),
                };
                let host = or("hostname", DEFAULT_CLOUD_HOST).to_lowercase();
                vec![host, optional("organization"), name, prefix]
            }
            "consul" => vec![optional("address"), optional("datacenter"), text("path")?],
            "pg" => vec![
                url(&optional("conn_str")),
                or("schema_name", "terraform_remote_state"),
                optional("table_name"),
            ],
            "kubernetes" => vec![
                url(&optional("host")),
                optional("config_path"),
                optional("config_context"),
                or("namespace", "default"),
                text("secret_suffix")?,
            ],
            "cos" | "oss" => vec![
                text("bucket")?,
                folder("prefix", if kind == "oss" { "env:" } else { "" }),
                or("key", "terraform.tfstate"),
            ],
            "oci" => vec![
                optional("region"),
                text("namespace")?,
                text("bucket")?,
                or("key", "terraform.tfstate"),
                or("workspace_key_prefix", "tf-state-env"),
            ],
            _ => return None,
        };
        Some(Self {
            kind: kind.to_owned(),
            parts,
        })
    }

    /// Whether no part that tells states apart is left to a variable, which may differ from job to job.
    pub(super) fn is_whole(&self) -> bool {
        match (self.kind.as_str(), &self.parts[..]) {
            (HTTP | "pg", [location, ..]) => !location.is_empty(),
            (CLOUD, [_, organization, ..]) => !organization.is_empty(),
            _ => true,
        }
    }
}

/// `path` is a setting's name, or `OBJECT.MEMBER`.
fn setting(backend: &Active, path: &str) -> Option<String> {
    let Some((name, member)) = path.split_once('.') else {
        return backend.text(path);
    };
    let Value::Object(members) = backend.settings.get(name)? else {
        return None;
    };
    let text = members.get(member)?.as_text();
    text.filter(|text| !text.is_empty())
}

/// Another login, or another spelling of the host or port, leads to the same state.
fn url(text: &str) -> String {
    let Ok(mut url) = url::Url::parse(text) else {
        return text.to_owned();
    };
    // These fail only for an address without a host, which has no login either.
    let _ = url.set_password(None);
    let _ = url.set_username("");
    url.into()
}

/// Roots that have one state address.
pub struct SharedState<'a> {
    pub kind: &'a str,
    pub roots: Vec<&'a Root>,
}

/// Each address with several roots, unless `allow-shared-state` covers every one of them.
pub fn shared_states<'a>(
    addresses: impl IntoIterator<Item = (&'a Root, &'a StateAddress)>,
    project: &Project,
) -> Vec<SharedState<'a>> {
    let mut by_address: BTreeMap<&StateAddress, Vec<&Root>> = BTreeMap::new();
    for (root, address) in addresses {
        by_address.entry(address).or_default().push(root);
    }
    let is_allowed = |root: &&Root| project.allows_shared_state.covers(&root.path);
    let mut shared: Vec<_> = by_address
        .into_iter()
        .filter(|(_, roots)| roots.len() > 1 && !roots.iter().all(is_allowed))
        .map(|(address, roots)| SharedState {
            kind: &address.kind,
            roots,
        })
        .collect();
    shared.sort_by_key(|shared| &shared.roots[0].name);
    shared
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::format::saved_backend::SavedBackend;

    fn address(kind: &str, config: serde_json::Value) -> Option<StateAddress> {
        let saved = SavedBackend {
            kind: kind.to_owned(),
            config,
            hash: None,
        };
        StateAddress::of(&Active::of_saved(&saved, None), DEFAULT_WORKSPACE)
    }

    #[test]
    fn only_what_places_the_state_counts() {
        let s3 = |name: &str, value: &str| {
            let mut config = json!({ "bucket": "b", "key": "k" });
            config[name] = value.into();
            address("s3", config).unwrap()
        };
        assert!(s3("profile", "one") == s3("workspace_key_prefix", "env:"));
        assert!(s3("profile", "one") != s3("workspace_key_prefix", "team"));
        assert!(s3("profile", "one") != s3("endpoint", "https://minio.test"));

        let http = |url: &str| address("http", json!({ "address": url })).unwrap();
        assert!(http("https://a:b@HOST.test:443/s") == http("https://host.test/s"));
        assert!(http("https://host.test/s?id=1") != http("https://host.test/s?id=2"));

        let gcs = |prefix: &str| address("gcs", json!({ "bucket": "b", "prefix": prefix }));
        assert!(gcs("a/") == gcs("a") && gcs("a") != gcs("b"));
    }

    #[test]
    fn a_cloud_block_and_a_remote_backend_share_workspaces() {
        let named = json!({ "organization": "o", "workspaces": { "name": "w" } });
        assert!(address("cloud", named.clone()).unwrap() == address("remote", named).unwrap());
    }

    #[test]
    fn a_local_or_incomplete_backend_has_no_address() {
        assert!(address("local", json!({ "path": "a" })).is_none());
        assert!(address("s3", json!({ "bucket": "b" })).is_none());
        assert!(address("cloud", json!({ "workspaces": { "tags": ["a"] } })).is_none());
    }
}
