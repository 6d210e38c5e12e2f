//! References, attribute access, indexing and splats.

use hcl::edit::Decorated;
use hcl::edit::expr::{Expression, Traversal, TraversalOperator};

use super::convert::{to_integer, to_text};
use super::error::{Result, invalid};
use super::expression::Evaluator;
use super::limits::StackGuard;
use crate::model::value::Value;

type Step = Decorated<TraversalOperator>;

impl Evaluator<'_> {
    pub(super) fn traversal(&mut self, traversal: &Traversal) -> Result<Value> {
        let steps = traversal.operators.as_slice();
        if let Expression::Variable(root) = &traversal.expr
            && self.bound(root.as_str()).is_none()
            && !self.in_template_file
            && let Some((first, rest)) = steps.split_first()
            && let Some(name) = static_name(first)
        {
            let start = self.scope.lookup(root.as_str(), name)?;
            self.budget.charge_copy(&start)?;
            return self.follow(start, rest);
        }
        let start = self.value(&traversal.expr)?;
        self.follow(start, steps)
    }

    fn follow(&mut self, mut value: Value, mut steps: &[Step]) -> Result<Value> {
        let _guard = StackGuard::enter()?;
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            value = match step.value() {
                TraversalOperator::GetAttr(name) => attribute(value, name.as_str())?,
                TraversalOperator::LegacyIndex(position) => {
                    index(value, &Value::Number(*position.value() as f64))?
                }
                TraversalOperator::Index(key) => index(value, &self.value(key)?)?,
                TraversalOperator::FullSplat(_) => return self.splat(value, rest),
                TraversalOperator::AttrSplat(_) => {
                    // `.*` takes only the dotted steps; a later `[0]` indexes its result.
                    let (dotted, later) =
                        rest.split_at(rest.iter().take_while(|step| is_dotted(step)).count());
                    steps = later;
                    self.splat(value, dotted)?
                }
            };
        }
        Ok(value)
    }

    fn splat(&mut self, value: Value, steps: &[Step]) -> Result<Value> {
        self.budget.charge(&value)?;
        let items = match value {
            Value::Null => Vec::new(),
            Value::List(items) => items.into_owned(),
            single => vec![single],
        };
        let result = Value::List(
            items
                .into_iter()
                .map(|item| self.follow(item, steps))
                .collect::<Result<_>>()?,
        );
        self.budget.charge(&result)?;
        Ok(result)
    }
}

fn is_dotted(step: &Step) -> bool {
    matches!(
        step.value(),
        TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
    )
}

fn static_name(step: &Step) -> Option<&str> {
    match step.value() {
        TraversalOperator::GetAttr(name) => Some(name.as_str()),
        TraversalOperator::Index(Expression::String(name)) => Some(name.as_str()),
        _ => None,
    }
}

fn attribute(value: Value, name: &str) -> Result<Value> {
    match value {
        Value::Object(members) => members
            .get(name)
            .cloned()
            .ok_or_else(|| invalid(format!("the object has no attribute {name:?}"))),
        other => Err(invalid(format!(
            "a {} value has no attribute {name:?}",
            other.type_name()
        ))),
    }
}

fn index(value: Value, key: &Value) -> Result<Value> {
    match value {
        Value::List(items) => {
            let position = to_integer(key)?;
            let length = items.len();
            let item = usize::try_from(position)
                .ok()
                .and_then(|position| items.get(position).cloned());
            item.ok_or_else(|| {
                invalid(format!(
                    "index {position} is outside a list of length {length}"
                ))
            })
        }
        Value::Object(_) => attribute(value, &to_text(key)?),
        other => Err(invalid(format!(
            "a {} value cannot be indexed",
            other.type_name()
        ))),
    }
}
