//! The root's own module, with its variables' values, its workspace and its tests.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::error::ModuleError;
use super::request::ModulePolicy;
use super::test_files;
use crate::config::expression::Deferred;
use crate::config::reuse::Reuse;
use crate::config::root_values::{self, ValueSource};
use crate::config::scope::{Caller, ModuleScope, RootContext};
use crate::config::test_file::TestFile;
use crate::config::{Files, file_names};
use crate::model::diagnostic::Diagnostic;
use crate::model::slash_path;
use crate::plan::engine::Inquiry;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::reader::ParsedFolder;
use crate::plan::settings::Variable;
use crate::plan::warning::Warning;

pub(in crate::plan) struct RootModule {
    pub scope: Arc<ModuleScope>,
    pub(super) tests: Result<Vec<TestFile>, Problems>,
}

impl RootModule {
    /// `None` for a folder without configuration.
    pub fn read(
        inputs: &Inputs,
        folder: &ParsedFolder,
        policy: ModulePolicy,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Self>, Problems> {
        let module = &folder.summary.module;
        let tests = test_files::read(inputs, &folder.names(), warnings);
        let has_tests = !tests.as_ref().is_ok_and(Vec::is_empty);
        if module.files.is_empty() && !(has_tests && inputs.dialect().tests_alone_are_configuration)
        {
            return Ok(None);
        }

        let context = Arc::new(RootContext {
            files: inputs.reader.clone(),
            dialect: inputs.dialect(),
            absolute_dir: slash_path::from_native(&inputs.reader.root.path),
            workspace: workspace(inputs)?,
            depth: 0.into(),
            located: 0.into(),
            reuse: Reuse::default(),
        });
        let scope =
            |caller| ModuleScope::new(module.clone(), ".".to_owned(), context.clone(), caller);
        let values = match policy {
            ModulePolicy::RepositoryOnly => values(inputs, folder, warnings).unwrap_or_default(),
            _ => {
                // The module's own errors come first: with those, what its variables are is in doubt.
                let without_values = scope(Caller::Root(BTreeMap::new()));
                let problems = check(inputs, &without_values, warnings);
                let tests_too = |mut problems: Problems| {
                    problems.append(tests.as_ref().err().cloned().unwrap_or_default());
                    problems
                };
                problems
                    .and_then(|()| values(inputs, folder, warnings))
                    .map_err(tests_too)?
            }
        };
        Ok(Some(Self {
            scope: scope(Caller::Root(values)),
            tests,
        }))
    }
}

/// Any module's own errors. A version mismatch hides the others, which it may well have caused.
pub(super) fn check(
    inputs: &Inputs,
    scope: &ModuleScope,
    warnings: &mut Vec<Warning>,
) -> Result<(), Problems> {
    let product = inputs.dialect().product;
    let version = inputs.engine.release();
    for (constraints, site) in &scope.module.required_versions {
        if inputs.engine.version.is_none() {
            warnings.push(Warning::VersionUnchecked(format!("{product} {version}")));
        } else if inputs.inquiry == Inquiry::Version && !constraints.admits(&version) {
            let error = ModuleError::EngineVersion {
                constraints: constraints.clone(),
                product,
                version: version.into(),
            };
            // The site is a `terraform` or a `language` block, and names that it lacks are passed over.
            let setting = ["required_version", "compatible_with", "opentofu"];
            return Err(Problems::from(error).at(|| scope.locate(*site, &setting)));
        }
    }
    for (address, requirement) in &scope.module.requirements {
        let entry = ["required_providers", &requirement.local_name];
        inputs
            .engine
            .check_namespace(&address.namespace)
            .map_err(|error| Problems::from(error).at(|| scope.locate(requirement.site, &entry)))?;
    }
    let findings = scope
        .module
        .diagnostics
        .iter()
        .map(|finding| finding.clone().within(&scope.dir));
    let (errors, others): (Vec<_>, Vec<_>) = findings.partition(Diagnostic::is_error);
    warnings.extend(others.into_iter().map(Warning::Finding));
    Problems::of_findings(errors).into_result()
}

fn values(
    inputs: &Inputs,
    folder: &ParsedFolder,
    warnings: &mut Vec<Warning>,
) -> Result<BTreeMap<String, Deferred>, Problems> {
    if !inputs.dialect().reads_variables() {
        return Ok(BTreeMap::new());
    }
    let variables = inputs
        .reader
        .variables(Variable::Prefixed("TF_VAR_".to_owned()));
    let from_environment = variables
        .into_iter()
        .map(|(name, text)| ValueSource::Environment { name, text });
    let files = file_names::variable_files(&folder.names());
    let from_files = files
        .into_iter()
        .map(|name| ValueSource::File(name.to_owned()));
    let sources = from_environment
        .chain(from_files)
        .chain(inputs.flags().values.iter().cloned());

    let mut findings = Vec::new();
    let values = root_values::collect(
        sources,
        &folder.summary.module,
        &*inputs.reader,
        inputs.dialect(),
        &mut findings,
    );
    warnings.extend(findings.into_iter().map(Warning::Finding));
    Ok(values?)
}

fn workspace(inputs: &Inputs) -> Result<String, Problems> {
    let name = match inputs.reader.variable("TF_WORKSPACE") {
        Some(name) => name,
        None => {
            let selected = inputs
                .reader
                .read(&inputs.data_dir().selected_workspace())?;
            String::from_utf8_lossy(&selected.unwrap_or_default())
                .trim()
                .to_owned()
        }
    };
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "-_.~$&+:=@".contains(character);
    match name.as_str() {
        "" => Ok("default".to_owned()),
        _ if name.chars().all(is_allowed) && slash_path::is_plain_name(&name) => Ok(name),
        _ => Err(ModuleError::InvalidWorkspaceName(name).into()),
    }
}
