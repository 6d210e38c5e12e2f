//! What the stages of one root's planning work from, once its engine is known.

use std::path::PathBuf;
use std::sync::Arc;

use super::problem::Problems;
use super::reader::{ParsedFolder, Reader};
use super::settings::{DataDir, RootFlags, RunOptions};
use crate::config::cli_config::CliConfig;
use crate::model::engine::Dialect;
use crate::model::host::Host;
use crate::query::Context;
use crate::query::registry::RegistryHost;
use crate::source::engine::Engine;

/// The name that stands for the host of the root's `cloud` block or `remote` backend.
const GENERIC_HOST: &str = "localterraform.com";

pub(super) struct Inputs {
    pub cx: Context,
    pub reader: Arc<Reader>,
    pub engine: Engine,
    /// What `localterraform.com` stands for here.
    pub backend_host: Option<Host>,
}

impl Inputs {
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
