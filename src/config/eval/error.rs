//! Why an expression has no value.

/// The text may name keys and files, but never quotes a value.
#[derive(Clone, Debug, thiserror::Error)]
pub enum EvalError {
    /// The engine would refuse it too.
    #[error("{0}")]
    Invalid(String),
    #[error("var.{name} {fault}")]
    Variable { name: String, fault: VariableFault },
    /// It depends on something that is not known during init, which the text names.
    #[error("{0} is not known during init")]
    Unknown(String),
    /// The engine may accept it. The text is a function's name, or a few words for a feature or a limit.
    #[error("tfinit does not implement {0}")]
    Unsupported(String),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum VariableFault {
    #[error("is not declared")]
    Undeclared,
    #[error("has no value")]
    Unset,
}

pub(super) type Result<T, E = EvalError> = std::result::Result<T, E>;

pub(super) fn invalid(reason: impl Into<String>) -> EvalError {
    EvalError::Invalid(reason.into())
}

pub(super) fn unsupported(feature: impl Into<String>) -> EvalError {
    EvalError::Unsupported(feature.into())
}
