//! What `tfinit check` has found, as a summary and as JSON. The findings' text is that of any other errors.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use super::wording::counted;
use crate::model::diagnostic::Diagnostic;
use crate::model::slash_path;
use crate::plan::check::FindingKind;

pub struct RootFinding {
    pub root: String,
    pub kind: FindingKind,
    pub diagnostic: Diagnostic,
    /// The other roots that have its state address.
    pub shared_with: Vec<String>,
}

pub fn summary(roots: usize, findings: &[RootFinding]) -> String {
    let checked = format!("Checked {}", counted(roots, "root"));
    let kinds = [
        (FindingKind::InitFails, "init would fail"),
        (FindingKind::LockFile, "a lock file would change"),
        (FindingKind::Platform, "a platform is not locked"),
        (FindingKind::SharedState, "the state is shared"),
        (FindingKind::MovedTag, "a locked tag has moved"),
        (FindingKind::Unchecked, "something could not be checked"),
    ];
    let parts = kinds.into_iter().filter_map(|(kind, words)| {
        let alike = findings.iter().filter(|finding| finding.kind == kind);
        let roots = BTreeSet::from_iter(alike.map(|finding| &finding.root));
        (!roots.is_empty()).then(|| format!("{words} in {}", roots.len()))
    });
    match parts.collect::<Vec<_>>() {
        parts if parts.is_empty() => format!("{checked}: no findings\n"),
        parts => format!("{checked}: {}\n", parts.join(", ")),
    }
}

pub fn json(roots: usize, findings: &[RootFinding]) -> String {
    let entry = |finding: &RootFinding| {
        let diagnostic = &finding.diagnostic;
        let place = diagnostic.place.as_deref();
        let file = place.map(|place| match Path::new(&place.file).is_absolute() {
            true => place.file.clone(),
            false => slash_path::join(&finding.root, &place.file),
        });
        json!({
            "kind": finding.kind,
            "root": finding.root,
            "summary": diagnostic.summary,
            "detail": diagnostic.detail,
            "hint": diagnostic.hint,
            "file": file,
            "line": place.map(|place| place.line).filter(|line| *line > 0),
            "shared_with": finding.shared_with,
        })
    };
    let document = json!({
        "format_version": 1,
        "roots": roots,
        "findings": findings.iter().map(entry).collect::<Vec<_>>(),
    });
    format!("{document:#}\n")
}
