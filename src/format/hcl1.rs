//! HCL 1, the syntax of the CLI configuration. It reads into the tree that its JSON form gives.

use std::borrow::Cow;

use super::json::{self, Json, Member};
use super::syntax_error::{SyntaxError, SyntaxFault};
use crate::model::limits;

type Step<T> = Result<T, SyntaxError>;

/// `a "b" { c = 1 }` becomes `{"a": {"b": {"c": 1}}}`.
pub fn parse(source: &[u8]) -> Step<Json<'_>> {
    if source.trim_ascii_start().starts_with(b"{") {
        return json::parse(source);
    }
    if source.starts_with(b"\xef\xbb\xbf") {
        return Err(SyntaxError::malformed(
            0,
            "This file must not start with a byte-order mark.",
        ));
    }
    Reader { source, at: 0 }.members(0).map(Json::Object)
}

struct Reader<'a> {
    source: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a [u8] {
        self.source.get(self.at..).unwrap_or_default()
    }

    fn fail<T>(&self, rule: &'static str) -> Step<T> {
        Err(SyntaxError::malformed(self.at, rule))
    }

    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> Cow<'a, str> {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| wanted(byte)).count();
        self.at += length;
        String::from_utf8_lossy(&rest[..length])
    }

    /// The next byte that is neither blank nor in a comment.
    fn next(&mut self) -> Step<Option<u8>> {
        loop {
            self.take(|byte| byte.is_ascii_whitespace());
            match self.rest() {
                [b'#', ..] | [b'/', b'/', ..] => {
                    self.take(|byte| byte != b'\n');
                }
                [b'/', b'*', rest @ ..] => match rest.windows(2).position(|pair| pair == b"*/") {
                    Some(length) => self.at += length + 4,
                    None => return self.fail("A comment is left open."),
                },
                rest => return Ok(rest.first().copied()),
            }
        }
    }

    fn eat(&mut self, wanted: u8) -> Step<bool> {
        let found = self.next()? == Some(wanted);
        self.at += usize::from(found);
        Ok(found)
    }

    fn members(&mut self, depth: u64) -> Step<Vec<Member<'a>>> {
        let mut members = Vec::new();
        while !self.end_of_members(depth)? {
            members.push(self.member(depth)?);
            self.eat(b',')?;
        }
        Ok(members)
    }

    /// The top level ends with the file, and any other with a brace, which is taken.
    fn end_of_members(&mut self, depth: u64) -> Step<bool> {
        match depth {
            0 => Ok(self.next()?.is_none()),
            _ => self.eat(b'}'),
        }
    }

    fn member(&mut self, depth: u64) -> Step<Member<'a>> {
        let key = self.key(depth)?;
        if self.eat(b'=')? || self.next()? == Some(b'{') {
            return Ok((key, self.value(depth)?));
        }
        let start = self.at;
        match self.member(depth + 1)? {
            inner @ (_, Json::Object(_)) => Ok((key, Json::Object(vec![inner]))),
            _ => Err(SyntaxError::malformed(
                start,
                "Only a block can have labels.",
            )),
        }
    }

    fn key(&mut self, depth: u64) -> Step<Cow<'a, str>> {
        match self.within_limit(depth)? {
            Some(b'"') => self.string(),
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80..) => Ok(self.word()),
            _ => self.fail("Expected a name, `=` or `{`."),
        }
    }

    fn within_limit(&mut self, depth: u64) -> Step<Option<u8>> {
        if depth > limits::NESTING.most {
            return Err(SyntaxError {
                offset: self.at,
                fault: SyntaxFault::TooDeep,
            });
        }
        self.next()
    }

    fn word(&mut self) -> Cow<'a, str> {
        self.take(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte) || !byte.is_ascii())
    }

    fn value(&mut self, depth: u64) -> Step<Json<'a>> {
        if self.within_limit(depth)? == Some(b'"') {
            return self.string().map(Json::String);
        } else if self.rest().starts_with(b"<<") {
            return self.heredoc().map(|text| Json::String(text.into()));
        } else if self.eat(b'{')? {
            return self.members(depth + 1).map(Json::Object);
        } else if self.eat(b'[')? {
            let mut items = Vec::new();
            while !self.eat(b']')? {
                items.push(self.value(depth + 1)?);
                if !self.eat(b',')? && self.next()? != Some(b']') {
                    return self.fail("Expected `,` or `]`.");
                }
            }
            return Ok(Json::Array(items));
        }
        match &*self.word() {
            "true" => Ok(Json::Bool(true)),
            "false" => Ok(Json::Bool(false)),
            word => match word.parse::<f64>() {
                Ok(number) if number.is_finite() => Ok(Json::Number(number)),
                _ => self.fail("Expected a value. Text must be in quotes."),
            },
        }
    }

    fn string(&mut self) -> Step<Cow<'a, str>> {
        self.at += 1;
        let mut text = Vec::new();
        let mut braces = 0_usize;
        loop {
            let (byte, length) = match self.rest() {
                [] => return self.fail("A string is left open."),
                // `${...}` is kept as it is, quotes and all.
                [b'$', b'{', ..] if braces == 0 => {
                    text.push(b'$');
                    braces = 1;
                    (b'{', 2)
                }
                [byte, ..] if braces > 0 => {
                    braces = braces + usize::from(*byte == b'{') - usize::from(*byte == b'}');
                    (*byte, 1)
                }
                [b'\n', ..] => return self.fail("A string must end on its own line."),
                [b'"', ..] => break,
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b'r', ..] => (b'\r', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', same @ (b'"' | b'\\'), ..] => (*same, 2),
                [b'\\', ..] => {
                    text.extend(self.coded_character()?.to_string().bytes());
                    continue;
                }
                [byte, ..] => (*byte, 1),
            };
            text.push(byte);
            self.at += length;
        }
        self.at += 1;
        Ok(String::from_utf8_lossy(&text).into_owned().into())
    }

    fn coded_character(&mut self) -> Step<char> {
        let count = match self.rest().get(1) {
            Some(b'x') => 2,
            Some(b'u') => 4,
            Some(b'U') => 8,
            _ => 0,
        };
        let digits = self
            .rest()
            .get(2..2 + count)
            .map(String::from_utf8_lossy)
            .unwrap_or_default();
        let Some(character) = u32::from_str_radix(&digits, 16)
            .ok()
            .and_then(char::from_u32)
        else {
            return self
                .fail("This is not a valid escape sequence. A backslash is written as two.");
        };
        self.at += 2 + count;
        Ok(character)
    }

    fn heredoc(&mut self) -> Step<String> {
        let opening = self.take(|byte| byte != b'\n');
        let marker = opening.trim_start_matches(['<', '-']).trim();
        let mut text = String::new();
        while !self.rest().is_empty() && !marker.is_empty() {
            self.at += 1;
            let line = self.take(|byte| byte != b'\n');
            if line.trim() == marker {
                return Ok(text);
            }
            text += if opening.starts_with("<<-") {
                line.trim()
            } else {
                line.trim_end_matches('\r')
            };
            text.push('\n');
        }
        self.fail("A heredoc is left open.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_reads_as_its_json() {
        for (native, json) in [
            (r#"a { b { c = "m" } }"#, r#"{"a": {"b": {"c": "m"}}}"#),
            (
                "\"a\" b.test\n{ \"t\" = \"${x}\", n = 1, }",
                r#"{"a": {"b.test": {"t": "${x}", "n": 1}}}"#,
            ),
            (
                "a = { \"b\" = [true, \"\\u0041\",] } // end\na = 2",
                r#"{"a": {"b": [true, "A"]}, "a": 2}"#,
            ),
        ] {
            assert_eq!(
                parse(native.as_bytes()).unwrap(),
                parse(json.as_bytes()).unwrap()
            );
        }
        for text in [
            "a: 1",
            "a = word",
            r#"a = "C:\Users""#,
            "a {",
            "\u{feff}a = 1",
            "a b = 1",
        ] {
            assert!(parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
