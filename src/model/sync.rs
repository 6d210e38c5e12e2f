//! Locking a mutex in a program where a panic fails one task and no more.

use std::sync::{LockResult, Mutex, MutexGuard, PoisonError};

/// A panic becomes its own task's failure, and must not spread through a poisoned lock.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    unpoisoned(mutex.lock())
}

/// As [`lock`], for the guard that a `Condvar` or an `RwLock` gives.
pub fn unpoisoned<G>(outcome: LockResult<G>) -> G {
    outcome.unwrap_or_else(PoisonError::into_inner)
}
