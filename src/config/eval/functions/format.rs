//! `format` and `formatlist`.

use super::call::{Call, Function, MANY};
use super::encoding::json_text;
use super::strings::graphemes;
use crate::config::eval::convert::{
    EXACT_DIGITS, string, to_bool, to_integer, to_number, to_text, too_precise,
};
use crate::config::eval::error::{Result, invalid, unsupported};
use crate::config::eval::limits::check_size;
use crate::model::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("format", 1..=MANY, |call| {
        format(
            &call.text(0)?,
            &call.after_first().iter().collect::<Vec<_>>(),
        )
        .map(string)
    }),
    ("formatlist", 1..=MANY, format_list),
];

/// One `%` sequence: `%[flags][width][.precision][[argument]]letter`.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// Counted from one.
    argument: Option<usize>,
    letter: char,
}

fn format_list(call: &Call<'_>) -> Result<Value> {
    let pattern = call.text(0)?;
    let mut lengths = call
        .after_first()
        .iter()
        .filter_map(|argument| match argument {
            Value::List(items) => Some(items.len()),
            _ => None,
        });
    let rows = lengths.next().unwrap_or(1);
    if lengths.any(|length| length != rows) {
        return Err(invalid("the lists differ in length"));
    }
    let format_row = |row: usize| {
        let cells = call.after_first().iter().map(|argument| match argument {
            Value::List(items) => items.get(row).unwrap_or(&Value::Null),
            single => single,
        });
        let line = format(&pattern, &cells.collect::<Vec<_>>())?;
        call.caller
            .budget
            .spend(pattern.len() + call.arguments.len() + line.len())?;
        Ok(string(line))
    };
    (0..rows)
        .map(format_row)
        .collect::<Result<_>>()
        .map(Value::list)
}

fn format(pattern: &str, arguments: &[&Value]) -> Result<String> {
    let mut output = String::new();
    let mut rest = pattern;
    let mut last_used = 0;
    let mut highest_used = 0;
    while let Some((literal, after)) = rest.split_once('%') {
        output.push_str(literal);
        if let Some(after) = after.strip_prefix('%') {
            output.push('%');
            rest = after;
            continue;
        }
        rest = after;
        let verb = Verb::read(&mut rest)
            .ok_or_else(|| invalid("the format has a malformed % sequence"))?;
        last_used = verb.argument.unwrap_or(last_used + 1);
        highest_used = highest_used.max(last_used);
        let argument = last_used
            .checked_sub(1)
            .and_then(|position| arguments.get(position));
        output.push_str(
            &verb.render(argument.ok_or_else(|| invalid("too few arguments for the format"))?)?,
        );
        check_size(output.len())?;
    }
    if highest_used < arguments.len() {
        return Err(invalid("too many arguments for the format"));
    }
    Ok(output + rest)
}

fn take_while<'a>(rest: &mut &'a str, wanted: fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn take_number(rest: &mut &str) -> usize {
    let digits = take_while(rest, |c| c.is_ascii_digit());
    if digits.is_empty() {
        0
    } else {
        digits.parse().unwrap_or(usize::MAX)
    }
}

fn take_char(rest: &mut &str, wanted: char) -> bool {
    rest.strip_prefix(wanted)
        .map(|after| *rest = after)
        .is_some()
}

impl<'a> Verb<'a> {
    fn read(rest: &mut &'a str) -> Option<Verb<'a>> {
        let flags = take_while(rest, |c| "0#-+ ".contains(c));
        let width = take_number(rest);
        let precision = take_char(rest, '.').then(|| take_number(rest));
        let argument = take_char(rest, '[').then(|| take_number(rest));
        if argument.is_some() && !take_char(rest, ']') {
            return None;
        }
        let letter = rest.chars().next().filter(char::is_ascii_alphabetic)?;
        take_char(rest, letter);
        Some(Verb {
            flags,
            width,
            precision,
            argument,
            letter,
        })
    }

    fn render(&self, value: &Value) -> Result<String> {
        check_size(self.width)?;
        match (self.letter, value) {
            ('v', Value::String(text)) if !self.flags.contains('#') => self.pad(text.clone()),
            // Outside this range Go switches to an exponent.
            ('v', Value::Number(number))
                if !self.flags.contains('#')
                    && *number != 0.0
                    && !(1e-4..1e6).contains(&number.abs()) =>
            {
                to_text(value)?;
                let scientific = format!("{number:e}");
                let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
                self.pad(format!(
                    "{digits}e{:+03}",
                    exponent.parse::<i32>().unwrap_or(0)
                ))
            }
            ('v', _) => self.pad(json_text(value)?),
            ('t', _) => Ok(to_bool(value)?.to_string()),
            ('s', _) => self.pad(self.truncate(to_text(value)?)?),
            ('q', _) => self.pad(json_text(&Value::String(self.truncate(to_text(value)?)?))?),
            ('d' | 'b' | 'o' | 'x' | 'X', _)
                if self.precision.is_none() && !self.flags.contains('#') =>
            {
                let integer = to_integer(value)?;
                let magnitude = integer.unsigned_abs();
                let digits = match self.letter {
                    'b' => format!("{magnitude:b}"),
                    'o' => format!("{magnitude:o}"),
                    'x' => format!("{magnitude:x}"),
                    'X' => format!("{magnitude:X}"),
                    _ => magnitude.to_string(),
                };
                Ok(self.pad_number(integer < 0, &digits))
            }
            ('f', _) => {
                let number = to_number(value)?;
                Ok(self.pad_number(
                    number < 0.0,
                    &fixed_point(number.abs(), self.precision.unwrap_or(6))?,
                ))
            }
            ('d' | 'b' | 'o' | 'x' | 'X' | 'e' | 'E' | 'g' | 'G', _) => Err(unsupported(format!(
                "format with this use of %{}",
                self.letter
            ))),
            (letter, _) => Err(invalid(format!("%{letter} is not a verb"))),
        }
    }

    fn truncate(&self, text: String) -> Result<String> {
        match self.precision {
            Some(limit @ 1..) => Ok(graphemes(&text)?.into_iter().take(limit).collect()),
            _ => Ok(text),
        }
    }

    fn pad(&self, text: String) -> Result<String> {
        if self.width == 0 {
            return Ok(text);
        }
        let filler = if self.flags.contains('0') { "0" } else { " " };
        let padding = filler.repeat(self.width.saturating_sub(graphemes(&text)?.len()));
        Ok(if self.flags.contains('-') {
            text + &padding
        } else {
            padding + &text
        })
    }

    fn pad_number(&self, is_negative: bool, digits: &str) -> String {
        let sign = if is_negative {
            "-"
        } else {
            ["+", " "]
                .into_iter()
                .find(|s| self.flags.contains(s))
                .unwrap_or("")
        };
        let missing = self.width.saturating_sub(sign.len() + digits.len());
        if self.flags.contains('-') {
            format!("{sign}{digits}{}", " ".repeat(missing))
        } else if self.flags.contains('0') {
            format!("{sign}{}{digits}", "0".repeat(missing))
        } else {
            format!("{}{sign}{digits}", " ".repeat(missing))
        }
    }
}

fn fixed_point(magnitude: f64, places: usize) -> Result<String> {
    let shortest = magnitude.to_string();
    let (whole, fraction) = shortest.split_once('.').unwrap_or((&shortest, ""));
    // A decimal tie such as 2.675 falls to either side, depending on the width of the binary number.
    let is_inexact_tie = fraction.get(places..) == Some("5") && (magnitude * 1024.0).fract() != 0.0;
    if is_inexact_tie || places.saturating_add(whole.len()) > EXACT_DIGITS {
        return Err(too_precise());
    }
    Ok(format!("{magnitude:.places$}"))
}
