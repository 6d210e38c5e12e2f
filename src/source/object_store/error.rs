//! Why a bucket gave no package.

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::FileError;
use crate::model::secret_url::SecretUrl;
use crate::source::child::ChildError;
use crate::source::http::{HttpError, invalid_reply};
use crate::store::error::PackageError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    S3,
    Gcs,
}

impl Service {
    fn address_form(self) -> &'static str {
        match self {
            Self::S3 => "s3::https://HOST/BUCKET/KEY",
            Self::Gcs => "gcs::https://www.googleapis.com/storage/v1/BUCKET/KEY",
        }
    }

    fn credentials_hint(self) -> &'static str {
        match self {
            Self::S3 => {
                "tfinit takes S3 credentials from the source's query, AWS_ACCESS_KEY_ID and its \
                 kin, the profile in AWS's shared files, and `aws configure export-credentials`, \
                 which covers SSO, containers and instance profiles if the AWS CLI is installed"
            }
            Self::Gcs => {
                "tfinit takes Google credentials from GOOGLE_OAUTH_ACCESS_TOKEN, and from \
                 `gcloud auth application-default print-access-token`, which covers key files \
                 and workload identity if gcloud is installed"
            }
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ObjectStoreError {
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    Package(#[from] PackageError),
    #[error("The address must have the form {}.", .0.address_form())]
    InvalidAddress(Service),
    #[error(transparent)]
    Aws(#[from] AwsError),
    #[error("{cause}")]
    NotAuthorised { service: Service, cause: HttpError },
    #[error("The reply of {url} cannot be used: it is no list of objects.")]
    InvalidListing { url: SecretUrl },
    #[error("The bucket has no object below {prefix}.")]
    EmptyPrefix { prefix: String },
}

impl ObjectStoreError {
    /// Singles out a refusal of the credentials, whose hint depends on the service.
    pub(super) fn at(self, service: Service) -> Self {
        match self {
            Self::Http(cause) if cause.is_unauthorised() => Self::NotAuthorised { service, cause },
            other => other,
        }
    }
}

impl Diagnose for ObjectStoreError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::Http(cause) => cause.diagnostic(),
            Self::Package(cause) => cause.diagnostic(),
            Self::InvalidAddress(_) => {
                Diagnostic::error("Invalid module source", self).hint("correct the module's source")
            }
            Self::Aws(cause) => cause.diagnostic(),
            Self::NotAuthorised { service, cause } => {
                cause.diagnostic().hint(service.credentials_hint())
            }
            Self::InvalidListing { .. } => invalid_reply(self),
            Self::EmptyPrefix { .. } => {
                Diagnostic::error("Module not found", self).hint("check the module's source")
            }
        }
    }
}

/// Why AWS's settings gave no way to reach a bucket.
#[derive(Clone, Debug, thiserror::Error)]
pub enum AwsError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Child(#[from] ChildError),
    #[error("None of the supported sources has any.")]
    NoCredentials,
    #[error("There is no profile {0:?}.")]
    NoProfile(String),
    #[error("The source_profile of {0:?} leads in a circle.")]
    CircleOfProfiles(String),
    #[error("The CA bundle {0} holds no certificate.")]
    EmptyCaBundle(String),
    #[error("The role of the profile {0:?} needs an MFA code, which init cannot ask for.")]
    NeedsMfa(String),
    #[error("The credential_process of the profile {profile:?} gave none. {stderr}")]
    ProcessFailed { profile: String, stderr: String },
    #[error("{url} gave none for the role {arn}: it answered {answer}.")]
    RoleRefused {
        arn: String,
        url: SecretUrl,
        answer: String,
    },
}

impl Diagnose for AwsError {
    fn diagnostic(&self) -> Diagnostic {
        let lacking = |hint| Diagnostic::error("No S3 credentials", self).hint(hint);
        match self {
            Self::File(cause) => cause.diagnostic(),
            Self::Child(cause) => cause.diagnostic(),
            Self::NoProfile(_) | Self::CircleOfProfiles(_) | Self::EmptyCaBundle(_) => {
                Diagnostic::error("Invalid AWS settings", self)
                    .hint("check the AWS_* variables, ~/.aws/config and ~/.aws/credentials")
            }
            Self::NoCredentials => lacking(Service::S3.credentials_hint()),
            Self::NeedsMfa(_) => {
                lacking("export a session first, as with `aws configure export-credentials`")
            }
            Self::ProcessFailed { .. } => {
                lacking("run that command by hand, and log in if it asks")
            }
            Self::RoleRefused { .. } => {
                lacking("check the role's trust policy, and the credentials that assume it")
            }
        }
    }
}
