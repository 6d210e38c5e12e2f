//! The closing words of `cache export` and `cache import`.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use super::json::Message;
use super::output::{OutputError, print_data, print_message};
use super::wording::counted;
use crate::format::export_index::{ExportIndex, PartKind};
use crate::model::engine::Flavor;
use crate::model::redact;
use crate::source::export_archive::Fingerprint;

pub struct ArchiveReport<'a> {
    pub direction: Direction,
    pub file: &'a Path,
    pub index: &'a ExportIndex,
    pub fingerprint: Fingerprint,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Export,
    Import,
}

impl ArchiveReport<'_> {
    /// With `json_speaker` it is a line of `-json`, in that engine's name.
    pub fn print(&self, json_speaker: Option<Flavor>) -> Result<(), OutputError> {
        let Fingerprint { bytes, sha256 } = self.fingerprint;
        let Some(speaker) = json_speaker else {
            let megabytes = bytes as f64 / 1e6;
            print_message(&format!(
                "{}\n{megabytes:.1} MB, with the SHA-256 {sha256}\n",
                self.headline()
            ));
            return Ok(());
        };
        let kind = match self.direction {
            Direction::Export => "export",
            Direction::Import => "import",
        };
        let fields = json!({
            "type": kind,
            "file": self.file.to_string_lossy(),
            "modules": self.count(PartKind::Module),
            "providers": self.count(PartKind::Provider),
            "platforms": self.platforms(),
            "bytes": bytes,
            "sha256": sha256.to_string(),
        });
        print_data(Message::info(self.headline(), fields).render(speaker))
    }

    fn headline(&self) -> String {
        let mut packages = format!(
            "{} and {}",
            counted(self.count(PartKind::Module), "module package"),
            counted(self.count(PartKind::Provider), "provider package"),
        );
        let platforms = self.platforms();
        if !platforms.is_empty() {
            packages += &format!(" for {}", platforms.join(", "));
        }
        let file = self.file.display();
        redact::printable(&match self.direction {
            Direction::Export => format!("Exported {packages} to {file}"),
            Direction::Import => format!("Imported {packages} from {file}"),
        })
    }

    fn count(&self, kind: PartKind) -> usize {
        self.index
            .parts
            .iter()
            .filter(|part| part.kind == kind)
            .count()
    }

    /// Sorted, and each once.
    fn platforms(&self) -> Vec<&str> {
        let providers = self.index.providers.iter();
        let distinct: BTreeSet<_> = providers.map(|provider| &*provider.platform).collect();
        distinct.into_iter().collect()
    }
}
