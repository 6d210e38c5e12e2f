//! Single pieces of init's work, for the benches to time.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;

use crate::config::load::{Grammar, load};
use crate::format::outline;
use crate::model::digest::Digest;
use crate::model::engine::Flavor;
use crate::model::limits;
use crate::model::task_kind::Kind;
use crate::query::QueryError;
use crate::scheduler::{self, Context, ForOneRun, Pool, Query, Refresh, Setup, Workers, World};
use crate::source::archive::{receive_zip, zip};
use crate::store::Cache;
use crate::store::builder::PackageBuilder;

/// The number of top-level blocks in a valid file.
pub fn outline(source: &[u8]) -> usize {
    outline::parse(source).expect("valid syntax").blocks.len()
}

/// The number of module calls in a valid file.
pub fn summarise(source: &[u8]) -> usize {
    let module = load(&[("main.tf", source)], Grammar::of(Flavor::Terraform));
    assert_eq!(module.diagnostics, []);
    module.calls.len()
}

struct Idle;

impl World for Idle {
    type Error = QueryError;
}

/// Counts itself and its descendants, in a tree whose nodes are numbered level by level.
#[derive(Hash)]
struct Count {
    node: u64,
    total: u64,
    fan_out: u64,
}

impl Query<Idle> for Count {
    type Answer = u64;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Select;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.node.to_string()
    }

    async fn run(&self, cx: &Context<Idle>) -> Result<u64, QueryError> {
        let first = self.node * self.fan_out + 1;
        let children = first..self.total.min(first + self.fan_out);
        let counts = join_all(children.map(|node| cx.ask(Self { node, ..*self }))).await;
        Ok(1 + counts.into_iter().sum::<Result<u64, _>>()?)
    }
}

/// Runs `total` empty tasks, each waiting for up to `fan_out` others. Gives how many ran.
pub fn schedule(total: u64, fan_out: u64) -> u64 {
    let setup = Setup {
        means: Arc::new(Idle),
        workers: Workers::for_jobs(None),
        // Nothing is remembered, so the folder is never opened.
        cache: Arc::new(Cache::new(Path::new("unused"), |_| ())),
        remote_cache: None,
        refresh: Refresh::Nothing,
    };
    let top = Count {
        node: 0,
        total,
        fan_out,
    };
    let ended = scheduler::run(
        setup,
        |cx| cx.ask(top),
        &crossbeam_channel::never::<()>(),
        drop,
    );
    ended.expect("the threads start").0.expect("no task fails")
}

pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    Digest::of(bytes).0
}

/// The ways to a provider zip's `h1:`. Nothing is published, so each call does all the work.
pub struct Unpacker(Cache);

impl Unpacker {
    pub fn new(cache_folder: &Path) -> Self {
        Self(Cache::new(cache_folder, |_| ()))
    }

    pub fn hash_only(&self, archive: &Path) -> String {
        zip::hash(archive).expect("a valid zip").to_string()
    }

    pub fn unpack_file(&self, archive: &Path) -> String {
        let mut builder =
            PackageBuilder::new(&self.0, limits::UNPACKED_PROVIDER).expect("a usable cache");
        zip::unpack(archive, &mut builder)
            .expect("a valid zip")
            .to_string()
    }

    pub fn unpack_stream(&self, mut archive: &[u8]) -> String {
        let mut received = receive_zip(&mut archive, &self.0).expect("a usable cache");
        received
            .unpacked(&self.0)
            .expect("a valid zip")
            .1
            .to_string()
    }
}
