//! Lends the terminal to one child at a time, because a person can answer only one question.

use std::sync::{Condvar, Mutex, OnceLock};

use crate::model::sync::{lock, unpoisoned};
use crate::os;

pub(super) type Listener = Box<dyn Fn(Option<String>) + Send + Sync>;

#[derive(Default)]
pub(super) struct Terminal {
    exists: OnceLock<bool>,
    is_taken: Mutex<bool>,
    given_back: Condvar,
    listener: Mutex<Option<Listener>>,
}

/// The terminal is given back when this is dropped.
#[must_use]
pub struct TerminalGuard<'a>(&'a Terminal);

impl Terminal {
    pub fn exists(&self) -> bool {
        *self.exists.get_or_init(os::has_terminal)
    }

    pub fn listen(&self, listener: Listener) {
        *lock(&self.listener) = Some(listener);
    }

    pub fn take(&self, reason: String) -> TerminalGuard<'_> {
        let is_taken = lock(&self.is_taken);
        let mut is_taken = unpoisoned(self.given_back.wait_while(is_taken, |is_taken| *is_taken));
        *is_taken = true;
        drop(is_taken);
        let guard = TerminalGuard(self);
        self.tell(Some(reason));
        guard
    }

    fn tell(&self, reason: Option<String>) {
        let listener = lock(&self.listener);
        if let Some(listener) = &*listener {
            listener(reason);
        }
    }
}

impl Drop for TerminalGuard<'_> {
    fn drop(&mut self) {
        // The listener hears of this before the next taker can, so its calls alternate.
        self.0.tell(None);
        *lock(&self.0.is_taken) = false;
        self.0.given_back.notify_one();
    }
}
