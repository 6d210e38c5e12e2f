//! `tfinit demo`: a sample monorepo, initialised and locked from a registry on loopback by the ordinary commands.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::format::module_lock;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;
use crate::report::print_message;
use crate::sample::{Monorepo, MonorepoOptions, Registry};
use crate::store::{Purpose, RunFolder, disk};

const SAMPLE: MonorepoOptions = MonorepoOptions {
    roots: 12,
    provider_bytes: 20_000_000,
    module_files: 20,
    has_library: false,
};

const INIT: &str = "init -recursive";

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

    let demo = Demo {
        registry: &registry,
        monorepo: &monorepo,
        repository: &repository,
        cli_config: &cli_config,
        cache: &scratch.path().join("cache"),
        passed_on,
    };
    let succeeded = demo.show_init()? && demo.show_module_lock()?;
    if let Some(folder) = folder {
        print_message(&format!(
            "\nThe sample stays in {}. Its providers are stubs, and its registry ends now.\n",
            folder.display()
        ));
    }
    Ok(succeeded)
}

struct Demo<'a> {
    registry: &'a Registry,
    monorepo: &'a Monorepo,
    repository: &'a Path,
    cli_config: &'a Path,
    cache: &'a Path,
    passed_on: &'a [&'a str],
}

impl Demo<'_> {
    fn show_init(&self) -> Result<bool> {
        if !(self.tfinit("From an empty cache", INIT)?
            && self.tfinit("Again, with nothing changed", INIT)?)
        {
            return Ok(false);
        }
        let edited = self.monorepo.edit(self.repository);
        let edited = edited.context("edit the sample in", self.repository)?;
        self.tfinit(
            &format!("After changing a module's version in {edited}"),
            INIT,
        )
    }

    fn show_module_lock(&self) -> Result<bool> {
        if !self.tfinit(
            "Pinning every range and tag to what is installed",
            "modules lock",
        )? {
            return Ok(false);
        }
        let roots = self.monorepo.roots();
        if let Some(root) = roots.first() {
            let name = format!("{root}/{}", module_lock::NAME);
            let path = self.repository.join(&name);
            let text = std::fs::read_to_string(&path).context("read", &path)?;
            print_message(&format!("\n$ cat {name}\n{text}"));
        }

        let tag = Monorepo::move_tag(self.registry).context("move a tag for", self.repository)?;
        for root in roots {
            disk::remove(&self.repository.join(root).join(".terraform"))?;
        }
        self.tfinit(
            &format!("A fresh checkout gets the locked commit, although the tag {tag} has moved"),
            "init -recursive -lockfile=readonly",
        )
    }

    /// Whether the command succeeded.
    fn tfinit(&self, title: &str, arguments: &str) -> Result<bool> {
        print_message(&format!("\n# {title}\n$ tfinit {arguments}\n"));
        let program = std::env::current_exe().context("find", Path::new("tfinit"))?;
        let requests_before = self.registry.requests().len();
        let mut command = Command::new(&program);
        // The demo must neither use nor disturb the user's own settings.
        for (name, _) in std::env::vars_os().filter(|(name, _)| {
            name.to_str()
                .is_some_and(|name| name.starts_with("TF_") || name.starts_with("TFINIT_"))
        }) {
            command.env_remove(name);
        }
        let status = command
            .env("TF_CLI_CONFIG_FILE", self.cli_config)
            .env("TFINIT_CACHE_DIR", self.cache)
            .env("no_proxy", "127.0.0.1")
            .args(arguments.split(' '))
            .arg("-config=")
            .args(self.passed_on)
            .current_dir(self.repository)
            .status()
            .context("run", &program)?;
        print_message(&format!(
            "Requests to the registry: {}\n",
            self.registry.requests().len() - requests_before
        ));
        Ok(status.success())
    }
}
