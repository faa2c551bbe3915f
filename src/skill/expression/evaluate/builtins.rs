//! What each built-in function gives.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use jiff::Timestamp;
use rust_decimal::Decimal;
use serde_json::Value;

use super::operand::Operand;
use super::{Evaluator, Visitor};
use crate::report::phrase::quote;
use crate::skill::expression::arithmetic::{MAX_PLACES, calculate, parse_decimal, round};
use crate::skill::expression::compare::{bytes_compared, order};
use crate::skill::expression::error::{EvalError, EvalErrorKind, describe};
use crate::skill::expression::time::{date_of, hours_between, parse_time};
use crate::skill::expression::{Comparison, Function, Node, Pattern, gather};

/// The units of effort that reading or writing a time takes.
const TIME_COST: usize = 5;

impl Function {
    fn needs(self, wanted: &str, found: String) -> EvalError {
        EvalError::invalid(format!("`{}` needs {wanted}, not {found}", self.name()))
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn call(self, function: Function, arguments: &'a [Node]) -> Result<Operand<'a>, EvalError> {
        // A tree that was built or edited in code has not been through the parser's check.
        function.check_count(arguments.len()).map_err(EvalError::invalid)?;
        Ok(match function {
            Function::Len => Value::from(self.len(&arguments[0])?).into(),
            Function::Sum => Operand::Exact(self.sum(&arguments[0])?),
            Function::Min => self.extreme(function, arguments, Ordering::Less)?.into(),
            Function::Max => self.extreme(function, arguments, Ordering::Greater)?.into(),
            Function::Any => Value::from(self.has_item_that_is(true, function, &arguments[0])?).into(),
            Function::All => Value::from(!self.has_item_that_is(false, function, &arguments[0])?).into(),
            Function::Zip => self.zip(&arguments[0], &arguments[1])?.into(),
            Function::Values => self.values(&arguments[0])?.into(),
            Function::Abs => Operand::Exact(self.as_number(function, &self.operand(&arguments[0])?)?.abs()),
            Function::Round => Operand::Exact(self.round(&arguments[0], &arguments[1])?),
            Function::Number => self.number(&arguments[0])?,
            Function::StartsWith => Value::from(self.starts_with(&arguments[0], &arguments[1])?).into(),
            Function::Lower => Value::from(self.lower(&arguments[0])?).into(),
            Function::Matches => Value::from(self.matches(&arguments[0], &arguments[1])?).into(),
            Function::HoursSince => Operand::Exact(self.hours_since(&arguments[0])?),
            Function::Today => Value::from(date_of(self.now(function)?)).into(),
        })
    }

    fn as_number(self, function: Function, operand: &Operand) -> Result<Decimal, EvalError> {
        self.decimal(operand)?.ok_or_else(|| function.needs("a number", operand.describe()))
    }

    /// The text of an argument, charged for as if all of it were read.
    fn as_text(self, function: Function, value: &Value) -> Result<&str, EvalError> {
        let text = value.as_str().ok_or_else(|| function.needs("text", describe(value)))?;
        self.effort.spend_on_bytes(text.len())?;
        Ok(text)
    }

    fn each_item(self, function: Function, list: &'a Node, visit: &mut Visitor) -> Result<(), EvalError> {
        if let Node::Comprehension(comprehension) = list {
            return self.each_element(comprehension, visit);
        }
        for item in as_list(function, &*self.value(list)?)? {
            self.effort.spend(1)?;
            if visit(item.into())?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn len(self, argument: &'a Node) -> Result<usize, EvalError> {
        if let Node::Comprehension(comprehension) = argument {
            let mut length = 0;
            self.each_element(comprehension, &mut |_| {
                length += 1;
                Ok(ControlFlow::Continue(()))
            })?;
            return Ok(length);
        }
        match &*self.value(argument)? {
            Value::Array(items) => Ok(items.len()),
            Value::Object(members) => Ok(members.len()),
            Value::String(text) => {
                self.effort.spend_on_bytes(text.len())?;
                Ok(text.chars().count())
            }
            other => Err(Function::Len.needs("a list, text or a map", describe(other))),
        }
    }

    fn sum(self, list: &'a Node) -> Result<Decimal, EvalError> {
        let mut total = Decimal::ZERO;
        self.each_item(Function::Sum, list, &mut |item| {
            total = calculate(total, '+', self.as_number(Function::Sum, &item)?)?;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(total)
    }

    /// The item that is `wanted` (less or greater) against all the others.
    fn extreme(self, function: Function, arguments: &'a [Node], wanted: Ordering) -> Result<Value, EvalError> {
        let mut best: Option<Value> = None;
        let mut consider = |item: Operand| {
            let item = self.json(item)?;
            if !item.is_number() && !item.is_string() {
                return Err(function.needs("numbers or texts", describe(&item)));
            }
            if let Some(best) = &best {
                self.effort.spend_on_bytes(bytes_compared(&item, Comparison::Less, best))?;
                if order(&item, best)? != wanted {
                    return Ok(ControlFlow::Continue(()));
                }
            }
            best = Some(self.effort.copy(&item)?);
            Ok(ControlFlow::Continue(()))
        };
        if let [list] = arguments {
            self.each_item(function, list, &mut consider)?;
        } else {
            for argument in arguments {
                consider(self.operand(argument)?).map(drop)?;
            }
        }
        best.ok_or_else(|| function.needs("at least one item", "an empty list".into()))
    }

    /// Stops at the first item that is true, or false, as asked.
    fn has_item_that_is(self, truth: bool, function: Function, list: &'a Node) -> Result<bool, EvalError> {
        let mut found = false;
        self.each_item(function, list, &mut |item| {
            found = item.is_true() == truth;
            Ok(if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(found)
    }

    fn zip(self, left: &'a Node, right: &'a Node) -> Result<Value, EvalError> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        let (left, right) = (as_list(Function::Zip, &left)?, as_list(Function::Zip, &right)?);
        if left.len() != right.len() {
            let found = format!("of {} and {} items", left.len(), right.len());
            return Err(Function::Zip.needs("lists of the same length", found));
        }
        let pairs = left.iter().zip(right).map(|(a, b)| Ok(vec![self.effort.copy(a)?, self.effort.copy(b)?].into()));
        gather(pairs).map(Value::Array)
    }

    fn values(self, map: &'a Node) -> Result<Value, EvalError> {
        match &*self.value(map)? {
            Value::Object(members) => gather(members.values().map(|value| self.effort.copy(value))).map(Value::Array),
            other => Err(Function::Values.needs("a map", describe(other))),
        }
    }

    fn round(self, number: &'a Node, places: &'a Node) -> Result<Decimal, EvalError> {
        let number = self.as_number(Function::Round, &self.operand(number)?)?;
        let places = self.operand(places)?;
        match self.decimal(&places)?.filter(Decimal::is_integer).map(u32::try_from) {
            Some(Ok(places)) if places <= MAX_PLACES => Ok(round(number, places)),
            _ => Err(Function::Round.needs(&format!("0 to {MAX_PLACES} places"), places.describe())),
        }
    }

    fn number(self, argument: &'a Node) -> Result<Operand<'a>, EvalError> {
        let value = self.value(argument)?;
        if value.is_number() {
            return Ok(Operand::Json(value));
        }
        match parse_decimal(self.as_text(Function::Number, &value)?) {
            Some(number) => Ok(Operand::Exact(number)),
            None => Err(Function::Number.needs("text such as '12.50'", describe(&value))),
        }
    }

    fn starts_with(self, text: &'a Node, prefix: &'a Node) -> Result<bool, EvalError> {
        let (text, prefix) = (self.value(text)?, self.value(prefix)?);
        Ok(self.as_text(Function::StartsWith, &text)?.starts_with(self.as_text(Function::StartsWith, &prefix)?))
    }

    fn lower(self, text: &'a Node) -> Result<String, EvalError> {
        let text = self.value(text)?;
        let text = self.as_text(Function::Lower, &text)?;
        if !text.is_ascii() {
            // Each character is then looked up in a table, which is far slower than copying it.
            self.effort.spend(text.len() / 4)?;
        }
        Ok(text.to_lowercase())
    }

    fn matches(self, text: &'a Node, pattern: &'a Node) -> Result<bool, EvalError> {
        let text = self.value(text)?;
        let text = self.as_text(Function::Matches, &text)?;
        let pattern = match pattern {
            Node::Pattern(pattern) => pattern,
            computed => &self.computed_pattern(computed)?,
        };
        let regex = pattern.regex().map_err(|why| {
            EvalError::invalid(format!("{} is not a regular expression: {why}", quote(pattern.text())))
        })?;
        self.effort.spend(pattern.search_cost(text))?;
        Ok(regex.is_match(text))
    }

    fn computed_pattern(self, node: &'a Node) -> Result<Pattern, EvalError> {
        let text = self.value(node)?;
        let text = self.as_text(Function::Matches, &text)?;
        if let Some(pattern) = self.patterns.borrow().get(text) {
            return Ok(pattern.clone());
        }
        let pattern = Pattern::new(text.into());
        self.effort.spend(pattern.compile_cost())?;
        self.patterns.borrow_mut().insert(text.into(), pattern.clone());
        Ok(pattern)
    }

    fn hours_since(self, time: &'a Node) -> Result<Decimal, EvalError> {
        let value = self.value(time)?;
        match parse_time(self.as_text(Function::HoursSince, &value)?) {
            Some(time) => Ok(hours_between(time, self.now(Function::HoursSince)?)),
            None => Err(Function::HoursSince.needs("a time such as 2026-01-05T09:00:00Z", describe(&value))),
        }
    }

    fn now(self, function: Function) -> Result<Timestamp, EvalError> {
        self.effort.spend(TIME_COST)?;
        self.scope.now().ok_or_else(|| EvalError {
            kind: EvalErrorKind::NoClock,
            message: format!("`{}` needs the time, and no `now` was given", function.name()),
        })
    }
}

fn as_list(function: Function, value: &Value) -> Result<&[Value], EvalError> {
    match value {
        Value::Array(items) => Ok(items),
        other => Err(function.needs("a list", describe(other))),
    }
}
