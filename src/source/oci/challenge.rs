//! The `WWW-Authenticate` header of a registry.

#[derive(Debug, PartialEq)]
pub(super) enum Challenge {
    Basic,
    Bearer {
        realm: String,
        service: Option<String>,
        scope: Option<String>,
    },
}

impl Challenge {
    /// `None` for any other scheme.
    pub fn parse(header: &str) -> Option<Self> {
        let header = header.trim();
        let (scheme, mut rest) = header.split_once(' ').unwrap_or((header, ""));
        if scheme.eq_ignore_ascii_case("basic") {
            return Some(Self::Basic);
        }
        if !scheme.eq_ignore_ascii_case("bearer") {
            return None;
        }
        let (mut realm, mut service, mut scope) = (String::new(), None, None);
        while let Some((name, value)) = next_parameter(&mut rest) {
            match name.as_str() {
                "realm" if realm.is_empty() => realm = value,
                "service" => service = Some(value),
                "scope" => scope = Some(value),
                _ => {}
            }
        }
        Some(Self::Bearer {
            realm,
            service,
            scope,
        })
    }
}

/// Takes `NAME=VALUE` or `NAME="VALUE"` from the front. A quoted value may hold commas.
fn next_parameter(rest: &mut &str) -> Option<(String, String)> {
    let (name, after) = rest.split_once('=')?;
    let name = name.trim_matches([',', ' ', '\t']).to_ascii_lowercase();
    let Some(quoted) = after.trim_start().strip_prefix('"') else {
        let (value, later) = after.split_once(',').unwrap_or((after, ""));
        *rest = later;
        return Some((name, value.trim().to_owned()));
    };
    let (mut characters, mut value) = (quoted.chars(), String::new());
    loop {
        match characters.next()? {
            '"' => break,
            '\\' => value.push(characters.next()?),
            plain => value.push(plain),
        }
    }
    *rest = characters.as_str();
    Some((name, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_quoted_or_bare() {
        let header = r#"bearer Realm="https://a.test/t?x=\"1\"", service=a.test,scope="repository:a:pull,push""#;
        let expected = Challenge::Bearer {
            realm: r#"https://a.test/t?x="1""#.to_owned(),
            service: Some("a.test".to_owned()),
            scope: Some("repository:a:pull,push".to_owned()),
        };
        assert_eq!(Challenge::parse(header), Some(expected));
        assert_eq!(Challenge::parse("Basic"), Some(Challenge::Basic));
        assert_eq!(Challenge::parse("Negotiate"), None);
    }
}
