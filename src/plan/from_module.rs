//! `-from-module`: which folder fills an empty root.

use std::path::PathBuf;

use super::modules::{self, ModuleError};
use super::planner::Planner;
use super::problem::{Problems, RootError};
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleConstraints;
use crate::model::secret_url::SecretUrl;
use crate::model::slash_path;
use crate::query::modules::{ModuleContent, subdir, unpack};
use crate::store::observation::Names;

pub struct ModuleCopy {
    pub folder: PathBuf,
    /// What the copy's local sources start from. Terraform's oddity: for a path, that is the original.
    pub base: String,
}

pub async fn plan(planner: &Planner, source: &SecretUrl) -> Result<ModuleCopy, Problems> {
    let inputs = planner.inputs()?;
    let root = &inputs.reader.root;
    let names = inputs.reader.list(".", Names::All)?.unwrap_or_default();
    if let Some(name) = names.into_iter().find(|name| name != ".terraform") {
        return Err(RootError::NotEmpty(name).into());
    }
    let parsed = ModuleSource::parse(source.expose(), &inputs.dialect().registry());
    let (content, inner) = match parsed.map_err(ModuleError::InvalidFromModule)? {
        ModuleSource::Local(path) => (
            ModuleContent::Linked(root.on_disk(&slash_path::clean(&path))),
            String::new(),
        ),
        remote => {
            let fetched =
                modules::fetch(inputs, "root", &remote, &ModuleConstraints::default()).await?;
            (fetched.content, fetched.subdir)
        }
    };
    let top = match &content {
        ModuleContent::Stored { package, .. } => {
            let package = unpack(&inputs.cx, &inputs.as_placed(package).await?).await?;
            let folder = package
                .loose_folder()
                .ok_or(ModuleError::CacheIgnoresCase)?;
            folder.to_owned()
        }
        ModuleContent::Linked(folder) => folder.clone(),
    };
    let folder = subdir::confined(&top, &inner)?;
    let base = match content {
        ModuleContent::Stored { .. } => ".".to_owned(),
        ModuleContent::Linked(_) => slash_path::relative(&folder, &root.path),
    };
    Ok(ModuleCopy { folder, base })
}
