//! A task's result, for any number of tasks to await.

use std::future::Future;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use super::lock;

enum Slot<T, E> {
    Awaited(Vec<Waker>),
    Filled(Result<T, E>),
}

pub struct Handle<T, E> {
    slot: Arc<Mutex<Slot<T, E>>>,
    /// Keeps a handle that is polled many times from queueing its waker each time.
    registered: Option<Waker>,
}

impl<T: Clone, E: Clone> Handle<T, E> {
    pub(super) fn new() -> Self {
        Self {
            slot: Arc::new(Mutex::new(Slot::Awaited(Vec::new()))),
            registered: None,
        }
    }

    pub(super) fn finish(&self, result: Result<T, E>) {
        let previous = std::mem::replace(&mut *lock(&self.slot), Slot::Filled(result));
        if let Slot::Awaited(wakers) = previous {
            wakers.into_iter().for_each(Waker::wake);
        }
    }

    pub(super) fn result(&self) -> Option<Result<T, E>> {
        match &*lock(&self.slot) {
            Slot::Filled(result) => Some(result.clone()),
            Slot::Awaited(_) => None,
        }
    }
}

impl<T, E> Clone for Handle<T, E> {
    fn clone(&self) -> Self {
        Self {
            slot: self.slot.clone(),
            registered: None,
        }
    }
}

impl<T: Clone, E: Clone> Future for Handle<T, E> {
    type Output = Result<T, E>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { slot, registered } = self.get_mut();
        match &mut *lock(slot) {
            Slot::Filled(result) => Poll::Ready(result.clone()),
            Slot::Awaited(wakers) => {
                if !registered
                    .as_ref()
                    .is_some_and(|waker| waker.will_wake(cx.waker()))
                {
                    wakers.push(registered.insert(cx.waker().clone()).clone());
                }
                Poll::Pending
            }
        }
    }
}
