//! What must hold for every diagnostic that a parser gives.

use crate::model::diagnostic::Diagnostic;
use crate::report::diagnostics::{Color, render};

/// A diagnostic can be shown, and no input reaches the terminal as a control character.
pub(super) fn renders(diagnostic: &Diagnostic) {
    let text = render(diagnostic, &["root"], Color::Never);
    assert!(
        text.contains(&*diagnostic.summary) && !diagnostic.detail.is_empty(),
        "{text:?}"
    );
    assert!(
        !text.contains(|character: char| character.is_control() && character != '\n'),
        "{text:?}"
    );
}

/// Its place also lies inside `source`.
pub(super) fn renders_within(diagnostic: &Diagnostic, source: &[u8]) {
    let lines = source.split(|&byte| byte == b'\n').count();
    assert!(
        diagnostic
            .place
            .as_ref()
            .is_none_or(|place| place.line <= lines),
        "{diagnostic:?}"
    );
    renders(diagnostic);
}
