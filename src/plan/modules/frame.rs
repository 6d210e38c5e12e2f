//! A module on the way down from the root.

use std::sync::Arc;

use super::decide::Trust;
use crate::config::scope::ModuleScope;
use crate::store::location::Location;

pub(super) struct Frame<'a> {
    pub scope: Arc<ModuleScope>,
    pub key: String,
    /// Where it is read from. Packages are named by content, so the same place holds the same calls.
    pub location: Location,
    /// The top of the package that it lies in.
    pub package_dir: Option<String>,
    pub trust: Trust,
    /// `None` for the root, and for a test's module: a test is no call, so its module may call the root.
    pub caller: Option<&'a Frame<'a>>,
    pub depth: u64,
}

impl Frame<'_> {
    pub fn key_of(&self, call: &str) -> String {
        match self.key.as_str() {
            "" => call.to_owned(),
            own => format!("{own}.{call}"),
        }
    }

    /// The keys from the module at `location` down to this one, if entering it again can never end.
    ///
    /// A computed source may end a recursion, and the limit on depth covers those.
    pub fn loop_through(&self, location: &Location) -> Option<Vec<String>> {
        let mut keys = Vec::new();
        for frame in std::iter::successors(Some(self), |frame| frame.caller) {
            if frame.scope.has_computed_sources {
                return None;
            }
            keys.push(if frame.key.is_empty() {
                "the root".to_owned()
            } else {
                frame.key.clone()
            });
            if frame.location == *location {
                keys.reverse();
                return Some(keys);
            }
        }
        None
    }
}
