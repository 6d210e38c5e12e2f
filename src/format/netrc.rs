//! Logins in a `.netrc` file.

struct Entry<'a> {
    /// `None` for `default`.
    machine: Option<&'a str>,
    login: &'a str,
    password: &'a str,
}

/// The login and password for the first of `machines` that has an entry, else those of `default`.
pub fn login(text: &str, machines: &[&str]) -> Option<(String, String)> {
    let entries = entries(text)?;
    let mut wanted = machines.iter().copied().map(Some).chain([None]);
    let entry = wanted.find_map(|machine| entries.iter().find(|entry| entry.machine == machine))?;
    Some((entry.login.to_owned(), entry.password.to_owned()))
}

/// `None` if the file ends where a value must follow.
fn entries(text: &str) -> Option<Vec<Entry<'_>>> {
    let empty = |machine| Entry {
        machine,
        login: "",
        password: "",
    };
    let mut entries = Vec::new();
    let mut words = words(text);
    while let Some(word) = words.next() {
        match (word, entries.last_mut()) {
            ("machine", _) => entries.push(empty(Some(words.next()?))),
            ("default", _) => entries.push(empty(None)),
            ("login", Some(Entry { login, .. })) => *login = words.next()?,
            ("password", Some(Entry { password, .. })) => *password = words.next()?,
            _ => {
                words.next();
            }
        }
    }
    Some(entries)
}

/// Without comments, and without macros, which reach to the next empty line.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut in_macro = false;
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let kept = lines.filter(move |line| {
        in_macro = line.starts_with("macdef") || (in_macro && !line.is_empty());
        !in_macro && !line.starts_with('#')
    });
    kept.flat_map(str::split_whitespace)
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_machine_or_the_default() {
        let text = "# note\nmacdef x\nmachine a.test login no\n\nmachine a.test\r\n login me password pw\ndefault login any";
        assert_eq!(
            super::login(text, &["a.test"]),
            Some(("me".to_owned(), "pw".to_owned()))
        );
        assert_eq!(
            super::login(text, &["b.test"]),
            Some(("any".to_owned(), String::new()))
        );
    }
}
