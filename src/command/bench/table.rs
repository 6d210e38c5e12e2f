//! The report as rows of text, for the terminal and for the page's tables.

use std::collections::BTreeMap;

use super::report::{Report, Scenario};
use super::units;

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
    let problems = report
        .problems
        .iter()
        .map(|problem| format!("error: {problem}"));
    let sections = [
        facts,
        times(report).aligned(),
        tasks(report)
            .map(|table| format!("{TASKS_TITLE}:\n{}", table.aligned()))
            .unwrap_or_default(),
        report
            .notes
            .iter()
            .map(|note| format!("- {note}"))
            .collect::<Vec<_>>()
            .join("\n"),
        verdict(report)
            .into_iter()
            .chain(problems)
            .collect::<Vec<_>>()
            .join("\n"),
    ];
    let text = sections
        .into_iter()
        .filter(|section| !section.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
        + "\n";
    // A folder's name must not be able to drive the terminal.
    text.replace(
        |character: char| character.is_control() && character != '\n',
        "\u{fffd}",
    )
}

pub fn facts(report: &Report) -> [(&'static str, String); 3] {
    [
        (
            "Repository",
            format!(
                "{}, {}",
                units::count(report.roots, "root"),
                report.repository
            ),
        ),
        ("Machine", report.machine.clone()),
        (
            "Method",
            format!(
                "tfinit {}, median of {}",
                report.version,
                units::count(report.runs, "run")
            ),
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
    let mut totals = BTreeMap::<&str, f64>::new();
    for (kind, seconds) in report
        .tfinit()
        .iter()
        .flat_map(|figures| &figures.task_seconds)
    {
        *totals.entry(kind).or_default() += seconds;
    }
    let mut kinds = Vec::from_iter(totals);
    kinds.sort_by(|(_, a), (_, b)| b.total_cmp(a));

    let scenarios = report
        .tfinit()
        .iter()
        .map(|figures| figures.scenario.name());
    let mut rows = vec![
        ["task"]
            .into_iter()
            .chain(scenarios)
            .map(String::from)
            .collect(),
    ];
    for (kind, _) in &kinds {
        let seconds = report
            .tfinit()
            .iter()
            .map(|figures| figures.task_seconds.get(*kind).copied());
        let cells = seconds.map(|seconds| seconds.map_or_else(|| "-".to_owned(), units::duration));
        rows.push([kind.to_string()].into_iter().chain(cells).collect());
    }
    (!kinds.is_empty()).then_some(Table {
        rows,
        name_columns: 1,
    })
}

impl Table {
    fn aligned(&self) -> String {
        let width = |column| {
            self.rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &String| cell.chars().count())
                .max()
        };
        let cell = |(column, text): (usize, &String)| {
            let padding = " ".repeat(width(column).unwrap_or(0) - text.chars().count());
            if column < self.name_columns {
                format!("{text}{padding}")
            } else {
                format!("{padding}{text}")
            }
        };
        let line = |row: &Vec<String>| {
            row.iter()
                .enumerate()
                .map(cell)
                .collect::<Vec<_>>()
                .join("  ")
        };
        self.rows.iter().map(line).collect::<Vec<_>>().join("\n")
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
