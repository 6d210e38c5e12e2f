//! The format of `~/.aws/config` and `~/.aws/credentials`.

use std::collections::BTreeMap;

/// Names are in lower case. A setting that is indented below an empty one is named `PARENT.NAME`.
pub(super) type Section = BTreeMap<String, String>;

/// The sections by their headings, in which words are one space apart. Lines without a meaning are passed over.
pub(super) fn parse(text: &str) -> BTreeMap<String, Section> {
    let mut sections = BTreeMap::<String, Section>::new();
    let mut heading = String::new();
    let mut parent = None;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let is_indented = line.starts_with([' ', '\t']);
        let line = without_comment(line).trim();
        if let Some((words, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            heading = words.split_whitespace().collect::<Vec<_>>().join(" ");
            sections.entry(heading.clone()).or_default();
            parent = None;
        } else if let Some((name, value)) = line.split_once(['=', ':']) {
            let mut name = name.trim().to_ascii_lowercase();
            let value = unquoted(value.trim());
            match &parent {
                Some(parent) if is_indented => name = format!("{parent}.{name}"),
                _ => parent = value.is_empty().then(|| name.clone()),
            }
            if !value.is_empty() {
                let section = sections.entry(heading.clone()).or_default();
                section.insert(name, value.to_owned());
            }
        }
    }
    sections
}

/// A comment starts a line, or follows white space.
fn without_comment(line: &str) -> &str {
    let mut marks = line.match_indices(['#', ';']).map(|(at, _)| &line[..at]);
    let before = marks.find(|before| before.is_empty() || before.ends_with([' ', '\t']));
    before.unwrap_or(line)
}

fn unquoted(value: &str) -> &str {
    let within = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    within('"').or_else(|| within('\'')).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_quotes_and_nested_settings_are_understood() {
        let text = "\u{feff}[ profile  ci ] # for jobs\r\n; region = old\r\n\
                    Region=\"eu-west-1\" ; near\r\n\
                    s3 =\n  region = nested\n\
                    key = a#b=\n  role_arn = arn:aws:iam::1:role/r\n";
        let section = &parse(text)["profile ci"];
        let pairs = section.iter().map(|(name, value)| (&**name, &**value));
        assert_eq!(
            Vec::from_iter(pairs),
            [
                ("key", "a#b="),
                ("region", "eu-west-1"),
                ("role_arn", "arn:aws:iam::1:role/r"),
                ("s3.region", "nested"),
            ]
        );
    }
}
