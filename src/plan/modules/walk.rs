//! Descends from the root into its calls. Siblings proceed side by side, each as fast as its own package arrives.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};

use super::call::{Wanted, Written};
use super::error::ModuleError;
use super::frame::Frame;
use super::planned::{PlannedModule, UnfollowedCall};
use super::request::ModulePolicy;
use super::resolve::{Resolution, Resolver};
use super::root_module;
use crate::config::call_checks;
use crate::config::module::{Call, Setting};
use crate::config::scope::{Caller, ModuleScope};
use crate::config::test_file::TestModule;
use crate::model::limits;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleVersion;
use crate::model::secret_url::SecretUrl;
use crate::plan::problem::Problems;
use crate::plan::warning::Warning;

pub(super) struct Walk<'a> {
    resolver: &'a Resolver<'a>,
    pass: Pass,
    calls: AtomicU64,
}

/// A local source may lead into another call's package, and must be read as that will be, not as it is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    /// Such calls are put off.
    First,
    /// The packages are known by now.
    Last,
}

/// All that lies at and below one call. A problem ends its own branch, and no other.
#[derive(Default)]
pub(super) struct Branch {
    pub modules: Vec<PlannedModule>,
    pub scopes: Vec<Arc<ModuleScope>>,
    pub resolutions: Vec<Resolution>,
    /// The call itself, if it was not followed.
    pub unfollowed: Option<UnfollowedCall>,
    /// Whether a module in it has a `provider` block with settings.
    pub configures_providers: bool,
    /// Whether a call in it was put off until the last pass.
    pub is_unfinished: bool,
    pub warnings: Vec<Warning>,
    pub problems: Problems,
}

impl Branch {
    pub fn absorb(&mut self, other: Self) {
        self.modules.extend(other.modules);
        self.scopes.extend(other.scopes);
        self.resolutions.extend(other.resolutions);
        self.configures_providers |= other.configures_providers;
        self.is_unfinished |= other.is_unfinished;
        self.warnings.extend(other.warnings);
        self.problems.append(other.problems);
    }

    fn unfollowed(call: UnfollowedCall) -> Self {
        Self {
            unfollowed: Some(call),
            ..Self::default()
        }
    }

    fn failed(problems: Problems) -> Self {
        Self {
            problems,
            ..Self::default()
        }
    }
}

impl<'w> Walk<'w> {
    pub fn new(resolver: &'w Resolver<'w>, pass: Pass) -> Self {
        Self {
            resolver,
            pass,
            calls: AtomicU64::new(0),
        }
    }

    /// A plan of the repository alone passes over every problem that it can, and over remote calls.
    fn is_checked(&self) -> bool {
        self.resolver.request.policy != ModulePolicy::RepositoryOnly
    }

    /// Plans the module of `frame` and all below it. `call` is its caller's key and its source.
    pub fn enter<'a>(
        &'a self,
        frame: &'a Frame<'a>,
        call: Option<(String, ModuleSource)>,
        version: Option<ModuleVersion>,
    ) -> BoxFuture<'a, Branch> {
        let entered = async move {
            let scope = &frame.scope;
            if self.is_checked()
                && let Err(error) = scope.check_const_variables()
            {
                return Branch::failed(error.into());
            }
            let calls = scope
                .module
                .calls
                .iter()
                .map(|(name, call)| self.call(frame, name, call));
            let mut below = join_all(calls).await;
            let own = PlannedModule {
                key: frame.key.clone(),
                call,
                version,
                constraints: None,
                test_place: None,
                dir: scope.dir.clone(),
                is_in_repository: frame.package_dir.is_none(),
                module: scope.module.clone(),
                unfollowed_calls: below
                    .iter_mut()
                    .filter_map(|branch| branch.unfollowed.take())
                    .collect(),
            };
            let mut branch = Branch {
                modules: vec![own],
                scopes: vec![scope.clone()],
                configures_providers: scope.module.configures_providers,
                ..Branch::default()
            };
            below.into_iter().for_each(|other| branch.absorb(other));
            branch
        };
        entered.boxed()
    }

    async fn call(&self, parent: &Frame<'_>, name: &str, call: &Call) -> Branch {
        self.try_call(parent, name, call)
            .await
            .unwrap_or_else(Branch::failed)
    }

    async fn try_call(
        &self,
        parent: &Frame<'_>,
        name: &str,
        call: &Call,
    ) -> Result<Branch, Problems> {
        let scope = &parent.scope;
        let key = parent.key_of(name);
        self.count(&key, parent.depth)?;
        let source_site = call
            .source
            .as_ref()
            .map_or(call.site, |setting| setting.site);
        let at_source = |problems: Problems| problems.at(|| scope.locate(source_site, &["source"]));
        let parsed = written(scope, call).and_then(|written| {
            let wanted = Wanted::parse(key, &written, scope.context.dialect);
            Ok((wanted.map_err(|error| at_source(error.into()))?, written))
        });
        let wanted = match parsed {
            Ok((wanted, _)) if self.is_checked() || wanted.is_local() => wanted,
            Ok((_, Written { source, version })) => {
                return Ok(Branch::unfollowed(UnfollowedCall::Package {
                    source,
                    version,
                }));
            }
            Err(problems) if self.is_checked() => return Err(problems),
            Err(_) => return Ok(Branch::unfollowed(UnfollowedCall::Unknown(name.to_owned()))),
        };

        if self.pass == Pass::First && self.resolver.leads_into_other_package(parent, &wanted) {
            return Ok(Branch {
                is_unfinished: true,
                ..Branch::default()
            });
        }
        let caller = Caller::Call {
            parent: scope.clone(),
            name: name.to_owned(),
        };
        let (child, own) = self
            .descend(parent, &wanted, caller)
            .await
            .map_err(at_source)?;
        if self.is_checked() {
            Problems::of_findings(call_checks::check(scope, name, call, &child.scope.module))
                .with_module(&wanted.source)
                .into_result()?;
        }
        let mut branch = self.enter_called(parent, &child, wanted, own).await;
        if self.is_checked() && branch.configures_providers {
            branch
                .problems
                .append(repetition_problem(scope, name, call));
        }
        Ok(branch)
    }

    pub async fn test_module(&self, root: &Frame<'_>, module: &TestModule) -> Branch {
        let mut branch = self
            .try_test_module(root, module)
            .await
            .unwrap_or_else(Branch::failed);
        if let Some(planned) = branch.modules.first_mut() {
            planned.test_place = Some(module.place.clone());
        }
        branch.problems = branch.problems.at(|| module.place.clone());
        branch
    }

    async fn try_test_module(
        &self,
        root: &Frame<'_>,
        module: &TestModule,
    ) -> Result<Branch, Problems> {
        self.count(&module.key, 0)?;
        let written = Written {
            source: SecretUrl::new(&module.source),
            version: module.version.clone(),
        };
        let wanted = Wanted::parse(module.key.clone(), &written, root.scope.context.dialect)?;
        let may_be_remote = root.scope.context.dialect.tests_run_remote_modules;
        if matches!(wanted.source, ModuleSource::Remote(_)) && !may_be_remote {
            return Err(ModuleError::RemoteTestModule.into());
        }
        if !self.is_checked() && !wanted.is_local() {
            return Ok(Branch::unfollowed(UnfollowedCall::Package {
                source: written.source,
                version: written.version,
            }));
        }
        let caller = Caller::Test {
            root: root.scope.clone(),
            values: module.variables.clone(),
        };
        let (child, own) = self.descend(root, &wanted, caller).await?;
        Ok(self.enter_called(root, &child, wanted, own).await)
    }

    /// A call is counted before anything is fetched for it, so that a fan-out ends at the limit.
    fn count(&self, key: &str, depth: u64) -> Result<(), Problems> {
        let calls = self.calls.fetch_add(1, Ordering::Relaxed) + 1;
        limits::MODULE_COUNT.check(calls, "The module tree")?;
        let top = key.split('.').next().unwrap_or(key);
        Ok(limits::MODULE_DEPTH.check(depth + 1, format_args!("The module tree below {top:?}"))?)
    }

    /// Gives the called module's frame, and a branch with what settling the call has brought.
    async fn descend<'a>(
        &self,
        parent: &'a Frame<'a>,
        wanted: &Wanted,
        caller: Caller,
    ) -> Result<(Frame<'a>, Branch), Problems> {
        let inputs = self.resolver.inputs;
        let about_call = |problems: Problems| {
            problems
                .with_module(&wanted.source)
                .about_call(&wanted.key, &wanted.source)
        };
        let resolution = self
            .resolver
            .resolve(parent, wanted)
            .await
            .map_err(about_call)?;
        let dir = &resolution.record.dir;
        let module = inputs.parse(dir).await?.summary.module;
        let calling_frame = (!matches!(caller, Caller::Test { .. })).then_some(parent);
        let scope = ModuleScope::new(module, dir.clone(), parent.scope.context.clone(), caller);
        let mut branch = Branch::default();
        if self.is_checked() {
            root_module::check(inputs, &scope, &mut branch.warnings)?;
        }

        let location = inputs.reader.location(dir);
        if let Some(mut keys) = calling_frame.and_then(|frame| frame.loop_through(&location)) {
            keys.push(wanted.key.clone());
            return Err(ModuleError::Cycle {
                keys,
                last_source: wanted.source.to_string(),
            }
            .into());
        }
        let package_dir = match wanted.is_local() {
            true => parent.package_dir.clone(),
            false => Some(inputs.data_dir().module(&wanted.key)),
        };
        let frame = Frame {
            scope,
            key: wanted.key.clone(),
            location,
            package_dir,
            trust: resolution.trust,
            caller: calling_frame,
            depth: parent.depth + 1,
        };
        branch.resolutions.push(resolution);
        Ok((frame, branch))
    }

    async fn enter_called(
        &self,
        parent: &Frame<'_>,
        child: &Frame<'_>,
        wanted: Wanted,
        mut own: Branch,
    ) -> Branch {
        let version = own
            .resolutions
            .first()
            .and_then(|resolution| resolution.record.version.clone());
        own.absorb(
            self.enter(child, Some((parent.key.clone(), wanted.source)), version)
                .await,
        );
        if let Some(planned) = own.modules.first_mut() {
            planned.constraints = wanted.constraints;
        }
        own
    }
}

/// For a call of a module that configures a provider itself, or calls one that does.
fn repetition_problem(scope: &ModuleScope, name: &str, call: &Call) -> Problems {
    let Some(argument) = &call.repetition else {
        return Problems::default();
    };
    let error = ModuleError::Repeated {
        name: name.to_owned(),
        argument: argument.clone(),
    };
    Problems::from(error).at(|| scope.locate(call.site, &[argument]))
}

fn written(scope: &ModuleScope, call: &Call) -> Result<Written, Problems> {
    let text = |setting: &Option<Setting>, name| match setting {
        Some(setting) => scope.setting(setting, name),
        None => Ok(None),
    };
    let source = SecretUrl::new(text(&call.source, "source")?.unwrap_or_default());
    Ok(Written {
        source,
        version: text(&call.version, "version")?,
    })
}
