//! Runs a growing graph of tasks in parallel, and remembers answers. It knows nothing of Terraform.
//!
//! A task is a future. Awaiting another task parks it and frees its worker, so no worker waits for a task.

mod blocking_pool;
mod context;
mod error;
mod graph;
mod handle;
mod key;
mod memo;
mod memory;
mod node;
mod pools;
mod query;
mod record;
mod run;
mod steps;
#[cfg(test)]
mod tests;
mod trace;
mod workers;

pub use self::context::{Conclusion, Context, World};
pub use self::error::SchedulerError;
pub use self::key::Unkeyed;
pub use self::memo::{InStore, OnDisk, Remembered, Shared};
pub use self::memory::{Action, Memory, Refresh};
pub use self::pools::Pool;
pub use self::query::{ForOneRun, Query};
pub use self::record::{Lane, Outcome, Record, Slice};
pub use self::run::{Setup, run};
pub use self::trace::Trace;
pub use self::workers::Workers;
