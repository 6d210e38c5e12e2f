//! Plans a root's module tree. Nothing in the root changes until the plan is whole: see `write_manifest`.

mod call;
mod decide;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::join_all;

use self::call::Frame;
use super::install::{self, Install};
use super::tests_of_root;
use crate::config::expression::Deferred;
use crate::config::root_values::{self, ValueSource};
use crate::config::scope::{Caller, ModuleScope, RootContext};
use crate::config::{Files, file_names};
use crate::format::manifest::{Manifest, ModuleRecord};
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderConstraints;
use crate::model::slash_path;
use crate::task::Context;
use crate::task::event::{Change, ModuleUse};
use crate::task::parse::Parsed;
use crate::task::root::{Root, Snapshot};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Install,
    /// Every call must be installed already.
    UseInstalled,
    /// As `Install` would, but from the store alone.
    Preview,
}

/// Installed modules that a power cut may have left empty.
#[derive(Clone, Default)]
pub enum Torn {
    #[default]
    None,
    Keys(BTreeSet<String>),
    All,
}

pub struct Request {
    pub mode: Mode,
    pub torn: Torn,
    /// What the root's local sources start from. Only `-from-module` makes it anything but `.`.
    pub base: String,
}

#[derive(Clone, Default)]
pub struct Need {
    pub constraints: ProviderConstraints,
    /// The modules that ask for the provider, to point at in messages.
    pub askers: Vec<Arc<ModuleScope>>,
}

impl Need {
    /// Adds to an error the most telling place: one with a constraint, and near the root.
    pub fn locate(&self, address: &ProviderAddress, error: Diagnostic) -> Diagnostic {
        let asked = self
            .askers
            .iter()
            .filter_map(|scope| Some((scope, scope.module.requirements.get(address)?)));
        match asked.min_by_key(|(scope, requirement)| {
            (
                requirement.constraints.is_empty(),
                scope.dir.len(),
                &scope.dir,
            )
        }) {
            Some((scope, requirement)) => error.at(scope.locate(
                requirement.site,
                &["required_providers", &requirement.local_name],
            )),
            None => error,
        }
    }
}

#[derive(Default)]
pub struct Plan {
    pub manifest: Manifest,
    /// By key.
    pub installs: BTreeMap<String, Install>,
    pub changes: Vec<Change>,
    pub needs: BTreeMap<ProviderAddress, Need>,
    pub uses: Vec<ModuleUse>,
    calls: u64,
}

pub struct Tree {
    pub scope: Arc<ModuleScope>,
    pub plan: Plan,
}

struct Walk {
    cx: Context,
    root: Arc<Root>,
    request: Request,
    /// The manifest as it was found.
    earlier: Manifest,
    modules_dir: String,
    real_modules_dir: String,
    plan: Mutex<Plan>,
}

pub fn manifest_path(cx: &Context) -> String {
    cx.settings.in_data_dir("modules/modules.json")
}

/// `None` for a folder without configuration.
pub async fn plan(
    cx: &Context,
    root: &Arc<Root>,
    parsed: &Parsed,
    manifest: &Snapshot,
    request: Request,
) -> Result<Option<Tree>> {
    let dialect = cx.settings.dialect();
    let tests = tests_of_root::read(root, &cx.settings, &parsed.names);
    if parsed.module.files.is_empty()
        && (!dialect.tests_alone_are_configuration || tests.as_ref().is_ok_and(Vec::is_empty))
    {
        return Ok(None);
    }
    let earlier = Manifest::parse(manifest.bytes().unwrap_or_default(), &dialect.registry())
        .map_err(|detail| {
            Diagnostic::error("Invalid module manifest", detail)
                .at(Place::file(&manifest_path(cx)))
                .hint("delete it, and run again to install the modules afresh")
        })?;
    let plan = Mutex::new(Plan {
        manifest: earlier.clone(),
        ..Plan::default()
    });
    let modules_dir = cx.settings.in_data_dir("modules");
    let real_modules_dir = root.resolve_links(&modules_dir)?;
    let walk = Walk {
        cx: cx.clone(),
        root: root.clone(),
        request,
        earlier,
        modules_dir,
        real_modules_dir,
        plan,
    };

    let context = Arc::new(RootContext {
        files: root.clone(),
        dialect,
        absolute_dir: slash_path::from_native(&root.path),
        workspace: workspace(cx, root)?,
        depth: 0.into(),
        located: 0.into(),
    });
    // The module's own errors come first: with those, what its variables are is in doubt.
    walk.check(&ModuleScope::new(
        parsed.module.clone(),
        ".".to_owned(),
        context.clone(),
        Caller::Test,
    ))?;
    let scope = ModuleScope::new(
        parsed.module.clone(),
        ".".to_owned(),
        context,
        Caller::Root(values(cx, root, parsed)?),
    );
    let frame = Arc::new(Frame {
        scope: scope.clone(),
        key: String::new(),
        folder: root.path.clone(),
        package_dir: None,
        parent: None,
        depth: 0,
    });
    let tests = tests?;
    let test_modules = tests
        .iter()
        .flat_map(|file| &file.modules)
        .map(|module| walk.test_module(&frame, module));
    let results = join_all(
        [walk.enter(frame.clone(), String::new(), None)]
            .into_iter()
            .chain(test_modules),
    )
    .await;
    let mut plan = std::mem::take(&mut *walk.plan());
    if let Err(error) = root.gather(results) {
        // Copies that were staged for nothing are removed now, as the run may end before they are dropped.
        drop(install::await_copies(std::mem::take(&mut plan.installs)).await);
        return Err(error);
    }
    for (name, constraints) in tests.iter().flat_map(|file| &file.providers) {
        if let Some(address) = parsed
            .module
            .provider_named(name, dialect)
            .ok()
            .filter(|address| !address.is_built_in())
        {
            plan.needs
                .entry(address)
                .or_default()
                .constraints
                .extend(constraints);
        }
    }
    plan.manifest.0.insert(
        String::new(),
        ModuleRecord {
            source: Default::default(),
            version: None,
            dir: ".".to_owned(),
        },
    );
    Ok(Some(Tree { scope, plan }))
}

impl Plan {
    /// Without any, the manifest is neither written nor removed.
    pub fn has_calls(&self) -> bool {
        self.calls > 0
    }
}

fn values(cx: &Context, root: &Root, parsed: &Parsed) -> Result<BTreeMap<String, Deferred>> {
    let names: Vec<_> = parsed.names.iter().map(String::as_str).collect();
    let files = file_names::variable_files(&names)
        .into_iter()
        .map(|name| ValueSource::File(name.to_owned()));
    let sources = cx
        .settings
        .values_from_environment()
        .chain(files)
        .chain(cx.settings.options.shape.values.iter().cloned());
    let mut warnings = Vec::new();
    let values = root_values::collect(
        sources,
        &parsed.module,
        root,
        cx.settings.dialect(),
        &mut warnings,
    );
    root.ledger().diagnostics.extend(warnings);
    values.map_err(crate::config::ConfigError::into)
}

fn workspace(cx: &Context, root: &Root) -> Result<String> {
    let name = match cx.settings.variable("TF_WORKSPACE") {
        Some(name) => name.to_owned(),
        None => String::from_utf8_lossy(
            &root
                .read(&cx.settings.in_data_dir("environment"))?
                .unwrap_or_default(),
        )
        .trim()
        .to_owned(),
    };
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "-_.~$&+:=@".contains(character);
    match name.as_str() {
        "" => Ok("default".to_owned()),
        _ if name.chars().all(is_allowed) && slash_path::is_plain_name(&name) => Ok(name),
        _ => Err(Diagnostic::error(
            "Invalid workspace name",
            format!("{name:?} holds characters that a URL path cannot."),
        )
        .hint("correct TF_WORKSPACE")),
    }
}

impl Walk {
    fn plan(&self) -> MutexGuard<'_, Plan> {
        self.plan.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A module's own errors. A version mismatch hides the others, which it may well have caused.
    fn check(&self, scope: &ModuleScope) -> Result<()> {
        let (engine, product) = (&self.cx.settings.engine, self.cx.settings.dialect().product);
        let required = &scope.module.required_versions;
        if engine.version.is_none() && !required.is_empty() {
            let detail = format!(
                "No engine was found, so tfinit acts as {product} {} would.",
                engine.release()
            );
            self.root.report(
                Diagnostic::warning("required_version went unchecked", detail)
                    .hint("put terraform or tofu on PATH, or set TFINIT_ENGINE"),
            );
        } else if let Some((constraints, site)) = required
            .iter()
            .find(|(constraints, _)| !constraints.admits(&engine.release()))
        {
            let detail = format!(
                "This module needs version \"{constraints}\", but {product} is {}.",
                engine.release()
            );
            let error = Diagnostic::error("Unsupported engine version", detail)
                .at(scope.locate(*site, &["required_version"]));
            return Err(
                error.hint("use another engine (TFINIT_ENGINE), or change required_version")
            );
        }
        let (errors, warnings): (Vec<_>, Vec<_>) = scope
            .module
            .diagnostics
            .iter()
            .map(|found| found.clone().within(&scope.dir))
            .partition(Diagnostic::is_error);
        self.root.ledger().diagnostics.extend(warnings);
        self.root
            .gather(errors.into_iter().map(Err::<(), _>))
            .map(drop)
    }
}
