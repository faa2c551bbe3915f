//! What a step does with the answer that it was waiting for.

use serde_json::{Map, Value};

use super::{Effect, Machine, Progress, Response, World};
use crate::policy::{Answer, Call};
use crate::run::consent::{self, Consent};
use crate::run::dialogue::last_match;
use crate::run::{Cause, Ending, Outcome, Question, Role, RunEvent};
use crate::skill::expression::Pattern;
use crate::skill::variables::Origin;
use crate::skill::{Action, Place, Recovery, Template};

const MAX_UNCLEAR_ANSWERS: u8 = 3;

impl Machine {
    pub(super) fn resume(&mut self, effect: Effect, response: Response, place: Place, world: World) -> Progress {
        match (effect, response) {
            (Effect::Call { tool, args }, Response::Tool(answer)) => self.take_result(tool, args, answer, place),
            (Effect::Judge(question), Response::Judge(answer)) => self.take_judgement(&question, answer, place),
            (Effect::Listen, Response::Message(text)) => self.take_message(&text, place, world),
            (effect, _) => Ok(Some(effect)),
        }
    }

    fn take_result(&mut self, tool: String, args: Map<String, Value>, answer: Answer, place: Place) -> Progress {
        self.note(place, RunEvent::Called(self.run.calls.len()));
        let step = Some(place.reference());
        self.run.calls.push(Call {
            tool: tool.clone(),
            args: args.clone(),
            answer: answer.clone(),
            step,
            licence: None,
        });
        let fallback = place.skill.fallback;
        let (event, recovery, cause) = match answer {
            Answer::Returns(result) => return self.keep(place, result, Origin::Tool),
            Answer::Unrecorded => return self.keep(place, Value::Null, Origin::Tool),
            Answer::Error(error) => {
                (RunEvent::ToolFailed, fallback.on_tool_failure, Cause::ToolFailed { tool: tool.clone(), error })
            }
            Answer::Timeout | Answer::Pending => {
                (RunEvent::TimedOut, fallback.on_step_timeout, Cause::ToolTimedOut { tool: tool.clone() })
            }
        };
        self.note(place, event);
        self.setbacks += 1;
        match recovery.unwrap_or_default() {
            Recovery::Retry if self.setbacks == 1 => Ok(Some(Effect::Call { tool, args })),
            Recovery::Retry | Recovery::Fail => Err(cause.into()),
            Recovery::ReplyAndEscalate => Err(Ending { outcome: Outcome::Escalated, ..cause.into() }),
            Recovery::SkipAndContinue => {
                self.frame.variables.miss(place.step);
                self.next_step()
            }
        }
    }

    fn take_judgement(&mut self, question: &Question, answer: Result<Value, String>, place: Place) -> Progress {
        let value = answer.and_then(|answer| question.accept(answer)).map_err(|why| Cause::Judge { why })?;
        if let Some(key) = question.keys.last() {
            self.run.judged.insert(key.clone(), value.clone());
        }
        self.keep(place, value, Origin::Model)
    }

    fn take_message(&mut self, text: &str, place: Place, world: World) -> Progress {
        self.count_bytes(text.len())?;
        self.run.add_turn(Role::User, text.into());
        match &place.step.action {
            Action::Ask { message, pattern } => match answer_in(text, pattern.as_ref())? {
                Some(answer) => self.keep(place, answer.into(), Origin::User),
                None => self.ask_again(message, None, world),
            },
            Action::Confirm { message, on_fail } => match consent::read(text) {
                Consent::Yes => {
                    self.note(place, RunEvent::Confirmed(true));
                    self.next_step()
                }
                Consent::No => {
                    self.note(place, RunEvent::Confirmed(false));
                    self.give_up(on_fail.as_ref(), Cause::Declined, world)
                }
                Consent::Unclear => self.ask_again(message, on_fail.as_ref(), world),
            },
            Action::ToolCall { .. }
            | Action::Judge { .. }
            | Action::Branch { .. }
            | Action::ForEach { .. }
            | Action::SkillCall { .. }
            | Action::Reply { .. } => Err(Cause::MissingStep.into()),
        }
    }

    fn ask_again(&mut self, question: &Template, farewell: Option<&Template>, world: World) -> Progress {
        self.setbacks += 1;
        if self.setbacks == MAX_UNCLEAR_ANSWERS {
            return self.give_up(farewell, Cause::UnclearAnswers, world);
        }
        self.say(question, world)?;
        Ok(Some(Effect::Listen))
    }

    fn give_up(&mut self, farewell: Option<&Template>, cause: Cause, world: World) -> Progress {
        if let Some(farewell) = farewell {
            self.say(farewell, world)?;
        }
        Err(cause.into())
    }
}

/// What an `ask` takes from the message that answers it.
fn answer_in(message: &str, pattern: Option<&Pattern>) -> Result<Option<String>, Cause> {
    match pattern {
        Some(pattern) => Ok(last_match(pattern.regex().map_err(|why| Cause::Pattern { why })?, message)),
        None if message.trim().is_empty() => Ok(None),
        None => Ok(Some(message.trim().into())),
    }
}
