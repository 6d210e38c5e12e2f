//! Which engine a program is, and its version.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::error::QueryError;
use super::means::{Context, Means};
use crate::model::digest::Digest;
use crate::model::engine::Flavor;
use crate::model::module_version::ModuleVersion;
use crate::model::task_kind::Kind;
use crate::scheduler::{Action, ForOneRun, Memory, OnDisk, Pool, Query, Remembered, Unkeyed};
use crate::source::engine::Binary;
use crate::store::observation::Stat;

pub type Identity = (Flavor, ModuleVersion);

/// The identity of a file that is an engine itself. `None` for a script or a shim.
#[derive(Hash)]
pub struct EngineFile(pub Binary);

#[derive(Serialize)]
struct EngineFileKey<'a> {
    path: &'a [u8],
    stat: Stat,
}

impl Action for EngineFileKey<'_> {
    type Record = Option<Identity>;
    const NAME: &'static str = concat!("engine file 1 by ", env!("CARGO_PKG_VERSION"));
}

impl EngineFile {
    fn key(&self) -> EngineFileKey<'_> {
        EngineFileKey {
            path: self.0.path.as_os_str().as_encoded_bytes(),
            stat: self.0.stat,
        }
    }
}

impl Query<Means> for EngineFile {
    type Answer = Option<Identity>;
    type Memo = OnDisk;
    const KIND: Kind = Kind::Engine;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.0.path.display().to_string()
    }

    async fn run(&self, cx: &Context) -> Result<Option<Identity>, QueryError> {
        if !self.0.is_engine_itself() {
            return Ok(None);
        }
        // Away from any root, the engine reads no lock file for its answer.
        let folder = self.0.path.parent().unwrap_or(Path::new("."));
        Ok(Some(self.0.ask_version(&cx.means().children, folder)?))
    }
}

impl Remembered<Means> for EngineFile {
    fn restore(&self, memory: &Memory) -> Option<Option<Identity>> {
        memory.load(&self.key())
    }

    fn remember(&self, identity: &Option<Identity>, memory: &Memory) {
        memory.save(&self.key(), identity);
    }
}

/// The engine behind a script or a shim, for all roots that give a version manager the same to choose by.
#[derive(Hash)]
pub struct WrappedEngine {
    pub wrapper: Binary,
    /// Of each pin file in and above the root, nearest first.
    pub pins: Vec<Digest>,
    pub required_versions: Vec<String>,
    /// One of those roots.
    pub root: Unkeyed<PathBuf>,
    pub root_label: Unkeyed<String>,
}

impl Query<Means> for WrappedEngine {
    type Answer = Identity;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Engine;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!(
            "behind {} in {}",
            self.wrapper.path.display(),
            *self.root_label
        )
    }

    async fn run(&self, cx: &Context) -> Result<Identity, QueryError> {
        cx.because("a script or a shim may lead to another version in each run");
        Ok(self.wrapper.ask_version(&cx.means().children, &self.root)?)
    }
}
