//! Keeps other runs from changing a root.

use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::plan::Root;
use crate::query::Context;
use crate::scheduler::Pool;
use crate::store::lock::FileLock;

/// The holder must not await a task, so that few locks are held at once and none waits for another.
pub(super) async fn take(cx: &Context, root: &Root) -> Result<FileLock, FileError> {
    let mut can_lock_folder = false;
    if let Some(folder) = FileLock::open_existing(&root.path) {
        match folder.try_exclusive() {
            Ok(true) => return Ok(folder),
            Ok(false) => can_lock_folder = true,
            Err(_) => {}
        }
    }
    // The folder is closed meanwhile, as any number of roots may be in line for a thread.
    cx.move_to(Pool::Io).await;
    let cache = &cx.means().cache;
    let subject = format!("another run in {}", root.label("."));
    match FileLock::open_existing(&root.path).filter(|_| can_lock_folder) {
        Some(folder) => folder.exclusive(&subject, cache.waiting),
        // Windows and NFS cannot lock a folder.
        None => cache.lock(
            Digest::of(root.path.as_os_str().as_encoded_bytes()),
            &subject,
        ),
    }
}
