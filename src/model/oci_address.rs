//! Repositories in OCI registries, and the `oci://` address of a module.

use std::fmt;

use percent_encoding::percent_decode_str;
use serde::Serialize;

use super::diagnostic::{Diagnose, Diagnostic};
use super::oci_digest::{InvalidDigest, OciDigest};
use super::secret_url::SecretUrl;

/// `HOST[:PORT]/NAME`. Both parts are valid, and so safe in a URL.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct OciRepository {
    host: String,
    name: String,
}

/// The repositories that a login is for: those of a host, or those at and below a path on it.
#[derive(Clone, PartialEq)]
pub struct OciScope {
    host: String,
    /// Empty for the whole host.
    path: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OciReference {
    Tag(String),
    Digest(OciDigest),
}

#[derive(Clone, Debug, PartialEq)]
pub struct OciModuleAddress {
    pub repository: OciRepository,
    pub reference: OciReference,
}

/// It quotes nothing of the address, which may hold a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OciAddressError {
    #[error("it must start with oci://")]
    Scheme,
    #[error("it must start with the registry's HOST or HOST:PORT")]
    Host,
    #[error("it names no repository after the host")]
    NoRepository,
    #[error("a tag or a digest cannot be part of the repository's name")]
    ReferenceInName,
    #[error(
        "a repository's name is lower-case letters and digits, with /, ., _, __ or dashes between them"
    )]
    Name,
    #[error("it can have one argument, either tag or digest")]
    Arguments,
    #[error("a tag is 1 to 128 letters, digits, _, . and -, and starts with none of the last two")]
    Tag,
    #[error(transparent)]
    Digest(#[from] InvalidDigest),
}

impl Diagnose for OciAddressError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(
            "Invalid module source",
            format_args!("The OCI address is invalid: {self}."),
        )
        .hint("write oci://HOST/REPOSITORY?tag=TAG or oci://HOST/REPOSITORY?digest=sha256:HEX")
    }
}

impl OciScope {
    /// `HOST[/PATH]`.
    pub fn parse(text: &str) -> Result<Self, OciAddressError> {
        let (host, path) = text.split_once('/').unzip();
        let host = host.unwrap_or(text);
        if !is_host(host) {
            return Err(OciAddressError::Host);
        }
        match path {
            Some(path) if path.contains([':', '@']) => Err(OciAddressError::ReferenceInName),
            Some(path) if !path.split('/').all(is_name_segment) => Err(OciAddressError::Name),
            _ => Ok(Self {
                host: host.to_ascii_lowercase(),
                path: path.unwrap_or_default().to_owned(),
            }),
        }
    }

    pub fn is_whole_host(&self) -> bool {
        self.path.is_empty()
    }

    /// 1 for the host, and one more for each segment of the path. `None` if `repository` is outside.
    pub fn specificity(&self, repository: &OciRepository) -> Option<usize> {
        let mut segments = repository.name.split('/');
        let mut own = self.path.split_terminator('/');
        let count = own.clone().count();
        let is_inside = own.all(|segment| segments.next() == Some(segment));
        (is_inside && self.host == repository.host).then_some(1 + count)
    }
}

impl OciRepository {
    pub fn parse(text: &str) -> Result<Self, OciAddressError> {
        let OciScope { host, path } = OciScope::parse(text)?;
        match path.is_empty() {
            true => Err(OciAddressError::NoRepository),
            false => Ok(Self { host, name: path }),
        }
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

impl OciModuleAddress {
    /// Like OpenTofu, it passes over a login, a fragment and `archive=false`.
    pub fn parse(url: &SecretUrl) -> Result<Self, OciAddressError> {
        let text = url.expose().split('#').next().unwrap_or_default();
        let (location, query) = text.split_once('?').unwrap_or((text, ""));
        let (_, rest) = location
            .split_once("://")
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("oci"))
            .ok_or(OciAddressError::Scheme)?;
        let authority = rest.split('/').next().unwrap_or(rest);
        let rest = &rest[authority.rfind('@').map_or(0, |at| at + 1)..];
        let repository = OciRepository::parse(&percent_decode_str(rest).decode_utf8_lossy())?;

        let mut arguments = url::form_urlencoded::parse(query.as_bytes())
            .filter(|(name, value)| name != "archive" || value != "false");
        let reference = match (arguments.next(), arguments.next()) {
            (None, _) => OciReference::Tag("latest".to_owned()),
            (Some((name, tag)), None) if name == "tag" => match is_tag(&tag) {
                true => OciReference::Tag(tag.into_owned()),
                false => return Err(OciAddressError::Tag),
            },
            (Some((name, digest)), None) if name == "digest" => {
                OciReference::Digest(digest.into_owned().try_into()?)
            }
            _ => return Err(OciAddressError::Arguments),
        };
        Ok(Self {
            repository,
            reference,
        })
    }
}

fn is_host(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:[]".contains(&byte);
    text.len() <= 260
        && text.bytes().all(is_allowed)
        && !text.ends_with(':')
        && url::Url::parse(&format!("https://{text}")).is_ok()
}

fn is_name_segment(segment: &str) -> bool {
    let is_plain = |character: char| matches!(character, 'a'..='z' | '0'..='9');
    let is_separator =
        |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    segment.starts_with(is_plain)
        && segment.ends_with(is_plain)
        && segment.split(is_plain).all(is_separator)
}

pub fn is_tag(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    (1..=128).contains(&text.len()) && !text.starts_with(['.', '-']) && text.bytes().all(is_allowed)
}

impl fmt::Display for OciRepository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<OciModuleAddress, OciAddressError> {
        OciModuleAddress::parse(&SecretUrl::new(text))
    }

    #[test]
    fn spellings_of_one_address_are_equal() {
        let plain = parse("oci://r.test/a/b--c__d.e").unwrap();
        for text in [
            "oci://R.test/a/b--c__d.e?tag=latest",
            "oci://user:password@r.test/a/b--c__d.e?tag=latest&#part",
            "oci://r.test/a/b--c__d.e?archive=false",
        ] {
            assert_eq!(parse(text).unwrap(), plain, "{text}");
        }
    }

    #[test]
    fn each_fault_is_named() {
        use OciAddressError::*;
        for (text, fault) in [
            ("https://r.test/a", Scheme),
            ("oci:///a", Host),
            ("oci://r.test:port/a", Host),
            ("oci://r.test", NoRepository),
            ("oci://r.test/a:v1", ReferenceInName),
            ("oci://r.test/A", Name),
            ("oci://r.test/a/", Name),
            ("oci://r.test/a/../b", Name),
            ("oci://r.test/a___b", Name),
            ("oci://r.test/a?tag=", Tag),
            ("oci://r.test/a?tag=../b", Tag),
            ("oci://r.test/a?tag=a&tag=a", Arguments),
            ("oci://r.test/a?tag=a&digest=b", Arguments),
            ("oci://r.test/a?archive=zip", Arguments),
            ("oci://r.test/a?digest=sha256:12", Digest(InvalidDigest)),
        ] {
            assert_eq!(parse(text), Err(fault), "{text}");
        }
    }

    #[test]
    fn a_scope_counts_whole_segments() {
        let repository = OciRepository::parse("r.test/acme/net").unwrap();
        for (scope, specificity) in [
            ("r.test", Some(1)),
            ("r.test/acme", Some(2)),
            ("r.test/acme/net", Some(3)),
            ("r.test/ac", None),
            ("r.test/acme/net/more", None),
            ("r.test:5000", None),
        ] {
            let found = OciScope::parse(scope).unwrap().specificity(&repository);
            assert_eq!(found, specificity, "{scope}");
        }
    }
}
