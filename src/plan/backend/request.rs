//! What the backend stage works from.

use std::collections::BTreeSet;

use super::active::{Active, CLOUD};
use super::error::BackendError;
use crate::config::Files;
use crate::config::backend::Schema;
use crate::config::scope::ModuleScope;
use crate::format::saved_backend::SavedBackend;
use crate::model::diagnostic::Place;
use crate::model::engine::Flavor;
use crate::model::provider::ProviderAddress;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::settings::BackendAccess;

#[derive(Clone, Copy)]
pub(in crate::plan) struct BackendRequest<'a> {
    pub inputs: &'a Inputs,
    pub scope: &'a ModuleScope,
    /// The lock entries that the configuration does not need. Only the state can say whether they may go.
    pub spare: &'a BTreeSet<ProviderAddress>,
}

impl BackendRequest<'_> {
    pub(super) fn is_tofu(&self) -> bool {
        self.inputs.engine.flavor == Flavor::OpenTofu
    }

    /// `None` for a type of backend that tfinit has no table for.
    pub(super) fn schema(&self, kind: &str) -> Option<&'static Schema> {
        Schema::find(kind, self.is_tofu(), self.inputs.engine.series())
    }

    pub(super) fn may_prompt(&self) -> bool {
        !self.inputs.options().forbids_input
    }

    pub(super) fn access(&self) -> BackendAccess {
        self.inputs.options().backend_access
    }

    /// The line itself is left out, as it could hold a secret.
    pub(super) fn block_place(&self) -> Option<Place> {
        let (kind, site) = self.scope.module.backend.as_ref()?;
        let block = if kind == CLOUD { CLOUD } else { "backend" };
        Some(self.scope.locate(*site, &[block]).without_snippet())
    }

    pub(super) fn saved(&self) -> Result<Option<SavedBackend>, Problems> {
        let path = self.inputs.data_dir().saved_backend();
        let bytes = self.inputs.reader.read(&path)?.unwrap_or_default();
        SavedBackend::parse(&bytes, self.inputs.dialect())
            .map_err(|cause| Problems::from(BackendError::Saved(cause)).at(|| Place::file(&path)))
    }

    pub(super) fn activate(&self, saved: &SavedBackend) -> Active {
        Active::of_saved(saved, self.schema(&saved.kind))
    }
}
