//! The agent of `--agent`: we send the input and the loaded skills, and answer its tool calls from the mocks.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Agent, AgentAttempt, Interruption, SkillUse};
use crate::library::{Tools, View};
use crate::load::{self, Loaded};
use crate::policy::{Answer, Call};
use crate::replay::Scenario;
use crate::replay::expect::present;
use crate::replay::process::{Process, Silence, shell};
use crate::report::phrase::{quote, shorten};
use crate::run::{Ending, Outcome, Role};

const MAX_MESSAGES: usize = 10_000;

pub struct CommandAgent<'a> {
    /// For the system's shell.
    pub command: &'a str,
    /// For one run.
    pub timeout: Duration,
    pub view: &'a View,
    pub tools: Option<&'a Tools>,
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

impl Agent for CommandAgent<'_> {
    fn attempt(&self, scenario: &Scenario, loaded: &[Loaded]) -> AgentAttempt {
        let mut attempt = AgentAttempt::begin(scenario);
        attempt.interruption = match Process::start(&mut shell(self.command), Instant::now() + self.timeout) {
            Ok(process) => {
                process.send(&self.task(scenario, loaded));
                self.converse(process, scenario, &mut attempt).err().map(Interruption::Failure)
            }
            Err(cause) => Some(Interruption::Error(format!("cannot start a shell for the agent: {cause}"))),
        };
        attempt
    }
}

impl CommandAgent<'_> {
    fn task(&self, scenario: &Scenario, loaded: &[Loaded]) -> Value {
        let skills = loaded.iter().map(|Loaded { skill, .. }| json!({"skill": skill.name, "version": skill.version}));
        let tools = self.tools.iter().flat_map(|tools| &tools.by_name);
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

    /// Fills in the attempt, or says why the agent did not finish.
    fn converse(&self, mut agent: Process, scenario: &Scenario, attempt: &mut AgentAttempt) -> Result<(), String> {
        let mut mocks = scenario.mocks.responder();
        let mut turns = scenario.turns.iter();
        let run = &mut attempt.run;
        for _ in 0..MAX_MESSAGES {
            let line = match agent.receive() {
                Ok(line) => line,
                Err(silence) => return Err(self.explain(silence, agent)),
            };
            attempt.transcript.push(line.clone());
            let nonsense = |why| format!("the agent printed {}, which is no message: {why}", quote(&line));
            match serde_json::from_str(&line).map_err(nonsense)? {
                Message::Reply { text } => run.add_turn(Role::Assistant, text),
                Message::Call { tool, args } => {
                    let answer = mocks(&tool, &args);
                    agent.send(&result_message(&answer));
                    run.calls.push(Call { tool, args, answer, step: None, licence: None });
                }
                Message::Listen => {
                    let Some(text) = turns.next() else { return Ok(()) };
                    agent.send(&json!({"type": "message", "text": text}));
                    run.add_turn(Role::User, text.clone());
                }
                Message::Done { skill, outcome } => {
                    run.ending = Ending::of(outcome.unwrap_or(Outcome::Completed));
                    attempt.skills = skill.map_or(SkillUse::Unstated, SkillUse::Stated);
                    return Ok(());
                }
            }
        }
        Err("the agent sent more than the limit of 10,000 messages".into())
    }

    fn explain(&self, silence: Silence, mut agent: Process) -> String {
        match silence {
            Silence::TimedOut => format!("the agent timed out after {} s", self.timeout.as_secs()),
            Silence::Ended => {
                let ending = agent.ending();
                let words = agent.stop().pop().map(|words| format!(": {}", shorten(&words, 300))).unwrap_or_default();
                format!("the agent {ending} before it sent `done`{words}")
            }
        }
    }
}

fn result_message(answer: &Answer) -> Value {
    match answer {
        Answer::Returns(result) => json!({"type": "result", "returns": result}),
        Answer::Error(why) => json!({"type": "result", "error": why}),
        Answer::Timeout | Answer::Pending | Answer::Unrecorded => json!({"type": "result", "timeout": true}),
    }
}
