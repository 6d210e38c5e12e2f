//! What stops a root's plan, with where it was met and what was being done.

use std::fmt::Display;

use super::backend::BackendError;
use super::modules::ModuleError;
use super::providers::ProviderError;
use crate::config::ConfigError;
use crate::format::lock_file::LockFileError;
use crate::model::diagnostic::{Diagnose, Diagnostic, Place};
use crate::model::file_error::FileError;
use crate::model::limits::LimitExceeded;
use crate::model::module_source::ModuleSource;
use crate::model::provider::AddressError;
use crate::query::QueryError;
use crate::source::engine::EngineError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    LockFile(#[from] LockFileError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Root(#[from] RootError),
    #[error(transparent)]
    Module(#[from] ModuleError),
    #[error(transparent)]
    Provider(#[from] ProviderError),
    #[error(transparent)]
    Backend(#[from] BackendError),
    /// One of the findings that a module's summary carries, already in words.
    #[error(transparent)]
    Finding(Diagnostic),
}

impl Diagnose for PlanError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::Query(cause) => cause.diagnostic(),
            Self::File(cause) => cause.diagnostic(),
            Self::Limit(cause) => cause.diagnostic(),
            Self::Config(cause) => cause.diagnostic(),
            Self::LockFile(cause) => cause.diagnostic(),
            Self::Engine(cause) => cause.diagnostic(),
            Self::Address(cause) => cause.diagnostic(),
            Self::Root(cause) => cause.diagnostic(),
            Self::Module(cause) => cause.diagnostic(),
            Self::Provider(cause) => cause.diagnostic(),
            Self::Backend(cause) => cause.diagnostic(),
            Self::Finding(finding) => finding.clone(),
        }
    }
}

/// What is wrong with a root as a whole.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RootError {
    #[error("{0} does not exist.")]
    NoFolder(String),
    #[error("It is a link to nothing.")]
    DanglingLink,
    #[error("-from-module needs an empty folder, and this one holds {0}.")]
    NotEmpty(String),
    #[error("-migrate-state and -json are mutually exclusive.")]
    MigrationUnderJson,
    #[error("It would have to {}, but -lockfile=readonly was given.", .0.join(", "))]
    LockFileIsReadOnly(Vec<String>),
    #[error("Its files kept changing while this run worked on them.")]
    KeptChanging,
    #[error("Only {0} itself can install this root's modules.")]
    ModulesNeedEngine(String),
    #[error(
        "Only {0} itself can install this root's modules, and it would not follow the module lock."
    )]
    ModuleLockNeedsTfinit(String),
    #[error("It holds something that tfinit does not know, so only {0} can tell what it uses.")]
    UnknownParts(String),
}

impl Diagnose for RootError {
    fn diagnostic(&self) -> Diagnostic {
        let (summary, hint) = match self {
            Self::NoFolder(_) => ("Folder not found", "check the path"),
            Self::DanglingLink => ("Unreadable configuration file", "mend or remove the link"),
            Self::NotEmpty(_) => (
                "The folder is not empty",
                "drop the flag, or use a new folder",
            ),
            Self::MigrationUnderJson => (
                "Conflicting flags",
                "drop -json, or migrate without being asked by -force-copy",
            ),
            Self::LockFileIsReadOnly(_) => (
                "The lock file is read-only",
                "run without that flag, and commit the lock file",
            ),
            Self::ModulesNeedEngine(_) => (
                "The engine is too old for this command",
                "run `tfinit init`, which hands the root to the engine",
            ),
            Self::ModuleLockNeedsTfinit(_) => (
                "The module lock cannot be followed",
                "use an engine that tfinit knows, or do without a module lock in this root",
            ),
            Self::UnknownParts(_) => ("The engine is newer than tfinit", "update tfinit"),
            Self::KeptChanging => (
                "Another run changed this root",
                "run again when the others have ended",
            ),
        };
        Diagnostic::error(summary, self).hint(hint)
    }
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub cause: PlanError,
    place: Option<Place>,
    /// What was being done, for an error that many calls or roots may share.
    subject: Option<String>,
    /// The called module that it is about, named alike by every caller.
    module: Option<String>,
}

impl Problem {
    pub fn diagnostic(&self) -> Diagnostic {
        let mut diagnostic = self.cause.diagnostic();
        let of_module = self.module.as_ref();
        let cause = of_module.map(|module| format!("{module}: {}", diagnostic.cause()));
        if let Some(subject) = &self.subject {
            diagnostic = diagnostic.about(subject);
        }
        if let Some(cause) = cause {
            diagnostic = diagnostic.caused_by(cause);
        }
        match &self.place {
            Some(place) => diagnostic.at(place.clone()),
            None => diagnostic,
        }
    }

    fn has_place(&self) -> bool {
        match &self.cause {
            _ if self.place.is_some() => true,
            PlanError::Config(cause) => cause.has_place(),
            PlanError::Finding(finding) => finding.place.is_some(),
            _ => false,
        }
    }
}

/// Planning goes on beside a problem wherever it can, so that one run names them all.
#[derive(Clone, Debug, Default)]
pub struct Problems(Vec<Problem>);

impl<E: Into<PlanError>> From<E> for Problems {
    fn from(cause: E) -> Self {
        Self(vec![Problem {
            cause: cause.into(),
            place: None,
            subject: None,
            module: None,
        }])
    }
}

impl Problems {
    /// Gives every value, or else every problem.
    pub fn gather<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let (values, problems) = Self::partition(results);
        problems.into_result().map(|()| values)
    }

    pub fn partition<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> (Vec<T>, Self) {
        let mut values = Vec::new();
        let mut problems = Self::default();
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(more) => problems.append(more),
            }
        }
        (values, problems)
    }

    pub(super) fn of_findings(findings: impl IntoIterator<Item = Diagnostic>) -> Self {
        let problem = |finding| Problem {
            cause: PlanError::Finding(finding),
            place: None,
            subject: None,
            module: None,
        };
        Self(findings.into_iter().map(problem).collect())
    }

    pub fn append(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.0.iter()
    }

    pub fn into_result(self) -> Result<(), Self> {
        if self.is_empty() { Ok(()) } else { Err(self) }
    }

    /// Sets the place of those that have no closer one. Finding a place reads its file, so it is done only then.
    pub fn at(mut self, locate: impl Fn() -> Place) -> Self {
        for problem in self.0.iter_mut().filter(|problem| !problem.has_place()) {
            problem.place = Some(locate());
        }
        self
    }

    /// Makes equal problems with this module one cause, whatever its calls are named and wherever they are.
    pub(super) fn with_module(mut self, source: &ModuleSource) -> Self {
        for problem in &mut self.0 {
            problem.module.get_or_insert_with(|| {
                // Roots at different depths climb different numbers of folders.
                source.to_string().trim_start_matches(['.', '/']).to_owned()
            });
        }
        self
    }

    pub(super) fn about_call(self, key: &str, source: &ModuleSource) -> Self {
        self.about(format_args!("Module {key:?} from {source}"))
    }

    pub fn about(mut self, subject: impl Display) -> Self {
        for problem in &mut self.0 {
            problem.subject.get_or_insert_with(|| subject.to_string());
        }
        self
    }
}
