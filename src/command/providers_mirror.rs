//! `tfinit providers mirror`: authenticated zips in the packed layout, with the indexes of a network mirror.

use std::sync::Mutex;

use futures_util::future::join_all;

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reporting::{Output, run_part_of_init};
use crate::apply::mirror_index::{self, ListedHashes};
use crate::apply::{self, Change};
use crate::model::diagnostic::Result;
use crate::model::sync::lock;
use crate::plan::modules::ModuleRequest;
use crate::plan::providers::{MirrorRequest, ProviderError};
use crate::plan::{Planner, Problems};
use crate::query::providers::{MirrorZip, Mirrored};
use crate::query::{Context, QueryError};
use crate::workspace::{Attempt, RootCommand, RootJob};

pub fn run(
    invocation: &Invocation,
    request: RunRequest,
    mut mirror: MirrorRequest,
    output: &Output,
) -> Result<Exit> {
    let workspace = invocation.workspace(request)?;
    // init needs the project file's platforms for a new lock entry, and may have no source but this mirror.
    mirror.platforms = workspace.settings.project.platforms_with(mirror.platforms);
    let command = Mirror {
        modules: ModuleRequest::for_their_providers(workspace.selection.is_recursive),
        request: mirror,
        listed: Mutex::default(),
    };
    run_part_of_init(invocation, &workspace, command, output)
}

struct Mirror {
    modules: ModuleRequest,
    request: MirrorRequest,
    listed: Mutex<ListedHashes>,
}

impl RootCommand for Mirror {
    type Output = ();

    async fn attempt(&self, job: &RootJob, mut planner: Planner, (): &mut ()) -> Attempt {
        planner.plan_modules(&self.modules).await;
        let zips = planner.plan_mirror(&self.request).await;
        let mut plan = planner.finish();
        let Some(mut applied) = apply::confirm_only(&job.cx, &plan).await else {
            return Attempt::Again;
        };
        let fetches = zips
            .into_iter()
            .map(|zip| fetch(&job.cx, zip, &self.listed));
        let (changes, problems) = Problems::partition(join_all(fetches).await);
        applied.changes.extend(changes.into_iter().flatten());
        plan.problems.append(problems);
        Attempt::of(plan, Some(applied))
    }

    async fn finish(&self, cx: &Context) -> Result<(), QueryError> {
        let listed = std::mem::take(&mut *lock(&self.listed));
        mirror_index::write_all(cx, &self.request.folder, &listed).await
    }
}

async fn fetch(
    cx: &Context,
    zip: MirrorZip,
    listed: &Mutex<ListedHashes>,
) -> Result<Option<Change>, Problems> {
    let target = zip.target.clone();
    let path = zip.path.clone();
    let problems = match cx.ask(zip).await {
        Ok(Some(Mirrored {
            was_downloaded,
            hashes,
        })) => {
            lock(listed).extend(hashes.map(|hashes| (path, hashes)));
            return Ok(was_downloaded.then_some(Change::Mirrored(target)));
        }
        Ok(None) => Problems::from(ProviderError::Unavailable {
            platform: target.platform.clone(),
            sources: target.address.host.to_string(),
        }),
        Err(error) => Problems::from(error),
    };
    Err(problems.about(&target))
}
