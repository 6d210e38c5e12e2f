//! How the command has fared in each root.

use std::collections::BTreeMap;
use std::fmt;
use std::process::ExitStatus;

use crate::source::child::Ended;
use crate::workspace::jobs::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Succeeded,
    Failed(ExitStatus),
    OutputLost,
    CannotRun,
    NotInitialised,
    Skipped,
}

impl Verdict {
    pub fn of(outcome: &Outcome) -> Self {
        let is_whole = |ended: &Ended| {
            ended.stdout.is_whole && ended.stderr.as_ref().is_none_or(|stderr| stderr.is_whole)
        };
        match outcome {
            Outcome::Ran(ended) if !ended.status.success() => Self::Failed(ended.status),
            Outcome::Ran(ended) if !is_whole(ended) => Self::OutputLost,
            Outcome::Ran(_) => Self::Succeeded,
            Outcome::CannotRun(_) => Self::CannotRun,
            Outcome::NotInitialised => Self::NotInitialised,
            Outcome::Skipped => Self::Skipped,
        }
    }

    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Succeeded | Self::Skipped)
    }

    /// Its name in JSON.
    pub fn code(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed(_) => "failed",
            Self::OutputLost => "output_lost",
            Self::CannotRun => "cannot_run",
            Self::NotInitialised => "init_failed",
            Self::Skipped => "skipped",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Succeeded => f.write_str("succeeded"),
            Self::Failed(status) => match status.code() {
                Some(code) => write!(f, "exit status {code}"),
                None => write!(f, "ended by {status}"),
            },
            Self::OutputLost => {
                f.write_str("succeeded, but the temporary folder could not hold its output")
            }
            Self::CannotRun => f.write_str("the command could not be started"),
            Self::NotInitialised => f.write_str("init failed"),
            Self::Skipped => f.write_str("not started"),
        }
    }
}

#[derive(Default)]
pub(super) struct Tally {
    pub verdicts: BTreeMap<String, Verdict>,
    pub was_interrupted: bool,
}

impl Tally {
    pub fn count(&self, wanted: Verdict) -> usize {
        self.verdicts
            .values()
            .filter(|verdict| **verdict == wanted)
            .count()
    }

    pub fn failures(&self) -> impl Iterator<Item = (&str, Verdict)> {
        let all = self
            .verdicts
            .iter()
            .map(|(root, verdict)| (root.as_str(), *verdict));
        all.filter(|(_, verdict)| verdict.is_failure())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let succeeded = self.count(Verdict::Succeeded);
        write!(
            f,
            "{succeeded} succeeded, {} failed",
            self.failures().count()
        )?;
        if self.was_interrupted {
            write!(
                f,
                ", {} not started; interrupted",
                self.count(Verdict::Skipped)
            )?;
        }
        Ok(())
    }
}
