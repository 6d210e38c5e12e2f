//! Figures as people read them: about three digits and a unit.

pub fn duration(seconds: f64) -> String {
    if seconds >= 0.9995 {
        format!("{} s", digits(seconds))
    } else {
        format!("{} ms", digits(seconds * 1e3))
    }
}

pub fn bytes(count: u64) -> String {
    let unit = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")]
        .into_iter()
        .find(|(size, _)| count as f64 >= size * 0.9995);
    unit.map_or_else(
        || format!("{count} B"),
        |(size, name)| format!("{} {name}", digits(count as f64 / size)),
    )
}

pub fn ratio(ratio: f64) -> String {
    format!("{}x", digits(ratio))
}

fn digits(value: f64) -> String {
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        assert_eq!(
            [0.00123, 0.09999, 0.9999, 61.26].map(duration),
            ["1.23 ms", "100 ms", "1.00 s", "61.3 s"]
        );
        assert_eq!(
            [0, 999, 999_999, 25_400_000].map(bytes),
            ["0 B", "999 B", "1.00 MB", "25.4 MB"]
        );
    }
}
