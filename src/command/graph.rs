//! `tfinit graph`. It resolves as init would, through the store, and changes no root.

use std::time::Duration;

use super::{Invocation, succeeded};
use crate::init::selection::Selection;
use crate::model::diagnostic::Result;
use crate::report::graph::{Format, Graph};
use crate::report::print_data;
use crate::report::text::{Detail, TextReport};
use crate::task::settings::{Goal, Options};

pub fn run(
    invocation: &Invocation,
    options: Options,
    selection: Selection,
    format: Format,
    shows_tasks: bool,
) -> Result<bool> {
    let options = Options {
        goal: Goal::Describe,
        ..options
    };
    let (run, report, _) = invocation.run(
        options,
        selection,
        |_| TextReport::new(Detail::Quiet, invocation.color, true),
        TextReport::event,
    )?;
    report.finish(&run.roots, Duration::ZERO, "");
    print_data(
        &if shows_tasks {
            Graph::of_tasks(&run.trace)
        } else {
            Graph::of_roots(&run.roots)
        }
        .render(format),
    );
    Ok(succeeded(&run))
}
