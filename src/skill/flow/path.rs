//! Whether a skill allows the order in which a run used its tools.

use std::collections::{BTreeSet, HashMap};

use crate::document::Pointer;
use crate::skill::{Action, MAX_CALL_DEPTH, ReplyOutcome, Skill, Step};

/// Whether some path through the skill makes just these calls, repeats collapsed. Any condition may go either way.
pub fn is_path<'a>(skill: &'a Skill, tools: &[&str], skills: &dyn Fn(&str) -> Option<&'a Skill>) -> bool {
    let mut search = PathSearch { tools, skills, given_up: CallCounts::new(), callees: HashMap::new() };
    let completed = search.skill(skill, CallCounts::from([0]), 0);
    completed.contains(&tools.len()) || search.given_up.contains(&tools.len())
}

/// How many of the calls each of the paths so far has made. Paths are not listed, for there may be too many.
type CallCounts = BTreeSet<usize>;

struct PathSearch<'a, 's> {
    tools: &'s [&'s str],
    skills: &'s dyn Fn(&str) -> Option<&'a Skill>,
    /// The counts of the paths that have ended the whole run, callers and all.
    given_up: CallCounts,
    /// Remembered, since skills that each call the next twice would otherwise take for ever.
    callees: HashMap<(&'a str, CallCounts), CallCounts>,
}

/// The search within one skill.
struct SkillSearch<'a> {
    depth: usize,
    /// The counts of the paths that a reply has ended as `completed`. A caller goes on from there.
    completed: CallCounts,
    /// For each loop, the counts with which a round has already begun. They need not be followed again.
    followed: HashMap<&'a Pointer, CallCounts>,
}

impl<'a> PathSearch<'a, '_> {
    /// The counts of the paths that complete the skill.
    fn skill(&mut self, skill: &'a Skill, start: CallCounts, depth: usize) -> CallCounts {
        let mut frame = SkillSearch { depth, completed: CallCounts::new(), followed: HashMap::new() };
        let at_the_end = self.steps(&skill.steps, start, &mut frame);
        &at_the_end | &frame.completed
    }

    fn steps(&mut self, steps: &'a [Step], mut counts: CallCounts, frame: &mut SkillSearch<'a>) -> CallCounts {
        for step in steps {
            if counts.is_empty() {
                break;
            }
            let mut after = self.perform(step, &counts, frame);
            match &step.precondition {
                Some(precondition) if precondition.is_guard() => self.given_up.append(&mut counts),
                Some(_) => after.append(&mut counts),
                None => {}
            }
            counts = after;
        }
        counts
    }

    fn perform(&mut self, step: &'a Step, before: &CallCounts, frame: &mut SkillSearch<'a>) -> CallCounts {
        match &step.action {
            Action::ToolCall { tool, optional, .. } => self.call_tool(tool, *optional, before),
            Action::SkillCall { skill, .. } => self.call_skill(skill, before, frame.depth),
            Action::Branch { then, otherwise, .. } => {
                &self.steps(then, before.clone(), frame) | &self.steps(otherwise, before.clone(), frame)
            }
            Action::ForEach { steps, .. } => self.repeat(&step.at, steps, before, frame),
            Action::Ask { .. } | Action::Confirm { .. } => {
                self.given_up.extend(before);
                before.clone()
            }
            Action::Reply { outcome: Some(ReplyOutcome::Completed), .. } => {
                frame.completed.extend(before);
                CallCounts::new()
            }
            Action::Reply { outcome: Some(_), .. } => {
                self.given_up.extend(before);
                CallCounts::new()
            }
            Action::Reply { outcome: None, .. } | Action::Judge { .. } => before.clone(),
        }
    }

    fn call_tool(&self, tool: &str, optional: bool, before: &CallCounts) -> CallCounts {
        let mut after = CallCounts::new();
        for &made in before {
            if self.tools.get(made) == Some(&tool) {
                after.insert(made + 1);
            }
            let is_repeat = made > 0 && self.tools[made - 1] == tool;
            if optional || is_repeat {
                after.insert(made);
            }
        }
        after
    }

    fn call_skill(&mut self, name: &'a str, before: &CallCounts, depth: usize) -> CallCounts {
        let key = (name, before.clone());
        if let Some(after) = self.callees.get(&key) {
            return after.clone();
        }
        let after = match (self.skills)(name) {
            Some(callee) if depth < MAX_CALL_DEPTH => self.skill(callee, before.clone(), depth + 1),
            Some(_) | None => CallCounts::new(),
        };
        self.callees.insert(key, after.clone());
        after
    }

    /// Any number of rounds, none included.
    fn repeat(
        &mut self,
        head: &'a Pointer,
        body: &'a [Step],
        before: &CallCounts,
        frame: &mut SkillSearch<'a>,
    ) -> CallCounts {
        let mut after = CallCounts::new();
        let mut arriving = before.clone();
        while !arriving.is_empty() {
            let followed = frame.followed.entry(head).or_default();
            arriving.retain(|&made| followed.insert(made));
            after.extend(&arriving);
            arriving = self.steps(body, arriving, frame);
        }
        after
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skill::from_yaml;

    fn follows(steps: &str, callee_steps: &str, tools: &str) -> bool {
        let skill = from_yaml(&format!("{{name: n, description: d, steps: [{steps}]}}"));
        let callee = from_yaml(&format!("{{name: m, description: d, steps: [{callee_steps}]}}"));
        is_path(&skill, &tools.split(' ').collect::<Vec<_>>(), &|_| Some(&callee))
    }

    #[test]
    fn paths_follow_options_branches_guards_and_callees() {
        let steps = "{action: a}, {action: a}, {action: b, optional: true}, {action: c, condition: x, on_fail: no},
            {action: branch, condition: y, then: [{action: d}, {type: reply, message: m, outcome: escalated}]},
            {type: skill_call, skill: m}";
        let is_allowed = |tools| follows(steps, "{action: e}", tools);
        assert!(["a", "a b", "a c d", "a b c e"].into_iter().all(is_allowed));
        assert!(!["a c", "a e", "a c d e", "b c e", "a c b e"].into_iter().any(is_allowed));
    }

    #[test]
    fn a_caller_goes_on_only_after_a_callee_that_completes() {
        let steps = "{type: skill_call, skill: m}, {action: b}";
        let ending = |outcome| format!("{{action: a}}, {{type: reply, message: m, outcome: {outcome}}}");
        assert!(follows(steps, &ending("completed"), "a b") && !follows(steps, &ending("completed"), "a"));
        assert!(follows(steps, &ending("stopped"), "a") && !follows(steps, &ending("stopped"), "a b"));
    }

    #[test]
    fn a_loop_has_any_number_of_whole_rounds_however_deep_it_lies() {
        let mut body = "{action: a}, {action: b}".to_string();
        for _ in 0..25 {
            body = format!("{{type: for_each, items: list, as: item, steps: [{body}]}}");
        }
        let is_allowed = |tools| follows(&format!("{body}, {{action: c}}"), "", tools);
        assert!(["c", "a b c", "a b a b a b c"].into_iter().all(is_allowed));
        assert!(!["a c", "a b a c", "a b"].into_iter().any(is_allowed));
    }
}
