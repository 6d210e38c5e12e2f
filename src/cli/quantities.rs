//! Numbers, durations and sizes in flags. An error completes "-flag: ...".

use std::ops::RangeInclusive;
use std::time::Duration;

pub fn number(text: &str, range: RangeInclusive<usize>) -> Result<usize, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| {
        format!(
            "it is a whole number from {} to {}",
            range.start(),
            range.end()
        )
    })
}

pub fn duration(text: &str) -> Result<Duration, String> {
    const UNITS: [(&str, f64); 8] = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
        ("d", 86_400.0),
        ("w", 604_800.0),
    ];
    let duration = sum(text, &UNITS).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "it is a duration, such as 90s or 1h30m".to_owned())
}

pub fn size(text: &str) -> Result<u64, String> {
    const UNITS: [(&str, f64); 9] = [
        ("", 1.0),
        ("b", 1.0),
        ("kb", 1e3),
        ("mb", 1e6),
        ("gb", 1e9),
        ("tb", 1e12),
        ("k", 1e3),
        ("m", 1e6),
        ("g", 1e9),
    ];
    let bytes = sum(&text.to_lowercase(), &UNITS);
    bytes
        .map(|bytes| bytes as u64)
        .ok_or_else(|| "it is a size, such as 500MB".to_owned())
}

/// Adds up one or more numbers, each with its unit.
fn sum(mut text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut total = 0.0;
    loop {
        let (number, rest) = text.split_at(
            text.find(|character| !is_numeric(character))
                .unwrap_or(text.len()),
        );
        let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
        let (_, factor) = units.iter().find(|(name, _)| *name == unit)?;
        total += number.parse::<f64>().ok()? * factor;
        if rest.is_empty() {
            return Some(total);
        }
        text = rest;
    }
}
