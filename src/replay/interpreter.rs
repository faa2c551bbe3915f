//! Follows a skill's steps, with tools and judges answered from outside.

use serde_json::{Map, Value};

use super::mocks::Answer;
use super::run::{Call, Ending, Event, Place, Run};
use crate::document::MIB;
use crate::report::phrase::{self, quote};
use crate::skill::expression::{Scope, weight};
use crate::skill::template::{as_text, evaluate_all};
use crate::skill::{
    Action, Arguments, Expression, MAX_CALL_DEPTH, Outcome, RESERVED_NAMES, Recovery, Skill, Step, Template,
};

const MAX_STEPS: usize = 10_000;
const MAX_RUN_BYTES: usize = 64 * MIB as usize;

/// Everything outside a skill that its run depends on.
pub struct World<'a, 'w> {
    pub input: &'w str,
    pub context: &'w Map<String, Value>,
    /// By step id or `output_key`.
    pub judge: &'w Map<String, Value>,
    pub tools: &'w mut dyn FnMut(&str, &Map<String, Value>) -> Answer,
    pub skills: &'w dyn Fn(&str) -> Option<&'a Skill>,
}

pub fn interpret<'a>(skill: &'a Skill, world: World<'a, '_>) -> Run<'a> {
    let run = Run { calls: Vec::new(), replies: Vec::new(), ending: Ending::of(Outcome::Completed), trail: Vec::new() };
    let (input, context) = (world.input.into(), world.context.clone());
    let mut machine = Machine { world, input, run, steps_taken: 0, bytes_handled: 0 };
    if let Err(ending) = machine.steps(&skill.steps, &mut Frame::new(skill, context, None)) {
        machine.run.ending = ending;
    }
    machine.run
}

/// The run either goes on with a value, or ends.
type Flow<'a, T = ()> = Result<T, Ending<'a>>;

struct Machine<'a, 'w> {
    world: World<'a, 'w>,
    input: Value,
    run: Run<'a>,
    steps_taken: usize,
    bytes_handled: usize,
}

/// The variables of one skill, in a chain of `skill_call`s.
struct Frame<'a, 'f> {
    skill: &'a Skill,
    params: Value,
    context: Value,
    variables: Map<String, Value>,
    caller: Option<&'f Frame<'a, 'f>>,
}

impl<'a, 'f> Frame<'a, 'f> {
    fn new(skill: &'a Skill, context: Map<String, Value>, caller: Option<&'f Self>) -> Self {
        Self { skill, params: skill.params.clone().into(), context: context.into(), variables: Map::new(), caller }
    }

    /// This frame, then its callers.
    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.caller)
    }

    fn get(&self, name: &str) -> Option<&Value> {
        match name {
            "params" => Some(&self.params),
            "context" => Some(&self.context),
            _ => self.variables.get(name).or_else(|| self.context.get(name)),
        }
    }

    fn keep(&mut self, result: Value, step: &Step) {
        match (&step.output_key, result) {
            (Some(name), result) => drop(self.variables.insert(name.clone(), result)),
            (None, Value::Object(members)) => {
                for (name, value) in members {
                    if self.get(&name).is_none() && !RESERVED_NAMES.contains(&name.as_str()) {
                        self.variables.insert(name, value);
                    }
                }
            }
            (None, _) => {}
        }
    }
}

/// What an expression sees.
struct Visible<'v> {
    input: &'v Value,
    frame: &'v Frame<'v, 'v>,
    /// For a constraint: the call's arguments, and the frame that makes the call, which may be a callee's.
    call: Option<(&'v Value, &'v Frame<'v, 'v>)>,
}

impl Scope for Visible<'_> {
    fn get(&self, name: &str) -> Option<&Value> {
        match name {
            "input" => Some(self.input),
            "args" => Some(self.call?.0),
            _ => self.frame.get(name).or_else(|| self.call?.1.get(name)),
        }
    }
}

impl<'a> Place<'a> {
    fn ends(self, outcome: Outcome, cause: Option<String>) -> Ending<'a> {
        Ending { outcome, cause, is_fault: false, place: Some(self) }
    }

    fn fault(self, cause: String) -> Ending<'a> {
        Ending { is_fault: true, ..self.ends(Outcome::Failed, Some(cause)) }
    }
}

impl<'a> Machine<'a, '_> {
    fn steps(&mut self, steps: &'a [Step], frame: &mut Frame<'a, '_>) -> Flow<'a> {
        steps.iter().try_for_each(|step| self.step(Place { skill: frame.skill, step }, frame))
    }

    fn step(&mut self, place: Place<'a>, frame: &mut Frame<'a, '_>) -> Flow<'a> {
        self.steps_taken += 1;
        if self.steps_taken > MAX_STEPS {
            return Err(place.fault("the run is longer than the limit of 10,000 steps".into()));
        }
        if let Some(gate) = &place.step.gate
            && !self.test(&gate.condition, place, frame)?
        {
            let Some(message) = &gate.on_fail else { return Ok(()) };
            self.reply(message, place, frame)?;
            return Err(place.ends(Outcome::Stopped, Some(format!("{} is false", quote(&gate.condition.text)))));
        }
        self.run.trail.push((place, Event::Performed));
        let result = match &place.step.action {
            Action::ToolCall { tool, arguments, .. } => self.call_tool(tool, arguments, place, frame)?,
            Action::Ask { .. } | Action::Confirm { .. } | Action::ForEach { .. } => todo!(),
            Action::Judge { prompt, choices, .. } => Some(self.judge(prompt, choices, place, frame)?),
            Action::SkillCall { skill, arguments } => Some(self.call_skill(skill, arguments, place, frame)?),
            Action::Branch { condition, then, otherwise } => {
                let arm = if self.test(condition, place, frame)? { then } else { otherwise };
                return self.steps(arm, frame);
            }
            Action::Reply { message, outcome } => {
                self.reply(message, place, frame)?;
                return outcome.map_or(Ok(()), |outcome| Err(place.ends(outcome, None)));
            }
        };
        if let Some(result) = result {
            self.handle(weight(&result), place)?;
            frame.keep(result, place.step);
        }
        Ok(())
    }

    fn visible<'v>(&'v self, frame: &'v Frame<'a, '_>) -> Visible<'v> {
        Visible { input: &self.input, frame, call: None }
    }

    /// Counts the data that passes through the run, which a few steps could otherwise multiply without end.
    fn handle(&mut self, bytes: usize, place: Place<'a>) -> Flow<'a> {
        self.bytes_handled += bytes;
        match self.bytes_handled > MAX_RUN_BYTES {
            true => Err(place.fault("the run handles more data than the limit of 64 MiB".into())),
            false => Ok(()),
        }
    }

    fn test(&mut self, condition: &Expression, place: Place<'a>, frame: &Frame<'a, '_>) -> Flow<'a, bool> {
        let holds = condition.holds(&self.visible(frame)).map_err(|why| place.fault(why.to_string()))?;
        self.run.trail.push((place, Event::Tested(holds)));
        Ok(holds)
    }

    fn reply(&mut self, message: &Template, place: Place<'a>, frame: &Frame<'a, '_>) -> Flow<'a> {
        let text = message.render(&self.visible(frame)).map_err(|why| place.fault(why.to_string()))?;
        self.handle(text.len(), place)?;
        self.run.replies.push(text);
        Ok(())
    }

    fn judge(&self, prompt: &Template, choices: &[String], place: Place<'a>, frame: &Frame<'a, '_>) -> Flow<'a, Value> {
        prompt.render(&self.visible(frame)).map_err(|why| place.fault(why.to_string()))?;
        let keys = || place.step.id.iter().chain(&place.step.output_key);
        let Some(answer) = keys().find_map(|key| self.world.judge.get(key)) else {
            let remedy =
                keys().last().map_or("give the step an `id`".into(), |key| format!("add {} to `judge`", quote(key)));
            return Err(place.fault(format!("the judge has no answer: {remedy}")));
        };
        if choices.is_empty() {
            return Ok(answer.clone());
        }
        let text = as_text(answer.clone());
        match choices.contains(&text) {
            true => Ok(text.into()),
            false => Err(place.fault(format!("the answer {} is not one of {}", quote(&text), phrase::list(choices)))),
        }
    }

    /// Gives no result when the call failed and the fallback is to go on.
    fn call_tool(
        &mut self,
        tool: &str,
        arguments: &Arguments,
        place: Place<'a>,
        frame: &Frame<'a, '_>,
    ) -> Flow<'a, Option<Value>> {
        let args = evaluate_all(arguments, &self.visible(frame)).map_err(|why| place.fault(why.to_string()))?;
        self.check_constraints(tool, &args.clone().into(), place, frame)?;
        let mut retried = false;
        loop {
            self.run.calls.push(Call { tool: tool.into(), args: args.clone(), place: Some(place) });
            let fallback = place.skill.fallback;
            let (event, recovery, cause) = match (self.world.tools)(tool, &args) {
                Answer::Returns(result) => return Ok(Some(result)),
                Answer::Error(why) => (Event::ToolFailed, fallback.on_tool_failure, format!("{tool} failed: {why}")),
                Answer::Timeout => (Event::TimedOut, fallback.on_step_timeout, format!("{tool} timed out")),
            };
            self.run.trail.push((place, event));
            match recovery.unwrap_or_default() {
                Recovery::Retry if !retried => retried = true,
                Recovery::Retry | Recovery::Fail => return Err(place.ends(Outcome::Failed, Some(cause))),
                Recovery::ReplyAndEscalate => return Err(place.ends(Outcome::Escalated, Some(cause))),
                Recovery::SkipAndContinue => return Ok(None),
            }
        }
    }

    /// The constraints of the skill and of its callers, each read with its own skill's params and variables.
    fn check_constraints(&mut self, tool: &str, args: &Value, place: Place<'a>, frame: &Frame<'a, '_>) -> Flow<'a> {
        self.handle(weight(args), place)?;
        for owner in frame.chain() {
            let checks = owner.skill.constraints.iter().filter_map(|constraint| constraint.check.as_ref());
            for check in checks.filter(|check| check.covers(tool)) {
                let visible = Visible { call: Some((args, frame)), ..self.visible(owner) };
                if !check.require.holds(&visible).map_err(|why| place.fault(why.to_string()))? {
                    let cause = format!("calling {tool} would break the constraint {}", quote(&check.require.text));
                    return Err(place.ends(Outcome::Failed, Some(cause)));
                }
            }
        }
        Ok(())
    }

    fn call_skill(
        &mut self,
        name: &str,
        arguments: &Arguments,
        place: Place<'a>,
        frame: &Frame<'a, '_>,
    ) -> Flow<'a, Value> {
        let skill =
            (self.world.skills)(name).ok_or_else(|| place.fault(format!("{} is not in this view", quote(name))))?;
        if frame.chain().count() > MAX_CALL_DEPTH {
            return Err(place.fault(format!("skills call each other deeper than the limit of {MAX_CALL_DEPTH} levels")));
        }
        let mut context = frame.context.as_object().cloned().unwrap_or_default();
        context.extend(evaluate_all(arguments, &self.visible(frame)).map_err(|why| place.fault(why.to_string()))?);
        let mut callee = Frame::new(skill, context, Some(frame));
        self.handle(weight(&callee.context) + weight(&callee.params), place)?;
        match self.steps(&skill.steps, &mut callee) {
            Err(ending) if ending.outcome != Outcome::Completed => Err(ending),
            _ => Ok(callee.variables.into()),
        }
    }
}
