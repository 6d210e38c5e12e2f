//! Finds AWS credentials in the engines' order.
//!
//! Keys, roles, web identities and `credential_process` are handled here. Single sign-on and the
//! credentials of a container or an instance are left to the AWS CLI.

use std::path::Path;

use serde_json::Value;

use super::endpoint::Endpoint;
use super::ini::Section;
use super::settings::Settings;
use super::signer::Keys;
use super::sts::Role;
use crate::model::file_error::IoContext;
use crate::os;
use crate::source::child::Children;
use crate::source::credentials::Logins;
use crate::source::http::Http;
use crate::source::object_store::bucket::ask_program;
use crate::source::object_store::error::{AwsError, ObjectStoreError};

/// A longer chain of `source_profile` is taken for a circle.
const LONGEST_CHAIN: usize = 32;

pub(super) enum Credentials {
    Keys(Keys),
    /// A role, with the credentials that may assume it.
    Role(Role, Box<Credentials>),
    /// A role, with an OpenID token.
    WebIdentity(Role, String),
}

impl Credentials {
    /// It makes no request of its own.
    pub fn find(
        settings: &Settings<'_>,
        region: &str,
        logins: &Logins,
        children: &Children,
    ) -> Result<Self, AwsError> {
        let search = Search {
            settings,
            region,
            logins,
            children,
        };
        if settings.named_profile.is_none()
            && let Some(credentials) = search.in_variables()?
        {
            return Ok(credentials);
        }
        match settings.chosen_profile() {
            Some(name) => search.in_profile(name, 0),
            None if settings.profile("default").is_some() => search.in_profile("default", 0),
            None => search.through_cli(None),
        }
    }

    pub fn obtain(&self, http: &Http) -> Result<Keys, ObjectStoreError> {
        match self {
            Self::Keys(keys) => Ok(keys.clone()),
            Self::Role(role, source) => role.assume_with_keys(http, source.obtain(http)?),
            Self::WebIdentity(role, token) => role.assume_with_token(http, token),
        }
    }
}

struct Search<'a> {
    settings: &'a Settings<'a>,
    region: &'a str,
    logins: &'a Logins,
    children: &'a Children,
}

impl Search<'_> {
    fn keys_in_variables(&self) -> Option<Credentials> {
        let environment = self.settings.environment;
        let keys = Keys::of(
            environment.first(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"]),
            environment.first(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"]),
            environment.get("AWS_SESSION_TOKEN"),
        );
        keys.map(Credentials::Keys)
    }

    fn in_variables(&self) -> Result<Option<Credentials>, AwsError> {
        if let Some(keys) = self.keys_in_variables() {
            return Ok(Some(keys));
        }
        let variable = |name| self.settings.environment.get(name);
        let token_file = variable("AWS_WEB_IDENTITY_TOKEN_FILE");
        let Some((token_file, arn)) = token_file.zip(variable("AWS_ROLE_ARN")) else {
            return Ok(None);
        };
        let role = Role {
            session_name: variable("AWS_ROLE_SESSION_NAME").map(str::to_owned),
            ..self.role(arn, &Section::new())?
        };
        web_identity(role, token_file).map(Some)
    }

    /// `depth` counts the profiles that have led here by `source_profile`.
    fn in_profile(&self, name: &str, depth: usize) -> Result<Credentials, AwsError> {
        if depth > LONGEST_CHAIN {
            return Err(AwsError::CircleOfProfiles(name.to_owned()));
        }
        let profile = self.settings.profile(name);
        let profile = profile.ok_or_else(|| AwsError::NoProfile(name.to_owned()))?;
        let setting = |name| profile.get(name).map(String::as_str);
        let own_keys = Keys::of(
            setting("aws_access_key_id"),
            setting("aws_secret_access_key"),
            setting("aws_session_token"),
        );
        let own_keys = own_keys.map(Credentials::Keys);
        let role = setting("role_arn").map(|arn| self.role(arn, profile));
        let source_profile = setting("source_profile").filter(|source| *source != name);

        let source = match (own_keys, source_profile) {
            // A source profile gives its keys, and not the role that it names for itself.
            (Some(keys), _) if depth > 0 => return Ok(keys),
            (_, Some(source)) => Some(self.in_profile(source, depth + 1)?),
            (Some(keys), None) => Some(keys),
            _ if setting("credential_source") == Some("Environment") => self.keys_in_variables(),
            _ => {
                let process = setting("credential_process");
                process
                    .map(|line| self.through_process(name, line))
                    .transpose()?
            }
        };
        match (
            role.transpose()?,
            source,
            setting("web_identity_token_file"),
        ) {
            (Some(_), Some(_), _) if profile.contains_key("mfa_serial") => {
                Err(AwsError::NeedsMfa(name.to_owned()))
            }
            (Some(role), Some(source), _) => Ok(Credentials::Role(role, Box::new(source))),
            (Some(role), None, Some(token_file)) => web_identity(role, token_file),
            (None, Some(source), _) => Ok(source),
            (_, None, _) => self.through_cli(Some(name)),
        }
    }

    fn role(&self, arn: &str, profile: &Section) -> Result<Role, AwsError> {
        Ok(Role {
            sts: Endpoint::of_sts(self.settings, self.region)?,
            arn: arn.to_owned(),
            session_name: profile.get("role_session_name").cloned(),
            external_id: profile.get("external_id").cloned(),
            duration_seconds: profile.get("duration_seconds").cloned(),
        })
    }

    fn through_process(&self, profile: &str, line: &str) -> Result<Credentials, AwsError> {
        let silence = self.logins.helper_silence();
        let reason = format!("the credential_process of the AWS profile {profile} may ask");
        let output = self
            .children
            .run_or_ask(|| os::shell(line), silence, reason)?;
        let keys = printed_keys(&output.stdout).filter(|_| output.succeeded);
        keys.ok_or_else(|| AwsError::ProcessFailed {
            profile: profile.to_owned(),
            stderr: output.stderr,
        })
    }

    fn through_cli(&self, profile: Option<&str>) -> Result<Credentials, AwsError> {
        let option = profile.map(|profile| format!("--profile={profile}"));
        let mut arguments = vec!["configure", "export-credentials"];
        arguments.extend(option.as_deref());
        ask_program(self.logins, self.children, "aws", &arguments)
            .and_then(|text| printed_keys(text.as_bytes()))
            .ok_or(AwsError::NoCredentials)
    }
}

fn web_identity(role: Role, token_file: &str) -> Result<Credentials, AwsError> {
    let token = std::fs::read_to_string(token_file).context("read", Path::new(token_file))?;
    Ok(Credentials::WebIdentity(role, token.trim().to_owned()))
}

fn printed_keys(stdout: &[u8]) -> Option<Credentials> {
    let printed: Value = serde_json::from_slice(stdout).ok()?;
    let names = ["AccessKeyId", "SecretAccessKey", "SessionToken"];
    let [id, secret, token] = names.map(|name| printed[name].as_str());
    Keys::of(id, secret, token).map(Credentials::Keys)
}
