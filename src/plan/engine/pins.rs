//! The files in which version managers are told which engine a folder uses.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::model::digest::Digest;
use crate::model::engine::Flavor;
use crate::model::limits;
use crate::model::sync::lock;
use crate::store::disk;

#[derive(Clone, Copy)]
enum Syntax {
    /// The file's name tells the engine.
    Version(Flavor),
    /// asdf's: a tool and its versions on each line.
    ToolVersions,
    Mise,
}

const FILES: [(&str, Syntax); 11] = [
    (".terraform-version", Syntax::Version(Flavor::Terraform)),
    (".opentofu-version", Syntax::Version(Flavor::OpenTofu)),
    (".tool-versions", Syntax::ToolVersions),
    ("mise.local.toml", Syntax::Mise),
    (".mise.local.toml", Syntax::Mise),
    ("mise.toml", Syntax::Mise),
    (".mise.toml", Syntax::Mise),
    ("mise/config.toml", Syntax::Mise),
    (".mise/config.toml", Syntax::Mise),
    (".config/mise.toml", Syntax::Mise),
    (".config/mise/config.toml", Syntax::Mise),
];

pub struct PinFile {
    /// Relative to its folder.
    pub name: &'static str,
    pub content: Vec<u8>,
    digest: Digest,
    engines: Vec<Flavor>,
}

impl PinFile {
    pub fn names() -> impl Iterator<Item = &'static str> {
        FILES.into_iter().map(|(name, _)| name)
    }

    fn new(name: &'static str, syntax: Syntax, content: Vec<u8>) -> Self {
        let text = String::from_utf8_lossy(&content);
        let engines = engines_named(syntax, text.trim_start_matches('\u{feff}'));
        Self {
            name,
            digest: Digest::of_value(&(name, &content)),
            content,
            engines,
        }
    }
}

fn engines_named(syntax: Syntax, text: &str) -> Vec<Flavor> {
    match syntax {
        Syntax::Version(flavor) => vec![flavor],
        Syntax::ToolVersions => {
            let tools = text
                .lines()
                .filter_map(|line| line.split_whitespace().next());
            tools.filter_map(engine_of_tool).collect()
        }
        // A file that mise cannot read is for mise to report.
        Syntax::Mise => {
            let table = text.parse::<toml::Table>().unwrap_or_default();
            let tools = table.get("tools").and_then(toml::Value::as_table);
            tools
                .into_iter()
                .flatten()
                .filter_map(|(tool, _)| engine_of_tool(tool))
                .collect()
        }
    }
}

/// mise also takes a tool with its source, such as `aqua:hashicorp/terraform`.
fn engine_of_tool(tool: &str) -> Option<Flavor> {
    match tool.rsplit([':', '/']).next()? {
        _ if tool.starts_with('#') => None,
        "terraform" => Some(Flavor::Terraform),
        "opentofu" | "tofu" => Some(Flavor::OpenTofu),
        _ => None,
    }
}

/// The pin files in and above a root, folder by folder and nearest first.
#[derive(Clone, Default)]
pub struct Pins(Vec<Arc<[PinFile]>>);

impl Pins {
    /// The nearest file that names just one engine. If two such files in one folder disagree, neither counts.
    pub(super) fn verdict(&self) -> Option<(Flavor, &'static str)> {
        for files in &self.0 {
            let mut verdicts = files.iter().filter_map(|file| {
                let (first, rest) = file.engines.split_first()?;
                rest.iter()
                    .all(|other| other == first)
                    .then_some((*first, file.name))
            });
            if let Some(first) = verdicts.next() {
                return verdicts.all(|(other, _)| other == first.0).then_some(first);
            }
        }
        None
    }

    pub fn files(&self) -> impl Iterator<Item = &PinFile> {
        self.0.iter().flat_map(|files| files.iter())
    }

    pub(super) fn digests(&self) -> Vec<Digest> {
        self.files().map(|file| file.digest).collect()
    }
}

/// Reads each folder once in a run. Pins are in no stamp: every run chooses its roots' engines anew.
#[derive(Default)]
pub(super) struct PinFinder(Mutex<HashMap<PathBuf, Arc<[PinFile]>>>);

impl PinFinder {
    pub fn of(&self, root: &Path) -> Pins {
        let folders = root.ancestors().map(|folder| self.in_folder(folder));
        Pins(folders.filter(|files| !files.is_empty()).collect())
    }

    fn in_folder(&self, folder: &Path) -> Arc<[PinFile]> {
        if let Some(known) = lock(&self.0).get(folder) {
            return known.clone();
        }
        // A file that cannot be read pins nothing for a version manager either.
        let read = |(name, syntax)| {
            let (content, _) = disk::read(&folder.join(name), limits::CONFIG_FILE).ok()??;
            Some(PinFile::new(name, syntax, content))
        };
        let files: Arc<[PinFile]> = FILES.into_iter().filter_map(read).collect();
        lock(&self.0).insert(folder.to_owned(), files.clone());
        files
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Flavor::{OpenTofu, Terraform};

    fn verdict(folders: &[&[(&str, &str)]]) -> Option<Flavor> {
        let file = |(name, text): &(&str, &str)| {
            let (name, syntax) = FILES.into_iter().find(|(known, _)| known == name).unwrap();
            PinFile::new(name, syntax, text.as_bytes().to_vec())
        };
        let pins = Pins(
            folders
                .iter()
                .map(|files| files.iter().map(file).collect())
                .collect(),
        );
        pins.verdict().map(|(flavor, _)| flavor)
    }

    #[test]
    fn the_nearest_file_that_names_one_engine_decides() {
        let above: &[_] = &[(".terraform-version", "1.5.7")];
        let with = |name, text| verdict(&[&[(name, text)], above]);
        assert_eq!(with(".opentofu-version", "1.11.5"), Some(OpenTofu));
        assert_eq!(
            with(
                ".tool-versions",
                "\u{feff}opentofu 1.11.5\r\n#terraform 1.0\r\n"
            ),
            Some(OpenTofu)
        );
        assert_eq!(
            with(".tool-versions", "terraform-docs 0.20\nopentofu 1.11.5"),
            Some(OpenTofu)
        );
        assert_eq!(
            with(".tool-versions", "opentofu 1.11.5\nterraform 1.5.7"),
            Some(Terraform)
        );
        assert_eq!(with(".tool-versions", "nodejs 20"), Some(Terraform));
        assert_eq!(
            with(
                "mise.toml",
                "[tools]\n\"aqua:opentofu/opentofu\" = \"1.11\""
            ),
            Some(OpenTofu)
        );
        assert_eq!(
            with("mise.toml", "[env]\nopentofu = \"x\""),
            Some(Terraform)
        );
        assert_eq!(with("mise.toml", "[tools"), Some(Terraform));
    }

    #[test]
    fn two_files_that_disagree_decide_nothing() {
        let both: &[_] = &[
            (".terraform-version", "1.5.7"),
            (".opentofu-version", "1.11.5"),
        ];
        assert_eq!(verdict(&[both, &[(".terraform-version", "1.5.7")]]), None);
    }
}
