//! The `terraform` or `tofu` binary: finding it, and asking it for its version.

use crate::store::disk;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;

use crate::config::environment::Environment;
use crate::config::load::Grammar;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::engine::{Dialect, Flavor};
use crate::model::file_error::IoContext;
use crate::model::module_version::ModuleVersion;

/// The engines that led to this process. A wrapper script among them may have taken the link for the engine.
const CHAIN: &str = "TFINIT_ENGINE_CHAIN";
/// An engine may run another, as through `local-exec`, but not without end.
const LONGEST_CHAIN: usize = 16;

#[derive(Clone, Serialize)]
pub struct Engine {
    pub flavor: Flavor,
    /// `None` without a binary.
    pub version: Option<ModuleVersion>,
    #[serde(skip)]
    pub binary: Option<Binary>,
}

#[derive(Clone)]
pub struct Binary {
    pub path: PathBuf,
    chain: Vec<PathBuf>,
}

impl Engine {
    pub fn dialect(&self) -> &'static Dialect {
        self.flavor.dialect()
    }

    pub fn release(&self) -> ModuleVersion {
        self.version
            .as_ref()
            .map_or_else(|| self.dialect().assumed_version(), ModuleVersion::release)
    }

    /// The major and minor version.
    pub fn series(&self) -> (u64, u64) {
        let release = self.release();
        (release.number(0), release.number(1))
    }

    pub fn grammar(&self) -> Grammar {
        let known = self.dialect().assumed_version();
        Grammar {
            flavor: self.flavor,
            is_newer: self.series() > (known.number(0), known.number(1)),
        }
    }

    pub fn require_binary(&self, purpose: &str) -> Result<&Binary> {
        self.binary.as_ref().ok_or_else(|| {
            Diagnostic::error(
                "The engine is needed",
                format!(
                    "Only {} itself can {purpose}, and it is not on PATH.",
                    self.dialect().product
                ),
            )
            .hint("install it, or set TFINIT_ENGINE to its path")
        })
    }
}

/// The engine that `TFINIT_ENGINE` or the link's name asks for, and its binary if there is one. Never tfinit itself.
pub fn find(
    environment: &Environment,
    invoked_as: Option<Flavor>,
    started_in: &Path,
) -> Result<(Flavor, Option<Binary>)> {
    let chain: Vec<PathBuf> = environment
        .get(CHAIN)
        .map(|paths| std::env::split_paths(paths).collect())
        .unwrap_or_default();
    let own = std::env::current_exe().and_then(std::fs::canonicalize).ok();
    let usable = |path: PathBuf| {
        let is_other =
            is_executable(&path) && chain.len() < LONGEST_CHAIN && path.canonicalize().ok() != own;
        is_other.then(|| Binary {
            path,
            chain: chain.clone(),
        })
    };
    let on_path = |name: &str| {
        let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        let mut found = std::env::split_paths(environment.get("PATH")?)
            .filter_map(|folder| usable(started_in.join(folder).join(&file)));
        let may_lead_back =
            |binary: &Binary| chain.contains(&binary.path) && is_script(&binary.path);
        let first = found.next()?;
        if may_lead_back(&first) {
            found.find(|binary| !may_lead_back(binary)).or(Some(first))
        } else {
            Some(first)
        }
    };
    let setting = environment.get("TFINIT_ENGINE");
    match (setting, invoked_as.or_else(|| Flavor::of_command(setting?))) {
        (Some(path), _) if Flavor::of_command(path).is_none() => {
            let binary = if path.contains(std::path::is_separator) {
                usable(started_in.join(path))
            } else {
                on_path(path)
            };
            let error = Diagnostic::error(
                "Engine not found",
                format!("TFINIT_ENGINE is {path:?}, which is no program, or is tfinit itself."),
            );
            Ok((
                invoked_as.unwrap_or(Flavor::Terraform),
                Some(
                    binary.ok_or_else(|| {
                        error.hint("set it to terraform, tofu or the path of one")
                    })?,
                ),
            ))
        }
        (_, Some(flavor)) => Ok((flavor, on_path(flavor.dialect().command))),
        _ => Ok(Flavor::ALL
            .into_iter()
            .find_map(|flavor| Some((flavor, Some(on_path(flavor.dialect().command)?))))
            .unwrap_or((Flavor::Terraform, None))),
    }
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    std::fs::File::open(path)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && start == *b"#!"
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| {
        metadata.is_file() && disk::mode_of(&metadata).is_none_or(|mode| mode & 0o111 != 0)
    })
}

impl Binary {
    /// With the user's environment as it is.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.env(
            CHAIN,
            std::env::join_paths(self.chain.iter().chain([&self.path])).unwrap_or_default(),
        );
        command
    }

    /// For tfinit's own questions, which the user's default arguments and logging must not disturb.
    pub fn quiet_command(&self, environment: &Environment) -> Command {
        let mut command = self.command();
        for prefix in ["TF_CLI_ARGS", "TF_LOG"] {
            for (rest, _) in environment.with_prefix(prefix) {
                command.env_remove(format!("{prefix}{rest}"));
            }
        }
        command.env("CHECKPOINT_DISABLE", "1");
        command
    }

    pub fn ask_version(&self, environment: &Environment) -> Result<(Flavor, ModuleVersion)> {
        let output = self
            .quiet_command(environment)
            .arg("version")
            .stdin(Stdio::null())
            .output()
            .context("run", &self.path)?;
        let parse = |line: &str| {
            let (product, version) = line.trim().split_once(" v")?;
            Some((
                Flavor::ALL
                    .into_iter()
                    .find(|flavor| flavor.dialect().product == product)?,
                ModuleVersion::parse(version)?,
            ))
        };
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .find_map(parse)
            .ok_or_else(|| {
                let detail = format!(
                    "`{} version` named no version. {}",
                    self.path.display(),
                    String::from_utf8_lossy(&output.stderr).trim()
                );
                Diagnostic::error("Engine not recognised", detail)
                    .hint("set TFINIT_ENGINE to terraform, tofu or the path of one")
            })
    }
}
