//! The scheduler on a toy domain.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};

use crossbeam_channel::{Receiver, never};
use futures_util::future::join_all;
use petgraph::graph::DiGraph;
use serde::Serialize;

use super::*;
use crate::model::file_error::FileError;
use crate::model::task_kind::Kind;
use crate::store::Cache;

#[derive(Default)]
struct Toy {
    runs: AtomicUsize,
}

#[derive(Clone, Debug, PartialEq)]
enum ToyError {
    Scheduler(SchedulerError),
    Broken,
}

impl From<SchedulerError> for ToyError {
    fn from(error: SchedulerError) -> Self {
        Self::Scheduler(error)
    }
}

impl From<FileError> for ToyError {
    fn from(_: FileError) -> Self {
        Self::Broken
    }
}

impl World for Toy {
    type Error = ToyError;
}

type Cx = Context<Toy>;

fn setup(cache: &Path, cpu: usize, blocking: usize) -> Setup<Toy> {
    Setup {
        means: Arc::default(),
        workers: Workers { cpu, blocking },
        cache: Arc::new(Cache::new(cache, |_| ())),
        remote_cache: None,
        refresh: Refresh::Nothing,
    }
}

fn run_with<T: Send + 'static, F>(
    setup: Setup<Toy>,
    main: impl FnOnce(Cx) -> F,
) -> (Result<T, ToyError>, Trace)
where
    F: Future<Output = Result<T, ToyError>> + Send + 'static,
{
    run(setup, main, &never::<()>(), drop).unwrap()
}

fn one_each() -> Setup<Toy> {
    setup(Path::new("unused"), 1, 1)
}

#[derive(Hash)]
struct Fibonacci(u64);

impl Query<Toy> for Fibonacci {
    type Answer = u64;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Select;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.0.to_string()
    }

    async fn run(&self, cx: &Cx) -> Result<u64, ToyError> {
        cx.means().runs.fetch_add(1, Ordering::Relaxed);
        if self.0 < 2 {
            return Ok(self.0);
        }
        let first = cx.ask(Self(self.0 - 1));
        let second = cx.ask(Self(self.0 - 2));
        Ok(first.await?.wrapping_add(second.await?))
    }
}

#[test]
fn equal_keys_are_one_node() {
    let setup = setup(Path::new("unused"), 4, 1);
    let toy = setup.means.clone();
    let (result, trace) = run_with(setup, |cx| cx.ask(Fibonacci(80)));
    assert_eq!(result, Ok(23_416_728_348_467_685));
    assert_eq!(toy.runs.load(Ordering::Relaxed), 81);
    assert_eq!(trace.0.node_count(), 82);
    assert!(!petgraph::algo::is_cyclic_directed(&trace.0));
    let path = trace.critical_path();
    assert_eq!(path[path.len() - 2].name(), "select 80");
}

#[test]
fn a_long_chain_needs_only_one_worker() {
    let (result, trace) = run_with(one_each(), |cx| cx.ask(Fibonacci(20_000)));
    assert!(result.is_ok());
    assert!(
        trace
            .0
            .node_weights()
            .all(|record| record.outcome == Outcome::Ran)
    );
}

/// Asks for the next of three, and the last for the first.
#[derive(Hash)]
struct Ring(u64);

impl Query<Toy> for Ring {
    type Answer = ();
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Select;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.0.to_string()
    }

    async fn run(&self, cx: &Cx) -> Result<(), ToyError> {
        cx.ask(Self((self.0 + 1) % 3)).await
    }
}

#[test]
fn a_cycle_is_an_error_that_names_its_tasks() {
    let names = ["select 2", "select 0", "select 1", "select 2"].map(str::to_owned);
    let (result, _) = run_with(one_each(), |cx| cx.ask(Ring(0)));
    assert_eq!(result, Err(SchedulerError::Cycle(names.into()).into()));
}

#[derive(Hash, Serialize)]
struct Square(u64);

impl Action for Square {
    type Record = u64;
    const NAME: &'static str = "square 1";
}

impl Query<Toy> for Square {
    type Answer = u64;
    type Memo = OnDisk;
    const KIND: Kind = Kind::Verify;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.0.to_string()
    }

    async fn run(&self, _: &Cx) -> Result<u64, ToyError> {
        self.0.checked_mul(self.0).ok_or(ToyError::Broken)
    }
}

impl Remembered<Toy> for Square {
    fn restore(&self, memory: &Memory) -> Option<u64> {
        memory.load(self)
    }

    fn remember(&self, answer: &u64, memory: &Memory) {
        memory.save(self, answer);
    }
}

#[test]
fn answers_are_remembered_unless_they_failed_or_are_refreshed() {
    let cache = tempfile::tempdir().unwrap();
    let outcome = |number, refresh| {
        let setup = Setup {
            refresh,
            ..setup(cache.path(), 1, 1)
        };
        let (_, trace) = run_with(setup, |cx| cx.ask(Square(number)));
        trace.0.node_weights().last().unwrap().outcome
    };
    let recall = |number| run_with(setup(cache.path(), 1, 1), |cx| cx.recall(Square(number))).0;
    assert_eq!(recall(3), Ok(None));
    assert_eq!(outcome(3, Refresh::Nothing), Outcome::Ran);
    assert_eq!(outcome(3, Refresh::Nothing), Outcome::Cached);
    assert_eq!(recall(3), Ok(Some(9)));
    assert_eq!(outcome(4, Refresh::Nothing), Outcome::Ran);
    assert_eq!(outcome(3, Refresh::Everything), Outcome::Ran);
    assert_eq!(outcome(u64::MAX, Refresh::Nothing), Outcome::Failed);
    assert_eq!(recall(u64::MAX), Ok(None));
}

#[test]
fn a_panic_fails_only_its_own_task() {
    let main = |cx: Cx| async move {
        let explode = |_| async { panic!("on purpose") };
        let panicking: Result<Result<(), ()>, _> =
            cx.spawn(Kind::Root, String::new(), Pool::Io, explode).await;
        Ok((panicking, cx.ask(Fibonacci(10)).await?))
    };
    assert_eq!(
        run_with(one_each(), main).0,
        Ok((Err(SchedulerError::Panicked), 55))
    );
}

#[test]
fn a_blocked_io_task_leaves_the_cpu_pool_free() {
    let main = |cx: Cx| async move {
        let meeting = Arc::new(Barrier::new(2));
        let meet = |pool| {
            let meeting = meeting.clone();
            cx.spawn(Kind::Root, String::new(), Pool::Cpu, move |cx| async move {
                cx.move_to(pool).await;
                Ok::<_, ()>(meeting.wait().is_leader())
            })
        };
        let met = join_all([meet(Pool::Io), meet(Pool::Cpu)]).await;
        Ok(met.into_iter().filter(|led| *led == Ok(Ok(true))).count())
    };
    assert_eq!(run_with(one_each(), main).0, Ok(1));
}

/// Blocks its thread until `release` is closed.
#[derive(Hash)]
struct Request {
    host: &'static str,
    number: usize,
    release: Unkeyed<Receiver<()>>,
}

impl Query<Toy> for Request {
    type Answer = ();
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Download;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.number.to_string()
    }

    fn host(&self) -> Option<String> {
        Some(self.host.to_owned())
    }

    async fn run(&self, _: &Cx) -> Result<(), ToyError> {
        let _ = self.release.recv();
        Ok(())
    }
}

#[test]
fn a_host_that_stalls_holds_up_only_its_own_work() {
    let main = |cx: Cx| async move {
        let (stall, release) = crossbeam_channel::unbounded();
        let request = |host, number, release| {
            cx.ask(Request {
                host,
                number,
                release: Unkeyed(release),
            })
        };
        let stalled: Vec<_> = (0..20)
            .map(|number| request("slow", number, release.clone()))
            .collect();
        let closed = crossbeam_channel::unbounded().1;
        request("fast", 0, closed).await?;
        drop(stall);
        Ok(join_all(stalled).await.len())
    };
    assert_eq!(run_with(setup(Path::new("unused"), 1, 4), main).0, Ok(20));
}

#[test]
fn bulk_work_yields_to_other_tasks() {
    let main = |cx: Cx| async move {
        let order = Arc::new(Mutex::new(Vec::new()));
        let note = |number, pool| {
            let order = order.clone();
            cx.spawn(Kind::Root, String::new(), pool, move |_| async move {
                order.lock().unwrap().push(number);
                Ok::<_, ()>(())
            })
        };
        join_all([note(3, Pool::Bulk), note(1, Pool::Cpu), note(2, Pool::Cpu)]).await;
        Ok(order.lock().unwrap().clone())
    };
    assert_eq!(run_with(one_each(), main).0, Ok(vec![1, 2, 3]));
}

#[test]
fn a_task_that_nobody_awaits_has_no_edge_and_does_not_hold_up_the_run() {
    let main = |cx: Cx| async move {
        let forever = |_| std::future::pending::<Result<(), ()>>();
        drop(cx.spawn(Kind::Root, String::new(), Pool::Cpu, forever));
        cx.ask(Fibonacci(1)).await
    };
    let (result, trace) = run_with(one_each(), main);
    assert_eq!(result, Ok(1));
    let outcomes: Vec<_> = trace
        .0
        .node_weights()
        .map(|record| record.outcome)
        .collect();
    assert_eq!(outcomes, [Outcome::Ran, Outcome::Abandoned, Outcome::Ran]);
    assert_eq!(trace.0.edge_count(), 1);
}

#[test]
fn steps_follow_their_edges_and_a_failure_stops_its_followers() {
    let main = |cx: Cx| async move {
        let mut steps = DiGraph::new();
        let [last, first, failing, follower] =
            ["last", "first", "failing", "follower"].map(|name| steps.add_node(name));
        steps.extend_with_edges([(last, first), (follower, failing), (follower, first)]);
        let mut taken = Vec::new();
        let describe = |name: &&str| (Kind::Place, (*name).to_owned());
        let errors = cx.run_steps(&steps, describe, |name| {
            taken.push(*name);
            if *name == "failing" {
                Err(*name)
            } else {
                Ok(())
            }
        });
        Ok((taken, errors))
    };
    let expected = (vec!["first", "last", "failing"], vec!["failing"]);
    assert_eq!(run_with(one_each(), main).0, Ok(expected));
}
