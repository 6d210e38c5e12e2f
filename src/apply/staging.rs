//! Copies a root's module packages under hidden names, while its providers are still on their way.
//!
//! It starts only once the whole module tree is known, so the limit on calls bounds what is written.

use std::collections::BTreeMap;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};

use super::error::ApplyError;
use super::{modules, stamp};
use crate::model::task_kind::Kind;
use crate::plan::RootPlan;
use crate::plan::settings::Settings;
use crate::query::Context;
use crate::scheduler::Pool;
use crate::store::{Scratch, placement};

/// Finished copies by module key. One that is not used is removed when it is dropped.
pub(super) type Staged = BTreeMap<String, Scratch>;

#[derive(Default)]
pub struct Staging(Vec<BoxFuture<'static, Result<(String, Scratch), ApplyError>>>);

impl Staging {
    pub(super) fn start(cx: &Context, plan: &RootPlan, settings: &Settings) -> Self {
        let root = &plan.root;
        let placement = settings.flags.placement;
        let mut staging = Self::default();
        for (key, portion) in plan
            .installation
            .iter()
            .flat_map(|installation| &installation.portions)
        {
            let dir = settings.data_dir.module(key);

            if modules::is_updated_in_place(&root.on_disk(&dir), placement) {
                continue;
            }
            if staging.0.is_empty() {
                // Without a stamp, the run after a killed one looks for its copies. A failure shows at the steps.
                let _ = stamp::remove(root, &settings.data_dir);
            }
            let folder = root.on_disk(&settings.data_dir.modules());
            let key = key.clone();
            let portion = portion.clone();
            let copy = cx.spawn(
                Kind::Copy,
                root.label(&dir),
                Pool::Bulk,
                move |cx| async move {
                    let staged = cx.means().cache.staging(&folder)?;
                    placement::place_module(&portion, staged.path(), placement)?;
                    Ok((key, staged))
                },
            );
            staging.0.push(async move { copy.await? }.boxed());
        }
        staging
    }

    /// Waits for every copy, even after one has failed.
    pub(super) async fn finish(self) -> Result<Staged, ApplyError> {
        join_all(self.0).await.into_iter().collect()
    }
}
