//! One root as one attempt at planning sees it: what is on disk, and the packages that the plan will put there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::folder::{FolderFault, FolderListing, ParsedFolder};
use super::reads::{FolderRead, Presence, Reads};
use super::shared::SharedReads;
use crate::config::load::Grammar;
use crate::config::{Files, file_names};
use crate::format::sparse_marker::FileNeeds;
use crate::model::diagnostic::Place;
use crate::model::engine::Dialect;
use crate::model::file_error::FileError;
use crate::model::limits::{self, Limit, LimitExceeded};
use crate::model::sync::lock;
use crate::model::{file_name, slash_path};
use crate::os;
use crate::plan::problem::{Problems, RootError};
use crate::plan::root::Root;
use crate::plan::settings::{RootFlags, Settings, Variable};
use crate::query::modules::ModuleContent;
use crate::query::parse::Parse;
use crate::query::{Context, QueryError};
use crate::scheduler::Unkeyed;
use crate::store::disk;
use crate::store::location::Location;
use crate::store::observation::{Names, Observation, Seen};

/// Paths are absolute or relative to the root, with forward slashes.
pub struct Reader {
    pub root: Root,
    pub(in crate::plan) settings: Arc<Settings>,
    /// With what the project file adds for this root.
    pub(in crate::plan) flags: RootFlags,
    shared: Arc<SharedReads>,
    /// 0 at first. Any other number keeps this attempt from being answered by what an earlier one read.
    retry: u64,
    promised: Mutex<BTreeMap<String, Promise>>,
    reads: Mutex<Reads>,
}

/// A package that will lie at some path.
struct Promise {
    content: ModuleContent,
    /// Set if a sparse copy is there already, with what it was given. Only what that lacks is read from the package.
    besides: Option<FileNeeds>,
}

impl Reader {
    pub fn new(root: Root, settings: Arc<Settings>, shared: Arc<SharedReads>, retry: u64) -> Self {
        Self {
            flags: settings.flags_of(&root).into_owned(),
            root,
            settings,
            shared,
            retry,
            promised: Mutex::default(),
            reads: Mutex::default(),
        }
    }

    pub(in crate::plan) fn take_reads(&self) -> Reads {
        std::mem::take(&mut lock(&self.reads))
    }

    /// An empty value counts as unset.
    pub fn variable(&self, name: &str) -> Option<String> {
        let mut values = self.variables(Variable::Named(name.to_owned()));
        values.pop().map(|(_, value)| value)
    }

    pub fn variables(&self, variable: Variable) -> Vec<(String, String)> {
        let values = self.settings.values_of(&variable);
        lock(&self.reads).variables.insert(variable);
        values
    }

    /// The plan depends on something that no stamp can watch.
    pub fn note_volatile(&self) {
        lock(&self.reads).is_volatile = true;
    }

    /// For what was seen by other means, relative to `folder`.
    pub fn note(&self, folder: &str, observations: &[Observation]) {
        for observed in observations {
            self.note_path(
                &slash_path::join(folder, &observed.path),
                observed.seen.clone(),
            );
        }
    }

    fn note_path(&self, path: &str, seen: Seen) {
        let presence = self.presence(path);
        lock(&self.reads).note(path, seen, presence);
    }

    /// From now on, what lies at and below `path` is read from `content`.
    pub fn promise(&self, path: String, content: ModuleContent) {
        let besides = None;
        lock(&self.promised).insert(path, Promise { content, besides });
    }

    /// From now on, what the sparse copy at `path` lacks is read from `content`. `given` is what the copy has.
    pub fn promise_the_rest(&self, path: String, content: ModuleContent, given: FileNeeds) {
        let besides = Some(given);
        lock(&self.promised).insert(path, Promise { content, besides });
    }

    /// Where the clean `path` lies in a promised package, if it does.
    fn promised_at(&self, path: &str) -> Option<Location> {
        let promised = lock(&self.promised);
        let (top, promise) =
            slash_path::with_parents(path).find_map(|top| Some((top, promised.get(top)?)))?;
        let rest = slash_path::below(path, top)?;
        let location = promise.content.location(self.root.on_disk(top)).join(rest);
        let Some(given) = &promise.besides else {
            return Some(location);
        };
        // A folder may be there only because something in it was needed.
        let is_lacking = match self.root.on_disk(path).symlink_metadata() {
            Ok(found) => found.is_dir() && !given.has_module(rest) && location.is_folder(),
            Err(_) => true,
        };
        is_lacking.then_some(location)
    }

    fn presence(&self, path: &str) -> Presence {
        match self.promised_at(&slash_path::clean(path)) {
            Some(_) => Presence::Promised,
            None => Presence::Found,
        }
    }

    /// Where the clean `path` is read from. Packages are named by content, so equal places hold equal modules.
    pub fn location(&self, path: &str) -> Location {
        self.promised_at(path)
            .unwrap_or_else(|| Location::Disk(self.root.on_disk(path)))
    }

    /// Notes nothing. It is for a folder that is then read or replaced, and for hints about what to start early.
    pub fn peek_is_folder(&self, path: &str) -> bool {
        self.location(path).is_folder()
    }

    pub fn is_folder(&self, path: &str) -> bool {
        let is_folder = self.peek_is_folder(path);
        self.note_path(
            path,
            if is_folder {
                Seen::Folder
            } else {
                Seen::NoFolder
            },
        );
        is_folder
    }

    /// The sorted names, or `None` for anything that is no folder.
    pub fn list(&self, path: &str, names: Names) -> Result<Option<Vec<String>>, FileError> {
        let listed = self.location(path).list(names)?;
        self.note_path(path, listed.seen);
        Ok(listed.names)
    }

    /// `None` if there is no such file.
    pub fn read_within(&self, path: &str, limit: Limit) -> Result<Option<Vec<u8>>, FileError> {
        // In a path that a user wrote, `..` may follow a link, so only the system can fold it.
        let on_disk = self.root.path.join(file_name::to_path(path));
        let location = match self.promised_at(&slash_path::clean(path)) {
            Some(location) => location,
            None if self.is_named_stream(path, &on_disk) => {
                return self.read_stream(path, &on_disk).map(Some);
            }
            None => Location::Disk(on_disk),
        };
        let Some((bytes, (stat, digest))) = location.read(limit)? else {
            self.note_path(path, Seen::Absent);
            return Ok(None);
        };
        self.note_path(path, Seen::File(stat, digest));
        Ok(Some(bytes))
    }

    /// Only values and settings may come from a pipe or a device. A module that named one could make the run wait for ever.
    fn is_named_stream(&self, path: &str, physical: &Path) -> bool {
        let is_automatic =
            slash_path::is_plain_name(path) && !file_names::variable_files(&[path]).is_empty();
        let is_named = self.flags.named_files().any(|named| named == path);
        (is_automatic || is_named) && disk::is_stream(physical)
    }

    fn read_stream(&self, path: &str, physical: &Path) -> Result<Vec<u8>, FileError> {
        if os::is_null_device(physical) {
            self.note_path(path, Seen::NullDevice);
            return Ok(Vec::new());
        }
        let bytes = self.shared.stream(physical)?;
        let mut reads = lock(&self.reads);
        reads.is_volatile = true;
        reads.streams.insert(path.to_owned(), bytes.clone());
        Ok(bytes.to_vec())
    }

    /// Resolves links as Go does: the result stays relative unless a link's target is absolute.
    pub fn resolve_links(&self, path: &str) -> Result<String, LimitExceeded> {
        let parts = |path: &str| path.split('/').rev().map(str::to_owned).collect::<Vec<_>>();
        let (start, rest) = slash_path::split_root(path);
        let mut resolved = slash_path::clean(start);
        let mut pending = parts(rest);
        let mut links = 0;
        while let Some(part) = pending.pop() {
            let next = slash_path::join(&resolved, &part);
            let target = slash_path::is_plain_name(&part).then(|| self.link_target(&next));
            let Some(target) = target.flatten() else {
                resolved = next;
                continue;
            };
            links += 1;
            limits::LINKS.check(links, path)?;
            let text = slash_path::from_native(&target);
            let (start, rest) = slash_path::split_root(&text);
            pending.extend(parts(rest));
            if !start.is_empty() {
                resolved = start.to_owned();
            }
        }
        Ok(resolved)
    }

    /// It is not noted: once the manifest names a folder, the engines never follow the link again.
    fn link_target(&self, path: &str) -> Option<PathBuf> {
        if let Some(Promise {
            content: ModuleContent::Linked(folder),
            ..
        }) = lock(&self.promised).get(path)
        {
            return Some(folder.clone());
        }
        self.location(path).link_target()
    }

    /// The names in the module folder `dir`, with the digests of the files that `flavor` reads.
    pub fn folder(&self, dir: &str, dialect: &Dialect) -> Arc<FolderListing> {
        let on_disk = self.root.on_disk(dir);
        let read = |location| Arc::new(FolderListing::read(&location, dialect));
        let is_own_copy = slash_path::below(dir, self.settings.data_dir.path()).is_some();
        let listing = match self.promised_at(dir) {
            Some(location) => read(location),
            None if is_own_copy => read(Location::Disk(on_disk)),
            None if self.retry > 0 => self.shared.folder_afresh(&on_disk, dialect),
            None => self.shared.folder(&on_disk, dialect),
        };
        self.note_folder(dir, &listing, None);
        listing
    }

    fn note_folder(&self, dir: &str, listing: &Arc<FolderListing>, parsed: Option<ParsedFolder>) {
        let read = FolderRead {
            listing: listing.clone(),
            parsed,
            presence: self.presence(dir),
        };
        let mut reads = lock(&self.reads);
        let earlier = reads.folders.get(dir).map(|earlier| &earlier.listing);
        let is_same_content = earlier
            .is_none_or(|earlier| Arc::ptr_eq(earlier, listing) || earlier.agrees_with(listing));
        reads.is_inconsistent |= !is_same_content;
        if read.parsed.is_some() || !reads.folders.contains_key(dir) {
            reads.folders.insert(dir.to_owned(), read);
        }
    }

    pub async fn parse(
        &self,
        cx: &Context,
        dir: &str,
        grammar: Grammar,
    ) -> Result<ParsedFolder, Problems> {
        let listing = self.folder(dir, grammar.dialect());
        if let Some(fault) = listing.fault.clone() {
            return Err(self.folder_problem(dir, fault));
        }
        let parse = Parse {
            grammar,
            files: listing.files.clone(),
            retry: self.retry,
            folder: Unkeyed(self.location(dir)),
            label: Unkeyed(self.root.label(dir)),
        };
        let summary = cx.ask(parse).await.inspect_err(|error| {
            lock(&self.reads).is_inconsistent |= matches!(error, QueryError::ChangedMeanwhile);
        })?;
        let parsed = ParsedFolder {
            listing: listing.clone(),
            summary,
        };
        self.note_folder(dir, &listing, Some(parsed.clone()));
        Ok(parsed)
    }

    fn folder_problem(&self, dir: &str, fault: FolderFault) -> Problems {
        let place = |name: &str| Place::file(&slash_path::join(dir, name));
        match fault {
            FolderFault::Missing => RootError::NoFolder(self.root.label(dir)).into(),
            FolderFault::DanglingLink(name) => {
                Problems::from(RootError::DanglingLink).at(|| place(&name))
            }
            FolderFault::Unreadable(Some(name), error) => Problems::from(error).at(|| place(&name)),
            FolderFault::Unreadable(None, error) => error.into(),
        }
    }
}

impl Files for Reader {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, FileError> {
        self.read_within(path, limits::CONFIG_FILE)
    }
}
