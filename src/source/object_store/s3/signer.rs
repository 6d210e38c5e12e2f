//! AWS Signature Version 4, in headers. Some bucket policies refuse a signature in the query.

use jiff::Timestamp;
use percent_encoding::utf8_percent_encode;
use ring::hmac;
use ureq::http::Method;
use url::{Position, Url};

use crate::model::digest::Digest;
use crate::model::url_query::ESCAPED;
use crate::source::http::RequestSigner;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

#[derive(Clone)]
pub(super) struct Keys {
    id: String,
    secret: String,
    token: Option<String>,
}

impl Keys {
    /// It is `None` without an id or without a secret.
    pub fn of(id: Option<&str>, secret: Option<&str>, token: Option<&str>) -> Option<Self> {
        let present = |text: Option<&str>| {
            let text = text?.trim();
            (!text.is_empty()).then(|| text.to_owned())
        };
        Some(Self {
            id: present(id)?,
            secret: present(secret)?,
            token: present(token),
        })
    }
}

/// The one spelling of a query that is signed as it is sent.
pub(super) fn canonical_query(pairs: &[(&str, &str)]) -> String {
    let mut pairs = pairs.to_vec();
    pairs.sort_unstable();
    let pair = |(name, value)| format!("{name}={}", utf8_percent_encode(value, ESCAPED));
    pairs.into_iter().map(pair).collect::<Vec<_>>().join("&")
}

/// It signs the path and the query as they are, so they must be in their canonical form.
pub(super) struct Signer {
    keys: Keys,
    service: &'static str,
    region: String,
    content: Digest,
}

impl Signer {
    pub fn new(keys: Keys, service: &'static str, region: &str, content: &str) -> Self {
        Self {
            keys,
            service,
            region: region.to_owned(),
            content: Digest::of(content.as_bytes()),
        }
    }

    fn headers_at(
        &self,
        method: &Method,
        url: &Url,
        now: Timestamp,
    ) -> Vec<(&'static str, String)> {
        let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
        let day = now.strftime("%Y%m%d").to_string();
        // They must be sorted by name.
        let mut headers = vec![
            (
                "host",
                url[Position::BeforeHost..Position::AfterPort].to_owned(),
            ),
            ("x-amz-content-sha256", self.content.to_string()),
            ("x-amz-date", time.clone()),
        ];
        if let Some(token) = &self.keys.token {
            headers.push(("x-amz-security-token", token.clone()));
        }
        let names = Vec::from_iter(headers.iter().map(|(name, _)| *name)).join(";");
        let lines = headers
            .iter()
            .map(|(name, value)| format!("{name}:{value}\n"));
        let request = format!(
            "{method}\n{}\n{}\n{}\n{names}\n{}",
            url.path(),
            url.query().unwrap_or_default(),
            String::from_iter(lines),
            self.content
        );

        let scope = [&day, &self.region, self.service, "aws4_request"];
        let secret = format!("AWS4{}", self.keys.secret).into_bytes();
        let key = scope.iter().fold(secret, |key, part| sign(&key, part));
        let scope = scope.join("/");
        let request = Digest::of(request.as_bytes());
        let signature = sign(&key, &format!("{ALGORITHM}\n{time}\n{scope}\n{request}"));
        let authorization = format!(
            "{ALGORITHM} Credential={}/{scope}, SignedHeaders={names}, Signature={}",
            self.keys.id,
            hex::encode(signature)
        );
        headers.push(("authorization", authorization));
        headers
    }
}

impl RequestSigner for Signer {
    fn headers(&self, method: &Method, url: &Url) -> Vec<(&'static str, String)> {
        self.headers_at(method, url, Timestamp::now())
    }
}

fn sign(key: &[u8], text: &str) -> Vec<u8> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, key);
    hmac::sign(&key, text.as_bytes()).as_ref().to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_in_the_s3_manual_gets_its_signature() {
        let secret = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY";
        let keys = Keys::of(Some("ID"), Some(secret), None).unwrap();
        let query = canonical_query(&[("prefix", "J"), ("max-keys", "2")]);
        let url = format!("https://examplebucket.s3.amazonaws.com/?{query}");
        let headers = Signer::new(keys, "s3", "us-east-1", "").headers_at(
            &Method::GET,
            &url.parse().unwrap(),
            "2013-05-24T00:00:00Z".parse().unwrap(),
        );
        assert_eq!(
            headers.last().unwrap().1,
            "AWS4-HMAC-SHA256 Credential=ID/20130524/us-east-1/s3/aws4_request, \
             SignedHeaders=host;x-amz-content-sha256;x-amz-date, \
             Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"
        );
    }
}
