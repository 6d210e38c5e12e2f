//! The engine whose behaviour a root follows.

use std::fmt;

use super::binary::Binary;
use super::error::EngineError;
use crate::config::load::Grammar;
use crate::model::engine::{Dialect, Flavor};
use crate::model::module_version::ModuleVersion;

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
        self.flavor.dialect()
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
        let known = self.dialect().assumed_version();
        Grammar {
            flavor: self.flavor,
            is_newer: self.series() > (known.number(0), known.number(1)),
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
