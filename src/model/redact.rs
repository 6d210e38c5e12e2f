//! Keeps secrets and terminal control characters out of text that is shown or stored.

const MASK: &str = "***";
/// Query parameters that say what to fetch. Any other may be a credential or a signature.
const PUBLIC_PARAMETERS: [&str; 8] = [
    "ref",
    "depth",
    "rev",
    "archive",
    "checksum",
    "region",
    "version",
    "terraform-get",
];
const SECRET_WORDS: [&str; 9] = [
    "password",
    "secret",
    "token",
    "sshkey",
    "access_key",
    "private_key",
    "encryption_key",
    "credentials",
    "conn_str",
];

pub fn clean(text: &str) -> String {
    printable(&urls(text))
}

/// Replaces what could move the cursor, recolour the terminal or reorder a line.
pub fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        '\n' => '\n',
        '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        other if other.is_control() => '\u{fffd}',
        other => other,
    };
    text.replace("\r\n", "\n").chars().map(shown).collect()
}

/// Masks the user information and the private query values of every address in `text`.
pub fn urls(text: &str) -> String {
    let is_break = |character: char| character.is_whitespace() || "\"'`".contains(character);
    let mut masked = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_break) {
        let word = piece.trim_end_matches(is_break);
        masked += &address(word);
        masked += &piece[word.len()..];
    }
    masked
}

/// Masks one whole address, whatever characters its secrets hold.
pub(super) fn address(word: &str) -> String {
    let (location, query) = word
        .split_once('?')
        .map_or((word, None), |(location, query)| (location, Some(query)));
    let mut masked = without_user(location);
    for (index, pair) in query
        .into_iter()
        .flat_map(|query| query.split('&'))
        .enumerate()
    {
        masked.push(if index == 0 { '?' } else { '&' });
        match pair.split_once('=') {
            Some(("checksum", value)) => masked += &format!("checksum={}", without_user(value)),
            Some((name, _)) if !PUBLIC_PARAMETERS.contains(&name) => {
                masked += &format!("{name}={MASK}")
            }
            _ => masked += pair,
        }
    }
    masked
}

fn without_user(location: &str) -> String {
    let Some((scheme, rest)) = location.split_once("://") else {
        return location.to_owned();
    };
    let authority = rest.split('/').next().unwrap_or(rest);
    // A password that was pasted in unescaped may hold a slash.
    let has_password = authority
        .rsplit_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_err());
    match authority
        .rfind('@')
        .or_else(|| rest.find('@').filter(|_| has_password))
    {
        // Over SSH a bare user name is no secret; over HTTP it is often a token.
        Some(at) if !scheme.ends_with("ssh") || rest[..at].contains(':') => {
            format!("{scheme}://{MASK}{}", &rest[at..])
        }
        _ => location.to_owned(),
    }
}

pub fn has_secret_url(text: &str) -> bool {
    urls(text) != text
}

/// Whether a line of source should be left out of a message.
pub fn may_hold_secret(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    has_secret_url(line) || SECRET_WORDS.iter().any(|word| lower.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_credentials_and_keeps_the_rest() {
        for (text, expected) in [
            (
                "see 'https://bob:pw@h.test/r.git' now",
                "see 'https://***@h.test/r.git' now",
            ),
            (
                "git::https://tok@h.test/r?ref=v1",
                "git::https://***@h.test/r?ref=v1",
            ),
            ("https://bob:p/w@h.test/r", "https://***@h.test/r"),
            (
                "ssh://git@h.test/r?sshkey=QUJD&ref=a",
                "ssh://git@h.test/r?sshkey=***&ref=a",
            ),
            (
                "https://h.test:8443/a@b.zip?X-Amz-Signature=1",
                "https://h.test:8443/a@b.zip?X-Amz-Signature=***",
            ),
            ("is it there? yes", "is it there? yes"),
        ] {
            assert_eq!(urls(text), expected);
        }
    }

    #[test]
    fn control_characters_are_replaced() {
        assert_eq!(
            printable("a\x1b[2Jb\rc\u{9b}\n"),
            "a\u{fffd}[2Jb\u{fffd}c\u{fffd}\n"
        );
    }
}
