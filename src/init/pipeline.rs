//! One root from its first file to its stamp.

use std::sync::Arc;

use futures_util::future::join_all;

use super::discovery::Candidate;
use super::stamp::{Stamp, Unsynced, Verdict};
use super::{dependencies, providers_and_backend};
use crate::format::lock_file;
use crate::model::diagnostic::Result;
use crate::model::limits;
use crate::scheduler::Pool;
use crate::store::disk;
use crate::task::event::{Contents, Event, RootReport, Status};
use crate::task::modules::walk::{self, Mode, Request, Torn};
use crate::task::modules::{from_module, write_manifest};
use crate::task::providers::lock_platforms::{self, LockRequest};
use crate::task::providers::{mirror, prefetch, resolve, select};
use crate::task::root::{OVERTAKEN, Root, overtaken};
use crate::task::settings::Goal;
use crate::task::{Context, Handle, kind, write_lock};

/// Each retry follows another run's progress, so this is reached only by a crowd.
const MOST_ATTEMPTS: u32 = 32;

pub fn spawn(cx: &Context, candidate: &Candidate) -> Handle<()> {
    let (name, path, verdict) = (
        candidate.name.clone(),
        candidate.path.clone(),
        candidate.verdict.clone(),
    );
    let root = Root::new(name, path, 0);
    cx.step(kind::ROOT, root.label("."), Pool::Cpu, |cx| async move {
        let report = run(&cx, root, verdict).await;
        if report.status == Status::Failed {
            cx.failed();
        }
        cx.emit(Event::RootEnded(Arc::new(report)));
        Ok(())
    })
}

async fn run(cx: &Context, mut root: Arc<Root>, verdict: Verdict) -> RootReport {
    let (reason, torn, unsynced) = match verdict {
        Verdict::Fresh(_) => (String::new(), Torn::None, Unsynced::default()),
        Verdict::Stale {
            reason,
            torn,
            unsynced,
        } => (reason, torn, unsynced),
        Verdict::Edited {
            stamp,
            folders,
            reason,
        } => {
            if only_reads_differently(cx, &root, Stamp::clone(&stamp), &folders).await {
                cx.answered_from_cache();
                cx.because(reason);
                return RootReport {
                    diagnostics: stamp.warnings().to_vec(),
                    ..RootReport::new(&root.name, Status::Unchanged)
                };
            }
            root = Root::new(root.name.clone(), root.path.clone(), 0);
            (reason, Torn::None, stamp.unsynced())
        }
    };
    cx.because(reason);
    let mut base = None;
    let outcome = loop {
        match attempt(cx, &root, &mut base, torn.clone(), unsynced.clone()).await {
            Err(error) if error.summary == OVERTAKEN && root.attempt < MOST_ATTEMPTS => {
                let changes = std::mem::take(&mut root.ledger().changes);
                root = Root::new(root.name.clone(), root.path.clone(), root.attempt + 1);
                root.ledger().changes = changes;
            }
            outcome => break outcome,
        }
    };
    let mut ledger = std::mem::take(&mut *root.ledger());
    let status = match &outcome {
        Err(_) => Status::Failed,
        Ok(None) => Status::Empty,
        Ok(Some(_)) if ledger.changes.is_empty() => Status::Unchanged,
        Ok(Some(_)) => Status::Done,
    };
    let contents = outcome.unwrap_or_else(|error| {
        ledger.diagnostics.push(error);
        None
    });
    ledger.diagnostics.append(&mut ledger.news);
    ledger.diagnostics.sort();
    ledger.diagnostics.dedup();
    RootReport {
        changes: ledger.changes,
        diagnostics: ledger.diagnostics,
        contents: contents.unwrap_or_default(),
        ..RootReport::new(&root.name, status)
    }
}

/// The early cut-off: if edited folders still have their summaries, nothing behind the parse runs.
async fn only_reads_differently(
    cx: &Context,
    root: &Root,
    mut stamp: Stamp,
    folders: &[usize],
) -> bool {
    let parsed = join_all(
        folders
            .iter()
            .map(|&folder| root.parse(cx, stamp.dir(folder))),
    )
    .await;
    let is_same = folders
        .iter()
        .zip(parsed)
        .all(|(&folder, parsed)| parsed.is_ok_and(|parsed| stamp.absorb(folder, &parsed)));
    if is_same && let Ok(_lock) = root.lock(cx).await {
        stamp.write(root, &cx.settings);
    }
    is_same
}

/// `None` for a folder without configuration. `base` is set once `-from-module` has copied.
async fn attempt(
    cx: &Context,
    root: &Arc<Root>,
    base: &mut Option<String>,
    torn: Torn,
    unsynced: Unsynced,
) -> Result<Option<Contents>> {
    let (settings, options) = (&cx.settings, &cx.settings.options);
    if let Some(source) = options.from_module.as_ref().filter(|_| base.is_none()) {
        *base = Some(from_module::copy(cx, root, source).await?);
    }
    if matches!(options.goal, Goal::ListDependencies) {
        return Ok(Some(Contents {
            dependencies: dependencies::list(cx, root).await?,
            ..Contents::default()
        }));
    }
    if settings.writes_data_dir() {
        Stamp::remove(root, settings)?;
        cx.cache
            .sweep(&root.on_disk(&settings.in_data_dir("modules")));
    }
    let (parsed, lock) = (root.parse(cx, ".").await?, write_lock::read(cx, root));
    if let (Goal::Init, Ok(lock)) = (&options.goal, &lock)
        && !parsed.module.has_errors()
        && !parsed.module.files.is_empty()
    {
        prefetch::start(cx, root, &parsed.module, &lock.entries);
    }
    let mode = match options.goal {
        Goal::Init | Goal::GetModules if !options.shape.skips_modules => Mode::Install,
        Goal::Describe => Mode::Preview,
        Goal::Lock { .. } | Goal::Mirror { .. } if options.is_recursive => Mode::Preview,
        _ => Mode::UseInstalled,
    };
    let manifest = root.snapshot(&walk::manifest_path(cx), limits::CONFIG_FILE)?;
    let request = Request {
        mode,
        torn,
        base: base.clone().unwrap_or_else(|| ".".to_owned()),
    };
    let mut tree = match walk::plan(cx, root, &parsed, &manifest, request).await {
        Ok(Some(tree)) => tree,
        Ok(None) => return Ok(None),
        // Folders come and go while another run swaps its modules in.
        Err(_) if write_manifest::was_overtaken(cx, root, &manifest).await => {
            return Err(overtaken());
        }
        Err(error) => return Err(error),
    };
    if mode == Mode::Install {
        write_manifest::write(cx, root, &mut tree.plan, manifest).await?;
    }
    let needs = &tree.plan.needs;
    match &options.goal {
        Goal::GetModules | Goal::ListRoots | Goal::ListDependencies => {}
        Goal::Init => {
            providers_and_backend::run(cx, root, &tree, &lock?).await?;
            let _lock = root.lock(cx).await?;
            disk::remove_unfinished(&root.on_disk(lock_file::NAME))?;
            if !root.ledger().is_volatile {
                Stamp::of(root, settings, unsynced).write(root, settings);
            }
        }
        Goal::Lock {
            platforms,
            providers,
            origin,
        } => {
            let lock = lock?;
            let new = lock_platforms::lock(
                cx,
                root,
                needs,
                &lock.entries,
                LockRequest {
                    platforms,
                    providers,
                    origin,
                },
            )
            .await?;
            write_lock::write(cx, root, &lock, &new).await?;
        }
        Goal::Mirror {
            platforms,
            folder,
            obeys_lock_file,
        } => {
            let entries = if *obeys_lock_file {
                lock?.entries
            } else {
                Arc::default()
            };
            mirror::fill(cx, root, needs, &entries, platforms, folder).await?;
        }
        Goal::Describe => {
            let entries = &lock?.entries;
            let versions = needs.iter().map(|(address, need)| async move {
                let version = select::version_for(
                    cx,
                    root,
                    address,
                    need,
                    resolve::locked_version(cx, root, entries, address),
                )
                .await;
                version
                    .map(|version| (address.clone(), version))
                    .map_err(|error| need.locate(address, error))
            });
            let providers = root.gather(join_all(versions).await)?;
            return Ok(Some(Contents {
                modules: tree.plan.uses,
                providers,
                ..Contents::default()
            }));
        }
    }
    Ok(Some(Contents::default()))
}
