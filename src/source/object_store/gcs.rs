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
                ask_program(logins, children, "gcloud", &arguments)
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

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::config::environment::Environment;
    use crate::sample::Registry;
    use crate::source::retry::RetryPolicy;

    const GCLOUD: &str = r#"#!/bin/sh
[ "$*" = 'auth application-default print-access-token' ] && echo sesame"#;

    #[test]
    fn the_token_of_gcloud_reaches_the_server_but_no_emulator() {
        let folder = tempfile::tempdir().unwrap();
        let server = Registry::start(&folder.path().join("server")).unwrap();
        server.serve("bucket/key", 200, &[], "content");
        server.require_token("/bucket/", "sesame");
        // A file that this process had open for writing might be busy when it is run.
        let written = Command::new("sh")
            .args(["-c", r#"echo "$0" > gcloud && chmod +x gcloud"#, GCLOUD])
            .current_dir(&folder)
            .status();
        assert!(written.unwrap().success());

        let fetch = |emulator: &str| {
            let path = folder.path().to_str().unwrap();
            let environment =
                Environment::from([("PATH", path), ("STORAGE_EMULATOR_HOST", emulator)]);
            let address = "https://storage.example.test/storage/v1/bucket/key";
            let bucket = Gcs {
                endpoint: parse_url(&server.url(""), None).unwrap(),
                ..Gcs::open(address, &Logins::new(&environment), &Children::default()).unwrap()
            };
            let http = Http::new(&environment, RetryPolicy::new(&environment, false));
            http.fetch(&bucket.object(&http, "key").unwrap()).unwrap()
        };
        assert_eq!(fetch("").body, b"content");
        assert_eq!(fetch(&server.url("")).status, 401);
    }
}
