//! A repository's tags, and the versions of a provider among them.

use serde::Deserialize;
use ureq::http::StatusCode;

use super::client::{OciClient, invalid};
use super::error::{OciError, ReplyFault};
use crate::model::limits;
use crate::model::oci_address::is_tag;
use crate::model::provider_version::ProviderVersion;
use crate::source::http::{Http, HttpUrl, Reply, Request, parse_url};
use crate::source::provider_registry::Listing;

impl OciClient<'_> {
    /// `None` if the registry has no such repository.
    pub fn tags(&self) -> Result<Option<Vec<String>>, OciError> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }

        let subject = format!("The list of tags of {}", self.repository);
        let mut url = self.url("tags/list")?;
        let (mut tags, mut bytes) = (Vec::new(), 0);
        for _ in 0..limits::PAGES.most {
            let reply = self.send(Http::fetch, &Request::new(url))?;
            if lacks_repository(&reply) {
                return Ok(None);
            }
            let reply = self.successful(reply)?;
            bytes += reply.body.len() as u64;
            limits::REPLY.check(bytes, &subject)?;
            let listed = reply.json::<Page>()?.tags.into_iter().flatten();
            tags.extend(listed.filter(|tag| is_tag(tag)));
            match next_page(&reply)? {
                Some(next) => url = next,
                None => return Ok(Some(tags)),
            }
        }
        Err(limits::PAGES.exceeded(subject).into())
    }

    /// `None` if the mirror does not have the provider.
    pub fn provider_versions(&self) -> Result<Option<Listing>, OciError> {
        let version_of = |tag: &String| ProviderVersion::parse(&tag.replace('_', "+"));
        Ok(self.tags()?.map(|tags| Listing {
            versions: tags.iter().filter_map(version_of).collect(),
            warnings: Vec::new(),
        }))
    }
}

/// A tag cannot hold a `+`.
pub(super) fn tag_of(version: &ProviderVersion) -> String {
    version.to_string().replace('+', "_")
}

fn lacks_repository(reply: &Reply) -> bool {
    #[derive(Default, Deserialize)]
    struct Refusal {
        errors: Vec<Cause>,
    }
    #[derive(Deserialize)]
    struct Cause {
        code: Option<String>,
    }

    if reply.status.is_success() {
        return false;
    }
    let causes = reply.json::<Refusal>().unwrap_or_default().errors;
    let is_about_name =
        |cause: &Cause| matches!(cause.code.as_deref(), Some("NAME_UNKNOWN" | "NAME_INVALID"));
    causes.iter().any(is_about_name) || (causes.is_empty() && reply.status == StatusCode::NOT_FOUND)
}

fn next_page(reply: &Reply) -> Result<Option<HttpUrl>, OciError> {
    let Some(header) = reply.header("Link") else {
        return Ok(None);
    };
    let malformed = || invalid(reply.url.secret(), ReplyFault::InvalidLink);
    for link in header.strip_prefix('<').ok_or_else(malformed)?.split('<') {
        let (target, parameters) = link.split_once('>').ok_or_else(malformed)?;
        if parameters.contains("next") || !parameters.contains("rel") {
            return Ok(Some(parse_url(target, Some(&reply.url))?));
        }
    }
    Ok(None)
}
