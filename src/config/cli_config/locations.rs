//! Where the engines look for their configuration files and for providers, on each system.

use std::path::{Path, PathBuf};

use crate::config::environment::Environment;
use crate::model::engine::Dialect;
use crate::os;

/// `~/.terraform.d`, or what stands in for it.
pub(super) fn user_dir(environment: &Environment, dialect: &Dialect) -> Option<PathBuf> {
    if os::IS_WINDOWS {
        return Some(app_data(environment)?.join("terraform.d"));
    }
    let classic = environment.home()?.join(".terraform.d");
    match xdg_config_dir(environment, dialect) {
        Some(xdg) if !classic.exists() => Some(xdg),
        _ => Some(classic),
    }
}

/// The files that are read when no variable names one, in the order they apply.
pub(super) fn default_files(
    environment: &Environment,
    dialect: &Dialect,
    user_dir: Option<&Path>,
) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(main_file(environment, dialect));
    if let Some(folder) = user_dir {
        files.extend(extra_files(folder));
    }
    files
}

/// The folders that serve as mirrors when there is no `provider_installation` block. They need not exist.
pub(super) fn implied_mirrors(environment: &Environment, user_dir: Option<&Path>) -> Vec<PathBuf> {
    let mut bases = Vec::from_iter(user_dir.map(Path::to_owned));
    bases.extend(system_data_dirs(environment));
    bases.iter().map(|base| base.join("plugins")).collect()
}

fn main_file(environment: &Environment, dialect: &Dialect) -> Option<PathBuf> {
    let in_home = |name: &&str| {
        if os::IS_WINDOWS {
            Some(app_data(environment)?.join(format!("{name}.rc")))
        } else {
            Some(environment.home()?.join(format!(".{name}rc")))
        }
    };
    let in_xdg = xdg_config_dir(environment, dialect)
        .map(|folder| folder.join(format!("{}rc", dialect.command)));
    let mut candidates = dialect
        .cli_config_names
        .iter()
        .filter_map(in_home)
        .chain(in_xdg);
    candidates.find(|path| path.exists())
}

fn extra_files(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let is_configuration = |name: &str| name.ends_with(".tfrc") || name.ends_with(".tfrc.json");
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|path| path.to_str().is_some_and(is_configuration));
    files.sort();
    files
}

fn system_data_dirs(environment: &Environment) -> Vec<PathBuf> {
    let (bases, folder) = if os::IS_WINDOWS {
        (Vec::from_iter(app_data(environment)), "HashiCorp/Terraform")
    } else if os::SYSTEM == os::System::MacOs {
        let mut bases = Vec::from_iter(environment.home());
        bases.push(PathBuf::from("/"));
        (bases, "Library/Application Support/io.terraform")
    } else {
        let shared = environment
            .get("XDG_DATA_DIRS")
            .unwrap_or("/usr/local/share:/usr/share");
        let mut bases = Vec::from_iter(environment.xdg("XDG_DATA_HOME", ".local/share"));
        bases.extend(shared.split(':').map(PathBuf::from));
        (bases, "terraform")
    };
    bases.iter().map(|base| base.join(folder)).collect()
}

fn xdg_config_dir(environment: &Environment, dialect: &Dialect) -> Option<PathBuf> {
    Some(Path::new(environment.get("XDG_CONFIG_HOME")?).join(dialect.xdg_folder?))
}

fn app_data(environment: &Environment) -> Option<PathBuf> {
    environment.get("APPDATA").map(PathBuf::from)
}
