//! A zip that is unpacked as it arrives ends as one that is unpacked from disk, and stays inside its package.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::rendering::renders;
use crate::model::diagnostic::Diagnose;
use crate::model::digest::Digest;
use crate::model::limits;
use crate::source::archive::{receive_zip, zip};
use crate::store::Cache;
use crate::store::builder::PackageBuilder;

/// Contents by path. A folder has none.
pub type Files = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// Gives the unpacked files, if the zip is taken.
pub fn zip_stream(archive: &[u8]) -> Option<Files> {
    let sandbox = tempfile::tempdir().expect("a temporary folder");
    let cache = Cache::new(sandbox.path(), |_| ());
    cache.enter().expect("a usable cache");
    let before = files_in(sandbox.path());
    let (streamed, from_disk) = {
        let mut received =
            receive_zip(&mut &archive[..], &cache).expect("receiving judges nothing");
        assert_eq!(received.digest, Digest::of(archive));
        let mut builder =
            PackageBuilder::new(&cache, limits::UNPACKED_PROVIDER).expect("a usable cache");
        let from_disk = zip::unpack(received.file.path(), &mut builder).map(|h1| (builder, h1));
        (received.unpacked(&cache), from_disk)
    };
    let ((streamed, streamed_h1), (from_disk, h1)) = match (streamed, from_disk) {
        (Ok(streamed), Ok(from_disk)) => (streamed, from_disk),
        (Err(streamed), Err(from_disk)) => {
            let streamed = streamed.diagnostic();
            assert_eq!(streamed.summary, from_disk.diagnostic().summary);
            renders(&streamed);
            assert_eq!(
                files_in(sandbox.path()),
                before,
                "a refused zip left something behind"
            );
            return None;
        }
        (streamed, from_disk) => panic!(
            "streamed: {:?}, from disk: {:?}",
            streamed.err(),
            from_disk.err()
        ),
    };
    let files = files_in(streamed.files());
    assert_eq!((&files, streamed_h1), (&files_in(from_disk.files()), h1));
    for path in files_in(sandbox.path())
        .keys()
        .filter(|path| !before.contains_key(*path))
    {
        let path = sandbox.path().join(path);
        let belongs = |package: &Path| path.starts_with(package) || package.starts_with(&path);
        assert!(
            belongs(streamed.files()) || belongs(from_disk.files()),
            "{path:?} is outside the package"
        );
    }
    // A package's id covers its modes too.
    let [streamed, from_disk] =
        [streamed, from_disk].map(|builder| builder.publish(&cache).map(|package| package.id));
    assert_eq!(streamed.ok(), from_disk.ok());
    Some(files)
}

fn files_in(folder: &Path) -> Files {
    let listed = |found: walkdir::Result<walkdir::DirEntry>| {
        let entry = found.expect("a readable folder");
        assert!(
            !entry.path_is_symlink(),
            "a zip made the link {:?}",
            entry.path()
        );
        // Windows cannot read a file that is locked, and locks are empty.
        let content = entry
            .file_type()
            .is_file()
            .then(|| fs::read(entry.path()).unwrap_or_default());
        (
            entry
                .path()
                .strip_prefix(folder)
                .expect("a path below the folder")
                .to_owned(),
            content,
        )
    };
    WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .map(listed)
        .collect()
}
