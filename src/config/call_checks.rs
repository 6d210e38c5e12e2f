//! Whether a call fits the module that it calls.

use super::module::{Call, Module};
use super::scope::ModuleScope;
use crate::model::diagnostic::Diagnostic;

pub fn check(parent: &ModuleScope, name: &str, call: &Call, child: &Module) -> Vec<Diagnostic> {
    let dialect = parent.context.dialect;
    let mut errors = Vec::new();
    let mut report = |summary, detail: String, hint: &str, site, argument: &[&str]| {
        errors.push(
            Diagnostic::error(summary, detail)
                .at(parent.locate(site, argument))
                .hint(hint),
        );
    };
    if dialect.checks_variable_names {
        for (argument, site) in call
            .arguments
            .iter()
            .filter(|(argument, _)| !child.variables.contains_key(*argument))
        {
            let detail =
                format!("The module called as {name:?} declares no variable {argument:?}.");
            report(
                "Unsupported argument",
                detail,
                "remove the argument, or check the module's version",
                *site,
                &[argument],
            );
        }
        for (variable, _) in child.variables.iter().filter(|(name, variable)| {
            variable.default.is_none() && !call.arguments.contains_key(*name)
        }) {
            let detail = format!("The module called as {name:?} needs a value for {variable:?}.");
            report(
                "Missing required argument",
                detail,
                "add the argument to the call",
                call.site,
                &[],
            );
        }
    }
    for alias in child.expected_aliases.iter().filter(|alias| {
        call.passed_providers
            .iter()
            .all(|(inner, _)| inner != *alias)
    }) {
        let detail = format!("The module called as {name:?} expects a configuration for {alias}.");
        report(
            "Missing provider configuration",
            detail,
            "pass it in the call's providers argument",
            call.site,
            &[],
        );
    }
    for (inner, outer) in &call.passed_providers {
        let local_name =
            |reference: &str| reference.split('.').next().unwrap_or_default().to_owned();
        if let Ok(expected) = child.provider_named(&local_name(inner), dialect)
            && child.requirements.contains_key(&expected)
            && let Ok(passed) = parent.module.provider_named(&local_name(outer), dialect)
            && passed != expected
        {
            let detail = format!(
                "The module called as {name:?} expects {} as {inner}, but {outer} is {}.",
                expected.short(),
                passed.short()
            );
            report(
                "Provider type mismatch",
                detail,
                "give both names the same source in required_providers",
                call.site,
                &["providers"],
            );
        }
    }
    if child.imports && !dialect.imports_in_children {
        let detail = format!(
            "The module called as {name:?} has an import block, which {} allows only in a root.",
            dialect.product
        );
        report(
            "Invalid import",
            detail,
            "move the import block to the root",
            call.site,
            &[],
        );
    }
    errors
}
