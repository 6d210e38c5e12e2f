//! Service discovery, and requests to what it finds.

use std::collections::BTreeMap;

use super::error::RegistryError;
use crate::model::host::Host;
use crate::source::http::{Http, HttpUrl, Reply, Request, parse_url};

pub struct Registry {
    host: Host,
    token: Option<String>,
    /// Relative service URLs refer to this address.
    discovered_at: HttpUrl,
    services: BTreeMap<String, String>,
}

impl Registry {
    /// `configured` is a `host` block, which replaces the request.
    pub fn discover(
        http: &Http,
        host: Host,
        token: Option<String>,
        configured: Option<&BTreeMap<String, String>>,
    ) -> Result<Self, RegistryError> {
        let address = format!("https://{}/.well-known/terraform.json", host.ascii());
        let url = parse_url(&address, None)?;
        let mut registry = Self {
            host,
            token,
            discovered_at: url.clone(),
            services: BTreeMap::new(),
        };
        if let Some(services) = configured {
            registry.services = services.clone();
        } else if let Some(reply) = registry.request(http, url)? {
            let listed: BTreeMap<String, serde_json::Value> = reply.typed_json()?;
            registry.services = listed
                .into_iter()
                .filter_map(|(name, url)| Some((name, url.as_str()?.to_owned())))
                .collect();
            registry.discovered_at = reply.url;
        }
        Ok(registry)
    }

    pub fn service(&self, service: &'static str) -> Result<HttpUrl, RegistryError> {
        let host = self.host.clone();
        let Some(address) = self.services.get(service) else {
            return Err(RegistryError::NoService { host, service });
        };
        let url = parse_url(address, Some(&self.discovered_at))?;
        if !url.username().is_empty() {
            return Err(RegistryError::UserInServiceUrl { host, service });
        }
        Ok(url)
    }

    /// Gives `None` for 404. The host's token goes wherever its services lead.
    pub fn request(&self, http: &Http, url: HttpUrl) -> Result<Option<Reply>, RegistryError> {
        request_with_token(http, url, &self.host, self.token.as_deref())
    }
}

pub fn request_with_token(
    http: &Http,
    url: HttpUrl,
    host: &Host,
    token: Option<&str>,
) -> Result<Option<Reply>, RegistryError> {
    let reply = http.fetch(&Request::new(url).bearer(token))?;
    match reply.status.as_u16() {
        404 => Ok(None),
        401 | 403 => Err(RegistryError::NotAuthorised {
            host: host.clone(),
            had_token: token.is_some(),
            url: reply.url.secret(),
            status: reply.status,
        }),
        _ => Ok(Some(reply.successful()?)),
    }
}
