//! Quoted strings and heredocs, with their interpolations and directives.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::cursor::Newlines::Ignored;
use super::cursor::{Cursor, Step};
use crate::format::syntax_error::SyntaxFault;

/// A directive that still needs its end.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    If,
    Else,
    For,
}

impl<'a> Cursor<'a> {
    pub fn quoted(&mut self) -> Step {
        self.at += 1;
        let mut open = Vec::new();
        loop {
            self.text(|byte| matches!(byte, b'"' | b'\\'))?;
            match self.peek() {
                Some(b'"') => {
                    self.all_ended(&open)?;
                    self.at += 1;
                    return Ok(());
                }
                Some(b'\\') => {
                    self.escape()?;
                }
                Some(b'$' | b'%') => self.sequence(&mut open)?,
                _ => return self.expected("the closing quote"),
            }
        }
    }

    /// The value of a quoted string that has no interpolation or directive.
    pub fn quoted_literal(&mut self) -> Step<Cow<'a, str>> {
        if !self.eat(b"\"") {
            return self.expected("a string");
        }
        let mut value = Cow::Borrowed("");
        loop {
            value += self.text(|byte| matches!(byte, b'"' | b'\\'))?;
            let (character, length) = match self.rest() {
                [b'"', ..] => break,
                [b'\\', ..] => (self.escape()?, 0),
                [mark @ (b'$' | b'%'), again, b'{', ..] if mark == again => {
                    value.to_mut().push(char::from(*mark));
                    ('{', 3)
                }
                [b'$' | b'%', b'{', ..] => return self.fail("A template is not allowed here."),
                [mark @ (b'$' | b'%'), ..] => (char::from(*mark), 1),
                _ => return self.expected("the closing quote"),
            };
            value.to_mut().push(character);
            self.at += length;
        }
        self.at += 1;
        Ok(if value.is_ascii() {
            value
        } else {
            value.nfc().collect()
        })
    }

    pub fn heredoc(&mut self) -> Step {
        let start = self.at;
        self.at += 2;
        self.eat(b"-");
        let Some(marker) = self.identifier() else {
            return self.expected("a heredoc's marker");
        };
        if !self.eat_newline() {
            return self.expected("a new line after the heredoc's marker");
        }
        let mut open = Vec::new();
        loop {
            let line = self.text(|_| false)?;
            if line.trim() == marker && matches!(self.peek(), Some(b'\n' | b'\r')) {
                return self.all_ended(&open);
            }
            while matches!(self.peek(), Some(b'$' | b'%')) {
                self.sequence(&mut open)?;
                self.text(|_| false)?;
            }
            if self.peek().is_none() {
                self.at = start;
                let marker = marker.to_owned();
                return self.fail_with(SyntaxFault::OpenHeredoc { marker });
            } else if !self.eat_newline() {
                return self.expected("a line break");
            }
        }
    }

    /// A template that reaches to the end of the source.
    pub fn bare_template(&mut self) -> Step {
        let mut open = Vec::new();
        loop {
            self.eat_while(|byte| !matches!(byte, b'$' | b'%'));
            if self.peek().is_none() {
                return self.all_ended(&open);
            }
            self.sequence(&mut open)?;
        }
    }

    /// Literal text, up to a line break, a possible template sequence or a byte that `also_ends` it.
    fn text(&mut self, also_ends: impl Fn(u8) -> bool) -> Step<&'a str> {
        let start = self.at;
        let bytes =
            self.eat_while(|byte| !matches!(byte, b'$' | b'%' | b'\n' | b'\r') && !also_ends(byte));
        std::str::from_utf8(bytes).or_else(|error| {
            self.at = start + error.valid_up_to();
            self.fail("This string is not UTF-8. The file may have been saved in another encoding.")
        })
    }

    fn escape(&mut self) -> Step<char> {
        let code = |digits: Option<&[u8]>| {
            let digits = digits.filter(|digits| digits.iter().all(u8::is_ascii_hexdigit))?;
            char::from_u32(u32::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()?)
        };
        let (character, length) = match &self.rest()[1..] {
            [b'n', ..] => (Some('\n'), 2),
            [b'r', ..] => (Some('\r'), 2),
            [b't', ..] => (Some('\t'), 2),
            [same @ (b'"' | b'\\'), ..] => (Some(char::from(*same)), 2),
            [b'u', digits @ ..] => (code(digits.get(..4)), 6),
            [b'U', digits @ ..] => (code(digits.get(..8)), 10),
            _ => (None, 0),
        };
        let Some(character) = character else {
            return self
                .fail("This is not a valid escape sequence. A backslash is written as two.");
        };
        self.at += length;
        Ok(character)
    }

    /// Whatever starts with `$` or `%`.
    fn sequence(&mut self, open: &mut Vec<Open>) -> Step {
        if self.eat(b"$${") || self.eat(b"%%{") {
            return Ok(());
        } else if self.eat(b"${") {
            self.eat(b"~");
            self.expression(Ignored)?;
        } else if self.eat(b"%{") {
            self.eat(b"~");
            self.directive(open)?;
        } else {
            self.at += 1;
            return Ok(());
        }
        self.skip(Ignored)?;
        self.eat(b"~");
        if self.eat(b"}") {
            Ok(())
        } else {
            self.expected("`}`")
        }
    }

    fn directive(&mut self, open: &mut Vec<Open>) -> Step {
        self.skip(Ignored)?;
        let start = self.at;
        match (self.identifier(), open.last().copied()) {
            (Some("if"), _) => {
                self.expression(Ignored)?;
                open.push(Open::If);
            }
            (Some("for"), _) => {
                self.for_header()?;
                open.push(Open::For);
            }
            (Some("else"), Some(Open::If)) => {
                open.pop();
                open.push(Open::Else);
            }
            (Some("endif"), Some(Open::If | Open::Else)) | (Some("endfor"), Some(Open::For)) => {
                open.pop();
            }
            _ => {
                self.at = start;
                return self
                    .fail("This directive is unknown, or does not fit the one that is open.");
            }
        }
        Ok(())
    }

    fn all_ended(&self, open: &[Open]) -> Step {
        match open.last() {
            None => Ok(()),
            Some(Open::For) => self.fail("This template lacks an `endfor`."),
            Some(Open::If | Open::Else) => self.fail("This template lacks an `endif`."),
        }
    }
}
