//! Long waits, which the user should hear of.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Mutex, OnceLock};

use crate::model::sync::lock;

/// It prints as a sentence, and holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wait {
    FirstByte { host: String },
    RateLimit { host: String },
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FirstByte { host } => write!(
                f,
                "Still waiting for {host} to start sending; \
                 a scanner or a mirror may be fetching the whole file first."
            ),
            Self::RateLimit { host } => {
                write!(f, "Slowing down for {host}, which limits requests.")
            }
        }
    }
}

type Listener = Box<dyn Fn(&Wait) + Send + Sync>;

/// Tells one listener of each wait, once.
#[derive(Default)]
pub(super) struct Announcer {
    listener: OnceLock<Listener>,
    announced: Mutex<HashSet<Wait>>,
}

impl Announcer {
    pub fn listen(&self, listener: Listener) {
        self.listener.get_or_init(|| listener);
    }

    pub fn announce(&self, wait: Wait) {
        let is_new = lock(&self.announced).insert(wait.clone());
        if is_new && let Some(listener) = self.listener.get() {
            listener(&wait);
        }
    }
}

impl fmt::Debug for Announcer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Announcer").finish_non_exhaustive()
    }
}
