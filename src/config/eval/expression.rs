//! The evaluator's state, and literals, collections and `for` expressions.

use std::collections::BTreeMap;

use hcl::edit::expr::{Expression, ForExpr, ObjectKey};
use hcl::edit::{Decorated, Ident};

use super::convert::{mismatch, number, string, to_text, too_precise};
use super::error::{Result, invalid};
use super::large_objects;
use super::limits::{Budget, NODE_SIZE, StackGuard};
use super::scope::Scope;
use crate::model::value::{Value, normalize};

pub(super) struct Evaluator<'a> {
    /// The text that was parsed.
    pub source: &'a str,
    pub scope: &'a dyn Scope,
    pub budget: &'a Budget,
    /// Names bound by `for` and by `templatefile`, innermost last.
    pub bindings: Vec<(String, Value)>,
    /// A template file sees its own variables and none of the scope's.
    pub in_template_file: bool,
}

/// The head of a `for` expression or directive.
pub(super) struct Loop<'a> {
    pub key: Option<&'a Decorated<Ident>>,
    pub value: &'a Decorated<Ident>,
    pub collection: &'a Expression,
}

impl<'a> Evaluator<'a> {
    pub fn new(source: &'a str, scope: &'a dyn Scope, budget: &'a Budget) -> Self {
        Evaluator {
            source,
            scope,
            budget,
            bindings: Vec::new(),
            in_template_file: false,
        }
    }

    pub fn value(&mut self, expression: &Expression) -> Result<Value> {
        let _guard = StackGuard::enter()?;
        // Paid in advance, so that expressions that fail use up the budget too.
        self.budget.spend(NODE_SIZE)?;
        let value = match expression {
            Expression::Null(_) => Ok(Value::Null),
            Expression::Bool(flag) => Ok(Value::Bool(*flag.value())),
            Expression::Number(literal) => literal
                .value()
                .as_f64()
                .ok_or_else(too_precise)
                .and_then(number),
            Expression::String(text) => Ok(string(text.as_str())),
            Expression::Array(items) => self.values(items.iter()).map(Value::list),
            Expression::StringTemplate(template) => self.quoted_template(template),
            Expression::HeredocTemplate(heredoc) => self.heredoc(heredoc),
            Expression::Parenthesis(wrapper) => self.value(wrapper.inner()),
            Expression::Variable(name) => self.variable(name.as_str()),
            Expression::Conditional(conditional) => self.conditional(conditional),
            Expression::Object(_) => self.object(expression),
            Expression::FuncCall(call) if large_objects::is_split(call) => self.object(expression),
            Expression::FuncCall(call) => self.call(call),
            Expression::Traversal(traversal) => self.traversal(traversal),
            Expression::UnaryOp(operation) => self.unary(operation),
            Expression::BinaryOp(operation) => self.binary(operation),
            Expression::ForExpr(comprehension) => self.comprehension(comprehension),
        }?;
        self.budget.charge_copy(&value)?;
        Ok(value)
    }

    pub fn values<'e>(
        &mut self,
        expressions: impl Iterator<Item = &'e Expression>,
    ) -> Result<Vec<Value>> {
        expressions
            .map(|expression| self.value(expression))
            .collect()
    }

    pub fn bound(&self, name: &str) -> Option<&Value> {
        self.bindings
            .iter()
            .rev()
            .find(|(bound, _)| bound == name)
            .map(|(_, value)| value)
    }

    fn variable(&self, name: &str) -> Result<Value> {
        self.bound(name).cloned().ok_or_else(|| {
            if self.in_template_file {
                invalid(format!(
                    "the template uses {name}, which is not among its variables"
                ))
            } else {
                invalid(format!(
                    "{name} is not a complete reference; a string needs quotes"
                ))
            }
        })
    }

    fn object(&mut self, object: &Expression) -> Result<Value> {
        let entries =
            large_objects::entries(object).ok_or_else(|| invalid("expected an object"))?;
        let mut members = BTreeMap::new();
        for (key, member) in entries {
            let key = match key {
                ObjectKey::Ident(name) => normalize(name.as_str().to_owned()),
                // As a key, a keyword is only a name.
                ObjectKey::Expression(Expression::Null(_)) => "null".to_owned(),
                ObjectKey::Expression(key) => to_text(&self.value(key)?)?,
            };
            self.budget.spend(key.len())?;
            members.insert(key, self.value(member)?);
        }
        Ok(Value::object(members))
    }

    fn comprehension(&mut self, comprehension: &ForExpr) -> Result<Value> {
        let ForExpr {
            intro,
            key_expr,
            value_expr,
            grouping,
            cond,
            ..
        } = comprehension;
        let head = Loop {
            key: intro.key_var.as_ref(),
            value: &intro.value_var,
            collection: &intro.collection_expr,
        };
        let mut items = Vec::new();
        let mut members = BTreeMap::new();
        self.for_each(&head, &mut |this| {
            if let Some(filter) = cond
                && !this.condition(&filter.expr)?
            {
                return Ok(());
            }
            let Some(key_expr) = key_expr else {
                items.push(this.value(value_expr)?);
                return Ok(());
            };
            let key = to_text(&this.value(key_expr)?)?;
            let value = this.value(value_expr)?;
            match members.get_mut(&key) {
                Some(Value::List(group)) if *grouping => group.to_mut().push(value),
                Some(_) => {
                    return Err(invalid(format!(
                        "a for expression produces the key {key:?} twice"
                    )));
                }
                None if *grouping => {
                    members.insert(key, Value::list(vec![value]));
                }
                None => {
                    members.insert(key, value);
                }
            }
            Ok(())
        })?;
        Ok(if key_expr.is_some() {
            Value::object(members)
        } else {
            Value::list(items)
        })
    }

    /// Runs `body` once for each element, with the loop's names bound.
    pub fn for_each(
        &mut self,
        head: &Loop<'_>,
        body: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let collection = self.value(head.collection)?;
        self.budget.charge(&collection)?;
        let entries: Vec<(Value, Value)> = match collection {
            // A set's elements are their own keys. Values do not record being sets, but a call shows it.
            Value::List(items) if returns_set(head.collection) => items
                .iter()
                .map(|item| (item.clone(), item.clone()))
                .collect(),
            Value::List(items) => (0u32..)
                .map(|position| Value::Number(position.into()))
                .zip(items.into_owned())
                .collect(),
            Value::Object(members) => members
                .into_owned()
                .into_iter()
                .map(|(key, member)| (Value::String(key), member))
                .collect(),
            other => return Err(mismatch("a collection to iterate over", &other)),
        };
        let outer = self.bindings.len();
        for (key, value) in entries {
            self.bindings
                .extend(head.key.map(|name| (name.as_str().to_owned(), key)));
            self.bindings.push((head.value.as_str().to_owned(), value));
            let outcome = body(self);
            self.bindings.truncate(outer);
            outcome?;
        }
        Ok(())
    }
}

/// Whether the expression is a call whose result is always a set.
fn returns_set(expression: &Expression) -> bool {
    match expression {
        Expression::Parenthesis(wrapper) => returns_set(wrapper.inner()),
        Expression::FuncCall(call) => {
            matches!(
                call.name.name.as_str(),
                "toset" | "setunion" | "setintersection" | "setsubtract"
            )
        }
        _ => false,
    }
}
