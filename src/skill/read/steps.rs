//! Both dialects of a step become one [`Step`].

use std::collections::HashSet;

use serde_json::Value;

use super::DefinitionReader;
use crate::document::{Pointer, Problem, ProblemKind};
use crate::report::Error;
use crate::report::phrase::quote;
use crate::skill::expression::{Pattern, is_name};
use crate::skill::written::{self, Condition, StepType};
use crate::skill::{
    Action, Argument, Arguments, Expression, Precondition, RESERVED_NAMES, Step, Template, answer_schema,
};

/// The names of the skill's variables. After `==` or `!=`, any other bare word is read as text.
pub fn declared_variables(inputs: &[String], steps: &[written::Step]) -> HashSet<String> {
    let mut names: HashSet<String> =
        RESERVED_NAMES.map(String::from).into_iter().chain(inputs.iter().cloned()).collect();
    let mut pending: Vec<_> = steps.iter().collect();
    while let Some(step) = pending.pop() {
        names.extend(step.output_key.iter().chain(&step.item_name).cloned());
        pending.extend(step.then.iter().chain(&step.otherwise).chain(&step.steps).flatten());
    }
    names
}

impl DefinitionReader<'_> {
    pub(super) fn steps(&mut self, steps: Vec<written::Step>, at: &Pointer) -> Vec<Step> {
        steps.into_iter().enumerate().filter_map(|(position, step)| self.step(step, at.index(position))).collect()
    }

    pub(super) fn expression(&self, text: &str, at: Pointer) -> Expression {
        // Authors used to templates wrap whole conditions in braces, which can mean nothing else.
        let unwrapped = text.trim().strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
        Expression::parse(unwrapped.unwrap_or(text), at, self.is_variable)
    }

    /// Takes from `written` the keys that its type uses, so that what is left can be reported.
    fn step(&mut self, mut written: written::Step, at: Pointer) -> Option<Step> {
        let mut condition = written.condition.take().map(|condition| match condition {
            Condition::Expression(text) => self.expression(&text, at.key("condition")),
            Condition::Constant(flag) => self.expression(&flag.to_string(), at.key("condition")),
        });
        let action = match self.kind(&mut written, &at)? {
            StepType::ToolCall => Action::ToolCall {
                tool: self.needed(written.tool.take().or_else(|| written.action.take()), "tool", &at)?,
                arguments: self.arguments(&mut written, &at),
                optional: written.optional.take().unwrap_or_default(),
            },
            StepType::LlmJudge => self.judge(&mut written, &at)?,
            StepType::Ask => {
                self.needed(written.output_key.as_ref(), "output_key", &at)?;
                Action::Ask {
                    message: self.template(written.message.take(), "message", &at)?,
                    pattern: written.pattern.take().map(Pattern::new),
                }
            }
            StepType::Confirm => Action::Confirm {
                message: self.template(written.message.take(), "message", &at)?,
                on_fail: self.on_fail(&mut written, &at),
            },
            StepType::ForEach => self.for_each(&mut written, &at)?,
            StepType::Condition | StepType::Branch => Action::Branch {
                condition: self.needed(condition.take(), "condition", &at)?,
                then: self.steps(written.then.take().unwrap_or_default(), &at.key("then")),
                otherwise: self.steps(written.otherwise.take().unwrap_or_default(), &at.key("else")),
            },
            StepType::SkillCall => Action::SkillCall {
                skill: self.needed(written.skill.take(), "skill", &at)?,
                arguments: self.arguments(&mut written, &at),
            },
            StepType::Reply => Action::Reply {
                message: self.template(written.message.take(), "message", &at)?,
                outcome: written.outcome.take(),
            },
        };
        let precondition =
            condition.map(|condition| Precondition { condition, on_fail: self.on_fail(&mut written, &at) });
        let output_key = if action.gives_result() { written.output_key.take() } else { None };
        if let Some(name) = output_key.as_deref().filter(|name| RESERVED_NAMES.contains(name)) {
            return self.refuse(&at.key("output_key"), format!("{} is reserved", quote(name)), "choose another name");
        }
        self.report_unused_keys(&written, &at);
        Some(Step { at, id: written.id, precondition, action, output_key })
    }

    fn judge(&mut self, written: &mut written::Step, step: &Pointer) -> Option<Action> {
        let prompt = self.template(written.prompt.take(), "prompt", step)?;
        let choices = written.choices.take().unwrap_or_default();
        let schema = written.schema.take().map(Value::Object);
        if schema.is_some() && !choices.is_empty() {
            let message = "a judge cannot have both `choices` and a `schema`";
            return self.refuse(&step.key("schema"), message.into(), "put the choices in the schema, as an `enum`");
        }
        if let Some(Err(flaw)) = schema.as_ref().map(answer_schema::check_schema) {
            let at = flaw.path.iter().fold(step.key("schema"), |at, key| at.key(key));
            return self.refuse(&at, flaw.message, "correct the schema, or test this in a `condition`");
        }
        Some(Action::Judge { prompt, choices, schema })
    }

    fn for_each(&mut self, written: &mut written::Step, step: &Pointer) -> Option<Action> {
        let items = self.needed(written.items.take(), "items", step)?;
        let name = self.needed(written.item_name.take(), "as", step)?;
        if RESERVED_NAMES.contains(&name.as_str()) || !is_name(&name) {
            let message = format!("{} cannot be a variable's name", quote(&name));
            return self.refuse(&step.key("as"), message, "choose a name such as `item`");
        }
        let steps = self.needed(written.steps.take(), "steps", step)?;
        let items = self.expression(&items, step.key("items"));
        Some(Action::ForEach { items, name, steps: self.steps(steps, &step.key("steps")) })
    }

    fn on_fail(&self, written: &mut written::Step, step: &Pointer) -> Option<Template> {
        written.on_fail.take().map(|text| Template::parse(text, &step.key("on_fail"), self.is_variable))
    }

    fn kind(&mut self, written: &mut written::Step, at: &Pointer) -> Option<StepType> {
        if written.kind.is_some() {
            return written.kind;
        }
        if written.action.take_if(|action| action == "branch").is_some() {
            return Some(StepType::Branch);
        }
        if written.action.is_some() {
            return Some(StepType::ToolCall);
        }
        let hint = "set `type` to tool_call, llm_judge, ask, confirm, condition, for_each, skill_call or reply, \
                    or `action` to a tool's name";
        self.refuse(at, "this step has neither `type` nor `action`".into(), hint)
    }

    fn needed<T>(&mut self, value: Option<T>, key: &str, step: &Pointer) -> Option<T> {
        value.or_else(|| self.refuse(step, format!("this step's `{key}` is missing"), &format!("add `{key}`")))
    }

    fn template(&mut self, text: Option<String>, key: &str, step: &Pointer) -> Option<Template> {
        Some(Template::parse(self.needed(text, key, step)?, &step.key(key), self.is_variable))
    }

    fn arguments(&mut self, written: &mut written::Step, step: &Pointer) -> Arguments {
        let mut arguments = Arguments::new();
        for (name, value) in written.input.take().into_iter().flatten() {
            let argument = Argument::parse(value, &step.key("input").key(&name), self.is_variable);
            arguments.insert(name, argument);
        }
        for (name, value) in written.input_mapping.take().into_iter().flatten() {
            let at = step.key("input_mapping").key(&name);
            if arguments.contains_key(&name) {
                self.refuse::<()>(
                    &at,
                    format!("{} is in both `input` and `input_mapping`", quote(&name)),
                    "keep one of the two",
                );
            }
            let argument = match value {
                Value::String(text) => Argument::Expression(self.expression(&text, at)),
                other => Argument::parse(other, &at, self.is_variable),
            };
            arguments.insert(name, argument);
        }
        arguments
    }

    fn report_unused_keys(&mut self, left: &written::Step, step: &Pointer) {
        // Dropping one of these would drop a guard or steps, so the skill must not run without it.
        let flow_keys = [
            (
                "on_fail",
                left.on_fail.is_some(),
                "a guard is a `condition` and an `on_fail` on the step that it protects",
            ),
            ("then", left.then.is_some(), "only a step of type `condition` branches"),
            ("else", left.otherwise.is_some(), "only a step of type `condition` branches"),
            ("steps", left.steps.is_some(), "only a step of type `for_each` has steps of its own"),
        ];
        for (key, _, hint) in flow_keys.into_iter().filter(|(_, given, _)| *given) {
            let error = Error::new(format!("`{key}` cannot be used on this step")).hint(hint);
            self.problems.push(Problem::new(ProblemKind::Schema, error.at(self.document.locate_key(&step.key(key)))));
        }
        let other_keys = [
            ("action", left.action.is_some()),
            ("tool", left.tool.is_some()),
            ("skill", left.skill.is_some()),
            ("input", left.input.is_some()),
            ("input_mapping", left.input_mapping.is_some()),
            ("output_key", left.output_key.is_some()),
            ("optional", left.optional.is_some()),
            ("prompt", left.prompt.is_some()),
            ("choices", left.choices.is_some()),
            ("schema", left.schema.is_some()),
            ("pattern", left.pattern.is_some()),
            ("items", left.items.is_some()),
            ("as", left.item_name.is_some()),
            ("message", left.message.is_some()),
            ("outcome", left.outcome.is_some()),
        ];
        for (key, _) in other_keys.into_iter().filter(|(_, given)| *given) {
            let error = Error::new(format!("a step of this type does not use `{key}`"))
                .hint("remove it, or change the step's `type`");
            let kind = ProblemKind::UnknownKey { meant: None };
            self.problems.push(Problem::new(kind, error.at(self.document.locate_key(&step.key(key)))));
        }
    }
}
