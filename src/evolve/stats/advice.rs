//! What the figures say to do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::Usage;
use crate::library::{Library, View};
use crate::report::phrase::{self, quote, shorten};
use crate::skill::Step;
use crate::text::fold_case;
use crate::text::{self, Vector};
use crate::trace::Retrieval;
use crate::trace::mask;

/// Anything seen less often than this may be chance.
pub const OFTEN: u64 = 5;
/// With fewer uses than this in all, a skill that has none may just not have had its turn.
const ENOUGH_USES: u64 = 20;
/// Of each kind that could run to any length.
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

fn advice(kind: &'static str, skills: &[&str], message: String, hint: impl Into<String>) -> Advice {
    Advice { kind, skills: skills.iter().map(|name| name.to_string()).collect(), message, hint: hint.into() }
}

#[derive(Default)]
pub struct Signs {
    /// How often each skill was loaded for its triggers, and each pair for one message.
    triggered: HashMap<String, u64>,
    together: BTreeMap<[String; 2], u64>,
    /// The starts of the messages that no skill took.
    untaken: HashMap<String, u64>,
}

impl Signs {
    pub fn add_retrieval(&mut self, retrieval: &Retrieval) {
        let triggered = retrieval.loaded.iter().filter(|it| ["keyword", "score"].contains(&it.reason.as_str()));
        let names: BTreeSet<_> = triggered.map(|it| &it.skill).collect();
        for &name in &names {
            *self.triggered.entry(name.clone()).or_default() += 1;
            let later = names.iter().filter(|&&other| other > name);
            later.for_each(|&other| *self.together.entry([name.clone(), other.clone()]).or_default() += 1);
        }
        // A follow-up such as "yes" triggers nothing, yet its session's skill has it.
        let is_served = retrieval.loaded.iter().any(|it| it.reason != "persistent");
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
            advice("loaded-together", &[a, b], message, "merge them, or part their triggers")
        };
        pairs.into_iter().take(SHOWN).map(advise).collect()
    }

    fn frequent_untaken(self) -> Vec<Advice> {
        const COMPARED: usize = 20_000;
        let mut inputs: Vec<_> = self.untaken.into_iter().filter(|(input, _)| !input.is_empty()).collect();
        // Among the messages seen once, those that are compared are chosen by chance and not by the alphabet.
        inputs.sort_by_cached_key(|(input, times)| (Reverse(*times), crate::trace::digest(input)));
        inputs.truncate(COMPARED);
        let leaders = text::leaders(&Vector::of_all(inputs.iter().map(|(input, _)| input.as_str())), SAME_TOPIC);
        let mut topics = BTreeMap::<usize, u64>::new();
        leaders.iter().zip(&inputs).for_each(|(&leader, (_, times))| *topics.entry(leader).or_default() += times);
        let mut topics: Vec<_> = topics.into_iter().filter(|&(_, times)| times >= OFTEN).collect();
        topics.sort_by_key(|&(_, times)| Reverse(times));
        let advise = |(leader, times): (usize, _)| {
            let message = format!("no skill took {times} messages like {}", quote(&mask::text(&inputs[leader].0)));
            advice("untaken", &[], message, "add them to a skill's examples, or run `skillbook evolve mine`")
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
    let message = format!("never retrieved: {}", shorten(&phrase::list(&idle), 300));
    let hint = "fix the description and triggers; `skillbook search --explain` shows where a message goes";
    (uses >= ENOUGH_USES && !idle.is_empty()).then(|| advice("never-retrieved", &idle, message, hint))
}

fn failing(library: &Library, Usage { skill, version, runs, .. }: &Usage) -> Option<Advice> {
    let definition = library.definition(skill, version.as_ref()?).filter(|it| library.standing(it).is_current())?;
    let message = format!("{} failed in {} of {} runs", definition.label(), runs.failures, runs.judged());
    let hint = match library.standing(definition) {
        crate::library::Standing::Canary => {
            format!("compare it with stable; `skillbook rollback {skill}` ends the canary")
        }
        _ => format!("fix the flow: `skillbook evolve optimize {skill}`"),
    };
    let is_failing = runs.judged() >= OFTEN && runs.fails_more_than(library.config.evolve.max_failure_rate);
    is_failing.then(|| advice("failing", &[skill], message, hint))
}

/// Two calls in a row that three skills make, or a longer run that two make.
fn shared_steps(view: &View) -> Vec<Advice> {
    const LONGEST: usize = 6;
    let mut users = BTreeMap::<Vec<&str>, BTreeSet<&str>>::new();
    for skill in view.skills() {
        let blocks = skill.all_steps().flat_map(|step| step.action.blocks()).chain([&skill.steps[..]]);
        for calls in blocks.flat_map(|steps| steps.split(|step| step.tool().is_none())) {
            for run in (2..=LONGEST).flat_map(|length| calls.windows(length)) {
                users.entry(run.iter().filter_map(Step::tool).collect()).or_default().insert(&skill.name);
            }
        }
    }
    let mut runs: Vec<_> =
        users.into_iter().filter(|(run, skills)| skills.len() >= 2 && run.len() + skills.len() >= 5).collect();
    runs.sort_by_key(|(run, skills)| Reverse(run.len() * skills.len()));
    let mut shown: Vec<(Vec<&str>, BTreeSet<&str>)> = Vec::new();
    for (run, skills) in runs {
        let is_part =
            |(longer, users): &(Vec<&str>, _)| skills == *users && longer.windows(run.len()).any(|part| part == run);
        if shown.len() < SHOWN && !shown.iter().any(is_part) {
            shown.push((run, skills));
        }
    }
    let advise = |(run, skills): (Vec<&str>, BTreeSet<&str>)| {
        let message = format!("{} share the steps {}", shorten(&phrase::list(&skills), 200), run.join(" → "));
        advice("shared-steps", &Vec::from_iter(skills), message, "make those a skill, and run it with `skill_call`")
    };
    shown.into_iter().map(advise).collect()
}
