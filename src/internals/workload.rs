//! Single pieces of init's work, for the benches to time.

use std::path::Path;

use serde::Serialize;

use crate::config::load::{Grammar, load};
use crate::format::outline;
use crate::model::digest::Digest;
use crate::model::engine::Flavor;
use crate::model::limits;
use crate::scheduler::{self, Context, Pool, Task, Workers, World};
use crate::source::archive::{receive_zip, zip};
use crate::store::Cache;
use crate::store::builder::PackageBuilder;

/// The number of top-level blocks in a valid file.
pub fn outline(source: &[u8]) -> usize {
    outline::parse(source).expect("valid syntax").blocks.len()
}

/// The number of module calls in a valid file.
pub fn summarise(source: &[u8]) -> usize {
    let module = load(
        &[("main.tf", source)],
        Grammar {
            flavor: Flavor::Terraform,
            is_newer: false,
        },
    );
    assert_eq!(module.diagnostics, []);
    module.calls.len()
}

struct Idle;

impl World for Idle {
    type Error = String;
    type Event = ();

    fn crashed(reason: String) -> String {
        reason
    }
}

/// Counts itself and its descendants, in a tree whose nodes are numbered level by level.
#[derive(Serialize)]
struct Count {
    node: u64,
    total: u64,
    fan_out: u64,
}

impl Task<Idle> for Count {
    type Output = u64;
    const KIND: &'static str = "count";
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.node.to_string()
    }

    async fn run(self, cx: Context<Idle>) -> Result<u64, String> {
        let first = self.node * self.fan_out + 1;
        let children = first..self.total.min(first + self.fan_out);
        let mut count = 1;
        for child in children
            .map(|node| cx.spawn(Self { node, ..self }))
            .collect::<Vec<_>>()
        {
            count += child.await?;
        }
        Ok(count)
    }
}

/// Runs `total` empty tasks, each waiting for up to `fan_out` others. Gives how many ran.
pub fn schedule(total: u64, fan_out: u64) -> u64 {
    let workers = Workers {
        cpu: std::thread::available_parallelism().map_or(1, usize::from),
        io: 1,
    };
    let top = Count {
        node: 0,
        total,
        fan_out,
    };
    scheduler::run(Idle, workers, ("main", ""), |cx| cx.spawn(top), drop)
        .0
        .expect("no task fails")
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
