//! A plain HTTP source, whose reply names the real one.

use regex_lite::Regex;

use super::http::{Http, Request};
use super::registry::{RegistryError, ReplyFault, require_remote};
use crate::model::module_source::{RemoteSource, scheme, split_getter};
use crate::model::secret_url::SecretUrl;

pub fn follow(http: &Http, request: &Request) -> Result<RemoteSource, RegistryError> {
    let reply = http.fetch(&request.clone().patient())?.successful()?;
    let named = reply
        .header("X-Terraform-Get")
        .map(str::to_owned)
        .or_else(|| from_meta_tag(&String::from_utf8_lossy(&reply.body)));
    let named = named.ok_or_else(|| ReplyFault::NoSource.in_reply(&reply))?;
    if scheme(split_getter(&named).1).is_none() {
        return Err(ReplyFault::SourceNotRemote(SecretUrl::new(named)).in_reply(&reply));
    }
    RemoteSource::parse(&named)
        .map_err(ReplyFault::InvalidSource)
        .and_then(require_remote)
        .map_err(|fault| fault.in_reply(&reply))
}

fn from_meta_tag(page: &str) -> Option<String> {
    let head = Regex::new(r"(?i)<body|</head").ok()?.split(page).next()?;
    let attribute = Regex::new(r#"([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"#).ok()?;
    Regex::new(r"(?i)<meta\b[^>]*>")
        .ok()?
        .find_iter(head)
        .find_map(|tag| {
            let value = |name: &str| {
                let found = attribute
                    .captures_iter(tag.as_str())
                    .find(|found| found[1].eq_ignore_ascii_case(name))?;
                found
                    .iter()
                    .skip(2)
                    .flatten()
                    .next()
                    .map(|value| value.as_str())
            };
            value("content")
                .filter(|_| value("name") == Some("terraform-get"))
                .map(|content| content.replace("&amp;", "&"))
        })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_head_counts() {
        let tag = "<META content='https://a.test/?x=1&amp;y=2' name=terraform-get>";
        assert_eq!(
            super::from_meta_tag(&format!("<meta name=\"x\" content=\"y\">{tag}")).unwrap(),
            "https://a.test/?x=1&y=2"
        );
        assert_eq!(super::from_meta_tag(&format!("<body>{tag}")), None);
    }
}
