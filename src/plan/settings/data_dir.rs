//! The names in a root's data folder, `.terraform` unless `TF_DATA_DIR` says otherwise.

use std::path::Path;

use crate::config::environment::Environment;
use crate::format::saved_backend;
use crate::model::slash_path;
use crate::source::provider_registry::Target;

/// Every path is clean, and either absolute or relative to each root.
#[derive(Clone)]
pub struct DataDir(String);

impl DataDir {
    pub fn new(environment: &Environment) -> Self {
        let written = environment.get("TF_DATA_DIR").unwrap_or(".terraform");
        Self(slash_path::clean(&slash_path::from_native(Path::new(
            written,
        ))))
    }

    pub fn path(&self) -> &str {
        &self.0
    }

    pub fn modules(&self) -> String {
        self.join("modules")
    }

    pub fn module(&self, key: &str) -> String {
        slash_path::join(&self.modules(), key)
    }

    pub fn manifest(&self) -> String {
        self.join("modules/modules.json")
    }

    pub fn providers(&self) -> String {
        self.join("providers")
    }

    pub fn provider(&self, target: &Target) -> String {
        let Target {
            address,
            version,
            platform,
        } = target;
        self.join(&format!("providers/{address}/{version}/{platform}"))
    }

    pub fn plugin_path(&self) -> String {
        self.join("plugin_path")
    }

    pub fn saved_backend(&self) -> String {
        self.join(saved_backend::NAME)
    }

    pub fn selected_workspace(&self) -> String {
        self.join("environment")
    }

    pub fn placed_modules(&self) -> String {
        self.join("tfinit.modules")
    }

    pub fn stamp(&self) -> String {
        self.join("tfinit.stamp")
    }

    fn join(&self, name: &str) -> String {
        slash_path::join(&self.0, name)
    }
}
