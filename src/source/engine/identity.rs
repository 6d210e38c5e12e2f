//! The engine whose behaviour a root follows.

use std::fmt;

use super::binary::Binary;
use super::error::EngineError;
use crate::config::cli_config::{Method, Origin};
use crate::config::load::Grammar;
use crate::model::engine::{Age, Dialect, Flavor};
use crate::model::module_version::ModuleVersion;
use crate::model::provider::AddressError;

/// Why one release drops an installation method that later ones take.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum UnknownToRelease {
    #[error("oci_mirror needs OpenTofu 1.10 or later")]
    OciMirror,
    #[error(transparent)]
    Pattern(#[from] AddressError),
}

#[derive(Clone, Hash)]
pub struct Engine {
    pub flavor: Flavor,
    /// `None` if there is no program to ask, or it was not asked.
    pub version: Option<ModuleVersion>,
    pub binary: Option<Binary>,
    /// The binary is a script or a shim, which may lead to another engine in another folder or on another day.
    pub is_wrapped: bool,
}

impl Engine {
    /// An engine that has not been asked for its version.
    pub fn assumed(flavor: Flavor, binary: Option<Binary>) -> Self {
        Self {
            flavor,
            version: None,
            binary,
            is_wrapped: false,
        }
    }

    pub fn dialect(&self) -> &'static Dialect {
        match &self.version {
            Some(version) => {
                self.flavor
                    .dialect_of((version.number(0), version.number(1), version.number(2)))
            }
            None => self.flavor.dialect(),
        }
    }

    pub fn age(&self) -> Age {
        self.dialect().age_of(self.series())
    }

    /// An engine that has not been asked may be of any release, and so gets the benefit of the doubt.
    pub fn check_namespace(&self, namespace: &str) -> Result<(), AddressError> {
        let may_allow = self.version.is_none() || self.dialect().allows_underscore_in_namespace;
        match namespace.contains('_') && !may_allow {
            true => Err(AddressError::UnderscoreInNamespace(namespace.to_owned())),
            false => Ok(()),
        }
    }

    /// The CLI configuration is read once for all releases of an engine, so it may hold what this one drops.
    pub fn check_method(&self, method: &Method) -> Result<(), UnknownToRelease> {
        if matches!(method.origin, Origin::OciMirror(_)) && !self.dialect().has_oci {
            return Err(UnknownToRelease::OciMirror);
        }
        let mut namespaces = method.namespaces();
        Ok(namespaces.try_for_each(|namespace| self.check_namespace(namespace))?)
    }

    pub fn release(&self) -> ModuleVersion {
        match &self.version {
            Some(version) => version.release(),
            None => self.dialect().assumed_version(),
        }
    }

    /// The major and minor version.
    pub fn series(&self) -> (u64, u64) {
        let release = self.release();
        (release.number(0), release.number(1))
    }

    pub fn grammar(&self) -> Grammar {
        Grammar {
            flavor: self.flavor,
            since: self.dialect().since,
            is_newer: self.age() == Age::Newer,
        }
    }

    /// `purpose` completes "Only the engine can ...".
    pub fn require_binary(&self, purpose: &'static str) -> Result<&Binary, EngineError> {
        self.binary.as_ref().ok_or(EngineError::Needed {
            flavor: self.flavor,
            purpose,
        })
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let product = self.dialect().product;
        match &self.version {
            Some(version) => write!(f, "{product} {version}"),
            None => write!(f, "{product} {} (assumed)", self.release()),
        }
    }
}
