//! The repository being timed: generated, or a copy of the user's.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::options::Options;
use super::peer::Peer;
use super::progress::progress;
use super::runner::Launcher;
use super::scratch::{Scratch, make_empty};
use super::snapshot;
use crate::os::RealPath;
use crate::sample::files::{self, AtPath};
use crate::sample::{Monorepo, MonorepoOptions, Registry};

const LOCK_FILE: &str = ".terraform.lock.hcl";

pub struct Subject<'a> {
    pub launcher: Launcher<'a>,
    /// Relative to the launcher's folder.
    pub roots: Vec<String>,
    pub description: String,
    generated: Option<(Registry, Monorepo)>,
}

impl<'a> Subject<'a> {
    pub fn generated(
        options: &Options,
        scratch: &'a Scratch,
        engine: Option<&Peer>,
    ) -> io::Result<Self> {
        let Options {
            roots,
            provider_mb,
            module_files,
            has_library,
            rtt_ms,
            mbit,
            ..
        } = *options;
        progress("Generating the repository and its packages");
        let registry = Registry::start(&scratch.path().join("registry"))?;
        let sizes = MonorepoOptions {
            roots,
            provider_bytes: provider_mb.saturating_mul(1_000_000),
            module_files,
            has_library,
        };
        let monorepo = Monorepo::publish(&registry, &sizes)?;
        let cli_config = scratch.path().join("cli.tfrc");
        files::write(&cli_config, registry.cli_config())?;
        let launcher = Launcher {
            scratch,
            dir: scratch.checkout(),
            cli_config: Some(cli_config),
            is_sparse: options.is_sparse,
        };

        progress("Writing its lock files");
        monorepo.write(&scratch.template())?;
        monorepo.write(&scratch.checkout())?;
        if let Some(failure) = launcher.run_tfinit(engine)?.failure {
            return Err(io::Error::other(format!(
                "cannot lock the generated repository ({}); {}",
                failure.summary, failure.hint
            )));
        }
        for root in monorepo.roots() {
            let from = scratch.checkout().join(root).join(LOCK_FILE);
            let to = scratch.template().join(root).join(LOCK_FILE);
            fs::copy(&from, to).at(&from)?;
        }

        registry.set_round_trip(Duration::from_millis(rtt_ms));
        registry.set_link_speed(mbit);
        let speed = if mbit == 0 {
            "no speed limit".to_owned()
        } else {
            format!("{mbit} Mbit/s")
        };
        let shape = if has_library {
            " around a module library"
        } else {
            ""
        };
        let description = format!(
            "generated{shape}; largest provider {provider_mb} MB, {module_files} files in a large module; \
             loopback registry with a {rtt_ms} ms round trip and {speed}"
        );
        Ok(Subject {
            launcher,
            roots: monorepo.roots().to_vec(),
            description,
            generated: Some((registry, monorepo)),
        })
    }

    pub fn copied(dir: &Path, options: &Options, scratch: &'a Scratch) -> io::Result<Self> {
        let real = dir.real_path().at(dir)?;
        if !real.is_dir() {
            return Err(io::ErrorKind::NotADirectory).at(dir);
        }
        let top = snapshot::top_of(&real);
        progress(format_args!("Copying {}", top.display()));
        snapshot::take(top, &real, &scratch.template())?;

        let inner: PathBuf = real.components().skip(top.components().count()).collect();
        let launcher = Launcher {
            scratch,
            dir: scratch.checkout().join(inner),
            cli_config: None,
            is_sparse: options.is_sparse,
        };
        let description = format!(
            "a copy of {}",
            real.file_name().unwrap_or(real.as_os_str()).display()
        );
        let mut subject = Subject {
            launcher,
            roots: Vec::new(),
            description,
            generated: None,
        };
        subject.check_out()?;
        subject.roots = subject.launcher.list_roots()?;
        if subject.roots.is_empty() {
            return Err(io::Error::other("no roots found")).at(dir);
        }
        Ok(subject)
    }

    /// The server that sees all traffic, if the repository is generated.
    pub fn registry(&self) -> Option<&Registry> {
        self.generated.as_ref().map(|(registry, _)| registry)
    }

    /// Replaces the checkout with a fresh one, in which nothing is installed.
    pub fn check_out(&self) -> io::Result<()> {
        let scratch = self.launcher.scratch;
        make_empty(&scratch.checkout())?;
        snapshot::duplicate(&scratch.template(), &scratch.checkout())
    }

    /// Changes what one root must install.
    pub fn edit(&self) -> io::Result<()> {
        if let Some((_, monorepo)) = &self.generated {
            return monorepo.edit(&self.launcher.dir).map(drop);
        }
        // No other version of a user's module is sure to exist, but a new local call always works.
        let first = self.roots.first().map_or(".", String::as_str);
        let root = self.launcher.dir.join(first);
        files::write(
            &root.join("tfinit_bench_edit/main.tf"),
            "variable \"name\" {\n  default = null\n}\n",
        )?;
        let call = "module \"tfinit_bench_edit\" {\n  source = \"./tfinit_bench_edit\"\n}\n";
        files::write(&root.join("tfinit_bench_edit.tf"), call)
    }

    /// What a reader must know about this repository to judge the figures.
    pub fn caveats(&self) -> [&'static str; 2] {
        match self.generated {
            Some(_) => [
                "The edit moves one module call in one root to a version that is not yet cached.",
                "The network is simulated, and the registry shares this machine's cores. It counts all traffic.",
            ],
            None => [
                "The edit adds a call of a new local module to one root.",
                "The network is the real one. Only tfinit's own HTTP traffic is counted; git's is not.",
            ],
        }
    }
}
