//! `tfinit cache export` and `tfinit cache import`: one file that takes packages to a machine without a network.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use serde_json::json;

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reporting::{Output, Subject, run_reported};
use crate::apply::Applied;
use crate::format::export_index::{ExportIndex, Part, PartKind};
use crate::model::diagnostic::Result;
use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::model::provider::Platform;
use crate::model::redact;
use crate::model::sync::lock;
use crate::model::task_kind::Kind;
use crate::plan::Planner;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::query::{Context, QueryError, imported};
use crate::report::{counted, print_data, print_message};
use crate::scheduler::Pool;
use crate::source::export_archive::{self, ExportArchiveError, Fingerprint};
use crate::store::Scratch;
use crate::store::package::Package;

use crate::workspace::{Attempt, ProjectFile, RootCommand, RootJob};

pub struct Options {
    pub file: PathBuf,
    /// The project file's are added to these.
    pub platforms: Vec<Platform>,
}

/// No file is written unless it has all that every root needs.
pub fn export(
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
    let run = run_reported(invocation, &workspace, command, output, Subject::PartOfInit)?;
    let gathered = lock(&gathered);
    match gathered.written {
        Some(written) => tell(
            Verb::Export,
            &options.file,
            &gathered.index,
            written,
            output.is_json,
        )?,
        None if output.is_json => {}
        None => print_message(
            "No archive was written. Mend the roots that failed, or leave them out with -exclude.\n",
        ),
    }
    Ok(Exit::from_success(
        gathered.written.is_some() && Exit::of_run(&run) == Exit::Success,
    ))
}

pub fn import(invocation: &Invocation, file: &Path, is_json: bool) -> Result<Exit> {
    let archive = Arc::new(export_archive::verify(file)?);
    let mut request = RunRequest::default();
    request.selection.project_file = ProjectFile::None;
    let workspace = invocation.workspace(request)?;
    if workspace.cache.enter()?.is_some() {
        workspace.cache.leave();
        return Err(ExportArchiveError::NotKept(file.to_owned()).into());
    }
    let (path, shared) = (file.to_owned(), archive.clone());
    workspace.without_roots(|cx| async move { imported::import(&cx, path, &shared).await })?;
    tell(
        Verb::Import,
        file,
        &archive.index,
        archive.fingerprint,
        is_json,
    )?;
    Ok(Exit::Success)
}

#[derive(Clone, Copy)]
enum Verb {
    Export,
    Import,
}

fn tell(
    verb: Verb,
    file: &Path,
    index: &ExportIndex,
    fingerprint: Fingerprint,
    is_json: bool,
) -> Result<()> {
    let count = |kind| index.parts.iter().filter(|part| part.kind == kind).count();
    let (modules, providers) = (count(PartKind::Module), count(PartKind::Provider));
    let mut platforms: Vec<_> = index
        .providers
        .iter()
        .map(|provider| provider.platform.as_str())
        .collect();
    platforms.sort_unstable();
    platforms.dedup();
    let Fingerprint { bytes, sha256 } = fingerprint;
    let (kind, done, way) = match verb {
        Verb::Export => ("export", "Exported", "to"),
        Verb::Import => ("import", "Imported", "from"),
    };
    if is_json {
        let line = json!({
            "type": kind,
            "file": file.to_string_lossy(),
            "modules": modules,
            "providers": providers,
            "platforms": platforms,
            "bytes": bytes,
            "sha256": sha256.to_string(),
        });
        return Ok(print_data(format!("{line}\n"))?);
    }
    let for_platforms = match platforms.is_empty() {
        true => String::new(),
        false => format!(" for {}", platforms.join(", ")),
    };
    print_message(&redact::printable(&format!(
        "{done} {} and {}{for_platforms} {way} {}\n{:.1} MB, with the SHA-256 {sha256}\n",
        counted(modules, "module package"),
        counted(providers, "provider package"),
        file.display(),
        bytes as f64 / 1e6,
    )));
    Ok(())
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
