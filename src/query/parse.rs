//! A folder's summary, by the content of its files.

use std::sync::Arc;

use serde::Serialize;

use super::error::QueryError;
use super::means::{Context, Means};
use crate::config::load::{self, Grammar};
use crate::config::module::Module;
use crate::model::digest::Digest;
use crate::model::limits;
use crate::model::task_kind::Kind;
use crate::scheduler::{Action, Memory, OnDisk, Pool, Query, Remembered, Unkeyed};
use crate::store::location::Location;

#[derive(Hash, Serialize)]
pub struct Parse {
    pub grammar: Grammar,
    /// Each file's name and digest, in the order they apply.
    pub files: Arc<[(String, Digest)]>,
    /// Not 0 for a root that is planned again, which must not share an earlier read's failure.
    #[serde(skip)]
    pub retry: u64,
    /// Where files with those digests lie. They are checked as they are read.
    #[serde(skip)]
    pub folder: Unkeyed<Location>,
    #[serde(skip)]
    pub label: Unkeyed<String>,
}

#[derive(Clone)]
pub struct Summary {
    pub module: Arc<Module>,
    /// While this stays equal, nothing behind the parse needs to run.
    pub digest: Digest,
}

impl Summary {
    fn of(module: Arc<Module>) -> Self {
        Self {
            digest: Digest::of_value(&module),
            module,
        }
    }
}

impl Action for Parse {
    type Record = Arc<Module>;
    /// tfinit's own code derives the answer, so another release of it may give another.
    const NAME: &'static str = concat!("parse 5 by ", env!("CARGO_PKG_VERSION"));
}

impl Query<Means> for Parse {
    type Answer = Summary;
    type Memo = OnDisk;
    const KIND: Kind = Kind::Parse;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.label.0.clone()
    }

    async fn run(&self, _: &Context) -> Result<Summary, QueryError> {
        let mut contents = Vec::new();
        for (name, digest) in self.files.iter() {
            match self.folder.join(name).read(limits::CONFIG_FILE)? {
                Some((bytes, (_, found))) if found == *digest => contents.push(bytes),
                _ => return Err(QueryError::ChangedMeanwhile),
            }
        }
        let names = self.files.iter().map(|(name, _)| name.as_str());
        let files: Vec<_> = names.zip(contents.iter().map(Vec::as_slice)).collect();
        Ok(Summary::of(Arc::new(load::load(&files, self.grammar))))
    }
}

impl Remembered<Means> for Parse {
    fn restore(&self, memory: &Memory) -> Option<Summary> {
        memory.load(self).map(Summary::of)
    }

    /// An error quotes its line, which must not reach the cache.
    fn remember(&self, summary: &Summary, memory: &Memory) {
        if !summary.module.has_errors() {
            memory.save(self, &summary.module);
        }
    }
}
