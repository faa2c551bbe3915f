//! Twins: skills whose examples could as well be each other's.

use std::collections::BTreeMap;

use super::Certainty::Likely;
use super::wording::Wording;
use super::{Claim, Rivals, claim, trigger_at, unless_separated};
use crate::report::phrase::quote;
use crate::search::HeldOut;

const LEAST_CROSSING: f64 = 0.24;
const LEAST_LIKENESS: f64 = 0.6;

pub(super) fn find<'a>(rivals: &Rivals<'a>, wording: &Wording, held_out: &[HeldOut]) -> Vec<Claim<'a>> {
    let mut strays = BTreeMap::<[usize; 2], Vec<&HeldOut>>::new();
    for example in held_out.iter().filter(|text| text.is_example) {
        let taker = example.hits.first().filter(|hit| hit.skill.name != example.skill.name && hit.exclusion.is_none());
        if let Some(taker) = taker.and_then(|hit| rivals.number(&hit.skill))
            && let Some(owner) = rivals.number(&example.skill)
        {
            strays.entry([owner.min(taker), owner.max(taker)]).or_default().push(example);
        }
    }
    let claims = strays.into_iter().filter_map(|(pair, strays)| {
        let [a, b] = pair.map(|number| &rivals.0[number]);
        let total = a.skill.triggers.examples.len() + b.skill.triggers.examples.len();
        let crossing = strays.len() as f64 / total as f64;
        let best = strays
            .iter()
            .filter(|it| it.hits[0].triggered)
            .max_by(|x, y| x.hits[0].score.total_cmp(&y.hits[0].score))?;
        if strays.len() < 3 || crossing < LEAST_CROSSING || wording.of_examples(pair) < LEAST_LIKENESS {
            return None;
        }
        let sides = [a, b].map(|rival| match rival.skill.triggers.examples.iter().position(|it| *it == best.text) {
            Some(position) => (rival, trigger_at(rival.skill, "examples", position)),
            None => (rival, "/description".into()),
        });
        let cause = format!("take {} of each other's {total} examples, such as {}", strays.len(), quote(&best.text));
        Some(claim(sides, unless_separated(a, b, Likely), 2.0 * crossing, &best.text, cause))
    });
    claims.collect()
}
