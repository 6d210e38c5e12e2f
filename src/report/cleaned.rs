//! What `tfinit clean` has removed, or would remove.

use serde_json::json;

use super::changes::Tense;
use super::wording::{counted, size};
use crate::apply::leftovers::{Content, Leftover};
use crate::model::redact;
use crate::store::space::Freed;

pub struct CleanReport<'a> {
    /// The roots that lose something.
    pub roots: Vec<(&'a str, &'a [Leftover])>,
    pub left_alone: Vec<&'a str>,
    pub failed: Vec<&'a str>,
    pub freed: Freed,
    pub tense: Tense,
}

impl CleanReport<'_> {
    /// A dry run lists every path, and a real one has a line for each root.
    pub fn lines(&self) -> String {
        let mut text = String::new();
        for (root, removed) in &self.roots {
            if self.tense == Tense::Done {
                text += &format!("cleaned {root} ({})\n", tally(removed.iter()));
                continue;
            }
            text += &format!("{root}:\n");
            text.extend(
                removed
                    .iter()
                    .map(|gone| format!("  remove {}\n", gone.path)),
            );
        }
        redact::printable(&text)
    }

    pub fn summary(&self) -> String {
        let (removed, freed) = match self.tense {
            Tense::Done => ("Removed", "freed"),
            Tense::Planned => ("Would remove", "would free"),
        };
        let mut text = match self.roots.len() {
            0 => "Nothing to remove.\n".to_owned(),
            roots => format!(
                "{removed} {} from {}, which {freed} {}.\n",
                tally(self.roots.iter().flat_map(|(_, removed)| *removed)),
                counted(roots, "root"),
                size(self.freed.bytes)
            ),
        };
        if self.freed.still_linked_bytes > 0 {
            text += &format!(
                "Hard links in the cache or in other roots keep another {}. See `tfinit cache prune`.\n",
                size(self.freed.still_linked_bytes)
            );
        }
        if !self.left_alone.is_empty() {
            let roots = counted(self.left_alone.len(), "root");
            text += &format!("Left {roots} alone, because of the warnings above.\n");
        }
        text
    }

    pub fn json(&self) -> String {
        let entry = |Leftover { path, content }: &Leftover| match content {
            Content::Module(key) => json!({ "kind": "module", "path": path, "key": key }),
            Content::Provider(address, version) => json!({
                "kind": "provider",
                "path": path,
                "address": address.to_string(),
                "version": version,
            }),
            Content::Other => json!({ "kind": "other", "path": path }),
        };
        let roots = self.roots.iter().map(|(root, removed)| {
            json!({ "root": root, "removed": removed.iter().map(entry).collect::<Vec<_>>() })
        });
        let document = json!({
            "format_version": 1,
            "dry_run": self.tense == Tense::Planned,
            "roots": roots.collect::<Vec<_>>(),
            "freed_bytes": self.freed.bytes,
            "still_linked_bytes": self.freed.still_linked_bytes,
            "skipped_roots": self.left_alone,
            "failed_roots": self.failed,
        });
        format!("{document:#}\n")
    }
}

fn tally<'a>(removed: impl Iterator<Item = &'a Leftover>) -> String {
    let (mut providers, mut modules, mut others) = (0, 0, 0);
    for leftover in removed {
        match leftover.content {
            Content::Provider(..) => providers += 1,
            Content::Module(_) => modules += 1,
            Content::Other => others += 1,
        }
    }
    let providers_text = counted(providers, "provider version");
    let modules_text = counted(modules, "module folder");
    match (providers, modules) {
        (0, 0) => counted(others, "file"),
        (_, 0) => providers_text,
        (0, _) => modules_text,
        _ => format!("{providers_text} and {modules_text}"),
    }
}
