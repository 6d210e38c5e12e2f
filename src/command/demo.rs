//! `tfinit demo`: a sample monorepo, initialised from a registry on loopback by the ordinary init.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;
use crate::report::print_message;
use crate::sample::{Monorepo, MonorepoOptions, Registry};
use crate::store::{Purpose, RunFolder};

const SAMPLE: MonorepoOptions = MonorepoOptions {
    roots: 12,
    provider_bytes: 20_000_000,
    module_files: 20,
    has_library: false,
};

/// Without a folder, the sample is written to a temporary one and removed afterwards.
pub fn run(folder: Option<PathBuf>, passed_on: &[&str]) -> Result<bool> {
    let scratch = RunFolder::temporary(Purpose::Demo)?;
    let repository = folder
        .clone()
        .unwrap_or_else(|| scratch.path().join("monorepo"));
    if repository
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some())
    {
        let error = Diagnostic::error(
            "The folder is not empty",
            format!("The demo would write into {}.", repository.display()),
        );
        return Err(error.hint("name a new folder, or none"));
    }
    let registry = Registry::start(&scratch.path().join("registry"))
        .context("start a registry in", scratch.path())?;
    let monorepo =
        Monorepo::publish(&registry, &SAMPLE).context("publish the sample in", scratch.path())?;
    monorepo
        .write(&repository)
        .context("write the sample to", &repository)?;
    let cli_config = scratch.path().join("cli.tfrc");
    std::fs::write(&cli_config, registry.cli_config()).context("write", &cli_config)?;
    print_message(&format!(
        "Wrote {} roots to {}, with their registry at {}\n",
        SAMPLE.roots,
        repository.display(),
        registry.url("")
    ));

    let init = |title: &str| -> Result<bool> {
        print_message(&format!("\n# {title}\n$ tfinit init -recursive\n"));
        let (program, before) = (
            std::env::current_exe().context("find", Path::new("tfinit"))?,
            registry.requests().len(),
        );
        let mut command = Command::new(&program);
        // The demo must neither use nor disturb the user's own settings.
        for (name, _) in std::env::vars_os().filter(|(name, _)| {
            name.to_str()
                .is_some_and(|name| name.starts_with("TF_") || name.starts_with("TFINIT_"))
        }) {
            command.env_remove(name);
        }
        command
            .env("TF_CLI_CONFIG_FILE", &cli_config)
            .env("TFINIT_CACHE_DIR", scratch.path().join("cache"))
            .env("no_proxy", "127.0.0.1");
        let status = command
            .args(["init", "-recursive"])
            .args(passed_on)
            .current_dir(&repository)
            .status()
            .context("run", &program)?;
        print_message(&format!(
            "Requests to the registry: {}\n",
            registry.requests().len() - before
        ));
        Ok(status.success())
    };
    let edit = || {
        monorepo
            .edit(&repository)
            .context("edit the sample in", &repository)
    };
    let succeeded = init("From an empty cache")?
        && init("Again, with nothing changed")?
        && init(&format!("After changing a module's version in {}", edit()?))?;
    if let Some(folder) = folder {
        print_message(&format!(
            "\nThe sample stays in {}. Its providers are stubs, and its registry ends now.\n",
            folder.display()
        ));
    }
    Ok(succeeded)
}
