//! Which blocks the language has, and which engine judges them.

use serde::{Deserialize, Serialize};

use crate::model::engine::{Dialect, Flavor, Release};

/// All that a module's summary depends on besides its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Grammar {
    pub flavor: Flavor,
    /// Names the dialect, so that releases with the same rules share their summaries.
    pub since: Release,
    /// The engine is newer than any known, so blocks and arguments that are unknown here are left for it to judge.
    pub is_newer: bool,
}

impl Grammar {
    /// That of the reference release.
    #[cfg(any(test, feature = "internals"))]
    pub fn of(flavor: Flavor) -> Self {
        Self {
            flavor,
            since: flavor.dialect().since,
            is_newer: false,
        }
    }

    pub fn dialect(self) -> &'static Dialect {
        self.flavor.dialect_of(self.since)
    }
}

/// How many labels the block `name` takes inside `parent`, which is empty at the top level.
pub fn block_labels(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("", "terraform" | "locals" | "moved" | "removed" | "import" | "language") => Some(0),
        ("", "provider" | "variable" | "output" | "module" | "check") => Some(1),
        ("", "resource" | "data" | "ephemeral" | "action") => Some(2),
        ("language", "compatible_with") => Some(0),
        ("check", "data") => Some(2),
        ("terraform", "required_providers" | "cloud" | "encryption") => Some(0),
        ("terraform", "backend" | "provider_meta") => Some(1),
        ("cloud" | "backend", "workspaces") => Some(0),
        ("variable", "validation") => Some(0),
        ("module", "lifecycle" | "_") => Some(0),
        _ => None,
    }
}
