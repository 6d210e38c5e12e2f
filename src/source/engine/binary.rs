//! A program that is an engine, or leads to one.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::error::EngineError;
use crate::config::cli_config::NAMING_VARIABLES;
use crate::model::engine::Flavor;
use crate::model::module_version::ModuleVersion;
use crate::os;
use crate::source::child::{Children, time_limits};
use crate::store::observation::Stat;

/// The engines that led to this process. A wrapper script among them may have taken tfinit's link for the engine.
pub(super) const CHAIN: &str = "TFINIT_ENGINE_CHAIN";
/// Set where tfinit needs the engine itself. A stand-in that ran its own init would wait for its caller's lock.
pub const ENGINE_IS_MEANT: &str = "TFINIT_ENGINE_IS_MEANT";

#[derive(Clone, Hash)]
pub struct Binary {
    pub path: PathBuf,
    /// Of the file that `path` leads to, when it was found.
    pub stat: Stat,
    pub(super) chain: Arc<[PathBuf]>,
    /// The user's default arguments and logging, which must not disturb tfinit's own questions.
    pub(super) silenced_variables: Arc<[String]>,
    /// The absolute path of a CLI configuration that a variable names, as tfinit runs the engine in other folders.
    pub(super) cli_config: Option<PathBuf>,
}

impl Binary {
    /// With the user's environment as it is.
    pub fn command(&self) -> Command {
        let chain = self.chain.iter().chain([&self.path]);
        let mut command = Command::new(&self.path);
        command.env(CHAIN, std::env::join_paths(chain).unwrap_or_default());
        command
    }

    /// For tfinit's own questions.
    pub fn quiet_command(&self) -> Command {
        let mut command = self.command();
        for name in self.silenced_variables.iter() {
            command.env_remove(name);
        }
        if let Some(path) = &self.cli_config {
            command.env(NAMING_VARIABLES[0], path);
        }
        command.env("CHECKPOINT_DISABLE", "1");
        command.env(ENGINE_IS_MEANT, "1");
        command
    }

    /// A version manager chooses by `folder`. A CI wrapper may print lines of its own around the answer.
    pub fn ask_version(
        &self,
        children: &Children,
        folder: &Path,
    ) -> Result<(Flavor, ModuleVersion), EngineError> {
        let mut command = self.quiet_command();
        command.arg("version").current_dir(folder);
        // The answer does not depend on the file, which may be a pipe that nobody writes to again.
        for name in NAMING_VARIABLES {
            command.env_remove(name);
        }
        let output = children.run(&mut command, Some(time_limits::ENGINE_VERSION))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        printed
            .lines()
            .find_map(parse_version_line)
            .ok_or_else(|| EngineError::NotRecognised {
                program: self.path.clone(),
                said: output.stderr,
            })
    }

    /// False for a script, and for a compiled shim such as mise's, tenv's or snap's: what stands behind those can
    /// change while the file stays as it is.
    pub fn is_engine_itself(&self) -> bool {
        !is_script(&self.path) && has_engine_build_info(&self.path).unwrap_or(false)
    }
}

fn parse_version_line(line: &str) -> Option<(Flavor, ModuleVersion)> {
    let (product, version) = line.trim().split_once(" v")?;
    let flavor = Flavor::ALL
        .into_iter()
        .find(|flavor| flavor.dialect().product == product)?;
    Some((flavor, ModuleVersion::parse(version)?))
}

pub(super) fn is_script(path: &Path) -> bool {
    let is_batch =
        |kind: &OsStr| kind.eq_ignore_ascii_case("cmd") || kind.eq_ignore_ascii_case("bat");
    if os::IS_WINDOWS {
        return path.extension().is_some_and(is_batch);
    }
    let mut start = [0; 2];
    let outcome = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    outcome.is_ok() && start == *b"#!"
}

/// Go writes a program's main package into its data, which lies near the end of the file.
fn has_engine_build_info(path: &Path) -> io::Result<bool> {
    const MAIN_PACKAGES: [&str; 2] = [
        "github.com/hashicorp/terraform",
        "github.com/opentofu/opentofu/cmd/tofu",
    ];
    const CHUNK: u64 = 1 << 20;
    /// Longer than any of the lines, so that none is cut between two chunks.
    const OVERLAP: u64 = 128;

    let lines = MAIN_PACKAGES.map(|package| format!("path\t{package}\n"));
    let mut file = File::open(path)?;
    let mut end = file.metadata()?.len();
    let mut chunk = Vec::new();
    while end > 0 {
        let start = end.saturating_sub(CHUNK);
        file.seek(SeekFrom::Start(start))?;
        chunk.clear();
        (&file)
            .take(end - start + OVERLAP)
            .read_to_end(&mut chunk)?;
        if lines
            .iter()
            .any(|line| memchr::memmem::find(&chunk, line.as_bytes()).is_some())
        {
            return Ok(true);
        }
        end = start;
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_engines_own_main_package_counts() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("terraform");
        let is_engine = |package: &str, bytes_after: usize| {
            let line = format!("path\t{package}\n");
            std::fs::write(
                &path,
                [&[0; 100], line.as_bytes(), &vec![0; bytes_after]].concat(),
            )
            .unwrap();
            has_engine_build_info(&path).unwrap()
        };
        assert!(is_engine("github.com/hashicorp/terraform", 0));
        assert!(is_engine(
            "github.com/opentofu/opentofu/cmd/tofu",
            (1 << 20) - 10
        ));
        assert!(!is_engine("github.com/hashicorp/terraform-exec", 0));
        assert!(!is_engine("github.com/tofuutils/tenv/v4/cmd/terraform", 0));
    }
}
