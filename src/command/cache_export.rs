//! `tfinit cache export`: one file that takes packages to a machine without a network.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reporting::{Output, run_reported};
use crate::apply::Applied;
use crate::format::export_index::{ExportIndex, Part, PartKind};
use crate::model::diagnostic::Result;
use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::model::provider::Platform;
use crate::model::sync::lock;
use crate::model::task_kind::Kind;
use crate::plan::Planner;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::query::{Context, QueryError};
use crate::report::archive::{ArchiveReport, Direction};
use crate::report::json::speaker_of;
use crate::report::{RunKind, print_message};
use crate::scheduler::Pool;
use crate::source::export_archive::{self, Fingerprint};
use crate::store::Scratch;
use crate::store::package::Package;

use crate::workspace::{Attempt, RootCommand, RootJob};

pub struct Options {
    pub file: PathBuf,
    /// The project file's are added to these.
    pub platforms: Vec<Platform>,
}

/// No file is written unless it has all that every root needs.
pub fn run(
    invocation: &Invocation,
    mut request: RunRequest,
    options: Options,
    output: &Output,
) -> Result<Exit> {
    export_archive::check_target(&options.file)?;
    request.options.stores_all_platforms = true;
    let workspace = invocation.workspace(request)?;
    let platforms = workspace.settings.project.platforms_with(options.platforms);

    let gathered = Arc::<Mutex<Gathered>>::default();
    let command = Export {
        file: options.file.clone(),
        platforms,
        gathered: gathered.clone(),
    };
    let run = run_reported(invocation, &workspace, command, output, RunKind::Export)?;
    let gathered = lock(&gathered);
    match gathered.written {
        Some(fingerprint) => {
            let report = ArchiveReport {
                direction: Direction::Export,
                file: &options.file,
                index: &gathered.index,
                fingerprint,
            };
            let speaker = speaker_of(&run.roots, workspace.settings.engines.default_flavor());
            report.print(output.is_json.then_some(speaker))?;
        }
        None if output.is_json => {}
        None => print_message(
            "No archive was written. Mend the roots that failed, or leave them out with -exclude.\n",
        ),
    }
    Ok(Exit::from_success(
        gathered.written.is_some() && Exit::of_run(&run) == Exit::Success,
    ))
}

struct Export {
    file: PathBuf,
    platforms: Vec<Platform>,
    gathered: Arc<Mutex<Gathered>>,
}

#[derive(Default)]
struct Gathered {
    index: ExportIndex,
    packages: BTreeMap<(PartKind, Digest), Arc<Package>>,
    has_failed: bool,
    written: Option<Fingerprint>,
}

impl RootCommand for Export {
    type Output = ();

    async fn attempt(&self, _: &RootJob, mut planner: Planner, (): &mut ()) -> Attempt {
        // The other machine starts from a fresh checkout, and a lock's entries are what names packages there.
        let request = ModuleRequest {
            creates_lock: true,
            ignores_installed: true,
            ..ModuleRequest::new(ModulePolicy::Install)
        };
        planner.plan_modules(&request).await;
        let (modules, providers) = planner.plan_export(&self.platforms).await;
        let plan = planner.finish();

        let mut gathered = lock(&self.gathered);
        gathered.has_failed |= !plan.problems.is_empty();
        for (module, package) in modules {
            gathered.index.modules.insert(module);
            gathered
                .packages
                .insert((PartKind::Module, package.id), package);
        }
        for (provider, package) in providers {
            gathered.index.providers.insert(provider);
            gathered
                .packages
                .insert((PartKind::Provider, package.id), package);
        }
        Attempt::of(plan, Some(Applied::default()))
    }

    async fn finish(&self, cx: &Context) -> Result<(), QueryError> {
        let mut gathered = std::mem::take(&mut *lock(&self.gathered));
        if gathered.has_failed {
            return Ok(());
        }
        let mut packing = Vec::new();
        for ((kind, id), package) in std::mem::take(&mut gathered.packages) {
            let label = format!("package {id:.12} into the archive");
            packing.push(
                cx.spawn(Kind::Copy, label, Pool::Bulk, move |cx| async move {
                    pack(&cx, kind, &package)
                }),
            );
        }
        let mut files = Vec::new();
        for packed in join_all(packing).await {
            let (part, file) = packed??;
            gathered.index.parts.push(part);
            files.push(file);
        }
        cx.move_to(Pool::Io).await;
        gathered.written = Some(export_archive::write(&self.file, &gathered.index, &files)?);
        *lock(&self.gathered) = gathered;
        Ok(())
    }
}

fn pack(cx: &Context, kind: PartKind, package: &Package) -> Result<(Part, Scratch), FileError> {
    let file = cx.means().cache.scratch()?;
    let part = Part {
        package: package.id,
        kind,
        bytes: export_archive::pack(package, file.path())?,
    };
    Ok((part, file))
}
