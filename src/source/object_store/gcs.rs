//! Google Cloud Storage, by bearer token.

use serde::Deserialize;
use url::Url;

use super::{Bucket, ask_program, decoded, invalid_address};
use crate::config::environment::Environment;
use crate::model::diagnostic::Result;
use crate::source::child::Children;
use crate::source::http::{Http, Request, parse_url};

pub(super) struct Gcs {
    endpoint: Url,
    name: String,
    key: String,
    generation: Option<String>,
    /// A public bucket needs none.
    token: Option<String>,
}

impl Gcs {
    pub fn open(address: &str, environment: &Environment, children: &Children) -> Result<Self> {
        let url = parse_url(address, None)?;
        let path = decoded(url.path());
        let ["", "storage", _, name, key] = path.splitn(5, '/').collect::<Vec<_>>()[..] else {
            return Err(invalid_address(
                "gcs::https://www.googleapis.com/storage/v1/BUCKET/KEY",
            ));
        };
        let emulator = environment.get("STORAGE_EMULATOR_HOST");
        let endpoint = emulator.map(|host| {
            if host.contains("://") {
                host.to_owned()
            } else {
                format!("http://{host}")
            }
        });
        let from_gcloud = || {
            let printed = emulator.is_none().then(|| {
                ask_program(
                    children,
                    "gcloud",
                    &["auth", "application-default", "print-access-token"],
                )
            })??;
            String::from_utf8(printed).ok()
        };
        Ok(Self {
            endpoint: parse_url(
                endpoint
                    .as_deref()
                    .unwrap_or("https://storage.googleapis.com"),
                None,
            )?,
            name: name.to_owned(),
            key: key.to_owned(),
            generation: url.fragment().map(str::to_owned),
            token: environment
                .get("GOOGLE_OAUTH_ACCESS_TOKEN")
                .map(str::to_owned)
                .or_else(from_gcloud),
        })
    }

    fn at<'a>(
        &self,
        segments: impl IntoIterator<Item = &'a str>,
        query: &[(&str, Option<&str>)],
    ) -> Request {
        let mut url = self.endpoint.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.clear().extend(segments);
        }
        for (name, value) in query
            .iter()
            .filter_map(|(name, value)| Some((name, (*value)?)))
        {
            url.query_pairs_mut().append_pair(name, value);
        }
        Request::new(url).bearer(self.token.as_deref())
    }
}

impl Bucket for Gcs {
    fn key(&self) -> &str {
        &self.key
    }

    fn request(&self, key: &str) -> Request {
        self.at(
            [self.name.as_str()].into_iter().chain(key.split('/')),
            &[(
                "generation",
                self.generation.as_deref().filter(|_| key == self.key),
            )],
        )
    }

    fn list(
        &self,
        http: &Http,
        prefix: &str,
        page: Option<&str>,
    ) -> Result<(Vec<String>, Option<String>)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            #[serde(default)]
            items: Vec<Object>,
            next_page_token: Option<String>,
        }
        #[derive(Deserialize)]
        struct Object {
            name: String,
        }
        let request = self.at(
            ["storage", "v1", "b", &self.name, "o"],
            &[("prefix", Some(prefix)), ("pageToken", page)],
        );
        let page: Page = http.fetch(&request)?.successful()?.json()?;
        Ok((
            page.items.into_iter().map(|object| object.name).collect(),
            page.next_page_token,
        ))
    }

    fn hint(&self) -> &'static str {
        "tfinit takes Google credentials from GOOGLE_OAUTH_ACCESS_TOKEN, and from `gcloud auth application-default print-access-token`, \
         which covers key files and workload identity if gcloud is installed"
    }
}
