//! The host that `localterraform.com` stands for: that of the root's `cloud` block or `remote` backend.

use std::collections::BTreeSet;

use super::active::{Active, CLOUD, DEFAULT_CLOUD_HOST, has_remote_workspaces};
use super::request::BackendRequest;
use crate::config::backend_block;
use crate::config::scope::ModuleScope;
use crate::model::host::Host;
use crate::plan::inputs::Inputs;

/// A fault in the block is for the backend stage to report.
pub(in crate::plan) fn host_behind_alias(inputs: &Inputs, scope: &ModuleScope) -> Option<Host> {
    let (kind, site) = scope
        .module
        .backend
        .as_ref()
        .filter(|(kind, _)| has_remote_workspaces(kind))?;
    let request = BackendRequest {
        inputs,
        scope,
        spare: &BTreeSet::new(),
    };
    let mut settings = backend_block::read(scope, *site).ok()?.ok()?.settings;
    let flags = &inputs.flags().backend_config;
    settings.extend(backend_block::overrides(flags, request.schema(kind), scope).ok()?);
    let written = Active {
        kind: kind.clone(),
        settings,
    }
    .text("hostname");
    let named = written.or_else(|| match kind.as_str() {
        CLOUD => inputs.reader.variable("TF_CLOUD_HOSTNAME"),
        // Values from earlier flags are kept.
        _ if flags.is_empty() && !inputs.flags().reconfigures => {
            let saved = request.saved().ok()?.filter(|saved| saved.kind == *kind)?;
            request.activate(&saved).text("hostname")
        }
        _ => None,
    });
    Host::parse(named.as_deref().unwrap_or(DEFAULT_CLOUD_HOST)).ok()
}
