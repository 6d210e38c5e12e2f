//! The variables and locals of one module in a root's tree, evaluated only when something needs them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::Files;
use super::eval::{EvalError, Scope, Type};
use super::expression::Deferred;
use super::load::block_labels;
use super::module::{Module, Setting, Site, changed_meanwhile};
use crate::format::outline;
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::engine::Dialect;
use crate::model::limits;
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
}

/// Where a module's variables get their values.
pub enum Caller {
    Root(BTreeMap<String, Deferred>),
    Call {
        parent: Arc<ModuleScope>,
        name: String,
    },
    Test,
}

/// The arguments of a file's top-level blocks, by the block's ordinal and their name.
type Arguments = HashMap<(usize, String), Deferred>;

pub struct ModuleScope {
    pub module: Arc<Module>,
    /// As in the manifest.
    pub dir: String,
    pub context: Arc<RootContext>,
    caller: Caller,
    /// `None` while a value is being evaluated, which is how cycles show.
    values: Mutex<HashMap<String, Option<Result<Value, EvalError>>>>,
    arguments: Mutex<HashMap<usize, Arguments>>,
}

impl ModuleScope {
    pub fn new(
        module: Arc<Module>,
        dir: String,
        context: Arc<RootContext>,
        caller: Caller,
    ) -> Arc<Self> {
        Arc::new(Self {
            module,
            dir,
            context,
            caller,
            values: Mutex::default(),
            arguments: Mutex::default(),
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
    pub fn setting(&self, setting: &Setting, name: &str) -> Result<Option<String>> {
        if setting.literal.is_some() {
            return Ok(setting.literal.clone());
        }
        let text = self
            .evaluate(setting.site, name)
            .and_then(|value| match value.as_text() {
                None if value != Value::Null => Err(EvalError::Invalid(format!(
                    "it is a {}, not a string",
                    value.type_name()
                ))),
                text => Ok(text),
            });
        text.map_err(|error| {
            self.explain(&format!("module's {name}"), &error)
                .at(self.locate(setting.site, &[name]))
        })
    }

    pub fn explain(&self, what: &str, error: &EvalError) -> Diagnostic {
        let hint = match error {
            EvalError::Unsupported(_) => {
                format!(
                    "write it without that function, or run `{} init` in this root",
                    self.context.dialect.command
                )
            }
            EvalError::Unknown(_) if !self.context.dialect.evaluates_early => {
                "use only literals, locals and variables with `const = true`".to_owned()
            }
            EvalError::Unknown(_) => {
                "use only literals, locals and variables that are not sensitive".to_owned()
            }
            EvalError::Invalid(_) => {
                "correct the expression, or give the variable a value with -var".to_owned()
            }
        };
        Diagnostic::error(
            "Expression cannot be evaluated",
            format!("The {what} is needed during init: {error}."),
        )
        .hint(hint)
    }

    /// Every `const` variable needs a valid value, used or not.
    pub fn check_const_variables(&self) -> Result<()> {
        for (name, variable) in self
            .module
            .variables
            .iter()
            .filter(|(_, variable)| variable.is_const)
        {
            match self.lookup("var", name) {
                Err(EvalError::Unsupported(_)) => continue,
                Err(_) if matches!(self.caller, Caller::Test) => continue,
                Err(error) => {
                    return Err(self
                        .explain(&format!("const variable {name:?}"), &error)
                        .at(self.locate(variable.site, &[])));
                }
                Ok(_) => {}
            }
            self.module.with_block(
                &*self.context.files,
                &self.dir,
                variable.site,
                |block, path, source| {
                    for rule in block.body.blocks_of("validation") {
                        let value = |argument| {
                            Deferred::new(&rule.body.attribute(argument)?.value)
                                .evaluate(self)
                                .ok()
                        };
                        if value("condition") == Some(Value::Bool(false)) {
                            let message = value("error_message")
                                .and_then(|message| message.as_text())
                                .unwrap_or_default();
                            let error = Diagnostic::error(
                                "Invalid value for variable",
                                format!("{name:?} fails its validation. {message}"),
                            );
                            return Err(error
                                .at(Place::span(path, source, rule.span.clone()))
                                .hint("give the variable another value"));
                        }
                    }
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    fn evaluate(&self, site: Site, name: &str) -> Result<Value, EvalError> {
        self.argument(site, name)?.evaluate(self)
    }

    fn argument(&self, site: Site, name: &str) -> Result<Deferred, EvalError> {
        let path = self.module.file_path(&self.dir, site);
        let read = || -> Result<Arguments> {
            let source = self.context.files.read(&path)?.unwrap_or_default();
            let body = outline::parse_file(&path, &source, block_labels)?;
            let wanted = body
                .blocks
                .iter()
                .enumerate()
                .filter(|(_, block)| ["module", "variable", "locals"].contains(&&*block.kind));
            let attributes = wanted.flat_map(|(ordinal, block)| {
                let escaped = block
                    .body
                    .blocks_of("_")
                    .flat_map(|inner| &inner.body.attributes);
                escaped.chain(&block.body.attributes).map(move |attribute| {
                    (
                        (ordinal, attribute.name.to_string()),
                        Deferred::new(&attribute.value),
                    )
                })
            });
            Ok(attributes.collect())
        };
        let mut files = self
            .arguments
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner());
        let arguments = match files.entry(site.file) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(read().map_err(|error| EvalError::Invalid(error.to_string()))?)
            }
        };
        arguments
            .get(&(site.block, name.to_owned()))
            .cloned()
            .ok_or_else(|| EvalError::Invalid(changed_meanwhile(&path).to_string()))
    }

    fn variable(&self, name: &str) -> Result<Value, EvalError> {
        let variable = self
            .module
            .variables
            .get(name)
            .ok_or_else(|| EvalError::Invalid(format!("var.{name} is not declared")))?;
        if variable.is_secret || !(variable.is_const || self.context.dialect.evaluates_early) {
            return Err(EvalError::Unknown(format!("var.{name}")));
        }
        let given = match &self.caller {
            Caller::Root(values) => values.get(name).map(Deferred::constant),
            Caller::Call { parent, name: call } => {
                let site = parent
                    .module
                    .calls
                    .get(call)
                    .and_then(|call| call.arguments.get(name));
                site.map(|site| parent.evaluate(*site, name))
            }
            Caller::Test => None,
        };
        let default = || {
            Some(
                self.argument(variable.default?, "default")
                    .and_then(|default| default.constant()),
            )
        };
        let value = given
            .or_else(default)
            .unwrap_or_else(|| Err(EvalError::Invalid(format!("var.{name} has no value"))))?;
        match variable.declared_type {
            Some(site) => Type::parse(&self.argument(site, "type")?.source_text())?.convert(value),
            None => Ok(value),
        }
    }

    fn once(
        &self,
        reference: String,
        compute: impl FnOnce() -> Result<Value, EvalError>,
    ) -> Result<Value, EvalError> {
        let values = || {
            self.values
                .lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner())
        };
        if let Some(known) = values().get(&reference) {
            return known.clone().unwrap_or_else(|| {
                Err(EvalError::Unknown(format!(
                    "{reference}, which refers to itself,"
                )))
            });
        }
        values().insert(reference.clone(), None);
        let value = match self.context.depth.fetch_add(1, Ordering::Relaxed)
            < limits::REFERENCE_DEPTH.most
        {
            true => compute(),
            false => Err(EvalError::Unknown(format!(
                "{reference}, which is past the limit of {},",
                limits::REFERENCE_DEPTH
            ))),
        };
        self.context.depth.fetch_sub(1, Ordering::Relaxed);
        values().insert(reference, Some(value.clone()));
        value
    }
}

impl Scope for ModuleScope {
    fn lookup(&self, root: &str, name: &str) -> Result<Value, EvalError> {
        let (reference, text) = (format!("{root}.{name}"), |text: &str| {
            Ok(Value::String(text.to_owned()))
        });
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
        self.context
            .files
            .read(path)
            .map_err(|error| EvalError::Invalid(error.detail))
    }
}
