//! The timeline of a run: a lane for each thread, a box for each stretch of work.

use std::collections::BTreeSet;

use super::escape::escape;
use crate::command::bench::report::Figures;
use crate::command::bench::trace::{Slice, Trace};
use crate::command::bench::units;

const WIDTH: f64 = 920.0;
const LANES_LEFT: f64 = 80.0;
const LANES_WIDTH: f64 = 810.0;
const LANE_HEIGHT: usize = 13;
const AXIS_HEIGHT: usize = 20;
/// Keeps the page small for a thousand roots. The shortest go, and are thinner than a pixel anyway.
const MOST_SLICES: usize = 4_000;

const COLOURS: [(&str, &str); 12] = [
    ("parse", "#4269d0"),
    ("fetch versions", "#97bbf5"),
    ("select", "#a463f2"),
    ("download", "#efb118"),
    ("verify", "#ff725c"),
    ("unpack", "#9c6b4e"),
    ("place", "#3ca951"),
    ("copy", "#3ca951"),
    ("write manifest", "#6cc5b0"),
    ("write lock", "#ff8ab7"),
    ("backend", "#b8bd3c"),
    ("root", "#5c677d"),
];

fn colour(kind: &str) -> &'static str {
    COLOURS
        .iter()
        .find(|(known, _)| *known == kind)
        .map_or("#9498a0", |(_, colour)| colour)
}

pub fn render(scenarios: &[Figures]) -> String {
    let mut html = String::from(
        "<p class=\"note\">The run closest to the median. Point at a box for its task.</p>\n",
    );
    for Figures {
        scenario, trace, ..
    } in scenarios
    {
        html += &format!(
            "<h3>{} <small>{}</small></h3>\n",
            scenario.name(),
            scenario.meaning()
        );
        if trace.slices.is_empty() {
            html += "<p class=\"note\">No tasks were recorded.</p>\n";
        } else {
            html += &(legend(trace) + &lanes(trace));
        }
    }
    html
}

fn legend(trace: &Trace) -> String {
    let mut kinds: Vec<_> = trace.seconds_by_kind().into_keys().collect();
    kinds.sort_by_key(|kind| {
        COLOURS
            .iter()
            .position(|(known, _)| known == kind)
            .unwrap_or(COLOURS.len())
    });
    let entry = |kind| {
        format!(
            "<span><i style=\"background:{}\"></i>{}</span> ",
            colour(kind),
            escape(kind)
        )
    };
    format!(
        "<p class=\"legend\">{}</p>\n",
        kinds.into_iter().map(entry).collect::<String>()
    )
}

fn lanes(trace: &Trace) -> String {
    let mut slices: Vec<&Slice> = trace.slices.iter().collect();
    // Longest first also draws a slice on top of the one that encloses it.
    slices.sort_by(|a, b| b.duration.total_cmp(&a.duration));
    slices.truncate(MOST_SLICES);
    let threads = threads_by_name(trace, &slices);
    let end = trace
        .slices
        .iter()
        .map(|slice| slice.start + slice.duration)
        .fold(1e-6, f64::max);
    let scale = LANES_WIDTH / end;
    let height = AXIS_HEIGHT + threads.len() * LANE_HEIGHT;

    let mut svg = format!("<svg class=\"timeline\" viewBox=\"0 0 {WIDTH} {height}\">\n");
    for seconds in ticks(end) {
        let x = LANES_LEFT + seconds * scale;
        let label = if seconds == 0.0 {
            "0".to_owned()
        } else {
            units::duration(seconds)
        };
        svg += &format!("<path class=\"grid\" d=\"M{x:.1} 15V{height}\"/>");
        svg += &format!("<text x=\"{x:.1}\" y=\"7\" text-anchor=\"middle\">{label}</text>\n");
    }
    for (lane, (name, thread)) in threads.iter().enumerate() {
        let top = AXIS_HEIGHT + lane * LANE_HEIGHT;
        svg += &format!(
            "<text x=\"0\" y=\"{}\">{}</text>\n",
            top + LANE_HEIGHT / 2,
            escape(name)
        );
        for slice in slices.iter().filter(|slice| slice.thread == *thread) {
            let x = LANES_LEFT + slice.start * scale;
            let width = (slice.duration * scale).max(0.6);
            let fill = colour(&slice.kind);
            let box_height = LANE_HEIGHT - 2;
            svg += &format!(
                r#"<rect x="{x:.1}" y="{top}" width="{width:.1}" height="{box_height}" fill="{fill}">"#
            );
            svg += &format!(
                "<title>{}: {}</title></rect>\n",
                escape(&slice.name),
                units::duration(slice.duration)
            );
        }
    }
    svg += "</svg>\n";
    if trace.slices.len() > MOST_SLICES {
        svg += &format!(
            "<p class=\"note\">Only the {MOST_SLICES} longest of {} are drawn.</p>\n",
            trace.slices.len()
        );
    }
    svg
}

/// The threads that did some work, with `cpu-2` before `cpu-10`.
fn threads_by_name(trace: &Trace, slices: &[&Slice]) -> Vec<(String, u64)> {
    let busy: BTreeSet<u64> = slices.iter().map(|slice| slice.thread).collect();
    let name = |thread| {
        trace
            .thread_names
            .get(&thread)
            .cloned()
            .unwrap_or_else(|| format!("thread {thread}"))
    };
    let mut threads: Vec<_> = busy
        .into_iter()
        .map(|thread| (name(thread), thread))
        .collect();
    threads.sort_by_cached_key(|(name, _)| {
        let pool = name.trim_end_matches(|character: char| character.is_ascii_digit());
        (pool.to_owned(), name.len(), name.clone())
    });
    threads
}

/// Round times from zero to `end`, at most nine of them.
fn ticks(end: f64) -> impl Iterator<Item = f64> {
    let power = 10f64.powf((end / 8.0).log10().floor());
    let step = [1.0, 2.0, 5.0]
        .map(|factor| factor * power)
        .into_iter()
        .find(|step| end / step <= 8.0);
    (0..=8)
        .map(move |index| f64::from(index) * step.unwrap_or(10.0 * power))
        .filter(move |tick| *tick <= end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round() {
        assert_eq!(
            ticks(13.0).collect::<Vec<_>>(),
            [0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0]
        );
        assert_eq!(
            ticks(45.0).collect::<Vec<_>>(),
            [0.0, 10.0, 20.0, 30.0, 40.0]
        );
    }

    #[test]
    fn a_huge_trace_loses_its_shortest_slices_and_says_so() {
        let slice = |index| Slice {
            name: format!("task {index}"),
            kind: "parse".into(),
            thread: 1,
            start: 0.0,
            duration: index as f64,
        };
        let svg = lanes(&Trace {
            slices: (0..=MOST_SLICES).map(slice).collect(),
            ..Trace::default()
        });
        assert_eq!(svg.matches("<rect").count(), MOST_SLICES);
        assert!(!svg.contains("task 0:") && svg.contains("4000 longest of 4001"));
    }
}
