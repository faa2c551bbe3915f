//! Works out the value of a tree.

mod builtins;
mod operand;

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::ControlFlow;

use rust_decimal::Decimal;
use serde_json::{Map, Value, json};

use operand::Operand;

use super::arithmetic::{calculate, to_decimal, to_value};
use super::compare::{bytes_compared, compare};
use super::error::{EvalError, EvalErrorKind, describe, preview};
use super::limits::{BoundedList, Effort, gather, weight};
use super::pattern::Pattern;
use super::scope::Scope;
use super::syntax::{Comprehension, EarlierCalls, ForClause, Node, Variable, WantedCalls};
use crate::document::MIB;
use crate::report::phrase::quote;

/// The units of effort that one search of the earlier calls takes.
const HISTORY_COST: usize = 20;
/// The units of effort that converting a number to or from a decimal takes.
const DECIMAL_COST: usize = 3;

impl Node {
    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value, EvalError> {
        let own_effort = Effort::default();
        let effort = scope.effort().unwrap_or(&own_effort);
        let patterns = RefCell::default();
        Evaluator { scope, effort, patterns: &patterns, locals: None }.owned(self)
    }
}

/// A comprehension's variable, and those of the clauses around it.
struct Local<'a> {
    name: &'a str,
    value: &'a Value,
    outer: Option<&'a Local<'a>>,
}

/// Takes the items of a list one at a time, and says whether it wants more.
type Visitor<'v> = dyn FnMut(Operand) -> Result<ControlFlow<()>, EvalError> + 'v;

#[derive(Clone, Copy)]
struct Evaluator<'a> {
    scope: &'a dyn Scope,
    effort: &'a Effort,
    /// Computed patterns, so that a comprehension compiles each only once.
    patterns: &'a RefCell<HashMap<String, Pattern>>,
    locals: Option<&'a Local<'a>>,
}

impl<'a> Evaluator<'a> {
    fn operand(self, node: &'a Node) -> Result<Operand<'a>, EvalError> {
        self.effort.spend(1)?;
        let answer = |holds: bool| Operand::from(Value::Bool(holds));
        match node {
            Node::Literal(value) => Ok(value.into()),
            Node::Pattern(pattern) => Ok(Value::from(pattern.text()).into()),
            Node::Variable(variable) => self.variable(variable),
            Node::Local(name) => self.local(name),
            Node::Access(subject, path) => self.access(subject, path),
            Node::List(items) => self.list(items),
            Node::Comprehension(comprehension) => self.comprehension(comprehension),
            Node::Defined(subject) => self.is_defined(subject).map(answer),
            Node::Not(inner) => self.holds(inner).map(|holds| answer(!holds)),
            Node::All(parts) => self.all_hold(parts).map(answer),
            Node::Any(parts) => self.any_holds(parts).map(answer),
            Node::Conditional { then, condition, otherwise } => {
                self.operand(if self.holds(condition)? { then } else { otherwise })
            }
            Node::Compare(left, comparison, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.effort.spend_on_bytes(bytes_compared(&left, *comparison, &right))?;
                compare(&left, *comparison, &right).map(answer)
            }
            Node::Arithmetic(left, operator, right) => self.arithmetic(left, *operator, right),
            Node::Call(function, arguments) => self.call(*function, arguments),
            Node::History(history) => self.history(history),
        }
    }

    fn value(self, node: &'a Node) -> Result<Cow<'a, Value>, EvalError> {
        self.json(self.operand(node)?)
    }

    fn owned(self, node: &'a Node) -> Result<Value, EvalError> {
        self.keep(self.operand(node)?)
    }

    fn holds(self, node: &'a Node) -> Result<bool, EvalError> {
        Ok(self.operand(node)?.is_true())
    }

    fn json<'o>(self, operand: Operand<'o>) -> Result<Cow<'o, Value>, EvalError> {
        match operand {
            Operand::Exact(number) => {
                self.effort.spend(DECIMAL_COST)?;
                to_value(number).map(Cow::Owned)
            }
            Operand::Json(value) => Ok(value),
        }
    }

    /// The operand as a value that borrows from nothing.
    fn keep(self, operand: Operand) -> Result<Value, EvalError> {
        match self.json(operand)? {
            Cow::Borrowed(value) => self.effort.copy(value),
            Cow::Owned(value) => Ok(value),
        }
    }

    /// The operand as a decimal, or none if it is not a number.
    fn decimal(self, operand: &Operand) -> Result<Option<Decimal>, EvalError> {
        match operand {
            Operand::Exact(number) => Ok(Some(*number)),
            Operand::Json(value) => {
                self.effort.spend(DECIMAL_COST)?;
                value.as_number().map(to_decimal).transpose()
            }
        }
    }

    /// Stops at the first part that is false, so `x is defined and x > 0` is safe.
    fn all_hold(self, parts: &'a [Node]) -> Result<bool, EvalError> {
        for part in parts {
            if !self.holds(part)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn any_holds(self, parts: &'a [Node]) -> Result<bool, EvalError> {
        for part in parts {
            if self.holds(part)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_defined(self, subject: &'a Node) -> Result<bool, EvalError> {
        let Err(error) = self.operand(subject) else { return Ok(true) };
        if matches!(error.kind, EvalErrorKind::Limit | EvalErrorKind::NoClock) {
            return Err(error);
        }
        // The message that is dropped here took work: it spelt out the subject and showed a value.
        self.effort.spend(20 + 4 * subject.descendants().count())?;
        Ok(false)
    }

    fn arithmetic(self, left: &'a Node, operator: char, right: &'a Node) -> Result<Operand<'a>, EvalError> {
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        if let (Some(start), '+', Some(end)) = (left.as_text(), operator, right.as_text()) {
            let bytes = start.len() + end.len();
            if bytes as u64 > 4 * MIB {
                return Err(EvalError::limit("the text is longer than the limit of 4 MiB"));
            }
            self.effort.spend_on_bytes(bytes)?;
            return Ok(Value::from([start, end].concat()).into());
        }
        match (self.decimal(&left)?, self.decimal(&right)?) {
            (Some(left), Some(right)) => calculate(left, operator, right).map(Operand::Exact),
            _ => Err(EvalError::invalid(format!(
                "`{operator}` needs two numbers, not {} and {}",
                left.describe(),
                right.describe()
            ))),
        }
    }

    fn list(self, items: &'a [Node]) -> Result<Operand<'a>, EvalError> {
        let list = Value::from(gather(items.iter().map(|item| self.owned(item)))?);
        // Gathering weighed every item, and does so again for each list around this one.
        self.effort.spend_on_bytes(weight(&list))?;
        Ok(list.into())
    }

    fn comprehension(self, comprehension: &'a Comprehension) -> Result<Operand<'a>, EvalError> {
        let mut list = BoundedList::default();
        self.each_element(comprehension, &mut |element| {
            let element = self.keep(element)?;
            self.effort.spend_on_bytes(weight(&element))?;
            list.push(element)?;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(Value::from(list.items).into())
    }

    /// Works out a comprehension's elements only as far as the visitor wants them.
    fn each_element(self, comprehension: &'a Comprehension, visit: &mut Visitor) -> Result<(), EvalError> {
        self.run_clauses(&comprehension.clauses, &comprehension.element, visit).map(drop)
    }

    fn run_clauses(
        self,
        clauses: &'a [ForClause],
        element: &'a Node,
        visit: &mut Visitor,
    ) -> Result<ControlFlow<()>, EvalError> {
        let Some((clause, inner_clauses)) = clauses.split_first() else { return visit(self.operand(element)?) };
        let items = self.value(&clause.items)?;
        let Value::Array(items) = &*items else {
            return Err(EvalError::invalid(format!("`for` needs a list, not {}", describe(&items))));
        };
        for item in items {
            let local = Local { name: &clause.name, value: item, outer: self.locals };
            let inner = Evaluator { locals: Some(&local), ..self };
            if let Some(filter) = &clause.filter
                && !inner.holds(filter)?
            {
                continue;
            }
            if inner.run_clauses(inner_clauses, element, visit)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn local(self, name: &str) -> Result<Operand<'a>, EvalError> {
        let mut locals = std::iter::successors(self.locals, |local| local.outer);
        match locals.find(|local| local.name == name) {
            Some(local) => Ok(local.value.into()),
            None => Err(EvalError::invalid(format!("{} has no value outside its comprehension", quote(name)))),
        }
    }

    fn variable(self, variable: &'a Variable) -> Result<Operand<'a>, EvalError> {
        let is_context = variable.name == "context";
        let Some(mut value) = self.scope.get(&variable.name) else {
            let name = match variable.field() {
                Some(field) if is_context => field,
                _ => &variable.name,
            };
            let message = format!("{} is undefined", quote(&variable.name));
            return Err(EvalError { kind: EvalErrorKind::Undefined { name: name.into() }, message });
        };
        for (position, segment) in variable.path.iter().enumerate() {
            let key = self.key(segment)?;
            value = member(value, &key).ok_or_else(|| {
                let kind = match key.as_str() {
                    Some(name) if is_context && position == 0 => EvalErrorKind::Undefined { name: name.into() },
                    _ => EvalErrorKind::MissingKey,
                };
                let holder = Variable { name: variable.name.clone(), path: variable.path[..position].to_vec() };
                EvalError { kind, message: lacks(Node::Variable(holder), value, segment) }
            })?;
        }
        Ok(value.into())
    }

    fn access(self, subject: &'a Node, path: &'a [Node]) -> Result<Operand<'a>, EvalError> {
        match self.value(subject)? {
            Cow::Borrowed(value) => Ok(self.follow(subject, value, path)?.into()),
            Cow::Owned(value) => Ok(self.effort.copy(self.follow(subject, &value, path)?)?.into()),
        }
    }

    fn follow<'v>(self, subject: &Node, mut value: &'v Value, path: &'a [Node]) -> Result<&'v Value, EvalError> {
        for (position, segment) in path.iter().enumerate() {
            value = member(value, &*self.key(segment)?).ok_or_else(|| {
                let holder = subject.clone().followed_by(path[..position].to_vec());
                EvalError { kind: EvalErrorKind::MissingKey, message: lacks(holder, value, segment) }
            })?;
        }
        Ok(value)
    }

    fn key(self, segment: &'a Node) -> Result<Cow<'a, Value>, EvalError> {
        let key = self.value(segment)?;
        self.effort.spend_on_bytes(key.as_str().map_or(0, str::len))?;
        Ok(key)
    }

    fn history(self, history: &'a EarlierCalls) -> Result<Operand<'a>, EvalError> {
        self.effort.spend(HISTORY_COST)?;
        let values = gather(history.args.iter().map(|(_, value)| self.owned(value)))?;
        let args: Map<String, Value> = history.args.iter().map(|(key, _)| key.clone()).zip(values).collect();
        let mut newest_first = self.scope.calls(&history.tool, &args);
        match history.wanted {
            WantedCalls::LatestResult => match newest_first.next() {
                Some(call) => Ok(call.result.into()),
                None => Err(no_such_call(&history.tool, args)),
            },
            WantedCalls::AllCalls => {
                let mut calls = gather(newest_first.map(|call| {
                    let call = json!({"args": call.args, "result": call.result});
                    self.effort.spend_on_bytes(weight(&call))?;
                    Ok(call)
                }))?;
                calls.reverse();
                Ok(Value::from(calls).into())
            }
        }
    }
}

/// A negative index counts from the end.
fn member<'v>(value: &'v Value, key: &Value) -> Option<&'v Value> {
    match (value, key) {
        (Value::Object(members), Value::String(key)) => members.get(key),
        (Value::Object(members), Value::Number(key)) => members.get(&key.to_string()),
        (Value::Array(items), Value::Number(index)) => {
            let index = index.as_i64()?;
            let from_start = if index < 0 { index + items.len() as i64 } else { index };
            items.get(usize::try_from(from_start).ok()?)
        }
        _ => None,
    }
}

fn lacks(holder: Node, value: &Value, segment: &Node) -> String {
    let holder_text = quote(&holder.to_string());
    let missing = quote(&holder.followed_by(vec![segment.clone()]).to_string());
    format!("{missing} is undefined: {holder_text} is {}", preview(value, 80))
}

fn no_such_call(tool: &str, args: Map<String, Value>) -> EvalError {
    let mut message = format!("there has been no successful call of {}", quote(tool));
    if !args.is_empty() {
        message += &format!(" with {}", preview(&args.clone().into(), 80));
    }
    EvalError { kind: EvalErrorKind::NoSuchCall { tool: tool.into(), args }, message }
}
