//! Follows the jobs' events, in text or in JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::tally::{Tally, Verdict};
use super::{json, text};
use crate::model::diagnostic::Diagnostic;
use crate::model::engine::Flavor;
use crate::report::annotations;
use crate::report::causes::Cause;
use crate::report::diagnostics::{self, Color};
use crate::report::json::{Message, speaker_of};
use crate::report::output::{
    OutputError, is_quiet, print_data, print_error, print_message, print_progress,
};
use crate::report::progress::Bars;
use crate::report::wording::one_line;
use crate::workspace::RootReport;
use crate::workspace::jobs::{JobEvent, Outcome};

pub struct JobsReport<'a> {
    roots: &'a [Arc<RootReport>],
    form: Form,
    bars: Option<Bars>,
    running: BTreeSet<String>,
    tally: Tally,
    /// Why the command could not be started, with the roots of each reason.
    obstacles: BTreeMap<Diagnostic, Vec<String>>,
    /// The jobs go on if stdout fails.
    failure: Option<OutputError>,
}

#[derive(Clone, Copy)]
enum Form {
    Text(Color),
    /// With the engine that the lines speak as.
    Json(Flavor),
}

impl<'a> JobsReport<'a> {
    pub fn as_text(roots: &'a [Arc<RootReport>], color: Color, may_animate: bool) -> Self {
        let animates = may_animate && Bars::can_be_seen();
        let bars = animates.then(Bars::start);
        Self {
            bars: bars.inspect(|bars| bars.roots.set_length(roots.len() as u64)),
            ..Self::new(roots, Form::Text(color))
        }
    }

    pub fn as_json(roots: &'a [Arc<RootReport>], fallback: Flavor) -> Self {
        Self::new(roots, Form::Json(speaker_of(roots, fallback)))
    }

    fn new(roots: &'a [Arc<RootReport>], form: Form) -> Self {
        Self {
            roots,
            form,
            bars: None,
            running: BTreeSet::new(),
            tally: Tally::default(),
            obstacles: BTreeMap::new(),
            failure: None,
        }
    }

    pub fn event(&mut self, event: JobEvent) {
        let printed = match event {
            JobEvent::Started { root } => self.started(root),
            JobEvent::Ended { root, outcome } => self.ended(root, outcome),
            JobEvent::Stopping { is_first, running } => {
                self.tally.was_interrupted = true;
                let said = text::stopping(is_first, &running);
                match self.form {
                    Form::Text(_) => {
                        self.above_bars(|| print_message(&format!("{said}\n")));
                        Ok(())
                    }
                    Form::Json(speaker) => print_data(Message::log(said).render(speaker)),
                }
            }
        };
        self.failure = self.failure.take().or(printed.err());
        if let Some(bars) = &self.bars {
            let names = Vec::from_iter(self.running.iter().map(|root| one_line(root)));
            bars.roots.set_position(self.tally.verdicts.len() as u64);
            bars.roots.set_message(names.join(", "));
        }
    }

    fn above_bars<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bars {
            Some(bars) => bars.roots.suspend(print),
            None => print(),
        }
    }

    fn started(&mut self, root: String) -> Result<(), OutputError> {
        self.running.insert(root.clone());
        let number = self.tally.verdicts.len() + self.running.len();
        let said = format!(
            "[{number}/{}] Running in {}",
            self.roots.len(),
            one_line(&root)
        );
        match self.form {
            _ if self.bars.is_some() || is_quiet() => {}
            Form::Text(_) => print_progress(&format!("{said}\n")),
            Form::Json(speaker) => {
                let fields = json!({ "type": "run_start", "root": root });
                print_data(Message::info(said, fields).render(speaker))?;
            }
        }
        Ok(())
    }

    fn ended(&mut self, root: String, outcome: Outcome) -> Result<(), OutputError> {
        let verdict = Verdict::of(&outcome);
        self.running.remove(&root);
        self.tally.verdicts.insert(root.clone(), verdict);
        if let Outcome::CannotRun(error) = &outcome {
            self.obstacles
                .entry(error.clone())
                .or_default()
                .push(root.clone());
        }
        match (self.form, outcome) {
            _ if is_quiet() && !verdict.is_failure() => Ok(()),
            (Form::Json(speaker), outcome) => json::print_result(&root, verdict, outcome, speaker),
            (Form::Text(_), Outcome::Ran(ended)) => {
                self.above_bars(|| text::print_output(&root, verdict, ended))
            }
            (Form::Text(_), _) => Ok(()),
        }
    }

    /// Gives whether the command has succeeded in every root, with no interruption.
    pub fn finish(self, elapsed: Duration) -> Result<bool, OutputError> {
        if let Some(bars) = &self.bars {
            bars.show(false);
        }
        for (error, roots) in &self.obstacles {
            let roots = Vec::from_iter(roots.iter().map(String::as_str));
            if let Form::Text(color) = self.form {
                print_error(&diagnostics::render(error, &roots, color));
            }
            annotations::print(&[Cause::new(error, &roots)]);
        }
        for (root, verdict) in self.tally.failures() {
            if matches!(verdict, Verdict::Failed(_) | Verdict::OutputLost) {
                let error = Diagnostic::error("The command failed", verdict);
                annotations::print(&[Cause::new(&error, &[root])]);
            }
        }
        match self.form {
            Form::Text(_) => print_message(&text::summary(&self.tally, self.roots, elapsed)),
            Form::Json(speaker) => {
                print_data(json::summary(&self.tally, self.roots, elapsed).render(speaker))?
            }
        }
        let has_succeeded = self.tally.failures().count() == 0 && !self.tally.was_interrupted;
        self.failure.map_or(Ok(has_succeeded), Err)
    }
}
