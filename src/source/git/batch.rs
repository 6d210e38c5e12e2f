//! Gathers the revisions of one remote that are wanted at about the same time.
//!
//! Starting git's HTTPS helper costs more than most fetches, and versions of one module share most
//! of their files.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::remote::Remote;
use super::revision::Revision;
use crate::model::sync::lock;

/// About one round trip, in which the other roots' wishes arrive.
const LINGER: Duration = Duration::from_millis(40);
/// One unknown commit has the others of its batch fetched singly, so a batch stays small.
const MOST_MEMBERS: usize = 16;

/// For each remote, the batch that can still be joined.
pub(super) struct Batches<T>(Mutex<HashMap<Remote, Arc<Batch<T>>>>);

struct Batch<T> {
    /// It grows only while the batch is in `Batches`, and under that lock.
    revisions: Mutex<Vec<Revision>>,
    outcomes: OnceLock<Vec<T>>,
}

impl<T: Clone> Batches<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Blocks until one member has called `fetch` for all. It must give an outcome for each
    /// revision, in order.
    pub fn join(
        &self,
        remote: &Remote,
        revision: &Revision,
        fetch: impl FnOnce(&[Revision]) -> Vec<T>,
    ) -> T {
        let (batch, place) = self.enter(remote, revision);
        let outcomes = batch.outcomes.get_or_init(|| {
            std::thread::sleep(LINGER);
            fetch(&self.close(remote, &batch))
        });
        outcomes[place].clone()
    }

    fn enter(&self, remote: &Remote, revision: &Revision) -> (Arc<Batch<T>>, usize) {
        let mut open = lock(&self.0);
        let batch = open.entry(remote.clone()).or_insert_with(|| {
            Arc::new(Batch {
                revisions: Mutex::default(),
                outcomes: OnceLock::new(),
            })
        });
        let batch = Arc::clone(batch);
        let place = {
            let mut revisions = lock(&batch.revisions);
            revisions.push(revision.clone());
            revisions.len() - 1
        };
        if place + 1 == MOST_MEMBERS {
            open.remove(remote);
        }
        (batch, place)
    }

    fn close(&self, remote: &Remote, batch: &Arc<Batch<T>>) -> Vec<Revision> {
        let mut open = lock(&self.0);
        if open
            .get(remote)
            .is_some_and(|open| Arc::ptr_eq(open, batch))
        {
            open.remove(remote);
        }
        lock(&batch.revisions).clone()
    }
}
