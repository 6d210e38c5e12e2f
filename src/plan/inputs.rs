//! What the stages of one root's planning work from, once its engine is known.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::engine::Inquiry;
use super::problem::Problems;
use super::reader::{ParsedFolder, Reader};
use super::settings::{DataDir, RootFlags, RunOptions};
use crate::config::cli_config::CliConfig;
use crate::model::engine::Dialect;
use crate::model::host::Host;
use crate::query::modules::ModuleContent;
use crate::query::registry::RegistryHost;
use crate::query::without_case::WithoutCase;
use crate::query::{Context, QueryError};
use crate::source::engine::Engine;
use crate::store::case::Case;
use crate::store::package::Package;

/// The name that stands for the host of the root's `cloud` block or `remote` backend.
pub(super) const GENERIC_HOST: &str = "localterraform.com";

pub(super) struct Inputs {
    pub cx: Context,
    pub reader: Arc<Reader>,
    pub engine: Engine,
    pub inquiry: Inquiry,
    /// What `localterraform.com` stands for here.
    pub backend_host: Option<Host>,
    case: OnceLock<Case>,
}

impl Inputs {
    pub fn new(cx: Context, reader: Arc<Reader>, engine: Engine, inquiry: Inquiry) -> Self {
        Self {
            cx,
            reader,
            engine,
            inquiry,
            backend_host: None,
            case: OnceLock::new(),
        }
    }

    pub fn dialect(&self) -> &'static Dialect {
        self.engine.dialect()
    }

    /// They enter the stamp as a whole, as does the CLI configuration.
    pub fn flags(&self) -> &RootFlags {
        &self.reader.flags
    }

    pub fn options(&self) -> &RunOptions {
        &self.reader.settings.options
    }

    pub fn cli(&self) -> &CliConfig {
        self.reader.settings.cli_configs.of(self.engine.flavor)
    }

    pub fn data_dir(&self) -> &DataDir {
        &self.reader.settings.data_dir
    }

    /// Where the package of the call with this key is installed.
    pub fn package_folder(&self, key: &str) -> PathBuf {
        self.reader.root.on_disk(&self.data_dir().module(key))
    }

    /// That of the data folder's disk.
    pub fn case(&self) -> Case {
        let ask_disk = || Case::of_folder(&self.reader.root.on_disk(self.data_dir().path()));
        *self.case.get_or_init(ask_disk)
    }

    /// What a copy of `package` in this root holds, and how paths are found in it.
    pub async fn as_placed(&self, package: &Arc<Package>) -> Result<Arc<Package>, QueryError> {
        let held = match self.case() {
            Case::Matters => package.clone(),
            Case::Ignored => self.cx.ask(WithoutCase(package.clone())).await?,
        };
        Ok(held.looked_up_by(self.case()))
    }

    /// As `as_placed`, for any content.
    pub async fn content_as_placed(
        &self,
        content: &ModuleContent,
    ) -> Result<ModuleContent, QueryError> {
        let mut content = content.clone();
        if let ModuleContent::Stored { package, .. } = &mut content {
            *package = self.as_placed(package).await?;
        }
        Ok(content)
    }

    pub async fn parse(&self, dir: &str) -> Result<ParsedFolder, Problems> {
        self.reader
            .parse(&self.cx, dir, self.engine.grammar())
            .await
    }

    /// The registry that serves addresses on `host`. Roots keep an alias, and queries get the real name.
    pub fn registry(&self, host: &Host) -> RegistryHost {
        let real = self
            .backend_host
            .as_ref()
            .filter(|_| host.ascii() == GENERIC_HOST);
        let host = real.unwrap_or(host).clone();
        RegistryHost {
            configured: self.cli().services.get(&host).cloned(),
            host,
            flavor: self.engine.flavor,
        }
    }
}
