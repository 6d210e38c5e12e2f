//! The report as rows of text, for the terminal and for the page's tables.

use std::collections::BTreeMap;

use super::report::{Report, Scenario};
use super::units;
use crate::report::counted;

pub struct Table {
    /// The first is the heading.
    pub rows: Vec<Vec<String>>,
    /// How many columns hold names. The others hold figures, and align to the right.
    pub name_columns: usize,
}

pub const TASKS_TITLE: &str = "tfinit's time by task kind, summed over its threads";

pub fn render(report: &Report) -> String {
    let facts = facts(report)
        .map(|(label, text)| format!("{label:<12}{text}"))
        .join("\n");
    let mut sections = vec![facts, times(report).aligned()];
    if let Some(table) = tasks(report) {
        sections.push(format!("{TASKS_TITLE}:\n{}", table.aligned()));
    }
    let notes: Vec<_> = report
        .notes
        .iter()
        .map(|note| format!("- {note}"))
        .collect();
    sections.push(notes.join("\n"));
    let mut outcome = Vec::from_iter(verdict(report));
    for problem in &report.problems {
        outcome.push(format!("error: {problem}"));
    }
    sections.push(outcome.join("\n"));
    sections.retain(|section| !section.is_empty());
    let text = sections.join("\n\n") + "\n";
    // A folder's name must not be able to drive the terminal.
    text.replace(
        |character: char| character.is_control() && character != '\n',
        "\u{fffd}",
    )
}

pub fn facts(report: &Report) -> [(&'static str, String); 3] {
    let roots = counted(report.roots, "root");
    let runs = counted(report.runs, "run");
    [
        ("Repository", format!("{roots}, {}", report.repository)),
        ("Machine", report.machine.clone()),
        (
            "Method",
            format!("tfinit {}, median of {runs}", report.version),
        ),
    ]
}

/// Names the peers whose results equal tfinit's, if there are any.
pub fn verdict(report: &Report) -> Option<String> {
    let agreeing = report
        .runners
        .iter()
        .filter(|runner| runner.same_results_as_tfinit == Some(true));
    let names = agreeing
        .map(|runner| runner.name.as_str())
        .collect::<Vec<_>>()
        .join(" and ");
    (!names.is_empty())
        .then(|| format!("Lock files, manifests and installed files equal those of {names}."))
}

pub fn times(report: &Report) -> Table {
    let heading = [
        "scenario",
        "runner",
        "median",
        "min",
        "max",
        "vs tfinit",
        "requests",
        "received",
        "disk",
    ];
    let mut rows = vec![heading.map(String::from).to_vec()];
    let measured = |figure: Option<String>| figure.unwrap_or_else(|| "not measured".to_owned());
    for scenario in Scenario::ALL {
        for (index, (runner, figures)) in report.rows(scenario).enumerate() {
            rows.push(vec![
                if index == 0 {
                    scenario.name().to_owned()
                } else {
                    String::new()
                },
                runner.to_owned(),
                units::duration(figures.seconds.median),
                units::duration(figures.seconds.min),
                units::duration(figures.seconds.max),
                if figures.failed {
                    "failed".to_owned()
                } else {
                    report.ratio(figures).map(units::ratio).unwrap_or_default()
                },
                measured(figures.requests.map(|count| count.to_string())),
                measured(figures.bytes.map(units::bytes)),
                measured(figures.disk_bytes.map(units::bytes)),
            ]);
        }
    }
    Table {
        rows,
        name_columns: 2,
    }
}

/// The costliest kind comes first. `None` if no run left a trace with tasks.
pub fn tasks(report: &Report) -> Option<Table> {
    let scenarios = report.tfinit();
    let mut totals = BTreeMap::<&str, f64>::new();
    for (kind, seconds) in scenarios.iter().flat_map(|figures| &figures.task_seconds) {
        *totals.entry(kind).or_default() += seconds;
    }
    if totals.is_empty() {
        return None;
    }
    let mut kinds = Vec::from_iter(totals);
    kinds.sort_by(|(_, a), (_, b)| b.total_cmp(a));

    let mut heading = vec!["task".to_owned()];
    heading.extend(
        scenarios
            .iter()
            .map(|figures| figures.scenario.name().to_owned()),
    );
    let mut rows = vec![heading];
    for (kind, _) in kinds {
        let mut row = vec![kind.to_owned()];
        for figures in scenarios {
            row.push(match figures.task_seconds.get(kind) {
                Some(&seconds) => units::duration(seconds),
                None => "-".to_owned(),
            });
        }
        rows.push(row);
    }
    Some(Table {
        rows,
        name_columns: 1,
    })
}

impl Table {
    fn column_width(&self, column: usize) -> usize {
        let cells = self.rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    }

    fn aligned(&self) -> String {
        let mut lines = Vec::new();
        for row in &self.rows {
            let mut cells = Vec::new();
            for (column, text) in row.iter().enumerate() {
                let width = self.column_width(column);
                cells.push(if column < self.name_columns {
                    format!("{text:<width$}")
                } else {
                    format!("{text:>width$}")
                });
            }
            lines.push(cells.join("  "));
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::super::report::tests::example;
    use super::*;

    #[test]
    fn shows_ratios_failures_and_missing_figures() {
        let text = render(&example("peer"));
        for line in [
            "scenario  runner  median     min     max  vs tfinit      requests      received     disk",
            "cold      tfinit  2.00 s  1.00 s  4.00 s                        7       2.00 kB  5.00 MB",
            "          peer    20.0 s  10.0 s  40.0 s      10.0x  not measured  not measured  5.00 MB",
            "          peer    20.0 s  10.0 s  40.0 s     failed  not measured  not measured  5.00 MB",
            "peer  1.00 s  1.00 s  1.00 s  1.00 s",
            "error: peer",
        ] {
            assert!(
                text.lines().any(|printed| printed == line),
                "{line}\n{text}"
            );
        }
    }

    #[test]
    fn names_cannot_carry_escape_sequences() {
        assert!(!render(&example("\x1b[2J")).contains('\x1b'));
    }
}
