//! From the backend block, its flags and the saved backend to the backend that later commands will use.

use std::io::IsTerminal;

use super::active::{Active, CLOUD, HTTP};
use super::compare::{Comparison, Hashed, compare};
use super::error::{BackendError, Difference};
use super::local_state::{self, Stranded};
use super::planned::{HandOver, Settled};
use super::request::BackendRequest;
use super::scratch;
use crate::config::backend::{Schema, is_known_type};
use crate::config::backend_block::{self, Settings};
use crate::config::eval::EvalError;
use crate::config::module::Site;
use crate::format::saved_backend::SavedBackend;
use crate::model::value::Value;
use crate::plan::problem::Problems;
use crate::plan::settings::BackendAccess;
use crate::plan::warning::Warning;

pub(super) struct Configured {
    pub active: Active,
    /// `None` if the saved backend is right as it is.
    pub to_save: Option<SavedBackend>,
}

type Outcome = Result<Settled<Configured>, Problems>;

fn unchanged(active: Active) -> Outcome {
    Ok(Settled::Here(Configured {
        active,
        to_save: None,
    }))
}

pub(super) async fn configure(request: BackendRequest<'_>, warnings: &mut Vec<Warning>) -> Outcome {
    let flags = request.inputs.flags();
    let saved = request.saved()?;
    if let Some((kind, _)) = &request.scope.module.backend
        && (!flags.skips_backend || request.inputs.dialect().checks_unused_backend_type)
    {
        check_type(request, kind)?;
    }
    if flags.skips_backend {
        if let Some(saved) = &saved {
            check_type(request, &saved.kind)?;
        }
        return unchanged(
            saved.map_or_else(Active::default_local, |saved| request.activate(&saved)),
        );
    }
    let saved = saved.filter(|_| !flags.reconfigures);
    if let Some((kind, site)) = &request.scope.module.backend {
        return match read_block(request, kind, *site, warnings)? {
            Settled::Here(block) => configure_block(request, block, saved, warnings).await,
            Settled::ByEngine(purpose) => Ok(Settled::ByEngine(purpose)),
        };
    }
    if !flags.backend_config.is_empty() {
        warnings.push(Warning::NoBackendBlock);
    }
    match saved {
        None => unchanged(Active::default_local()),
        Some(saved) => migrate(
            request,
            saved.kind == CLOUD,
            Difference::BlockGone(saved.kind),
        ),
    }
}

fn check_type(request: BackendRequest<'_>, kind: &str) -> Result<(), BackendError> {
    let inputs = request.inputs;
    if is_known_type(kind, request.is_tofu()) {
        return Ok(());
    }
    Err(BackendError::UnknownType {
        product: inputs.dialect().product,
        kind: kind.to_owned(),
    })
}

fn read_block(
    request: BackendRequest<'_>,
    kind: &str,
    site: Site,
    warnings: &mut Vec<Warning>,
) -> Result<Settled<Active>, Problems> {
    let flags = request.inputs.flags();
    if kind == CLOUD
        && (!flags.backend_config.is_empty() || flags.reconfigures || flags.migrates_state)
    {
        return Err(BackendError::FlagForCloud.into());
    }
    let schema = request.schema(kind);
    match backend_block::read(request.scope, site)? {
        Ok(block) if schema.is_none() && (block.has_unknown_blocks || kind == CLOUD) => {
            Ok(Settled::ByEngine(HandOver::SaveBackend))
        }
        Ok(block) => Ok(Settled::Here(Active {
            kind: kind.to_owned(),
            settings: convert(schema, block.settings)?,
        })),
        Err(EvalError::Unsupported(name)) if request.inputs.engine.binary.is_some() => {
            warnings.push(Warning::BackendLeftToEngine(name.to_string()));
            Ok(Settled::ByEngine(HandOver::EvaluateBlock))
        }
        Err(error) => Err(request.scope.explain("backend block", &error).into()),
    }
}

fn with_flags(request: BackendRequest<'_>, block: &Active) -> Result<Active, Problems> {
    let schema = request.schema(&block.kind);
    let flags = &request.inputs.flags().backend_config;
    let mut merged = block.settings.clone();
    merged.extend(backend_block::overrides(flags, schema, request.scope)?);
    Ok(Active {
        kind: block.kind.clone(),
        settings: convert(schema, merged)?,
    })
}

/// The block with its flags, whatever backend is saved. `None` if there is none, or tfinit cannot evaluate it.
pub(super) fn declared(request: BackendRequest<'_>) -> Option<Active> {
    let (kind, site) = request.scope.module.backend.as_ref()?;
    match read_block(request, kind, *site, &mut Vec::new()).ok()? {
        Settled::Here(block) => with_flags(request, &block).ok(),
        Settled::ByEngine(_) => None,
    }
}

async fn configure_block(
    request: BackendRequest<'_>,
    block: Active,
    saved: Option<SavedBackend>,
    warnings: &mut Vec<Warning>,
) -> Outcome {
    let inputs = request.inputs;
    let schema = request.schema(&block.kind);
    let flags = &inputs.flags().backend_config;
    let active = with_flags(request, &block)?;

    let earlier = saved.map(|saved| (request.activate(&saved), saved.hash));
    let earlier = earlier.as_ref().map(|(backend, hash)| Hashed {
        backend,
        hash: *hash,
    });
    let hash = hash_of(request, &block, &active, earlier).await?;
    if let Some(earlier) = earlier {
        match compare(
            earlier,
            Hashed {
                backend: &active,
                hash,
            },
            !flags.is_empty(),
        ) {
            Comparison::Keep => return unchanged(earlier.backend.clone()),
            Comparison::Save => {}
            Comparison::Changed(difference) => {
                return migrate(
                    request,
                    earlier.backend.kind == CLOUD || active.kind == CLOUD,
                    difference,
                );
            }
        }
    } else {
        let may_migrate = request.may_prompt() || inputs.flags().migrates_state;
        match local_state::stranded_by(inputs, &active)? {
            Stranded::Nothing => {}
            Stranded::Content if !may_migrate => {
                return Err(BackendError::LocalStateInTheWay.into());
            }
            Stranded::Content | Stranded::Unknown => {
                return Ok(Settled::ByEngine(HandOver::MigrateState));
            }
        }
    }

    let can_ask =
        || request.may_prompt() && inputs.engine.binary.is_some() && std::io::stdin().is_terminal();
    let mut missing = missing_setting(request, schema, &active);
    if let Some(name) = missing.take_if(|name| may_come_later(request, &active, name)) {
        warnings.push(Warning::PartialBackend(name));
    }
    match missing {
        Some(_) if can_ask() => Ok(Settled::ByEngine(HandOver::AskForSetting)),
        Some(name) => Err(BackendError::MissingSetting {
            kind: active.kind,
            name,
        }
        .into()),
        None => Ok(Settled::Here(Configured {
            to_save: Some(active.to_saved(schema, hash)),
            active,
        })),
    }
}

/// Without a table only the engine knows the hash. It adds that itself to a file that has the block's own values.
async fn hash_of(
    request: BackendRequest<'_>,
    block: &Active,
    active: &Active,
    earlier: Option<Hashed<'_>>,
) -> Result<Option<u64>, Problems> {
    if let Some(schema) = request.schema(&block.kind) {
        return Ok(Some(schema.hash(&block.kind, &block.settings).into()));
    }
    let earlier = earlier.filter(|earlier| earlier.backend.kind == block.kind);
    let may_have_changed = earlier
        .is_some_and(|earlier| earlier.hash.is_some() && !earlier.backend.has_values_of(active));
    if may_have_changed || !request.inputs.flags().backend_config.is_empty() {
        return Ok(Some(scratch::block_hash(request, block).await?));
    }
    Ok(earlier.and_then(|earlier| earlier.hash))
}

fn migrate(request: BackendRequest<'_>, involves_cloud: bool, difference: Difference) -> Outcome {
    if request.inputs.flags().migrates_state || (involves_cloud && request.may_prompt()) {
        return Ok(Settled::ByEngine(HandOver::MigrateState));
    }
    Err(BackendError::Changed {
        difference,
        involves_cloud,
    }
    .into())
}

/// A command that asks no backend may run where its settings are not known. Once it has been given some, it is taken
/// to have all but those that a variable can supply.
fn may_come_later(request: BackendRequest<'_>, active: &Active, name: &str) -> bool {
    let schema = request.schema(&active.kind);
    let is_required = schema.is_some_and(|schema| schema.missing(&active.settings).contains(&name));
    request.access() == BackendAccess::Never
        && (request.inputs.flags().backend_config.is_empty() || !is_required)
}

fn missing_setting(
    request: BackendRequest<'_>,
    schema: Option<&Schema>,
    active: &Active,
) -> Option<&'static str> {
    if let Some(name) = schema.and_then(|schema| schema.missing(&active.settings).first().copied())
    {
        return Some(name);
    }
    let (name, variables): (_, &[&str]) = match active.kind.as_str() {
        HTTP => ("address", &["TF_HTTP_ADDRESS"]),
        "s3" => ("region", &["AWS_REGION", "AWS_DEFAULT_REGION"]),
        CLOUD => ("organization", &["TF_CLOUD_ORGANIZATION"]),
        _ => return None,
    };
    let is_in_environment = || {
        variables
            .iter()
            .any(|variable| request.inputs.reader.variable(variable).is_some())
    };
    (active.text(name).is_none() && !is_in_environment()).then_some(name)
}

fn convert(schema: Option<&Schema>, mut settings: Settings) -> Result<Settings, BackendError> {
    match schema {
        Some(schema) => Ok(schema.convert(settings)?),
        None => {
            settings.retain(|_, value| *value != Value::Null);
            Ok(settings)
        }
    }
}
