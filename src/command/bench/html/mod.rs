//! The report as one HTML page, with no script and nothing to fetch.

mod chart;
mod escape;
mod timeline;

use self::escape::escape;
use super::report::Report;
use super::table::{self, Table};

/// A second line of defence behind `escape`: the page may use its own styles and nothing else.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const STYLE: &str = include_str!("style.css");

pub fn render(report: &Report) -> String {
    let fact =
        |(label, text): (&str, String)| format!("<dt>{label}</dt><dd>{}</dd>\n", escape(&text));
    let facts = table::facts(report).map(fact).concat();
    let verdict = each(table::verdict(report).as_slice(), "p", "verdict");
    let problems = each(&report.problems, "p", "problem");
    let chart = chart::render(report);
    let times = render_table(&table::times(report));
    let tasks = table::tasks(report)
        .map(|tasks| format!("<h2>{}</h2>\n{}", table::TASKS_TITLE, render_table(&tasks)));
    let tasks = tasks.unwrap_or_default();
    let timelines = timeline::render(report.tfinit());
    let notes = each(&report.notes, "li", "note");
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tfinit bench</title>
<style>
{STYLE}</style>
<h1>tfinit bench</h1>
<dl>
{facts}</dl>
{verdict}{problems}<h2>Time to initialise every root</h2>
<p class="note">Shorter is better. Bars show medians and whiskers the range. Each scenario has its own scale.</p>
{chart}{times}{tasks}<h2>Timeline of tfinit's tasks</h2>
{timelines}<h2>Notes</h2>
<ul>
{notes}</ul>
</html>
"#
    )
}

fn each(texts: &[String], tag: &str, class: &str) -> String {
    texts
        .iter()
        .map(|text| format!("<{tag} class=\"{class}\">{}</{tag}>\n", escape(text)))
        .collect()
}

fn render_table(table: &Table) -> String {
    let mut html = String::from("<div class=\"wide\"><table>\n");
    for (index, row) in table.rows.iter().enumerate() {
        let tag = if index == 0 { "th" } else { "td" };
        html += if row.first().is_some_and(String::is_empty) {
            "<tr class=\"continued\">"
        } else {
            "<tr>"
        };
        for (column, cell) in row.iter().enumerate() {
            let class = if column < table.name_columns {
                "name"
            } else {
                "figure"
            };
            html += &format!("<{tag} class=\"{class}\">{}</{tag}>", escape(cell));
        }
        html += "</tr>\n";
    }
    html + "</table></div>\n"
}

#[cfg(test)]
mod tests {
    use super::super::report::tests::example;
    use super::*;

    #[test]
    fn names_stay_text() {
        let plain = render(&example("PLAIN"));
        let marked_up = render(&example("<b class='a'>\"&"));
        assert_eq!(
            marked_up,
            plain.replace("PLAIN", "&lt;b class=&#39;a&#39;&gt;&quot;&amp;")
        );
    }

    #[test]
    fn the_page_is_self_contained() {
        let page = render(&example("x"));
        assert_eq!(page.matches("<svg").count(), 8);
        for reference in ["<script", "src=", "href=", "url(", "@import"] {
            assert!(!page.contains(reference), "{reference}");
        }
    }

    #[test]
    fn runs_of_no_length_still_have_coordinates() {
        let mut report = example("x");
        for figures in report
            .runners
            .iter_mut()
            .flat_map(|runner| &mut runner.scenarios)
        {
            (
                figures.seconds.median,
                figures.seconds.min,
                figures.seconds.max,
            ) = (0.0, 0.0, 0.0);
            figures
                .trace
                .slices
                .iter_mut()
                .for_each(|slice| slice.duration = 0.0);
        }
        let page = render(&report);
        assert!(!page.contains("NaN") && !page.contains("\"inf"));
    }
}
