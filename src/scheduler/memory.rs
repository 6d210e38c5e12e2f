//! What earlier runs left: small records in the action cache, and packages in the store.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::format::record::{self, Format};
use crate::model::digest::Digest;
use crate::store::package::{Package, Verification};
use crate::store::{Bucket, Cache};

/// The key of a record in the action cache. Its fields are all that the record depends on, and hold no secret.
pub trait Action: Serialize {
    type Record: Serialize + DeserializeOwned;
    /// A name and a version. Raise the version whenever the fields, the record's type or its meaning change.
    const NAME: &'static str;
    /// For a record that `-refresh` has no reason to doubt, such as what a checksum stands for.
    const SURVIVES_REFRESH: bool = false;

    fn key(&self) -> Digest {
        Digest::of_value(&(Self::NAME, self))
    }
}

/// `-refresh`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Refresh {
    #[default]
    Nothing,
    /// Remembered answers are asked for again, and stored packages are hashed again.
    Everything,
}

/// Only the scheduler hands this out, and only to a query's `restore` and `remember`.
pub struct Memory {
    cache: Arc<Cache>,
    refresh: Refresh,
}

impl Memory {
    pub(super) fn new(cache: Arc<Cache>, refresh: Refresh) -> Self {
        Self { cache, refresh }
    }

    pub(super) fn cache(&self) -> &Cache {
        &self.cache
    }

    pub(super) fn is_refreshing(&self) -> bool {
        self.refresh == Refresh::Everything
    }

    /// A record that is missing or damaged is a miss.
    pub fn load<A: Action>(&self, action: &A) -> Option<A::Record> {
        if self.is_refreshing() && !A::SURVIVES_REFRESH {
            return None;
        }
        let key = action.key();
        let bytes = self.cache.read(Bucket::Actions, key)?;
        let (stored_key, record) = record::decode::<(Digest, _)>(Format::ACTION, &bytes)?;
        (stored_key == key).then_some(record)
    }

    /// Failing to remember costs a later run time, and is no reason to fail this one.
    pub fn save<A: Action>(&self, action: &A, record: &A::Record) {
        let key = action.key();
        let bytes = record::encode(Format::ACTION, &(key, record));
        if self.cache.read(Bucket::Actions, key).as_ref() != Some(&bytes) {
            let _ = self.cache.write(Bucket::Actions, key, &bytes);
        }
    }

    /// `None` if the package is missing or damaged.
    pub fn package(&self, id: Digest) -> Option<Arc<Package>> {
        let verification = match self.refresh {
            Refresh::Nothing => Verification::Seals,
            Refresh::Everything => Verification::Content,
        };
        Package::load(&self.cache, id, verification).map(Arc::new)
    }
}
