//! Chooses the proxy for a URL as Go does, which differs from ureq on schemes, loopback and `NO_PROXY`.

use std::net::IpAddr;

use ipnet::IpNet;
use url::Url;

use super::error::HttpError;
use crate::config::environment::Environment;

/// How a request reaches its host. A proxy's URL may hold a login.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Route {
    Direct,
    /// The proxy opens a connection to the host, by CONNECT or SOCKS.
    Tunnel(Url),
    /// The proxy reads the request, and makes it in turn.
    Forwarded(Url),
}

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

    pub fn route(&self, url: &Url) -> Result<Route, HttpError> {
        let is_https = url.scheme() == "https";
        let setting = if is_https { &self.https } else { &self.http };
        let Some(setting) = setting.as_ref().filter(|_| !self.is_exempt(url)) else {
            return Ok(Route::Direct);
        };
        let (scheme, rest) = setting.split_once("://").unwrap_or(("http", setting));
        let parse = |scheme: &str| {
            Url::parse(&format!("{scheme}://{rest}")).map_err(|_| HttpError::InvalidProxy)
        };
        match &*scheme.to_ascii_lowercase() {
            // Go leaves names to the proxy under both schemes.
            "socks5" | "socks5h" => parse("socks5h").map(Route::Tunnel),
            "http" | "https" if is_https => parse(scheme).map(Route::Tunnel),
            "http" | "https" => parse(scheme).map(Route::Forwarded),
            _ => Err(HttpError::InvalidProxy),
        }
    }

    fn is_exempt(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let mut exceptions = self.exceptions.split(',').map(str::trim);
        host == "localhost"
            || is_loopback
            || exceptions.any(|entry| covers(entry, host, url.port_or_known_default()))
    }
}

/// Whether one entry of `NO_PROXY` covers a host.
fn covers(entry: &str, host: &str, port: Option<u16>) -> bool {
    if entry == "*" {
        return true;
    }
    let address = entry.parse::<IpAddr>().map(IpNet::from);
    if let Ok(network) = address.or_else(|_| entry.parse()) {
        return host.parse().is_ok_and(|ip: IpAddr| network.contains(&ip));
    }
    let (name, only_port) = match entry.rsplit_once(':') {
        Some((name, port)) => (name, port.parse::<u16>().ok()),
        None => (entry, None),
    };
    let name = name.trim_matches(['[', ']']).trim_start_matches('*');
    let is_within = host
        .strip_suffix(name)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.') || name.starts_with('.'));
    !name.is_empty() && is_within && (only_port.is_none() || only_port == port)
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
        let is_proxied =
            |url: &str| proxies.route(&Url::parse(url).unwrap()).unwrap() != Route::Direct;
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
