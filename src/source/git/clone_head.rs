//! Which commit the engine's clone of a module is at. It is read without git, which would obey the clone's settings.

use std::path::Path;

use crate::model::{limits, slash_path};
use crate::store::disk;

/// `None` if `folder` is no clone. The text is no commit id if the clone keeps its refs in another way.
pub fn head_of_clone(folder: &Path) -> Option<String> {
    let read = |name: &str| {
        let (bytes, _) = disk::read(&folder.join(".git").join(name), limits::REPLY).ok()??;
        Some(String::from_utf8_lossy(&bytes).trim().to_owned())
    };
    let head = read("HEAD")?;
    let branch = head.strip_prefix("ref: ");
    let branch = branch.filter(|name| !slash_path::escapes(&slash_path::clean(name)));
    let commit = branch.and_then(|branch| {
        read(branch).or_else(|| {
            let packed = read("packed-refs")?;
            let mut refs = packed.lines().filter_map(|line| line.split_once(' '));
            let (commit, _) = refs.find(|(_, name)| *name == branch)?;
            Some(commit.to_owned())
        })
    });
    Some(commit.unwrap_or(head))
}
