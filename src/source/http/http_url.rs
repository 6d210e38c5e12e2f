//! An http or https URL that keeps its query as it was written.

use std::fmt;
use std::ops::Deref;

use url::{Position, Url};

use super::error::HttpError;
use crate::model::secret_url::SecretUrl;

/// `Url` rewrites a query as a browser would, and a signature over the query then no longer fits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct HttpUrl {
    parsed: Url,
    /// It is `None` where `parsed` has the query to send.
    written_query: Option<String>,
}

/// Parses `text`, which may be relative to `base`.
pub fn parse_url(text: &str, base: Option<&Url>) -> Result<HttpUrl, HttpError> {
    let url = || SecretUrl::new(text);
    let parsed = Url::options()
        .base_url(base)
        .parse(text)
        .map_err(|cause| HttpError::InvalidUrl { url: url(), cause })?;
    if !["http", "https"].contains(&parsed.scheme()) {
        return Err(HttpError::NotHttp { url: url() });
    }
    let written_query = written_query(text).filter(|query| Some(&**query) != parsed.query());
    Ok(HttpUrl {
        parsed,
        written_query,
    })
}

/// Escapes only what a request line cannot hold.
fn written_query(text: &str) -> Option<String> {
    let without_fragment = text.trim().split('#').next()?;
    let (_, query) = without_fragment.split_once('?')?;
    let mut escaped = String::with_capacity(query.len());
    for character in query.chars() {
        if character.is_ascii_control() || " \"<>".contains(character) {
            escaped += &format!("%{:02X}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Some(escaped)
}

impl HttpUrl {
    pub fn secret(&self) -> SecretUrl {
        SecretUrl::from(&self.parsed)
    }

    /// The whole address, with its query as it was written.
    pub fn as_written(&self) -> String {
        let fragment = &self.parsed[Position::AfterQuery..];
        let start = &self.parsed[..Position::AfterPath];
        format!("{start}{}{fragment}", self.query_to_send())
    }

    /// The address without the parts that are never sent in it: the login and the fragment.
    pub(super) fn request_target(&self) -> String {
        let scheme = self.parsed.scheme();
        let host_and_path = &self.parsed[Position::BeforeHost..Position::AfterPath];
        format!("{scheme}://{host_and_path}{}", self.query_to_send())
    }

    pub fn with_path(mut self, path: &str) -> Self {
        self.parsed.set_path(path);
        self
    }

    pub(super) fn without_login(mut self) -> Self {
        // These fail only for a URL without a host.
        let _ = self.parsed.set_username("");
        let _ = self.parsed.set_password(None);
        self
    }

    fn query_to_send(&self) -> String {
        match self.written_query.as_deref().or(self.parsed.query()) {
            Some(query) => format!("?{query}"),
            None => String::new(),
        }
    }
}

impl Deref for HttpUrl {
    type Target = Url;

    fn deref(&self) -> &Url {
        &self.parsed
    }
}

impl fmt::Debug for HttpUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.secret().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_is_sent_as_written() {
        let base = Url::parse("https://a.test/x/y?old=1").unwrap();
        for (text, expected) in [
            (
                "z?n=UTF-8''a%2fb+c|",
                "https://a.test/x/z?n=UTF-8''a%2fb+c|",
            ),
            ("//u:p@b.test/?a='%27#f?g", "https://b.test/?a='%27"),
            ("?a=<b c>", "https://a.test/x/y?a=%3Cb%20c%3E"),
            ("/z#f?g'", "https://a.test/z"),
        ] {
            let url = parse_url(text, Some(&base)).unwrap();
            assert_eq!(url.request_target(), expected);
        }
    }
}
