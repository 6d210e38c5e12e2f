//! What a root would download, as far as its own repository tells. This is what `cache key` is made of.

use std::collections::{BTreeSet, HashSet};

use crate::config::module::Setting;
use crate::model::diagnostic::Result;
use crate::model::module_source::local_path;
use crate::model::slash_path;
use crate::task::root::Root;
use crate::task::{Context, write_lock};

/// Needs no network. A computed source counts by its call's name, and errors are left for init to report.
pub async fn list(cx: &Context, root: &Root) -> Result<BTreeSet<String>> {
    let locked = write_lock::read(cx, root)
        .map(|lock| lock.entries)
        .unwrap_or_default();
    let mut found: BTreeSet<_> = locked
        .0
        .iter()
        .map(|(address, entry)| format!("{address} locked at {}", entry.version))
        .collect();
    let (mut entered, mut pending) = (HashSet::new(), vec![".".to_owned()]);
    while let Some(dir) = pending.pop() {
        let dir = root.resolve_links(&dir)?;
        let Some(Ok(parsed)) = (if entered.insert(root.on_disk(&dir)) {
            Some(root.parse(cx, &dir).await)
        } else {
            None
        }) else {
            continue;
        };
        found.extend(
            parsed
                .module
                .requirements
                .iter()
                .map(|(address, required)| format!("{address} {}", required.constraints)),
        );
        for (name, call) in &parsed.module.calls {
            let text = |setting: &Option<Setting>| {
                setting.as_ref().map(|setting| {
                    setting
                        .literal
                        .clone()
                        .unwrap_or_else(|| format!("computed in {name}"))
                })
            };
            let (source, version) = (
                text(&call.source).unwrap_or_default(),
                text(&call.version).unwrap_or_default(),
            );
            match local_path(&source) {
                Some(path) => pending.push(slash_path::join(&dir, &path)),
                None => drop(found.insert(format!("{source} {version}"))),
            }
        }
    }
    Ok(found)
}
