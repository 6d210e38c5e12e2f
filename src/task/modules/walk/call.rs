//! Descends from a module into its calls. Siblings proceed side by side, each as fast as its own package arrives.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};

use super::Walk;
use super::decide::Wanted;
use crate::config::call_checks;
use crate::config::module::Call;
use crate::config::scope::{Caller, ModuleScope};
use crate::config::test_file::TestModule;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleVersion;
use crate::model::{limits, redact, slash_path};
use crate::task::event::ModuleUse;

/// A module on the way down from the root.
pub(super) struct Frame {
    pub scope: Arc<ModuleScope>,
    pub key: String,
    /// Where it is read from. Packages are named by content, so meeting a folder again means a cycle.
    pub folder: PathBuf,
    /// The top of the package that it lies in.
    pub package_dir: Option<String>,
    pub parent: Option<Arc<Frame>>,
    pub depth: u64,
}

/// Whether the module or one below it has a `provider` block with settings.
type ConfiguresProviders = bool;

impl Walk {
    pub(super) fn enter(
        &self,
        frame: Arc<Frame>,
        source: String,
        version: Option<ModuleVersion>,
    ) -> BoxFuture<'_, Result<ConfiguresProviders>> {
        async move {
            let (scope, module) = (&frame.scope, &frame.scope.module);
            scope.check_const_variables()?;
            self.note_needs(&frame, source, version);
            let children = join_all(
                module
                    .calls
                    .iter()
                    .map(|(name, call)| self.call(&frame, name, call)),
            )
            .await;
            Ok(self.root.gather(children)?.contains(&true) || module.configures_providers)
        }
        .boxed()
    }

    fn note_needs(&self, frame: &Frame, source: String, version: Option<ModuleVersion>) {
        let (mut plan, requirements) = (self.plan(), &frame.scope.module.requirements);
        for (address, requirement) in requirements {
            let need = plan.needs.entry(address.clone()).or_default();
            need.askers.push(frame.scope.clone());
            need.constraints.extend(&requirement.constraints);
        }
        plan.uses.push(ModuleUse {
            key: frame.key.clone(),
            parent: frame.parent.as_ref().map(|parent| parent.key.clone()),
            source,
            version,
            dir: frame.scope.dir.clone(),
            is_in_repository: frame.package_dir.is_none(),
            providers: requirements.keys().cloned().collect(),
        });
    }

    async fn call(
        &self,
        parent: &Arc<Frame>,
        name: &str,
        call: &Call,
    ) -> Result<ConfiguresProviders> {
        let scope = &parent.scope;
        let key = if parent.key.is_empty() {
            name.to_owned()
        } else {
            format!("{}.{name}", parent.key)
        };
        self.count(&key, parent.depth)?;
        let source_site = call
            .source
            .as_ref()
            .map_or(call.site, |setting| setting.site);
        let at_source = |error: Diagnostic| {
            if error.place.is_some() {
                error
            } else {
                error.at(scope.locate(source_site, &["source"]))
            }
        };
        let source = call
            .source
            .as_ref()
            .map(|setting| scope.setting(setting, "source"))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        let version = call
            .version
            .as_ref()
            .map(|setting| scope.setting(setting, "version"))
            .transpose()?
            .flatten();
        let wanted = Wanted::parse(key, &source, version.as_deref(), scope.context.dialect)
            .map_err(at_source)?;

        let caller = Caller::Call {
            parent: scope.clone(),
            name: name.to_owned(),
        };
        let (child, version) = self
            .descend(parent, &wanted, caller)
            .await
            .map_err(at_source)?;
        self.root.gather(
            call_checks::check(scope, name, call, &child.scope.module)
                .into_iter()
                .map(Err::<(), _>),
        )?;
        let configures_providers = self
            .enter(child, redact::clean(&wanted.source.to_string()), version)
            .await?;
        match call.repetition.as_ref().filter(|_| configures_providers) {
            None => Ok(configures_providers),
            Some(argument) => {
                let detail = format!(
                    "The module called as {name:?} configures a provider itself, so it cannot take {argument}."
                );
                let error = Diagnostic::error("Module cannot be repeated", detail)
                    .at(scope.locate(call.site, &[argument]));
                Err(error.hint("move the provider block to the root, and pass the provider in"))
            }
        }
    }

    pub(super) fn test_module<'a>(
        &'a self,
        root: &'a Arc<Frame>,
        module: &'a TestModule,
    ) -> BoxFuture<'a, Result<ConfiguresProviders>> {
        let enter = async move {
            self.count(&module.key, 0)?;
            let wanted = Wanted::parse(
                module.key.clone(),
                &module.source,
                module.version.as_deref(),
                root.scope.context.dialect,
            )?;
            if matches!(wanted.source, ModuleSource::Remote(_)) {
                return Err(Diagnostic::error(
                    "Invalid module source",
                    "A test's module must be local or from a registry.",
                )
                .hint("correct the source"));
            }
            let (child, version) = self.descend(root, &wanted, Caller::Test).await?;
            self.enter(child, redact::clean(&wanted.source.to_string()), version)
                .await
        };
        enter
            .map(|result| result.map_err(|error| error.at(module.place.clone())))
            .boxed()
    }

    fn count(&self, key: &str, depth: u64) -> Result<()> {
        let mut plan = self.plan();
        plan.calls += 1;
        limits::MODULE_COUNT.check(plan.calls, "The module tree")?;
        Ok(limits::MODULE_DEPTH.check(
            depth + 1,
            format_args!(
                "The module tree below {:?}",
                key.split('.').next().unwrap_or(key)
            ),
        )?)
    }

    async fn descend(
        &self,
        parent: &Arc<Frame>,
        wanted: &Wanted,
        caller: Caller,
    ) -> Result<(Arc<Frame>, Option<ModuleVersion>)> {
        let record = self.decide(parent, wanted).await.map_err(|error| {
            error.about(format_args!(
                "Module {:?} from {}",
                wanted.key, wanted.source
            ))
        })?;
        let (parsed, folder) = (
            self.root.parse(&self.cx, &record.dir).await?,
            self.root.physical(&record.dir),
        );
        let is_test = matches!(caller, Caller::Test);
        let scope = ModuleScope::new(
            parsed.module.clone(),
            record.dir,
            parent.scope.context.clone(),
            caller,
        );
        self.check(&scope)?;
        // A test may run the root itself. A computed source may end the recursion, and the depth limit covers that.
        if !is_test
            && scope.module.calls.values().all(|call| {
                call.source
                    .as_ref()
                    .is_some_and(|source| source.literal.is_some())
            })
        {
            refuse_cycle(parent, &folder, wanted)?;
        }
        let package_dir = match wanted.source {
            ModuleSource::Local(_) => parent.package_dir.clone(),
            _ => Some(slash_path::join(&self.modules_dir, &wanted.key)),
        };
        let frame = Frame {
            scope,
            key: wanted.key.clone(),
            folder,
            package_dir,
            parent: Some(parent.clone()),
            depth: parent.depth + 1,
        };
        Ok((Arc::new(frame), record.version))
    }
}

fn refuse_cycle(parent: &Frame, folder: &PathBuf, wanted: &Wanted) -> Result<()> {
    let ancestors = || std::iter::successors(Some(parent), |frame| frame.parent.as_deref());
    let Some(length) = ancestors().position(|frame| frame.folder == *folder) else {
        return Ok(());
    };
    let mut names: Vec<_> = ancestors()
        .take(length + 1)
        .map(|frame| {
            if frame.key.is_empty() {
                "the root"
            } else {
                &frame.key
            }
        })
        .collect();
    names.reverse();
    let detail = format!(
        "A module calls itself: {} -> {} (from {}).",
        names.join(" -> "),
        wanted.key,
        wanted.source
    );
    Err(Diagnostic::error("Module cycle", detail).hint("remove one of the calls"))
}
