//! S3 and its look-alikes, with the settings that the engines' AWS library reads.

mod address;
mod credentials;
mod endpoint;
mod ini;
mod settings;
mod signer;
mod sts;
mod xml;

use std::sync::{Arc, OnceLock};

use percent_encoding::utf8_percent_encode;

use self::address::Address;
use self::credentials::Credentials;
use self::endpoint::Endpoint;
use self::settings::Settings;
use self::signer::{Keys, Signer};
use super::bucket::{Bucket, Page};
use super::error::{ObjectStoreError, Service};
use crate::model::url_query::ESCAPED;
use crate::source::child::Children;
use crate::source::credentials::Logins;
use crate::source::http::{Http, Request, parse_url};

pub(super) struct S3 {
    address: Address,
    endpoint: Endpoint,
    credentials: Credentials,
    /// Roles are assumed for the first request.
    keys: OnceLock<Result<Keys, ObjectStoreError>>,
}

impl S3 {
    pub fn open(
        address: &str,
        logins: &Logins,
        children: &Children,
    ) -> Result<Self, ObjectStoreError> {
        let address = Address::parse(address)?;
        let settings = Settings::read(logins.environment(), address.profile.as_deref());
        // Only a source that names a profile takes its region from there.
        let region = address.profile.as_ref().and_then(|_| settings.region());
        let region = region.unwrap_or(&address.region);
        let endpoint = Endpoint::of_s3(&settings, region, address.origin.as_deref())?;
        let credentials = match address.keys.clone().filter(|_| address.profile.is_none()) {
            Some(keys) => Credentials::Keys(keys),
            None => Credentials::find(&settings, region, logins, children)?,
        };
        Ok(Self {
            address,
            endpoint,
            credentials,
            keys: OnceLock::new(),
        })
    }

    /// `path` is empty for the bucket itself, and otherwise starts with a slash.
    fn request(
        &self,
        http: &Http,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Request, ObjectStoreError> {
        let path = format!("{}{path}", self.address.bucket);
        let escape = |segment| utf8_percent_encode(segment, ESCAPED).to_string();
        let segments: Vec<_> = path.split('/').map(escape).collect();
        let mut url = format!("{}/{}", self.endpoint.url, segments.join("/"));
        if !query.is_empty() {
            url = format!("{url}?{}", signer::canonical_query(query));
        }
        let keys = self.keys.get_or_init(|| self.credentials.obtain(http));
        let signer = Signer::new(keys.clone()?, "s3", &self.endpoint.region, "");
        Ok(Request::new(parse_url(&url, None)?)
            .signed_by(Arc::new(signer))
            .trusting(self.endpoint.ca_bundle.clone()))
    }
}

impl Bucket for S3 {
    fn service(&self) -> Service {
        Service::S3
    }

    fn key(&self) -> &str {
        &self.address.key
    }

    /// The engines take an object as it is stored, even with a `Content-Encoding`.
    fn object(&self, http: &Http, key: &str) -> Result<Request, ObjectStoreError> {
        let version = self.address.version.as_deref();
        let version = version.filter(|_| key == self.address.key);
        let query = version.map(|version| ("versionId", version));
        let request = self.request(http, &format!("/{key}"), query.as_slice())?;
        Ok(request.undecoded())
    }

    fn list(
        &self,
        http: &Http,
        prefix: &str,
        page_token: Option<&str>,
    ) -> Result<Page, ObjectStoreError> {
        let mut query = vec![("list-type", "2"), ("prefix", prefix)];
        query.extend(page_token.map(|token| ("continuation-token", token)));
        let reply = http.fetch(&self.request(http, "", &query)?)?.successful()?;
        xml::listing(&reply.body).ok_or_else(|| ObjectStoreError::InvalidListing {
            url: reply.url.secret(),
        })
    }
}
