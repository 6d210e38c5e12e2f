//! The versions that a git repository offers as tags.

use std::sync::Arc;

use super::git::{CloneSettings, ListRefs};
use crate::model::task_kind::Kind;
use crate::model::version_tags::VersionTags;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means};
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::source::git::{GitSource, RefsQuery, Remote};

pub async fn version_tags(
    cx: &Context,
    source: &GitSource,
    settings: &CloneSettings,
) -> Result<Arc<VersionTags>, QueryError> {
    cx.ask(ListVersionTags(settings.remote(source)?)).await
}

#[derive(Hash)]
struct ListVersionTags(Remote);

impl Query<Means> for ListVersionTags {
    type Answer = Arc<VersionTags>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Select;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("tags of {}", self.0)
    }

    async fn run(&self, cx: &Context) -> Result<Self::Answer, QueryError> {
        let list = ListRefs {
            remote: self.0.clone(),
            query: RefsQuery::Named,
        };
        Ok(Arc::new(VersionTags::new(cx.ask(list).await?.tags())))
    }
}
