//! One root during a run. Every read of its files goes through here, and so enters its stamp.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::Context;
use super::event::Change;
use super::modules::Fetched;
use super::parse::{Parse, Parsed};
use crate::config::Files;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::Digest;
use crate::model::limits::{self, Limit};
use crate::model::{redact, slash_path};
use crate::scheduler::Pool;
use crate::store::disk::{self, Access, Durability};
use crate::store::lock::FileLock;
use crate::store::observation::{self, Names, Observation, Seen, Stat};

pub struct Root {
    /// As the user would name it.
    pub name: String,
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// Counts the times that another process changed the root under this run.
    pub attempt: u32,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
pub struct Ledger {
    seen: BTreeMap<(String, u8), Seen>,
    /// Module folders by their manifest `Dir`, and whether they were read from a package that had yet to be placed.
    pub folders: BTreeMap<String, (Arc<Parsed>, bool)>,
    /// Packages that will be at these paths once the manifest is written.
    planned: BTreeMap<String, Fetched>,
    /// For each module placed, how many of its files are empty.
    pub placed: BTreeMap<String, usize>,
    pub diagnostics: Vec<Diagnostic>,
    /// Warnings about what this run did, which a stamp must not replay.
    pub news: Vec<Diagnostic>,
    pub changes: Vec<Change>,
    /// Something was used that no stamp can watch, such as a remote state.
    pub is_volatile: bool,
}

impl Ledger {
    pub fn observations(&self) -> Vec<Observation> {
        self.seen
            .iter()
            .map(|((path, _), seen)| Observation {
                path: path.clone(),
                seen: seen.clone(),
            })
            .collect()
    }
}

/// A file as it was read, to tell later whether another process has replaced it.
#[derive(Clone, PartialEq)]
pub struct Snapshot(Option<(Vec<u8>, Stat)>);

impl Snapshot {
    pub fn bytes(&self) -> Option<&[u8]> {
        self.0.as_ref().map(|(bytes, _)| &bytes[..])
    }
}

impl Root {
    pub fn new(name: String, path: PathBuf, attempt: u32) -> Arc<Self> {
        Arc::new(Self {
            name,
            path,
            attempt,
            ledger: Mutex::default(),
        })
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn report(&self, diagnostic: Diagnostic) {
        self.ledger().diagnostics.push(diagnostic);
    }

    pub fn report_once(&self, warning: Diagnostic) {
        self.ledger().news.push(warning);
    }

    pub fn changed(&self, change: Change) {
        self.ledger().changes.push(change);
    }

    /// Reports every error, and gives the values or the first error.
    pub fn gather<T>(&self, results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let results: Vec<_> = results.into_iter().collect();
        self.ledger().diagnostics.extend(
            results
                .iter()
                .filter_map(|result| result.as_ref().err().cloned()),
        );
        results.into_iter().collect()
    }

    /// A path in messages that are not about one root alone.
    pub fn label(&self, path: &str) -> String {
        redact::printable(&if Path::new(path).is_absolute() {
            path.to_owned()
        } else {
            slash_path::join(&self.name, path)
        })
    }

    /// The first sight of a path counts, so that a change during the run shows at the next.
    pub fn observe(&self, path: &str, seen: Seen) {
        self.ledger()
            .seen
            .entry((path.to_owned(), aspect(&seen)))
            .or_insert(seen);
    }

    /// Drops what was seen at and below a path that this run has replaced.
    pub fn forget(&self, path: &str) {
        self.ledger()
            .seen
            .retain(|(seen_path, _), _| slash_path::below(seen_path, path).is_none());
    }

    pub fn plan_package(&self, path: String, package: Fetched) {
        self.ledger().planned.insert(path, package);
    }

    /// The planned package that `path` lies in, and the rest of the path.
    pub fn planned_at(&self, path: &str) -> Option<(Fetched, String)> {
        let ledger = self.ledger();
        let mut prefixes = path
            .match_indices('/')
            .map(|(at, _)| &path[..at])
            .chain([path]);
        prefixes.find_map(|prefix| {
            Some((
                ledger.planned.get(prefix)?.clone(),
                slash_path::below(path, prefix)?.to_owned(),
            ))
        })
    }

    /// Where to read a clean path from.
    pub fn physical(&self, path: &str) -> PathBuf {
        match self.planned_at(path) {
            Some((package, rest)) => package.folder().join(rest),
            None => self.on_disk(path),
        }
    }

    /// Ignores planned packages. Leading `..` is folded, so that all roots name a shared folder alike.
    pub fn on_disk(&self, mut path: &str) -> PathBuf {
        let mut base = self.path.as_path();
        while let Some(rest) = slash_path::below(path, "..") {
            (base, path) = (base.parent().unwrap_or(base), rest);
        }
        if matches!(path, "" | ".") {
            base.to_owned()
        } else {
            base.join(path)
        }
    }

    /// Resolves links as Go does: the result stays relative unless a link's target is absolute.
    pub fn resolve_links(&self, path: &str) -> Result<String> {
        let parts = |path: &str| path.split('/').rev().map(str::to_owned).collect::<Vec<_>>();
        let start = |path: &str| if path.starts_with('/') { "/" } else { "." }.to_owned();
        let (mut resolved, mut pending, mut links) = (start(path), parts(path), 0);
        while let Some(part) = pending.pop() {
            let next = slash_path::join(&resolved, &part);
            let target = match self.planned_at(&next) {
                _ if !slash_path::is_plain_name(&part) => None,
                Some((Fetched::Linked(folder), rest)) if rest.is_empty() => Some(folder),
                _ => self.physical(&next).read_link().ok(),
            };
            let Some(target) = target else {
                resolved = next;
                continue;
            };
            links += 1;
            limits::LINKS.check(links, path)?;
            let text = slash_path::from_native(&target);
            pending.extend(parts(&text));
            if target.is_absolute() {
                resolved = start(&text);
            }
        }
        Ok(resolved)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.physical(path).is_dir()
    }

    pub fn list(&self, path: &str, names: Names) -> Result<Option<Vec<String>>> {
        let (found, seen) = observation::list(&self.physical(path), names)?;
        self.observe(path, seen);
        Ok(found)
    }

    /// Like `list`, but anything that is no folder is simply not there.
    pub fn list_if_folder(&self, path: &str) -> Result<Option<Vec<String>>> {
        if self.physical(path).is_file() {
            Ok(None)
        } else {
            self.list(path, Names::All)
        }
    }

    pub async fn parse(&self, cx: &Context, dir: &str) -> Result<Arc<Parsed>> {
        let planned = self
            .planned_at(dir)
            .and_then(|(package, rest)| Some((package.stored()?, rest)));
        let is_planned = planned.is_some();
        let parsed = cx
            .spawn(Parse::new(
                self.physical(dir),
                planned,
                self.attempt,
                self.label(dir),
            ))
            .await
            .map_err(|error| error.within(dir))?;
        self.ledger()
            .folders
            .insert(dir.to_owned(), (parsed.clone(), is_planned));
        Ok(parsed)
    }

    pub fn snapshot(
        &self,
        path: &str,
        limit: Limit,
    ) -> Result<Snapshot, crate::model::file_error::FileError> {
        let (now, clean) = (SystemTime::now(), slash_path::clean(path));
        let is_planned = self.planned_at(&clean).is_some();
        let found = disk::read(
            &if is_planned {
                self.physical(&clean)
            } else {
                self.path.join(path)
            },
            limit,
        )?;
        let seen = found.as_ref().map_or(Seen::Absent, |(bytes, metadata)| {
            Seen::File(Stat::settled(metadata, now), Digest::of(bytes))
        });
        self.observe(path, if is_planned { seen.by_content() } else { seen });
        Ok(Snapshot(
            found.map(|(bytes, metadata)| (bytes, Stat::of(&metadata))),
        ))
    }

    /// The caller holds the root's lock.
    pub fn write(
        &self,
        path: &str,
        bytes: &[u8],
        access: Access,
        durability: Durability,
    ) -> Result<()> {
        let target = self.on_disk(path);
        if let Some(parent) = target.parent().filter(|parent| !parent.is_dir()) {
            disk::create_folders(parent)?;
        }
        disk::replace(&target, bytes, access, durability)?;
        self.forget(path);
        self.observe(path, Seen::File(None, Digest::of(bytes)));
        Ok(())
    }

    /// Keeps other runs from changing the root. A holder must not await a task, so that few are held at once.
    pub async fn lock(&self, cx: &Context) -> Result<FileLock> {
        let can_lock_folder = match FileLock::open_existing(&self.path)
            .map(|folder| (folder.try_exclusive(), folder))
        {
            Some((Ok(true), folder)) => return Ok(folder),
            attempt => matches!(attempt, Some((Ok(false), _))),
        };
        cx.move_to(Pool::Io).await;
        let subject = format!("another run in {}", self.label("."));
        match FileLock::open_existing(&self.path).filter(|_| can_lock_folder) {
            Some(folder) => Ok(folder.exclusive(&subject, cx.cache.waiting)?),
            // Windows and NFS cannot lock a folder.
            None => Ok(cx.cache.lock(
                Digest::of(self.path.as_os_str().as_encoded_bytes()),
                &subject,
            )?),
        }
    }
}

/// One path may be seen in several ways, such as by all of its names and by those of its configuration.
fn aspect(seen: &Seen) -> u8 {
    match seen {
        Seen::Listing(_, Names::All, _) => 1,
        Seen::Listing(..) => 2,
        _ => 0,
    }
}

impl Files for Root {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, crate::model::file_error::FileError> {
        Ok(self
            .snapshot(path, limits::CONFIG_FILE)?
            .0
            .map(|(bytes, _)| bytes))
    }
}

/// Another process changed what a plan was based on. The root is planned again.
pub const OVERTAKEN: &str = "Another run changed this root";

pub fn overtaken() -> Diagnostic {
    Diagnostic::error(
        OVERTAKEN,
        "Its files kept changing while this run worked on them.",
    )
    .hint("run again when the others have ended")
}
