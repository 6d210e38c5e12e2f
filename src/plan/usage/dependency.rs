//! What a root can depend on.

use std::collections::BTreeSet;
use std::fmt;

use crate::model::package_name::PackageName;
use crate::model::provider::ProviderAddress;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependency {
    Provider(ProviderAddress),
    Package(PackageName),
    /// A local module, by its path from the current folder.
    Folder(String),
}

impl Dependency {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Provider(_) => "provider",
            Self::Package(_) => "module",
            Self::Folder(_) => "folder",
        }
    }

    /// Without the host where that is a public registry.
    pub fn short(&self) -> String {
        match self {
            Self::Provider(address) => address.short(),
            Self::Package(name) => name.short().to_owned(),
            Self::Folder(path) => path.clone(),
        }
    }
}

impl fmt::Display for Dependency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Provider(address) => address.fmt(f),
            Self::Package(name) => name.fmt(f),
            Self::Folder(path) => f.write_str(path),
        }
    }
}

/// One root's answer to a question about its dependencies.
pub struct Usage<T> {
    pub found: Vec<T>,
    /// The typed addresses that mean something in this root.
    pub matched: BTreeSet<String>,
    /// The providers and packages that no address means. A mistyped one may be close to one of them.
    pub others: BTreeSet<Dependency>,
}

impl<T> Default for Usage<T> {
    fn default() -> Self {
        Self {
            found: Vec::new(),
            matched: BTreeSet::new(),
            others: BTreeSet::new(),
        }
    }
}
