//! The calls with which an agent takes up a skill. They tell which skill a run has, and are not steps of the run.

use serde_json::Value;

use super::Invocation;
use crate::policy::tool_names;
use crate::trace::{Call, Trace};

/// What one call says of skills.
#[derive(Default)]
pub(super) struct SkillLoad {
    pub skills: Vec<String>,
    /// The call does nothing else, so it is left out of the trace.
    pub only_loads: bool,
}

impl SkillLoad {
    /// A call of `load_skill`, which `serve` offers, under whatever name the host gave the server.
    pub fn from_server(call: &Call) -> Self {
        let is_load = call.error.is_none() && tool_names(&call.tool).skip(1).any(|name| name == "load_skill");
        match call.args.get("name").and_then(Value::as_str) {
            Some(skill) if is_load => Self { skills: vec![skill.into()], only_loads: true },
            _ => Self::default(),
        }
    }
}

/// Takes the loads out of a trace's calls. Returns them merged with `invocations`, in order.
pub(super) fn take(
    trace: &mut Trace,
    mut invocations: Vec<Invocation>,
    read: fn(&Call) -> SkillLoad,
) -> Vec<Invocation> {
    let mut taken = Vec::new();
    for (position, call) in std::mem::take(&mut trace.calls).into_iter().enumerate() {
        let load = read(&call);
        invocations.extend(load.skills.into_iter().map(|skill| Invocation { skill, after_calls: position }));
        if load.only_loads {
            taken.push(position);
        } else {
            trace.calls.push(call);
        }
    }
    invocations.sort_by_key(|invocation| invocation.after_calls);

    // Each position drops by the number of calls that were taken out before it.
    let of_turns = trace.turns.iter_mut().map(|turn| &mut turn.after_calls);
    for after_calls in of_turns.chain(invocations.iter_mut().map(|invocation| &mut invocation.after_calls)) {
        *after_calls -= taken.partition_point(|position| position < after_calls);
    }
    invocations
}

/// The `name` of a prompt that is `/name` and its arguments. It may be one of the host's own commands.
pub fn typed_command(prompt: &str) -> Option<&str> {
    let name = prompt.strip_prefix('/')?.split(char::is_whitespace).next()?;
    (!name.is_empty() && !name.contains('/')).then_some(name)
}
