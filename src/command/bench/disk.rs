//! How much space an init takes.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use crate::os;
use crate::sample::files::AtPath;

/// The size of the files in `cache` and in all `.terraform` folders of `checkout`. No file counts twice.
pub fn installed_bytes(checkout: &Path, cache: &Path) -> io::Result<u64> {
    let mut folders = vec![cache.to_owned()];
    let mut walk = WalkDir::new(checkout).into_iter();
    while let Some(entry) = walk.next().transpose().at(checkout)? {
        if entry.file_name() == ".terraform" && entry.file_type().is_dir() {
            folders.push(entry.into_path());
            walk.skip_current_dir();
        }
    }
    let mut seen = HashSet::new();
    let mut total = 0;
    for folder in &folders {
        for entry in WalkDir::new(folder) {
            let entry = entry.at(folder)?;
            let metadata = entry.metadata().at(folder)?;
            if metadata.is_file()
                && os::identity_of(entry.path(), &metadata)
                    .is_none_or(|identity| seen.insert(identity.file))
            {
                total += metadata.len();
            }
        }
    }
    Ok(total)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::sample::files::write;

    #[test]
    fn links_count_once_and_sources_not_at_all() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |path| scratch.path().join(path);
        for (path, size) in [
            ("cache/provider", 100),
            ("repo/a/.terraform/module", 10),
            ("repo/a/main.tf", 1),
        ] {
            write(&at(path), vec![0; size]).unwrap();
        }
        std::fs::hard_link(at("cache/provider"), at("repo/a/.terraform/hard")).unwrap();
        std::os::unix::fs::symlink(at("cache"), at("repo/a/.terraform/soft")).unwrap();
        assert_eq!(installed_bytes(&at("repo"), &at("cache")).unwrap(), 110);
    }
}
