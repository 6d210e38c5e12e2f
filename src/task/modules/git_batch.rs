//! Fetches together the commits of one remote that are wanted at about the same time.
//!
//! Starting git's HTTPS helper costs more than most fetches, and versions of one module share most of their files.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::git::{git, label, pin};
use super::pinned::{self, Claim, Claimed};
use crate::model::diagnostic::Result;
use crate::model::digest::Digest;
use crate::model::redact;
use crate::scheduler::{Pool, Task};
use crate::source::git::{Git, Objects, Remote, Revision};
use crate::source::retry::RetryPolicy;
use crate::store::package::Package;
use crate::task::{Context, Runtime, kind};

/// About one round trip, in which the other roots' wishes arrive.
const LINGER: Duration = Duration::from_millis(40);
/// Each member holds a lock file open.
const MOST_MEMBERS: usize = 4;

/// For each remote, every batch so far. Only the last may still be open.
#[derive(Default)]
pub struct GitBatches(Mutex<HashMap<Digest, Vec<Members>>>);

#[derive(Default)]
struct Members {
    revisions: Vec<Revision>,
    is_closed: bool,
}

#[derive(Serialize)]
pub(super) struct Batch {
    remote: Remote,
    number: usize,
    #[serde(skip)]
    opened: Instant,
}

impl GitBatches {
    fn lock(&self) -> MutexGuard<'_, HashMap<Digest, Vec<Members>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The batch that will fetch `revision`, and its place among that batch's results.
    pub(super) fn join(&self, remote: &Remote, revision: Revision) -> (Batch, usize) {
        let mut remotes = self.lock();
        let batches = remotes.entry(Digest::of_value(remote)).or_default();
        if batches
            .last()
            .is_none_or(|last| last.is_closed || last.revisions.len() >= MOST_MEMBERS)
        {
            batches.push(Members::default());
        }
        let number = batches.len() - 1;
        batches[number].revisions.push(revision);
        (
            Batch {
                remote: remote.clone(),
                number,
                opened: Instant::now(),
            },
            batches[number].revisions.len() - 1,
        )
    }

    fn close(&self, batch: &Batch) -> Vec<Revision> {
        let mut remotes = self.lock();
        let members =
            &mut remotes.entry(Digest::of_value(&batch.remote)).or_default()[batch.number];
        members.is_closed = true;
        std::mem::take(&mut members.revisions)
    }
}

impl Task<Arc<Runtime>> for Batch {
    /// One member's failure is not another's.
    type Output = Arc<[Result<Arc<Package>>]>;
    const KIND: &'static str = kind::DOWNLOAD;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        redact::clean(&format!("commits of {}", self.remote.url))
    }

    async fn run(self, cx: Context) -> Result<Self::Output> {
        std::thread::sleep(LINGER.saturating_sub(self.opened.elapsed()));
        let mut members: Vec<_> = cx.git_batches.close(&self).into_iter().zip(0..).collect();
        // Every process takes its locks in this order, so none can wait for another that waits for it.
        members.sort();
        let (mut results, mut ours) = (Vec::new(), Vec::new());
        for (revision, place) in members {
            match pinned::claim(
                &cx,
                pin(&self.remote, &revision),
                &label(&self.remote, &revision),
            ) {
                Ok(Claimed::Ours(claim)) => ours.push(Member {
                    place,
                    revision,
                    claim,
                }),
                Ok(Claimed::Found(package)) => results.push((place, Ok(package))),
                Err(error) => results.push((place, Err(error))),
            }
        }
        results.extend(fetch(&cx, &self.remote, ours));
        results.sort_by_key(|(place, _)| *place);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

struct Member {
    place: usize,
    revision: Revision,
    claim: Claim,
}

/// Tries the cheapest way first: all commits at once, then each alone, then the whole history.
fn fetch(
    cx: &Context,
    remote: &Remote,
    members: Vec<Member>,
) -> Vec<(usize, Result<Arc<Package>>)> {
    let (git, hasty) = (
        git(cx),
        Git {
            patience: RetryPolicy {
                retries: 0,
                ..cx.patience
            },
            ..git(cx)
        },
    );
    let (commits, mut searched): (Vec<_>, Vec<_>) = members
        .into_iter()
        .partition(|member| matches!(member.revision, Revision::Commit(_)));
    let mut results = Vec::new();
    let mut finish = |members: Vec<Member>, objects: Result<Objects<'_>>, is_history: bool| {
        for Member {
            place,
            revision,
            claim,
        } in members
        {
            let package = objects.as_ref().map_err(Clone::clone).and_then(|objects| {
                let commit = if is_history {
                    objects.find(&revision)?
                } else {
                    revision.text().to_owned()
                };
                claim.fulfil(cx, |builder, _| objects.check_out(&commit, builder))
            });
            results.push((place, package));
        }
    };
    let mut groups = if commits.is_empty() {
        Vec::new()
    } else {
        vec![commits]
    };
    while let Some(group) = groups.pop() {
        let ids: Vec<_> = group.iter().map(|member| member.revision.text()).collect();
        // Some servers answer one unknown commit with a 500, so a group is not retried but split.
        let is_alone = group.len() == 1;
        match if is_alone { &git } else { &hasty }
            .fetch_commits(remote, &ids)
            .transpose()
        {
            None | Some(Err(_)) if !is_alone => {
                groups.extend(group.into_iter().map(|member| vec![member]))
            }
            Some(objects) => finish(group, objects, false),
            None => searched.extend(group),
        }
    }
    if !searched.is_empty() {
        let history = git.fetch_history(
            remote,
            &searched
                .iter()
                .map(|member| &member.revision)
                .collect::<Vec<_>>(),
        );
        finish(searched, history, true);
    }
    results
}
