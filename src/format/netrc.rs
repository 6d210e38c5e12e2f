//! Logins in a `.netrc` file.

/// The login and password for the first of `machines` that has an entry, else those of `default`.
pub fn login(text: &str, machines: &[&str]) -> Option<(String, String)> {
    let mut entries: Vec<(Option<&str>, String, String)> = Vec::new();
    let mut in_macro = false;
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .filter(|line| {
            in_macro = line.starts_with("macdef") || (in_macro && !line.is_empty());
            !in_macro && !line.starts_with('#')
        });
    let mut words = lines.flat_map(str::split_whitespace);
    while let Some(word) = words.next() {
        match (word, entries.last_mut()) {
            ("machine", _) => entries.push((Some(words.next()?), String::new(), String::new())),
            ("default", _) => entries.push((None, String::new(), String::new())),
            ("login", Some(entry)) => words.next()?.clone_into(&mut entry.1),
            ("password", Some(entry)) => words.next()?.clone_into(&mut entry.2),
            _ => {
                words.next();
            }
        }
    }
    let wanted = machines.iter().copied().map(Some).chain([None]);
    let (_, login, password) = wanted
        .into_iter()
        .find_map(|name| entries.iter().find(|entry| entry.0 == name))?;
    Some((login.clone(), password.clone()))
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
