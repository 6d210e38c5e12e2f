//! Why a root's values, expressions or test files cannot be used.

use super::eval::EvalError;
use crate::format::syntax_error::InvalidFile;
use crate::model::diagnostic::{Diagnose, Diagnostic, Place};
use crate::model::engine::Dialect;
use crate::model::file_error::FileError;
use crate::model::version_error::VersionError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Syntax(#[from] InvalidFile),
    #[error("{fault}")]
    InFile {
        fault: Box<ConfigFault>,
        place: Box<Place>,
    },
    /// The fault is in a flag or a variable of the environment, or its place is the caller's to give.
    #[error("{0}")]
    Unplaced(Box<ConfigFault>),
}

/// No fault holds a value: variables and backend settings may be secrets.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ConfigFault {
    #[error("It no longer holds what was read a moment ago.")]
    ChangedMeanwhile,
    #[error("The {subject} is needed during init: {cause}.")]
    Unevaluable {
        subject: String,
        cause: EvalError,
        dialect: &'static Dialect,
    },
    #[error("{variable:?} fails its validation. {message}")]
    FailedValidation { variable: String, message: String },
    #[error("-var sets {0:?}, which the root does not declare.")]
    UndeclaredVariable(String),
    #[error("What was given for {0:?} is not a constant value.")]
    ValueNotConstant(String),
    #[error("The value of {0:?} refers to something, or calls a function.")]
    ValueHasReference(String),
    #[error("The {purpose} file {path} does not exist.")]
    MissingFile { purpose: &'static str, path: String },
    #[error("A {purpose} file holds only NAME = VALUE.")]
    UnexpectedBlock { purpose: &'static str },
    #[error("The value of {0:?} is not a constant.")]
    BackendValueNotConstant(String),
    #[error("The backend has no setting named {0:?}.")]
    UnknownBackendSetting(String),
    #[error("The {0} must be a constant string.")]
    TestArgumentNotConstant(&'static str),
    #[error("This module block needs a source.")]
    TestModuleWithoutSource,
    #[error("The run {0:?} has a second module.")]
    SecondTestModule(String),
    #[error("A run block needs one label that is a valid name.")]
    InvalidRunName,
    #[error("{0}.")]
    TestProviderConstraint(VersionError),
    #[error("A provider's version cannot be set in a test file.")]
    TestProviderVersion,
}

impl ConfigError {
    pub fn has_place(&self) -> bool {
        matches!(self, Self::Syntax(_) | Self::InFile { .. })
    }

    /// Sets the place, unless a closer one is already known.
    pub fn at(self, place: Place) -> Self {
        match self {
            Self::Unplaced(fault) => (*fault).at(place),
            placed => placed,
        }
    }

    pub fn changed_meanwhile(path: &str) -> Self {
        ConfigFault::ChangedMeanwhile.at(Place::file(path))
    }
}

impl From<ConfigFault> for ConfigError {
    fn from(fault: ConfigFault) -> Self {
        Self::Unplaced(Box::new(fault))
    }
}

impl Diagnose for ConfigError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::File(cause) => cause.diagnostic(),
            Self::Syntax(cause) => cause.diagnostic(),
            Self::InFile { fault, place } => fault.diagnostic().at((**place).clone()),
            Self::Unplaced(fault) => fault.diagnostic(),
        }
    }
}

impl ConfigFault {
    pub fn at(self, place: Place) -> ConfigError {
        ConfigError::InFile {
            fault: Box::new(self),
            place: Box::new(place),
        }
    }
}

impl Diagnose for ConfigFault {
    fn diagnostic(&self) -> Diagnostic {
        const INVALID_VALUE: &str = "Invalid value for variable";
        let (summary, hint) = match self {
            Self::Unevaluable { cause, dialect, .. } => {
                let hint = way_to_evaluate(cause, dialect);
                return Diagnostic::error("Expression cannot be evaluated", self).hint(hint);
            }
            Self::ChangedMeanwhile => ("A file changed during the run", "run the command again"),
            Self::FailedValidation { .. } => (INVALID_VALUE, "give the variable another value"),
            Self::UndeclaredVariable(_) => (
                "Value for undeclared variable",
                "declare the variable, or drop the flag",
            ),
            Self::ValueNotConstant(_) => (
                INVALID_VALUE,
                r#"write it in HCL syntax, such as ["a", "b"] or "text""#,
            ),
            Self::ValueHasReference(_) => (
                INVALID_VALUE,
                "a variables file holds constants only; put text in quotes",
            ),
            Self::MissingFile { .. } => ("File not found", "give its path relative to the root"),
            Self::UnexpectedBlock { .. } => ("Unexpected block", "write it as NAME = { ... }"),
            Self::BackendValueNotConstant(_) | Self::UnknownBackendSetting(_) => (
                "Invalid -backend-config",
                "check the name and the value against the backend's manual",
            ),
            Self::TestArgumentNotConstant(_)
            | Self::TestModuleWithoutSource
            | Self::SecondTestModule(_)
            | Self::InvalidRunName
            | Self::TestProviderConstraint(_)
            | Self::TestProviderVersion => ("Invalid test file", "correct the test there"),
        };
        Diagnostic::error(summary, self).hint(hint)
    }
}

fn way_to_evaluate(cause: &EvalError, dialect: &Dialect) -> String {
    let hint = match cause {
        EvalError::Unsupported(_) => {
            let engine = dialect.command;
            return format!("write it without that, or run `{engine} init` in this root");
        }
        EvalError::Unknown(_) if dialect.evaluates_early => {
            "use only literals, locals and variables that are neither sensitive nor `const = false`"
        }
        EvalError::Unknown(_) => "use only literals, locals and variables with `const = true`",
        EvalError::Invalid(_) | EvalError::Variable { .. } => {
            "correct the expression, or give the variable a value with -var"
        }
    };
    hint.to_owned()
}
