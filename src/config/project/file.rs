//! What a project file says, for the whole run and for each root.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::engine_name::EngineName;
use super::patterns::Patterns;
use super::template::Template;
use crate::model::digest::Digest;
use crate::model::engine::Flavor;
use crate::model::provider::Platform;
use crate::model::slash_path;

pub const NAME: &str = "tfinit.toml";

/// The default stands for no file, and changes nothing.
#[derive(Default, Serialize)]
pub struct Project {
    /// Absolute.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    pub exclude: Patterns,
    /// Sorted. Every lock file that is written has their `h1:` hashes.
    pub platforms: Vec<Platform>,
    pub locks_modules: bool,
    /// `None` if the file does not say.
    pub sparse: Option<bool>,
    pub(super) engine: Option<EngineName>,
    pub changes: ChangeRules,
    pub allows_shared_state: Patterns,
    /// The `match` of each of `tables`.
    pub(super) matches: Patterns,
    pub(super) tables: Vec<RootTable>,
}

/// For `-changed-since`.
#[derive(Default, Serialize)]
pub struct ChangeRules {
    pub all: Patterns,
    pub ignore: Patterns,
}

/// One `[[roots]]` table. `None` leaves a key to earlier tables.
#[derive(Serialize)]
pub(super) struct RootTable {
    pub engine: Option<EngineName>,
    /// It may hold secrets, and so stays out of the digest.
    #[serde(skip)]
    pub backend_config: Option<Vec<Template>>,
    pub var_files: Option<Vec<Template>>,
}

/// What the file puts ahead of one root's typed flags.
#[derive(Default)]
pub struct RootArguments {
    pub backend_config: Vec<String>,
    pub var_files: Vec<String>,
}

impl Project {
    /// The tables for the root at this absolute path, strongest first.
    fn tables_of(&self, root: &Path) -> Vec<&RootTable> {
        let positions = self.matches.covering(root).into_iter().rev();
        positions.map(|at| &self.tables[at]).collect()
    }

    pub fn engine_of(&self, root: &Path) -> Option<&EngineName> {
        let mut tables = self.tables_of(root).into_iter();
        let own = tables.find_map(|table| table.engine.as_ref());
        own.or(self.engine.as_ref())
    }

    /// The file's platforms and the `typed` ones, sorted.
    pub fn platforms_with(&self, mut typed: Vec<Platform>) -> Vec<Platform> {
        typed.extend(self.platforms.iter().cloned());
        typed.sort();
        typed.dedup();
        typed
    }

    /// Every engine that the file names.
    pub fn engines(&self) -> impl Iterator<Item = &EngineName> {
        let of_tables = self.tables.iter().flat_map(|table| &table.engine);
        self.engine.iter().chain(of_tables)
    }

    /// The engine of every root, if the file leaves no room for the other.
    pub fn only_flavor(&self) -> Option<Flavor> {
        let flavor = self.engine.as_ref()?.flavor;
        self.engines()
            .all(|name| name.flavor == flavor)
            .then_some(flavor)
    }

    pub fn arguments_of(&self, root: &Path) -> RootArguments {
        let tables = self.tables_of(root);
        let folder = self.path.as_deref().and_then(Path::parent);
        let Some(folder) = folder.filter(|_| !tables.is_empty()) else {
            return RootArguments::default();
        };
        let name = slash_path::relative(unit_of(root), folder);
        let expand = |list: fn(&RootTable) -> &Option<Vec<Template>>| {
            let strongest = tables.iter().find_map(|table| list(table).as_ref());
            let templates = strongest.into_iter().flatten();
            templates.map(|template| template.expand(&name)).collect()
        };
        RootArguments {
            backend_config: expand(|table| &table.backend_config),
            var_files: expand(|table| &table.var_files),
        }
    }

    /// Of what the file means, so comments and layout make no difference. `None` without a file.
    pub fn digest(&self) -> Option<Digest> {
        self.path.as_ref().map(|_| Digest::of_value(self))
    }
}

/// Terragrunt runs the engine in a copy of a unit, whose path changes with its source. A state's address must not.
fn unit_of(root: &Path) -> &Path {
    let caches = root
        .ancestors()
        .filter(|folder| folder.ends_with(".terragrunt-cache"));
    caches.last().and_then(Path::parent).unwrap_or(root)
}
