//! The key that makes equal queries one task. It never leaves memory, so it may cover secrets.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use sha2::{Digest as _, Sha256};

use crate::model::digest::Digest;

/// The SHA-256 of the value's type and of every field.
pub(super) fn of<T: Hash + 'static>(value: &T) -> Digest {
    let mut hasher = Sha256Hasher(Sha256::new());
    TypeId::of::<T>().hash(&mut hasher);
    value.hash(&mut hasher);
    Digest(hasher.0.finalize().into())
}

struct Sha256Hasher(Sha256);

impl Hasher for Sha256Hasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        let digest: [u8; 32] = self.0.clone().finalize().into();
        u64::from_le_bytes(std::array::from_fn(|index| digest[index]))
    }
}

/// A field that is left out of a query's key. It must not be able to change the answer: the other fields say what is
/// asked, and this one at most how it is shown or where it can be had. The first asker's value is used.
#[derive(Clone, Default)]
pub struct Unkeyed<T>(pub T);

impl<T> Hash for Unkeyed<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl<T> Deref for Unkeyed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
