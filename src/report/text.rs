//! A run as people read it: lines as roots end, then diagnostics and a summary.

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

use super::diagnostics::{self, Color};
use super::progress::Bars;
use super::{counted, duration, print_message};
use crate::model::diagnostic::Diagnostic;
use crate::model::redact;
use crate::task::event::{Change, Event, RootReport, Status};

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Diagnostics only, for commands whose output is data.
    Quiet,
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
    providers_shown: BTreeSet<String>,
    notices: Vec<Diagnostic>,
}

pub fn describe(change: &Change) -> String {
    let text = match change {
        Change::Module {
            key,
            source,
            dir,
            to: Some(version),
            ..
        } => format!("{key} in {dir} ({source} {version})"),
        Change::Module {
            key, source, dir, ..
        } if source.starts_with('.') => format!("{key} in {dir}"),
        Change::Module {
            key, source, dir, ..
        } => format!("{key} in {dir} ({source})"),
        Change::Provider {
            address,
            to,
            signer,
            ..
        } => format!("Installed {} v{to} ({signer})", address.short()),
        Change::Backend(kind) => format!("Saved the {kind:?} backend"),
        Change::LockFile => "Wrote .terraform.lock.hcl".to_owned(),
        Change::Other(text) => text.clone(),
    };
    redact::printable(&text)
}

impl TextReport {
    pub fn new(detail: Detail, color: Color, may_animate: bool) -> Self {
        let may_animate = may_animate && std::io::stderr().is_terminal();
        Self {
            detail,
            color,
            bars: None,
            may_animate,
            total: None,
            ended: 0,
            providers_shown: BTreeSet::new(),
            notices: Vec::new(),
        }
    }

    pub fn event(&mut self, event: Event) {
        match event {
            Event::Notice(notice) => self.notices.push(notice),
            Event::RootsFound(total) => self.total = Some(total),
            Event::Downloading { label, progress } => match (self.detail, self.bars()) {
                (_, Some(bars)) => bars.add_download(label, progress),
                (Detail::Quiet, None) => {}
                (_, None) => print_message(&format!("Downloading {label}\n")),
            },
            Event::Prompting(reason) => {
                self.bars
                    .iter()
                    .for_each(|bars| bars.show(reason.is_none()));
                reason
                    .iter()
                    .for_each(|reason| print_message(&format!("{reason}\n")));
            }
            Event::RootEnded(root) => {
                self.ended += 1;
                let lines = self.lines(&root);
                match if root.status == Status::Unchanged {
                    self.bars.as_ref()
                } else {
                    self.bars()
                } {
                    _ if lines.is_empty() => {}
                    Some(bars) => bars.print(&lines),
                    None => print_message(&lines),
                }
            }
        }
        if let Some(bars) = &self.bars {
            bars.roots
                .set_length(self.total.unwrap_or(self.ended) as u64);
            bars.roots.set_position(self.ended as u64);
        }
    }

    fn bars(&mut self) -> Option<&Bars> {
        self.may_animate
            .then(|| &*self.bars.get_or_insert_with(Bars::start))
    }

    fn lines(&mut self, root: &RootReport) -> String {
        let name = redact::printable(&root.name);
        match (self.detail, root.status) {
            (Detail::Quiet, _) | (_, Status::Unchanged) => String::new(),
            (_, Status::Empty) => {
                format!(
                    "{} is empty: it has no configuration files\n",
                    if name == "." { "This folder" } else { &name }
                )
            }
            (Detail::Changes, _) => root
                .changes
                .iter()
                .map(|change| format!("- {}\n", describe(change)))
                .collect(),
            (Detail::Roots, Status::Failed) => format!("failed  {name}\n"),
            (Detail::Roots, Status::Done) => {
                let shared = root
                    .changes
                    .iter()
                    .filter(|change| matches!(change, Change::Provider { .. } | Change::Other(_)))
                    .map(describe);
                let new: String = shared
                    .filter(|line| self.providers_shown.insert(line.clone()))
                    .map(|line| line + "\n")
                    .collect();
                format!("{new}done    {name}{}\n", tally(&root.changes))
            }
        }
    }

    /// `success` is what a single root that went well ends with.
    pub fn finish(self, roots: &[Arc<RootReport>], elapsed: Duration, success: &str) {
        self.bars.inspect(|bars| bars.show(false));
        let mut text = diagnostics::render_all(roots, &self.notices, self.color);
        if self.detail != Detail::Quiet {
            text += if text.is_empty() { "" } else { "\n" };
            text += &moves(roots);
            let count = |status: &[Status]| {
                roots
                    .iter()
                    .filter(|root| status.contains(&root.status))
                    .count()
            };
            let (done, unchanged, failed) = (
                count(&[Status::Done]),
                count(&[Status::Unchanged, Status::Empty]),
                count(&[Status::Failed]),
            );
            if self.detail == Detail::Changes
                && count(&[Status::Done, Status::Unchanged]) == 1
                && !success.is_empty()
            {
                text += &format!("{success}\n");
            }
            text += &format!(
                "{} in {}: {done} done, {unchanged} unchanged, {failed} failed\n",
                counted(roots.len(), "root"),
                duration(elapsed)
            );
        }
        print_message(&text);
    }
}

fn tally(changes: &[Change]) -> String {
    let count =
        |wanted: fn(&Change) -> bool| changes.iter().filter(|change| wanted(change)).count();
    let (modules, providers) = (
        count(|change| matches!(change, Change::Module { .. })),
        count(|change| matches!(change, Change::Provider { .. })),
    );
    let parts = [
        (modules, counted(modules, "module")),
        (providers, counted(providers, "provider")),
        (
            count(|change| matches!(change, Change::Backend(_))),
            "backend".to_owned(),
        ),
        (
            count(|change| matches!(change, Change::LockFile)),
            "lock file".to_owned(),
        ),
    ];
    let parts: Vec<_> = parts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(_, text)| text)
        .collect();
    if parts.is_empty() {
        String::new()
    } else {
        format!(" ({})", parts.join(", "))
    }
}

/// Versions that were replaced, with how many roots made each move.
fn moves(roots: &[Arc<RootReport>]) -> String {
    let mut moves: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for root in roots.iter().filter(|root| root.status == Status::Done) {
        for change in &root.changes {
            let line = match change {
                Change::Provider {
                    address,
                    from: Some(from),
                    to,
                    ..
                } if from != to => {
                    format!("{} {from} -> {to}", address.short())
                }
                Change::Module {
                    source,
                    from: Some(from),
                    to: Some(to),
                    ..
                } if from != to => {
                    format!("{source} {from} -> {to}")
                }
                _ => continue,
            };
            moves.entry(line).or_default().insert(&root.name);
        }
    }
    moves
        .into_iter()
        .map(|(line, roots)| format!("Moved {line} in {}\n", counted(roots.len(), "root")))
        .collect()
}
