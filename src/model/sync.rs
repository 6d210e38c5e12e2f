//! Locking a mutex in a program where a panic fails one task and no more.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic becomes its own task's failure, and must not spread through a poisoned lock.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
