//! What all of a server's connections share.

use std::path::PathBuf;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::fault::Faults;
use super::link::Link;
use super::site::Site;
use super::traffic::Traffic;
use crate::model::sync::lock;

pub struct State {
    pub site: Site,
    pub faults: Faults,
    pub traffic: Traffic,
    pub link: Mutex<Link>,
    stopping: Mutex<bool>,
    stop_signal: Condvar,
}

impl State {
    pub fn new(scratch: PathBuf) -> State {
        State {
            site: Site::new(scratch),
            faults: Faults::default(),
            traffic: Traffic::default(),
            link: Mutex::default(),
            stopping: Mutex::new(false),
            stop_signal: Condvar::new(),
        }
    }

    pub fn stop(&self) {
        *lock(&self.stopping) = true;
        self.stop_signal.notify_all();
    }

    pub fn is_stopping(&self) -> bool {
        *lock(&self.stopping)
    }

    /// Sleeps, but never past the server's end.
    pub fn pause(&self, duration: Duration) {
        if !duration.is_zero() {
            let stopping = lock(&self.stopping);
            drop(
                self.stop_signal
                    .wait_timeout_while(stopping, duration, |stopping| !*stopping),
            );
        }
    }
}
