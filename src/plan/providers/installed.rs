//! A provider's folder outside the store: in a root, in an unpacked mirror or in the plugin cache.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

use crate::model::digest::Digest;
use crate::model::package_hash::PackageHash;
use crate::model::provider::ProviderAddress;
use crate::model::{limits, redact, slash_path};
use crate::plan::problem::Problems;
use crate::query::Context;
use crate::query::file_digest::FileDigest;
use crate::store::disk;
use crate::store::observation::{self, Names, Observation, Seen, Stat};
use crate::store::package::{FileFacts, Package};

const OWNER_EXECUTES: u32 = 0o100;

pub(super) struct HashedFolder {
    pub h1: PackageHash,
    files: Vec<(String, FileFacts)>,
    /// Relative to the folder.
    pub observations: Vec<Observation>,
}

impl HashedFolder {
    /// `None` if there is no such folder, or if it holds what no package can, such as a link to a folder.
    pub async fn of(cx: &Context, folder: &Path, label: &str) -> Result<Option<Self>, Problems> {
        let seen_at = SystemTime::now();
        let mut observations = Vec::new();
        let Some(found) = find_files(folder, &mut observations)? else {
            return Ok(None);
        };

        let mut files = Vec::new();
        for (name, metadata) in found {
            let label = redact::printable(&slash_path::join(label, &name));
            let digest = cx
                .ask(FileDigest::new(
                    folder.join(&name),
                    &metadata,
                    seen_at,
                    label,
                ))
                .await?;
            let facts = FileFacts {
                size: metadata.len(),
                mode: disk::mode_of(&metadata).unwrap_or(0o755),
                digest,
            };
            if facts.is_sealed(&metadata) {
                observations.push(Observation::new(&name, Seen::Sealed(facts)));
            } else {
                observations.push(Observation::new(
                    &name,
                    Seen::File(
                        Stat::settled(&folder.join(&name), &metadata, seen_at),
                        digest,
                    ),
                ));
                observations.extend(
                    is_executable(facts).then(|| Observation::new(&name, Seen::Executable)),
                );
            }
            files.push((name, facts));
        }
        let h1 = PackageHash::of_files(
            files
                .iter()
                .map(|(name, facts)| (name.as_str(), facts.digest)),
        );
        Ok(Some(Self {
            h1,
            files,
            observations,
        }))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    /// The hash covers no modes, and a `chmod` in one root reaches all that share its files.
    pub fn can_run(&self, address: &ProviderAddress, stored: Option<&Package>) -> bool {
        let must_run = |name: &str| match stored {
            Some(package) => package.file(name).is_some_and(is_executable),
            None => false,
        };
        let mut programs = self
            .files
            .iter()
            .filter(|(name, _)| is_program(name, address))
            .peekable();
        let has_program =
            programs.peek().is_none() || programs.any(|(_, facts)| is_executable(*facts));
        has_program
            && self
                .files
                .iter()
                .all(|(name, facts)| is_executable(*facts) || !must_run(name))
    }
}

fn is_executable(facts: FileFacts) -> bool {
    facts.mode & OWNER_EXECUTES != 0
}

pub(super) fn program_stem(address: &ProviderAddress) -> String {
    format!("terraform-provider-{}", address.name)
}

/// Whether the engines would take the file at this path in a package for the provider's program.
pub(super) fn is_program(name: &str, address: &ProviderAddress) -> bool {
    let rest = name.strip_prefix(&program_stem(address));
    !name.contains('/') && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
}

fn find_files(
    folder: &Path,
    observations: &mut Vec<Observation>,
) -> Result<Option<Vec<(String, Metadata)>>, Problems> {
    let mut files = Vec::new();
    let mut pending = vec![".".to_owned()];
    while let Some(parent) = pending.pop() {
        let listed = observation::list(&folder.join(&parent), Names::All)?;
        let Some(names) = listed.names else {
            return Ok(None);
        };
        for name in names.iter().map(|name| slash_path::join(&parent, name)) {
            let path = folder.join(&name);
            match path.metadata() {
                Ok(metadata) if metadata.is_file() && !name.contains('\n') => {
                    files.push((name, metadata))
                }
                Ok(metadata) if metadata.is_dir() && !path.is_symlink() => pending.push(name),
                _ => return Ok(None),
            }
        }
        observations.push(Observation::new(&parent, listed.seen));
        limits::ENTRIES.check((files.len() + observations.len()) as u64, folder.display())?;
    }
    Ok(Some(files))
}

/// What a sealed copy of `package` looks like.
pub(super) fn observations_of(package: &Package) -> Vec<Observation> {
    let listings = package.listings().into_iter();
    let listings = listings.map(|(path, names)| {
        Observation::new(
            &path,
            Seen::Listing(None, Names::All, Digest::of_value(&names)),
        )
    });
    let files = package
        .regular_files()
        .map(|(name, facts)| Observation::new(&name, Seen::Sealed(facts)));
    listings.chain(files).collect()
}
