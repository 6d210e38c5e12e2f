//! The value of `engine`.

use std::fmt;

use serde::Serialize;

use super::error::ProjectFault;
use crate::model::engine::Flavor;

/// A name to look for on `PATH`. It is never a path, so that a checkout cannot choose what program runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EngineName {
    name: String,
    pub flavor: Flavor,
}

impl EngineName {
    pub(super) fn parse(text: &str) -> Result<Self, ProjectFault> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-@".contains(&byte);
        Flavor::ALL
            .into_iter()
            .find(|flavor| text.starts_with(flavor.dialect().command))
            .filter(|_| text.bytes().all(is_allowed))
            .map(|flavor| Self {
                name: text.to_owned(),
                flavor,
            })
            .ok_or_else(|| ProjectFault::Engine(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.name
    }

    /// Whether it is just `terraform` or `tofu`, and so says nothing about the version.
    pub fn is_plain(&self) -> bool {
        self.name == self.flavor.dialect().command
    }
}

impl fmt::Display for EngineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
