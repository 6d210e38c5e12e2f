//! Diagnostics as text.

use std::collections::BTreeMap;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::wording::counted;
use crate::model::diagnostic::Diagnostic;
use crate::model::{redact, slash_path};
use crate::workspace::RootReport;

/// More from one root would bury the first.
const MOST_PER_ROOT: usize = 10;
const MOST_ROOTS_NAMED: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Color {
    Always,
    Never,
}

/// Each problem once, however many roots share it, with warnings before errors.
pub fn render_all(roots: &[Arc<RootReport>], notices: &[Diagnostic], color: Color) -> String {
    let mut shared: BTreeMap<&Diagnostic, Vec<&str>> =
        notices.iter().map(|notice| (notice, Vec::new())).collect();
    for root in roots {
        // Warnings must not crowd out errors, nor errors without a line those with one.
        let (mut errors, warnings): (Vec<_>, Vec<_>) = root
            .diagnostics
            .iter()
            .partition(|diagnostic| diagnostic.is_error());
        errors.sort_by_key(|error| error.place.as_ref().is_none_or(|place| place.line == 0));
        for diagnostic in warnings
            .into_iter()
            .take(MOST_PER_ROOT)
            .chain(errors.into_iter().take(MOST_PER_ROOT))
        {
            shared.entry(diagnostic).or_default().push(&root.name);
        }
    }
    let mut sorted: Vec<_> = shared.into_iter().collect();
    sorted.sort_by(|(a, a_roots), (b, b_roots)| {
        (a.severity, a_roots.first()).cmp(&(b.severity, b_roots.first()))
    });
    sorted
        .into_iter()
        .map(|(diagnostic, roots)| render(diagnostic, &roots, color))
        .collect()
}

/// A place is shown as it is in the first of `roots`.
pub fn render(diagnostic: &Diagnostic, roots: &[&str], color: Color) -> String {
    let level = if diagnostic.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let mut group = Group::with_title(level.primary_title(&*diagnostic.summary));
    if let Some(place) = &diagnostic.place {
        let file = match roots
            .first()
            .filter(|_| !std::path::Path::new(&place.file).is_absolute())
        {
            Some(root) => redact::printable(&slash_path::join(root, &place.file)),
            None => place.file.clone(),
        };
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
    text.extend(diagnostic.detail.lines().map(|line| format!("  {line}\n")));
    let named = redact::printable(&roots[..roots.len().min(MOST_ROOTS_NAMED)].join(", "));
    match roots.len() {
        0 => {}
        1 if named == "." => {}
        1 => text += &format!("  root: {named}\n"),
        2..=MOST_ROOTS_NAMED => text += &format!("  roots: {named}\n"),
        count => {
            text += &format!(
                "  roots: {named} and {}\n",
                counted(count - MOST_ROOTS_NAMED, "other")
            )
        }
    }
    text.extend(
        diagnostic
            .hint
            .iter()
            .map(|hint| format!("  hint: {hint}\n")),
    );
    text
}
