//! What a registry remembers between publications, to sign releases and rewrite version lists.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde_json::Value;

use super::signing::Key;

pub struct Catalog {
    pub key: Key,
    pub providers: BTreeMap<String, ProviderListing>,
    /// Versions by address, in the order of publication.
    pub modules: BTreeMap<String, Vec<String>>,
}

#[derive(Default)]
pub struct ProviderListing {
    /// Each version's entry in the version list.
    pub versions: BTreeMap<String, Value>,
    pub warnings: BTreeSet<String>,
}

impl Catalog {
    pub fn new() -> io::Result<Catalog> {
        Ok(Catalog {
            key: Key::generate()?,
            providers: BTreeMap::new(),
            modules: BTreeMap::new(),
        })
    }
}
