//! A host's token and services, found once per run.

use std::sync::Arc;

use serde::Serialize;

use super::{Context, Runtime, kind};
use crate::model::diagnostic::Result;
use crate::model::host::Host;
use crate::scheduler::{Pool, Task};
use crate::source::registry::Registry;

#[derive(Serialize)]
pub struct FindToken(pub Host);

impl Task<Arc<Runtime>> for FindToken {
    type Output = Option<String>;
    const KIND: &'static str = kind::FETCH_VERSIONS;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("credentials for {}", self.0)
    }

    async fn run(self, cx: Context) -> Result<Option<String>> {
        Ok(cx.logins.token(&self.0, &cx.settings.cli, &cx.children)?)
    }
}

#[derive(Serialize)]
pub struct Discover(pub Host);

impl Task<Arc<Runtime>> for Discover {
    type Output = Arc<Registry>;
    const KIND: &'static str = kind::FETCH_VERSIONS;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("services of {}", self.0)
    }

    async fn run(self, cx: Context) -> Result<Arc<Registry>> {
        let token = cx.spawn(FindToken(self.0.clone())).await?;
        let configured = cx.settings.cli.services.get(&self.0);
        Ok(Arc::new(Registry::discover(
            &cx.http, self.0, token, configured,
        )?))
    }
}
