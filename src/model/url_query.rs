//! The query of a source address, read and written as Terraform does.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// Parts an address ahead of its `?`, and leaves both parts as they were written.
pub(super) fn split_query(address: &str) -> (&str, &str) {
    address.split_at(address.find('?').unwrap_or(address.len()))
}

/// A parameter's name or value, as Go encodes it.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED)
        .to_string()
        .replace("%20", "+")
}

#[derive(Clone, Default)]
pub struct UrlQuery(Vec<(String, String)>);

impl UrlQuery {
    /// Parts an address into what precedes its query, and the query.
    pub fn split(address: &str) -> (&str, Self) {
        let (location, query) = address.split_once('?').unwrap_or((address, ""));
        let pairs = url::form_urlencoded::parse(query.as_bytes());
        (location, Self(pairs.into_owned().collect()))
    }

    /// Removes a parameter and gives its first value, unless that is empty.
    pub fn take(&mut self, name: &str) -> Option<String> {
        let mut values = self
            .0
            .extract_if(.., |(key, _)| key == name)
            .collect::<Vec<_>>()
            .into_iter();
        values
            .next()
            .map(|(_, value)| value)
            .filter(|value| !value.is_empty())
    }

    pub fn add(&mut self, name: &str, value: &str) {
        self.0.push((name.to_owned(), value.to_owned()));
    }

    /// `location` with the parameters, sorted by name and encoded afresh.
    pub fn attach(&self, location: &str) -> String {
        let mut pairs: Vec<_> = self.0.iter().collect();
        pairs.sort_by_key(|(name, _)| name);
        let pairs: Vec<_> = pairs
            .iter()
            .map(|(name, value)| format!("{}={}", encode(name), encode(value)))
            .collect();
        if pairs.is_empty() {
            location.to_owned()
        } else {
            format!("{location}?{}", pairs.join("&"))
        }
    }
}
