//! A run as people read it: lines as roots end, then diagnostics and a summary.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::changes::{Tense, describe, worth_telling};
use super::diagnostics::{self, Color};
use super::output::{print_message, print_progress};
use super::progress::Bars;
use super::run_kind::RunKind;
use super::summary::{self, Counts};
use super::wording::{counted, duration};
use crate::apply::Change;
use crate::model::diagnostic::Diagnostic;
use crate::model::redact;
use crate::plan::backend::has_remote_workspaces;
use crate::workspace::{Event, RootReport, Status};

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Diagnostics only, for commands whose output is data.
    Quiet,
    /// Downloads, diagnostics and the summary, around the steps that `-dry-run` lists.
    Planned,
    /// Every change, for one root.
    Changes,
    /// A line for each root that changed, and each provider once.
    Roots,
}

pub struct TextReport {
    detail: Detail,
    color: Color,
    /// Started by the first sign of real work.
    bars: Option<Bars>,
    may_animate: bool,
    total: Option<usize>,
    ended: usize,
    lines_shown: BTreeSet<String>,
    notices: Vec<Diagnostic>,
}

impl TextReport {
    pub fn new(detail: Detail, color: Color, may_animate: bool) -> Self {
        Self {
            detail,
            color,
            bars: None,
            may_animate: may_animate && Bars::can_be_seen(),
            total: None,
            ended: 0,
            lines_shown: BTreeSet::new(),
            notices: Vec::new(),
        }
    }

    pub fn event(&mut self, event: Event) {
        match event {
            Event::Notice(notice) => self.notices.push(notice),
            Event::RootsFound(total) => self.total = Some(total),
            Event::EngineKnown(_) => {}
            Event::Downloading { label, progress } => {
                self.start_bars();
                match &self.bars {
                    Some(bars) => bars.add_download(label, progress),
                    None if self.detail == Detail::Quiet => {}
                    None => print_progress(&format!("Downloading {label}\n")),
                }
            }
            Event::Waiting(wait) => match &self.bars {
                _ if self.detail == Detail::Quiet => {}
                Some(bars) => bars.print(&format!("{wait}\n")),
                None => print_progress(&format!("{wait}\n")),
            },
            Event::Prompting { reason, heard } => {
                self.give_terminal(reason);
                drop(heard);
            }
            Event::RootEnded(root) => self.root_ended(&root),
        }
        if let Some(bars) = &self.bars {
            bars.roots
                .set_length(self.total.unwrap_or(self.ended) as u64);
            bars.roots.set_position(self.ended as u64);
        }
    }

    fn start_bars(&mut self) {
        if self.may_animate {
            self.bars.get_or_insert_with(Bars::start);
        }
    }

    fn give_terminal(&mut self, reason: Option<String>) {
        // Bars that started later would draw over the question.
        self.start_bars();
        if let Some(bars) = &self.bars {
            bars.show(reason.is_none());
        }
        if let Some(reason) = reason {
            print_message(&format!("{reason}\n"));
        }
    }

    fn root_ended(&mut self, root: &RootReport) {
        self.ended += 1;
        if root.status == Status::Unchanged {
            return;
        }
        self.start_bars();
        let lines = self.lines(root);
        match &self.bars {
            Some(bars) => bars.print(&lines),
            None => print_progress(&lines),
        }
    }

    fn lines(&mut self, root: &RootReport) -> String {
        let name = redact::printable(&root.name);
        let changes = worth_telling(&root.changes, Tense::Done);
        match (self.detail, root.status) {
            (Detail::Quiet, _) | (_, Status::Unchanged) => String::new(),
            (_, Status::Empty) => format!(
                "{} is empty: it has no configuration files\n",
                if name == "." { "This folder" } else { &name }
            ),
            (Detail::Planned, _) => String::new(),
            (Detail::Changes, _) => changes
                .map(|change| format!("- {}\n", describe(change, Tense::Done)))
                .collect(),
            (Detail::Roots, Status::Failed) => format!("failed  {name}\n"),
            (Detail::Roots, Status::Done) => {
                let lines = changes
                    .filter(|change| has_line_of_its_own(change))
                    .map(|change| describe(change, Tense::Done) + "\n");
                let new: String = lines
                    .filter(|line| self.lines_shown.insert(line.clone()))
                    .collect();
                format!("{new}done    {name}{}\n", tally(&root.changes))
            }
        }
    }

    pub fn end_progress(&self) {
        if let Some(bars) = &self.bars {
            bars.show(false);
        }
    }

    /// For a run that goes on, and has a summary of its own.
    pub fn finish_without_summary(self, roots: &[Arc<RootReport>]) {
        self.end_progress();
        if diagnostics::print_all(roots, &self.notices, self.color) {
            print_message("\n");
        }
    }

    pub fn finish(self, roots: &[Arc<RootReport>], elapsed: Duration, kind: RunKind) {
        if kind == RunKind::Preparation {
            return self.finish_without_summary(roots);
        }
        self.end_progress();
        let has_printed = diagnostics::print_all(roots, &self.notices, self.color);
        let mut text = String::from(if has_printed { "\n" } else { "" });
        if kind.tense() == Tense::Done {
            text += &summary::describe_moves(roots);
            text += &summary::sparse_hint(roots);
        }
        text += &summary::describe_engines(roots);
        if kind == RunKind::Init
            && self.detail == Detail::Changes
            && let [only] = roots
            && matches!(only.status, Status::Done | Status::Unchanged)
            && let Some(engine) = &only.engine
        {
            text += &format!("{}\n", summary::success(engine));
        }
        text += &format!(
            "{} in {}: {}\n",
            counted(roots.len(), "root"),
            duration(elapsed),
            Counts::of(roots, kind)
        );
        print_message(&text);
    }
}

/// Among many roots, the other changes are only counted.
fn has_line_of_its_own(change: &Change) -> bool {
    match change {
        Change::Module { .. }
        | Change::ModuleLock(_)
        | Change::ModuleFilled(_)
        | Change::LockFile => false,
        Change::Backend(kind) => has_remote_workspaces(kind),
        _ => true,
    }
}

fn tally(changes: &[Change]) -> String {
    let count =
        |is_wanted: fn(&Change) -> bool| changes.iter().filter(|change| is_wanted(change)).count();
    let modules = count(|change| matches!(change, Change::Module { .. } | Change::ModuleFilled(_)));
    let providers = count(|change| matches!(change, Change::Provider { .. }));
    let parts = [
        (modules > 0).then(|| counted(modules, "module")),
        (providers > 0).then(|| counted(providers, "provider")),
        (count(|change| matches!(change, Change::Backend(_))) > 0).then(|| "backend".to_owned()),
        (count(|change| matches!(change, Change::LockFile)) > 0).then(|| "lock file".to_owned()),
        (count(|change| matches!(change, Change::ModuleLock(_))) > 0)
            .then(|| "module lock".to_owned()),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() {
        String::new()
    } else {
        format!(" ({})", parts.join(", "))
    }
}
