//! The scheduler on a toy domain.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

use futures_util::future::join_all;
use serde::Serialize;

use super::*;

#[derive(Default)]
struct Toy {
    runs: Arc<AtomicUsize>,
}

impl World for Toy {
    type Error = String;
    type Event = u64;

    fn crashed(reason: String) -> String {
        reason
    }
}

#[derive(Serialize)]
struct Fibonacci(u64);

impl Task<Toy> for Fibonacci {
    type Output = u64;
    const KIND: &'static str = "add";
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.0.to_string()
    }

    async fn run(self, cx: Context<Toy>) -> Result<u64, String> {
        cx.runs.fetch_add(1, Ordering::Relaxed);
        if self.0 < 2 {
            return Ok(self.0);
        }
        let (first, second) = (cx.spawn(Self(self.0 - 1)), cx.spawn(Self(self.0 - 2)));
        Ok(first.await?.wrapping_add(second.await?))
    }
}

const ONE_EACH: Workers = Workers { cpu: 1, io: 1 };
const MAIN: (&str, &str) = ("main", "");

#[test]
fn equal_keys_are_one_node() {
    let toy = Toy::default();
    let runs = toy.runs.clone();
    let (result, trace) = run(
        toy,
        Workers { cpu: 4, io: 1 },
        MAIN,
        |cx| cx.spawn(Fibonacci(80)),
        drop,
    );
    assert_eq!(result, Ok(23_416_728_348_467_685));
    assert_eq!(runs.load(Ordering::Relaxed), 81);
    assert_eq!(trace.0.node_count(), 82);
    assert!(!petgraph::algo::is_cyclic_directed(&trace.0));
    assert_eq!(
        trace
            .critical_path()
            .iter()
            .rev()
            .nth(1)
            .map(|record| record.name()),
        Some("add 80".to_owned())
    );
}

#[test]
fn a_long_chain_needs_only_one_worker() {
    let (result, trace) = run(
        Toy::default(),
        ONE_EACH,
        MAIN,
        |cx| cx.spawn(Fibonacci(20_000)),
        drop,
    );
    assert!(result.is_ok());
    assert!(
        trace
            .0
            .node_weights()
            .all(|record| record.outcome == Outcome::Ran)
    );
}

#[test]
fn a_failure_or_a_panic_stops_only_what_depends_on_it() {
    let main = |cx: Context<Toy>| async move {
        let failing = cx.step("fail", String::new(), Pool::Cpu, |_| async {
            Err::<u64, _>("broken".to_owned())
        });
        let dependent = cx.step("wait", String::new(), Pool::Cpu, |_| async {
            Ok(failing.await? + 1)
        });
        let panicking = cx.step("panic", String::new(), Pool::Io, |_| async {
            panic!("on purpose")
        });
        Ok(join_all([dependent, panicking, cx.spawn(Fibonacci(10))]).await)
    };
    let (results, _) = run(Toy::default(), ONE_EACH, MAIN, main, drop);
    assert_eq!(
        results,
        Ok(vec![
            Err("broken".to_owned()),
            Err("a task panicked".to_owned()),
            Ok(55)
        ])
    );
}

#[test]
fn a_blocked_io_task_leaves_the_cpu_pool_free() {
    let main = |cx: Context<Toy>| async move {
        let meeting = Arc::new(Barrier::new(2));
        let meet = |pool| {
            let meeting = meeting.clone();
            cx.step("meet", String::new(), Pool::Cpu, move |cx| async move {
                cx.move_to(pool).await;
                Ok(meeting.wait().is_leader())
            })
        };
        Ok(join_all([meet(Pool::Io), meet(Pool::Cpu)])
            .await
            .into_iter()
            .filter(|led| *led == Ok(true))
            .count())
    };
    assert_eq!(run(Toy::default(), ONE_EACH, MAIN, main, drop).0, Ok(1));
}

#[test]
fn bulk_work_yields_to_other_tasks_and_events_keep_their_order() {
    let main = |cx: Context<Toy>| async move {
        let emit = |number, pool| {
            cx.step("emit", String::new(), pool, move |cx| async move {
                cx.emit(number);
                Ok(())
            })
        };
        Ok(
            join_all([emit(3, Pool::Bulk), emit(1, Pool::Cpu), emit(2, Pool::Cpu)])
                .await
                .len(),
        )
    };
    let mut events = Vec::new();
    assert_eq!(
        run(Toy::default(), ONE_EACH, MAIN, main, |event| events
            .push(event))
        .0,
        Ok(3)
    );
    assert_eq!(events, [1, 2, 3]);
}

#[test]
fn a_task_that_nobody_awaits_does_not_hold_up_the_run() {
    let main = |cx: Context<Toy>| async move {
        cx.step("forever", String::new(), Pool::Cpu, |_| {
            std::future::pending::<Result<(), String>>()
        });
        cx.spawn(Fibonacci(3)).await
    };
    let (result, trace) = run(Toy::default(), ONE_EACH, MAIN, main, drop);
    assert_eq!(result, Ok(2));
    assert_eq!(
        trace
            .0
            .node_weights()
            .filter(|record| record.outcome == Outcome::Abandoned)
            .count(),
        1
    );
}

#[test]
fn the_critical_path_runs_through_steps_that_follow_each_other() {
    let main = |cx: Context<Toy>| async move {
        cx.spawn(Fibonacci(1)).await?;
        cx.step("last", "step".to_owned(), Pool::Io, |_| async { Ok(()) })
            .await
    };
    let (_, trace) = run(Toy::default(), ONE_EACH, MAIN, main, drop);
    let names: Vec<_> = trace
        .critical_path()
        .iter()
        .map(|record| record.name())
        .collect();
    assert_eq!(names, ["add 1", "last step", "main "]);
}
