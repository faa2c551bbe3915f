//! Which of an agent's reads were about the thing that it then acted on.

use std::collections::HashSet;

use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::trace::Call;

/// Shorter values turn up in a result by chance.
const SHORTEST_ID: usize = 3;

/// The calls without the reads of other things: an agent that looks at five orders and refunds one keeps one lookup.
pub fn focused(calls: &[Call], tools: Option<&Tools>) -> Vec<Call> {
    let deeds: Vec<_> = calls.iter().filter(|call| has_side_effects(tools, &call.tool)).collect();
    let is_on_target = |read: &Call| deeds.iter().any(|deed| has_same_subject(read, deed));
    let on_target: HashSet<_> = calls.iter().filter(|call| is_on_target(call)).map(|call| &call.tool).collect();
    let is_kept =
        |call: &&Call| has_side_effects(tools, &call.tool) || !on_target.contains(&call.tool) || is_on_target(call);
    calls.iter().filter(is_kept).cloned().collect()
}

/// Whether the two calls have arguments of the same name, and agree in all of those.
fn has_same_subject(read: &Call, deed: &Call) -> bool {
    let mut shared = read.args.iter().filter_map(|(name, value)| Some(deed.args.get(name)? == value)).peekable();
    shared.peek().is_some() && shared.all(|is_equal| is_equal)
}

/// Whether a read worked, and either had the deed's subject or returned a value that the deed passed on.
pub fn informs(read: &Call, deed: &Call) -> bool {
    if read.error.is_some() || read.refused {
        return false;
    }
    let result = read.result.to_string();
    let mut passed = deed.args.values().filter_map(|value| value.as_str());
    has_same_subject(read, deed) || passed.any(|value| value.len() >= SHORTEST_ID && result.contains(value))
}
