//! Unary, binary and conditional operators.

use hcl::edit::expr::{BinaryOp, BinaryOperator, Conditional, Expression, UnaryOp, UnaryOperator};

use super::convert::{EXACT_DIGITS, number, to_bool, to_number, unify};
use super::error::{EvalError, Result, invalid, unsupported};
use super::expression::Evaluator;
use crate::model::value::Value;

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operation: &UnaryOp) -> Result<Value> {
        let operand = self.value(&operation.expr)?;
        match *operation.operator.value() {
            UnaryOperator::Neg => number(-to_number(&operand)?),
            UnaryOperator::Not => Ok(Value::Bool(!to_bool(&operand)?)),
        }
    }

    pub(super) fn binary(&mut self, operation: &BinaryOp) -> Result<Value> {
        let operator = *operation.operator.value();
        if matches!(operator, BinaryOperator::And | BinaryOperator::Or) {
            return self
                .logical(operation, operator == BinaryOperator::Or)
                .map(Value::Bool);
        }
        let left = self.value(&operation.lhs_expr)?;
        let right = self.value(&operation.rhs_expr)?;
        let numbers = || Ok::<_, EvalError>((to_number(&left)?, to_number(&right)?));
        let compare =
            |holds: fn(&f64, &f64) -> bool| numbers().map(|(a, b)| Value::Bool(holds(&a, &b)));
        // A comparison ends with the smaller operand at the latest.
        let are_equal = || {
            let smaller = left.extent().bytes.min(right.extent().bytes);
            self.budget.spend(smaller).map(|()| left == right)
        };
        match operator {
            BinaryOperator::Eq => are_equal().map(Value::Bool),
            BinaryOperator::NotEq => are_equal().map(|equal| Value::Bool(!equal)),
            BinaryOperator::Less => compare(f64::lt),
            BinaryOperator::LessEq => compare(f64::le),
            BinaryOperator::Greater => compare(f64::gt),
            BinaryOperator::GreaterEq => compare(f64::ge),
            _ => numbers().and_then(|(a, b)| arithmetic(operator, a, b)),
        }
    }

    /// Either operand that equals `decisive` settles the result, even if the other one fails.
    fn logical(&mut self, operation: &BinaryOp, decisive: bool) -> Result<bool> {
        let mut operand = |expression| match self.value(expression)? {
            // Terraform's `&&` reads null as false.
            Value::Null if !decisive => Ok(false),
            value => to_bool(&value),
        };
        let left = operand(&operation.lhs_expr);
        if matches!(left, Ok(flag) if flag == decisive) {
            return left;
        }
        match (left, operand(&operation.rhs_expr)) {
            (_, Ok(right)) if right == decisive => Ok(decisive),
            (Err(EvalError::Invalid(_)), Err(error)) | (Err(error), _) => Err(error),
            (Ok(_), right) => right,
        }
    }

    pub(super) fn condition(&mut self, expression: &Expression) -> Result<bool> {
        to_bool(&self.value(expression)?)
    }

    pub(super) fn conditional(&mut self, conditional: &Conditional) -> Result<Value> {
        let Conditional {
            cond_expr,
            true_expr,
            false_expr,
            ..
        } = conditional;
        let (taken, other) = if self.condition(cond_expr)? {
            (true_expr, false_expr)
        } else {
            (false_expr, true_expr)
        };
        let result = self.value(taken)?;
        // The other branch has a say in the type, but its errors do not count.
        let Ok(mut other) = self.value(other) else {
            return Ok(result);
        };
        self.budget.charge(&result)?;
        self.budget.charge(&other)?;
        let mut converted = result.clone();
        match unify(vec![&mut converted, &mut other]) {
            Ok(()) => Ok(converted),
            // Whether two collections agree depends on element types that values do not carry.
            Err(EvalError::Invalid(_)) if result.type_name() == other.type_name() => Ok(result),
            Err(EvalError::Invalid(_)) => Err(invalid(format!(
                "the results of a conditional have different types: {} and {}",
                result.type_name(),
                other.type_name()
            ))),
            Err(error) => Err(error),
        }
    }
}

pub(super) fn arithmetic(operator: BinaryOperator, left: f64, right: f64) -> Result<Value> {
    let decimals = |number: f64| {
        number
            .to_string()
            .split_once('.')
            .map_or(0, |(_, fraction)| fraction.len())
    };
    let widest = decimals(left).max(decimals(right));
    let (result, places) = match operator {
        BinaryOperator::Plus => (left + right, widest),
        BinaryOperator::Minus => (left - right, widest),
        BinaryOperator::Mul => (left * right, decimals(left) + decimals(right)),
        _ if right == 0.0 => return Err(unsupported("division by zero")),
        BinaryOperator::Mod => (left % right, widest),
        _ if widest == 0 => return number(left / right),
        _ => {
            // Scaled to whole numbers, 0.3 / 0.1 is exactly 3.
            let scale = if widest <= EXACT_DIGITS {
                10f64.powi(widest as i32)
            } else {
                return number(left / right);
            };
            return number((left * scale).round() / (right * scale).round());
        }
    };
    // Terraform's wider numbers make 0.1 + 0.2 equal 0.3. Rounding to the operands' places does the same.
    if (1..=EXACT_DIGITS).contains(&places) {
        number(format!("{result:.places$}").parse().unwrap_or(result))
    } else {
        number(result)
    }
}
