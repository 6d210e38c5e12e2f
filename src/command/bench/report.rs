//! The results of a benchmark, summarised from its samples. Serialised, this is the JSON output.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::trace::Trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scenario {
    Cold,
    Warm,
    NoOp,
    Edit,
}

impl Scenario {
    /// In running order: each starts from what the one before left.
    pub const ALL: [Scenario; 4] = [
        Scenario::Cold,
        Scenario::Warm,
        Scenario::NoOp,
        Scenario::Edit,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Scenario::Cold => "cold",
            Scenario::Warm => "warm",
            Scenario::NoOp => "no-op",
            Scenario::Edit => "edit",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Scenario::Cold => "empty cache, fresh checkout",
            Scenario::Warm => "full cache, fresh checkout",
            Scenario::NoOp => "nothing changed",
            Scenario::Edit => "one root changed",
        }
    }
}

/// One timed run.
pub struct Sample {
    pub scenario: Scenario,
    pub seconds: f64,
    pub failed: bool,
    pub requests: Option<u64>,
    pub bytes: Option<u64>,
    pub disk_bytes: u64,
    /// Empty for a peer.
    pub trace: Trace,
}

#[derive(Serialize)]
pub struct Report {
    /// The version of tfinit.
    pub version: &'static str,
    pub repository: String,
    pub roots: usize,
    pub runs: usize,
    pub machine: String,
    /// tfinit comes first.
    pub runners: Vec<RunnerReport>,
    pub notes: Vec<String>,
    /// Failed runs and unequal results.
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct RunnerReport {
    pub name: String,
    /// `None` for tfinit itself.
    pub same_results_as_tfinit: Option<bool>,
    pub scenarios: Vec<Figures>,
}

/// One runner in one scenario. Counts are medians, and `None` where they could not be measured.
#[derive(Serialize)]
pub struct Figures {
    pub scenario: Scenario,
    pub failed: bool,
    pub seconds: Spread,
    pub requests: Option<u64>,
    pub bytes: Option<u64>,
    pub disk_bytes: Option<u64>,
    pub task_seconds: BTreeMap<String, f64>,
    /// The trace of the run closest to the median.
    #[serde(skip)]
    pub trace: Trace,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
    /// In running order.
    pub samples: Vec<f64>,
}

impl Spread {
    fn of(samples: impl IntoIterator<Item = f64>) -> Option<Spread> {
        let samples: Vec<f64> = samples.into_iter().collect();
        let mut sorted = samples.clone();
        sorted.sort_by(f64::total_cmp);
        let min = *sorted.first()?;
        let max = *sorted.last()?;
        let median = f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2]);
        Some(Spread {
            median,
            min,
            max,
            samples,
        })
    }
}

impl Report {
    pub fn tfinit(&self) -> &[Figures] {
        self.runners.first().map_or(&[], |tfinit| &tfinit.scenarios)
    }

    /// Each runner's name and figures.
    pub fn rows(&self, scenario: Scenario) -> impl Iterator<Item = (&str, &Figures)> {
        self.runners.iter().filter_map(move |runner| {
            let mut all = runner.scenarios.iter();
            let figures = all.find(|figures| figures.scenario == scenario)?;
            Some((runner.name.as_str(), figures))
        })
    }

    /// A peer's median as a multiple of tfinit's. A run that failed did less work, so it has none.
    pub fn ratio(&self, figures: &Figures) -> Option<f64> {
        let (_, ours) = self.rows(figures.scenario).next()?;
        let is_comparable = !std::ptr::eq(ours, figures) && !ours.failed && !figures.failed;
        Some(figures.seconds.median / ours.seconds.median)
            .filter(|ratio| is_comparable && ratio.is_finite())
    }
}

impl RunnerReport {
    pub fn new(
        name: &str,
        mut samples: Vec<Sample>,
        same_results_as_tfinit: Option<bool>,
    ) -> RunnerReport {
        let figures = |scenario| {
            let own = samples.extract_if(.., |sample| sample.scenario == scenario);
            Figures::of(own.collect())
        };
        let scenarios = Scenario::ALL.into_iter().filter_map(figures).collect();
        RunnerReport {
            name: name.to_owned(),
            same_results_as_tfinit,
            scenarios,
        }
    }
}

impl Figures {
    fn of(samples: Vec<Sample>) -> Option<Figures> {
        let seconds = Spread::of(samples.iter().map(|sample| sample.seconds))?;
        let median = |count: fn(&Sample) -> Option<u64>| {
            Spread::of(samples.iter().filter_map(count).map(|count| count as f64))
                .map(|spread| spread.median as u64)
        };
        let distance = |sample: &Sample| (sample.seconds - seconds.median).abs();
        Some(Figures {
            scenario: samples.first()?.scenario,
            failed: samples.iter().any(|sample| sample.failed),
            requests: median(|sample| sample.requests),
            bytes: median(|sample| sample.bytes),
            disk_bytes: median(|sample| Some(sample.disk_bytes)),
            task_seconds: median_task_seconds(&samples),
            trace: samples
                .into_iter()
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))?
                .trace,
            seconds,
        })
    }
}

fn median_task_seconds(samples: &[Sample]) -> BTreeMap<String, f64> {
    let runs: Vec<_> = samples
        .iter()
        .map(|sample| sample.trace.seconds_by_kind())
        .collect();
    let kinds: BTreeSet<&str> = runs.iter().flat_map(|run| run.keys().copied()).collect();
    let median = |kind| Spread::of(runs.iter().map(|run| run.get(kind).copied().unwrap_or(0.0)));
    kinds
        .into_iter()
        .filter_map(|kind| Some((kind.to_owned(), median(kind)?.median)))
        .collect()
}

#[cfg(test)]
pub mod tests {
    use super::super::trace::Slice;
    use super::*;

    /// Three runs of tfinit and of a peer that takes ten times as long, with `name` wherever a name fits.
    pub fn example(name: &str) -> Report {
        let runner = |runner: &str, is_tfinit: bool| {
            let sample = |scenario, seconds: f64| {
                let slice = Slice {
                    name: name.into(),
                    kind: name.into(),
                    thread: 1,
                    start: 0.0,
                    duration: seconds / 2.0,
                };
                let trace = Trace {
                    slices: vec![slice],
                    thread_names: [(1, name.into())].into(),
                    ..Trace::default()
                };
                Sample {
                    scenario,
                    seconds: if is_tfinit { seconds } else { seconds * 10.0 },
                    failed: !is_tfinit && scenario == Scenario::Edit,
                    requests: is_tfinit.then_some(7),
                    bytes: is_tfinit.then_some(2_000),
                    disk_bytes: 5_000_000,
                    trace: if is_tfinit { trace } else { Trace::default() },
                }
            };
            let samples = [4.0, 1.0, 2.0]
                .into_iter()
                .flat_map(|seconds| Scenario::ALL.map(|it| sample(it, seconds)));
            RunnerReport::new(runner, samples.collect(), (!is_tfinit).then_some(true))
        };
        Report {
            version: "1.0.0",
            repository: name.into(),
            roots: 2,
            runs: 3,
            machine: name.into(),
            runners: vec![runner("tfinit", true), runner(name, false)],
            notes: vec![name.into()],
            problems: vec![name.into()],
        }
    }

    #[test]
    fn the_median_of_an_even_count_lies_between() {
        let samples = vec![9.0, 1.0, 2.0, 4.0];
        assert_eq!(
            Spread::of(samples.clone()),
            Some(Spread {
                median: 3.0,
                min: 1.0,
                max: 9.0,
                samples
            })
        );
        assert_eq!(Spread::of([]), None);
    }

    #[test]
    fn figures_come_from_the_median_run() {
        let report = example("x");
        assert_eq!(report.tfinit()[0].trace.slices[0].duration, 1.0);
        let json = serde_json::to_value(&report).unwrap();
        let expected = serde_json::json!({
            "scenario": "no-op", "failed": false, "requests": 7, "bytes": 2000, "disk_bytes": 5_000_000,
            "seconds": {"median": 2.0, "min": 1.0, "max": 4.0, "samples": [4.0, 1.0, 2.0]},
            "task_seconds": {"x": 1.0},
        });
        assert_eq!(json["runners"][0]["scenarios"][2], expected);
        assert!(json["runners"][1]["scenarios"][2]["requests"].is_null());
    }
}
