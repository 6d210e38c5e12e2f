//! Takes each runner through the scenarios, and checks that all arrive at the same results.

use std::io;

use super::fingerprint::Fingerprint;
use super::options::Options;
use super::peer::Peer;
use super::progress::progress;
use super::report::{Report, RunnerReport, Sample, Scenario};
use super::scratch::{Scratch, make_empty};
use super::subject::Subject;
use super::trace::Trace;
use super::{disk, machine, units};

#[derive(Clone, Copy)]
enum Runner<'a> {
    /// With the engine whose behaviour it reproduces.
    Tfinit(Option<&'a Peer>),
    Peer(&'a Peer),
}

impl<'a> Runner<'a> {
    fn name(self) -> &'a str {
        match self {
            Runner::Tfinit(_) => "tfinit",
            Runner::Peer(peer) => &peer.name,
        }
    }
}

/// One runner's way through all scenarios.
#[derive(Default)]
struct Pass {
    samples: Vec<Sample>,
    /// One for each scenario, if asked for.
    fingerprints: Vec<Fingerprint>,
}

struct Bench<'a> {
    subject: &'a Subject<'a>,
    scratch: &'a Scratch,
    jobs: usize,
    problems: Vec<String>,
}

pub fn all(
    options: &Options,
    subject: &Subject<'_>,
    scratch: &Scratch,
    peers: &[Peer],
) -> io::Result<Report> {
    let mut bench = Bench {
        subject,
        scratch,
        jobs: options.jobs,
        problems: Vec::new(),
    };
    let mut runners = vec![Runner::Tfinit(peers.first())];
    runners.extend(peers.iter().map(Runner::Peer));
    let mut totals: Vec<Pass> = runners.iter().map(|_| Pass::default()).collect();
    // Runners take turns, so that a slow spell of the machine hits them all.
    for run in 1..=options.runs {
        for (runner, total) in runners.iter().zip(&mut totals) {
            progress(format_args!(
                "Run {run} of {}: {}",
                options.runs,
                runner.name()
            ));
            let pass = bench.pass(*runner, run == 1 && !peers.is_empty())?;
            total.samples.extend(pass.samples);
            total.fingerprints.extend(pass.fingerprints);
        }
    }

    let mut verdicts = vec![None];
    for (index, (peer, theirs)) in peers.iter().zip(&totals[1..]).enumerate() {
        let ours = if index == 0 {
            &totals[0]
        } else {
            // Default hosts and lock file headers differ by engine, so the timed runs are no reference here.
            progress(format_args!(
                "For comparison only: tfinit in place of {}",
                peer.name
            ));
            &bench.pass(Runner::Tfinit(Some(peer)), true)?
        };
        verdicts.push(Some(bench.compare(peer, ours, theirs)));
    }

    let reports = runners.iter().zip(totals).zip(verdicts);
    Ok(Report {
        version: env!("CARGO_PKG_VERSION"),
        repository: subject.description.clone(),
        roots: subject.roots.len(),
        runs: options.runs,
        machine: machine::describe(scratch.path()),
        runners: reports
            .map(|((runner, total), same)| RunnerReport::new(runner.name(), total.samples, same))
            .collect(),
        notes: notes(subject, peers, options.jobs),
        problems: bench.problems,
    })
}

fn notes(subject: &Subject<'_>, peers: &[Peer], jobs: usize) -> Vec<String> {
    let mut notes = Vec::from(subject.caveats().map(String::from));
    notes.push(
        "Every run has -backend=false, and tfinit's times include writing its trace.".to_owned(),
    );
    notes.push(
        "Disk use is .terraform folders plus the cache. Hard links count once, reflinks in full."
            .to_owned(),
    );
    if let Some(first) = peers.first() {
        notes.push(format!(
            "tfinit was timed in place of {}, and compared with each peer in its place.",
            first.name
        ));
        notes.push(format!(
            "A peer runs init in every root, {jobs} at a time, with a plugin cache of its own."
        ));
        notes.push(
            "Terraform's plugin cache is unsafe while it fills, so a root that adds to it runs alone.".to_owned(),
        );
    }
    if subject.launcher.is_sparse {
        notes.push(
            "tfinit ran with -sparse. Its modules must have their configuration files, and no file that a peer's lack.".to_owned(),
        );
    }
    if let Ok(link) = std::env::var("TFINIT_LINK") {
        notes.push(format!("TFINIT_LINK was set to {link}."));
    }
    notes
}

impl Bench<'_> {
    fn pass(&mut self, runner: Runner<'_>, with_fingerprints: bool) -> io::Result<Pass> {
        let mut pass = Pass::default();
        make_empty(&self.scratch.cache())?;
        for scenario in Scenario::ALL {
            match scenario {
                Scenario::Cold | Scenario::Warm => self.subject.check_out()?,
                Scenario::NoOp => {}
                Scenario::Edit => self.subject.edit()?,
            }
            pass.samples.push(self.sample(runner, scenario)?);
            if with_fingerprints {
                pass.fingerprints.push(Fingerprint::of(
                    &self.subject.launcher.dir,
                    &self.subject.roots,
                    self.subject.launcher.is_sparse,
                )?);
            }
        }
        Ok(pass)
    }

    fn sample(&mut self, runner: Runner<'_>, scenario: Scenario) -> io::Result<Sample> {
        let Subject {
            launcher, roots, ..
        } = self.subject;
        let registry = self.subject.registry();
        if let Some(registry) = registry {
            registry.clear_requests();
        }
        let run = match runner {
            Runner::Tfinit(engine) => launcher.run_tfinit(engine)?,
            Runner::Peer(peer) => launcher.run_peer(peer, roots, self.jobs)?,
        };
        let seconds = run.elapsed.as_secs_f64();
        progress(format_args!(
            "  {:<5} {:>9}",
            scenario.name(),
            units::duration(seconds)
        ));
        if let Some(failure) = &run.failure {
            let problem = format!(
                "{} failed in the {} run ({})",
                runner.name(),
                scenario.name(),
                failure.summary
            );
            if !self.problems.contains(&problem) {
                progress(format_args!("{problem}\nhint: {}", failure.hint));
                self.problems.push(problem);
            }
        }
        let trace = match runner {
            Runner::Tfinit(_) => Trace::read(&self.scratch.trace()).unwrap_or_else(|error| {
                progress(format_args!("warning: no task times: {error}"));
                Trace::default()
            }),
            Runner::Peer(_) => Trace::default(),
        };
        Ok(Sample {
            scenario,
            seconds,
            failed: run.failure.is_some(),
            requests: registry
                .map(|registry| registry.requests().len() as u64)
                .or(trace.requests),
            bytes: registry
                .map(|registry| registry.bytes_sent())
                .or(trace.bytes),
            disk_bytes: disk::installed_bytes(&self.scratch.checkout(), &self.scratch.cache())?,
            trace,
        })
    }

    /// Reports only the first scenario that differs, since the later ones build on it.
    fn compare(&mut self, peer: &Peer, ours: &Pass, theirs: &Pass) -> bool {
        let pairs = ours.fingerprints.iter().zip(&theirs.fingerprints);
        for (scenario, (ours, theirs)) in Scenario::ALL.iter().zip(pairs) {
            let paths = ours.differences(theirs);
            if !paths.is_empty() {
                let count = paths.len();
                let examples = paths[..count.min(3)].join(", ");
                let peer = &peer.name;
                let scenario = scenario.name();
                self.problems.push(format!(
                    "{peer} and tfinit differ after the {scenario} run ({count} in all): {examples}"
                ));
                return false;
            }
        }
        true
    }
}
