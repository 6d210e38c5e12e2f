//! What only the engine can tell of a backend. None of it is remembered: the questions hold the backend's secrets.

use std::sync::Arc;
use std::time::Duration;

use super::error::QueryError;
use super::means::{Context, Means};
use crate::format::state::StateSummary;
use crate::model::task_kind::Kind;
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::source::child::time_limits;
use crate::source::engine::scratch_root::ScratchRoot;
use crate::source::slots::{Slot, Slots};

/// Waits until another engine may start, as each is a large process.
fn engine_slot(slots: &Slots) -> Slot<'_> {
    const AT_ONCE: usize = 8;
    slots.take("the engine", AT_ONCE)
}

fn time_limit(cx: &Context) -> Duration {
    time_limits::silent_transfer(cx.means().retry.stall)
}

/// The hash of a backend block for which tfinit has no table.
#[derive(Hash)]
pub struct BlockHash {
    pub scratch: ScratchRoot,
    pub root: String,
}

impl Query<Means> for BlockHash {
    type Answer = u64;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Engine;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("for the backend block of {}", self.root)
    }

    async fn run(&self, cx: &Context) -> Result<u64, QueryError> {
        let _slot = engine_slot(&cx.means().engine_slots);
        Ok(self
            .scratch
            .block_hash(&cx.means().children, time_limit(cx))?)
    }
}

#[derive(Hash)]
pub struct Workspaces {
    pub scratch: ScratchRoot,
    pub root: String,
}

impl Query<Means> for Workspaces {
    type Answer = Vec<String>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::State;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("workspaces of {}", self.root)
    }

    async fn run(&self, cx: &Context) -> Result<Vec<String>, QueryError> {
        cx.means().retry.require_network("the backend")?;
        let _slot = engine_slot(&cx.means().engine_slots);
        Ok(self
            .scratch
            .workspaces(&cx.means().children, time_limit(cx))?)
    }
}

#[derive(Hash)]
pub struct RemoteState {
    pub scratch: ScratchRoot,
    pub workspace: String,
    pub root: String,
}

impl Query<Means> for RemoteState {
    type Answer = Arc<StateSummary>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::State;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("of {}", self.root)
    }

    async fn run(&self, cx: &Context) -> Result<Arc<StateSummary>, QueryError> {
        cx.means().retry.require_network("the backend")?;
        let _slot = engine_slot(&cx.means().engine_slots);
        let state = self
            .scratch
            .state(&self.workspace, &cx.means().children, time_limit(cx))?;
        let registry = self.scratch.engine.dialect().registry();
        Ok(Arc::new(StateSummary::parse(&state, &registry)?))
    }
}
