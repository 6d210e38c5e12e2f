//! A sparse copy that a call keeps, and the package that can fill it up.

use super::call::Wanted;
use super::error::ModuleError;
use super::fetch::route;
use super::fetch_locked::origin;
use super::repair::fetch_as_recorded;
use crate::config::Files;
use crate::format::manifest::ModuleRecord;
use crate::format::module_lock::LockedModule;
use crate::format::sparse_marker::{self, SparseMarker};
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::modules::{ModuleContent, StoredPackage};

pub(super) struct SparseCopy {
    wanted: Wanted,
    record: ModuleRecord,
    locked: Option<LockedModule>,
    pub marker: SparseMarker,
}

/// How much of its package a call's folder holds.
pub(super) enum Completeness {
    Whole,
    Sparse(Box<SparseCopy>),
    /// Its marker is damaged, so it cannot be told what it lacks.
    Unknown,
}

impl Completeness {
    pub fn of(
        inputs: &Inputs,
        wanted: &Wanted,
        record: &ModuleRecord,
        locked: Option<&LockedModule>,
    ) -> Result<Self, Problems> {
        let path = slash_path::join(&inputs.data_dir().module(&wanted.key), sparse_marker::NAME);
        let Some(bytes) = inputs.reader.read(&path)? else {
            return Ok(Self::Whole);
        };
        Ok(match SparseMarker::decode(&bytes) {
            None => Self::Unknown,
            Some(marker) if marker.is_of(record) => Self::Sparse(Box::new(SparseCopy {
                wanted: wanted.clone(),
                record: record.clone(),
                locked: locked.cloned(),
                marker,
            })),
            Some(_) => Self::Whole,
        })
    }
}

impl SparseCopy {
    /// The very package that the copy was made from, whatever its source leads to by now.
    pub async fn package(&self, inputs: &Inputs) -> Result<ModuleContent, Problems> {
        let marker = &self.marker;
        if let Ok(content) = inputs.cx.ask(StoredPackage(marker.package)).await {
            return Ok(content);
        }
        let is_the_same = |content: &ModuleContent| {
            let has_id = content
                .package()
                .is_some_and(|found| found.id == marker.package);
            has_id || (marker.commit.is_some() && content.commit() == marker.commit)
        };
        let checked = self.fetch(inputs).await.and_then(|content| {
            let same = Some(content).filter(is_the_same);
            Ok(same.ok_or(ModuleError::SparseSourceChanged)?)
        });
        checked.map_err(|problems| problems.about_call(&self.wanted.key, &self.wanted.source))
    }

    async fn fetch(&self, inputs: &Inputs) -> Result<ModuleContent, Problems> {
        let Self {
            wanted,
            record,
            locked,
            marker,
        } = self;
        if let (Some(commit), None) = (&marker.commit, locked) {
            let route = route(inputs, &wanted.key).await;
            if let Some(origin) = origin(inputs, &wanted.source, record.version.as_ref(), &route) {
                return Ok(origin.at_commit(&inputs.cx, &route, commit).await?);
            }
        }
        fetch_as_recorded(inputs, wanted, record, locked.as_ref()).await
    }
}
