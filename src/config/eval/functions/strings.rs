//! String functions.

use unicode_normalization::char::is_combining_mark;

use super::call::{Call, Function, MANY};
use crate::config::eval::convert::{string, to_list, to_text};
use crate::config::eval::error::{Result, invalid, unsupported};
use crate::config::eval::limits::{NODE_SIZE, check_size};
use crate::model::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("chomp", 1..=1, |call| {
        Ok(string(call.text(0)?.trim_end_matches(['\r', '\n'])))
    }),
    ("endswith", 2..=2, |call| {
        Ok(Value::Bool(call.text(0)?.ends_with(&call.text(1)?)))
    }),
    ("indent", 2..=2, indent),
    ("join", 2..=MANY, join),
    ("lower", 1..=1, |call| {
        Ok(string(
            call.text(0)?.chars().map(lowercase).collect::<String>(),
        ))
    }),
    ("split", 2..=2, split),
    ("startswith", 2..=2, |call| {
        Ok(Value::Bool(call.text(0)?.starts_with(&call.text(1)?)))
    }),
    ("strcontains", 2..=2, |call| {
        Ok(Value::Bool(call.text(0)?.contains(&call.text(1)?)))
    }),
    ("strrev", 1..=1, |call| {
        Ok(string(
            graphemes(&call.text(0)?)?
                .into_iter()
                .rev()
                .collect::<String>(),
        ))
    }),
    ("substr", 3..=3, substr),
    ("title", 1..=1, title),
    ("tostring", 1..=1, |call| {
        if *call.value(0) == Value::Null {
            Ok(Value::Null)
        } else {
            call.text(0).map(string)
        }
    }),
    ("trim", 2..=2, trim),
    ("trimprefix", 2..=2, |call| {
        trim_affix(call, |text, prefix| text.strip_prefix(prefix))
    }),
    ("trimspace", 1..=1, |call| Ok(string(call.text(0)?.trim()))),
    ("trimsuffix", 2..=2, |call| {
        trim_affix(call, |text, suffix| text.strip_suffix(suffix))
    }),
    ("upper", 1..=1, |call| {
        Ok(string(
            call.text(0)?.chars().map(uppercase).collect::<String>(),
        ))
    }),
];

/// Splits text into the characters a reader sees, which is what Terraform counts. Scripts and emoji
/// that need Unicode's full segmentation tables are refused.
pub(super) fn graphemes(text: &str) -> Result<Vec<&str>> {
    let mut clusters = Vec::new();
    let mut start = 0;
    let mut previous = None;
    for (offset, c) in text.char_indices() {
        if matches!(u32::from(c), 0x600..=0x605 | 0x900..=0x11FF | 0x200C | 0x200D | 0xFF9E | 0xFF9F)
            || matches!(u32::from(c), 0x1F1E6..=0x1F1FF | 0x1F3FB..=0x1F3FF | 0xE0020..=0xE007F)
        {
            return Err(unsupported(
                "counting characters in this script or emoji sequence",
            ));
        }
        let joins = |before: char| {
            (before == '\r' && c == '\n') || (is_combining_mark(c) && !before.is_control())
        };
        if previous.is_some_and(|before| !joins(before)) {
            clusters.push(&text[start..offset]);
            start = offset;
        }
        previous = Some(c);
    }
    clusters.extend(previous.map(|_| &text[start..]));
    Ok(clusters)
}

fn lowercase(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// Go maps one character to one, so `ß` stays.
fn uppercase(c: char) -> char {
    let mut mapped = c.to_uppercase();
    if mapped.len() == 1 {
        mapped.next().unwrap_or(c)
    } else {
        c
    }
}

fn title(call: &Call<'_>) -> Result<Value> {
    let mut starts_word = true;
    let capitalise = |c: char| {
        let mapped = if starts_word { uppercase(c) } else { c };
        starts_word = if c.is_ascii() {
            !c.is_ascii_alphanumeric() && c != '_'
        } else {
            c.is_whitespace()
        };
        mapped
    };
    Ok(string(
        call.text(0)?.chars().map(capitalise).collect::<String>(),
    ))
}

fn indent(call: &Call<'_>) -> Result<Value> {
    let width = usize::try_from(call.integer(0)?).map_err(|_| invalid("the width is negative"))?;
    let text = call.text(1)?;
    check_size(width.saturating_mul(text.split('\n').count()))?;
    Ok(string(
        text.replace('\n', &format!("\n{}", " ".repeat(width))),
    ))
}

fn join(call: &Call<'_>) -> Result<Value> {
    let separator = call.text(0)?;
    let mut parts = Vec::new();
    for list in call.after_first() {
        for item in to_list(list)? {
            parts.push(to_text(item)?);
        }
    }
    check_size(separator.len().saturating_mul(parts.len()))?;
    Ok(string(parts.join(&separator)))
}

fn split(call: &Call<'_>) -> Result<Value> {
    let (separator, text) = (call.text(0)?, call.text(1)?);
    check_size(text.matches(&separator).count().saturating_mul(NODE_SIZE))?;
    Ok(Value::list(if separator.is_empty() {
        text.chars().map(string).collect()
    } else {
        text.split(&separator).map(string).collect()
    }))
}

fn substr(call: &Call<'_>) -> Result<Value> {
    let (text, offset, length) = (call.text(0)?, call.integer(1)?, call.integer(2)?);
    let clusters = graphemes(&text)?;
    let start = if offset < 0 {
        offset.saturating_add(clusters.len() as i64)
    } else {
        offset
    };
    // Terraform reads a length of zero as "the rest" when the offset counts from the end.
    let length = usize::try_from(length)
        .ok()
        .filter(|length| *length > 0 || offset >= 0)
        .unwrap_or(usize::MAX);
    Ok(string(
        clusters
            .into_iter()
            .skip(usize::try_from(start).unwrap_or(0))
            .take(length)
            .collect::<String>(),
    ))
}

fn trim(call: &Call<'_>) -> Result<Value> {
    let unwanted: std::collections::BTreeSet<char> = call.text(1)?.chars().collect();
    Ok(string(
        call.text(0)?.trim_matches(|c| unwanted.contains(&c)),
    ))
}

fn trim_affix(
    call: &Call<'_>,
    strip: for<'t> fn(&'t str, &str) -> Option<&'t str>,
) -> Result<Value> {
    let text = call.text(0)?;
    Ok(string(strip(&text, &call.text(1)?).unwrap_or(&text)))
}
