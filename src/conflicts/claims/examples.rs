//! Twins: skills whose examples, each left out in turn, keep going to the other.

use std::collections::BTreeMap;

use super::Certainty::Likely;
use super::{Claim, Rival, Rivals, claim, trigger_at, unless_separated};
use crate::report::phrase::quote;
use crate::search::HeldOut;
use crate::text::{Topic, topics};

/// The share of a pair's examples that must cross over, and how much more when a description tells them apart fully.
const LEAST_CROSSING: f64 = 0.2;
const CONTRAST_WEIGHT: f64 = 0.1;
/// In a small library a stray example has few skills to go to.
/// So twins need several strays, and a vocabulary that is partly shared.
const LEAST_STRAYS: usize = 3;
const LEAST_SHARED: f64 = 0.25;
/// Draws a contrast that rests on few words towards zero.
const PRIOR_USES: f64 = 0.4;

/// For each word, the share of a skill's examples that use it.
type WordShares = BTreeMap<Topic, f64>;

pub(super) fn find<'a>(rivals: &Rivals<'a>, held_out: &[HeldOut]) -> Vec<Claim<'a>> {
    let mut strays = BTreeMap::<[usize; 2], Vec<&HeldOut>>::new();
    for example in held_out {
        let taker = example.hits.first().filter(|hit| hit.skill.name != example.skill.name && hit.exclusion.is_none());
        if let Some(taker) = taker.and_then(|hit| rivals.number(&hit.skill))
            && let Some(owner) = rivals.number(&example.skill)
        {
            strays.entry([owner.min(taker), owner.max(taker)]).or_default().push(example);
        }
    }
    let frequent = strays.into_iter().filter(|(_, strays)| strays.len() >= LEAST_STRAYS);
    frequent.filter_map(|(pair, strays)| twins(pair.map(|number| &rivals.0[number]), &strays)).collect()
}

fn twins<'a>([a, b]: [&Rival<'a>; 2], strays: &[&HeldOut]) -> Option<Claim<'a>> {
    let total = a.skill.triggers.examples.len() + b.skill.triggers.examples.len();
    let crossing = strays.len() as f64 / total as f64;
    let [of_a, of_b] = [a, b].map(usage);
    let contrast = contrast(a, &of_a, &of_b).max(contrast(b, &of_b, &of_a));
    if crossing < LEAST_CROSSING + CONTRAST_WEIGHT * contrast || shared(&of_a, &of_b) < LEAST_SHARED {
        return None;
    }
    let claimed = strays.iter().filter(|stray| stray.hits[0].triggered);
    let input = &claimed.max_by(|x, y| x.hits[0].score.total_cmp(&y.hits[0].score))?.text;
    let sides = [a, b].map(|rival| match rival.skill.triggers.examples.iter().position(|example| example == input) {
        Some(position) => (rival, trigger_at(rival.skill, "examples", position)),
        None => (rival, "/description".into()),
    });
    let cause = format!("would take {} of each other's {total} examples, such as {}", strays.len(), quote(input));
    // Perfect twins split their examples evenly.
    Some(claim(sides, unless_separated(a, b, Likely), 2.0 * crossing, input, cause))
}

fn usage(rival: &Rival) -> WordShares {
    let examples = &rival.skill.triggers.examples;
    let texts = if examples.is_empty() { std::slice::from_ref(&rival.description.topic) } else { examples };
    let mut uses = BTreeMap::<_, u32>::new();
    for word in texts.iter().flat_map(|text| topics(text)) {
        *uses.entry(word).or_default() += 1;
    }
    uses.into_iter().map(|(word, uses)| (word, f64::from(uses) / texts.len() as f64)).collect()
}

/// How much more a skill's own examples use the words of its description than the other's do, from -1 to 1.
fn contrast(rival: &Rival, own: &WordShares, other: &WordShares) -> f64 {
    let [own, other] = [own, other].map(|usage| rival.topics.iter().filter_map(|word| usage.get(word)).sum::<f64>());
    (own - other) / (own + other + PRIOR_USES)
}

/// The share of all uses that are of a word which both skills use.
fn shared(a: &WordShares, b: &WordShares) -> f64 {
    let common: f64 = a.iter().filter_map(|(word, share)| Some(share + b.get(word)?)).sum();
    common / a.values().chain(b.values()).sum::<f64>().max(f64::MIN_POSITIVE)
}
