//! A position in the source, and the smallest tokens: blanks, comments, names and numbers.

use std::collections::BTreeSet;

use super::tree::ObjectLayout;
use crate::format::syntax_error::{Found, SyntaxError, SyntaxFault};
use crate::model::limits;

pub(super) type Step<T = ()> = Result<T, SyntaxError>;

/// A line break ends an attribute or an object's entry, but means nothing inside other brackets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Newlines {
    Significant,
    Ignored,
}

pub(super) struct Cursor<'a> {
    pub source: &'a [u8],
    pub at: usize,
    /// The objects passed so far, if the reader wants them.
    pub objects: Option<Vec<ObjectLayout>>,
    /// Where the name of each variable and function passed so far starts, if the reader wants to know.
    pub names: Option<BTreeSet<usize>>,
    pub levels_left: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Self {
            source,
            at: 0,
            objects: None,
            names: None,
            levels_left: limits::NESTING.most,
        }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.source[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.source.get(self.at).copied()
    }

    pub fn eat(&mut self, text: &[u8]) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub fn eat_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest
            .iter()
            .position(|&byte| !wanted(byte))
            .unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    pub fn eat_newline(&mut self) -> bool {
        self.eat(b"\n") || self.eat(b"\r\n")
    }

    pub fn fail<T>(&self, rule: &'static str) -> Step<T> {
        self.fail_with(SyntaxFault::Malformed(rule))
    }

    pub fn fail_with<T>(&self, fault: SyntaxFault) -> Step<T> {
        Err(SyntaxError {
            offset: self.at,
            fault,
        })
    }

    pub fn expected<T>(&self, what: &str) -> Step<T> {
        let found = match self.rest() {
            [] => Found::EndOfFile,
            [b'\n', ..] | [b'\r', b'\n', ..] => Found::EndOfLine,
            [b'\r', ..] => Found::CarriageReturn,
            _ => self
                .character()
                .map_or(Found::InvalidByte, Found::Character),
        };
        self.fail_with(SyntaxFault::Unexpected {
            expected: what.to_owned(),
            found,
        })
    }

    /// Skips blanks and line breaks, then takes `text`.
    pub fn require(&mut self, text: &str) -> Step {
        self.skip(Newlines::Ignored)?;
        if self.eat(text.as_bytes()) {
            Ok(())
        } else {
            self.expected(&format!("`{text}`"))
        }
    }

    /// Bounds recursion, so that no input can overflow the stack.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        if self.levels_left == 0 {
            return self.fail_with(SyntaxFault::TooDeep);
        }
        self.levels_left -= 1;
        let value = read(self);
        self.levels_left += 1;
        value
    }

    /// Skips blanks and comments. A line comment is skipped up to its line break.
    pub fn skip(&mut self, newlines: Newlines) -> Step {
        loop {
            match self.rest() {
                [b' ' | b'\t', ..] => self.at += 1,
                [b'\n', ..] | [b'\r', b'\n', ..] if newlines == Newlines::Ignored => self.at += 1,
                [b'#', ..] | [b'/', b'/', ..] => {
                    self.eat_while(|byte| byte != b'\n');
                }
                [b'/', b'*', rest @ ..] => match rest.windows(2).position(|pair| pair == b"*/") {
                    Some(length) => self.at += length + 4,
                    None => return self.fail("This comment is never closed."),
                },
                _ => return Ok(()),
            }
        }
    }

    pub fn character(&self) -> Option<char> {
        let rest = self.rest();
        rest[..rest.len().min(4)]
            .utf8_chunks()
            .next()?
            .valid()
            .chars()
            .next()
    }

    pub fn identifier(&mut self) -> Option<&'a str> {
        let start = self.at;
        match self.peek()? {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {}
            0x80.. if self.character().is_some_and(unicode_ident::is_xid_start) => {}
            _ => return None,
        }
        loop {
            self.eat_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
            let wide = self
                .peek()
                .filter(|byte| !byte.is_ascii())
                .and_then(|_| self.character());
            match wide.filter(|&character| unicode_ident::is_xid_continue(character)) {
                Some(character) => self.at += character.len_utf8(),
                None => return std::str::from_utf8(&self.source[start..self.at]).ok(),
            }
        }
    }

    /// Takes `word` if it is the next name.
    pub fn keyword(&mut self, word: &str) -> bool {
        let start = self.at;
        let found = self.rest().starts_with(word.as_bytes()) && self.identifier() == Some(word);
        self.at = if found { self.at } else { start };
        found
    }

    /// Tells whether the number had a decimal point. As in Terraform, the longest run that looks like one is judged.
    pub fn number(&mut self) -> Step<bool> {
        let start = self.at;
        let mut end = start;
        loop {
            self.at += match self.rest() {
                [b'.', ..] => {
                    self.at += 1;
                    continue;
                }
                [b'0'..=b'9', ..] => 1,
                [b'e' | b'E', b'0'..=b'9', ..] => 2,
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
                _ => break,
            };
            end = self.at;
        }
        self.at = start;
        let mut parts = self.source[start..end].splitn(2, |byte| b"eE".contains(byte));
        let points = parts
            .next()
            .unwrap_or_default()
            .iter()
            .filter(|&&byte| byte == b'.')
            .count();
        if points > 1 {
            return self.fail("A number can have only one decimal point.");
        } else if parts
            .next()
            .is_some_and(|exponent| String::from_utf8_lossy(exponent).parse::<i32>().is_err())
        {
            return self.fail("This number's exponent is malformed or too large.");
        }
        self.at = end;
        Ok(points == 1)
    }
}
