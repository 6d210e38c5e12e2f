//! What a run comes to.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::changes::Versions;
use super::run_kind::RunKind;
use super::wording::counted;
use crate::plan::modules::CopyTally;
use crate::source::engine::Engine;
use crate::workspace::{RootReport, Status};

pub(super) struct Counts {
    pub done: usize,
    pub unchanged: usize,
    pub failed: usize,
    kind: RunKind,
}

impl Counts {
    pub fn of(roots: &[Arc<RootReport>], kind: RunKind) -> Self {
        let count = |status| roots.iter().filter(|root| root.status == status).count();
        Self {
            done: count(Status::Done),
            unchanged: count(Status::Unchanged) + count(Status::Empty),
            failed: count(Status::Failed),
            kind,
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            done,
            unchanged,
            failed,
            kind,
        } = self;
        match kind {
            RunKind::Export => write!(f, "{} read", done + unchanged),
            RunKind::DryRun => write!(f, "{done} with steps, {unchanged} unchanged"),
            _ => write!(f, "{done} done, {unchanged} unchanged"),
        }?;
        write!(f, ", {failed} failed")
    }
}

/// The engine's own closing words.
pub(super) fn success(engine: &Engine) -> String {
    format!(
        "{} has been successfully initialized!",
        engine.dialect().product
    )
}

/// Versions that were replaced, with the roots that made each move.
pub(super) fn moves(roots: &[Arc<RootReport>]) -> BTreeMap<Versions, BTreeSet<&str>> {
    let mut moves: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for root in roots.iter().filter(|root| root.status == Status::Done) {
        let versions = root.changes.iter().filter_map(Versions::of);
        for moved in versions.filter(Versions::is_move) {
            moves.entry(moved).or_default().insert(&root.name);
        }
    }
    moves
}

pub(super) fn describe_moves(roots: &[Arc<RootReport>]) -> String {
    moves(roots)
        .into_iter()
        .map(|(moved, roots)| format!("Moved {moved} in {}\n", counted(roots.len(), "root")))
        .collect()
}

/// A line that points to `-sparse`, if the run has copied much more than the engine can reach.
pub(super) fn sparse_hint(roots: &[Arc<RootReport>]) -> String {
    const LEAST_SPARED: usize = 2000;
    let mut copied = CopyTally::default();
    for root in roots.iter().filter(|root| root.status == Status::Done) {
        copied += root.copied;
    }
    let CopyTally { all, needed } = copied;
    if all - needed < LEAST_SPARED || all < needed * 4 {
        return String::new();
    }
    format!(
        "hint: the engine can reach {needed} of the {all} files and folders in these modules; -sparse places only those\n"
    )
}

/// Each engine with its version, and how many roots followed it.
pub(super) fn engines(roots: &[Arc<RootReport>]) -> BTreeMap<String, usize> {
    let mut engines = BTreeMap::new();
    for engine in roots.iter().filter_map(|root| root.engine.as_ref()) {
        *engines.entry(engine.to_string()).or_default() += 1;
    }
    engines
}

pub(super) fn describe_engines(roots: &[Arc<RootReport>]) -> String {
    let line = |(engine, count): (String, usize)| match count == roots.len() {
        true => format!("Followed {engine}\n"),
        false => format!("Followed {engine} in {}\n", counted(count, "root")),
    };
    engines(roots).into_iter().map(line).collect()
}
