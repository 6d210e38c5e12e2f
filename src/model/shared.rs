//! A collection whose copies share their contents.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

/// Copying one takes constant time, and so does asking for its extent again. Without that, every reference to a
/// large map would cost as much as the map.
pub struct Shared<T>(Arc<Inner<T>>);

#[derive(Clone)]
struct Inner<T> {
    contents: T,
    /// Cleared whenever `contents` may change.
    extent: OnceLock<Extent>,
}

/// How large a value would be if it shared nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extent {
    pub bytes: usize,
    /// Levels of collections above its deepest member.
    pub depth: usize,
}

impl<T: Clone> Shared<T> {
    /// Copies the top level first, if another value shares it.
    pub fn to_mut(&mut self) -> &mut T {
        let inner = Arc::make_mut(&mut self.0);
        inner.extent.take();
        &mut inner.contents
    }

    pub fn into_owned(self) -> T {
        Arc::unwrap_or_clone(self.0).contents
    }

    /// The same for all copies. Another collection may get it once they are all gone.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(super) fn extent(&self, measure: impl FnOnce(&T) -> Extent) -> Extent {
        *self.0.extent.get_or_init(|| measure(self))
    }
}

impl<T> From<T> for Shared<T> {
    fn from(contents: T) -> Self {
        Self(Arc::new(Inner {
            contents,
            extent: OnceLock::new(),
        }))
    }
}

impl<T: FromIterator<Item>, Item> FromIterator<Item> for Shared<T> {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        T::from_iter(items).into()
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.contents
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}
