//! Keeps secrets and terminal control characters out of text that is shown or stored.

use percent_encoding::percent_decode_str;

use super::secret_spans::SecretSpans;

const MASK: &str = "***";
/// A shorter secret is removed only where it stands as a word, or it would garble all the text.
const SHORTEST_DISTINCT_SECRET: usize = 8;
/// A user name of this length is taken for a token, even beside a password.
const SHORTEST_TOKEN: usize = 16;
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
///
/// Prose does not show where an address ends, so this is only a second line of defence.
pub fn urls(text: &str) -> String {
    let is_break = |character: char| character.is_whitespace() || "\"`".contains(character);
    let mut masked = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_break) {
        let word = without_closing_apostrophe(piece.trim_end_matches(is_break));
        masked += &mask(word, &SecretSpans::of_word(word));
        masked += &piece[word.len()..];
    }
    masked
}

/// An apostrophe ends an address only if nothing but punctuation follows it.
fn without_closing_apostrophe(word: &str) -> &str {
    let end = word.trim_end_matches(['\'', '.', ',', ':', ';', ')']).len();
    word[end..].find('\'').map_or(word, |at| &word[..end + at])
}

/// Masks one whole address, whatever characters its secrets hold.
pub(super) fn address(text: &str) -> String {
    mask(text, &SecretSpans::of_address(text))
}

fn mask(text: &str, spans: &SecretSpans) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut shown_from = 0;
    for span in spans.merged() {
        masked += &text[shown_from..span.start];
        masked += MASK;
        shown_from = span.end;
    }
    masked + &text[shown_from..]
}

/// Removes the secrets of `address` from `text`, however they are percent-encoded there.
pub(super) fn scrub(address: &str, text: &str) -> String {
    let mut secrets: Vec<Vec<u8>> = Vec::new();
    for secret in secrets_of(address) {
        secrets.push(secret.as_bytes().to_vec());
        secrets.push(percent_decode_str(secret).collect());
    }
    secrets.retain(|secret| !secret.is_empty());
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));

    let text = text.as_bytes();
    let is_in_word = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let mut scrubbed = Vec::with_capacity(text.len());
    let mut at = 0;
    while at < text.len() {
        let found = secrets.iter().find_map(|secret| {
            let length = spelled_length(secret, &text[at..])?;
            let is_word = (at == 0 || !is_in_word(at - 1)) && !is_in_word(at + length);
            (is_word || secret.len() >= SHORTEST_DISTINCT_SECRET).then_some(length)
        });
        match found {
            Some(_) => scrubbed.extend(MASK.as_bytes()),
            None => scrubbed.push(text[at]),
        }
        at += found.unwrap_or(1);
    }
    String::from_utf8_lossy(&scrubbed).into_owned()
}

fn secrets_of(address: &str) -> Vec<&str> {
    let spans = SecretSpans::of_address(address);
    let mut secrets = Vec::new();
    for login in spans.logins {
        let login = &address[login];
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        secrets.extend([login, password]);
        if password.is_empty() || user.len() >= SHORTEST_TOKEN {
            secrets.push(user);
        }
        // A program that ends the login at one of these reports the pieces as a host or a path.
        secrets.extend(password.split(['/', '@', '?', '#', ':']));
    }
    secrets.extend(spans.values.into_iter().map(|value| &address[value]));
    secrets
}

/// How many bytes at the start of `text` spell `secret`, each raw or percent-encoded.
fn spelled_length(secret: &[u8], text: &[u8]) -> Option<usize> {
    let mut length = 0;
    for &byte in secret {
        length += match text[length..] {
            [b'%', high, low, ..] if hex::decode([high, low]).is_ok_and(|code| code == [byte]) => 3,
            [first, ..] if first == byte => 1,
            [b'+', ..] if byte == b' ' => 1,
            _ => return None,
        };
    }
    Some(length)
}

/// Whether a literal or a line of source holds an address with a secret, or may.
pub fn has_secret_url(text: &str) -> bool {
    /// Each start may cost a pass over the text, so a line with more is simply taken to hold one.
    const MOST_STARTS: usize = 256;
    if !text.contains(['@', '?']) {
        return false;
    }
    if !SecretSpans::of_address(text).is_empty() || urls(text) != text {
        return true;
    }
    // A secret may hold quotes and spaces, so each address is taken to reach to the end.
    let after_quotes = text.match_indices('"').map(|(at, _)| &text[at + 1..]);
    let mut starts = after_quotes.filter(|rest| {
        let word = rest.split(['"', ' ']).next().unwrap_or(rest);
        word.contains([':', '?'])
    });
    let is_secret = |rest: &str| !SecretSpans::of_address(rest).is_empty();
    starts.by_ref().take(MOST_STARTS).any(is_secret) || starts.next().is_some()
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

    const AWKWARD: [&str; 16] = [
        "'", "\"", "`", " ", "@", "?", "#", "/", ":", "&", "=", "\\", "é", "://", "?a=", "@x.y",
    ];

    fn awkward_secrets() -> Vec<String> {
        let mut secrets = Vec::new();
        for first in AWKWARD {
            for second in AWKWARD {
                secrets.push(format!("QQ{first}QQ{second}QQ"));
            }
        }
        secrets
    }

    #[test]
    fn a_password_may_hold_any_character() {
        let forms = [
            "https://bob:PW@h.test/r",
            "git::https://bob:PW@h.test:8443/r.git//sub?ref=v1",
            "git::ssh://bob:PW@server/r",
            "git::bob:PW@h.test:o/r",
            "bob:PW@h.test:o/r",
            "https://h.test:8443/a.zip?checksum=file:https://bob:PW@h.test/sums",
        ];
        for form in forms {
            for password in awkward_secrets() {
                let text = form.replace("PW", &password);
                let masked = address(&text);
                assert!(!masked.contains("QQ"), "{text} gave {masked}");
                assert!(has_secret_url(&text), "{text}");
                assert!(may_hold_secret(&format!("source = {text:?}")), "{text}");
            }
        }
        assert_eq!(address("https://bob:12/3@h.test/r"), "https://***@h.test/r");
        assert_eq!(address("https://to/ken@h.test/r"), "https://***@h.test/r");
    }

    #[test]
    fn a_secret_value_may_hold_any_character() {
        let forms = [
            "https://h.test/r?ref=it's&sig=PW",
            "https://bob:pw@server/r?sig=PW&ref=v1",
            "git@h.test:o/r?sig=PW",
            "https://h.test/a.zip?checksum=file:https://h.test/sums?sig=PW",
        ];
        for form in forms {
            // What stands between `&` and `=` is the name of another parameter.
            let is_one_value = |value: &String| !value.contains('&') || !value.contains('=');
            for value in awkward_secrets().into_iter().filter(is_one_value) {
                let text = form.replace("PW", &value);
                let masked = address(&text);
                assert!(!masked.contains("QQ"), "{text} gave {masked}");
                assert!(may_hold_secret(&format!("source = {text:?}")), "{text}");
            }
        }
        assert_eq!(
            address("https://h.test/a?checksum=file%3Ahttps%3A%2F%2Fbob%3Apw%40h.test"),
            "https://h.test/a?checksum=***"
        );
    }

    #[test]
    fn ordinary_addresses_keep_their_text() {
        for text in [
            "git::ssh://git@h.test:22/o/r.git?ref=a@b&depth=1",
            "git@h.test:o/r.git//sub?ref=v1",
            "https://h.test:8443/@scope/pkg@1.2.3/a.zip?checksum=file:https://h.test/sums",
            "https://h.test/users/bob@mail.test/a.zip",
            "https://[::1]/a@b",
            "file:///home/bob@corp.test/r",
            "C:/Users/bob@corp.test/r",
        ] {
            assert_eq!(address(text), text);
            assert!(!has_secret_url(&format!("source = {text:?}")), "{text}");
        }
        assert!(!has_secret_url("count = var.on ? 1 : var.size == 2"));
        assert_eq!(
            address("https://bob:pw@h.test/a@b.zip?ref=c@d"),
            "https://***@h.test/a@b.zip?ref=c@d"
        );
    }

    #[test]
    fn scrubbing_finds_each_spelling_and_spares_other_words() {
        let address = "https://git:it's a/hunter2@h.test/r?sig=a%2Bb";
        assert_eq!(
            scrub(
                address,
                "git: it%27s%20a%2fhunter2, host hunter2, a+b, data+b"
            ),
            "git: ***, host ***, ***, data+b"
        );
        assert_eq!(scrub("ssh://git@h.test/r", "git failed"), "git failed");
    }

    #[test]
    fn control_characters_are_replaced() {
        assert_eq!(
            printable("a\x1b[2Jb\rc\u{9b}\n"),
            "a\u{fffd}[2Jb\u{fffd}c\u{fffd}\n"
        );
    }
}
