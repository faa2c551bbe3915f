//! What the figures say to do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::usage::{OFTEN, Usage};
use crate::library::{Library, Standing, View};
use crate::load::LoadReason;
use crate::report::phrase::{self, quote, shorten};
use crate::skill::Step;
use crate::text::{self, WordVector, fold_case};
use crate::trace::{Retrieval, digest, mask};

/// With fewer uses than this in all, a skill that has none may just not have had its turn.
const ENOUGH_USES: u64 = 20;
/// The most pieces of advice of one kind, for the kinds that could have any number.
const SHOWN: usize = 10;
/// Messages this alike are about one thing.
const SAME_TOPIC: f64 = 0.5;

#[derive(Serialize, JsonSchema)]
pub struct Advice {
    /// Such as `failing` or `never-retrieved`.
    pub kind: &'static str,
    pub skills: Vec<String>,
    pub message: String,
    /// What to do about it.
    pub hint: String,
}

impl Advice {
    pub const NEVER_RETRIEVED: &str = "never-retrieved";
    pub const FAILING: &str = "failing";
    pub const LOADED_TOGETHER: &str = "loaded-together";
    pub const SHARED_STEPS: &str = "shared-steps";
    pub const UNTAKEN: &str = "untaken";
}

fn advice(kind: &'static str, skills: &[&str], message: String, hint: impl Into<String>) -> Advice {
    Advice { kind, skills: skills.iter().map(|name| name.to_string()).collect(), message, hint: hint.into() }
}

#[derive(Default)]
pub struct Signs {
    /// How often each skill was loaded for its triggers.
    triggered: HashMap<String, u64>,
    /// How often one message triggered both skills of a pair.
    together: BTreeMap<[String; 2], u64>,
    /// The starts of the messages that no skill took.
    untaken: HashMap<String, u64>,
}

impl Signs {
    pub fn add_retrieval(&mut self, retrieval: &Retrieval) {
        let trigger_reasons = [LoadReason::Keyword.word(), LoadReason::Score.word()];
        let triggered = retrieval.loaded.iter().filter(|loaded| trigger_reasons.contains(&loaded.reason.as_str()));
        let names: BTreeSet<_> = triggered.map(|loaded| &loaded.skill).collect();
        for &name in &names {
            *self.triggered.entry(name.clone()).or_default() += 1;
            for &other in names.iter().filter(|&&other| other > name) {
                *self.together.entry([name.clone(), other.clone()]).or_default() += 1;
            }
        }
        // A follow-up such as "yes" triggers nothing, yet its session's skill has it.
        let is_served = retrieval.loaded.iter().any(|loaded| loaded.reason != LoadReason::Persistent.word());
        if !is_served && !retrieval.results.iter().any(|result| result.triggered) {
            self.add_untaken(&retrieval.input);
        }
    }

    pub fn add_untaken(&mut self, input: &str) {
        *self.untaken.entry(fold_case(&shorten(input, 100))).or_default() += 1;
    }

    pub fn advice(self, library: &Library, usages: &[Usage]) -> Vec<Advice> {
        let view = library.stable();
        let mut all = Vec::from_iter(never_retrieved(&view, usages));
        all.extend(usages.iter().filter_map(|usage| failing(library, usage)));
        all.extend(self.loaded_together(&view));
        all.extend(shared_steps(&view));
        // Where no run names a skill, every message is untaken and that says nothing.
        if !usages.is_empty() || !self.triggered.is_empty() || view.skills().is_empty() {
            all.extend(self.frequent_untaken());
        }
        all
    }

    fn loaded_together(&self, view: &View) -> Vec<Advice> {
        let live = self.together.iter().filter(|(pair, _)| pair.iter().all(|name| view.get(name).is_some()));
        let rarer = |pair: &[String; 2]| self.triggered[&pair[0]].min(self.triggered[&pair[1]]);
        let mut pairs: Vec<_> = live.filter(|&(pair, &times)| times >= OFTEN && 2 * times >= rarer(pair)).collect();
        pairs.sort_by_key(|&(_, times)| Reverse(times));
        let advise = |([a, b], times): (&[String; 2], _)| {
            let message = format!("{a} and {b} were loaded together {times} times");
            advice(Advice::LOADED_TOGETHER, &[a, b], message, "merge them, or part their triggers")
        };
        pairs.into_iter().take(SHOWN).map(advise).collect()
    }

    fn frequent_untaken(self) -> Vec<Advice> {
        const COMPARED: usize = 20_000;
        let mut inputs: Vec<_> = self.untaken.into_iter().filter(|(input, _)| !input.is_empty()).collect();
        // Ties are broken by hash, so that the cut does not favour the start of the alphabet.
        inputs.sort_by_cached_key(|(input, times)| (Reverse(*times), digest(input)));
        inputs.truncate(COMPARED);

        let leaders = text::leaders(&WordVector::of_all(inputs.iter().map(|(input, _)| input.as_str())), SAME_TOPIC);
        let mut topics = BTreeMap::<usize, u64>::new();
        for (&leader, (_, times)) in leaders.iter().zip(&inputs) {
            *topics.entry(leader).or_default() += times;
        }
        let mut topics: Vec<_> = topics.into_iter().filter(|&(_, times)| times >= OFTEN).collect();
        topics.sort_by_key(|&(_, times)| Reverse(times));

        let advise = |(leader, times): (usize, _)| {
            let (example, _) = &inputs[leader];
            let message = format!("no skill took {times} messages like {}", quote(&mask::text(example)));
            advice(Advice::UNTAKEN, &[], message, "add them to a skill's examples, or run `skillbook evolve mine`")
        };
        topics.into_iter().take(SHOWN).map(advise).collect()
    }
}

fn never_retrieved(view: &View, usages: &[Usage]) -> Option<Advice> {
    let used: HashSet<_> = usages.iter().map(|usage| usage.skill.as_str()).collect();
    let called: HashSet<_> = view.skills().iter().flat_map(|skill| skill.callees()).collect();
    let names = view.skills().iter().filter(|skill| !skill.persistent).map(|skill| skill.name.as_str());
    let idle: Vec<_> = names.filter(|name| !used.contains(name) && !called.contains(name)).collect();
    let uses: u64 = usages.iter().map(|usage| usage.uses.max(usage.loads)).sum();
    if uses < ENOUGH_USES || idle.is_empty() {
        return None;
    }
    let message = format!("never retrieved: {}", shorten(&phrase::list(&idle), 300));
    let hint = "fix the description and triggers; `skillbook search --explain` shows where a message goes";
    Some(advice(Advice::NEVER_RETRIEVED, &idle, message, hint))
}

fn failing(library: &Library, Usage { skill, version, runs, .. }: &Usage) -> Option<Advice> {
    let definition = library.definition(skill, version.as_ref()?)?;
    let standing = library.standing(definition);
    let is_failing = runs.judged() >= OFTEN && runs.fails_more_than(library.config.evolve.max_failure_rate);
    if !standing.is_current() || !is_failing {
        return None;
    }
    let message = format!("{} failed in {} of {} runs", definition.label(), runs.failures, runs.judged());
    let hint = match standing {
        Standing::Canary => format!("compare it with stable; `skillbook rollback {skill}` ends the canary"),
        _ => format!("fix the flow: `skillbook evolve optimize {skill}`"),
    };
    Some(advice(Advice::FAILING, &[skill], message, hint))
}

/// Calls in a row, and the skills that make them.
struct SharedCalls<'a> {
    tools: Vec<&'a str>,
    skills: BTreeSet<&'a str>,
}

impl SharedCalls<'_> {
    /// Two calls that three skills make, or more calls that two make.
    fn is_worth_a_skill(&self) -> bool {
        self.skills.len() >= 3 || (self.skills.len() == 2 && self.tools.len() >= 3)
    }

    fn is_part_of(&self, longer: &Self) -> bool {
        self.skills == longer.skills && longer.tools.windows(self.tools.len()).any(|part| part == self.tools)
    }

    fn into_advice(self) -> Advice {
        let Self { tools, skills } = self;
        let message = format!("{} share the steps {}", shorten(&phrase::list(&skills), 200), tools.join(" → "));
        advice(
            Advice::SHARED_STEPS,
            &Vec::from_iter(skills),
            message,
            "make those a skill, and run it with `skill_call`",
        )
    }
}

fn shared_steps(view: &View) -> Vec<Advice> {
    let mut all: Vec<_> = calls_in_a_row(view).filter(SharedCalls::is_worth_a_skill).collect();
    all.sort_by_key(|shared| Reverse(shared.tools.len() * shared.skills.len()));
    let mut shown = Vec::new();
    for shared in all {
        if shown.len() < SHOWN && !shown.iter().any(|longer| shared.is_part_of(longer)) {
            shown.push(shared);
        }
    }
    shown.into_iter().map(SharedCalls::into_advice).collect()
}

/// Each stretch of two or more calls in any flow.
fn calls_in_a_row(view: &View) -> impl Iterator<Item = SharedCalls<'_>> {
    const LONGEST: usize = 6;
    let mut users = BTreeMap::<Vec<&str>, BTreeSet<&str>>::new();
    for skill in view.skills() {
        let blocks = skill.all_steps().flat_map(|step| step.action.blocks()).chain([&skill.steps[..]]);
        for calls in blocks.flat_map(|steps| steps.split(|step| step.tool().is_none())) {
            for stretch in (2..=LONGEST).flat_map(|length| calls.windows(length)) {
                users.entry(stretch.iter().filter_map(Step::tool).collect()).or_default().insert(&skill.name);
            }
        }
    }
    users.into_iter().map(|(tools, skills)| SharedCalls { tools, skills })
}
