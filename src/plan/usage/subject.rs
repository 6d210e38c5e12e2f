//! An address as a user types it to ask about a provider, a module package or a local folder.

use std::path::{Path, PathBuf};

use super::dependency::{Dependency, Usage};
use crate::model::engine::Dialect;
use crate::model::package_name::PackageName;
use crate::model::provider::ProviderAddress;
use crate::model::secret_url::SecretUrl;
use crate::model::{file_name, slash_path};
use crate::os::RealPath;

/// The text alone does not tell its kind: `acme/db` may be a provider or a folder. It means all that it can.
#[derive(Clone)]
pub struct Subject {
    /// It may have been pasted from a source with a login.
    pub typed: SecretUrl,
    /// Absolute, with links resolved if it exists.
    folder: PathBuf,
}

impl Subject {
    pub fn new(typed: &str) -> Self {
        let folder = Path::new(typed).real_path().unwrap_or_else(|_| {
            let here = Path::new(".").real_path().unwrap_or_default();
            let whole = slash_path::clean(&slash_path::from_native(&here.join(typed)));
            file_name::to_path(&whole).into_owned()
        });
        Self {
            typed: SecretUrl::new(typed),
            folder,
        }
    }

    pub(super) fn contains(&self, folder: &Path) -> bool {
        folder.starts_with(&self.folder)
    }
}

/// The providers and packages that subjects mean in one root, whose engine decides the default host.
pub(super) struct Filter(Vec<Meaning>);

struct Meaning {
    shown: String,
    provider: Option<ProviderAddress>,
    /// A provider's bare type means that type in any namespace.
    is_bare: bool,
    packages: Vec<PackageName>,
}

impl Filter {
    /// Without subjects it admits everything.
    pub fn new(subjects: &[Subject], dialect: &Dialect) -> Self {
        let registry = dialect.registry();
        let meaning = |Subject { typed, .. }: &Subject| Meaning {
            shown: typed.to_string(),
            provider: ProviderAddress::parse(typed.expose(), &registry).ok(),
            is_bare: !typed.expose().contains('/'),
            packages: PackageName::meant_by(typed, &registry),
        };
        Self(subjects.iter().map(meaning).collect())
    }

    /// Notes the answer in `usage`.
    pub fn admits<T>(&self, dependency: &Dependency, usage: &mut Usage<T>) -> bool {
        let mut is_admitted = self.0.is_empty();
        for meaning in self.0.iter().filter(|meaning| meaning.covers(dependency)) {
            usage.matched.insert(meaning.shown.clone());
            is_admitted = true;
        }
        if !is_admitted {
            usage.others.insert(dependency.clone());
        }
        is_admitted
    }
}

impl Meaning {
    fn covers(&self, dependency: &Dependency) -> bool {
        match dependency {
            Dependency::Provider(address) => self.provider.as_ref().is_some_and(|meant| {
                meant == address || (self.is_bare && meant.name == address.name)
            }),
            Dependency::Package(name) => self.packages.contains(name),
            Dependency::Folder(_) => false,
        }
    }
}
