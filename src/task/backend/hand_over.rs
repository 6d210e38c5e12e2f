//! Runs the engine's own `init` in a root whose modules, providers and lock file are already in place.

use std::process::Stdio;
use std::sync::Arc;

use crate::format::lock_file;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;
use crate::scheduler::Pool;
use crate::store::disk::{self, Access, Durability};
use crate::task::event::{Change, Event};
use crate::task::root::{Root, Snapshot};
use crate::task::{Context, kind};

/// If the engine fails, the lock file goes back to `earlier_lock`, as after any failure.
pub async fn run(
    cx: &Context,
    root: &Arc<Root>,
    purpose: &'static str,
    earlier_lock: Snapshot,
) -> Result<()> {
    let root = root.clone();
    let label = format!("{}, by the engine", root.label("."));
    let work = move |cx: Context| async move {
        cx.because(format!("only the engine can {purpose}"));
        root.ledger().is_volatile = true;
        let _lock = root.lock(&cx).await?;
        let outcome = engine_init(&cx, &root, purpose);
        match (&outcome, earlier_lock.bytes()) {
            (Ok(()), _) => root.changed(Change::Other(format!("Had the engine {purpose}"))),
            (Err(_), None) => disk::remove(&root.on_disk(lock_file::NAME))?,
            (Err(_), Some(bytes))
                if std::fs::read(root.on_disk(lock_file::NAME)).is_ok_and(|now| now == bytes) => {}
            (Err(_), Some(bytes)) => {
                root.write(lock_file::NAME, bytes, Access::Everyone, Durability::Synced)?
            }
        }
        outcome
    };
    cx.step(kind::BACKEND, label, Pool::Io, work).await
}

fn engine_init(cx: &Context, root: &Root, purpose: &str) -> Result<()> {
    let (settings, options) = (&cx.settings, &cx.settings.options);
    cx.patience.require_network("the backend")?;
    let binary = settings.engine.require_binary(purpose)?;
    let mut command = binary.quiet_command(&settings.environment);
    command
        .args(["init", "-get=false", "-no-color"])
        .args(&options.engine_flags)
        .current_dir(&root.path);
    // Never stopped by tfinit, not even by its death: a migration must not be cut off halfway.
    let (status, said) = if options.forbids_input {
        let _slot = cx.child_slots.take("the engine's init", 4);
        let output = command
            .arg("-input=false")
            .stdin(Stdio::null())
            .output()
            .context("run", &binary.path)?;
        (
            output.status,
            format!(
                " It said:\n{}",
                String::from_utf8_lossy(&output.stderr).trim()
            ),
        )
    } else {
        let _alone = cx.children.take_terminal(purpose);
        cx.emit(Event::Prompting(Some(format!(
            "{}: handing over to the engine, to {purpose}",
            root.label(".")
        ))));
        let status = command.stdout(std::io::stderr()).status();
        cx.emit(Event::Prompting(None));
        (status.context("run", &binary.path)?, String::new())
    };
    if status.success() {
        return Ok(());
    }
    Err(Diagnostic::error(
        "The engine's init failed",
        format!("It was run to {purpose}.{said}"),
    )
    .hint("follow the engine's message; to migrate state without being asked, add -force-copy"))
}
