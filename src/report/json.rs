//! `-json`: the engines' line format, with the root added to each message that has one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::annotations;
use super::causes::{self, Cause};
use super::changes::{Tense, Versions, describe, worth_telling};
use super::output::{DataFile, OutputError, is_quiet, print_data};
use super::run_kind::RunKind;
use super::summary::{self, Counts};
use crate::apply::Change;
use crate::model::diagnostic::{Diagnostic, Place};
use crate::model::engine::Flavor;
use crate::source::engine::Engine;
use crate::workspace::{Event, RootReport, Status};

pub struct JsonReport {
    kind: RunKind,
    /// The engine to speak as if no root has one.
    fallback: Flavor,
    /// `None` until the version line is out. That comes first, and names the first engine that became known.
    speaker: Option<Flavor>,
    held_back: Vec<Message>,
    failure: Option<OutputError>,
    start: Instant,
    is_of_one_root: bool,
    /// The only root's last message. It follows the summary, because scripts take the last line for the outcome.
    closing: Option<Message>,
    /// Where the lines go, if not to stdout. Annotations and `-quiet` are then the text report's business.
    file: Option<DataFile>,
}

pub(super) struct Message {
    pub level: &'static str,
    text: String,
    pub fields: Value,
}

impl Message {
    pub fn info(text: String, fields: Value) -> Self {
        Self {
            level: "info",
            text,
            fields,
        }
    }

    pub fn log(text: String) -> Self {
        Self::info(text, json!({ "type": "log" }))
    }

    fn output(code: &str, text: String) -> Self {
        Self::info(text, json!({ "type": "init_output", "message_code": code }))
    }

    pub fn render(mut self, speaker: Flavor) -> String {
        self.fields["@level"] = json!(self.level);
        self.fields["@message"] = json!(self.text);
        self.fields["@module"] = json!(format!("{}.ui", speaker.dialect().command));
        self.fields["@timestamp"] = json!(format!("{:.6}", jiff::Timestamp::now()));
        format!("{}\n", self.fields)
    }
}

impl JsonReport {
    pub fn new(kind: RunKind, fallback: Flavor) -> Self {
        Self {
            kind,
            fallback,
            speaker: None,
            held_back: Vec::new(),
            failure: None,
            start: Instant::now(),
            is_of_one_root: false,
            closing: None,
            file: None,
        }
    }

    /// For a run on one folder, which ends as the engine's does.
    pub fn of_one_root(self, is_of_one_root: bool) -> Self {
        Self {
            is_of_one_root,
            ..self
        }
    }

    pub fn writing_to(self, file: DataFile) -> Self {
        Self {
            file: Some(file),
            ..self
        }
    }

    /// Writes what was held back, for a run that an error has ended.
    pub fn abort(&mut self) {
        self.start(&Engine::assumed(self.fallback, None));
    }

    /// As `fail`, for a report in a file.
    pub fn fail_into(mut file: DataFile, error: &Diagnostic) -> Result<(), OutputError> {
        file.write(&of_diagnostic(error).render(Flavor::Terraform))
    }

    /// For an error that ends the whole run, where the lines go to stdout.
    pub fn fail(error: &Diagnostic) -> Result<(), OutputError> {
        print_data(of_diagnostic(error).render(Flavor::Terraform))?;
        annotations::print(&[Cause::new(error, &[])]);
        Ok(())
    }

    pub fn event(&mut self, event: &Event) {
        match event {
            Event::EngineKnown(engine) => self.start(engine),
            Event::Notice(notice) => self.print_unless_quiet(vec![of_diagnostic(notice)]),
            Event::Downloading { label, .. } => {
                self.print_unless_quiet(vec![Message::log(format!("Downloading {label}..."))])
            }
            Event::Waiting(wait) => self.print_unless_quiet(vec![Message::log(wait.to_string())]),
            Event::RootEnded(root) => {
                if let Some(engine) = &root.engine {
                    self.start(engine);
                }
                let mut messages = of_root(root, self.kind.tense());
                if self.is_of_one_root {
                    self.closing = messages.pop();
                }
                self.print_unless_quiet(messages);
            }
            Event::RootsFound(_) | Event::Prompting { .. } => {}
        }
    }

    pub fn finish(mut self, roots: &[Arc<RootReport>]) -> Result<(), OutputError> {
        self.start(&Engine::assumed(self.fallback, None));
        if self.kind != RunKind::Preparation {
            let counts = Counts::of(roots, self.kind);
            let mut fields = summary_fields(roots, self.start.elapsed());
            fields["type"] = json!("log");
            fields["roots"] = json!({
                "done": counts.done,
                "unchanged": counts.unchanged,
                "failed": counts.failed,
            });
            self.print([Message::info(counts.to_string(), fields)]);
        }
        let closing = Vec::from_iter(self.closing.take());
        self.print_unless_quiet(closing);
        if self.file.is_none() {
            annotations::print(&causes::gather(roots, &[]));
        }
        self.failure.map_or(Ok(()), Err)
    }

    fn start(&mut self, engine: &Engine) {
        if self.speaker.is_some() {
            return;
        }
        self.speaker = Some(engine.flavor);
        let dialect = engine.dialect();
        let version = engine.release().to_string();
        let fields = json!({
            "type": "version",
            dialect.command: version,
            "ui": "1.2",
            "tfinit": env!("CARGO_PKG_VERSION"),
        });
        let first = Message::info(format!("{} {version}", dialect.product), fields);
        let held_back = std::mem::take(&mut self.held_back);
        self.print([first].into_iter().chain(held_back));
    }

    /// Errors stay, and so do the steps that `-dry-run` was asked for.
    fn print_unless_quiet(&mut self, mut messages: Vec<Message>) {
        if is_quiet() && self.file.is_none() {
            messages.retain(|message| message.level == "error" || message.fields["type"] == "step");
        }
        self.print(messages);
    }

    fn print(&mut self, messages: impl IntoIterator<Item = Message>) {
        let Some(speaker) = self.speaker else {
            return self.held_back.extend(messages);
        };
        let lines: String = messages
            .into_iter()
            .map(|message| message.render(speaker))
            .collect();
        let written = match &mut self.file {
            Some(file) => file.write(&lines),
            None => print_data(lines),
        };
        if let Err(error) = written {
            self.failure.get_or_insert(error);
        }
    }
}

/// The engine that lines speak as once the roots have ended: the first root's, or else `fallback`.
pub fn speaker_of(roots: &[Arc<RootReport>], fallback: Flavor) -> Flavor {
    let first = roots.iter().find_map(|root| root.engine.as_ref());
    first.map_or(fallback, |engine| engine.flavor)
}

/// The members that every summary has.
pub(super) fn summary_fields(roots: &[Arc<RootReport>], elapsed: Duration) -> Value {
    let moves = summary::moves(roots).into_iter().map(|(moved, roots)| {
        json!({ "name": moved.name, "from": moved.from, "to": moved.to, "roots": roots })
    });
    json!({
        "engines": summary::engines(roots),
        "moves": Vec::from_iter(moves),
        "seconds": elapsed.as_secs_f64(),
    })
}

fn of_root(root: &RootReport, tense: Tense) -> Vec<Message> {
    let mut messages: Vec<_> = worth_telling(&root.changes, tense)
        .map(|change| of_change(change, tense))
        .collect();
    messages.extend(root.diagnostics.iter().map(of_diagnostic));
    if let (Some(engine), Tense::Done) = (&root.engine, tense) {
        let product = engine.dialect().product;
        messages.extend(match root.status {
            Status::Failed => None,
            Status::Empty => Some(Message::output(
                "output_init_empty_message",
                format!("{product} initialized in an empty directory!"),
            )),
            Status::Done | Status::Unchanged => Some(Message::output(
                "output_init_success_message",
                summary::success(engine),
            )),
        });
    }
    for message in &mut messages {
        message.fields["root"] = json!(root.name);
    }
    messages
}

fn of_change(change: &Change, tense: Tense) -> Message {
    let text = describe(change, tense);
    let mut message = match (change, tense) {
        (_, Tense::Planned) => Message::info(text, json!({ "type": "step" })),
        (Change::Backend(_), _) => Message::output("backend_configured_success", text),
        (Change::LockFile, _) => Message::output("dependencies_lock_changes_info", text),
        _ => Message::log(format!("- {text}")),
    };
    if let Some(Versions { name, from, to }) = Versions::of(change) {
        message.fields["versions"] = json!({ "name": name, "from": from, "to": to });
    }
    message
}

fn of_diagnostic(diagnostic: &Diagnostic) -> Message {
    let (level, severity, title) = match diagnostic.is_error() {
        true => ("error", "error", "Error"),
        false => ("warn", "warning", "Warning"),
    };
    let mut body =
        json!({ "severity": severity, "summary": diagnostic.summary, "detail": diagnostic.detail });
    if let Some(hint) = &diagnostic.hint {
        body["hint"] = json!(hint);
    }
    if let Some(place) = &diagnostic.place {
        add_place(&mut body, place);
    }
    Message {
        level,
        text: format!("{title}: {}", diagnostic.summary),
        fields: json!({ "type": "diagnostic", "diagnostic": body }),
    }
}

fn add_place(body: &mut Value, place: &Place) {
    let (start, end) = place
        .snippet
        .as_ref()
        .map_or((0, 0), |snippet| (snippet.start, snippet.end));
    let position =
        |offset: usize| json!({ "line": place.line.max(1), "column": offset + 1, "byte": 0 });
    body["range"] =
        json!({ "filename": place.file, "start": position(start), "end": position(end) });
    if let Some(snippet) = &place.snippet {
        body["snippet"] = json!({
            "context": null,
            "code": snippet.text,
            "start_line": place.line,
            "highlight_start_offset": start,
            "highlight_end_offset": end,
            "values": [],
        });
    }
}
