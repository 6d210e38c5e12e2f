//! The sample monorepo with its loopback registry, and the real program run on it.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use tfinit::internals::sample::{Monorepo, MonorepoOptions, Registry};

pub struct Sample {
    pub registry: Registry,
    monorepo: Monorepo,
    scratch: TempDir,
}

impl Sample {
    pub fn publish(options: &MonorepoOptions) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let registry = Registry::start(&scratch.path().join("registry")).unwrap();
        let monorepo = Monorepo::publish(&registry, options).unwrap();
        std::fs::write(scratch.path().join("cli.tfrc"), registry.cli_config()).unwrap();
        Self {
            registry,
            monorepo,
            scratch,
        }
    }

    pub fn empty_folder(&self) -> TempDir {
        tempfile::tempdir_in(self.scratch.path()).unwrap()
    }

    pub fn checkout(&self) -> TempDir {
        let folder = self.empty_folder();
        self.monorepo.write(folder.path()).unwrap();
        folder
    }

    pub fn init(&self, checkout: &Path, cache: &Path) {
        self.init_with(&[], checkout, cache);
    }

    pub fn init_with(&self, flags: &[&str], checkout: &Path, cache: &Path) {
        // The user's own settings must not shape the figures.
        let is_kept =
            |name: &str| ["PATH", "SYSTEMROOT"].contains(&name.to_ascii_uppercase().as_str());
        let output = Command::new(env!("CARGO_BIN_EXE_tfinit"))
            .args(["init", "-recursive"])
            .args(flags)
            .current_dir(checkout)
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept)))
            .env("HOME", self.scratch.path())
            .env("TF_CLI_CONFIG_FILE", self.scratch.path().join("cli.tfrc"))
            .env("TFINIT_CACHE_DIR", cache)
            .env("CHECKPOINT_DISABLE", "1")
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}
