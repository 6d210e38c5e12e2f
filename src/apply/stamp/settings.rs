//! What a stamp has of the run's settings and of the root's engine.

use serde::{Deserialize, Serialize};

use crate::model::digest::Digest;
use crate::model::engine::Flavor;
use crate::model::module_version::ModuleVersion;
use crate::model::provider::Platform;
use crate::plan::engine::{Choice, OwnEvidence};
use crate::plan::settings::{Settings, Variable};
use crate::plan::{Root, RootPlan};
use crate::source::engine::{Binary, Engine};
use crate::store::observation::Stat;

#[derive(Clone, Serialize, Deserialize)]
pub struct SettingsStamp {
    /// Flags and variables may hold secrets, which a plain digest would let anyone look up.
    salt: [u8; 16],
    variables: Vec<Variable>,
    digests: [Digest; PARTS.len()],
}

const PARTS: [&str; 4] = [
    "the version of tfinit",
    "the CLI configuration",
    "the project file or a flag",
    "an environment variable",
];

impl SettingsStamp {
    pub(super) fn new(
        settings: &Settings,
        root: &Root,
        flavor: Flavor,
        variables: Vec<Variable>,
    ) -> Self {
        let salt = rand::random();
        Self {
            digests: digests(settings, root, flavor, &variables, &salt),
            salt,
            variables,
        }
    }

    /// Names the first part that is not as it was.
    pub fn first_change(
        &self,
        settings: &Settings,
        root: &Root,
        flavor: Flavor,
    ) -> Option<&'static str> {
        let now = digests(settings, root, flavor, &self.variables, &self.salt);
        let changed = now
            .iter()
            .zip(&self.digests)
            .position(|(now, then)| now != then)?;
        Some(PARTS[changed])
    }
}

fn digests(
    settings: &Settings,
    root: &Root,
    flavor: Flavor,
    variables: &[Variable],
    salt: &[u8; 16],
) -> [Digest; PARTS.len()] {
    // Only what the project file means for this root counts, and its engine is compared by itself.
    let project = (&settings.project.platforms, settings.project.locks_modules);
    [
        Digest::of_value(&(env!("CARGO_PKG_VERSION"), Platform::current())),
        Digest::of_value(&(salt, settings.cli_configs.digest(flavor))),
        Digest::of_value(&(salt, settings.flags_of(root), project)),
        settings.digest_of(variables, salt),
    ]
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EngineStamp {
    pub flavor: Flavor,
    version: Option<ModuleVersion>,
    file: Option<(Vec<u8>, Stat)>,
    /// The file says nothing about the engine behind it, which must be asked in every run.
    pub is_wrapped: bool,
    pub evidence: OwnEvidence,
    pub required_versions: Vec<String>,
}

fn file_of(binary: Option<&Binary>) -> Option<(Vec<u8>, Stat)> {
    binary.map(|binary| {
        (
            binary.path.as_os_str().as_encoded_bytes().to_vec(),
            binary.stat,
        )
    })
}

impl EngineStamp {
    pub(super) fn new(engine: &Engine, plan: &RootPlan) -> Self {
        Self {
            flavor: engine.flavor,
            version: engine.version.clone(),
            file: file_of(engine.binary.as_ref()),
            is_wrapped: engine.is_wrapped,
            evidence: plan.engine_evidence,
            required_versions: plan.required_versions.clone(),
        }
    }

    /// The engine as it was, if `choice` is the same program.
    pub fn engine_for(&self, choice: &Choice) -> Option<Engine> {
        let is_same = choice.missing.is_none()
            && self.file == file_of(choice.binary.as_ref())
            && (self.file.is_some() || self.flavor == choice.flavor);
        is_same.then(|| Engine {
            flavor: self.flavor,
            version: self.version.clone(),
            binary: choice.binary.clone(),
            is_wrapped: self.is_wrapped,
        })
    }
}
