//! The comparison chart: for each scenario, one bar a runner.

use super::escape::escape;
use crate::command::bench::report::{Report, Scenario};
use crate::command::bench::units;

const WIDTH: f64 = 920.0;
const BARS_LEFT: f64 = 150.0;
/// Leaves room on the right for the longest bar's label.
const BARS_WIDTH: f64 = 540.0;
const ROW_HEIGHT: usize = 24;

pub fn render(report: &Report) -> String {
    Scenario::ALL
        .map(|scenario| panel(report, scenario))
        .concat()
}

fn panel(report: &Report, scenario: Scenario) -> String {
    let longest = report
        .rows(scenario)
        .map(|(_, figures)| figures.seconds.max)
        .fold(1e-6, f64::max);
    let x = |seconds: f64| BARS_LEFT + seconds / longest * BARS_WIDTH;
    let name = scenario.name();
    let meaning = scenario.meaning();
    let height = report.runners.len() * ROW_HEIGHT;
    let mut svg = format!(
        r#"<h3>{name} <small>{meaning}</small></h3>
<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="Times of the {name} runs">
"#
    );
    for (row, (runner, figures)) in report.rows(scenario).enumerate() {
        let middle = row * ROW_HEIGHT + ROW_HEIGHT / 2;
        let top = middle - 8;
        let tick = middle - 4;
        let low = x(figures.seconds.min);
        let high = x(figures.seconds.max);
        let length = (x(figures.seconds.median) - BARS_LEFT).max(2.0);
        let (class, remark) = match report.ratio(figures) {
            _ if figures.failed => ("failed", ", failed".to_owned()),
            Some(ratio) => ("peer", format!(", {} tfinit's time", units::ratio(ratio))),
            None => (if row == 0 { "own" } else { "peer" }, String::new()),
        };
        let runner = escape(runner);
        let median = units::duration(figures.seconds.median);
        let label_left = high + 10.0;
        svg += &format!(
            r#"<text x="0" y="{middle}">{runner}</text>
<rect class="{class}" x="{BARS_LEFT}" y="{top}" width="{length:.1}" height="16" rx="1"/>
<text x="{label_left:.1}" y="{middle}"><tspan font-weight="600">{median}</tspan>{remark}</text>
"#
        );
        // A shorter whisker would only hide the end of its bar.
        if high - low >= 3.0 {
            svg += &format!(
                "<path class=\"whisker\" d=\"M{low:.1} {tick}v8m0 -4H{high:.1}m0 -4v8\"/>\n"
            );
        }
    }
    svg + "</svg>\n"
}
