//! Turns providers, modules, archives and commits into the replies that a registry would give.

pub mod archive;
pub mod module;
pub mod payload;
pub mod provider;
pub mod repository;
mod signing;

use std::collections::BTreeMap;
use std::io;

/// What must be remembered between publications to rewrite the version lists.
pub struct Catalog {
    key: signing::Key,
    providers: BTreeMap<String, provider::Listing>,
    /// Versions by address, in the order of publication.
    modules: BTreeMap<String, Vec<String>>,
}

impl Catalog {
    pub fn new() -> io::Result<Catalog> {
        Ok(Catalog {
            key: signing::Key::generate()?,
            providers: BTreeMap::new(),
            modules: BTreeMap::new(),
        })
    }
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}
