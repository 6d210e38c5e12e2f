//! Bounds the transfers that one host sees at a time.

use std::collections::HashMap;
use std::sync::{Condvar, Mutex};

use crate::model::sync::{lock, unpoisoned};

#[derive(Default)]
pub struct Slots {
    taken: Mutex<HashMap<String, usize>>,
    freed: Condvar,
}

pub struct Slot<'a> {
    slots: &'a Slots,
    host: String,
}

impl Slots {
    pub fn take(&self, host: &str, most: usize) -> Slot<'_> {
        let taken = lock(&self.taken);
        let is_full = |taken: &mut HashMap<String, usize>| {
            taken.get(host).is_some_and(|&count| count >= most)
        };
        *unpoisoned(self.freed.wait_while(taken, is_full))
            .entry(host.to_owned())
            .or_default() += 1;
        Slot {
            slots: self,
            host: host.to_owned(),
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        lock(&self.slots.taken)
            .entry(std::mem::take(&mut self.host))
            .and_modify(|count| *count -= 1);
        self.slots.freed.notify_all();
    }
}
