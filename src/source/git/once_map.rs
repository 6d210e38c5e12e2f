//! Values that are each worked out once, however many threads want them.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use crate::model::sync::lock;

pub(super) struct OnceMap<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K: Eq + Hash, V: Clone> OnceMap<K, V> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Waits only for another thread that is working out the same key.
    pub fn get_or_init(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(self.cells().entry(key).or_default());
        cell.get_or_init(work_out).clone()
    }

    /// The value, if it is ready.
    pub fn get(&self, key: &K) -> Option<V> {
        self.cells().get(key)?.get().cloned()
    }

    fn cells(&self) -> MutexGuard<'_, HashMap<K, Arc<OnceLock<V>>>> {
        lock(&self.0)
    }
}
