//! What must hold for any input to each parser. The fuzz targets and the property tests share these checks.
//!
//! A check panics on a violation. It tells whether the parser took the input, so that a test can require that too.

mod addresses;
mod constraints;
mod hcl1;
mod lock_file;
mod outline;
mod zip_stream;

pub use self::addresses::addresses;
pub use self::constraints::constraints;
pub use self::hcl1::{hcl1, hcl1_as_json};
pub use self::lock_file::lock_file;
pub use self::outline::{Taken, outline, syntax_error};
pub use self::zip_stream::{Files, zip_stream};
use crate::model::diagnostic::Diagnostic;
use crate::report::diagnostics::{Color, render};

/// A diagnostic can be shown, and no input reaches the terminal as a control character.
fn renders(diagnostic: &Diagnostic) {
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

fn renders_within(diagnostic: &Diagnostic, source: &[u8]) {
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
