//! Answers that outlive a run. All looking up and saving, and all that `-refresh` means for them, happens here.

use super::context::{Conclusion, Context, World};
use super::key;
use super::memory::Memory;
use super::pools::Pool;
use super::query::{Answered, Description, Memo, Pending, Query};
use super::record::Outcome;
use crate::model::digest::Digest;
use crate::model::task_kind::Kind;
use crate::source::remote_cache::RemoteCache;

/// How an answer is written as records, and read back. The scheduler decides when.
pub trait Remembered<W: World>: Query<W> {
    fn restore(&self, memory: &Memory) -> Option<Self::Answer>;
    fn remember(&self, answer: &Self::Answer, memory: &Memory);
}

/// An answer that is worth sharing between processes and machines.
pub trait Shared<W: World>: Remembered<W> {
    /// Other processes wait while one works under this key. With a key, `run` must await no other task: that rules
    /// out deadlock between processes, and bounds the number of open lock files.
    fn lock_key(&self) -> Option<Digest>;
    /// Blocks. Any failure is a miss.
    fn download(&self, remote: &RemoteCache, cx: &Context<W>) -> Option<Self::Answer>;
    /// Blocks. A failure costs other machines time, and nothing else.
    fn upload(&self, answer: &Self::Answer, remote: &RemoteCache, cx: &Context<W>);
}

/// The answer holds for ever, in the action cache.
pub struct OnDisk;

impl<W: World, Q: Remembered<W>> Memo<W, Q> for OnDisk {
    const FIRST_POOL: Pool = Pool::Cpu;

    async fn answer(query: Q, cx: Context<W>) -> Answered<W, Q::Answer> {
        match query.restore(&cx.run.memory) {
            Some(answer) => (Outcome::Cached, Ok(answer)),
            None => conclude(run_and_remember(&query, &cx).await),
        }
    }
}

/// The answer is a package, or leads to one. It holds for ever, in the store and in the remote cache.
pub struct InStore;

impl<W: World, Q: Shared<W>> Memo<W, Q> for InStore {
    const FIRST_POOL: Pool = Pool::Cpu;

    /// The one way to a package: the store, the lock, the store again, the remote cache, and last its source.
    async fn answer(query: Q, cx: Context<W>) -> Answered<W, Q::Answer> {
        let memory = &cx.run.memory;
        if let Some(answer) = query.restore(memory) {
            return (Outcome::Cached, Ok(answer));
        }

        let mut _lock = None;
        if let Some(key) = query.lock_key() {
            cx.move_to(Pool::Io).await;
            let subject = format!("another run to download {}", query.label());
            match memory.cache().lock(key, &subject) {
                Ok(held) => _lock = Some(held),
                Err(error) => return (Outcome::Failed, Err(error.into())),
            }
            if let Some(answer) = query.restore(memory) {
                return (Outcome::Cached, Ok(answer));
            }
        }

        if let Some(remote) = cx.remote_cache_to_read() {
            cx.move_to(Pool::Io).await;
            if let Some(answer) = query.download(remote, &cx) {
                cx.because("it was in the remote cache only");
                query.remember(&answer, memory);
                return (Outcome::Ran, Ok(answer));
            }
        }

        let result = run_and_remember(&query, &cx).await;
        let remote = cx
            .run
            .remote_cache
            .as_ref()
            .filter(|remote| remote.is_writable());
        if let (Ok(answer), Some(remote)) = (&result, remote) {
            cx.move_to(Pool::Io).await;
            query.upload(answer, remote, &cx);
        }
        conclude(result)
    }
}

async fn run_and_remember<W: World, Q: Remembered<W>>(
    query: &Q,
    cx: &Context<W>,
) -> Result<Q::Answer, W::Error> {
    let memory = &cx.run.memory;
    cx.because(match memory.is_refreshing() {
        true => "-refresh was given",
        false => "the cache has no answer to it",
    });
    cx.move_to(Q::POOL).await;
    let answer = query.run(cx).await?;
    query.remember(&answer, memory);
    Ok(answer)
}

fn conclude<T, E>(result: Result<T, E>) -> (Outcome, Result<T, E>) {
    (result.outcome(), result)
}

/// Keeps the key of a look-up apart from that of the query itself.
#[derive(Hash)]
struct Recall(Digest);

impl<W: World> Context<W> {
    /// The answer to `query` if this machine remembers one. The query is not run.
    pub fn recall<Q: Remembered<W>>(&self, query: Q) -> Pending<W, Option<Q::Answer>> {
        let key = key::of(&Recall(key::of(&query)));
        let description = Description {
            kind: Kind::Verify,
            pool: Pool::Cpu,
        };
        self.share(key, description, query, |query, cx| async move {
            match query.restore(&cx.run.memory) {
                Some(answer) => (Outcome::Cached, Ok(Some(answer))),
                None => (Outcome::Missed, Ok(None)),
            }
        })
    }

    /// Whether asking for something that only the remote cache can have is worth a task.
    pub fn reads_remote_cache(&self) -> bool {
        self.remote_cache_to_read().is_some()
    }

    fn remote_cache_to_read(&self) -> Option<&RemoteCache> {
        let remote = self.run.remote_cache.as_deref();
        remote.filter(|_| !self.run.memory.is_refreshing())
    }
}
