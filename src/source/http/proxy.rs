//! Chooses the proxy for a URL as Go does, which differs from ureq on schemes, loopback and `NO_PROXY`.

use std::net::IpAddr;

use ipnet::IpNet;
use url::Url;

use super::error::HttpError;
use crate::config::environment::Environment;

pub(super) struct Proxies {
    https: Option<String>,
    http: Option<String>,
    exceptions: String,
}

impl Proxies {
    pub fn new(environment: &Environment) -> Self {
        let setting = |name: &str| {
            environment
                .first(&[name, &name.to_lowercase()])
                .map(str::to_owned)
        };
        Self {
            https: setting("HTTPS_PROXY"),
            http: setting("HTTP_PROXY"),
            exceptions: setting("NO_PROXY").unwrap_or_default().to_lowercase(),
        }
    }

    pub fn for_url(&self, url: &Url) -> Result<Option<Url>, HttpError> {
        let setting = if url.scheme() == "https" {
            &self.https
        } else {
            &self.http
        };
        let Some(setting) = setting.as_ref().filter(|_| !self.is_exempt(url)) else {
            return Ok(None);
        };
        let proxy = Url::parse(&if setting.contains("://") {
            setting.clone()
        } else {
            format!("http://{setting}")
        });
        let proxy = proxy
            .ok()
            .filter(|proxy| ["http", "https"].contains(&proxy.scheme()));
        proxy.map(Some).ok_or(HttpError::InvalidProxy)
    }

    fn is_exempt(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let address = host.parse::<IpAddr>().ok();
        let matches = |entry: &str| {
            if let Ok(network) = entry
                .parse::<IpNet>()
                .or_else(|_| entry.parse::<IpAddr>().map(IpNet::from))
            {
                return address.is_some_and(|address| network.contains(&address));
            }
            let (name, port) = entry
                .rsplit_once(':')
                .map_or((entry, None), |(name, port)| {
                    (name, port.parse::<u16>().ok())
                });
            let name = name.trim_matches(['[', ']']).trim_start_matches('*');
            let is_within = host.strip_suffix(name).is_some_and(|rest| {
                rest.is_empty() || rest.ends_with('.') || name.starts_with('.')
            });
            entry == "*"
                || (!name.is_empty()
                    && is_within
                    && port.is_none_or(|port| Some(port) == url.port_or_known_default()))
        };
        host == "localhost"
            || address.is_some_and(|address| address.is_loopback())
            || self.exceptions.split(',').map(str::trim).any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exceptions_follow_go() {
        let exceptions = "a.test, .b.test,c.test:8443,192.0.2.0/24";
        let proxies = Proxies::new(&Environment::from([
            ("https_proxy", "proxy.test:3128"),
            ("NO_PROXY", exceptions),
        ]));
        let is_proxied = |url: &str| {
            proxies
                .for_url(&Url::parse(url).unwrap())
                .unwrap()
                .is_some()
        };
        for url in [
            "https://xa.test",
            "https://b.test",
            "https://c.test",
            "https://192.0.3.1",
        ] {
            assert!(is_proxied(url), "{url}");
        }
        for url in [
            "https://a.test",
            "https://x.a.test",
            "https://x.b.test",
            "https://c.test:8443",
            "https://192.0.2.9",
            "https://[::1]",
            "http://d.test",
        ] {
            assert!(!is_proxied(url), "{url}");
        }
    }
}
