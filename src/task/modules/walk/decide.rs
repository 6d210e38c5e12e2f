//! Whether a call keeps what is installed or gets a package anew, by Terraform's rules.

use super::call::Frame;
use super::{Mode, Torn, Walk};
use crate::format::manifest::ModuleRecord;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::engine::Dialect;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::{redact, slash_path};
use crate::task::event::Change;
use crate::task::modules::install::Install;
use crate::task::modules::select::{self, Selected};
use crate::task::settings::Upgrade;

/// It shares a folder with the packages, so no key may have its name.
const MANIFEST: &str = "modules.json";

pub(super) struct Wanted {
    pub key: String,
    pub source: ModuleSource,
    constraints: ModuleConstraints,
}

impl Wanted {
    pub fn parse(
        key: String,
        source: &str,
        version: Option<&str>,
        dialect: &Dialect,
    ) -> Result<Self> {
        let parsed = ModuleSource::parse(source, &dialect.registry()).map_err(|reason| {
            Diagnostic::error(
                "Invalid module source",
                format!("In module {key:?}, {reason}."),
            )
            .hint("correct the source; a local folder starts with ./ or ../")
        })?;
        let invalid = |detail: String| Diagnostic::error("Invalid version constraint", detail);
        if version.is_some() && !matches!(parsed, ModuleSource::Registry { .. }) {
            let error = invalid(format!(
                "Module {key:?} has a version, which only a registry source can have."
            ));
            return Err(error.hint("remove the version; a git source takes ?ref= instead"));
        }
        let constraints = version.map(ModuleConstraints::parse).transpose();
        let constraints = constraints.map_err(|reason| {
            invalid(format!("In module {key:?}, {reason}."))
                .hint("write terms such as \">= 1.2, < 2\"")
        })?;
        Ok(Self {
            key,
            source: parsed,
            constraints: constraints.unwrap_or_default(),
        })
    }
}

impl Walk {
    pub(super) async fn decide(&self, parent: &Frame, wanted: &Wanted) -> Result<ModuleRecord> {
        let (key, source) = (&wanted.key, wanted.source.normal_form());
        let fits = |record: &ModuleRecord| {
            record.source == source
                && record
                    .version
                    .as_ref()
                    .is_none_or(|version| wanted.constraints.admits(version))
        };
        let record = self
            .plan()
            .manifest
            .0
            .get(key)
            .filter(|record| fits(record))
            .cloned();
        if self.request.mode == Mode::UseInstalled {
            return record
                .filter(|record| self.root.is_folder(&record.dir))
                .ok_or_else(|| {
                    Diagnostic::error(
                        "Module not installed",
                        "It is not installed, or was installed from another source or version.",
                    )
                    .hint("run `tfinit init` without -get=false")
                });
        }
        let is_named_for_upgrade = self.is_named_for_upgrade(&wanted.source);
        let mut constraints = wanted.constraints.clone();
        match record.filter(|_| self.cx.settings.options.upgrade != Upgrade::Everything) {
            None => self.plan().manifest.remove_tree(key),
            Some(record) if is_named_for_upgrade || !self.root.is_folder(&record.dir) => {}
            Some(record) if self.is_torn(wanted) => {
                constraints = record
                    .version
                    .and_then(|version| ModuleConstraints::parse(&version.to_string()).ok())
                    .unwrap_or(constraints);
            }
            Some(record) => return Ok(record),
        }
        let (dir, version) = match &wanted.source {
            ModuleSource::Local(path) => (self.local_dir(parent, key, path)?, None),
            ModuleSource::Remote(remote) => {
                self.install(key, select::from_remote(&self.cx, remote).await?)?
            }
            ModuleSource::Registry { package, subdir } => self.install(
                key,
                select::from_registry(&self.cx, package, subdir, constraints).await?,
            )?,
        };
        let record = ModuleRecord {
            source,
            version,
            dir,
        };
        let earlier = self
            .earlier
            .0
            .get(key)
            .filter(|earlier| earlier.source == record.source);
        let mut plan = self.plan();
        if earlier != Some(&record) || !matches!(wanted.source, ModuleSource::Local(_)) {
            let (from, to) = (
                earlier.and_then(|earlier| earlier.version.clone()),
                record.version.clone(),
            );
            plan.changes.push(Change::Module {
                key: key.clone(),
                source: redact::printable(&record.source.to_string()),
                dir: record.dir.clone(),
                from,
                to,
            });
        }
        plan.manifest.0.insert(key.clone(), record.clone());
        Ok(record)
    }

    fn is_torn(&self, wanted: &Wanted) -> bool {
        match &self.request.torn {
            Torn::None => false,
            Torn::Keys(keys) => keys.contains(&wanted.key),
            Torn::All => !matches!(wanted.source, ModuleSource::Local(_)),
        }
    }

    fn is_named_for_upgrade(&self, source: &ModuleSource) -> bool {
        let Upgrade::Only(addresses) = &self.cx.settings.options.upgrade else {
            return false;
        };
        let package = |source: &ModuleSource| match source {
            ModuleSource::Local(_) => None,
            ModuleSource::Registry { package, .. } => Some(package.to_string().to_lowercase()),
            ModuleSource::Remote(remote) => remote
                .package
                .normal_form()
                .expose()
                .split('?')
                .next()
                .map(|url| url.trim_end_matches(".git").to_owned()),
        };
        let names_it = |address: &&String| {
            let named = ModuleSource::parse(address, &self.cx.settings.dialect().registry())
                .ok()
                .and_then(|named| package(&named));
            named.is_some() && named == package(source)
        };
        self.cx.note_upgrades(addresses.iter().filter(names_it))
    }

    fn local_dir(&self, parent: &Frame, key: &str, path: &str) -> Result<String> {
        let written = slash_path::join(
            if parent.key.is_empty() {
                &self.request.base
            } else {
                &parent.scope.dir
            },
            path,
        );
        let dir = self.root.resolve_links(&written)?;
        if !self.root.is_folder(&dir) {
            return Err(
                match parent
                    .package_dir
                    .as_ref()
                    .filter(|top| slash_path::below(&written, top).is_none())
                {
                    Some(_) => Diagnostic::error(
                        "Module not found",
                        "The path leads outside the package that holds the call.",
                    )
                    .hint("report it to the package's publisher"),
                    None => Diagnostic::error(
                        "Module not found",
                        format!("There is no folder {written}."),
                    )
                    .hint("check the path, which starts from the calling module's folder"),
                },
            );
        }
        // A package that this key once had must go, unless it is what the call now points into.
        if slash_path::below(&dir, &slash_path::join(&self.modules_dir, key)).is_none()
            && key != MANIFEST
        {
            self.plan().installs.insert(key.to_owned(), Install::Clear);
        }
        Ok(dir)
    }

    fn install(
        &self,
        key: &str,
        Selected {
            package,
            subdir,
            version,
        }: Selected,
    ) -> Result<(String, Option<ModuleVersion>)> {
        if !slash_path::is_plain_name(key) || key.eq_ignore_ascii_case(MANIFEST) {
            return Err(Diagnostic::error(
                "Invalid name",
                format!("A module cannot be installed under the key {key:?}."),
            )
            .hint("rename the call"));
        }
        let top = slash_path::join(&self.modules_dir, key);
        self.root.plan_package(top.clone(), package.clone());
        // Where the data folder is a link, local children are found under its real path.
        self.root.plan_package(
            slash_path::join(&self.real_modules_dir, key),
            package.clone(),
        );
        let dir = slash_path::join(&top, &subdir);
        if !self.root.is_folder(&dir) {
            return Err(Diagnostic::error(
                "Invalid subdirectory",
                format!("The package has no folder {subdir:?}."),
            )
            .hint("check the part of the source after //"));
        }
        if self.request.mode == Mode::Install {
            let install = Install::begin(&self.cx, &self.root, key, package);
            self.plan().installs.insert(key.to_owned(), install);
        }
        Ok((dir, version))
    }
}
