//! The scenarios against a real agent: we send the input and the loaded skills, and answer its tool calls from the mocks.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::process::Process;
use super::scenario::present;
use super::{Failure, Replay, Scenario, Status, Verdict, compare};
use crate::library::Tools;
use crate::load::{self, Loaded};
use crate::policy::{self, Answer, Call, Objection, Policy, Session};
use crate::report::Result;
use crate::report::phrase::quote;
use crate::run::{Ending, Outcome, Role, Run};
use crate::skill::Action;
use crate::trace::audit::Recording;

const MAX_MESSAGES: usize = 10_000;
const MAX_BREACHES_SHOWN: usize = 20;

pub struct Agent<'a> {
    /// For the system's shell.
    pub command: &'a str,
    pub runs: u32,
    /// For one run.
    pub timeout: Duration,
    pub tools: Option<&'a Tools>,
    pub policy: &'a Policy,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct PassRate {
    pub runs: u32,
    pub passes: u32,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Message {
    Call {
        tool: String,
        #[serde(default)]
        args: Map<String, Value>,
    },
    Reply {
        text: String,
    },
    /// Waits for the user's next message.
    Listen,
    Done {
        #[serde(default, deserialize_with = "present")]
        skill: Option<Option<String>>,
        outcome: Option<Outcome>,
    },
}

impl<'a> Replay<'a, '_> {
    /// A scenario passes only if every run does. The verdict shown is that of the first run that failed.
    pub fn run_with_agent(&self, scenario: &'a Scenario, agent: &Agent) -> Result<Verdict<'a>> {
        if scenario.reason_to_skip(self.view).is_some() {
            return Ok(self.run(scenario));
        }
        let ranking = scenario.input.as_ref().map(|input| self.rank(scenario, input, load::RANKED)).transpose()?;
        let expected = scenario.skill().and_then(|name| self.view.get(name));
        let loaded = match &ranking {
            Some(ranking) => load::choose(self.view, ranking),
            None => load::choose_named(self.view, expected),
        };
        let unrouted = expected.filter(|skill| ranking.is_none() || skill.persistent);
        let routed = unrouted.or_else(|| Some(&ranking.as_ref()?.routed()?.skill)).map(|skill| skill.name.clone());
        let task = self.task(scenario, &loaded, agent.tools);
        let mut verdicts = Vec::new();
        for _ in 0..agent.runs {
            let mut run = Run::new(scenario.input.as_deref().unwrap_or_default(), scenario.context.clone());
            let ended = converse(&mut Process::start(agent.command, agent.timeout)?, &task, scenario, &mut run);
            let mut failures = breaches(agent.policy, scenario, &loaded, &run);
            verdicts.push(match ended {
                Ok(claimed) => self.assess(scenario, claimed.unwrap_or_else(|| routed.clone()), run, &loaded, failures),
                Err(cause) => {
                    run.ending = Ending::of(Outcome::Failed);
                    failures.insert(0, Failure::new(cause));
                    Verdict::new(scenario, None, Some(run), failures)
                }
            });
        }
        let passes = verdicts.iter().filter(|verdict| verdict.status == Status::Passed).count() as u32;
        let shown = verdicts.iter().position(|verdict| verdict.status == Status::Failed).unwrap_or_default();
        Ok(Verdict { rate: Some(PassRate { runs: agent.runs, passes }), ..verdicts.swap_remove(shown) })
    }

    fn task(&self, scenario: &Scenario, loaded: &[Loaded], tools: Option<&Tools>) -> Value {
        let skills = loaded.iter().map(|it| json!({"skill": it.skill.name, "version": it.skill.version}));
        let tools = tools.iter().flat_map(|tools| &tools.0);
        let tools = tools
            .map(|(name, tool)| json!({"name": name, "description": tool.description, "inputSchema": tool.schema}));
        json!({
            "type": "task",
            "id": scenario.id,
            "input": scenario.input,
            "context": scenario.context,
            "now": scenario.now.map(|now| now.to_string()),
            "skills": skills.collect::<Value>(),
            "text": load::render(self.view, loaded),
            "tools": tools.collect::<Value>(),
        })
    }

    fn assess(
        &self,
        scenario: &'a Scenario,
        used: Option<String>,
        run: Run,
        loaded: &[Loaded],
        breaches: Vec<Failure>,
    ) -> Verdict<'a> {
        let skill = used.as_deref().and_then(|name| self.view.known_to_agents_as(name));
        let name = skill.map(|skill| skill.name.as_str()).or(used.as_deref());
        let is_optional = |tool: &str| {
            let mut calls =
                loaded.iter().flat_map(|it| it.skill.all_steps()).filter(|step| step.tool() == Some(tool)).peekable();
            calls.peek().is_some() && calls.all(|step| matches!(step.action, Action::ToolCall { optional: true, .. }))
        };
        let misrouted = scenario.complaint(name).map(Failure::new);
        let failures = misrouted
            .into_iter()
            .chain(self.unloaded(scenario))
            .chain(breaches)
            .chain(compare::failures(&scenario.expect, &run, self.view, &is_optional))
            .collect();
        Verdict::new(scenario, skill.map(|skill| &**skill), Some(run), failures)
    }
}

/// The rules that the agent's calls break, or cannot be shown to keep.
fn breaches(policy: &Policy, scenario: &Scenario, loaded: &[Loaded], run: &Run) -> Vec<Failure> {
    let mut recording = Recording::new(Session {
        context: scenario.context.clone(),
        input: scenario.input.clone(),
        skills_in_use: loaded.iter().map(|loaded| loaded.skill.name.clone()).collect(),
        history: scenario.earlier_calls.clone(),
    });
    recording.hear(Role::User, &run.input);
    let mut turns = run.turns.iter().peekable();
    let mut failures = Vec::new();
    for (number, call) in run.calls.iter().enumerate() {
        while let Some(turn) = turns.next_if(|turn| turn.after_calls <= number) {
            recording.hear(turn.role, &turn.text);
        }
        let answer = match &call.answer {
            Answer::Returns(result) => Answer::from_result(result.clone()),
            other => other.clone(),
        };
        for objection in recording.judge(policy, &call.tool, call.args.clone(), Some(answer), scenario.now) {
            failures.push(breach(number, &call.tool, objection));
        }
        if failures.len() >= MAX_BREACHES_SHOWN {
            break;
        }
    }
    failures
}

fn breach(number: usize, tool: &str, objection: Objection) -> Failure {
    let verb = if objection.verdict == policy::Verdict::Deny { "breaks" } else { "cannot be checked against" };
    let owner = objection.skill.map(|skill| format!(" of {skill}")).unwrap_or_default();
    let message = format!("call {}, {tool}, {verb} the rule {}{owner}", number + 1, quote(&objection.rule));
    let mut notes = vec![objection.message];
    notes.extend(objection.location.map(|location| format!("the rule is at {location}")));
    Failure { message, notes }
}

/// Fills in the run. Gives the skill that the agent says it used, if it says; or why it did not finish.
fn converse(
    agent: &mut Process,
    task: &Value,
    scenario: &Scenario,
    run: &mut Run,
) -> Result<Option<Option<String>>, String> {
    let mut mocks = scenario.mocks.responder();
    let mut turns = scenario.turns.iter();
    agent.send(task);
    for _ in 0..MAX_MESSAGES {
        let line = agent.receive()?;
        let nonsense = |why| format!("the agent printed {}, which is no message: {why}", quote(&line));
        match serde_json::from_str(&line).map_err(nonsense)? {
            Message::Reply { text } => run.add_turn(Role::Assistant, text),
            Message::Call { tool, args } => {
                let answer = mocks(&tool, &args);
                agent.send(&match &answer {
                    Answer::Returns(result) => json!({"type": "result", "returns": result}),
                    Answer::Error(why) => json!({"type": "result", "error": why}),
                    Answer::Timeout | Answer::Pending | Answer::Unrecorded => {
                        json!({"type": "result", "timeout": true})
                    }
                });
                run.calls.push(Call { tool, args, answer, step: None, licence: None });
            }
            Message::Listen => {
                let Some(text) = turns.next() else { return Ok(None) };
                agent.send(&json!({"type": "message", "text": text}));
                run.add_turn(Role::User, text.clone());
            }
            Message::Done { skill, outcome } => {
                run.ending = Ending::of(outcome.unwrap_or(Outcome::Completed));
                return Ok(skill);
            }
        }
    }
    Err("the agent sent more than the limit of 10,000 messages".into())
}
