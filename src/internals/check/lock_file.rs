//! The lock file and the manifest: whatever is read can be written, and then reads the same.

use super::rendering::renders_within;
use crate::config::expression;
use crate::format::lock_file::LockFile;
use crate::format::manifest::Manifest;
use crate::model::diagnostic::Diagnose;
use crate::model::engine::Flavor;

/// Gives the input as it would be written back, if it is a file of either kind.
pub fn lock_file(source: &[u8]) -> Option<String> {
    let manifest = manifest(source);
    let dialect = Flavor::Terraform.dialect();
    let parse = |source: &[u8]| LockFile::parse(source, dialect, expression::constant);
    let Ok(locked) = parse(source).inspect_err(|error| renders_within(&error.diagnostic(), source))
    else {
        return manifest;
    };
    let text = locked.render(dialect);
    assert_eq!(parse(text.as_bytes()).ok(), Some(locked), "{text}");
    Some(text)
}

fn manifest(source: &[u8]) -> Option<String> {
    let registry = Flavor::Terraform.dialect().registry();
    let manifest = Manifest::parse(source, &registry).ok()?;
    let text = manifest.render();
    assert_eq!(
        Manifest::parse(text.as_bytes(), &registry).ok().as_ref(),
        Some(&manifest),
        "{text}"
    );
    Some(text)
}
