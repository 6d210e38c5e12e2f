//! Checks expressions without building them. Precedence plays no part in what is valid.

use super::cursor::Newlines::{self, Ignored, Significant};
use super::cursor::{Cursor, Step};
use super::tree::ObjectLayout;

impl<'a> Cursor<'a> {
    /// Gives the expression's text, and stops right after its last token.
    pub fn expression(&mut self, newlines: Newlines) -> Step<&'a [u8]> {
        self.skip(newlines)?;
        let start = self.at;
        self.nested(|cursor| cursor.operations(newlines))?;
        Ok(&self.source[start..self.at])
    }

    fn operations(&mut self, newlines: Newlines) -> Step {
        loop {
            self.operand(newlines)?;
            let end = self.at;
            self.skip(newlines)?;
            match self.rest() {
                [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => {
                    self.at += 2
                }
                [b'+' | b'-' | b'*' | b'/' | b'%' | b'<' | b'>', ..] => self.at += 1,
                [b'?', ..] => {
                    self.at += 1;
                    self.expression(newlines)?;
                    self.skip(newlines)?;
                    if !self.eat(b":") {
                        return self.expected("`:` and the conditional's other result");
                    }
                }
                _ => {
                    self.at = end;
                    return Ok(());
                }
            }
        }
    }

    fn operand(&mut self, newlines: Newlines) -> Step {
        self.skip(newlines)?;
        while self.eat(b"!") || self.eat(b"-") {
            self.skip(newlines)?;
        }
        match self.rest() {
            [b'"', ..] => self.quoted()?,
            [b'<', b'<', ..] => self.heredoc()?,
            [b'0'..=b'9', ..] => {
                self.number()?;
            }
            [b'[', ..] => {
                self.tuple(drop)?;
            }
            [b'{', ..] => {
                self.object(|_, _| ())?;
            }
            [b'(', ..] => {
                self.at += 1;
                self.expression(Ignored)?;
                self.require(")")?;
            }
            _ => self.name_or_call(newlines)?,
        }
        self.suffixes(newlines)
    }

    fn name_or_call(&mut self, newlines: Newlines) -> Step {
        if let Some(names) = &mut self.names {
            names.insert(self.at);
        }
        let mut qualified = false;
        loop {
            if self.identifier().is_none() {
                return self.expected(if qualified {
                    "a function's name"
                } else {
                    "an expression"
                });
            }
            let end = self.at;
            self.skip(newlines)?;
            if self.eat(b"(") {
                return self.arguments();
            } else if self.eat(b"::") {
                qualified = true;
                self.skip(newlines)?;
            } else if qualified {
                return self.expected("`(`");
            } else {
                self.at = end;
                return Ok(());
            }
        }
    }

    fn arguments(&mut self) -> Step {
        loop {
            self.skip(Ignored)?;
            if self.eat(b")") {
                return Ok(());
            }
            self.expression(Ignored)?;
            self.skip(Ignored)?;
            if self.eat(b"...") || !self.eat(b",") {
                return self.require(")");
            }
        }
    }

    /// Takes any run of `.name`, `.0`, `.*`, `[*]` and `[index]`.
    fn suffixes(&mut self, newlines: Newlines) -> Step {
        // A `.*` reaches up to the next bracket.
        let mut in_splat = false;
        loop {
            let end = self.at;
            self.skip(newlines)?;
            if self.eat(b"[") {
                in_splat = false;
                self.index(newlines)?;
            } else if !self.rest().starts_with(b"...") && self.eat(b".") {
                self.skip(newlines)?;
                match self.peek() {
                    Some(b'*') if in_splat => {
                        return self.fail("A `.*` cannot follow another. Write `[*]` instead.");
                    }
                    Some(b'*') => {
                        in_splat = true;
                        self.at += 1;
                    }
                    _ => self.member()?,
                }
            } else {
                self.at = end;
                return Ok(());
            }
        }
    }

    /// Unlike other brackets, those of `[*]` do not make line breaks meaningless.
    fn index(&mut self, newlines: Newlines) -> Step {
        self.skip(newlines)?;
        if !self.eat(b"*") {
            self.expression(Ignored)?;
            return self.require("]");
        }
        self.skip(newlines)?;
        if self.eat(b"]") {
            Ok(())
        } else {
            self.expected("`]`")
        }
    }

    /// The name or number after a dot.
    fn member(&mut self) -> Step {
        if self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            if self.number()? {
                return self
                    .fail("Two indexes in a row must be written with brackets, as in [0][1].");
            }
        } else if self.identifier().is_none() {
            return self.expected("an attribute's name");
        }
        Ok(())
    }

    /// Hands over each item. False for a `for` expression, which has none.
    pub fn tuple(&mut self, mut item: impl FnMut(&'a [u8])) -> Step<bool> {
        self.require("[")?;
        self.skip(Ignored)?;
        if self.keyword("for") {
            return self.comprehension("]").map(|()| false);
        }
        while !self.eat(b"]") {
            item(self.expression(Ignored)?);
            self.skip(Ignored)?;
            if !self.eat(b",") && self.peek() != Some(b']') {
                return self.expected("`,` or `]`");
            }
            self.skip(Ignored)?;
        }
        Ok(true)
    }

    /// Hands over each key and value. False for a `for` expression.
    pub fn object(&mut self, mut entry: impl FnMut(&'a [u8], &'a [u8])) -> Step<bool> {
        self.require("{")?;
        let start = self.at - 1;
        self.skip(Ignored)?;
        if self.keyword("for") {
            return self.comprehension("}").map(|()| false);
        }
        let mut keys = Vec::new();
        while !self.eat(b"}") {
            let key = self.expression(Significant)?;
            if self.objects.is_some() {
                keys.push(self.at - key.len()..self.at);
            }
            self.skip(Significant)?;
            if !self.eat(b"=") && !self.eat(b":") {
                return self.expected("`=` and a value");
            }
            entry(key, self.expression(Significant)?);
            self.skip(Significant)?;
            if !self.eat(b",") && !self.eat_newline() && self.peek() != Some(b'}') {
                return self.expected("a new line, `,` or `}`");
            }
            self.skip(Ignored)?;
        }
        if let Some(objects) = &mut self.objects {
            let span = start..self.at;
            objects.push(ObjectLayout { span, keys });
        }
        Ok(true)
    }

    fn comprehension(&mut self, closing: &str) -> Step {
        self.for_header()?;
        self.require(":")?;
        self.expression(Ignored)?;
        if closing == "}" {
            self.require("=>")?;
            self.expression(Ignored)?;
            self.skip(Ignored)?;
            self.eat(b"...");
        }
        self.skip(Ignored)?;
        if self.keyword("if") {
            self.expression(Ignored)?;
        }
        self.require(closing)
    }

    /// What follows `for`, up to the end of the collection.
    pub fn for_header(&mut self) -> Step {
        for is_first in [true, false] {
            self.skip(Ignored)?;
            if self.identifier().is_none() {
                return self.expected("a variable's name");
            }
            self.skip(Ignored)?;
            if !(is_first && self.eat(b",")) {
                break;
            }
        }
        if !self.keyword("in") {
            return self.expected("`in`");
        }
        self.expression(Ignored).map(drop)
    }

    pub fn address(&mut self) -> Step<Vec<String>> {
        let mut names = Vec::new();
        loop {
            self.skip(Ignored)?;
            match self.identifier() {
                Some(name) => names.push(name.to_owned()),
                None => self.member()?,
            }
            self.skip(Ignored)?;
            while self.eat(b"[") {
                self.index(Ignored)?;
                self.skip(Ignored)?;
            }
            if !self.eat(b".") {
                return Ok(names);
            }
        }
    }

    pub fn reference(&mut self) -> Step<Vec<String>> {
        let mut names = Vec::new();
        loop {
            self.skip(Ignored)?;
            let Some(name) = self.identifier() else {
                return self.expected("a name");
            };
            names.push(name.to_owned());
            self.skip(Ignored)?;
            if matches!(self.rest(), [b'.', b'0'..=b'9', ..]) || !self.eat(b".") {
                self.suffixes(Ignored)?;
                return Ok(names);
            }
        }
    }
}
