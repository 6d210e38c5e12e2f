//! What becomes of a root whose engine is older or newer than those that tfinit knows.

use super::backend::{self, BackendError, HandOver};
use super::inputs::Inputs;
use super::modules::ModuleError;
use super::problem::{PlanError, Problem, Problems, RootError};
use super::root_plan::RootPlan;
use super::settings::{BackendAccess, Upgrade};
use super::warning::Warning;
use crate::config::{ConfigError, ConfigFault, Files};
use crate::format::module_lock;
use crate::format::saved_backend::SavedBackendError;
use crate::format::state::StateError;
use crate::model::diagnostic::Severity;
use crate::model::engine::Age;
use crate::query::{ModuleFetchError, QueryError};
use crate::source::engine::Engine;

pub(super) fn notice(engine: &Engine) -> Option<Warning> {
    (engine.age() == Age::Newer).then(|| Warning::NewerEngine {
        engine: engine.to_string(),
        known: engine.dialect().known_range(),
    })
}

/// An unknown part may change which providers are needed or where they come from, so none is chosen for such a root.
pub(super) fn has_unknown_parts(inputs: &Inputs, plan: &RootPlan) -> bool {
    let is_in_modules = plan
        .modules
        .iter()
        .any(|planned| planned.module.has_unknown_parts);
    is_in_modules || (inputs.engine.age() == Age::Newer && inputs.cli().has_unknown_method)
}

/// Hands the root over, if its engine must finish it. A problem that the engine could not do better with stays.
pub(super) fn hand_over_the_rest(inputs: &Inputs, plan: &mut RootPlan, has_whole_tree: bool) {
    let is_in_doubt = !plan.problems.is_empty() || has_unknown_parts(inputs, plan);
    let purpose = match inputs.engine.age() {
        _ if !plan
            .problems
            .iter()
            .all(|problem| may_suit_another_release(&problem.cause)) =>
        {
            return;
        }
        Age::Older => HandOver::OlderEngine,
        Age::Newer if is_in_doubt => HandOver::UnknownParts,
        Age::Newer | Age::Known => return,
    };
    if let Err(obstacle) = obstacle(inputs, purpose, has_whole_tree) {
        plan.problems.append(obstacle);
        plan.backend.hand_over = None;
        plan.is_whole = false;
        plan.lock_file.wanted = None;
        return;
    }
    plan.backend.hand_over = Some(purpose);
    let doubts = std::mem::take(&mut plan.problems);
    // No engine will run, so nothing else would tell of them.
    if matches!(inputs.options().backend_access, BackendAccess::Never) {
        plan.warnings.extend(doubts.iter().map(left_to_engine));
    }
    if plan.is_whole {
        return;
    }
    if !has_whole_tree && inputs.reader.settings.project.locks_modules {
        plan.warnings.push(Warning::NotPassedToEngine(
            "The project file's `lock-modules`",
        ));
    }
    if matches!(inputs.options().upgrade, Upgrade::Only(_)) {
        plan.warnings
            .push(Warning::NotPassedToEngine("-upgrade=ADDRESS"));
    }
    if !inputs.reader.settings.project.platforms.is_empty() {
        plan.warnings
            .push(Warning::NotPassedToEngine("The project file's `platforms`"));
    }
}

fn obstacle(inputs: &Inputs, purpose: HandOver, has_whole_tree: bool) -> Result<(), Problems> {
    if !has_whole_tree && inputs.reader.read(module_lock::NAME)?.is_some() {
        return Err(RootError::ModuleLockNeedsTfinit(inputs.engine.to_string()).into());
    }
    match inputs.options().backend_access {
        BackendAccess::Never => Ok(()),
        _ => backend::require_engine(inputs, purpose),
    }
}

fn left_to_engine(problem: &Problem) -> Warning {
    let mut diagnostic = problem.diagnostic();
    diagnostic.severity = Severity::Warning;
    Warning::Finding(
        diagnostic.hint("this release of the engine may accept it; its own init decides"),
    )
}

/// Whether the problem is tfinit's verdict on the language or on a format, which differ from release to release.
///
/// A missing file, a failed download, a wrong hash and tfinit's own files would be no better under any engine.
fn may_suit_another_release(cause: &PlanError) -> bool {
    match cause {
        PlanError::Finding(_) | PlanError::LockFile(_) | PlanError::Address(_) => true,
        PlanError::Config(ConfigError::InFile { fault, .. } | ConfigError::Unplaced(fault)) => {
            !matches!(
                **fault,
                ConfigFault::ChangedMeanwhile | ConfigFault::MissingFile { .. }
            )
        }
        PlanError::Config(cause) => matches!(cause, ConfigError::Syntax(_)),
        PlanError::Module(cause) => matches!(
            cause,
            ModuleError::InvalidSource { .. }
                | ModuleError::InvalidConstraints { .. }
                | ModuleError::InvalidManifest(_)
                | ModuleError::VersionWithoutRegistry(_)
                | ModuleError::RemoteTestModule
                | ModuleError::Repeated { .. }
        ),
        PlanError::Query(QueryError::Module(cause)) => matches!(
            cause,
            ModuleFetchError::UnknownGetter(_) | ModuleFetchError::EngineWithoutOci
        ),
        PlanError::Backend(cause) => matches!(
            cause,
            BackendError::UnknownType { .. }
                | BackendError::Setting(_)
                | BackendError::MissingSetting { .. }
                | BackendError::Saved(SavedBackendError::UnknownFormat(_))
                | BackendError::State(StateError::UnknownFormat | StateError::InvalidProvider(_))
        ),
        _ => false,
    }
}
