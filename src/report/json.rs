//! `-json`: the engines' line format, with the root added to each message that has one.

use std::sync::Arc;

use serde_json::{Value, json};

use super::print_data;
use super::text::describe;
use crate::model::diagnostic::{Diagnostic, Place};
use crate::source::engine::Engine;
use crate::task::event::{Change, Event, RootReport, Status};

pub struct JsonReport {
    product: &'static str,
    module: String,
}

impl JsonReport {
    /// Prints the version line, which always comes first.
    pub fn start(engine: &Engine) -> Self {
        let (dialect, version) = (engine.dialect(), engine.release().to_string());
        let report = Self {
            product: dialect.product,
            module: format!("{}.ui", dialect.command),
        };
        let fields = json!({ "type": "version", dialect.command: version, "ui": "1.2", "tfinit": env!("CARGO_PKG_VERSION") });
        print_data(&report.line(
            "info",
            &format!("{} {version}", dialect.product),
            None,
            fields,
        ));
        report
    }

    /// For errors from before the engine is known.
    pub fn fail_early(error: &Diagnostic) {
        print_data(
            &Self {
                product: "Terraform",
                module: "terraform.ui".to_owned(),
            }
            .diagnostic(error, None),
        );
    }

    pub fn event(&self, event: &Event) {
        print_data(&match event {
            Event::Notice(notice) => self.diagnostic(notice, None),
            Event::Downloading { label, .. } => self.line(
                "info",
                &format!("Downloading {label}..."),
                None,
                json!({ "type": "log" }),
            ),
            Event::RootEnded(root) => self.root(root),
            Event::RootsFound(_) | Event::Prompting(_) => return,
        });
    }

    pub fn finish(&self, roots: &[Arc<RootReport>]) {
        if roots.len() != 1 {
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
            let fields = json!({ "type": "log", "roots": { "done": done, "unchanged": unchanged, "failed": failed } });
            print_data(&self.line(
                "info",
                &format!("{done} done, {unchanged} unchanged, {failed} failed"),
                None,
                fields,
            ));
        }
    }

    fn root(&self, root: &RootReport) -> String {
        let output = |code: &str, message: &str| {
            self.line(
                "info",
                message,
                Some(&root.name),
                json!({ "type": "init_output", "message_code": code }),
            )
        };
        let change = |change: &Change| match change {
            Change::Backend(_) => output("backend_configured_success", &describe(change)),
            Change::LockFile => output("dependencies_lock_changes_info", &describe(change)),
            _ => self.line(
                "info",
                &format!("- {}", describe(change)),
                Some(&root.name),
                json!({ "type": "log" }),
            ),
        };
        let ending = match root.status {
            Status::Failed => None,
            Status::Empty => Some(output(
                "output_init_empty_message",
                &format!("{} initialized in an empty directory!", self.product),
            )),
            Status::Done | Status::Unchanged => Some(output(
                "output_init_success_message",
                &format!("{} has been successfully initialized!", self.product),
            )),
        };
        root.changes
            .iter()
            .map(change)
            .chain(
                root.diagnostics
                    .iter()
                    .map(|found| self.diagnostic(found, Some(&root.name))),
            )
            .chain(ending)
            .collect()
    }

    fn diagnostic(&self, diagnostic: &Diagnostic, root: Option<&str>) -> String {
        let (level, severity, title) = if diagnostic.is_error() {
            ("error", "error", "Error")
        } else {
            ("warn", "warning", "Warning")
        };
        let mut body = json!({ "severity": severity, "summary": diagnostic.summary, "detail": diagnostic.detail });
        if let Some(hint) = &diagnostic.hint {
            body["hint"] = json!(hint);
        }
        if let Some(Place {
            file,
            line,
            snippet,
        }) = diagnostic.place.as_deref()
        {
            let (start, end) = snippet
                .as_ref()
                .map_or((0, 0), |snippet| (snippet.start, snippet.end));
            let position =
                |offset: usize| json!({ "line": (*line).max(1), "column": offset + 1, "byte": 0 });
            body["range"] =
                json!({ "filename": file, "start": position(start), "end": position(end) });
            if let Some(snippet) = snippet {
                body["snippet"] = json!({
                    "context": null, "code": snippet.text, "start_line": line, "highlight_start_offset": start, "highlight_end_offset": end, "values": [],
                });
            }
        }
        self.line(
            level,
            &format!("{title}: {}", diagnostic.summary),
            root,
            json!({ "type": "diagnostic", "diagnostic": body }),
        )
    }

    fn line(&self, level: &str, message: &str, root: Option<&str>, mut fields: Value) -> String {
        let timestamp = format!("{:.6}", jiff::Timestamp::now());
        let common = [
            ("@level", level),
            ("@message", message),
            ("@module", &self.module),
            ("@timestamp", &timestamp),
        ];
        for (name, value) in common.into_iter().chain(root.map(|root| ("root", root))) {
            fields[name] = json!(value);
        }
        format!("{fields}\n")
    }
}
