//! Bodies, attributes and blocks.

use std::borrow::Cow;
use std::collections::HashSet;

use super::cursor::{Cursor, Newlines, Step};
use super::tree::{Attribute, Block, Body, Expression};
use crate::format::syntax_error::{SyntaxError, SyntaxFault};

impl<'a> Cursor<'a> {
    /// Reads to the end of the file, or past the closing brace if `in_block`.
    pub fn body(&mut self, in_block: bool) -> Step<Body<'a>> {
        let opened = self.at;
        let mut body = Body::default();
        loop {
            self.skip(Newlines::Ignored)?;
            match self.peek() {
                None if in_block => {
                    return Err(SyntaxError::malformed(
                        opened - 1,
                        "This block is never closed.",
                    ));
                }
                None => break,
                Some(b'}') if in_block => {
                    self.at += 1;
                    break;
                }
                Some(_) => self.item(&mut body)?,
            }
            self.skip(Newlines::Significant)?;
            if !self.eat_newline() && self.peek().is_some() {
                return self.expected("a new line");
            }
        }
        refuse_repeats(&body).map(|()| body)
    }

    fn item(&mut self, body: &mut Body<'a>) -> Step {
        let start = self.at;
        let Some(name) = self.identifier() else {
            return self.expected("an argument or a block");
        };
        let mut end = self.at;
        self.skip(Newlines::Significant)?;
        if self.peek() == Some(b'=') {
            body.attributes.push(self.attribute(name, start)?);
            return Ok(());
        }
        let mut labels = Vec::new();
        while !self.eat(b"{") {
            labels.push(match self.identifier() {
                Some(label) => Cow::Borrowed(label),
                None if self.peek() == Some(b'"') => self.quoted_literal()?,
                None => return self.expected("`=` or `{`"),
            });
            end = self.at;
            self.skip(Newlines::Significant)?;
        }
        let inner = self.nested(Self::block_body)?;
        body.blocks.push(Block {
            kind: name.into(),
            labels,
            span: start..end,
            body: inner,
        });
        Ok(())
    }

    fn attribute(&mut self, name: &'a str, start: usize) -> Step<Attribute<'a>> {
        self.at += 1;
        let value = Expression::Native(self.expression(Newlines::Significant)?);
        Ok(Attribute {
            name: name.into(),
            span: start..self.at,
            value,
        })
    }

    fn block_body(&mut self) -> Step<Body<'a>> {
        self.skip(Newlines::Significant)?;
        let start = self.at;
        let Some(name) = self.identifier() else {
            return self.body(true);
        };
        self.skip(Newlines::Significant)?;
        if self.peek() != Some(b'=') {
            return self.expected("`=`, as a block on one line holds one argument only");
        }
        let attributes = vec![self.attribute(name, start)?];
        self.skip(Newlines::Significant)?;
        if !self.eat(b"}") {
            return self
                .expected("`}`, as a block that starts with an argument must end on that line");
        }
        Ok(Body {
            attributes,
            blocks: Vec::new(),
        })
    }
}

pub(super) fn refuse_repeats(body: &Body<'_>) -> Step {
    /// Below this, comparing all pairs is cheaper than hashing.
    const FEW: usize = 16;
    let attributes = &body.attributes;
    let mut seen = HashSet::new();
    for (index, attribute) in attributes.iter().enumerate() {
        let repeated = match attributes.len() {
            ..FEW => attributes[..index]
                .iter()
                .any(|earlier| earlier.name == attribute.name),
            _ => !seen.insert(&attribute.name),
        };
        if repeated {
            return Err(SyntaxError {
                offset: attribute.span.start,
                fault: SyntaxFault::RepeatedArgument(attribute.name.to_string()),
            });
        }
    }
    Ok(())
}
