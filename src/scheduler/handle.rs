//! A task's result, for any number of tasks to await.

use std::future::Future;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use crate::model::sync::lock;

enum Slot<T> {
    Awaited(Vec<Waker>),
    Filled(T),
}

pub(super) struct Handle<T> {
    slot: Arc<Mutex<Slot<T>>>,
    /// Keeps a handle that is polled many times from queueing its waker each time.
    registered: Option<Waker>,
}

impl<T> Handle<T> {
    pub fn new() -> Self {
        Self {
            slot: Arc::new(Mutex::new(Slot::Awaited(Vec::new()))),
            registered: None,
        }
    }

    pub fn finish(&self, result: T) {
        let previous = std::mem::replace(&mut *lock(&self.slot), Slot::Filled(result));
        if let Slot::Awaited(wakers) = previous {
            wakers.into_iter().for_each(Waker::wake);
        }
    }

    /// Waits for the result and moves it out. Only for a task with one awaiter.
    pub async fn take(self) -> T {
        std::future::poll_fn(|cx| {
            let waiting = Slot::Awaited(vec![cx.waker().clone()]);
            match std::mem::replace(&mut *lock(&self.slot), waiting) {
                Slot::Filled(result) => Poll::Ready(result),
                Slot::Awaited(_) => Poll::Pending,
            }
        })
        .await
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self {
            slot: self.slot.clone(),
            registered: None,
        }
    }
}

impl<T: Clone> Future for Handle<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        let Self { slot, registered } = self.get_mut();
        match &mut *lock(slot) {
            Slot::Filled(result) => Poll::Ready(result.clone()),
            Slot::Awaited(wakers) => {
                let is_registered = registered
                    .as_ref()
                    .is_some_and(|waker| waker.will_wake(cx.waker()));
                if !is_registered {
                    wakers.push(cx.waker().clone());
                    *registered = Some(cx.waker().clone());
                }
                Poll::Pending
            }
        }
    }
}
