//! `replace` and the regular expression functions.

use regex_lite::{Captures, Regex};

use super::call::{Call, Function};
use crate::config::eval::convert::string;
use crate::config::eval::error::{Result, invalid, unsupported};
use crate::config::eval::limits::{NODE_SIZE, check_size};
use crate::model::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("regex", 2..=2, first_match),
    ("regexall", 2..=2, all_matches),
    ("replace", 3..=3, replace),
];

fn first_match(call: &Call<'_>) -> Result<Value> {
    let text = call.text(1)?;
    let regex = compile(call, &call.text(0)?, &text)?;
    let captures = regex
        .captures(&text)
        .ok_or_else(|| invalid("the pattern does not match"))?;
    match_value(&regex, &captures)
}

fn all_matches(call: &Call<'_>) -> Result<Value> {
    let text = call.text(1)?;
    let regex = compile(call, &call.text(0)?, &text)?;
    let charged = |captures| {
        let value = match_value(&regex, &captures)?;
        call.caller.budget.charge(&value)?;
        Ok(value)
    };
    regex
        .captures_iter(&text)
        .map(charged)
        .collect::<Result<_>>()
        .map(Value::list)
}

fn replace(call: &Call<'_>) -> Result<Value> {
    let (text, search, replacement) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let Some(pattern) = search
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'))
    else {
        check_size(
            text.matches(&search)
                .count()
                .saturating_mul(replacement.len()),
        )?;
        return Ok(string(text.replace(&search, &replacement)));
    };
    let references = replacement.matches('$').count();
    let mut output = String::new();
    let mut copied = 0;
    for captures in compile(call, pattern, &text)?.captures_iter(&text) {
        let Some(whole) = captures.get(0) else {
            continue;
        };
        call.caller.budget.spend(
            whole
                .len()
                .saturating_mul(references)
                .saturating_add(replacement.len()),
        )?;
        output.push_str(&text[copied..whole.start()]);
        captures.expand(&replacement, &mut output);
        copied = whole.end();
    }
    Ok(string(output + &text[copied..]))
}

/// The whole match, a list of the groups, or an object of the named groups.
fn match_value(regex: &Regex, captures: &Captures<'_>) -> Result<Value> {
    let group = |position| {
        captures
            .get(position)
            .map_or(Value::Null, |found| string(found.as_str()))
    };
    let named: Vec<_> = regex
        .capture_names()
        .enumerate()
        .filter_map(|(at, name)| Some((name?, at)))
        .collect();
    match regex.captures_len() - 1 {
        0 => Ok(group(0)),
        groups if named.is_empty() => Ok(Value::list((1..=groups).map(group).collect())),
        groups if groups == named.len() => Ok(Value::object(
            named
                .into_iter()
                .map(|(name, at)| (name.to_owned(), group(at)))
                .collect(),
        )),
        _ => Err(invalid("the pattern mixes named and unnamed groups")),
    }
}

fn compile(call: &Call<'_>, pattern: &str, subject: &str) -> Result<Regex> {
    // Searching costs about the product of the two lengths.
    call.caller
        .budget
        .spend(pattern.len().saturating_mul(subject.len() + NODE_SIZE))?;
    if pattern.contains("(?i") && !(pattern.is_ascii() && subject.is_ascii()) {
        return Err(unsupported(
            "regular expressions that ignore case outside ASCII",
        ));
    }
    Regex::new(&from_go_syntax(pattern)).map_err(|error| {
        let reason = error.to_string();
        let go_refuses_too = [
            "look-around",
            "backreference",
            "unclosed",
            "without closing",
            "without matching",
            "no closing",
        ];
        if go_refuses_too.iter().any(|words| reason.contains(words)) {
            invalid(format!("invalid pattern: {reason}"))
        } else {
            unsupported(format!("this regular expression ({reason})"))
        }
    })
}

/// Escapes the characters that Go takes literally and regex-lite does not.
fn from_go_syntax(pattern: &str) -> String {
    let mut output = String::new();
    // Inside a bracketed class: the length of the output where its members begin.
    let mut class_start = None;
    let mut rest = pattern;
    while let Some(c) = rest.chars().next() {
        let (length, translation) = match (c, class_start) {
            ('\\', _) => match (rest[1..].chars().next(), class_start) {
                (Some('<'), _) => (2, Some("<".to_owned())),
                (Some('>'), _) => (2, Some(">".to_owned())),
                (Some(class @ ('d' | 'D' | 's' | 'S' | 'w' | 'W')), Some(_))
                    if rest[2..].starts_with('-') =>
                {
                    (3, Some(format!("\\{class}\\-")))
                }
                (Some('x'), _) if rest[2..].starts_with('{') => (3, None),
                (escaped, _) => (1 + escaped.map_or(0, char::len_utf8), None),
            },
            ('[', None) => {
                let length = if rest.starts_with("[^") { 2 } else { 1 };
                class_start = Some(output.len() + length);
                (length, None)
            }
            ('[', Some(_)) if rest.starts_with("[:") => {
                (rest.find(":]").map_or(rest.len(), |end| end + 2), None)
            }
            (']', Some(start)) if output.len() > start => {
                class_start = None;
                (1, None)
            }
            ('[' | ']' | '&' | '~', Some(_)) => (1, Some(format!("\\{c}"))),
            ('{', None) if !starts_repetition(&rest[1..]) => (1, Some("\\{".to_owned())),
            _ => (c.len_utf8(), None),
        };
        let (taken, after) = rest.split_at(length);
        output.push_str(translation.as_deref().unwrap_or(taken));
        rest = after;
    }
    output
}

fn starts_repetition(after_brace: &str) -> bool {
    after_brace.starts_with(|c: char| c.is_ascii_digit())
        && after_brace
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ',')
            .starts_with('}')
}
