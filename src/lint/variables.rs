//! Which variables a flow reads where they may not be set, found in one pass over its steps.

use std::collections::{HashMap, HashSet};

use crate::skill::expression::{Comparison, Node, Variable};
use crate::skill::flow::{Flow, Site};
use crate::skill::logic::satisfiable;
use crate::skill::{Action, Expression, Skill, Step};

/// How many of the conditions before a step are weighed, which keeps a very long flow linear.
pub const RECENT: usize = 24;

/// How many bytes of conditions may be weighed for one skill, far more than a flow written by a person needs.
/// Past that, a variable that may be set is taken to be.
const EFFORT: usize = 1 << 20;

/// The first read of a variable that may not be set.
pub struct Unset<'a> {
    pub name: &'a str,
    pub expression: &'a Expression,
    pub lack: Lack<'a>,
}

pub enum Lack<'a> {
    /// No step on the way sets it. The context or the result of an earlier call may still hold it.
    Never {
        may_be_supplied: bool,
    },
    Sometimes {
        setter: &'a Step,
    },
}

/// A part of a condition, and its answer.
type Claim<'a> = (&'a Node, bool);

struct Walk<'a, 'f> {
    skill: &'a Skill,
    flow: &'f Flow<'a>,
    sites: std::slice::Iter<'f, Site<'a>>,
    /// Set on every path to here.
    sure: HashSet<&'a str>,
    setters: HashMap<&'a str, Vec<&'f Site<'a>>>,
    /// That the answer of each judge so far is one of its choices.
    answers: Vec<Node>,
    /// Whether a call without an `output_key` has added its result's keys.
    has_loose_keys: bool,
    /// The constraints on each tool, and how many of its calls have been met.
    required: HashMap<&'a str, (Vec<&'a Expression>, usize)>,
    condition_bytes: usize,
    tests_definedness: bool,
    effort_left: usize,
    reported: HashSet<&'a str>,
    unset: Vec<Unset<'a>>,
}

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
struct Place<'a, 'f> {
    site: &'f Site<'a>,
    expression: &'a Expression,
    /// False for a step's own condition and `on_fail`, which cannot count on that condition.
    past_gate: bool,
    has_args: bool,
}

pub fn unset<'a>(skill: &'a Skill, flow: &Flow<'a>, expressions: &[&Expression]) -> Vec<Unset<'a>> {
    let inputs = skill.inputs.iter().flatten().map(String::as_str);
    let checks = skill.constraints.iter().filter_map(|constraint| constraint.check.as_ref());
    let mut required = HashMap::<_, (Vec<_>, _)>::new();
    checks.for_each(|check| required.entry(check.before[0].as_str()).or_default().0.push(&check.require));
    let mut walk = Walk {
        skill,
        flow,
        sites: flow.sites.iter(),
        sure: inputs.collect(),
        setters: HashMap::new(),
        answers: Vec::new(),
        has_loose_keys: false,
        required,
        condition_bytes: flow.sites.iter().filter_map(|site| site.step.condition()).map(|it| it.text.len()).sum(),
        tests_definedness: expressions.iter().any(|expression| expression.text.contains("defined")),
        effort_left: EFFORT,
        reported: HashSet::new(),
        unset: Vec::new(),
    };
    walk.block(&skill.steps);
    walk.unset
}

impl<'a, 'f> Walk<'a, 'f> {
    /// What the steps surely set, or `None` if no run gets past them. `sure` is left as it was.
    fn block(&mut self, steps: &'a [Step]) -> Option<HashSet<&'a str>> {
        let mut added = HashSet::new();
        let mut running = true;
        for step in steps {
            let site = self.sites.next()?;
            self.reads(site);
            let may_be_skipped = step.gate.as_ref().is_some_and(|gate| gate.on_fail.is_none());
            let sets = match &step.action {
                Action::Branch { then, otherwise, .. } => match (self.block(then), self.block(otherwise)) {
                    (Some(one), Some(other)) => Some(one.intersection(&other).copied().collect()),
                    (one, other) => one.or(other).map(Vec::from_iter),
                },
                _ if may_be_skipped => Some(Vec::new()),
                Action::Reply { outcome: Some(_), .. } => None,
                _ => Some(step.output_key.as_deref().into_iter().collect()),
            };
            running &= sets.is_some();
            added.extend(sets.into_iter().flatten().filter(|name| self.sure.insert(name)));
            self.writes(site);
        }
        added.iter().for_each(|name| _ = self.sure.remove(name));
        running.then_some(added)
    }

    fn writes(&mut self, site: &'f Site<'a>) {
        let Some(name) = &site.step.output_key else {
            self.has_loose_keys |= site.step.tool().or(site.step.callee()).is_some();
            return;
        };
        self.setters.entry(name).or_default().push(site);
        if let Action::Judge { choices, .. } = &site.step.action
            && (1..=RECENT).contains(&choices.len())
        {
            let answer = Node::Variable(Variable { name: name.clone(), path: Vec::new() });
            let choices = Node::List(choices.iter().map(|choice| Node::Literal(choice.as_str().into())).collect());
            self.answers.push(Node::Compare(answer.into(), Comparison::In, choices.into()));
        }
    }

    fn reads(&mut self, site: &'f Site<'a>) {
        let step = site.step;
        let before_gate = step.gate_expressions().map(|it| (it, false, false));
        let in_action = step.action_expressions().into_iter().map(|it| (it, true, false));
        let constraints = step.tool().and_then(|tool| self.required.get_mut(tool)).filter(|(_, calls)| *calls < RECENT);
        let required = constraints.map_or_else(Vec::new, |(required, calls)| {
            *calls += 1;
            required.iter().map(|&it| (it, true, true)).collect()
        });
        for (expression, past_gate, has_args) in before_gate.chain(in_action).chain(required) {
            if let Some(tree) = expression.tree.as_ref().ok().filter(|_| site.reachable) {
                self.node(tree, Place { site, expression, past_gate, has_args }, &mut Vec::new());
            }
        }
    }

    /// `earlier` holds what the parts before this node must have given, for `and` and `or` to get this far.
    fn node(&mut self, node: &'a Node, place: Place<'a, 'f>, earlier: &mut Vec<Claim<'a>>) {
        if let Node::Variable(variable) = node {
            self.variable(variable, place, earlier);
        }
        let depth = earlier.len();
        for child in node.children().into_iter().filter(|_| !matches!(node, Node::Defined(_))) {
            self.node(child, place, earlier);
            if matches!(node, Node::All(_) | Node::Any(_)) {
                earlier.push((child, matches!(node, Node::All(_))));
            }
        }
        earlier.truncate(depth);
    }

    fn variable(&mut self, variable: &'a Variable, place: Place<'a, 'f>, earlier: &[Claim<'a>]) {
        let in_context = variable.name == "context";
        let name = match (variable.name.as_str(), variable.field()) {
            ("context", Some(key)) if self.skill.inputs.is_some() => key,
            ("input" | "params" | "context", _) => return,
            ("args", _) if place.has_args => return,
            (name, _) => name,
        };
        if self.sure.contains(name) || self.reported.contains(name) {
            return;
        }
        let may_be_supplied = in_context || self.has_loose_keys;
        let setters = self.setters.get(name).map_or(0, Vec::len).min(RECENT);
        let lack = if setters == 0 && !self.tests_definedness {
            Some(Lack::Never { may_be_supplied })
        } else {
            let cost = (self.condition_bytes + place.expression.text.len()) * (setters + 1);
            self.effort_left = self.effort_left.saturating_sub(cost);
            (self.effort_left > 0).then(|| self.weigh(name, place, earlier, may_be_supplied)).flatten()
        };
        if let Some(lack) = lack {
            self.reported.insert(name);
            self.unset.push(Unset { name, expression: place.expression, lack });
        }
    }

    /// What is lacking, if anything, given the conditions that hold at this place.
    fn weigh(
        &self,
        name: &str,
        place: Place<'a, 'f>,
        earlier: &[Claim<'a>],
        may_be_supplied: bool,
    ) -> Option<Lack<'a>> {
        let own_gate = usize::from(!place.past_gate && place.site.step.gate.is_some());
        let facts = self.flow.facts(place.site).skip(own_gate).take(RECENT);
        let mut known: Vec<Claim> = facts.filter_map(|it| Some((it.condition.tree.as_ref().ok()?, it.holds))).collect();
        known.extend(earlier.iter().rev().take(RECENT));
        known.extend(self.answers.iter().rev().take(RECENT).map(|answer| (answer, true)));
        let setters = self.setters.get(name).into_iter().flatten().rev().take(RECENT).copied();
        let setters: Vec<_> = setters.filter(|setter| self.flow.can_precede(setter, place.site)).collect();
        if was_tested(name, &known) || self.one_has_run(&setters, known) {
            return None;
        }
        Some(setters.first().map_or(Lack::Never { may_be_supplied }, |setter| Lack::Sometimes { setter: setter.step }))
    }

    /// Supposes that each setter in turn was passed by, and sees whether that leaves any run at all.
    fn one_has_run<'k>(&'k self, setters: &[&Site<'a>], mut known: Vec<Claim<'k>>) -> bool {
        setters.iter().rev().any(|setter| {
            let facts = self.flow.facts(setter).take(RECENT);
            let needs = facts.filter_map(|fact| Some((fact.condition.tree.as_ref().ok()?, fact.holds)));
            let open: Vec<_> = needs.filter(|&need| !implies(&known, need)).take(2).collect();
            if let [(node, holds)] = open[..] {
                known.push((node, !holds));
            }
            open.is_empty()
        })
    }
}

fn implies(known: &[Claim], (node, holds): Claim) -> bool {
    known.contains(&(node, holds)) || !satisfiable(known.iter().copied().chain([(node, !holds)]).collect())
}

/// Whether `name is defined`, or the same of a part of it, is known to hold.
fn was_tested(name: &str, known: &[Claim]) -> bool {
    let tests_it = |node: &&Node| match node {
        Node::Defined(operand) => {
            matches!(&**operand, Node::Variable(it) if it.name == name || it.field() == Some(name))
        }
        _ => false,
    };
    known.iter().flat_map(|(node, _)| node.descendants()).filter(tests_it).any(|test| implies(known, (test, true)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skill::from_yaml;

    const JUDGE: &str = "{type: llm_judge, prompt: p, choices: [p, q], output_key: j}";

    /// What is said of `x` when a last step reads it under this condition.
    fn verdict(steps: &str, condition: &str) -> &'static str {
        let last = format!("{{type: reply, condition: \"{condition}\", message: '{{{{x}}}}'}}");
        let skill = from_yaml(&format!("name: n\ndescription: d\ninputs: [a, b]\nsteps: [{steps}, {last}]"));
        let conditions: Vec<_> = skill.all_steps().filter_map(Step::condition).collect();
        match unset(&skill, &Flow::of(&skill), &conditions)[..] {
            [] => "set",
            [Unset { name: "x", lack: Lack::Never { .. }, .. }] => "never",
            [Unset { name: "x", lack: Lack::Sometimes { .. }, .. }] => "sometimes",
            _ => "something else",
        }
    }

    fn set_if(condition: &str) -> String {
        format!("{{action: t, condition: {condition}, output_key: x}}")
    }

    #[test]
    fn branches_and_early_exits_are_followed() {
        let (set, exit) = ("{action: t, output_key: x}", "{type: reply, message: m, outcome: stopped}");
        let branch =
            |then: &str, other: &str| format!("{{action: branch, condition: a, then: [{then}], else: [{other}]}}");
        assert_eq!(verdict(&branch(set, set), "b"), "set");
        assert_eq!(verdict(&branch(set, exit), "b"), "set");
        assert_eq!(verdict(&branch(set, ""), "b"), "sometimes");
        assert_eq!(verdict(&branch(set, ""), "a"), "set");
        assert_eq!(verdict(&branch(set, ""), "not a"), "never");
        assert_eq!(verdict(&branch(&format!("{set}, {exit}"), ""), "b"), "never");
    }

    #[test]
    fn conditions_that_make_a_read_safe_are_understood() {
        assert_eq!(verdict(&set_if("a > 5"), "a > 9 and x.ok"), "set");
        assert_eq!(verdict(&set_if("a > 5"), "a > 1"), "sometimes");
        assert_eq!(verdict(&set_if("a"), "x is defined and x > 1"), "set");
        assert_eq!(verdict(&set_if("a"), "x is defined or b"), "sometimes");
        assert_eq!(verdict(&[set_if("a > 5"), set_if("a <= 5")].join(","), "b"), "set");
        assert_eq!(verdict(&[JUDGE.into(), set_if("j == p"), set_if("j == q")].join(","), "b"), "set");
    }
}
