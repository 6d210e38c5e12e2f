//! The configuration files of one folder, by name and digest.

use std::collections::HashMap;
use std::sync::Arc;

use crate::config::file_names;
use crate::model::digest::Digest;
use crate::model::engine::Dialect;
use crate::model::file_error::FileError;
use crate::model::limits;
use crate::query::parse::Summary;
use crate::store::location::Location;
use crate::store::observation::{Names, Observation, Seen};

pub struct FolderListing {
    /// All that an engine might read here, test and variable files included.
    pub names: Vec<String>,
    /// The module's files, in the order they apply.
    pub(super) files: Arc<[(String, Digest)]>,
    /// Relative to the folder. They cover a failure too, so that one which another run caused can be told.
    pub observations: Vec<Observation>,
    pub(super) fault: Option<FolderFault>,
}

#[derive(Clone)]
pub(super) enum FolderFault {
    Missing,
    DanglingLink(String),
    Unreadable(Option<String>, FileError),
}

#[derive(Clone)]
pub struct ParsedFolder {
    pub listing: Arc<FolderListing>,
    pub summary: Summary,
}

impl FolderListing {
    pub(super) fn read(location: &Location, dialect: &Dialect) -> Self {
        let mut listing = Self {
            names: Vec::new(),
            files: Arc::default(),
            observations: Vec::new(),
            fault: None,
        };
        listing.fault = listing.fill(location, dialect).err();
        listing
    }

    /// The two may have been read for different engines, so only files that both have are compared.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let digests: HashMap<_, _> = other
            .files
            .iter()
            .map(|(name, digest)| (name, digest))
            .collect();
        let agrees = |(name, digest): &(String, Digest)| {
            digests.get(name).is_none_or(|other| *other == digest)
        };
        self.names == other.names && self.files.iter().all(agrees)
    }

    fn fill(&mut self, location: &Location, dialect: &Dialect) -> Result<(), FolderFault> {
        let listed = location.list(Names::Configuration);
        let listed = listed.map_err(|error| FolderFault::Unreadable(None, error))?;
        self.observations.push(Observation::new(".", listed.seen));
        self.names = listed.names.ok_or(FolderFault::Missing)?;

        let names: Vec<_> = self.names.iter().map(String::as_str).collect();
        let mut files = Vec::new();
        for name in file_names::module_files(&names, dialect) {
            let found = location.join(name).fingerprint(limits::CONFIG_FILE);
            let found =
                found.map_err(|error| FolderFault::Unreadable(Some(name.to_owned()), error))?;
            let Some((stat, digest)) = found else {
                self.observations.push(Observation::new(name, Seen::Absent));
                return Err(FolderFault::DanglingLink(name.to_owned()));
            };
            self.observations
                .push(Observation::new(name, Seen::File(stat, digest)));
            files.push((name.to_owned(), digest));
        }
        self.files = files.into();
        Ok(())
    }
}

impl ParsedFolder {
    pub fn names(&self) -> Vec<&str> {
        self.listing.names.iter().map(String::as_str).collect()
    }

    /// Covers the names of the test and variable files, and of those that only the other engine reads.
    pub fn digest_of_other_names(&self) -> Digest {
        let is_other = |name: &&String| !self.summary.module.files.contains(name);
        Digest::of_value(
            &self
                .listing
                .names
                .iter()
                .filter(is_other)
                .collect::<Vec<_>>(),
        )
    }
}
