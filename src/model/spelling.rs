//! Finds what a mistyped name was meant to be.

pub fn closest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    known
        .map(|name| (strsim::jaro_winkler(typed, name), name))
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// People leave out hosts and namespaces, so every run of an address's parts is compared.
pub fn closest_address<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    /// The share of two addresses that must be alike for one to pass as a slip of the other.
    const LEAST_LIKENESS: f64 = 0.7;
    let typed = typed.to_lowercase();
    let length = typed.split('/').count();
    let likeness = |address: &str| {
        let parts = Vec::from_iter(address.split('/'));
        parts
            .windows(length.min(parts.len()))
            .map(|run| strsim::normalized_damerau_levenshtein(&typed, &run.join("/")))
            .fold(0.0, f64::max)
    };
    known
        .map(|address| (likeness(address), address))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, address)| address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_or_a_part_of_an_address_leads_to_it() {
        let known = [
            "hashicorp/aws",
            "acme/anvil",
            "git::https://github.com/acme/net",
        ];
        let guess = |typed| closest_address(typed, known.into_iter());
        assert_eq!(guess("hashicrop/aws"), Some(known[0]));
        assert_eq!(guess("anvil"), Some(known[1]));
        assert_eq!(guess("github.com/acme/nte"), Some(known[2]));
        assert_eq!(guess("other/thing"), None);
    }
}
