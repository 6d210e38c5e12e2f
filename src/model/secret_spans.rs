//! Finds the parts of an address that may be secret.
//!
//! People paste passwords in unescaped, so an address can often be read in two ways. Whatever is
//! secret in either reading counts.

use std::ops::Range;

use percent_encoding::percent_decode_str;

/// Query parameters that say what to fetch. Any other may be a credential or a signature.
const PUBLIC_PARAMETERS: [&str; 8] = [
    "ref",
    "depth",
    "rev",
    "archive",
    "checksum",
    "region",
    "version",
    "terraform-get",
];

/// Anywhere else, a `digest` may be a signature.
const PUBLIC_OCI_PARAMETERS: [&str; 2] = ["tag", "digest"];

fn is_public(name: &str, address: &str) -> bool {
    let before_query = address.split('?').next().unwrap_or(address);
    let scheme = before_query.split("://").next().unwrap_or_default();
    let is_oci = scheme.to_ascii_lowercase().ends_with("oci");
    PUBLIC_PARAMETERS.contains(&name) || (is_oci && PUBLIC_OCI_PARAMETERS.contains(&name))
}

/// Whether a parameter is masked only because it is unknown. It may then say what to fetch.
pub fn masks_more_than_credentials(address: &str) -> bool {
    const PARTS: [&str; 11] = [
        "token",
        "sig",
        "secret",
        "password",
        "credential",
        "auth",
        "sshkey",
        "access_key",
        "aws_",
        "x-amz-",
        "x-goog-",
    ];
    /// The short ones are those of Azure's shared access signatures.
    const NAMES: [&str; 12] = [
        "apikey",
        "api_key",
        "awsaccesskeyid",
        "expires",
        "key-pair-id",
        "policy",
        "se",
        "sp",
        "spr",
        "sr",
        "st",
        "sv",
    ];
    let query = address.split_once('?').map_or("", |(_, query)| query);
    let mut names = query
        .split('&')
        .filter_map(|pair| Some(pair.split_once('=')?.0));
    names.any(|name| {
        let lower = name.to_ascii_lowercase();
        let is_credential =
            NAMES.contains(&&*lower) || PARTS.iter().any(|part| lower.contains(part));
        !is_credential && !is_public(name, address)
    })
}

/// Byte ranges of an address. They may overlap.
#[derive(Default)]
pub struct SecretSpans {
    /// Each is `USER` or `USER:PASSWORD`.
    pub logins: Vec<Range<usize>>,
    pub values: Vec<Range<usize>>,
}

/// Where a login ends, as the position of its `@`.
struct LoginEnd {
    earliest: usize,
    latest: usize,
}

impl SecretSpans {
    /// For text that is known to be one address, where `USER:PASSWORD@HOST` needs no scheme.
    pub fn of_address(text: &str) -> Self {
        let start = match text.split_once("::") {
            Some((getter, _)) if getter.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                getter.len() + 2
            }
            _ => 0,
        };
        if !starts_with_login(&text[start..]) {
            return Self::of_word(text);
        }
        let mut spans = Self::default();
        let after_login = spans.add_login(text, start);
        spans.add_query(text, after_login);
        spans
    }

    /// For a word of prose, where a login counts only after a scheme.
    pub fn of_word(text: &str) -> Self {
        let mut spans = Self::default();
        let query_start = text.find('?').unwrap_or(text.len());
        let after_login = match text[..query_start].find("://") {
            Some(at) => spans.add_login(text, at + 3),
            None => 0,
        };
        spans.add_query(text, after_login);
        spans
    }

    pub fn is_empty(&self) -> bool {
        self.logins.is_empty() && self.values.is_empty()
    }

    /// Every range once, in order, with overlapping ones joined.
    pub fn merged(&self) -> Vec<Range<usize>> {
        let mut all = [&self.logins[..], &self.values[..]].concat();
        all.sort_by_key(|span| span.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for span in all {
            match merged.last_mut() {
                Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                _ => merged.push(span),
            }
        }
        merged
    }

    /// Notes the login at `start`, if there is one. Gives the first place where a query may begin.
    fn add_login(&mut self, text: &str, start: usize) -> usize {
        let rest = &text[start..];
        // A checksum may name a second address, whose login is not this one's.
        let own = &rest[..rest.find("checksum=file").unwrap_or(rest.len())];
        let Some(end) = login_end(own) else {
            return start;
        };
        // Over SSH a bare user name is no secret; over HTTP it is often a token.
        let is_ssh = text[..start].ends_with("ssh://");
        if !is_ssh || own[..end.latest].contains(':') {
            self.logins.push(start..start + end.latest);
        }
        start + end.earliest
    }

    fn add_query(&mut self, text: &str, from: usize) {
        let Some(mark) = text[from..].find('?') else {
            return;
        };
        let mut start = from + mark + 1;
        let mut follows_secret = false;
        for pair in text[start..].split('&') {
            let end = start + pair.len();
            match pair.split_once('=') {
                Some((name, _)) if is_public(name, text) => {
                    follows_secret = self.add_nested(text, start + name.len() + 1..end);
                }
                Some((name, _)) if follows_secret || !name.contains(char::is_whitespace) => {
                    self.values.push(start + name.len() + 1..end);
                    follows_secret = true;
                }
                // This is the rest of a value that holds an unescaped `&`.
                None if follows_secret && !pair.is_empty() => self.values.push(start - 1..end),
                _ => {}
            }
            start = end + 1;
        }
    }

    /// Notes the secrets of an address inside a public value, as in `checksum=file:URL`. Tells
    /// whether the value ends in one.
    fn add_nested(&mut self, text: &str, value: Range<usize>) -> bool {
        let written = &text[value.clone()];
        let Some(at) = written.find("://") else {
            let decoded = percent_decode_str(written).decode_utf8_lossy();
            let is_secret = decoded.contains("://") && decoded.contains(['@', '?']);
            if is_secret {
                self.values.push(value);
            }
            return is_secret;
        };
        let after_login = self.add_login(text, value.start + at + 3);
        let end = text[after_login..]
            .find('&')
            .map_or(text.len(), |at| after_login + at);
        let Some(mark) = text[after_login..end].find('?') else {
            return false;
        };
        let query = after_login + mark;
        let equals = text[query..end].find('=');
        if let Some(equals) = equals {
            self.values.push(query + equals + 1..end);
        }
        equals.is_some()
    }
}

/// Whether `text` starts like `USER:PASSWORD@`, as opposed to a scheme, a getter or a drive.
fn starts_with_login(text: &str) -> bool {
    let is_in_name = |character: char| character.is_alphanumeric() || "._-%+".contains(character);
    let after_user = text.trim_start_matches(is_in_name);
    let user_length = text.len() - after_user.len();
    let Some(rest) = after_user.strip_prefix(':') else {
        return false;
    };
    let is_drive = user_length == 1 && rest.starts_with(['/', '\\']);
    let is_scheme = rest.starts_with("//") || rest.starts_with(':');
    user_length > 0 && !is_drive && !is_scheme && rest.contains('@')
}

/// `text` is what follows `://`.
fn login_end(text: &str) -> Option<LoginEnd> {
    let authority = &text[..text.find(['/', '?', '#']).unwrap_or(text.len())];
    let earliest = match authority.rfind('@') {
        Some(at) => at,
        None => end_of_broken_login(text, authority)?,
    };
    let mut latest = earliest;
    if text[..earliest].contains(':') {
        // The password may go on, if it holds an `@` and then a `/`, `?` or `#`.
        let mut is_at_host = is_host(authority_after(text, earliest));
        for (at, _) in text.match_indices('@').filter(|(at, _)| *at > earliest) {
            if !is_at_host || leads_to_path(text, at) {
                latest = at;
                is_at_host = is_host(authority_after(text, at));
            }
        }
    }
    Some(LoginEnd { earliest, latest })
}

/// The `@` of a login that holds a `/`, `?` or `#`, so that its start passes for the host.
fn end_of_broken_login(text: &str, authority: &str) -> Option<usize> {
    if authority.is_empty() || authority.starts_with('[') {
        return None;
    }
    let mut marks = text.match_indices('@').map(|(at, _)| at);
    match authority.rsplit_once(':') {
        Some((_, port)) if port.parse::<u16>().is_err() => marks.next(),
        None if is_host(authority) => None,
        _ => marks.find(|&at| leads_to_host_and_path(text, at)),
    }
}

fn authority_after(text: &str, at: usize) -> &str {
    let rest = &text[at + 1..];
    &rest[..rest.find(['/', '?', '#', '@']).unwrap_or(rest.len())]
}

fn leads_to_host_and_path(text: &str, at: usize) -> bool {
    is_host(authority_after(text, at)) && leads_to_path(text, at)
}

fn leads_to_path(text: &str, at: usize) -> bool {
    text[at + 1 + authority_after(text, at).len()..].starts_with('/')
}

/// Whether this can hardly be anything but a host, with or without a port.
fn is_host(authority: &str) -> bool {
    let name = authority.split(':').next().unwrap_or(authority);
    if authority.starts_with('[') || name == "localhost" {
        return true;
    }
    if name.parse::<std::net::Ipv4Addr>().is_ok() {
        return true;
    }
    let is_in_name = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    let has_domain = name
        .rsplit_once('.')
        .is_some_and(|(_, last)| last.starts_with(char::is_alphabetic));
    has_domain && name.chars().all(is_in_name)
}
