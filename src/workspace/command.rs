//! The contract between a run and the command that it carries out in each root.

use crate::apply::Applied;
use crate::apply::stamp::Unsynced;
use crate::plan::engine::Inquiry;
use crate::plan::modules::Integrity;
use crate::plan::{Planner, RootPlan};
use crate::query::{Context, QueryError};

pub trait RootCommand: Send + Sync + 'static {
    /// What the command gathers from a root. It outlasts an attempt that must be repeated.
    type Output: Default + Send + 'static;

    const INQUIRY: Inquiry = Inquiry::Version;

    fn stamp_use(&self) -> StampUse {
        StampUse::Ignore
    }

    /// Takes `planner` through the stages that the command needs, and then reads or applies the plan.
    fn attempt(
        &self,
        job: &RootJob,
        planner: Planner,
        output: &mut Self::Output,
    ) -> impl Future<Output = Attempt> + Send;

    /// Runs once, after every root.
    fn finish(&self, _cx: &Context) -> impl Future<Output = Result<(), QueryError>> + Send {
        async { Ok(()) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum StampUse {
    /// For a command that installs nothing.
    Ignore,
    /// Every root is planned. A stamp only tells whether installed modules may be damaged.
    ForIntegrity,
    /// A root with a fresh stamp is skipped.
    Trust,
    /// As `Trust`, and a stamp whose files were only touched gets their new times.
    TrustAndRenew,
}

pub struct RootJob {
    /// Of the root's own task.
    pub cx: Context,
    pub integrity: Integrity,
    /// From the root's last stamp, for its next one.
    pub unsynced: Unsynced,
}

pub enum Attempt {
    /// The root is no longer as it was read.
    Again,
    Ended(Box<RootPlan>, Applied),
}

impl Attempt {
    /// `applied` is `None` for a plan that was found to be out of date.
    pub fn of(plan: RootPlan, applied: Option<Applied>) -> Self {
        match applied {
            Some(applied) => Self::Ended(Box::new(plan), applied),
            None => Self::Again,
        }
    }
}
