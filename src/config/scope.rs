//! The variables and locals of one module in a root's tree, evaluated only when something needs them.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::argument::Argument;
use super::error::{ConfigError, ConfigFault};
use super::eval::{EvalError, Scope, VariableFault};
use super::expression::Deferred;
use super::file_expressions::{FileExpressions, Validation};
use super::files::Files;
use super::module::{Module, Setting, Site, Variable};
use super::reuse::Reuse;
use crate::model::diagnostic::Place;
use crate::model::engine::Dialect;
use crate::model::limits;
use crate::model::sync::lock;
use crate::model::value::Value;

/// What all modules of one root share.
pub struct RootContext {
    pub files: Arc<dyn Files>,
    pub dialect: &'static Dialect,
    pub absolute_dir: String,
    pub workspace: String,
    /// References being evaluated right now, across modules.
    pub depth: AtomicU64,
    /// How many places have been looked up for messages.
    pub located: AtomicU64,
    pub reuse: Reuse,
}

/// Where a module's variables get their values.
pub enum Caller {
    Root(BTreeMap<String, Deferred>),
    Call {
        parent: Arc<ModuleScope>,
        name: String,
    },
    /// A test's `run` block, with the values that it gives. They are evaluated in the root's scope.
    Test {
        root: Arc<ModuleScope>,
        values: BTreeMap<String, Deferred>,
    },
}

pub struct ModuleScope {
    pub module: Arc<Module>,
    /// As in the manifest.
    pub dir: String,
    pub context: Arc<RootContext>,
    /// Whether the source of any call is more than plain text.
    pub has_computed_sources: bool,
    caller: Caller,
    /// `None` while a value is being evaluated, which is how cycles show.
    values: Mutex<HashMap<String, Option<Result<Value, EvalError>>>>,
}

impl ModuleScope {
    pub fn new(
        module: Arc<Module>,
        dir: String,
        context: Arc<RootContext>,
        caller: Caller,
    ) -> Arc<Self> {
        let mut sources = module.calls.values().map(|call| call.source.as_ref());
        let has_computed_sources =
            sources.any(|source| source.is_none_or(|source| source.literal.is_none()));
        Arc::new(Self {
            module,
            dir,
            context,
            has_computed_sources,
            caller,
            values: Mutex::default(),
        })
    }

    pub fn locate(&self, site: Site, inner: &[&str]) -> Place {
        /// Each lookup reads its file again, which thousands of errors would make quadratic.
        const MOST_LOCATED: u64 = 100;
        if self.context.located.fetch_add(1, Ordering::Relaxed) >= MOST_LOCATED {
            return Place::file(&self.module.file_path(&self.dir, site));
        }
        self.module
            .locate(&*self.context.files, &self.dir, site, inner)
    }

    /// The text of a call's `source` or `version`. `None` for null.
    pub fn setting(&self, setting: &Setting, name: &str) -> Result<Option<String>, ConfigError> {
        if setting.literal.is_some() {
            return Ok(setting.literal.clone());
        }
        let text = self.evaluate(setting.site, name).and_then(optional_text);
        text.map_err(|cause| {
            let error = self.explain(&format!("module's {name}"), &cause);
            error.at(self.locate(setting.site, &[name]))
        })
    }

    /// The error for `subject`, which init needs and cannot evaluate.
    pub fn explain(&self, subject: &str, cause: &EvalError) -> ConfigError {
        ConfigError::from(ConfigFault::Unevaluable {
            subject: subject.to_owned(),
            cause: cause.clone(),
            dialect: self.context.dialect,
        })
    }

    /// Every `const` variable needs a valid value, used or not.
    pub fn check_const_variables(&self) -> Result<(), ConfigError> {
        for (name, variable) in &self.module.variables {
            if variable.is_const != Some(true) || variable.is_secret() {
                continue;
            }
            match self.lookup("var", name) {
                Ok(_) => self.validate(name, variable)?,
                Err(EvalError::Unsupported(_)) => {}
                Err(_) if matches!(self.caller, Caller::Test { .. }) => {}
                Err(cause) => {
                    let error = self.explain(&format!("const variable {name:?}"), &cause);
                    return Err(error.at(self.locate(variable.site, &[])));
                }
            }
        }
        Ok(())
    }

    /// Only a condition that is surely false counts. The engine judges the others in `plan`.
    fn validate(&self, name: &str, variable: &Variable) -> Result<(), ConfigError> {
        let expressions = self.expressions_of(variable.site)?;
        let mut rules = expressions.validations(variable.site.block).iter();
        let is_broken =
            |rule: &&Validation| matches!(rule.condition.evaluate(self), Ok(Value::Bool(false)));
        let Some(broken) = rules.find(is_broken) else {
            return Ok(());
        };
        let message = broken
            .error_message
            .as_ref()
            .and_then(|message| message.evaluate(self).ok()?.as_text());
        let fault = ConfigFault::FailedValidation {
            variable: name.to_owned(),
            message: message.unwrap_or_default(),
        };

        let path = self.module.file_path(&self.dir, variable.site);
        let source = self.context.files.read(&path)?.unwrap_or_default();
        Err(fault.at(Place::span(&path, &source, broken.span.clone())))
    }

    fn evaluate(&self, site: Site, name: &str) -> Result<Value, EvalError> {
        self.argument(site, name)?.evaluate(self)
    }

    fn argument(&self, site: Site, name: &str) -> Result<Arc<Argument>, EvalError> {
        let path = || self.module.file_path(&self.dir, site);
        let found = self.expressions_of(site).and_then(|expressions| {
            let argument = expressions.argument(site.block, name).cloned();
            argument.ok_or_else(|| ConfigError::changed_meanwhile(&path()))
        });
        found.map_err(|error| {
            EvalError::Invalid(format!("{} cannot be read again: {error}", path()))
        })
    }

    fn expressions_of(&self, site: Site) -> Result<Arc<FileExpressions>, ConfigError> {
        let path = self.module.file_path(&self.dir, site);
        self.context.reuse.expressions(path, &*self.context.files)
    }

    fn variable(&self, name: &str) -> Result<Value, EvalError> {
        let error = |fault| EvalError::Variable {
            name: name.to_owned(),
            fault,
        };
        let Some(variable) = self.module.variables.get(name) else {
            return Err(error(VariableFault::Undeclared));
        };
        let is_known_early = variable
            .is_const
            .unwrap_or(self.context.dialect.evaluates_early);
        if variable.is_secret() || !is_known_early {
            return Err(EvalError::Unknown(format!("var.{name}")));
        }
        let given = self.given_value(name)?;
        let given = given.filter(|value| variable.is_nullable || *value != Value::Null);
        let value = match (given, variable.default) {
            (Some(given), _) => given,
            (None, Some(site)) => self.argument(site, "default")?.constant()?,
            (None, None) => return Err(error(VariableFault::Unset)),
        };
        match variable.declared_type {
            Some(site) => {
                let type_text = self.argument(site, "type")?.source_text();
                self.context.reuse.convert(value, type_text)
            }
            None => Ok(value),
        }
    }

    /// What the caller gives for a variable.
    fn given_value(&self, variable: &str) -> Result<Option<Value>, EvalError> {
        match &self.caller {
            Caller::Root(values) => values.get(variable).map(Deferred::constant).transpose(),
            Caller::Call { parent, name } => {
                let call = parent.module.calls.get(name);
                let site = call.and_then(|call| call.arguments.get(variable));
                site.map(|site| parent.evaluate(*site, variable))
                    .transpose()
            }
            Caller::Test { root, values } => values
                .get(variable)
                .map(|value| value.evaluate(&**root))
                .transpose(),
        }
    }

    /// Computes the value of `reference` at most once, and stops a chain that is circular or too long.
    fn once(
        &self,
        reference: String,
        compute: impl FnOnce() -> Result<Value, EvalError>,
    ) -> Result<Value, EvalError> {
        match lock(&self.values).get(&reference) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                return Err(EvalError::Unknown(format!(
                    "{reference}, which refers to itself,"
                )));
            }
            None => {}
        }
        lock(&self.values).insert(reference.clone(), None);

        let limit = limits::REFERENCE_DEPTH;
        let depth = self.context.depth.fetch_add(1, Ordering::Relaxed);
        let value = if depth < limit.most {
            compute()
        } else {
            Err(EvalError::Unknown(format!(
                "{reference}, which is past the limit of {limit},"
            )))
        };
        self.context.depth.fetch_sub(1, Ordering::Relaxed);

        lock(&self.values).insert(reference, Some(value.clone()));
        value
    }
}

impl Scope for ModuleScope {
    fn lookup(&self, root: &str, name: &str) -> Result<Value, EvalError> {
        let reference = format!("{root}.{name}");
        let text = |text: &str| Ok(Value::String(text.to_owned()));
        match (root, name) {
            ("var", _) => self.once(reference, || self.variable(name)),
            ("local", _) => match self.module.locals.get(name) {
                Some(site) => self.once(reference, || self.evaluate(*site, name)),
                None => Err(EvalError::Invalid(format!("{reference} is not declared"))),
            },
            ("path", "module") => text(&self.dir),
            ("path", "root") => text("."),
            ("path", "cwd") => text(&self.context.absolute_dir),
            ("terraform" | "tofu", "workspace") if self.context.dialect.evaluates_early => {
                text(&self.context.workspace)
            }
            _ => Err(EvalError::Unknown(reference)),
        }
    }

    fn read_file(&self, path: &str) -> Result<Option<Vec<u8>>, EvalError> {
        let contents = self.context.files.read(path);
        contents.map_err(|error| EvalError::Invalid(error.to_string()))
    }

    fn dialect(&self) -> Option<&'static Dialect> {
        Some(self.context.dialect)
    }
}

fn optional_text(value: Value) -> Result<Option<String>, EvalError> {
    match value {
        Value::List(_) | Value::Object(_) => Err(EvalError::Invalid(format!(
            "it is a {}, not a string",
            value.type_name()
        ))),
        _ => Ok(value.as_text()),
    }
}
