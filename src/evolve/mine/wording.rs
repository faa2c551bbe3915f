//! A mined skill's triggers and description, from its tools and its users' own words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use rust_stemmers::{Algorithm, Stemmer};

use super::naming;
use super::request::VAGUE_VERBS;
use crate::evolve::arguments::identifier;
use crate::evolve::safety::Traffic;
use crate::library::{Library, View};
use crate::replay::Suite;
use crate::report::phrase::{self, shorten};
use crate::skill::Triggers;
use crate::text::{self, Vector, occurs};

const KEYWORDS: usize = 5;
const EXAMPLES: usize = 8;
const EXCLUSIONS: usize = 3;
/// A keyword triggers whatever the score, so nearly all the messages that have it must be for this job.
const PRECISION: f64 = 0.8;

/// A flow, as far as words go.
pub struct Job<'a> {
    /// Each step's tool, and whether it is optional.
    pub steps: Vec<(&'a str, bool)>,
    /// The tools with side effects.
    pub effects: Vec<&'a str>,
    /// What its users asked for, masked.
    pub inputs: Vec<String>,
    /// The phrases that were passed to tools: names of people and things, which say nothing of the job.
    pub values: HashSet<String>,
}

impl Job<'_> {
    /// Whether the phrase ends or starts with a word of a tool's name, in any form.
    fn is_about(&self, phrase: &str) -> bool {
        const VAGUE: [&str; 9] = ["check", "find", "get", "list", "most", "name", "read", "search", "user"];
        let stemmer = Stemmer::create(Algorithm::English);
        let ends = [phrase.split(' ').next(), phrase.rsplit(' ').next()].map(|it| stemmer.stem(it.unwrap_or_default()));
        let is_named =
            |name: String| name.split('_').any(|word| !VAGUE.contains(&word) && ends.contains(&stemmer.stem(word)));
        self.steps.iter().map(|(tool, _)| identifier(tool)).any(is_named)
    }

    /// Whether the word is what one of its aims does, like `refund` in `refund_order`.
    fn is_for(&self, word: &str) -> bool {
        !VAGUE_VERBS.contains(&word) && self.aims().iter().any(|tool| identifier(tool).split('_').next() == Some(word))
    }

    /// The tools that it is done for: those with side effects, else its last read.
    pub fn aims(&self) -> Vec<&str> {
        let last_read =
            self.steps.iter().rfind(|(_, optional)| !optional).map(|it| it.0).filter(|_| self.effects.is_empty());
        let mut seen = HashSet::new();
        let aims = self.effects.iter().copied().chain(last_read);
        aims.filter(|tool| seen.insert(*tool)).collect()
    }
}

pub struct Wording {
    /// A sample of all runs: the tools and the phrases of each.
    background: Vec<(Vec<String>, BTreeSet<String>)>,
    /// The phrases of the library's triggers, scenarios and traffic. A keyword among them would take inputs from another skill.
    reserved: HashSet<String>,
    /// The phrases of the candidates so far.
    claimed: HashSet<String>,
    names: HashSet<String>,
    /// The triggers of skills and candidates, among which to find the nearest.
    neighbours: Vec<Triggers>,
}

impl Wording {
    /// `view` has the library's skills and the waiting candidates.
    pub fn new(library: &Library, view: &View, traffic: &Traffic, background: Vec<(Vec<String>, String)>) -> Self {
        let neighbours: Vec<_> = view.skills().iter().map(|skill| skill.triggers.clone()).collect();
        let suite = Suite::load(library, &[]);
        let triggers = neighbours.iter().flat_map(|it| it.keywords.iter().chain(&it.examples));
        let reserved = triggers
            .chain(suite.scenarios.iter().flat_map(|it| &it.input))
            .map(String::as_str)
            .chain(traffic.messages())
            .flat_map(text::phrases);
        let folders = library.definitions().map(|definition| definition.folder_name());
        let names = library.names().chain(view.skills().iter().map(|skill| &*skill.name)).map(String::from);
        Self {
            background: background.into_iter().map(|(tools, input)| (tools, text::phrases(&input))).collect(),
            reserved: reserved.collect(),
            claimed: HashSet::new(),
            names: names.chain(folders).collect(),
            neighbours,
        }
    }

    /// Later jobs keep clear of what this one gets.
    pub fn name_and_triggers(&mut self, job: &Job) -> Option<(String, Triggers)> {
        let mut triggers = self.triggers(job);
        let name = naming::name(job, &triggers.keywords, &mut self.names)?;
        // A job with no words of its own is left to the score. A common word would take inputs from every other skill.
        if triggers.keywords.is_empty() {
            let keyword = name.replace('_', " ");
            triggers.exclusions.retain(|exclusion| !occurs(exclusion, &keyword));
            triggers.keywords.push(keyword);
        }
        Some((name, triggers))
    }

    fn triggers(&mut self, job: &Job) -> Triggers {
        let mut counts = BTreeMap::<String, usize>::new();
        job.inputs.iter().for_each(|input| *counts.entry(shorten(input, 400)).or_default() += 1);
        let mut examples: Vec<_> = counts.into_iter().collect();
        // A request that names the job is a better example than one that only led to it.
        let is_aside = |input: &str| !text::phrases(input).iter().any(|phrase| job.is_about(phrase));
        examples.sort_by_cached_key(|(input, count)| {
            (is_aside(input), input.len() > 300, Reverse(*count), crate::trace::digest(input))
        });
        let examples =
            examples.into_iter().map(|(input, _)| input).filter(|it| self.asks_for(job, it)).take(EXAMPLES).collect();
        let triggers =
            Triggers { keywords: self.keywords(job), examples, exclusions: self.exclusions(job), ..Default::default() };
        self.claimed.extend(triggers.examples.iter().chain(&triggers.keywords).flat_map(|it| text::phrases(it)));
        self.neighbours.push(triggers.clone());
        triggers
    }

    /// A conversation may open with a greeting, which has no words of its own or leads to other tools as often.
    fn asks_for(&self, job: &Job, input: &str) -> bool {
        let own = text::phrases(input);
        let same = self.background.iter().filter(|(tools, phrases)| !tools.is_empty() && *phrases == own);
        let (related, other): (Vec<_>, Vec<_>) =
            same.partition(|(tools, _)| job.steps.iter().any(|(step, _)| tools.iter().any(|tool| tool == step)));
        !own.is_empty() && (other.is_empty() || related.len() > other.len())
    }

    fn keywords(&self, job: &Job) -> Vec<String> {
        let mut support = BTreeMap::<String, usize>::new();
        let wordings: BTreeSet<_> = job.inputs.iter().map(|input| text::phrases(input)).collect();
        wordings.iter().flatten().for_each(|phrase| *support.entry(phrase.clone()).or_default() += 1);
        support.retain(|phrase, &mut users| {
            // A word that the tools have too is about the job. Any other may be one user's habit, or a name.
            let is_value =
                || job.values.iter().any(|it| phrase.contains(it) && occurs(it, phrase) && !job.is_about(it));
            let is_shared = users >= 3.min(wordings.len()) && (users >= 3 || !phrase.is_ascii());
            let is_free = !self.reserved.contains(phrase) && !self.claimed.contains(phrase);
            // A single word such as "today" or "order" is in too many messages that the traces never showed.
            let is_safe = phrase.contains(' ') || !phrase.is_ascii() || job.is_for(phrase);
            is_safe && (is_shared || job.is_about(phrase)) && 10 * users >= wordings.len() && is_free && !is_value()
        });
        let mut counts = BTreeMap::<&str, [f64; 2]>::new();
        let aims = job.aims();
        for (tools, phrases) in &self.background {
            let is_alike = aims.iter().all(|aim| tools.iter().any(|tool| tool == aim))
                || !tools.is_empty() && tools.iter().all(|tool| job.steps.iter().any(|step| step.0 == tool));
            for phrase in phrases.iter().filter(|phrase| support.contains_key(*phrase)) {
                let [alike, all] = counts.entry(phrase).or_default();
                (*alike, *all) = (*alike + f64::from(is_alike), *all + 1.0);
            }
        }
        let is_precise = |phrase: &str| counts.get(phrase).is_none_or(|[alike, all]| alike / all >= PRECISION);
        let mut ranked: Vec<_> = support.iter().filter(|(phrase, _)| is_precise(phrase)).collect();
        ranked.sort_by_cached_key(|&(phrase, users)| {
            let is_specific = phrase.contains(' ') || !phrase.is_ascii() && phrase.chars().count() > 2;
            (
                Reverse(users * (2 + 2 * usize::from(job.is_about(phrase)) + usize::from(is_specific))),
                Reverse(phrase.len()),
            )
        });
        let mut keywords: Vec<String> = Vec::new();
        for (phrase, _) in ranked {
            if keywords.len() < KEYWORDS && !keywords.iter().any(|it| overlap(it, phrase)) {
                keywords.push(phrase.clone());
            }
        }
        keywords
    }

    /// The keywords of the nearest skill that none of this job's users has written.
    fn exclusions(&self, job: &Job) -> Vec<String> {
        let own: BTreeSet<_> = job.inputs.iter().flat_map(|input| text::phrases(input)).collect();
        let is_near = |it: &&Triggers| {
            own.iter().any(|phrase| it.examples.iter().take(EXAMPLES).any(|text| text.contains(phrase)))
        };
        let near: Vec<_> = self.neighbours.iter().rev().filter(is_near).take(200).collect();
        let texts: Vec<_> = near.iter().map(|it| it.examples.join(" ")).chain([job.inputs.join(" ")]).collect();
        let vectors = Vector::of_all(texts.iter().map(String::as_str));
        let mut near: Vec<_> =
            near.into_iter().zip(vectors.iter().map(|it| it.likeness(&vectors[texts.len() - 1]))).collect();
        near.sort_by(|a, b| b.1.total_cmp(&a.1));
        let foreign = |(triggers, _): &(&Triggers, f64)| {
            let unused = triggers.keywords.iter().filter(|word| !job.inputs.iter().any(|input| occurs(word, input)));
            Some(unused.take(EXCLUSIONS).cloned().collect::<Vec<_>>()).filter(|words| !words.is_empty())
        };
        near.iter().find_map(foreign).unwrap_or_default()
    }
}

/// Chinese has no spaces, so two windows on one expression may each have a part that the other lacks.
fn overlap(a: &str, b: &str) -> bool {
    let characters: Vec<_> = a.chars().filter(|c| !c.is_ascii()).collect();
    occurs(a, b) || occurs(b, a) || characters.windows(2).any(|pair| b.contains(&String::from_iter(pair)))
}

pub fn description(job: &Job, triggers: &Triggers) -> String {
    let spoken = |tool: &str| identifier(tool).replace('_', " ");
    let required = job.steps.iter().filter(|(_, optional)| !optional).map(|(tool, _)| spoken(tool));
    let steps = phrase::capitalized(&required.collect::<Vec<_>>().join(", then "));
    let topic = phrase::list(triggers.keywords.iter().take(3));
    let limit = match (&triggers.exclusions[..], job.effects.is_empty()) {
        ([], true) => "requests to change anything".into(),
        ([], false) => "questions that need nothing changed".into(),
        (exclusions, _) => phrase::list(exclusions),
    };
    format!("{steps}. Use when a user asks about {topic}. Not for {limit}.").replace("{{", "{ {")
}
