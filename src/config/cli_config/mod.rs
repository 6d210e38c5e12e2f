//! The engine's CLI configuration: `.terraformrc` and its kin.

mod error;
mod installation;
mod locations;
mod oci_credentials;
mod oci_template;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use self::error::{BlockFault, FileFault};
use self::installation::Installation;
pub use self::installation::{Method, Origin, is_mirror_url};
pub use self::oci_credentials::{OciCredentials, OciLogin, is_helper_name};
pub use self::oci_template::{RepositoryTemplate, TemplateError};
use super::environment::Environment;
use crate::format::hcl1;
use crate::format::json::Json;
use crate::model::diagnostic::Diagnostic;
use crate::model::engine::Dialect;
use crate::model::file_error::IoContext;
use crate::model::file_name;
use crate::model::host::Host;
use crate::model::provider::ProviderAddress;

/// The variables that name the one file to read. The first that is set counts.
pub const NAMING_VARIABLES: [&str; 2] = ["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"];

/// Serialises to all that can change a root's result, which leaves credentials out.
#[derive(Clone, Default, Serialize)]
pub struct CliConfig {
    #[serde(skip)]
    pub tokens: BTreeMap<Host, String>,
    /// The name and the arguments.
    #[serde(skip)]
    pub credentials_helper: Option<(String, Vec<String>)>,
    #[serde(skip)]
    pub oci: OciCredentials,
    /// `host` blocks: the URL of each service.
    pub services: BTreeMap<Host, BTreeMap<String, String>>,
    /// `None` without a `provider_installation` block.
    pub methods: Option<Vec<Method>>,
    /// That block has a kind of method that tfinit does not know. A newer engine may.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_unknown_method: bool,
    pub dev_overrides: BTreeMap<ProviderAddress, String>,
    /// The well-known mirror folders that exist, apart from the root's own.
    pub implied_mirrors: Vec<String>,
    pub plugin_cache_dir: Option<String>,
    pub plugin_cache_may_break_lock_file: bool,
    #[serde(skip)]
    pub user_dir: Option<PathBuf>,
    /// The engines go on after these, so all are warnings.
    #[serde(skip)]
    pub problems: Vec<Diagnostic>,
}

impl CliConfig {
    /// The file that a variable names. A relative name starts from `started_in`, the folder before `-chdir`.
    pub fn named_file(environment: &Environment, started_in: &Path) -> Option<PathBuf> {
        Some(started_in.join(file_name::to_path(environment.first(&NAMING_VARIABLES)?)))
    }

    /// `piped` is what the named file gave, if it is one that cannot be read again.
    pub fn load(
        environment: &Environment,
        dialect: &Dialect,
        started_in: &Path,
        piped: Option<&[u8]>,
    ) -> Self {
        let user_dir = locations::user_dir(environment, dialect);
        let paths = match Self::named_file(environment, started_in) {
            Some(path) => vec![path],
            None => locations::default_files(environment, dialect, user_dir.as_deref()),
        };
        let mut config = Self {
            user_dir,
            ..Self::default()
        };
        for path in paths {
            match config.with_file(&path, piped, environment, dialect) {
                Ok(extended) => config = extended,
                Err(fault) => config
                    .problems
                    .push(fault.warning(&path.display().to_string())),
            }
        }

        if let Some(folder) = environment.get("TF_PLUGIN_CACHE_DIR") {
            config.plugin_cache_dir = Some(folder.to_owned());
        }
        let may_break = environment.get("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE");
        config.plugin_cache_may_break_lock_file |= may_break.is_some_and(|value| value != "0");
        if config.methods.is_none() {
            let folders = locations::implied_mirrors(environment, config.user_dir.as_deref());
            let existing = folders.iter().filter(|folder| folder.is_dir());
            config.implied_mirrors = existing
                .map(|folder| folder.display().to_string())
                .collect();
        }
        config
    }

    /// Works on a copy, since a file with a fault must leave no trace.
    fn with_file(
        &self,
        path: &Path,
        piped: Option<&[u8]>,
        environment: &Environment,
        dialect: &Dialect,
    ) -> Result<Self, FileFault> {
        let name = path.display().to_string();
        let source = match piped {
            Some(bytes) => bytes.to_vec(),
            None => std::fs::read(path).context("read", path)?,
        };
        // The faulty line may hold a token.
        let tree = hcl1::parse(&source)
            .map_err(|error| error.in_file(&name, &source).without_snippet())?;

        let mut config = self.clone();
        let mut faults = Vec::new();
        for (key, value) in tree.members() {
            let wrong_type = || FileFault::WrongType(key.to_string());
            match key.to_ascii_lowercase().as_str() {
                "credentials" => {
                    for (host, body) in by_host("credentials", value, &mut faults) {
                        if let Some(token) = body.text("token") {
                            config.tokens.insert(host, token.to_owned());
                        }
                    }
                }
                "host" => {
                    for (host, body) in by_host("host", value, &mut faults) {
                        config.services.insert(host, services(body));
                    }
                }
                "credentials_helper" => {
                    for (helper, body) in value.members() {
                        let arguments = body.texts("args").ok_or_else(wrong_type)?;
                        config.credentials_helper = Some((helper.to_string(), arguments));
                    }
                }
                "oci_credentials" if dialect.has_oci => {
                    for (label, body) in value.members() {
                        if let Err(cause) = config.oci.add_block(label, body) {
                            let block = "oci_credentials";
                            faults.push(BlockFault::Oci { block, cause });
                        }
                    }
                }
                "oci_default_credentials" if dialect.has_oci => {
                    if let Err(cause) = config.oci.set_defaults(value, path) {
                        let block = "oci_default_credentials";
                        faults.push(BlockFault::Oci { block, cause });
                    }
                }
                "plugin_cache_dir" => {
                    let folder = environment.expand(value.as_str().ok_or_else(wrong_type)?);
                    // Unlike other settings, the first one wins.
                    if config.plugin_cache_dir.is_none() && !folder.is_empty() {
                        config.plugin_cache_dir = Some(folder);
                    }
                }
                "plugin_cache_may_break_dependency_lock_file" => match value {
                    Json::Bool(is_on) => config.plugin_cache_may_break_lock_file |= is_on,
                    _ => return Err(wrong_type()),
                },
                "provider_installation" if config.methods.is_some() => {
                    faults.push(BlockFault::SecondInstallation)
                }
                "provider_installation" => {
                    let installation = Installation::parse(value, dialect);
                    config.has_unknown_method = installation.has_unknown_method();
                    config.methods = Some(installation.methods);
                    config.dev_overrides = installation.dev_overrides;
                    faults.extend(installation.faults);
                }
                _ => {}
            }
        }
        config
            .problems
            .extend(faults.iter().map(|fault| fault.warning(&name)));
        Ok(config)
    }
}

/// The bodies of blocks whose label is a host. An invalid label is added to `faults`.
fn by_host<'a>(
    block: &'static str,
    labelled: &'a Json<'a>,
    faults: &mut Vec<BlockFault>,
) -> Vec<(Host, &'a Json<'a>)> {
    let mut bodies = Vec::new();
    for (label, body) in labelled.members() {
        match Host::parse_any_form(label) {
            Ok(host) => bodies.push((host, body)),
            Err(cause) => faults.push(BlockFault::Host { block, cause }),
        }
    }
    bodies
}

fn services(host_block: &Json<'_>) -> BTreeMap<String, String> {
    let listed = host_block
        .get("services")
        .map(Json::members)
        .unwrap_or_default();
    let urls = listed
        .into_iter()
        .filter_map(|(name, url)| Some((name.to_string(), url.as_str()?.to_owned())));
    urls.collect()
}
