//! A mined skill's triggers and description, from its tools and its users' own words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::job::Job;
use super::naming;
use super::survey::BackgroundRun;
use crate::evolve::arguments::identifier;
use crate::evolve::safety::Traffic;
use crate::library::{Library, View};
use crate::replay::Suite;
use crate::report::phrase::{self, shorten};
use crate::skill::Triggers;
use crate::text::{self, WordVector, occurs};

const KEYWORDS: usize = 5;
const EXAMPLES: usize = 8;
const EXCLUSIONS: usize = 3;
/// A keyword triggers whatever the score, so nearly all the messages that have it must be for this job.
const PRECISION: f64 = 0.8;
/// A phrase that this many wordings have is more than one user's habit.
const SHARED_BY: usize = 3;
/// A keyword must be in at least one wording in this many.
const ONE_WORDING_IN: usize = 10;
const EXAMPLE_CHARS: usize = 400;
/// Examples longer than this come after shorter ones.
const LONG_EXAMPLE_BYTES: usize = 300;
/// How many neighbours are compared with a job, the latest first.
const NEIGHBOURS_COMPARED: usize = 200;

/// Tools have English names, so nothing else tells that a Chinese word asks for a change. A noun such as 账单 is also in
/// every question about a bill.
const CHINESE_ACTIONS: [&str; 40] = [
    "退款", "退货", "退钱", "退订", "退票", "取消", "撤销", "修改", "更改", "改签", "改期", "删除", "注销", "预订",
    "预约", "下单", "购买", "支付", "付款", "转账", "充值", "续费", "发送", "补发", "换货", "更换", "暂停", "冻结",
    "挂失", "开通", "关闭", "添加", "创建", "申请", "绑定", "解绑", "重置", "开票", "升级", "投诉",
];

/// A run from the whole log, with its input as phrases.
struct PhrasedRun {
    tools: Vec<String>,
    phrases: BTreeSet<String>,
}

/// How many runs have a phrase, and how many of those did the job.
#[derive(Default)]
struct PhraseUse {
    all: f64,
    for_the_job: f64,
}

pub struct Wording {
    /// A sample of all runs.
    background: Vec<PhrasedRun>,
    /// The phrases of the library's triggers, scenarios and traffic.
    /// A keyword among them would take inputs from another skill.
    reserved: HashSet<String>,
    /// The phrases of the candidates so far.
    claimed: HashSet<String>,
    names: HashSet<String>,
    /// The triggers of skills and candidates, among which to find the nearest.
    neighbours: Vec<Triggers>,
}

impl Wording {
    /// `view` has the library's skills and the waiting candidates.
    pub fn new(library: &Library, view: &View, traffic: &Traffic, background: Vec<BackgroundRun>) -> Self {
        let neighbours: Vec<_> = view.skills().iter().map(|skill| skill.triggers.clone()).collect();
        let suite = Suite::load(library, &[]);
        let triggers = neighbours.iter().flat_map(|triggers| triggers.keywords.iter().chain(&triggers.examples));
        let reserved = triggers
            .chain(suite.scenarios.iter().flat_map(|scenario| &scenario.input))
            .map(String::as_str)
            .chain(traffic.messages())
            .flat_map(text::phrases);
        let folders = library.definitions().map(|definition| definition.folder_name());
        let names = library.names().chain(view.skills().iter().map(|skill| &*skill.name)).map(String::from);
        let phrased = |run: BackgroundRun| PhrasedRun { tools: run.tools, phrases: text::phrases(&run.input) };
        Self {
            background: background.into_iter().map(phrased).collect(),
            reserved: reserved.collect(),
            claimed: HashSet::new(),
            names: names.chain(folders).collect(),
            neighbours,
        }
    }

    /// The name and the phrases that this job gets are not given to later jobs.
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
        let triggers = Triggers {
            examples: self.examples(job),
            keywords: self.keywords(job),
            exclusions: self.exclusions(job),
            ..Default::default()
        };
        let texts = triggers.examples.iter().chain(&triggers.keywords);
        self.claimed.extend(texts.flat_map(|trigger| text::phrases(trigger)));
        self.neighbours.push(triggers.clone());
        triggers
    }

    fn examples(&self, job: &Job) -> Vec<String> {
        let mut counts = BTreeMap::<String, usize>::new();
        for input in &job.inputs {
            *counts.entry(shorten(input, EXAMPLE_CHARS)).or_default() += 1;
        }
        let mut ranked: Vec<_> = counts.into_iter().collect();
        ranked.sort_by_cached_key(|(input, count)| {
            // A request that names the job is a better example than one that only led to it.
            let names_the_job = text::phrases(input).iter().any(|phrase| job.is_about(phrase));
            (Reverse(names_the_job), input.len() > LONG_EXAMPLE_BYTES, Reverse(*count), crate::trace::digest(input))
        });
        let inputs = ranked.into_iter().map(|(input, _)| input);
        inputs.filter(|input| self.asks_for(job, input)).take(EXAMPLES).collect()
    }

    /// False for a greeting that opens a conversation. It has no phrases, or leads to other tools as often.
    fn asks_for(&self, job: &Job, input: &str) -> bool {
        let own = text::phrases(input);
        let same = self.background.iter().filter(|run| !run.tools.is_empty() && run.phrases == own);
        let (related, other): (Vec<_>, Vec<_>) = same.partition(|run| run.tools.iter().any(|tool| job.calls(tool)));
        !own.is_empty() && (other.is_empty() || related.len() > other.len())
    }

    fn keywords(&self, job: &Job) -> Vec<String> {
        let support = self.possible_keywords(job);
        let uses = self.uses_in_the_log(job, &support);
        let is_precise = |phrase: &str| uses.get(phrase).is_none_or(|uses| uses.for_the_job / uses.all >= PRECISION);
        let mut ranked: Vec<_> = support.iter().filter(|(phrase, _)| is_precise(phrase)).collect();
        ranked.sort_by_cached_key(|&(phrase, users)| (Reverse(users * weight(job, phrase)), Reverse(phrase.len())));

        let mut keywords: Vec<String> = Vec::new();
        for (phrase, _) in ranked {
            if keywords.len() < KEYWORDS && !keywords.iter().any(|keyword| overlap(keyword, phrase)) {
                keywords.push(phrase.clone());
            }
        }
        keywords
    }

    /// Each with the number of the job's distinct wordings that have it.
    fn possible_keywords(&self, job: &Job) -> BTreeMap<String, usize> {
        let wordings: BTreeSet<_> = job.inputs.iter().map(|input| text::phrases(input)).collect();
        let mut support = BTreeMap::<String, usize>::new();
        for phrase in wordings.iter().flatten() {
            *support.entry(phrase.clone()).or_default() += 1;
        }
        support.retain(|phrase, &mut users| {
            // A single word such as "today" or "order" is in too many messages that the traces never showed.
            let is_safe = if phrase.is_ascii() {
                phrase.contains(' ') || job.is_for(phrase)
            } else {
                phrase.chars().count() > 2 || job.effects.is_empty() || CHINESE_ACTIONS.contains(&phrase.as_str())
            };
            let is_shared = users >= SHARED_BY || (!phrase.is_ascii() && users >= wordings.len());
            let is_common = ONE_WORDING_IN * users >= wordings.len();
            let is_free = !self.reserved.contains(phrase) && !self.claimed.contains(phrase);
            // A word that the tools have too is about the job. Any other may be one user's habit, or a name.
            is_safe && (is_shared || job.is_about(phrase)) && is_common && is_free && !holds_a_value(job, phrase)
        });
        support
    }

    fn uses_in_the_log(&self, job: &Job, wanted: &BTreeMap<String, usize>) -> BTreeMap<&str, PhraseUse> {
        let aims = job.aims();
        let mut all_uses = BTreeMap::<&str, PhraseUse>::new();
        for PhrasedRun { tools, phrases } in &self.background {
            let did_the_job = aims.iter().all(|aim| tools.iter().any(|tool| tool == aim))
                || (!tools.is_empty() && tools.iter().all(|tool| job.calls(tool)));
            for phrase in phrases.iter().filter(|phrase| wanted.contains_key(*phrase)) {
                let uses = all_uses.entry(phrase).or_default();
                uses.all += 1.0;
                if did_the_job {
                    uses.for_the_job += 1.0;
                }
            }
        }
        all_uses
    }

    /// The keywords of the nearest skill that none of this job's users has written.
    fn exclusions(&self, job: &Job) -> Vec<String> {
        for neighbour in self.nearest_neighbours(job) {
            let unused = neighbour.keywords.iter().filter(|word| !job.inputs.iter().any(|input| occurs(word, input)));
            let exclusions: Vec<_> = unused.take(EXCLUSIONS).cloned().collect();
            if !exclusions.is_empty() {
                return exclusions;
            }
        }
        Vec::new()
    }

    /// The neighbours whose examples share a phrase with the job's inputs, the most alike first.
    fn nearest_neighbours(&self, job: &Job) -> impl Iterator<Item = &Triggers> {
        let own: BTreeSet<_> = job.inputs.iter().flat_map(|input| text::phrases(input)).collect();
        let shares_a_phrase = |neighbour: &&Triggers| {
            own.iter().any(|phrase| neighbour.examples.iter().take(EXAMPLES).any(|text| text.contains(phrase)))
        };
        let near: Vec<_> = self.neighbours.iter().rev().filter(shares_a_phrase).take(NEIGHBOURS_COMPARED).collect();

        let mut texts: Vec<_> = near.iter().map(|neighbour| neighbour.examples.join(" ")).collect();
        texts.push(job.inputs.join(" "));
        let vectors = WordVector::of_all(texts.iter().map(String::as_str));
        let of_the_job = &vectors[near.len()];
        let likenesses = vectors.iter().map(|vector| vector.likeness(of_the_job));
        let mut ranked: Vec<_> = near.into_iter().zip(likenesses).collect();
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        ranked.into_iter().map(|(neighbour, _)| neighbour)
    }
}

/// Whether the phrase has something in it that was passed to a tool, and that is no word of the job.
fn holds_a_value(job: &Job, phrase: &str) -> bool {
    job.values.iter().any(|value| phrase.contains(value) && occurs(value, phrase) && !job.is_about(value))
}

/// What each use of a phrase counts for, when keywords are ranked.
fn weight(job: &Job, phrase: &str) -> usize {
    let base = if job.is_about(phrase) { 4 } else { 2 };
    let is_specific = phrase.contains(' ') || (!phrase.is_ascii() && phrase.chars().count() > 2);
    base + usize::from(is_specific)
}

/// Chinese has no spaces, so two windows on one expression may each have a part that the other lacks.
fn overlap(a: &str, b: &str) -> bool {
    let characters: Vec<_> = a.chars().filter(|c| !c.is_ascii()).collect();
    occurs(a, b) || occurs(b, a) || characters.windows(2).any(|pair| b.contains(&String::from_iter(pair)))
}

pub fn description(job: &Job, triggers: &Triggers) -> String {
    let spoken = |tool: &str| identifier(tool).replace('_', " ");
    let required = job.steps.iter().filter(|step| !step.optional).map(|step| spoken(step.tool));
    let steps = phrase::capitalized(&required.collect::<Vec<_>>().join(", then "));
    let topic = phrase::list(triggers.keywords.iter().take(3));
    let limit = if !triggers.exclusions.is_empty() {
        phrase::list(&triggers.exclusions)
    } else if job.effects.is_empty() {
        "requests to change anything".into()
    } else {
        "questions that need nothing changed".into()
    };
    format!("{steps}. Use when a user asks about {topic}. Not for {limit}.").replace("{{", "{ {")
}
