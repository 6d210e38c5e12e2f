//! The calls in a root's module tree, those that could not be followed included.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::config::module::{Call as CallBlock, Setting};
use crate::model::engine::Dialect;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleConstraints;
use crate::model::oci_address::{OciModuleAddress, OciReference};
use crate::plan::modules::PlannedModule;
use crate::plan::root_plan::RootPlan;

pub(super) struct CallTree<'p> {
    by_key: HashMap<&'p str, &'p PlannedModule>,
    plan: &'p RootPlan,
}

pub(super) struct Call<'p> {
    pub caller: &'p PlannedModule,
    /// For a test's module, its whole key.
    pub name: &'p str,
    pub source: Cow<'p, ModuleSource>,
    pub constraints: Option<Cow<'p, ModuleConstraints>>,
    /// `None` if a problem has ended the plan's branch here.
    pub called: Option<&'p PlannedModule>,
}

impl<'p> CallTree<'p> {
    pub fn of(plan: &'p RootPlan) -> Self {
        let modules = plan.modules.iter();
        Self {
            by_key: modules.map(|module| (&*module.key, module)).collect(),
            plan,
        }
    }

    pub fn calls(&self, dialect: &Dialect) -> Vec<Call<'p>> {
        let modules = &self.plan.modules;
        let mut calls: Vec<_> = modules.iter().filter_map(|to| self.call_of(to)).collect();
        if !self.plan.problems.is_empty() {
            for caller in modules {
                let blocks = caller.module.calls.iter();
                let failed = blocks.filter(|(name, _)| !self.is_followed(caller, name));
                calls
                    .extend(failed.filter_map(|(name, block)| {
                        Call::as_written(caller, name, block, dialect)
                    }));
            }
        }
        calls
    }

    fn is_followed(&self, caller: &PlannedModule, name: &str) -> bool {
        match caller.key.as_str() {
            "" => self.by_key.contains_key(name),
            key => self.by_key.contains_key(format!("{key}.{name}").as_str()),
        }
    }

    /// `None` for the root.
    fn call_of(&self, called: &'p PlannedModule) -> Option<Call<'p>> {
        let (caller, source) = called.call.as_ref()?;
        let name = match caller.as_str() {
            "" => &called.key,
            key => called.key.strip_prefix(key)?.strip_prefix('.')?,
        };
        Some(Call {
            caller: self.by_key.get(caller.as_str())?,
            name,
            source: Cow::Borrowed(source),
            constraints: called.constraints.as_ref().map(Cow::Borrowed),
            called: Some(called),
        })
    }

    /// The calls that lead to `module`, from the last up to the root's.
    pub fn calls_above(&self, module: &'p PlannedModule) -> impl Iterator<Item = Call<'p>> {
        std::iter::successors(self.call_of(module), |call| self.call_of(call.caller))
    }
}

impl<'p> Call<'p> {
    /// `None` unless the source is valid and plain text.
    fn as_written(
        caller: &'p PlannedModule,
        name: &'p str,
        block: &'p CallBlock,
        dialect: &Dialect,
    ) -> Option<Self> {
        let text = |setting: &'p Option<Setting>| setting.as_ref()?.literal.as_deref();
        let source = ModuleSource::parse(text(&block.source)?, &dialect.registry()).ok()?;
        let constraints = text(&block.version).and_then(|text| ModuleConstraints::parse(text).ok());
        Some(Self {
            caller,
            name,
            source: Cow::Owned(source),
            constraints: constraints.map(Cow::Owned),
            called: None,
        })
    }

    /// For a call that was not followed, its name stands in.
    pub fn key(&self) -> &'p str {
        self.called.map_or(self.name, |called| &called.key)
    }

    /// The `ref` of a git source.
    pub fn reference(&self) -> Option<String> {
        match &*self.source {
            ModuleSource::Remote(remote) => remote.package.git_ref(),
            _ => None,
        }
    }

    /// `None` unless the source is a valid OCI address.
    pub fn oci_address(&self) -> Option<OciModuleAddress> {
        match &*self.source {
            ModuleSource::Remote(remote) => OciModuleAddress::parse(&remote.package.url).ok(),
            _ => None,
        }
    }

    /// The registry's version, git's ref or an OCI tag. A full commit id or a digest is cut short.
    pub fn version(&self) -> Option<String> {
        if let Some(address) = self.oci_address() {
            return Some(match address.reference {
                OciReference::Tag(tag) => tag,
                OciReference::Digest(digest) => digest.short().to_owned(),
            });
        }
        match self.called.and_then(|called| called.version.as_ref()) {
            Some(version) => Some(version.to_string()),
            None => self.reference().map(abbreviated),
        }
    }
}

pub(super) fn abbreviated(mut reference: String) -> String {
    if reference.len() >= 40 && reference.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        reference.truncate(12);
    }
    reference
}
