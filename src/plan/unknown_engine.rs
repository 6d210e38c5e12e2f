//! What becomes of a root whose engine is older or newer than those that tfinit knows.

use super::backend::{self, BackendError, HandOver};
use super::inputs::Inputs;
use super::problem::{PlanError, Problems, RootError};
use super::root_plan::RootPlan;
use super::settings::{BackendAccess, Upgrade};
use super::warning::Warning;
use crate::config::backend::SettingError;
use crate::config::eval::EvalError;
use crate::config::{ConfigError, ConfigFault, Files};
use crate::format::module_lock;
use crate::model::engine::Age;
use crate::query::{ModuleFetchError, QueryError};
use crate::source::engine::Engine;

pub(super) fn notice(engine: &Engine) -> Option<Warning> {
    (engine.age() == Age::Newer).then(|| Warning::NewerEngine {
        engine: engine.to_string(),
        known: engine.dialect().known_range(),
    })
}

/// An unknown part may change which providers are needed, so none is chosen for such a tree.
pub(super) fn has_unknown_parts(plan: &RootPlan) -> bool {
    plan.modules
        .iter()
        .any(|planned| planned.module.has_unknown_parts)
}

/// Hands the root over, if its engine must finish it. A problem that the engine could not do better with stays.
pub(super) fn hand_over_the_rest(inputs: &Inputs, plan: &mut RootPlan, has_whole_tree: bool) {
    let are_all = |may_suit: fn(&PlanError) -> bool| {
        plan.problems.iter().all(|problem| may_suit(&problem.cause))
    };
    let is_in_doubt = !plan.problems.is_empty() || has_unknown_parts(plan);
    let purpose = match inputs.engine.age() {
        Age::Older if are_all(may_suit_older_engine) => HandOver::OlderEngine,
        Age::Newer if is_in_doubt && are_all(may_suit_newer_engine) => HandOver::UnknownParts,
        _ => return,
    };
    plan.problems = obstacle(inputs, purpose, has_whole_tree)
        .err()
        .unwrap_or_default();
    plan.backend.hand_over = plan.problems.is_empty().then_some(purpose);
    if !plan.problems.is_empty() {
        plan.is_whole = false;
        plan.lock_file.wanted = None;
        return;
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

/// Older releases had another language, with experiments and forms that were later removed.
fn may_suit_older_engine(cause: &PlanError) -> bool {
    matches!(
        cause,
        PlanError::Finding(_) | PlanError::Config(_) | PlanError::LockFile(_)
    )
}

fn may_suit_newer_engine(cause: &PlanError) -> bool {
    match cause {
        PlanError::Config(ConfigError::InFile { fault, .. } | ConfigError::Unplaced(fault)) => {
            matches!(
                **fault,
                ConfigFault::Unevaluable {
                    cause: EvalError::Unsupported(_),
                    ..
                } | ConfigFault::UnknownBackendSetting(_)
            )
        }
        PlanError::Query(QueryError::Module(ModuleFetchError::UnknownGetter(_)))
        | PlanError::Backend(
            BackendError::UnknownType { .. } | BackendError::Setting(SettingError::Unknown(_)),
        ) => true,
        _ => false,
    }
}
