//! Google Cloud Storage, by bearer token.

use serde::Deserialize;

use super::bucket::{Bucket, Page, ask_program, decoded};
use super::error::{ObjectStoreError, Service};
use crate::source::child::Children;
use crate::source::credentials::Logins;
use crate::source::http::{Http, HttpUrl, Request, parse_url};

pub(super) struct Gcs {
    endpoint: HttpUrl,
    name: String,
    key: String,
    generation: Option<String>,
    /// A public bucket needs no token.
    token: Option<String>,
}

impl Gcs {
    pub fn open(
        address: &str,
        logins: &Logins,
        children: &Children,
    ) -> Result<Self, ObjectStoreError> {
        let url = parse_url(address, None)?;
        let path = decoded(url.path());
        let ["", "storage", _, name, key] = path.splitn(5, '/').collect::<Vec<_>>()[..] else {
            return Err(ObjectStoreError::InvalidAddress(Service::Gcs));
        };
        let emulator = logins.environment().get("STORAGE_EMULATOR_HOST");
        let endpoint = match emulator {
            Some(host) if host.contains("://") => host.to_owned(),
            Some(host) => format!("http://{host}"),
            None => "https://storage.googleapis.com".to_owned(),
        };
        let token = match logins.environment().get("GOOGLE_OAUTH_ACCESS_TOKEN") {
            Some(token) => Some(token.to_owned()),
            None if emulator.is_some() => None,
            None => {
                let arguments = ["auth", "application-default", "print-access-token"];
                let program = if cfg!(windows) {
                    "gcloud.cmd"
                } else {
                    "gcloud"
                };
                ask_program(logins, children, program, &arguments)
            }
        };
        Ok(Self {
            endpoint: parse_url(&endpoint, None)?,
            name: name.to_owned(),
            key: key.to_owned(),
            generation: url.fragment().map(str::to_owned),
            token,
        })
    }

    fn request(
        &self,
        segments: &[&str],
        query: &[(&str, &str)],
    ) -> Result<Request, ObjectStoreError> {
        let mut url = url::Url::clone(&self.endpoint);
        if let Ok(mut path) = url.path_segments_mut() {
            path.clear().extend(segments);
        }
        for (name, value) in query {
            url.query_pairs_mut().append_pair(name, value);
        }
        Ok(Request::new(parse_url(url.as_str(), None)?).bearer(self.token.as_deref()))
    }
}

impl Bucket for Gcs {
    fn service(&self) -> Service {
        Service::Gcs
    }

    fn key(&self) -> &str {
        &self.key
    }

    fn object(&self, _: &Http, key: &str) -> Result<Request, ObjectStoreError> {
        let mut segments = vec![self.name.as_str()];
        segments.extend(key.split('/'));
        match &self.generation {
            Some(generation) if key == self.key => {
                self.request(&segments, &[("generation", generation)])
            }
            _ => self.request(&segments, &[]),
        }
    }

    fn list(
        &self,
        http: &Http,
        prefix: &str,
        page_token: Option<&str>,
    ) -> Result<Page, ObjectStoreError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Listing {
            #[serde(default)]
            items: Vec<Object>,
            next_page_token: Option<String>,
        }
        #[derive(Deserialize)]
        struct Object {
            name: String,
        }
        let mut query = vec![("prefix", prefix)];
        query.extend(page_token.map(|token| ("pageToken", token)));
        let request = self.request(&["storage", "v1", "b", &self.name, "o"], &query)?;
        let listing: Listing = http.fetch(&request)?.successful()?.json()?;
        Ok(Page {
            keys: listing
                .items
                .into_iter()
                .map(|object| object.name)
                .collect(),
            next_token: listing.next_page_token,
        })
    }
}
