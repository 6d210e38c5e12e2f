//! How long a server asks to be left alone.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ureq::http::HeaderMap;

use super::reply::header;

/// No server asks for thirty years, so a larger number is a point in time.
const EPOCH_SECONDS_FROM: f64 = 1e9;
const EPOCH_MILLISECONDS_FROM: f64 = 1e12;

pub(super) fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let value = header(headers, "Retry-After")?;
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(now).unwrap_or_default())
}

/// HCP Terraform gives seconds with a fraction. Others give the time since the epoch.
pub(super) fn rate_limit_reset(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let value = header(headers, "X-RateLimit-Reset").or(header(headers, "RateLimit-Reset"))?;
    let since_epoch = now.duration_since(UNIX_EPOCH).ok()?.as_secs_f64();
    let seconds = match value.parse::<f64>().ok()? {
        time @ EPOCH_MILLISECONDS_FROM.. => time / 1000.0 - since_epoch,
        time @ EPOCH_SECONDS_FROM.. => time - since_epoch,
        seconds => seconds,
    };
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_name_a_wait_is_read() {
        let now = UNIX_EPOCH + Duration::from_secs(1_800_000_000);
        for (name, value, milliseconds) in [
            ("retry-after", "2", Some(2000)),
            ("retry-after", "Fri, 15 Jan 2027 08:00:03 GMT", Some(3000)),
            ("retry-after", "Fri, 15 Jan 2027 07:00:00 GMT", Some(0)),
            ("retry-after", "-1", None),
            ("retry-after", "1e999", None),
            ("x-ratelimit-reset", "0.25", Some(250)),
            ("x-ratelimit-reset", "1800000004", Some(4000)),
            ("x-ratelimit-reset", "1800000005000", Some(5000)),
            ("x-ratelimit-reset", "1700000000", None),
            ("x-ratelimit-reset", "NaN", None),
            ("ratelimit-reset", "6", Some(6000)),
        ] {
            let header = (name.parse().unwrap(), value.parse().unwrap());
            let headers = HeaderMap::from_iter([header]);
            let wait = retry_after(&headers, now).or(rate_limit_reset(&headers, now));
            assert_eq!(wait, milliseconds.map(Duration::from_millis), "{value}");
        }
    }
}
