//! Service discovery, and requests to what it finds.

use std::collections::BTreeMap;

use url::Url;

use super::http::{Http, Reply, Request, parse_url};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::host::Host;

pub struct Registry {
    host: Host,
    token: Option<String>,
    /// What relative service URLs refer to.
    discovered_at: Url,
    services: BTreeMap<String, String>,
}

impl Registry {
    /// `configured` is a `host` block, which replaces the request.
    pub fn discover(
        http: &Http,
        host: Host,
        token: Option<String>,
        configured: Option<&BTreeMap<String, String>>,
    ) -> Result<Self> {
        let url = parse_url(
            &format!("https://{}/.well-known/terraform.json", host.ascii()),
            None,
        )?;
        if let Some(services) = configured {
            return Ok(Self {
                host,
                token,
                discovered_at: url,
                services: services.clone(),
            });
        }
        let mut registry = Self {
            host,
            token,
            discovered_at: url.clone(),
            services: BTreeMap::new(),
        };
        if let Some(reply) = registry.request(http, url)? {
            let listed: BTreeMap<String, serde_json::Value> = reply.typed_json()?;
            registry.services = listed
                .into_iter()
                .filter_map(|(name, url)| Some((name, url.as_str()?.to_owned())))
                .collect();
            registry.discovered_at = reply.url;
        }
        Ok(registry)
    }

    pub fn service(&self, name: &str) -> Result<Url> {
        let missing = || {
            Diagnostic::error(
                "Host is no registry",
                format!("{} does not offer the service {name}.", self.host),
            )
            .hint("check the host in the source address")
        };
        let url = parse_url(
            self.services.get(name).ok_or_else(missing)?,
            Some(&self.discovered_at),
        )?;
        if !url.username().is_empty() {
            let detail = format!("The {name} URL of {} holds a user name.", self.host);
            return Err(
                Diagnostic::error("Invalid URL", detail).hint("give the host a token instead")
            );
        }
        Ok(url)
    }

    /// `None` for 404. The host's token goes wherever its services lead.
    pub fn request(&self, http: &Http, url: Url) -> Result<Option<Reply>> {
        request_with_token(http, url, &self.host, self.token.as_deref())
    }
}

pub(super) fn request_with_token(
    http: &Http,
    url: Url,
    host: &Host,
    token: Option<&str>,
) -> Result<Option<Reply>> {
    let reply = http.fetch(&Request::new(url).bearer(token))?;
    match reply.status.as_u16() {
        404 => Ok(None),
        401 | 403 => {
            let problem = if token.is_some() {
                "refused the token"
            } else {
                "needs credentials"
            };
            let variable = host.ascii().replace('-', "__").replace('.', "_");
            Err(Diagnostic::error(
                "Not authorised",
                format!("{host} {problem}: {} answered {}.", reply.url, reply.status),
            )
            .hint(format!(
                "set TF_TOKEN_{variable}, or log in to that host with the engine"
            )))
        }
        _ => reply.successful().map(Some),
    }
}
