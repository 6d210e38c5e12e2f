//! The engines that tfinit is compared with: finding them, and what they can safely do at once.

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use crate::model::engine::Flavor;
use crate::os::{self, RealPath};
use crate::sample::files::AtPath;
use crate::source::child::Children;

/// A version manager may install the engine before it answers.
const VERSION_TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Peer {
    /// Such as `OpenTofu v1.11.5`.
    pub name: String,
    flavor: Flavor,
    pub program: PathBuf,
    /// The value of `TFINIT_ENGINE` that makes tfinit reproduce this peer.
    pub engine: OsString,
}

/// The named engines, each of which must exist, or else those that are installed.
pub fn find(names: Option<&[String]>) -> io::Result<Vec<Peer>> {
    let Some(names) = names else {
        let installed = ["terraform", "tofu"]
            .into_iter()
            .filter(|name| on_path(name).is_some());
        return installed.map(identify).collect();
    };
    names.iter().map(|name| identify(name)).collect()
}

fn on_path(name: &str) -> Option<PathBuf> {
    let itself = env::current_exe().and_then(|path| path.real_path()).ok();
    env::split_paths(&env::var_os("PATH")?)
        .flat_map(|folder| os::program_files(folder.join(name)))
        .filter_map(|file| path::absolute(file).ok())
        // tfinit may be installed under an engine's name.
        .find(|program| program.is_file() && program.real_path().ok() != itself)
}

fn identify(name: &str) -> io::Result<Peer> {
    let given = Path::new(name);
    let is_path = name.contains(path::is_separator);
    let found = if is_path {
        path::absolute(given).ok()
    } else {
        on_path(name)
    };
    let program = found
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "not found on PATH"))
        .at(given)?;
    let mut version = Command::new(&program);
    // It runs away from the current folder, whose configuration `version` would read.
    version
        .arg("version")
        .current_dir(env::temp_dir())
        .env("CHECKPOINT_DISABLE", "1")
        .env_remove("TF_CLI_ARGS");
    let children = Children::default();
    let output = children.run(&mut version, Some(VERSION_TIME_LIMIT));
    children.dismiss();
    let output = output.map_err(io::Error::other)?;
    let text = String::from_utf8_lossy(&output.stdout);
    let Some((flavor, title)) = text.lines().find_map(title_in) else {
        return Err(io::Error::other(
            "its `version` names neither Terraform nor OpenTofu",
        ))
        .at(&program);
    };
    let engine = if matches!(name, "terraform" | "tofu") {
        name.into()
    } else {
        program.clone().into()
    };
    Ok(Peer {
        name: title,
        flavor,
        program,
        engine,
    })
}

/// The product and version that `line` starts with. The rest is dropped, since a wrapper may add anything.
fn title_in(line: &str) -> Option<(Flavor, String)> {
    let (product, rest) = line.split_once(" v")?;
    let version: semver::Version = rest.split_whitespace().next()?.parse().ok()?;
    let mut flavors = Flavor::ALL.into_iter();
    let flavor = flavors.find(|flavor| flavor.dialect().product == product)?;
    Some((flavor, format!("{product} v{version}")))
}

impl Peer {
    /// Splits `roots` into those that must run alone, first, and those that may then run together.
    ///
    /// OpenTofu locks its plugin cache. Terraform does not, so a root that adds to it runs alone.
    pub fn schedule<'a>(
        &self,
        dir: &Path,
        roots: &'a [String],
        cache: &Path,
    ) -> (Vec<&'a str>, Vec<&'a str>) {
        let locks_its_cache = self.flavor == Flavor::OpenTofu;
        let mut seen = HashSet::new();
        let mut adds_to_cache = |root: &Path| {
            let Ok(lock_file) = fs::read_to_string(root.join(".terraform.lock.hcl")) else {
                // An initialised root that has no lock file needs no providers.
                return !root.join(".terraform").exists();
            };
            let mut adds = false;
            for package in locked_packages(&lock_file) {
                adds |= !cache.join(&package).exists() && seen.insert(package);
            }
            adds
        };
        roots
            .iter()
            .map(String::as_str)
            .partition(|root| !locks_its_cache && adds_to_cache(&dir.join(root)))
    }
}

/// Each locked provider as `HOST/NAMESPACE/TYPE/VERSION`, its folder in a plugin cache.
fn locked_packages(lock_file: &str) -> Vec<String> {
    let body = hcl::parse(lock_file).unwrap_or_default();
    let package = |block: &hcl::Block| {
        let address = block.labels.first()?.as_str();
        let setting = block
            .body
            .attributes()
            .find(|setting| setting.key() == "version")?;
        match setting.expr() {
            hcl::Expression::String(version) => Some(format!("{address}/{version}")),
            _ => None,
        }
    };
    body.blocks().filter_map(package).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::files::write;

    #[test]
    fn only_terraform_roots_that_fill_the_cache_run_alone() {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path();
        let cache = dir.join("cache");
        for (root, version) in [("a", "1.0.0"), ("b", "1.0.0"), ("c", "2.0.0")] {
            let entry = format!("provider \"h.test/acme/x\" {{\n  version = \"{version}\"\n}}\n");
            write(&dir.join(root).join(".terraform.lock.hcl"), entry).unwrap();
        }
        let roots = ["a", "b", "c", "unlocked"].map(String::from);
        let alone = |flavor| {
            Peer {
                name: String::new(),
                flavor,
                program: PathBuf::new(),
                engine: OsString::new(),
            }
            .schedule(dir, &roots, &cache)
            .0
        };

        assert_eq!(alone(Flavor::Terraform), ["a", "c", "unlocked"]);
        assert!(alone(Flavor::OpenTofu).is_empty());
        fs::create_dir_all(cache.join("h.test/acme/x/1.0.0")).unwrap();
        assert_eq!(alone(Flavor::Terraform), ["c", "unlocked"]);
    }
}
