//! Work that the modules of one root share, so that a module's many calls do not each repeat it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::error::ConfigError;
use super::eval::{EvalError, Type};
use super::file_expressions::FileExpressions;
use super::files::Files;
use crate::model::sync::lock;
use crate::model::value::Value;

#[derive(Default)]
pub struct Reuse {
    /// By path.
    expressions: Mutex<HashMap<String, Arc<FileExpressions>>>,
    /// By the type's text and the given collection's address.
    conversions: Mutex<HashMap<(String, usize), Conversion>>,
}

struct Conversion {
    /// Held so that no other collection gets its address.
    _given: Value,
    result: Result<Value, EvalError>,
}

impl Reuse {
    /// Each file is parsed once, however many of its expressions are needed.
    pub(super) fn expressions(
        &self,
        path: String,
        files: &dyn Files,
    ) -> Result<Arc<FileExpressions>, ConfigError> {
        let mut known = lock(&self.expressions);
        if let Some(expressions) = known.get(&path) {
            return Ok(expressions.clone());
        }
        let source = files.read(&path)?.unwrap_or_default();
        let expressions = Arc::new(FileExpressions::parse(&path, &source)?);
        known.insert(path, expressions.clone());
        Ok(expressions)
    }

    /// A collection that many calls pass to variables of one type is converted once.
    pub(super) fn convert(&self, value: Value, type_text: String) -> Result<Value, EvalError> {
        let address = match &value {
            Value::List(items) => items.address(),
            Value::Object(members) => members.address(),
            _ => return Type::parse(&type_text)?.convert(value),
        };
        let mut known = lock(&self.conversions);
        let conversion = known
            .entry((type_text, address))
            .or_insert_with_key(|(type_text, _)| Conversion {
                result: Type::parse(type_text).and_then(|wanted| wanted.convert(value.clone())),
                _given: value,
            });
        conversion.result.clone()
    }
}
