//! `init`, and its narrower kin `get`, `providers lock` and `providers mirror`.

use std::path::PathBuf;
use std::time::Instant;

use super::{Invocation, succeeded};
use crate::init::selection::Selection;
use crate::model::diagnostic::Result;
use crate::model::file_error::IoContext;
use crate::report::json::JsonReport;
use crate::report::text::{Detail, TextReport};
use crate::report::{explain, print_message, trace};
use crate::task::event::Event;
use crate::task::settings::{Goal, Options, Settings};

#[derive(Default)]
pub struct Output {
    pub is_json: bool,
    pub explains: bool,
    pub trace: Option<PathBuf>,
}

enum Report {
    Text(TextReport),
    Json(JsonReport),
}

impl Report {
    fn hear(&mut self, event: Event) {
        match self {
            Self::Text(report) => report.event(event),
            Self::Json(report) => report.event(&event),
        }
    }
}

pub fn run(
    invocation: &Invocation,
    options: Options,
    selection: Selection,
    output: &Output,
) -> Result<bool> {
    let start = Instant::now();
    let detail = if selection.is_recursive || selection.folders.len() > 1 {
        Detail::Roots
    } else {
        Detail::Changes
    };
    let report = |settings: &Settings| match output.is_json {
        true => Report::Json(JsonReport::start(&settings.engine)),
        false => Report::Text(TextReport::new(
            detail,
            invocation.color,
            settings.environment.get("TF_IN_AUTOMATION").is_none(),
        )),
    };
    let (run, report, settings) = invocation.run(options, selection, report, Report::hear)?;
    let elapsed = start.elapsed();
    match report {
        Report::Json(report) => report.finish(&run.roots),
        // Scripts look for the engines' own closing words.
        Report::Text(report) if matches!(settings.options.goal, Goal::Init) => {
            report.finish(
                &run.roots,
                elapsed,
                &format!(
                    "{} has been successfully initialized!",
                    settings.dialect().product
                ),
            );
        }
        Report::Text(report) => report.finish(&run.roots, elapsed, ""),
    }
    if output.explains {
        print_message(&explain::render(&run.trace));
    }
    if let Some(path) = &output.trace {
        std::fs::write(path, trace::render(&run)).context("write", path)?;
    }
    Ok(succeeded(&run))
}
