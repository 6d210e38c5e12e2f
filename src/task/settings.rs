//! All that a run is told: flags, variables, the engine and its CLI configuration.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::config::cli_config::{CliConfig, Origin};
use crate::config::environment::Environment;
use crate::config::root_values::ValueSource;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::Digest;
use crate::model::engine::{Dialect, Flavor};
use crate::model::module_version::ModuleVersion;
use crate::model::provider::Platform;
use crate::model::slash_path;
use crate::scheduler::action_cache::{Action, ActionCache};
use crate::source::engine::{self, Binary, Engine};
use crate::store::observation::Stat;
use crate::store::placement::Placement;

/// What to do in each root.
#[derive(Clone, Default)]
pub enum Goal {
    #[default]
    Init,
    GetModules,
    Lock {
        platforms: Vec<Platform>,
        providers: Vec<String>,
        origin: Origin,
    },
    Mirror {
        platforms: Vec<Platform>,
        folder: PathBuf,
        obeys_lock_file: bool,
    },
    /// Finds modules and versions, and changes nothing.
    Describe,
    ListRoots,
    ListDependencies,
}

#[derive(Clone, Default, PartialEq)]
pub enum Upgrade {
    #[default]
    Nothing,
    Everything,
    /// Providers and module packages, as typed.
    Only(Vec<String>),
}

#[derive(Clone, Default)]
pub struct Options {
    pub goal: Goal,
    pub shape: Shape,
    pub upgrade: Upgrade,
    pub from_module: Option<String>,
    pub refreshes: bool,
    pub checks_backend: bool,
    pub is_offline: bool,
    pub forbids_input: bool,
    pub migrates_under_json: bool,
    pub is_recursive: bool,
    pub jobs: Option<usize>,
    /// Flags for the engine's own `init`, where work is handed to it.
    pub engine_flags: Vec<String>,
}

/// The flags that a finished root's state depends on. All of them enter its stamp.
#[derive(Clone, Default, Serialize)]
pub struct Shape {
    pub skips_modules: bool,
    pub skips_backend: bool,
    pub backend_config: Vec<String>,
    pub reconfigures: bool,
    pub migrates_state: bool,
    pub keeps_lock_file: bool,
    pub plugin_dirs: Vec<String>,
    pub test_directory: Option<String>,
    pub values: Vec<ValueSource>,
    pub placement: Placement,
}

pub struct Settings {
    pub environment: Environment,
    pub engine: Engine,
    pub cli: CliConfig,
    pub options: Options,
    /// Cleaned, and absolute or relative to each root.
    pub data_dir: String,
}

/// Variables that init reads on a root's behalf, besides `TF_VAR_*`.
const ROOT_VARIABLES: [&str; 9] = [
    "TF_WORKSPACE",
    "TF_HTTP_ADDRESS",
    "TF_CLOUD_ORGANIZATION",
    "TF_CLOUD_HOSTNAME",
    "TF_REATTACH_PROVIDERS",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "OPENTOFU_ENFORCE_GPG_VALIDATION",
    "OPENTOFU_ENFORCE_GPG_EXPIRATION",
];

impl Settings {
    pub fn new(
        options: Options,
        environment: Environment,
        invoked_as: Option<Flavor>,
        started_in: &Path,
        actions: &ActionCache,
    ) -> Result<Self> {
        let (flavor, binary) = engine::find(&environment, invoked_as, started_in)?;
        // Listings depend on the flavor alone, and must work where the engine cannot run.
        let asked = binary.as_ref().filter(|_| {
            !matches!(options.goal, Goal::ListRoots | Goal::ListDependencies)
                || environment
                    .get("TFINIT_ENGINE")
                    .is_some_and(|name| Flavor::of_command(name).is_none())
        });
        let known = asked
            .map(|binary| identify(binary, &environment, actions, options.refreshes))
            .transpose()?;
        let engine = Engine {
            flavor: known.as_ref().map_or(flavor, |(flavor, _)| *flavor),
            version: known.map(|(_, version)| version),
            binary,
        };
        if options.migrates_under_json && engine.dialect().refuses_migration_under_json {
            let error = Diagnostic::error(
                "Conflicting flags",
                "-migrate-state and -json are mutually exclusive.",
            );
            return Err(error.hint("drop -json, or migrate without being asked by -force-copy"));
        }
        let cli = CliConfig::load(&environment, engine.dialect(), started_in);
        let data_dir = slash_path::clean(&slash_path::from_native(Path::new(
            environment.get("TF_DATA_DIR").unwrap_or(".terraform"),
        )));
        Ok(Self {
            environment,
            engine,
            cli,
            options,
            data_dir,
        })
    }

    pub fn dialect(&self) -> &'static Dialect {
        self.engine.dialect()
    }

    pub fn in_data_dir(&self, name: &str) -> String {
        slash_path::join(&self.data_dir, name)
    }

    /// The only way for a task to read a variable that shapes a root, which keeps the fingerprint complete.
    pub fn variable(&self, name: &str) -> Option<&str> {
        debug_assert!(
            ROOT_VARIABLES.contains(&name),
            "{name} is missing from the fingerprint"
        );
        self.environment.get(name)
    }

    pub fn values_from_environment(&self) -> impl Iterator<Item = ValueSource> {
        self.environment
            .with_prefix("TF_VAR_")
            .map(|(name, text)| ValueSource::Environment {
                name: name.to_owned(),
                text: text.to_owned(),
            })
    }

    /// What a stamp must match, in parts that `-explain` can name.
    pub fn fingerprint(&self) -> Vec<(String, Digest)> {
        let variables = (
            ROOT_VARIABLES.map(|name| self.environment.get(name)),
            self.values_from_environment().collect::<Vec<_>>(),
        );
        let parts = [
            (
                "the version of tfinit",
                Digest::of_value(&(env!("CARGO_PKG_VERSION"), Platform::current())),
            ),
            ("the engine", Digest::of_value(&self.engine)),
            ("the CLI configuration", Digest::of_value(&self.cli)),
            ("a flag", Digest::of_value(&self.options.shape)),
            (
                "an environment variable",
                Digest::of_value(&(variables, &self.data_dir)),
            ),
        ];
        parts.map(|(name, digest)| (name.to_owned(), digest)).into()
    }

    pub fn writes_data_dir(&self) -> bool {
        matches!(self.options.goal, Goal::Init | Goal::GetModules)
    }

    pub fn trusts_stamps(&self) -> bool {
        let Options {
            goal,
            upgrade,
            from_module,
            refreshes,
            checks_backend,
            ..
        } = &self.options;
        matches!(goal, Goal::Init)
            && *upgrade == Upgrade::Nothing
            && from_module.is_none()
            && !refreshes
            && !checks_backend
    }
}

/// The engine's version, for one binary and one state of the version managers that may stand behind it.
#[derive(Serialize)]
struct EngineVersion<'a> {
    path: &'a [u8],
    file: Option<Stat>,
    pins: Vec<Vec<u8>>,
}

impl Action for EngineVersion<'_> {
    type Answer = (Flavor, ModuleVersion);
    const NAME: &'static str = "engine version 1";
}

fn identify(
    binary: &Binary,
    environment: &Environment,
    actions: &ActionCache,
    afresh: bool,
) -> Result<(Flavor, ModuleVersion)> {
    const PIN_FILES: [&str; 5] = [
        ".terraform-version",
        ".opentofu-version",
        ".tool-versions",
        "mise.toml",
        ".mise.toml",
    ];
    const HOME_PIN_FILES: [&str; 6] = [
        ".tfenv/version",
        ".config/tfenv/version",
        ".tofuenv/version",
        ".tenv/Terraform/version",
        ".tenv/OpenTofu/version",
        ".config/mise/config.toml",
    ];
    const PIN_VARIABLES: [&str; 6] = [
        "TFENV_TERRAFORM_VERSION",
        "TOFUENV_TOFU_VERSION",
        "ASDF_TERRAFORM_VERSION",
        "ASDF_OPENTOFU_VERSION",
        "MISE_TERRAFORM_VERSION",
        "MISE_OPENTOFU_VERSION",
    ];
    let (here, home) = (
        std::env::current_dir().unwrap_or_default(),
        environment.home().unwrap_or_default(),
    );
    let files = here
        .ancestors()
        .chain([&*home])
        .flat_map(|folder| PIN_FILES.map(|name| folder.join(name)))
        .chain(HOME_PIN_FILES.map(|name| home.join(name)));
    let variables = PIN_VARIABLES
        .iter()
        .filter_map(|name| Some(environment.get(name)?.as_bytes().to_vec()));
    let action = EngineVersion {
        path: binary.path.as_os_str().as_encoded_bytes(),
        file: binary.path.metadata().ok().as_ref().map(Stat::of),
        pins: files
            .filter_map(|path| std::fs::read(path).ok())
            .chain(variables)
            .collect(),
    };
    match actions.load(&action).filter(|_| !afresh) {
        Some(known) => Ok(known),
        None => binary
            .ask_version(environment)
            .inspect(|answer| actions.save(&action, answer)),
    }
}
