//! The backend stage, in the engines' order: settings, workspace, state.

use std::collections::BTreeSet;

use super::active::{Active, HTTP, LOCAL, has_remote_workspaces};
use super::address::StateAddress;
use super::configure::{Configured, configure};
use super::error::BackendError;
use super::local_state::{self, DEFAULT_WORKSPACE};
use super::planned::{BackendPlan, HandOver, Settled};
use super::request::BackendRequest;
use super::{scratch, workspaces};
use crate::format::state::{StateError, StateSummary};
use crate::model::diagnostic::Place;
use crate::model::provider::ProviderAddress;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::settings::BackendAccess;
use crate::plan::warning::Warning;
use crate::query::QueryError;

type Providers = BTreeSet<ProviderAddress>;

/// Gives the providers that the state names. `planned` may be filled even if this fails.
pub(in crate::plan) async fn plan(
    request: BackendRequest<'_>,
    planned: &mut BackendPlan,
    warnings: &mut Vec<Warning>,
) -> Result<Providers, Problems> {
    match settle(request, planned, warnings).await {
        Ok(Settled::Here(providers)) => Ok(providers),
        Ok(Settled::ByEngine(purpose)) => {
            *planned = BackendPlan {
                state: planned.state.take(),
                ..BackendPlan::default()
            };
            require_engine(request.inputs, purpose)
                .map_err(|problems| at_block(request, problems))?;
            planned.hand_over = Some(purpose);
            Ok(Providers::new())
        }
        Err(problems) => Err(at_block(request, problems)),
    }
}

/// Whatever the backend, the engine's `init` asks the registries for their providers.
pub(in crate::plan) fn require_engine(inputs: &Inputs, purpose: HandOver) -> Result<(), Problems> {
    inputs
        .cx
        .means()
        .retry
        .require_network("the engine's init")
        .map_err(|offline| {
            let why = format!("Only the engine can {}", purpose.purpose());
            Problems::from(QueryError::from(offline)).about(why)
        })?;
    inputs.engine.require_binary(purpose.purpose())?;
    Ok(())
}

fn at_block(request: BackendRequest<'_>, problems: Problems) -> Problems {
    match request.block_place() {
        Some(place) => problems.at(|| place.clone()),
        None => problems,
    }
}

async fn settle(
    request: BackendRequest<'_>,
    planned: &mut BackendPlan,
    warnings: &mut Vec<Warning>,
) -> Result<Settled<Providers>, Problems> {
    if request.inputs.flags().skips_backend && !request.inputs.dialect().reads_state_without_backend
    {
        return Ok(Settled::Here(Providers::new()));
    }
    let Configured { active, to_save } = match configure(request, warnings).await? {
        Settled::Here(configured) => configured,
        Settled::ByEngine(purpose) => return Ok(Settled::ByEngine(purpose)),
    };
    planned.state = StateAddress::of(&active, &request.scope.context.workspace);
    if request.access() == BackendAccess::Always && has_remote_workspaces(&active.kind) {
        return Ok(Settled::ByEngine(HandOver::CreateWorkspace));
    }
    let workspace = match workspaces::select(request, &active).await {
        Ok(Settled::Here(workspace)) => workspace,
        Ok(Settled::ByEngine(purpose)) => return Ok(Settled::ByEngine(purpose)),
        Err(problems) => {
            // The engines find that this backend has no workspaces only after they have saved it.
            planned.saved = to_save.filter(|_| active.kind == HTTP);
            return Err(problems);
        }
    };
    let state = read_state(request, &active, &workspace.name, warnings).await?;

    // From here on the backend is saved even if its state is refused, so that the engine's commands can repair that.
    planned.saved = to_save;
    planned.workspace = workspace.to_select;
    if active.kind == LOCAL && workspace.name != DEFAULT_WORKSPACE {
        planned.workspace_folder = Some(format!(
            "{}/{}",
            local_state::workspaces_dir(&active),
            workspace.name
        ));
    }
    let is_needed = !request.spare.is_empty() || request.access() == BackendAccess::Always;
    providers_in(state, request.spare, is_needed).map_err(|cause| {
        let problems = Problems::from(BackendError::State(cause));
        match active.kind.as_str() {
            LOCAL => problems.at(|| Place::file(&local_state::path(&active, &workspace.name))),
            _ => problems,
        }
    })
}

enum State {
    NotAsked,
    Encrypted,
    Read(Result<StateSummary, StateError>),
}

/// A remote state is read only if the lock file depends on it, or the user wants the backend checked.
async fn read_state(
    request: BackendRequest<'_>,
    active: &Active,
    workspace: &str,
    warnings: &mut Vec<Warning>,
) -> Result<State, Problems> {
    let inputs = request.inputs;
    if active.kind == LOCAL {
        return Ok(State::Read(local_state::read(
            inputs,
            &local_state::path(active, workspace),
        )?));
    }
    match request.access() {
        BackendAccess::Never | BackendAccess::WhenNeeded if request.spare.is_empty() => {
            return Ok(State::NotAsked);
        }
        BackendAccess::Never | BackendAccess::WhenNeeded => {}
        BackendAccess::Always if request.scope.module.encrypts_state => {
            return Ok(State::Encrypted);
        }
        BackendAccess::Always => {
            let pulled = pull_state(request, active, workspace).await;
            return pulled.map_err(|error| Problems::from(error).about(scratch::FOR_THE_CHECK));
        }
    }
    let obstacle = if request.access() == BackendAccess::Never {
        "This command asks no backend.".to_owned()
    } else if inputs.engine.binary.is_none() {
        "That takes the engine, which is not on PATH.".to_owned()
    } else if inputs.options().is_offline {
        "The network is off.".to_owned()
    } else {
        match state_for_spare_entries(request, active, workspace).await {
            Ok(state) => return Ok(state),
            Err(error) => error.to_string(),
        }
    };
    warnings.push(Warning::UnusedEntriesKept {
        providers: request.spare.iter().map(ProviderAddress::short).collect(),
        obstacle,
    });
    inputs.reader.note_volatile();
    Ok(State::NotAsked)
}

async fn state_for_spare_entries(
    request: BackendRequest<'_>,
    active: &Active,
    workspace: &str,
) -> Result<State, QueryError> {
    if !request.scope.module.encrypts_state {
        return pull_state(request, active, workspace).await;
    }
    // The engine's own init must read it, and that fails the root if the backend is out of reach.
    // Listing the workspaces shows that beforehand, for every backend that has any.
    if active.kind != HTTP {
        scratch::workspaces(request, active).await?;
    }
    Ok(State::Encrypted)
}

async fn pull_state(
    request: BackendRequest<'_>,
    active: &Active,
    workspace: &str,
) -> Result<State, QueryError> {
    match scratch::state(request, active, workspace).await {
        Ok(state) => Ok(State::Read(Ok(StateSummary::clone(&state)))),
        Err(QueryError::State(cause)) => Ok(State::Read(Err(cause))),
        Err(error) => Err(error),
    }
}

/// A state that was not read is taken to need every spare lock entry, so that none is lost.
fn providers_in(
    state: State,
    spare: &Providers,
    is_needed: bool,
) -> Result<Settled<Providers>, StateError> {
    match state {
        State::Read(Ok(state)) if !state.is_encrypted => Ok(Settled::Here(state.providers)),
        State::Read(Err(StateError::OldFormat(_) | StateError::UnknownFormat)) => {
            Ok(Settled::ByEngine(HandOver::ReadStateFormat))
        }
        State::Read(Err(cause)) => Err(cause),
        State::Read(Ok(_)) | State::Encrypted if is_needed => {
            Ok(Settled::ByEngine(HandOver::ReadEncryptedState))
        }
        State::Read(Ok(_)) | State::Encrypted | State::NotAsked => Ok(Settled::Here(spare.clone())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_of_another_format_is_never_taken_for_an_empty_one() {
        for cause in [StateError::OldFormat(3), StateError::UnknownFormat] {
            let settled = providers_in(State::Read(Err(cause)), &Providers::new(), false);
            assert!(matches!(
                settled,
                Ok(Settled::ByEngine(HandOver::ReadStateFormat))
            ));
        }
    }

    #[test]
    fn an_encrypted_state_goes_to_the_engine_only_if_the_result_depends_on_it() {
        assert!(matches!(
            providers_in(State::Encrypted, &Providers::new(), false),
            Ok(Settled::Here(_))
        ));
        assert!(matches!(
            providers_in(State::Encrypted, &Providers::new(), true),
            Ok(Settled::ByEngine(_))
        ));
    }
}
