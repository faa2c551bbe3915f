//! The scenarios against a real agent: we send the input and the loaded skills, and answer its tool calls from the mocks.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::process::Process;
use super::scenario::present;
use super::{Failure, Replay, Scenario, Status, Verdict, compare};
use crate::library::Tools;
use crate::load::{self, Loaded};
use crate::policy::{Answer, Call};
use crate::report::Result;
use crate::report::phrase::quote;
use crate::run::{Ending, Outcome, Role, Run};
use crate::skill::Action;

const MAX_MESSAGES: usize = 10_000;

pub struct Agent<'a> {
    /// For the system's shell.
    pub command: &'a str,
    pub runs: u32,
    /// For one run.
    pub timeout: Duration,
    pub tools: Option<&'a Tools>,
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

impl<'a> Replay<'a> {
    /// A scenario passes only if every run does. The verdict shown is that of the first run that failed.
    pub fn run_with_agent(&self, scenario: &'a Scenario, agent: &Agent) -> Result<Verdict<'a>> {
        if scenario.reason_to_skip(self.view).is_some() {
            return Ok(self.run(scenario));
        }
        let ranking = scenario.input.as_ref().map(|input| self.router.rank(input, 10)).transpose()?;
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
            verdicts.push(match ended {
                Ok(claimed) => self.assess(scenario, claimed.unwrap_or_else(|| routed.clone()), run, &loaded),
                Err(cause) => {
                    run.ending = Ending::of(Outcome::Failed);
                    Verdict::new(scenario, None, Some(run), vec![Failure::new(cause)])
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

    fn assess(&self, scenario: &'a Scenario, used: Option<String>, run: Run, loaded: &[Loaded]) -> Verdict<'a> {
        // An agent may know a skill by the name that `export` gives it.
        let same = |a: &str, b: &str| a.replace('_', "-").eq_ignore_ascii_case(&b.replace('_', "-"));
        let skill = used
            .as_deref()
            .and_then(|name| self.view.get(name).or_else(|| self.view.skills().iter().find(|it| same(&it.name, name))));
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
            .chain(compare::failures(&scenario.expect, &run, self.view, &is_optional))
            .collect();
        Verdict::new(scenario, skill.map(|skill| &**skill), Some(run), failures)
    }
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
