//! The state of a run. It can be stored at any pause, and resumed in another process.
#![deny(clippy::wildcard_enum_match_arm)]

mod perform;
mod resume;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cursor::{Cursor, Rounds};
use super::{Cause, Ending, Limit, Outcome, Question, Role, Run, RunEvent};
use crate::document::MIB;
use crate::policy::{Answer, History, Situation, Visible};
use crate::skill::expression::{Effort, weight};
use crate::skill::variables::{Origin, Variables};
use crate::skill::{Place, Skill, SkillLookup, Template};

const MAX_STEPS: usize = 10_000;
const MAX_RUN_BYTES: usize = 64 * MIB as usize;

/// What a run reads but does not own.
#[derive(Clone, Copy)]
pub struct World<'a, 'w> {
    pub skills: SkillLookup<'a, 'w>,
    /// The persistent skills, whose constraints bind every call.
    pub persistent: &'w [&'a Skill],
    /// The session's calls from before this run.
    pub earlier: &'w History,
    pub now: Option<Timestamp>,
}

/// What a run needs in order to go on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Call {
        tool: String,
        args: Map<String, Value>,
    },
    Judge(Question),
    /// The user's next message.
    Listen,
    /// Nothing: the run is over.
    End,
}

/// A driver's answer to an [`Effect`].
#[derive(Debug, Clone)]
pub enum Response {
    Tool(Answer),
    /// The judge's answer, or why there is none.
    Judge(Result<Value, String>),
    Message(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Machine {
    run: Run,
    /// The run's input, as the value that expressions read.
    input: Value,
    /// The skill that is running.
    frame: Frame,
    /// The skills that are waiting for it, outermost first.
    callers: Vec<Frame>,
    pending: Option<Effect>,
    /// The failed calls or unclear answers at the current step.
    setbacks: u8,
    steps_taken: usize,
    bytes_handled: usize,
    effort: Effort,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Frame {
    skill: String,
    variables: Variables,
    cursor: Cursor,
}

/// What came of a piece of work. `Ok(None)` goes on, and `Ok(Some(_))` waits for the effect. `Err` ends the run with
/// any outcome, `completed` included.
type Progress = Result<Option<Effect>, Ending>;

impl Machine {
    pub fn start(skill: &Skill, input: &str, context: &Map<String, Value>) -> Self {
        let label = (skill.name.clone(), skill.version.clone());
        Self {
            run: Run { skill: Some(label), ..Run::new(input, context.clone()) },
            input: input.into(),
            frame: Frame::new(skill, context.clone()),
            callers: Vec::new(),
            pending: None,
            setbacks: 0,
            steps_taken: 0,
            bytes_handled: 0,
            effort: Effort::default(),
        }
    }

    /// Goes on until something is needed. Without the response that it is waiting for, it asks for the same again.
    pub fn advance(&mut self, world: World, mut response: Option<Response>) -> Effect {
        loop {
            if let Some(effect) = &self.pending
                && (response.is_none() || matches!(effect, Effect::End))
            {
                return effect.clone();
            }
            let Some(skill) = (world.skills)(&self.frame.skill) else {
                self.end(Cause::MissingSkill { name: self.frame.skill.clone() }.into(), None);
                continue;
            };
            let place = self.frame.cursor.step(&skill.steps).map(|step| Place { skill, step });
            let progress = match (self.pending.take().zip(response.take()), place) {
                (Some((effect, response)), Some(place)) => self.resume(effect, response, place, world),
                (Some(_), None) => Err(Cause::MissingStep.into()),
                (None, Some(place)) => self.begin_step(place, world),
                (None, None) => self.end_block(skill, world),
            };
            match progress {
                Ok(Some(effect)) => {
                    self.run.ending.step = place.map(|place| place.reference());
                    self.pending = Some(effect);
                }
                Ok(None) => {}
                Err(ending) => self.end(ending, place),
            }
        }
    }

    pub fn into_run(self) -> Run {
        self.run
    }

    /// The record so far.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Ends the run where it stands, for a reason of the driver's.
    #[cfg(feature = "serve")]
    pub fn halt(&mut self, outcome: Outcome, why: String) {
        self.run.ending.outcome = outcome;
        self.run.ending.cause = Some(Cause::Halted { why });
        self.pending = Some(Effect::End);
    }

    /// The current step and all that may follow it in the running skill and its callers, nested ones included.
    #[cfg(feature = "serve")]
    pub fn steps_ahead<'a>(&self, skills: SkillLookup<'a, '_>) -> Vec<&'a crate::skill::Step> {
        let mut steps = Vec::new();
        for (depth, frame) in self.frames().enumerate() {
            let Some(skill) = skills(&frame.skill) else { continue };
            // A caller's current step is the call that is under way.
            if depth == 0 {
                steps.extend(frame.cursor.step(&skill.steps));
            }
            for block in frame.cursor.blocks_ahead(&skill.steps) {
                steps.extend(crate::skill::walk(block));
            }
        }
        steps
    }

    fn end(&mut self, ending: Ending, place: Option<Place>) {
        self.run.ending = Ending { step: place.map(|place| place.reference()), ..ending };
        self.pending = Some(Effect::End);
    }

    fn next_step(&mut self) -> Progress {
        self.setbacks = 0;
        self.frame.cursor.next();
        Ok(None)
    }

    /// The steps of an arm, of a round or of a whole skill have run out.
    fn end_block(&mut self, skill: &Skill, world: World) -> Progress {
        if !self.frame.cursor.is_nested() {
            return self.complete_skill(world);
        }
        let Some(rounds) = self.frame.cursor.leave() else { return self.next_step() };
        let step = self.frame.cursor.step(&skill.steps).ok_or(Cause::MissingStep)?;
        self.next_round(rounds, Place { skill, step })
    }

    fn next_round(&mut self, mut rounds: Rounds, place: Place) -> Progress {
        let Some(item) = rounds.items_left.pop_front() else {
            self.frame.variables.leave_loop(rounds.scope);
            return self.next_step();
        };
        self.count_step()?;
        self.note(place, RunEvent::Round);
        self.frame.variables.start_round(&rounds.scope, item);
        self.frame.cursor.enter(0, Some(rounds));
        Ok(None)
    }

    /// A skill that completes hands its variables to its caller. With no caller, the run is over.
    fn complete_skill(&mut self, world: World) -> Progress {
        let Some(caller) = self.callers.pop() else { return Err(Ending::of(Outcome::Completed)) };
        let callee = std::mem::replace(&mut self.frame, caller);
        let skill = (world.skills)(&self.frame.skill).ok_or(Cause::MissingStep)?;
        let step = self.frame.cursor.step(&skill.steps).ok_or(Cause::MissingStep)?;
        self.keep(Place { skill, step }, callee.variables.into_result(), Origin::Skill)
    }

    fn keep(&mut self, place: Place, result: Value, origin: Origin) -> Progress {
        self.count_bytes(weight(&result))?;
        self.frame.variables.keep(place.step, result, origin);
        self.next_step()
    }

    fn say(&mut self, message: &Template, world: World) -> Result<(), Ending> {
        let text = message.render(&self.visible(world))?;
        self.count_bytes(text.len())?;
        self.run.add_turn(Role::Assistant, text);
        Ok(())
    }

    fn note(&mut self, place: Place, event: RunEvent) {
        self.run.trail.push((place.reference(), event));
    }

    fn situation<'v>(&'v self, world: World<'_, 'v>) -> Situation<'v> {
        Situation {
            input: Some(&self.input),
            history: world.earlier,
            recent: &self.run.calls,
            now: world.now,
            effort: &self.effort,
        }
    }

    fn visible<'v>(&'v self, world: World<'_, 'v>) -> Visible<'v> {
        self.situation(world).with(&self.frame.variables)
    }

    fn count_step(&mut self) -> Result<(), Cause> {
        self.steps_taken += 1;
        if self.steps_taken > MAX_STEPS { Err(Cause::Limit(Limit::Steps)) } else { Ok(()) }
    }

    /// Counts the data that passes through the run, which a few steps could otherwise multiply without end.
    fn count_bytes(&mut self, bytes: usize) -> Result<(), Cause> {
        self.bytes_handled += bytes;
        if self.bytes_handled > MAX_RUN_BYTES { Err(Cause::Limit(Limit::Data)) } else { Ok(()) }
    }
}

impl Frame {
    fn new(skill: &Skill, context: Map<String, Value>) -> Self {
        Self { skill: skill.name.clone(), variables: Variables::new(skill, context), cursor: Cursor::default() }
    }
}
