//! String templates: interpolations, directives, strip markers and heredoc indentation.
//!
//! hcl-rs gets the indentation of `<<-` wrong and leaves escapes inside directives unread, so literal
//! text is taken from the source again.

use std::ops::Range;

use hcl::edit::expr::Expression;
use hcl::edit::template::{Directive, Element, HeredocTemplate, StringTemplate, Strip, Template};
use hcl::edit::{Span, Spanned, parser};

use super::convert::{string, to_text};
use super::error::{Result, invalid};
use super::expression::{Evaluator, Loop};
use super::limits::{NODE_SIZE, StackGuard};
use crate::model::value::Value;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Quoted,
    Bare,
    IndentedHeredoc,
}

enum Node<'t> {
    /// Positions in `Layout::pieces`.
    Text(Range<usize>),
    Interpolation(&'t Expression),
    If(&'t Expression, Vec<Node<'t>>, Vec<Node<'t>>),
    For(Loop<'t>, Vec<Node<'t>>),
}

/// A template in source order, which is the order that white space is trimmed in.
struct Layout<'s> {
    source: &'s str,
    style: Style,
    /// Literal text, or None for a tag. Outside quotes a piece ends with its line, and so does a strip marker's reach.
    pieces: Vec<Option<String>>,
    strip_next: bool,
}

impl Evaluator<'_> {
    pub(super) fn quoted_template(&mut self, template: &StringTemplate) -> Result<Value> {
        self.template(template, Style::Quoted)
    }

    pub(super) fn bare_template(&mut self, template: &Template) -> Result<Value> {
        self.template(template, Style::Bare)
    }

    pub(super) fn heredoc(&mut self, heredoc: &HeredocTemplate) -> Result<Value> {
        let text = heredoc.span().and_then(|span| self.source.get(span));
        let is_indented = text.is_some_and(|text| text.starts_with("<<-"));
        self.template(
            &heredoc.template,
            if is_indented {
                Style::IndentedHeredoc
            } else {
                Style::Bare
            },
        )
    }

    fn template(&mut self, template: &Template, style: Style) -> Result<Value> {
        if template.len() == 1
            && let Some(Element::Interpolation(lone)) = template.get(0)
        {
            return self.value(&lone.expr);
        }
        let mut layout = Layout {
            source: self.source,
            style,
            pieces: Vec::new(),
            strip_next: false,
        };
        let nodes = layout.add_template(template)?;
        if style == Style::IndentedHeredoc {
            layout.remove_indentation();
        }
        self.budget.spend(
            layout
                .pieces
                .iter()
                .map(|piece| NODE_SIZE + piece.as_ref().map_or(0, String::len))
                .sum(),
        )?;
        let mut output = String::new();
        self.render(&nodes, &layout.pieces, &mut output)?;
        Ok(string(output))
    }

    fn render(
        &mut self,
        nodes: &[Node<'_>],
        pieces: &[Option<String>],
        output: &mut String,
    ) -> Result<()> {
        let _guard = StackGuard::enter()?;
        for node in nodes {
            match node {
                Node::Text(range) => {
                    for text in pieces[range.clone()].iter().flatten() {
                        self.budget.spend(NODE_SIZE + text.len())?;
                        output.push_str(text);
                    }
                }
                Node::Interpolation(expression) => {
                    output.push_str(&to_text(&self.value(expression)?)?)
                }
                Node::If(condition, then, otherwise) => {
                    let branch = if self.condition(condition)? {
                        then
                    } else {
                        otherwise
                    };
                    self.render(branch, pieces, output)?;
                }
                Node::For(head, body) => {
                    self.for_each(head, &mut |this| this.render(body, pieces, output))?
                }
            }
        }
        Ok(())
    }
}

impl Layout<'_> {
    fn add_template<'t>(&mut self, template: &'t Template) -> Result<Vec<Node<'t>>> {
        template
            .iter()
            .map(|element| self.add_element(element))
            .collect()
    }

    fn add_element<'t>(&mut self, element: &'t Element) -> Result<Node<'t>> {
        match element {
            Element::Literal(literal) => self.add_literal(literal).map(Node::Text),
            Element::Interpolation(interpolation) => {
                self.add_tag(interpolation.strip);
                Ok(Node::Interpolation(&interpolation.expr))
            }
            Element::Directive(directive) => match &**directive {
                Directive::If(directive) => {
                    let then =
                        self.add_section(directive.if_expr.strip, &directive.if_expr.template)?;
                    let otherwise = match &directive.else_expr {
                        Some(section) => self.add_section(section.strip, &section.template)?,
                        None => Vec::new(),
                    };
                    self.add_tag(directive.endif_expr.strip);
                    Ok(Node::If(&directive.if_expr.cond_expr, then, otherwise))
                }
                Directive::For(directive) => {
                    let head = &directive.for_expr;
                    let body = self.add_section(head.strip, &head.template)?;
                    self.add_tag(directive.endfor_expr.strip);
                    let head = Loop {
                        key: head.key_var.as_ref(),
                        value: &head.value_var,
                        collection: &head.collection_expr,
                    };
                    Ok(Node::For(head, body))
                }
            },
        }
    }

    fn add_section<'t>(&mut self, strip: Strip, body: &'t Template) -> Result<Vec<Node<'t>>> {
        self.add_tag(strip);
        self.add_template(body)
    }

    fn add_tag(&mut self, strip: Strip) {
        if strip.strip_start()
            && let Some(Some(previous)) = self.pieces.last_mut()
        {
            previous.truncate(previous.trim_end().len());
        }
        self.pieces.push(None);
        self.strip_next = strip.strip_end();
    }

    fn add_literal(&mut self, literal: &Spanned<String>) -> Result<Range<usize>> {
        let start = self.pieces.len();
        let written = literal
            .span()
            .and_then(|span| self.source.get(span))
            .unwrap_or(literal.as_str());
        if self.style == Style::Quoted {
            self.pieces.push(Some(unescape(written)?));
        } else {
            let text = written.replace("$${", "${").replace("%%{", "%{");
            self.pieces
                .extend(text.split_inclusive('\n').map(|line| Some(line.to_owned())));
        }
        if std::mem::take(&mut self.strip_next)
            && let Some(Some(first)) = self.pieces.get_mut(start)
        {
            *first = first.trim_start().to_owned();
        }
        Ok(start..self.pieces.len())
    }

    /// Removes the indentation that all lines share. Blank lines neither count nor change.
    fn remove_indentation(&mut self) {
        let mut line_starts = Vec::new();
        let mut at_line_start = true;
        for piece in &mut self.pieces {
            let ends_line = piece.as_ref().is_some_and(|text| text.ends_with('\n'));
            match piece {
                None if at_line_start => return,
                Some(text) if at_line_start && !(ends_line && text.trim().is_empty()) => {
                    line_starts.push(text)
                }
                _ => {}
            }
            at_line_start = ends_line;
        }
        let indentation = |text: &str| text.chars().take_while(|c| c.is_whitespace()).count();
        let shared = line_starts
            .iter()
            .map(|text| indentation(text))
            .min()
            .unwrap_or(0);
        for text in line_starts {
            *text = text.chars().skip(shared).collect();
        }
    }
}

fn unescape(written: &str) -> Result<String> {
    if !written.contains(['\\', '{']) {
        return Ok(written.to_owned());
    }
    match parser::parse_expr(&format!("\"{written}\"")) {
        Ok(Expression::String(text)) => Ok(text.into_value()),
        _ => Err(invalid("syntax error: invalid escape sequence in a string")),
    }
}
