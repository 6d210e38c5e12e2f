//! Whether a call fits the module that it calls.

use std::collections::HashSet;

use super::module::{Call, Module};
use super::scope::ModuleScope;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::engine::Dialect;

/// Every way in which the call `name` of `parent` misfits `child`.
pub fn check(parent: &ModuleScope, name: &str, call: &Call, child: &Module) -> Vec<Diagnostic> {
    let dialect = parent.context.dialect;
    let mut faults = Vec::new();
    if dialect.checks_variable_names {
        faults.extend(argument_faults(call, child, dialect));
    }
    faults.extend(missing_aliases(call, child));
    faults.extend(provider_mismatches(parent, call, child));
    if child.imports && !dialect.imports_in_children {
        faults.push(CallFault::Import {
            product: dialect.product,
        });
    }

    let placed = |fault: CallFault| {
        let place = match &fault {
            CallFault::UndeclaredArgument(argument) => {
                parent.locate(call.arguments[argument], &[argument])
            }
            CallFault::ProviderMismatch { .. } => parent.locate(call.site, &["providers"]),
            _ => parent.locate(call.site, &[]),
        };
        CallError {
            call: name.to_owned(),
            fault,
        }
        .diagnostic()
        .at(place)
    };
    faults.into_iter().map(placed).collect()
}

#[derive(Debug, thiserror::Error)]
#[error("The module called as {call:?} {fault}.")]
struct CallError {
    call: String,
    fault: CallFault,
}

#[derive(Debug, thiserror::Error)]
enum CallFault {
    #[error("declares no variable {0:?}")]
    UndeclaredArgument(String),
    #[error("needs a value for {0:?}")]
    MissingArgument(String),
    #[error("expects a configuration for {0}")]
    MissingAlias(String),
    #[error("expects {expected} as {inner}, but {outer} is {passed}")]
    ProviderMismatch {
        inner: String,
        expected: String,
        outer: String,
        passed: String,
    },
    #[error("has an import block, which {product} allows only in a root")]
    Import { product: &'static str },
}

impl Diagnose for CallError {
    fn diagnostic(&self) -> Diagnostic {
        let (summary, hint) = match self.fault {
            CallFault::UndeclaredArgument(_) => (
                "Unsupported argument",
                "remove the argument, or check the module's version",
            ),
            CallFault::MissingArgument(_) => {
                ("Missing required argument", "add the argument to the call")
            }
            CallFault::MissingAlias(_) => (
                "Missing provider configuration",
                "pass it in the call's providers argument",
            ),
            CallFault::ProviderMismatch { .. } => (
                "Provider type mismatch",
                "give both names the same source in required_providers",
            ),
            CallFault::Import { .. } => ("Invalid import", "move the import block to the root"),
        };
        Diagnostic::error(summary, self)
            .hint(hint)
            .caused_by(&self.fault)
    }
}

fn argument_faults(call: &Call, child: &Module, dialect: &Dialect) -> Vec<CallFault> {
    let mut faults = Vec::new();
    for argument in call.arguments.keys() {
        if !child.variables.contains_key(argument) {
            faults.push(CallFault::UndeclaredArgument(argument.clone()));
        }
    }
    for (name, variable) in &child.variables {
        let is_demanded = dialect.demands_every_argument || variable.is_const == Some(true);
        if is_demanded && variable.default.is_none() && !call.arguments.contains_key(name) {
            faults.push(CallFault::MissingArgument(name.clone()));
        }
    }
    faults
}

fn missing_aliases(call: &Call, child: &Module) -> Vec<CallFault> {
    let passed: HashSet<_> = call
        .passed_providers
        .iter()
        .map(|(inner, _)| inner)
        .collect();
    let missing = child
        .expected_aliases
        .iter()
        .filter(|alias| !passed.contains(alias));
    missing.cloned().map(CallFault::MissingAlias).collect()
}

fn provider_mismatches(parent: &ModuleScope, call: &Call, child: &Module) -> Vec<CallFault> {
    let address = |module: &Module, configuration: &str| {
        let local_name = configuration.split('.').next()?;
        module
            .provider_named(local_name, parent.context.dialect)
            .ok()
    };
    let mut faults = Vec::new();
    for (inner, outer) in &call.passed_providers {
        if let Some(expected) = address(child, inner)
            && child.requirements.contains_key(&expected)
            && let Some(passed) = address(&parent.module, outer)
            && passed != expected
        {
            faults.push(CallFault::ProviderMismatch {
                inner: inner.clone(),
                expected: expected.short(),
                outer: outer.clone(),
                passed: passed.short(),
            });
        }
    }
    faults
}
