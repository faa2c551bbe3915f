//! Drives the engine with a scenario's mocks, judge answers and turns.

use std::collections::HashMap;

use serde_json::Value;

use super::Scenario;
use crate::report::phrase::{count, quote};
use crate::run::{Effect, Machine, Question, Response, Run, World};
use crate::skill::{Skill, SkillLookup};

impl Scenario {
    pub fn play<'a>(&self, skill: &'a Skill, skills: SkillLookup<'a, '_>, persistent: &[&'a Skill]) -> Run {
        let world = World { skills, persistent, earlier: &self.earlier_calls, now: self.now };
        let mut machine = Machine::start(skill, self.input.as_deref().unwrap_or_default(), &self.context);
        let mut mocks = self.mocks.responder();
        let mut turns = self.turns.iter();
        let mut answers_used = HashMap::new();
        let mut response = None;
        loop {
            response = Some(match machine.advance(world, response) {
                Effect::Call { tool, args } => Response::Tool(mocks(&tool, &args)),
                Effect::Judge(question) => Response::Judge(self.answer(&question, &mut answers_used)),
                Effect::Listen => match turns.next() {
                    Some(turn) => Response::Message(turn.clone()),
                    None => return machine.into_run(),
                },
                Effect::End => return machine.into_run(),
            });
        }
    }

    /// In a loop, a list is used an answer at a time.
    fn answer<'s>(&'s self, question: &Question, used: &mut HashMap<&'s str, usize>) -> Result<Value, String> {
        let Some((key, answer)) = question.keys.iter().find_map(|key| self.judge.get_key_value(key)) else {
            return Err(match question.keys.last() {
                Some(key) => format!("the judge has no answer: add {} to `judge`", quote(key)),
                None => "the judge has no answer: give the step an `id`".into(),
            });
        };
        match answer {
            Value::Array(answers) if question.is_in_loop => {
                let round = used.entry(key).or_default();
                *round += 1;
                answers.get(*round - 1).cloned().ok_or_else(|| {
                    let given = count(answers.len(), "answer");
                    format!("the judge has {given} under {}, and the loop needs another", quote(key))
                })
            }
            answer => Ok(answer.clone()),
        }
    }
}
