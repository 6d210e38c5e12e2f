//! Where a service of AWS answers, and whose certificates it may show.

use super::settings::Settings;
use crate::source::http::CaBundle;
use crate::source::object_store::error::AwsError;

/// How the regions of each partition begin, and its domain. The first match counts.
const PARTITIONS: [(&str, &str); 7] = [
    ("cn-", "amazonaws.com.cn"),
    ("eusc-", "amazonaws.eu"),
    ("us-iso-", "c2s.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov"),
    ("us-isof-", "csp.hci.ic.gov"),
    ("eu-isoe-", "cloud.adc-e.uk"),
    ("", "amazonaws.com"),
];

/// The labels before the domain, if the host is Amazon's.
pub(super) fn below_amazon(host: &str) -> Option<&str> {
    let below = |(_, domain): &(_, &str)| host.strip_suffix(domain)?.strip_suffix('.');
    PARTITIONS.iter().find_map(below)
}

fn domain_of(region: &str) -> &'static str {
    let found = PARTITIONS
        .iter()
        .find(|(start, _)| region.starts_with(start));
    found.map_or("", |(_, domain)| domain)
}

#[derive(Clone)]
pub(super) struct Endpoint {
    /// It does not end in a slash.
    pub url: String,
    pub region: String,
    pub ca_bundle: Option<CaBundle>,
}

impl Endpoint {
    /// `origin` is that of a look-alike, which no setting replaces.
    pub fn of_s3(
        settings: &Settings<'_>,
        region: &str,
        origin: Option<&str>,
    ) -> Result<Self, AwsError> {
        let mut service = if settings.uses_fips() {
            "s3-fips"
        } else {
            "s3"
        }
        .to_owned();
        if settings.uses_dual_stack() {
            service += ".dualstack";
        }
        let configured = origin.or_else(|| settings.endpoint_url("s3"));
        Self::new(settings, region, configured, &service)
    }

    pub fn of_sts(settings: &Settings<'_>, region: &str) -> Result<Self, AwsError> {
        // In GovCloud the plain endpoint is the one that meets FIPS.
        let has_own_name = settings.uses_fips() && !region.starts_with("us-gov-");
        let service = if has_own_name { "sts-fips" } else { "sts" };
        Self::new(settings, region, settings.endpoint_url("sts"), service)
    }

    fn new(
        settings: &Settings<'_>,
        region: &str,
        configured: Option<&str>,
        service: &str,
    ) -> Result<Self, AwsError> {
        let url = match configured {
            Some(url) => url.trim_end_matches('/').to_owned(),
            None => format!("https://{service}.{region}.{}", domain_of(region)),
        };
        Ok(Self {
            url,
            region: region.to_owned(),
            ca_bundle: settings.ca_bundle()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::environment::Environment;

    fn urls(region: &str, variable: (&str, &str), config: &str) -> [String; 2] {
        let environment = Environment::from([variable]);
        let settings = Settings::from_text(&environment, None, config, "");
        let s3 = Endpoint::of_s3(&settings, region, None).unwrap();
        [s3.url, Endpoint::of_sts(&settings, region).unwrap().url]
    }

    #[test]
    fn the_region_and_the_settings_choose_the_host() {
        assert_eq!(
            urls("cn-north-1", ("AWS_USE_FIPS_ENDPOINT", "false"), ""),
            [
                "https://s3.cn-north-1.amazonaws.com.cn",
                "https://sts.cn-north-1.amazonaws.com.cn"
            ]
        );
        assert_eq!(
            urls("us-east-2", ("AWS_USE_FIPS_ENDPOINT", "true"), ""),
            [
                "https://s3-fips.us-east-2.amazonaws.com",
                "https://sts-fips.us-east-2.amazonaws.com"
            ]
        );
    }

    #[test]
    fn a_configured_endpoint_wins_unless_it_is_ignored() {
        let config = "[default]\nservices = near\nendpoint_url = http://all.test\n\
                      [services near]\ns3 =\n  endpoint_url = http://s3.test/\n";
        assert_eq!(
            urls("x", ("AWS_REGION", "y"), config),
            ["http://s3.test", "http://all.test"]
        );
        assert_eq!(
            urls("x", ("AWS_ENDPOINT_URL_STS", "http://sts.test"), config),
            ["http://s3.test", "http://sts.test"]
        );
        let [s3, _] = urls("x", ("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true"), config);
        assert_eq!(s3, "https://s3.x.amazonaws.com");
    }
}
