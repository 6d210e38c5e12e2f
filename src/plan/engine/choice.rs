//! Terraform or OpenTofu, and which program, for one root. No process is started for it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::pins::{PinFinder, Pins};
use crate::config::file_names;
use crate::config::project::{EngineName, Project};
use crate::model::engine::Flavor;
use crate::plan::warning::Warning;
use crate::source::engine::{Binary, EngineFinder, NamedEngine};

pub struct EngineChooser {
    finder: EngineFinder,
    named: Option<NamedEngine>,
    project: Arc<Project>,
    /// Those of the project file's engines that are on `PATH`, by name.
    programs: HashMap<String, Binary>,
    pins: PinFinder,
}

pub struct Choice {
    pub flavor: Flavor,
    pub binary: Option<Binary>,
    /// The program's name does not tell which engine it is, so `flavor` is a guess.
    pub is_guess: bool,
    pub warning: Option<Warning>,
    /// A program that the project file asks for, and for which no other can stand in.
    pub missing: Option<EngineName>,
}

/// What in a root itself shows that it is meant for OpenTofu.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum OwnEvidence {
    Nothing,
    TofuFiles,
    TofuLockFile,
}

impl OwnEvidence {
    pub fn of(names: &[String], lock_file: &[u8]) -> Self {
        let is_read_by =
            |name, flavor: Flavor| file_names::is_configuration(name, flavor.dialect());
        if names
            .iter()
            .any(|name| is_read_by(name, Flavor::OpenTofu) && !is_read_by(name, Flavor::Terraform))
        {
            return Self::TofuFiles;
        }
        let has = |text: &str| memchr::memmem::find(lock_file, text.as_bytes()).is_some();
        let has_header_of =
            |flavor: Flavor| has(&format!("by \"{} init\"", flavor.dialect().command));
        let has_own_registry = has(&format!(
            "provider \"{}/",
            Flavor::OpenTofu.dialect().registry()
        ));
        match has_header_of(Flavor::OpenTofu)
            || (has_own_registry && !has_header_of(Flavor::Terraform))
        {
            true => Self::TofuLockFile,
            false => Self::Nothing,
        }
    }

    fn verdict(self) -> Option<(Flavor, &'static str)> {
        match self {
            Self::Nothing => None,
            Self::TofuFiles => Some((Flavor::OpenTofu, "A .tofu file")),
            Self::TofuLockFile => Some((Flavor::OpenTofu, "The lock file")),
        }
    }
}

impl EngineChooser {
    pub fn new(finder: EngineFinder, named: Option<NamedEngine>, project: Arc<Project>) -> Self {
        let mut programs = HashMap::new();
        for name in project.engines().filter(|_| named.is_none()) {
            if !programs.contains_key(name.as_str()) {
                let found = finder.find_for_project(name);
                programs.extend(found.map(|binary| (name.to_string(), binary)));
            }
        }
        Self {
            finder,
            named,
            project,
            programs,
            pins: PinFinder::default(),
        }
    }

    /// The engine that every root follows, if the user or the project file has named one.
    pub fn forced_flavor(&self) -> Option<Flavor> {
        match &self.named {
            Some(named) => named.flavor,
            None => self.project.only_flavor(),
        }
    }

    /// For messages about a run that has no root.
    pub fn default_flavor(&self) -> Flavor {
        let on_path = || decide(None, |flavor| self.finder.find(flavor).is_some()).0;
        self.forced_flavor().unwrap_or_else(on_path)
    }

    pub fn pins(&self, root: &Path) -> Pins {
        self.pins.of(root)
    }

    pub fn choose(&self, root: &Path, own: OwnEvidence) -> Choice {
        if let Some(NamedEngine { flavor, binary }) = self.named.clone() {
            return Choice {
                flavor: flavor.unwrap_or(Flavor::Terraform),
                binary,
                is_guess: flavor.is_none(),
                warning: None,
                missing: None,
            };
        }
        if let Some(name) = self.project.engine_of(root) {
            let binary = self.programs.get(name.as_str()).cloned();
            return Choice {
                flavor: name.flavor,
                // As under `TFINIT_ENGINE`, tfinit can act as a plain `terraform` or `tofu` that is not installed.
                missing: (binary.is_none() && !name.is_plain()).then(|| name.clone()),
                binary,
                is_guess: false,
                warning: None,
            };
        }
        let wanted = self.pins(root).verdict().or(own.verdict());
        let (flavor, warning) = decide(wanted, |flavor| self.finder.find(flavor).is_some());
        Choice {
            flavor,
            binary: self.finder.find(flavor).cloned(),
            is_guess: false,
            warning,
            missing: None,
        }
    }
}

/// `wanted` is the engine that the root asks for, and what says so.
fn decide(
    wanted: Option<(Flavor, &str)>,
    is_installed: impl Fn(Flavor) -> bool,
) -> (Flavor, Option<Warning>) {
    let first_installed = || Flavor::ALL.into_iter().find(|flavor| is_installed(*flavor));
    let Some((wanted, evidence)) = wanted else {
        return (first_installed().unwrap_or(Flavor::Terraform), None);
    };
    if is_installed(wanted) {
        return (wanted, None);
    }
    match first_installed() {
        Some(used) => (
            used,
            Some(Warning::EngineMissing {
                evidence: evidence.to_owned(),
                wanted,
                used,
            }),
        ),
        None => (wanted, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Flavor::{OpenTofu, Terraform};

    #[test]
    fn a_missing_engine_gives_way_to_the_other_with_a_warning() {
        let decide = |wanted: Option<Flavor>, installed: &[Flavor]| {
            let (flavor, warning) = decide(wanted.map(|flavor| (flavor, "A file")), |flavor| {
                installed.contains(&flavor)
            });
            (flavor, warning.is_some())
        };
        assert_eq!(decide(None, &[OpenTofu, Terraform]), (Terraform, false));
        assert_eq!(decide(None, &[OpenTofu]), (OpenTofu, false));
        assert_eq!(
            decide(Some(OpenTofu), &[OpenTofu, Terraform]),
            (OpenTofu, false)
        );
        assert_eq!(decide(Some(OpenTofu), &[Terraform]), (Terraform, true));
        assert_eq!(decide(Some(Terraform), &[OpenTofu]), (OpenTofu, true));
        assert_eq!(decide(Some(OpenTofu), &[]), (OpenTofu, false));
    }

    #[test]
    fn a_roots_own_files_may_ask_for_opentofu() {
        let of =
            |name: &str, lock_file: &str| OwnEvidence::of(&[name.to_owned()], lock_file.as_bytes());
        let entry = "provider \"registry.opentofu.org/acme/anvil\" {}";
        assert_eq!(of("main.tofu.json", ""), OwnEvidence::TofuFiles);
        assert_eq!(of("main.tf", ""), OwnEvidence::Nothing);
        assert_eq!(
            of("main.tf", "# maintained automatically by \"tofu init\"."),
            OwnEvidence::TofuLockFile
        );
        assert_eq!(of("main.tf", entry), OwnEvidence::TofuLockFile);
        assert_eq!(
            of("main.tf", &format!("# by \"terraform init\".\n{entry}")),
            OwnEvidence::Nothing
        );
    }
}
