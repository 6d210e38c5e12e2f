//! The engine's CLI configuration: `.terraformrc` and its kin.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::environment::Environment;
use crate::format::hcl1;
use crate::format::json::Json;
use crate::model::diagnostic::{Diagnostic, Place, Severity};
use crate::model::engine::Dialect;
use crate::model::host::Host;
use crate::model::provider::{ProviderAddress, ProviderPattern};

/// Serialises to all that can change a root's result, which leaves credentials out.
#[derive(Clone, Default, Serialize)]
pub struct CliConfig {
    #[serde(skip)]
    pub tokens: BTreeMap<Host, String>,
    /// The name and the arguments.
    #[serde(skip)]
    pub credentials_helper: Option<(String, Vec<String>)>,
    /// `host` blocks: the URL of each service.
    pub services: BTreeMap<Host, BTreeMap<String, String>>,
    /// `None` without a `provider_installation` block.
    pub methods: Option<Vec<Method>>,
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

#[derive(Clone, Serialize)]
pub struct Method {
    pub origin: Origin,
    include: Vec<ProviderPattern>,
    exclude: Vec<ProviderPattern>,
}

#[derive(Clone, PartialEq, Serialize)]
pub enum Origin {
    Registry,
    /// A folder, relative to the root.
    FilesystemMirror(String),
    NetworkMirror(String),
    OciMirror,
}

impl Method {
    pub fn covers(&self, address: &ProviderAddress) -> bool {
        let any =
            |patterns: &[ProviderPattern]| patterns.iter().any(|pattern| pattern.matches(address));
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }
}

impl CliConfig {
    /// `started_in` is the folder before `-chdir`, which a relative file name refers to.
    pub fn load(environment: &Environment, dialect: &Dialect, started_in: &Path) -> Self {
        let mut config = Self {
            user_dir: user_dir(environment, dialect),
            ..Self::default()
        };
        let named = environment
            .first(&["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"])
            .map(|path| started_in.join(path));
        let paths = named.clone().map_or_else(
            || default_files(environment, dialect, config.user_dir.as_deref()),
            |path| vec![path],
        );
        for path in paths {
            let name = path.display().to_string();
            let mut problems = Vec::new();
            let mut changed = config.clone();
            let outcome = std::fs::read(&path)
                .map_err(|error| {
                    Diagnostic::from(crate::model::file_error::FileError::new(
                        "read", &path, error,
                    ))
                })
                .and_then(|source| {
                    let tree =
                        hcl1::parse(&source).map_err(|error| error.in_file(&name, &source))?;
                    changed
                        .apply(&tree, environment, dialect, &mut problems)
                        .map_err(|detail| Diagnostic::error("Invalid CLI configuration", detail))
                });
            match outcome {
                Ok(()) => config = changed,
                Err(error) => {
                    let place = error
                        .place
                        .map_or_else(|| Place::file(&name), |place| place.without_snippet());
                    let detail = format!("{} The whole file is ignored.", error.detail);
                    config.problems.push(Diagnostic {
                        severity: Severity::Warning,
                        place: Some(Box::new(place)),
                        detail,
                        ..error
                    });
                }
            }
            let warning = |detail| {
                Diagnostic::warning("Invalid CLI configuration", detail).at(Place::file(&name))
            };
            config.problems.extend(problems.into_iter().map(warning));
        }
        if let Some(folder) = environment.get("TF_PLUGIN_CACHE_DIR") {
            config.plugin_cache_dir = Some(folder.to_owned());
        }
        config.plugin_cache_may_break_lock_file |= environment
            .get("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE")
            .is_some_and(|value| value != "0");
        if config.methods.is_none() {
            let folders = implied_mirrors(environment, config.user_dir.as_deref());
            config.implied_mirrors = folders
                .iter()
                .filter(|folder| folder.is_dir())
                .map(|folder| folder.display().to_string())
                .collect();
        }
        config
    }

    /// An error drops the file; a problem drops only its block.
    fn apply(
        &mut self,
        tree: &Json<'_>,
        environment: &Environment,
        dialect: &Dialect,
        problems: &mut Vec<String>,
    ) -> Result<(), String> {
        for (key, value) in tree.members() {
            let wrong_type = || format!("The value of {key} has the wrong type.");
            let mut by_host = |apply: &mut dyn FnMut(Host, &Json<'_>)| {
                for (name, body) in value.members() {
                    match Host::parse_any_form(name) {
                        Ok(host) => apply(host, body),
                        Err(reason) => problems.push(format!("In a {key} block, {reason}.")),
                    }
                }
            };
            match key.to_ascii_lowercase().as_str() {
                "credentials" => by_host(&mut |host, body| {
                    self.tokens
                        .extend(text(body, "token").map(|token| (host, token)))
                }),
                "host" => by_host(&mut |host, body| {
                    let services = body.get("services").map(Json::members).unwrap_or_default();
                    let urls = services.into_iter().filter_map(|(name, url)| {
                        Some((name.to_string(), url.as_str()?.to_owned()))
                    });
                    self.services.insert(host, urls.collect());
                }),
                "credentials_helper" => {
                    for (name, body) in value.members() {
                        self.credentials_helper = Some((
                            name.to_string(),
                            texts(body, "args").ok_or_else(wrong_type)?,
                        ));
                    }
                }
                "plugin_cache_dir" => {
                    let folder = environment.expand(value.as_str().ok_or_else(wrong_type)?);
                    self.plugin_cache_dir = self
                        .plugin_cache_dir
                        .take()
                        .or(Some(folder).filter(|folder| !folder.is_empty()));
                }
                "plugin_cache_may_break_dependency_lock_file" => match value {
                    Json::Bool(on) => self.plugin_cache_may_break_lock_file |= on,
                    _ => return Err(wrong_type()),
                },
                "provider_installation" if self.methods.is_some() => {
                    problems.push("Only the first provider_installation block counts.".to_owned());
                }
                "provider_installation" => self.installation(value, &dialect.registry(), problems),
                _ => {}
            }
        }
        Ok(())
    }

    fn installation(&mut self, block: &Json<'_>, default_host: &Host, problems: &mut Vec<String>) {
        let methods = self.methods.insert(Vec::new());
        for (kind, value) in block.members() {
            let bodies = match value {
                Json::Array(bodies) => &bodies[..],
                body => std::slice::from_ref(body),
            };
            for body in bodies {
                let outcome = match &**kind {
                    "dev_overrides" => {
                        body.members()
                            .into_iter()
                            .try_for_each(|(address, folder)| {
                                let folder = folder.as_str().ok_or("a folder must be a string")?;
                                self.dev_overrides.insert(
                                    ProviderAddress::parse(address, default_host)?,
                                    folder.to_owned(),
                                );
                                Ok(())
                            })
                    }
                    _ => method(kind, body, default_host).map(|method| methods.push(method)),
                };
                problems.extend(
                    outcome
                        .err()
                        .map(|reason| format!("The {kind} block is ignored: {reason}.")),
                );
            }
        }
    }
}

fn method(kind: &str, body: &Json<'_>, default_host: &Host) -> Result<Method, String> {
    let origin = match kind {
        "direct" => Origin::Registry,
        "filesystem_mirror" => {
            Origin::FilesystemMirror(text(body, "path").ok_or("it needs a path")?)
        }
        "network_mirror" => Origin::NetworkMirror(
            text(body, "url")
                .filter(|url| is_mirror_url(url))
                .ok_or("it needs an https URL")?,
        ),
        "oci_mirror" => Origin::OciMirror,
        _ => return Err("there is no such installation method".to_owned()),
    };
    let patterns = |name: &str| -> Result<Vec<_>, String> {
        let written =
            texts(body, name).ok_or_else(|| format!("{name} must be a list of strings"))?;
        written
            .iter()
            .map(|pattern| ProviderPattern::parse(pattern, default_host))
            .collect()
    };
    Ok(Method {
        origin,
        include: patterns("include")?,
        exclude: patterns("exclude")?,
    })
}

/// A mirror's packages are unsigned, so its connection must be secure, or never leave this machine.
pub fn is_mirror_url(text: &str) -> bool {
    url::Url::parse(text).is_ok_and(|url| {
        url.scheme() == "https" || (url.scheme() == "http" && url.host_str() == Some("127.0.0.1"))
    })
}

fn text(body: &Json<'_>, name: &str) -> Option<String> {
    body.get(name)?.as_str().map(str::to_owned)
}

/// Empty if it is absent, and `None` if it is anything but a list of strings.
fn texts(body: &Json<'_>, name: &str) -> Option<Vec<String>> {
    match body.get(name) {
        None => Some(Vec::new()),
        Some(Json::Array(items)) => items
            .iter()
            .map(|item| item.as_str().map(str::to_owned))
            .collect(),
        Some(_) => None,
    }
}

fn user_dir(environment: &Environment, dialect: &Dialect) -> Option<PathBuf> {
    if cfg!(windows) {
        return Some(Path::new(environment.get("APPDATA")?).join("terraform.d"));
    }
    let classic = environment.home()?.join(".terraform.d");
    Some(
        xdg_config_dir(environment, dialect)
            .filter(|_| !classic.exists())
            .unwrap_or(classic),
    )
}

fn xdg_config_dir(environment: &Environment, dialect: &Dialect) -> Option<PathBuf> {
    Some(Path::new(environment.get("XDG_CONFIG_HOME")?).join(dialect.xdg_folder?))
}

fn default_files(
    environment: &Environment,
    dialect: &Dialect,
    user_dir: Option<&Path>,
) -> Vec<PathBuf> {
    let main = |name: &&str| match cfg!(windows) {
        true => Some(Path::new(environment.get("APPDATA")?).join(format!("{name}.rc"))),
        false => Some(environment.home()?.join(format!(".{name}rc"))),
    };
    let xdg = xdg_config_dir(environment, dialect)
        .map(|folder| folder.join(format!("{}rc", dialect.command)));
    let main = dialect
        .cli_config_names
        .iter()
        .filter_map(main)
        .chain(xdg)
        .find(|path| path.exists());
    let entries = user_dir
        .and_then(|folder| folder.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut extra: Vec<_> = entries
        .filter(|path| {
            path.to_str()
                .is_some_and(|name| name.ends_with(".tfrc") || name.ends_with(".tfrc.json"))
        })
        .collect();
    extra.sort();
    main.into_iter().chain(extra).collect()
}

fn implied_mirrors(environment: &Environment, user_dir: Option<&Path>) -> Vec<PathBuf> {
    let system: Vec<PathBuf> = if cfg!(windows) {
        environment
            .get("APPDATA")
            .map(|folder| Path::new(folder).join("HashiCorp/Terraform"))
            .into_iter()
            .collect()
    } else if cfg!(target_os = "macos") {
        let bases = environment.home().into_iter().chain([PathBuf::from("/")]);
        bases
            .map(|base| base.join("Library/Application Support/io.terraform"))
            .collect()
    } else {
        let shared = environment
            .get("XDG_DATA_DIRS")
            .unwrap_or("/usr/local/share:/usr/share")
            .split(':')
            .map(PathBuf::from);
        environment
            .xdg("XDG_DATA_HOME", ".local/share")
            .into_iter()
            .chain(shared)
            .map(|base| base.join("terraform"))
            .collect()
    };
    user_dir
        .map(Path::to_owned)
        .into_iter()
        .chain(system)
        .map(|base| base.join("plugins"))
        .collect()
}
