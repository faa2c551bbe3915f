//! Answers the engine's effects with real tools and a real model.
//!
//! The run is stored before each side effect, and not otherwise on the way. So an interruption loses only lookups and
//! judgements, which can be made again.

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::Runner;
use super::store::{StoredRun, UnknownCall};
use super::tools::ToolServers;
use crate::library::View;
use crate::live::model::ChatModel;
use crate::live::upstream::CallDelivery;
use crate::policy::{Answer, Decision, History, Policy, SessionFacts, Verdict};
use crate::report::phrase::quote;
use crate::report::{Error, Result};
use crate::run::{Effect, Outcome, Question, Response, World};
use crate::skill::{Action, Step};

/// Why a run must end short of where its flow would take it.
pub struct Halt {
    pub outcome: Outcome,
    pub why: String,
}

pub struct Driver<'a> {
    runner: &'a Runner<'a>,
    view: &'a View,
    policy: Policy,
    run: &'a mut StoredRun,
    /// Whether a call with side effects may be made.
    pub may_act: bool,
    /// Once set, the run takes in the result that it is waiting for, and does nothing more.
    pub halt: Option<Halt>,
}

impl<'a> Driver<'a> {
    pub fn new(runner: &'a Runner<'a>, view: &'a View, run: &'a mut StoredRun) -> Result<Self> {
        Ok(Self { runner, view, policy: runner.available.policy(view)?, run, may_act: true, halt: None })
    }

    /// The answer to the call that an interrupted process was making, if it was making one.
    pub fn recover(&mut self) -> Result<Option<Response>> {
        let Some(sent) = self.run.sending.take() else { return Ok(None) };
        let locked = self.runner.lock_session()?;
        let recorded = locked.session().history.calls().get(sent.number);
        if let Some(call) = recorded
            && call.tool == self.policy.tool_name(&sent.tool)
            && call.args == sent.args
            && matches!(call.answer, Answer::Returns(_) | Answer::Error(_))
        {
            return Ok(Some(Response::Tool(call.answer.clone())));
        }
        let why = "the run was interrupted before a result was recorded".into();
        self.run.unknown.push(UnknownCall { tool: sent.tool, args: sent.args, why });
        Ok(Some(Response::Tool(Answer::Timeout)))
    }

    /// Goes on until the run ends or needs the user.
    pub fn drive(mut self, mut response: Option<Response>) -> Result<()> {
        let view = self.view;
        let earlier = self.calls_of_others()?;
        let skills = |name: &str| view.find(name);
        let persistent = view.persistent();
        loop {
            let now = Some(Timestamp::now());
            let world = World { skills: &skills, persistent: &persistent, earlier: &earlier, now };
            let effect = self.run.machine.advance(world, response.take());
            if effect != Effect::End
                && let Some(halt) = self.halt.take()
            {
                self.run.machine.halt(halt.outcome, halt.why);
                return Ok(());
            }
            response = match effect {
                Effect::Call { tool, args } => self.call(tool, args)?.map(Response::Tool),
                Effect::Judge(question) => Some(Response::Judge(self.judge(&question)?)),
                Effect::Listen | Effect::End => return Ok(()),
            };
        }
    }

    /// The engine keeps the run's own calls itself, and would count them twice.
    fn calls_of_others(&self) -> Result<History> {
        let locked = self.runner.lock_session()?;
        let mut others = History::default();
        for (number, call) in locked.session().history.calls().iter().enumerate() {
            if !self.run.own_calls.contains(&number) {
                others.push(call.clone());
            }
        }
        Ok(others)
    }

    fn judge(&self, question: &Question) -> Result<Result<Value, String>> {
        let messages: Vec<&str> = self.run.machine.run().user_messages().collect();
        self.model()?.judge(question, &messages)
    }

    /// Nothing if the call is refused, which halts the run.
    fn call(&mut self, tool: String, args: Map<String, Value>) -> Result<Option<Answer>> {
        let has_side_effects = self.policy.has_side_effects(&tool);
        // Judged now, so that a refused call starts no server. `reserve` judges it again.
        let locked = self.runner.lock_session()?;
        if self.permit(locked.session(), &tool, &args).is_none() {
            return Ok(None);
        }
        drop(locked);
        if has_side_effects && !self.may_act {
            let error = Error::new(format!("the run has yet to call {}", quote(&tool)));
            return Err(error.hint("to give it up, use --done"));
        }
        self.check_ahead(has_side_effects)?;

        let Some(number) = self.reserve(&tool, &args, has_side_effects)? else { return Ok(None) };
        self.send(number, tool, args, has_side_effects).map(Some)
    }

    /// Judges the call and records it as pending, under one hold of the lock. Gives its number, unless it is refused.
    fn reserve(&mut self, tool: &str, args: &Map<String, Value>, has_side_effects: bool) -> Result<Option<usize>> {
        let mut locked = self.runner.lock_session()?;
        let Some(decision) = self.permit(locked.session(), tool, args) else { return Ok(None) };
        let number = locked.push(decision.into_call(self.policy.tool_name(tool), args.clone(), Answer::Pending))?;
        self.run.own_calls.insert(number);
        if has_side_effects {
            self.run.begin_sending(number, tool, args);
            if let Err(error) = self.runner.run_file.write(self.run).and_then(|()| locked.sync()) {
                locked.settle(number, Answer::Error(format!("not sent: {error}"))).ok();
                return Err(error);
            }
        }
        Ok(Some(number))
    }

    /// Makes a reserved call, and records how it ended.
    fn send(
        &mut self,
        number: usize,
        tool: String,
        args: Map<String, Value>,
        has_side_effects: bool,
    ) -> Result<Answer> {
        let runner = self.runner;
        let delivery = self.servers(&tool)?.call(&tool, args.clone());
        let answer = delivery.answer();
        self.run.sending = None;
        match delivery {
            // It stays pending in the session, so the lookups that it spent license no other call.
            CallDelivery::FateUnknown(why) if has_side_effects => {
                self.run.unknown.push(UnknownCall { tool, args, why })
            }
            CallDelivery::FateUnknown(why) => {
                (runner.options.warn)(&Error::new(why));
                runner.lock_session()?.settle(number, answer.clone())?;
            }
            CallDelivery::Answered(_) => runner.lock_session()?.settle(number, answer.clone())?,
            CallDelivery::NeverSent(why) => {
                runner.lock_session()?.settle(number, answer)?;
                if has_side_effects {
                    runner.run_file.write(self.run)?;
                }
                return Err(Error::new(why));
            }
        }
        Ok(answer)
    }

    /// The engine has checked the call against what the run saw. The session may have seen more since.
    fn permit(&mut self, session: &SessionFacts, tool: &str, args: &Map<String, Value>) -> Option<Decision> {
        // The run's own record counts too, in case the session's file was lost.
        let is_reported = self.run.unknown.iter().any(|call| call.tool == tool && call.args == *args);
        let is_unsettled =
            self.policy.has_side_effects(tool) && may_have_run(session, self.policy.tool_name(tool), args);
        let why = if is_reported || is_unsettled {
            if !is_reported {
                let why = "this session recorded the call earlier, and never a result".into();
                self.run.unknown.push(UnknownCall { tool: tool.into(), args: args.clone(), why });
            }
            format!("{} is not called again, as the fate of the same call is unknown", quote(tool))
        } else {
            let decision = self.policy.judge(session, tool, args, Some(Timestamp::now()));
            match decision.verdict {
                // The engine comes to a call only after a yes to each `confirm` before it.
                Verdict::Allow | Verdict::Ask => return Some(decision),
                Verdict::Deny | Verdict::Unknown => format!("{} was refused: {}", quote(tool), decision.message()),
            }
        };
        self.halt = Some(Halt { outcome: Outcome::Failed, why });
        None
    }

    /// Fails now if a later step would lack its tool or model, so that the run does not stop between two side effects.
    fn check_ahead(&self, has_side_effects: bool) -> Result<()> {
        let mut steps: Vec<&Step> = self.run.machine.steps_ahead(&|name| self.view.find(name));
        let mut tools = HashSet::new();
        let mut callees = HashSet::new();
        while let Some(step) = steps.pop() {
            match &step.action {
                Action::ToolCall { tool, .. } if tools.insert(tool) => self.servers(tool)?.reach(tool)?,
                Action::Judge { .. } if has_side_effects => {
                    self.model()?;
                }
                Action::SkillCall { skill, .. } if callees.insert(skill) => {
                    steps.extend(self.view.find(skill).into_iter().flat_map(|callee| callee.all_steps()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn servers(&self, tool: &str) -> Result<&'a ToolServers> {
        self.runner.servers.as_ref().ok_or_else(|| {
            Error::new(format!("the flow calls {}, and there is no tool server", quote(tool)))
                .hint("name a file of MCP servers with --upstream")
        })
    }

    fn model(&self) -> Result<&'a ChatModel> {
        self.runner.model.as_ref().ok_or_else(|| {
            Error::new("the flow has an `llm_judge` step, and there is no model")
                .hint("name one with --model, and its address in OPENAI_BASE_URL")
        })
    }
}

/// Whether this very call was sent before, and no result came.
fn may_have_run(session: &SessionFacts, tool: &str, args: &Map<String, Value>) -> bool {
    let mut same_calls = session.history.matching(tool, args);
    same_calls.any(|(_, call)| matches!(call.answer, Answer::Pending | Answer::Timeout))
}
