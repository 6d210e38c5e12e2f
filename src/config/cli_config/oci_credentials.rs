//! The `oci_credentials` and `oci_default_credentials` blocks.

use std::path::{Path, PathBuf};

use crate::format::json::Json;
use crate::model::oci_address::{OciAddressError, OciScope};

#[derive(Clone, Default)]
pub struct OciCredentials {
    /// In the order in which they were written.
    pub blocks: Vec<(OciScope, OciLogin)>,
    pub defaults: Option<OciDefaults>,
}

/// It has no `Debug`, so that it cannot reach a message.
#[derive(Clone)]
pub enum OciLogin {
    Password {
        user: String,
        password: String,
    },
    /// The block also has a refresh token, which OpenTofu never uses.
    AccessToken(String),
    /// The `NAME` of the program `docker-credential-NAME`.
    Helper(String),
}

#[derive(Clone, Default)]
pub struct OciDefaults {
    /// For any host.
    pub helper: Option<String>,
    /// `None` stands for the usual places. It is empty if discovery is off.
    pub docker_files: Option<Vec<PathBuf>>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum OciBlockFault {
    #[error("its label is no HOST[/PATH]: {0}")]
    Label(#[from] OciAddressError),
    #[error("an earlier one is for the same repositories")]
    Repeated,
    #[error("{0} has the wrong type")]
    WrongType(&'static str),
    #[error(
        "it needs exactly one of username with password, access_token with refresh_token, and docker_credentials_helper"
    )]
    NotOneLogin,
    #[error("a helper serves a whole host, so the label can have no path")]
    HelperWithPath,
    #[error("a helper is a name, not a path")]
    HelperName,
    #[error("docker_style_config_files needs discover_ambient_credentials to be on")]
    FilesWithoutDiscovery,
}

impl OciCredentials {
    pub(super) fn add_block(&mut self, label: &str, body: &Json<'_>) -> Result<(), OciBlockFault> {
        let scope = OciScope::parse(label)?;
        let password = (text(body, "username")?, text(body, "password")?);
        let tokens = (text(body, "access_token")?, text(body, "refresh_token")?);
        let login = match (password, tokens, helper(body)?) {
            ((Some(user), Some(password)), (None, None), None) => {
                OciLogin::Password { user, password }
            }
            ((None, None), (Some(token), Some(_)), None) => OciLogin::AccessToken(token),
            ((None, None), (None, None), Some(name)) => match scope.is_whole_host() {
                true => OciLogin::Helper(name),
                false => return Err(OciBlockFault::HelperWithPath),
            },
            _ => return Err(OciBlockFault::NotOneLogin),
        };
        if self.blocks.iter().any(|(earlier, _)| *earlier == scope) {
            return Err(OciBlockFault::Repeated);
        }
        self.blocks.push((scope, login));
        Ok(())
    }

    /// `file` is the one that holds the block.
    pub(super) fn set_defaults(
        &mut self,
        body: &Json<'_>,
        file: &Path,
    ) -> Result<(), OciBlockFault> {
        const DISCOVER: &str = "discover_ambient_credentials";
        const FILES: &str = "docker_style_config_files";
        if self.defaults.is_some() {
            return Err(OciBlockFault::Repeated);
        }
        let discovers = match body.get(DISCOVER) {
            None => true,
            Some(Json::Bool(is_on)) => *is_on,
            Some(_) => return Err(OciBlockFault::WrongType(DISCOVER)),
        };
        let named = body.texts(FILES).ok_or(OciBlockFault::WrongType(FILES))?;
        let folder = file.parent().unwrap_or(file);
        let docker_files = match (discovers, body.get(FILES)) {
            (true, None) => None,
            (true, Some(_)) => Some(named.iter().map(|name| folder.join(name)).collect()),
            (false, None) => Some(Vec::new()),
            (false, Some(_)) => return Err(OciBlockFault::FilesWithoutDiscovery),
        };
        self.defaults = Some(OciDefaults {
            helper: helper(body)?,
            docker_files,
        });
        Ok(())
    }
}

/// With a separator, the program would be looked for from the current folder, and not on `PATH`.
pub fn is_helper_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['/', '\\'])
}

fn helper(body: &Json<'_>) -> Result<Option<String>, OciBlockFault> {
    match text(body, "docker_credentials_helper")? {
        Some(name) if !is_helper_name(&name) => Err(OciBlockFault::HelperName),
        name => Ok(name),
    }
}

fn text(body: &Json<'_>, name: &'static str) -> Result<Option<String>, OciBlockFault> {
    match body.get(name) {
        None => Ok(None),
        Some(Json::String(text)) => Ok(Some(text.to_string())),
        Some(_) => Err(OciBlockFault::WrongType(name)),
    }
}
