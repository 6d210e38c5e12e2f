//! Diagnostics as text.

use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::annotations;
use super::causes::{self, Cause};
use super::output::{is_quiet, print_error, print_message, print_progress};
use crate::model::diagnostic::Diagnostic;
use crate::workspace::RootReport;

#[derive(Clone, Copy, PartialEq)]
pub enum Color {
    Always,
    Never,
}

/// Prints each cause once, however many roots share it, with warnings before errors. Gives whether it printed any.
pub fn print_all(roots: &[Arc<RootReport>], notices: &[Diagnostic], color: Color) -> bool {
    let mut causes = causes::gather(roots, notices);
    causes.retain(|cause| cause.first.is_error() || !is_quiet());
    for cause in &causes {
        let text = render_cause(cause, color);
        match cause.first.is_error() {
            true => print_error(&text),
            false => print_message(&text),
        }
    }
    annotations::print(&causes);
    !causes.is_empty()
}

/// For a diagnostic that belongs to no root, such as an error that ends the whole run.
pub fn print(diagnostic: &Diagnostic, color: Color) {
    let text = render(diagnostic, &[], color);
    match diagnostic.is_error() {
        true => print_error(text.trim_start()),
        false => print_progress(text.trim_start()),
    }
    annotations::print(&[Cause::new(diagnostic, &[])]);
}

/// A place is shown as it is in the first of `roots`.
pub fn render(diagnostic: &Diagnostic, roots: &[&str], color: Color) -> String {
    render_cause(&Cause::new(diagnostic, roots), color)
}

fn render_cause(cause: &Cause, color: Color) -> String {
    let level = if cause.first.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let mut group = Group::with_title(level.primary_title(&*cause.first.summary));
    if let Some((file, place)) = cause.place() {
        group = match &place.snippet {
            Some(snippet) => {
                let marked = AnnotationKind::Primary.span(snippet.start..snippet.end);
                group.element(
                    Snippet::source(&snippet.text)
                        .path(file)
                        .line_start(place.line)
                        .annotation(marked),
                )
            }
            None if place.line > 0 => group.element(Origin::path(file).line(place.line)),
            None => group.element(Origin::path(file)),
        };
    }
    let renderer = if color == Color::Always {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let mut text = format!("\n{}\n", renderer.render(&[group]));
    text.extend(cause.lines().iter().map(|line| format!("  {line}\n")));
    text
}
