//! What can be wrong in a module's files.

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::provider::{AddressError, ProviderAddress};
use crate::model::version_error::VersionError;

const NAME_RULE: &str =
    "must be in lower case: letters and digits, with single dashes between them";

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("{product} knows no {what} {name:?} here.")]
    Unknown {
        product: &'static str,
        what: &'static str,
        name: String,
    },
    #[error("A release build has no experiments.")]
    Experiments,
    #[error("The only edition is {0}, which is written without quotes.")]
    Edition(&'static str),
    #[error("A {block} block takes {count}.")]
    LabelCount { block: String, count: usize },
    #[error("{0:?} must start with a letter or `_`, and hold only letters, digits, `_` and `-`.")]
    InvalidName(String),
    #[error("{0:?} is reserved and cannot name a variable.")]
    ReservedName(String),
    #[error("The {0} is declared twice.")]
    Duplicate(String),
    #[error("No ordinary file declares the {0}.")]
    NothingToOverride(String),
    #[error("A {0} block cannot stand in an override file.")]
    BlockInOverride(String),
    #[error("depends_on cannot be overridden.")]
    DependsOnInOverride,
    #[error("count and for_each exclude each other.")]
    CountAndForEach,
    #[error("A const variable cannot be sensitive or ephemeral.")]
    SecretConst,
    #[error("A type is written without quotes.")]
    QuotedType,
    #[error("Every module call needs a source argument.")]
    CallWithoutSource,
    #[error("It must map provider names to provider names.")]
    PassedProviders,
    #[error("Every output needs a value argument.")]
    OutputWithoutValue,
    #[error("Every import needs a `to` argument.")]
    ImportWithoutTarget,
    #[error("An import names another provider than its {0}.")]
    ImportProvider(String),
    #[error("{0}.")]
    Constraint(#[from] ConstraintFault),
    #[error("An entry is written as NAME = {{ ... }}.")]
    RequirementAsBlock,
    #[error("In the entry {name:?}, {cause}.")]
    Requirement { name: String, cause: EntryFault },
    #[error(
        "{0} is required, but the only built-in provider is \"terraform\", and it has no versions."
    )]
    BuiltIn(ProviderAddress),
    #[error("{0:?} {NAME_RULE}.")]
    ProviderName(String),
    #[error("The name of a block's provider is invalid: {0}.")]
    ImpliedProviderName(AddressError),
    #[error("It must be NAME or NAME.ALIAS.")]
    ProviderReference,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ConstraintFault {
    #[error("the version constraint must be a constant string")]
    NotConstant,
    #[error("a constraint on the engine cannot name a prerelease")]
    Prerelease,
    #[error(transparent)]
    Malformed(#[from] VersionError),
}

/// What is wrong with one entry of `required_providers`.
#[derive(Debug, thiserror::Error)]
pub(super) enum EntryFault {
    #[error("the name {NAME_RULE}")]
    Name,
    #[error("the {0} must be a constant string")]
    NotConstant(&'static str),
    #[error("the source {written:?} is invalid: {cause}")]
    Source {
        written: String,
        cause: AddressError,
    },
    #[error("configuration_aliases must be a list of {0}.ALIAS")]
    Aliases(String),
    #[error("{0:?} is none of source, version and configuration_aliases")]
    UnknownKey(String),
    #[error(transparent)]
    Constraint(#[from] ConstraintFault),
    #[error(transparent)]
    ImpliedAddress(#[from] AddressError),
}

impl Fault {
    fn summary(&self) -> &'static str {
        match self {
            Self::Unknown { .. } | Self::Experiments | Self::Edition(_) => {
                "Unsupported configuration"
            }
            Self::LabelCount { .. } => "Wrong number of labels",
            Self::InvalidName(_) | Self::ReservedName(_) => "Invalid name",
            Self::Duplicate(_) => "Duplicate declaration",
            Self::NothingToOverride(_) => "Nothing to override",
            Self::BlockInOverride(_) | Self::DependsOnInOverride => "Invalid override",
            Self::CountAndForEach | Self::SecretConst => "Conflicting arguments",
            Self::QuotedType => "Invalid type constraint",
            Self::CallWithoutSource => "Missing module source",
            Self::PassedProviders => "Invalid providers argument",
            Self::OutputWithoutValue => "Missing output value",
            Self::ImportWithoutTarget => "Missing import target",
            Self::ImportProvider(_) => "Invalid import provider",
            Self::Constraint(_) => "Invalid version constraint",
            Self::RequirementAsBlock | Self::Requirement { .. } | Self::BuiltIn(_) => {
                "Invalid provider requirement"
            }
            Self::ProviderName(_) | Self::ImpliedProviderName(_) => "Invalid provider name",
            Self::ProviderReference => "Invalid provider reference",
        }
    }

    fn hint(&self) -> &'static str {
        match self {
            Self::Duplicate(_) => "rename or remove one of the two",
            Self::NothingToOverride(_) => "declare it in an ordinary file, or remove the override",
            Self::ImportProvider(_) => "set the provider on the resource, not on the import",
            Self::BuiltIn(_) => "remove the entry or its version",
            Self::ImpliedProviderName(_) => {
                "correct the block's type, or give it a provider argument"
            }
            _ => "correct the configuration there",
        }
    }
}

impl Diagnose for Fault {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(self.summary(), self).hint(self.hint())
    }
}
