//! Results remembered on disk, one small file each. A file that is missing or damaged is a miss.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::format::record::{self, Format};
use crate::model::digest::Digest;
use crate::store::{Bucket, Cache};

/// A question whose answer never changes. Its fields are all that the answer depends on.
pub trait Action: Serialize {
    type Answer: Serialize + DeserializeOwned;
    /// A name and a version, to be raised whenever the fields, the answer's type or its meaning change.
    const NAME: &'static str;

    fn key(&self) -> Digest {
        Digest::of_value(&(Self::NAME, self))
    }
}

#[derive(Clone)]
pub struct ActionCache(pub Arc<Cache>);

impl ActionCache {
    pub fn load<A: Action>(&self, action: &A) -> Option<A::Answer> {
        let key = action.key();
        let (stored_key, answer) =
            record::decode::<(Digest, _)>(Format::ACTION, &self.0.read(Bucket::Actions, key)?)?;
        (stored_key == key).then_some(answer)
    }

    /// Failing to remember costs time in a later run, and is no reason to fail this one.
    pub fn save<A: Action>(&self, action: &A, answer: &A::Answer) {
        let key = action.key();
        let _ = self.0.write(
            Bucket::Actions,
            key,
            &record::encode(Format::ACTION, &(key, answer)),
        );
    }
}
