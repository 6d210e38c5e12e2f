//! S3 and its look-alikes, through presigned requests.

use std::path::PathBuf;
use std::time::Duration;

use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{Credentials, S3Action, UrlStyle};

use super::bucket::{Bucket, Page, ask_program, decoded};
use super::error::{ObjectStoreError, Service};
use crate::model::url_query::UrlQuery;
use crate::source::child::Children;
use crate::source::credentials::Logins;
use crate::source::http::{Http, Request, parse_url};

const VALID_FOR: Duration = Duration::from_secs(3600);

pub(super) struct S3 {
    bucket: rusty_s3::Bucket,
    key: String,
    version: Option<String>,
    credentials: Credentials,
}

impl S3 {
    pub fn open(
        address: &str,
        logins: &Logins,
        children: &Children,
    ) -> Result<Self, ObjectStoreError> {
        let environment = logins.environment();
        let invalid = || ObjectStoreError::InvalidAddress(Service::S3);
        let (location, mut query) = UrlQuery::split(address);
        let url = parse_url(&location.replacen("s3://", "https://", 1), None)?;
        let (host, mut path) = (
            url.host_str().unwrap_or_default(),
            decoded(url.path().trim_start_matches('/')),
        );
        let (endpoint, region) = match host
            .strip_suffix(".amazonaws.com")
            .map(|labels| labels.split('.').collect::<Vec<_>>())
        {
            Some(labels) => {
                let service = labels
                    .iter()
                    .rposition(|label| *label == "s3" || label.starts_with("s3-"))
                    .ok_or_else(invalid)?;
                if service > 0 {
                    path = format!("{}/{path}", labels[..service].join("."));
                }
                let region = labels[service]
                    .strip_prefix("s3-")
                    .or(labels[service + 1..].last().copied())
                    .unwrap_or("us-east-1");
                let configured = environment
                    .first(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"])
                    .map(str::to_owned);
                (
                    configured.unwrap_or_else(|| format!("https://s3.{region}.amazonaws.com")),
                    region.to_owned(),
                )
            }
            None => (
                url.origin().ascii_serialization(),
                query
                    .take("region")
                    .unwrap_or_else(|| "us-east-1".to_owned()),
            ),
        };
        let (name, key) = path.split_once('/').ok_or_else(invalid)?;
        let bucket = rusty_s3::Bucket::new(
            url::Url::clone(&*parse_url(&endpoint, None)?),
            UrlStyle::Path,
            name.to_owned(),
            region,
        )
        .map_err(|_| invalid())?;
        let credentials =
            credentials(&mut query, logins, children).ok_or(ObjectStoreError::NoS3Credentials)?;
        Ok(Self {
            bucket,
            key: key.to_owned(),
            version: query.take("version"),
            credentials,
        })
    }
}

impl Bucket for S3 {
    fn key(&self) -> &str {
        &self.key
    }

    fn object(&self, _: &Http, key: &str) -> Result<Request, ObjectStoreError> {
        let mut action = self.bucket.get_object(Some(&self.credentials), key);
        if let Some(version) = self.version.as_ref().filter(|_| key == self.key) {
            action.query_mut().insert("versionId", version);
        }
        Ok(Request::new(parse_url(
            action.sign(VALID_FOR).as_str(),
            None,
        )?))
    }

    fn list(
        &self,
        http: &Http,
        prefix: &str,
        page: Option<&str>,
    ) -> Result<Page, ObjectStoreError> {
        let mut action = self.bucket.list_objects_v2(Some(&self.credentials));
        action.with_prefix(prefix);
        action.query_mut().remove("encoding-type");
        if let Some(token) = page {
            action.with_continuation_token(token);
        }
        let reply = http
            .fetch(&Request::new(parse_url(
                action.sign(VALID_FOR).as_str(),
                None,
            )?))?
            .successful()?;
        let text = String::from_utf8_lossy(&reply.body);
        // Look-alikes leave the namespace out.
        let text = text.replacen(
            "<ListBucketResult>",
            "<ListBucketResult xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">",
            1,
        );
        let listing =
            ListObjectsV2::parse_response(&text).map_err(|_| ObjectStoreError::InvalidListing {
                url: reply.url.secret(),
            })?;
        Ok(Page {
            keys: listing
                .contents
                .into_iter()
                .map(|object| object.key)
                .collect(),
            next_token: listing.next_continuation_token,
        })
    }

    fn service(&self) -> Service {
        Service::S3
    }
}

fn credentials(query: &mut UrlQuery, logins: &Logins, children: &Children) -> Option<Credentials> {
    fn from(
        mut value: impl FnMut(&str) -> Option<String>,
        [key, secret, token]: [&str; 3],
    ) -> Option<Credentials> {
        let (key, secret) = (value(key)?, value(secret)?);
        Some(value(token).map_or_else(
            || Credentials::new(&key, &secret),
            |token| Credentials::new_with_token(&key, &secret, token),
        ))
    }
    let environment = logins.environment();
    let named_profile = query.take("aws_profile");
    let profile = named_profile.as_deref().or(environment.get("AWS_PROFILE"));
    let variable = |name: &str| {
        environment
            .get(name)
            .filter(|_| named_profile.is_none())
            .map(str::to_owned)
    };
    from(
        |name| query.take(name),
        [
            "aws_access_key_id",
            "aws_access_key_secret",
            "aws_access_token",
        ],
    )
    .or_else(|| {
        from(
            variable,
            [
                "AWS_ACCESS_KEY_ID",
                "AWS_SECRET_ACCESS_KEY",
                "AWS_SESSION_TOKEN",
            ],
        )
    })
    .or_else(|| {
        let path = environment
            .get("AWS_SHARED_CREDENTIALS_FILE")
            .map(PathBuf::from)
            .or_else(|| Some(environment.home()?.join(".aws/credentials")));
        let (text, heading) = (
            std::fs::read_to_string(path?).ok()?,
            format!("[{}]", profile.unwrap_or("default")),
        );
        let section = || {
            text.lines()
                .map(str::trim)
                .skip_while(|line| *line != heading)
                .skip(1)
                .take_while(|line| !line.starts_with('['))
        };
        let value = |name: &str| {
            section()
                .filter_map(|line| line.split_once('='))
                .find(|(key, _)| key.trim() == name)
                .map(|(_, value)| value.trim().to_owned())
        };
        from(
            value,
            [
                "aws_access_key_id",
                "aws_secret_access_key",
                "aws_session_token",
            ],
        )
    })
    .or_else(|| {
        let option = profile.map(|profile| format!("--profile={profile}"));
        let arguments = [
            &["configure", "export-credentials"],
            option.as_deref().as_slice(),
        ]
        .concat();
        let exported: serde_json::Value =
            serde_json::from_str(&ask_program(logins, children, "aws", &arguments)?).ok()?;
        from(
            |name| exported[name].as_str().map(str::to_owned),
            ["AccessKeyId", "SecretAccessKey", "SessionToken"],
        )
    })
}
