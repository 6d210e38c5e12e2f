//! Whether a disk tells names apart by their case.

use std::ffi::OsString;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    Matters,
    Ignored,
}

impl Case {
    /// Any system can have either kind of disk, so the disk is asked. Nothing is written.
    ///
    /// A folder that is missing or empty cannot tell, and is taken to be like its parent.
    pub fn of_folder(folder: &Path) -> Self {
        let told = folder.ancestors().find_map(Self::told_by_entries);
        told.unwrap_or(Self::Matters)
    }

    fn told_by_entries(folder: &Path) -> Option<Self> {
        let listing = folder.read_dir().ok()?.flatten();
        let names: Vec<_> = listing.map(|entry| entry.file_name()).collect();
        let exists = |name: &OsString| folder.join(name).symlink_metadata().is_ok();
        names.iter().find_map(|name| {
            let spellings = [name.to_ascii_uppercase(), name.to_ascii_lowercase()];
            let other = spellings.into_iter().find(|other| other != name)?;
            if exists(&other) && !names.contains(&other) {
                return Some(Self::Ignored);
            }
            // Another process may have removed the entry since it was listed.
            exists(name).then_some(Self::Matters)
        })
    }
}

/// What all spellings of one name have in common. macOS also takes a composed and a decomposed letter for the same.
pub fn folded(name: &[u8]) -> Vec<u8> {
    let fold_part = |part: &[u8]| match std::str::from_utf8(part) {
        Ok(text) => {
            let lower = text.chars().flat_map(char::to_lowercase);
            lower.nfc().collect::<String>().into_bytes()
        }
        Err(_) => part.to_ascii_lowercase(),
    };
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let parts: Vec<_> = name.split(|&byte| byte == b'/').map(fold_part).collect();
    parts.join(&b'/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_composition_are_spelling() {
        let are_one = |one: &str, other: &str| folded(one.as_bytes()) == folded(other.as_bytes());
        assert!(are_one("Main.TF", "main.tf") && are_one("\u{c9}/A", "e\u{301}/a"));
        assert!(!are_one("\u{e9}.txt", "e.txt"));
        assert_ne!(folded(b"\xfe"), folded(b"\xff"));
    }

    #[test]
    fn a_missing_folder_is_like_the_disk_that_it_would_be_made_on() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["name", "NAME"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let expected = match folder.path().read_dir().unwrap().count() {
            1 => Case::Ignored,
            _ => Case::Matters,
        };
        assert_eq!(Case::of_folder(&folder.path().join("a/b")), expected);
    }
}
