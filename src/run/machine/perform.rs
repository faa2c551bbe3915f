//! What each kind of step does, up to where it needs something from outside.

use serde_json::Value;

use super::{Effect, Frame, Machine, Progress, World};
use crate::document::kind_of;
use crate::policy::{Visible, constraint};
use crate::report::phrase::quote;
use crate::run::cursor::Rounds;
use crate::run::dialogue::last_match;
use crate::run::{Cause, Ending, Limit, Outcome, Question, RunEvent};
use crate::skill::expression::{EvalError, EvalErrorKind, Pattern, weight};
use crate::skill::template::evaluate_all;
use crate::skill::variables::Origin;
use crate::skill::{Action, Arguments, Expression, MAX_CALL_DEPTH, Place, Template};

impl Machine {
    pub(super) fn begin_step(&mut self, place: Place, world: World) -> Progress {
        self.count_step()?;
        if let Some(precondition) = &place.step.precondition
            && !self.test(&precondition.condition, place, world)?
        {
            let Some(message) = &precondition.on_fail else { return self.next_step() };
            self.say(message, world)?;
            return Err(Cause::Guard { condition: precondition.condition.text.clone() }.into());
        }
        self.note(place, RunEvent::Performed);
        match &place.step.action {
            Action::ToolCall { tool, arguments, .. } => self.call_tool(tool, arguments, world),
            Action::Judge { prompt, choices, schema } => Ok(Some(Effect::Judge(Question {
                prompt: prompt.render(&self.visible(world))?,
                choices: choices.clone(),
                schema: schema.clone(),
                keys: place.step.id.iter().chain(&place.step.output_key).cloned().collect(),
                is_in_loop: self.frames().any(|frame| frame.cursor.is_in_loop()),
            }))),
            Action::Ask { message, pattern } => self.ask(message, pattern.as_ref(), place, world),
            Action::Confirm { message, .. } => {
                self.say(message, world)?;
                Ok(Some(Effect::Listen))
            }
            Action::Branch { condition, .. } => {
                let arm = if self.test(condition, place, world)? { 0 } else { 1 };
                self.frame.cursor.enter(arm, None);
                Ok(None)
            }
            Action::ForEach { items, name, .. } => self.begin_loop(items, name, place, world),
            Action::SkillCall { skill, arguments } => self.call_skill(skill, arguments, world),
            Action::Reply { message, outcome } => {
                self.say(message, world)?;
                match outcome.map(Outcome::from) {
                    None => self.next_step(),
                    Some(Outcome::Completed) => self.complete_skill(world),
                    Some(outcome) => Err(Ending::of(outcome)),
                }
            }
        }
    }

    /// The running skill, then its callers.
    pub(super) fn frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::once(&self.frame).chain(self.callers.iter().rev())
    }

    fn test(&mut self, condition: &Expression, place: Place, world: World) -> Result<bool, Ending> {
        let holds = condition.holds(&self.visible(world))?;
        self.note(place, RunEvent::Tested(holds));
        Ok(holds)
    }

    fn call_tool(&mut self, tool: &str, arguments: &Arguments, world: World) -> Progress {
        let args = evaluate_all(arguments, &self.visible(world))?;
        let as_value = Value::from(args.clone());
        self.count_bytes(weight(&as_value))?;
        self.check_constraints(tool, &as_value, world)?;
        Ok(Some(Effect::Call { tool: tool.into(), args }))
    }

    /// Checks the constraints of the skill, of its callers and of the persistent skills. Each reads its own skill's
    /// params and variables.
    fn check_constraints(&self, tool: &str, args: &Value, world: World) -> Result<(), Ending> {
        let situation = self.situation(world);
        let check = |skill, variables: &_| {
            let visible = Visible { situation, variables, args: Some(args), caller: Some(&self.frame.variables) };
            match constraint::broken(skill, tool, &visible)? {
                Some(violation) => Err(Ending::from(Cause::Violation(Box::new(violation)))),
                None => Ok(()),
            }
        };
        for frame in self.frames() {
            check((world.skills)(&frame.skill).ok_or(Cause::MissingStep)?, &frame.variables)?;
        }
        for &skill in world.persistent {
            if skill.constrains(tool) && self.frames().all(|frame| frame.skill != skill.name) {
                check(skill, &constraint::recall(skill, self.run.context.clone(), situation))?;
            }
        }
        Ok(())
    }

    fn ask(&mut self, message: &Template, pattern: Option<&Pattern>, place: Place, world: World) -> Progress {
        let known = place.step.output_key.as_deref().and_then(|name| self.frame.variables.get(name));
        if known.is_some_and(|value| !value.is_null()) {
            self.note(place, RunEvent::Asked(false));
            return self.next_step();
        }
        if let Some(pattern) = pattern {
            let regex = pattern.regex().map_err(|why| Cause::Pattern { why })?;
            self.count_bytes(self.run.user_messages().map(str::len).sum())?;
            let found = self.run.user_messages().rev().find_map(|message| last_match(regex, message));
            if let Some(found) = found {
                self.note(place, RunEvent::Asked(false));
                return self.keep(place, found.into(), Origin::User);
            }
        }
        self.note(place, RunEvent::Asked(true));
        self.say(message, world)?;
        Ok(Some(Effect::Listen))
    }

    fn begin_loop(&mut self, items: &Expression, name: &str, place: Place, world: World) -> Progress {
        let value = items.evaluate(&self.visible(world))?;
        self.count_bytes(weight(&value))?;
        let Value::Array(list) = value else {
            let message = format!("`for_each` needs a list, but {} is {}", quote(&items.text), kind_of(&value));
            return Err(EvalError { kind: EvalErrorKind::Invalid, message }.into());
        };
        let scope = self.frame.variables.enter_loop(name);
        self.next_round(Rounds { items_left: list.into(), scope }, place)
    }

    fn call_skill(&mut self, name: &str, arguments: &Arguments, world: World) -> Progress {
        let skill = (world.skills)(name).ok_or_else(|| Cause::MissingSkill { name: name.into() })?;
        if self.callers.len() >= MAX_CALL_DEPTH {
            return Err(Cause::Limit(Limit::CallDepth).into());
        }
        let mut context = self.frame.variables.context();
        context.extend(evaluate_all(arguments, &self.visible(world))?);
        self.count_bytes(context.values().chain(skill.params.values()).map(weight).sum())?;
        let caller = std::mem::replace(&mut self.frame, Frame::new(skill, context));
        self.callers.push(caller);
        Ok(None)
    }
}
