//! What an `s3::` source says.

use super::endpoint;
use super::signer::Keys;
use crate::model::url_query::UrlQuery;
use crate::source::http::parse_url;
use crate::source::object_store::bucket::decoded;
use crate::source::object_store::error::{ObjectStoreError, Service};

const DEFAULT_REGION: &str = "us-east-1";

pub(super) struct Address {
    /// The scheme, host and port of a look-alike. Amazon's own hosts follow from the region.
    pub origin: Option<String>,
    pub region: String,
    pub bucket: String,
    pub key: String,
    pub version: Option<String>,
    pub profile: Option<String>,
    pub keys: Option<Keys>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, ObjectStoreError> {
        let (location, mut query) = UrlQuery::split(text);
        let url = match location.strip_prefix("s3://") {
            Some(rest) => parse_url(&format!("https://{rest}"), None)?,
            None => parse_url(location, None)?,
        };
        let path = decoded(url.path().trim_start_matches('/'));
        let amazon = endpoint::below_amazon(url.authority()).map(AmazonHost::parse);
        let (bucket, key) = match amazon.as_ref().and_then(|host| host.bucket.as_deref()) {
            Some(bucket) => (bucket, path.as_str()),
            None => path
                .split_once('/')
                .ok_or(ObjectStoreError::InvalidAddress(Service::S3))?,
        };
        let region = match &amazon {
            Some(host) => host.region.clone(),
            None => query.take("region"),
        };
        let names = [
            "aws_access_key_id",
            "aws_access_key_secret",
            "aws_access_token",
        ];
        let [id, secret, token] = names.map(|name| query.take(name));
        Ok(Self {
            origin: amazon.is_none().then(|| url.origin().ascii_serialization()),
            region: region.unwrap_or_else(|| DEFAULT_REGION.to_owned()),
            bucket: bucket.to_owned(),
            key: key.to_owned(),
            version: query.take("version"),
            profile: query.take("aws_profile"),
            keys: Keys::of(id.as_deref(), secret.as_deref(), token.as_deref()),
        })
    }
}

/// `[BUCKET.]s3[-REGION]`, or `[BUCKET.]s3[-fips][.dualstack].REGION`.
struct AmazonHost {
    bucket: Option<String>,
    region: Option<String>,
}

impl AmazonHost {
    fn parse(name: &str) -> Self {
        let labels: Vec<_> = name.split('.').collect();
        let is_service = |label: &&str| *label == "s3" || label.starts_with("s3-");
        // The engines do not look at the service's name, and take the first of several labels for the bucket.
        let service = labels.iter().rposition(is_service);
        let service = service.unwrap_or(usize::from(labels.len() > 1));
        let region = labels
            .last()
            .map(|label| label.trim_start_matches("s3-"))
            .filter(|region| !["s3", "external-1"].contains(region));
        Self {
            bucket: (service > 0).then(|| labels[..service].join(".")),
            region: region.map(str::to_owned),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amazons_hosts_name_the_region_and_perhaps_the_bucket() {
        for (start, bucket, region) in [
            ("s3.amazonaws.com/b", "b", "us-east-1"),
            ("s3-external-1.amazonaws.com/b", "b", "us-east-1"),
            ("s3-eu-west-1.amazonaws.com/b", "b", "eu-west-1"),
            ("s3.eu-west-1.amazonaws.com/b", "b", "eu-west-1"),
            ("s3-b.s3-eu-west-1.amazonaws.com", "s3-b", "eu-west-1"),
            (
                "a.b.s3.dualstack.eu-west-1.amazonaws.com",
                "a.b",
                "eu-west-1",
            ),
            ("b.s3.cn-north-1.amazonaws.com.cn", "b", "cn-north-1"),
            (
                "b.s3-fips.us-gov-west-1.amazonaws.com",
                "b",
                "us-gov-west-1",
            ),
            ("b.s3.us-iso-east-1.c2s.ic.gov", "b", "us-iso-east-1"),
        ] {
            let address = Address::parse(&format!("https://{start}/a%20b/c?region=x")).unwrap();
            let found = [address.bucket, address.region, address.key];
            assert_eq!(found, [bucket, region, "a b/c"], "{start}");
            assert_eq!(address.origin, None);
        }
    }

    #[test]
    fn a_look_alike_keeps_its_origin_and_takes_its_region_from_the_query() {
        let address = Address::parse("http://s3.a.test:9000/b/c?region=x&version=7").unwrap();
        assert_eq!(address.origin.unwrap(), "http://s3.a.test:9000");
        assert_eq!(
            [address.bucket, address.key, address.region],
            ["b", "c", "x"]
        );
        assert_eq!(address.version.unwrap(), "7");
        assert!(Address::parse("https://s3.a.test/only-a-bucket").is_err());
    }
}
