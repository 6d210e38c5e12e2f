//! Hashes what an init left in each root, so that two runners' results can be compared.
//!
//! Left out are dot files, which an engine gives to only one copy of a package, OpenTofu's `.lock`
//! files, and whether a provider is linked or copied.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256};
use walkdir::{DirEntry, WalkDir};

use crate::config::file_names::may_be_configuration;
use crate::format::manifest::Manifest;
use crate::model::engine::Flavor;
use crate::os::{self, RealPath};
use crate::sample::files::AtPath;

const MODULES: &str = ".terraform/modules";

type Hash = Vec<u8>;

pub struct Fingerprint {
    /// One hash for each lock file, manifest and installed package, by path. Where copies may be sparse, each of a
    /// module's files has its own.
    hashes: BTreeMap<String, Hash>,
    /// The files that a sparse copy may lack: all of a package but the configuration of the manifest's modules.
    optional: BTreeSet<String>,
}

impl Fingerprint {
    pub fn of(dir: &Path, roots: &[String], may_be_sparse: bool) -> io::Result<Fingerprint> {
        let mut optional = BTreeSet::new();
        let mut hasher = Hasher::default();
        let mut hashes = BTreeMap::new();
        // Packages lie at `modules/KEY` and at `providers/HOST/NAMESPACE/TYPE/VERSION/PLATFORM`.
        let parts = [
            (".terraform.lock.hcl", 0),
            (MODULES, 1),
            (".terraform/providers", 5),
        ];
        for (root, (part, depth)) in roots.iter().flat_map(|root| parts.map(|part| (root, part))) {
            let base = dir.join(root).join(part);
            if !base.exists() {
                continue;
            }
            if may_be_sparse && part == MODULES {
                let module_folders = module_folders(&dir.join(root))?;
                let visible = WalkDir::new(&base)
                    .into_iter()
                    .filter_entry(|entry| !is_hidden(entry));
                for entry in visible {
                    let entry = entry.at(&base)?;
                    if entry.file_type().is_dir() {
                        continue;
                    }
                    let path = slashed(entry.path(), dir);
                    let is_configuration = may_be_configuration(&path)
                        && entry
                            .path()
                            .parent()
                            .is_some_and(|folder| module_folders.contains(folder));
                    if entry.depth() > 1 && !is_configuration {
                        optional.insert(path.clone());
                    }
                    hashes.insert(path, hasher.entry(&entry)?.into_bytes());
                }
                continue;
            }
            for entry in WalkDir::new(&base).min_depth(depth).max_depth(depth) {
                let entry = entry.at(&base)?;
                let is_tofu_lock = entry.path().extension().is_some_and(|end| end == "lock")
                    && entry.path().is_file();
                if !is_tofu_lock && !is_hidden(&entry) {
                    hashes.insert(slashed(entry.path(), dir), hasher.tree(entry.path())?);
                }
            }
        }
        Ok(Fingerprint { hashes, optional })
    }

    /// The sorted paths that only one side has, or that differ. Only this side may be sparse.
    pub fn differences<'a>(&'a self, other: &'a Fingerprint) -> Vec<&'a str> {
        let paths: BTreeSet<_> = self.hashes.keys().chain(other.hashes.keys()).collect();
        paths
            .into_iter()
            .filter(|path| self.hashes.get(*path) != other.hashes.get(*path))
            .filter(|path| self.hashes.contains_key(*path) || !other.optional.contains(*path))
            .map(String::as_str)
            .collect()
    }
}

/// The folders that the root's manifest names. One that cannot be parsed names none, and differs by itself.
fn module_folders(root: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let path = root.join(MODULES).join("modules.json");
    let bytes = if path.exists() {
        fs::read(&path).at(&path)?
    } else {
        Vec::new()
    };
    let manifest = Manifest::parse(&bytes, &Flavor::Terraform.dialect().registry());
    let records = manifest.unwrap_or_default().0.into_values();
    Ok(records.map(|record| root.join(record.dir)).collect())
}

/// Remembers files by identity, so that a provider shared by all roots is read once.
#[derive(Default)]
struct Hasher(HashMap<(u64, u64), Hash>);

impl Hasher {
    /// Follows `top` if it is a link, but no link below it.
    fn tree(&mut self, top: &Path) -> io::Result<Hash> {
        let mut tree = Context::new(&SHA256);
        let Ok(top) = top.real_path() else {
            return Ok(Hash::new());
        };
        for entry in WalkDir::new(&top)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_hidden(entry))
        {
            let entry = entry.at(&top)?;
            if !entry.file_type().is_dir() {
                let line = format!(
                    "{:?} {}\n",
                    slashed(entry.path(), &top),
                    self.entry(&entry)?
                );
                tree.update(line.as_bytes());
            }
        }
        Ok(tree.finish().as_ref().to_vec())
    }

    /// Describes a file or a link.
    fn entry(&mut self, entry: &DirEntry) -> io::Result<String> {
        let path = entry.path();
        let metadata = entry.metadata().at(path)?;
        Ok(if metadata.is_symlink() {
            format!("link {:?}", fs::read_link(path).at(path)?)
        } else if metadata.is_file() {
            let hash = hex::encode(self.file(path, &metadata).at(path)?);
            format!("{} {hash}", is_executable(&metadata))
        } else {
            String::new()
        })
    }

    fn file(&mut self, path: &Path, metadata: &Metadata) -> io::Result<Hash> {
        const WORTH_REMEMBERING: u64 = 64 * 1024;
        let identity = os::identity_of(path, metadata)
            .map(|identity| identity.file)
            .filter(|_| metadata.len() > WORTH_REMEMBERING);
        if let Some(known) = identity.and_then(|identity| self.0.get(&identity)) {
            return Ok(known.clone());
        }
        let mut file = File::open(path)?;
        let mut context = Context::new(&SHA256);
        let mut buffer = [0; 32 * 1024];
        while let count @ 1.. = file.read(&mut buffer)? {
            context.update(&buffer[..count]);
        }
        let hash = context.finish().as_ref().to_vec();
        if let Some(identity) = identity {
            self.0.insert(identity, hash.clone());
        }
        Ok(hash)
    }
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn slashed(path: &Path, base: &Path) -> String {
    let names = path
        .strip_prefix(base)
        .unwrap_or(path)
        .iter()
        .filter(|name| *name != ".");
    names
        .map(|name| name.to_string_lossy())
        .collect::<Vec<_>>()
        .join("/")
}

fn is_executable(metadata: &Metadata) -> bool {
    os::mode_of(metadata).is_some_and(|mode| mode & 0o100 != 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::files::write;

    const VERSION: &str = "a/.terraform/providers/h.test/acme/x/1.0.0";

    #[test]
    fn sees_every_difference_but_those_that_engines_make_at_random() {
        let scratch = tempfile::tempdir().unwrap();
        let put = |path: &str, text: &str| write(&scratch.path().join(path), text).unwrap();
        let take = || {
            Fingerprint::of(scratch.path(), &["a".to_owned(), "empty".to_owned()], false).unwrap()
        };
        let program = format!("{VERSION}/linux_amd64/program");
        let results = [
            "a/.terraform.lock.hcl",
            "a/.terraform/modules/net/main.tf",
            &program,
        ];
        results.iter().for_each(|path| put(path, "one"));
        let before = take();

        put("a/.terraform/modules/net/.git/HEAD", "");
        put(&format!("{VERSION}/linux_amd64.lock"), "");
        #[cfg(unix)]
        {
            let [installed, cached] =
                [&format!("{VERSION}/linux_amd64"), "cached"].map(|to| scratch.path().join(to));
            fs::rename(&installed, &cached).unwrap();
            std::os::unix::fs::symlink(cached, installed).unwrap();
        }
        assert_eq!(before.differences(&take()), [""; 0]);

        results.iter().for_each(|path| put(path, "two"));
        put("a/.terraform/modules/modules.json", "{}");
        let provider = format!("{VERSION}/linux_amd64");
        let expected = [
            results[0],
            "a/.terraform/modules/modules.json",
            "a/.terraform/modules/net",
            &provider,
        ];
        assert_eq!(before.differences(&take()), expected);
    }
}
