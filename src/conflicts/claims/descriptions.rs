//! Skills that have only a description to go by, where it says much the same as another's.

use super::Certainty::Likely;
use super::wording::Wording;
use super::{Claim, Rivals, claim, unless_separated};
use crate::search::HeldOut;

const LEAST_LIKENESS: f64 = 0.6;

/// Each skill is paired with its nearest alone, so that a family of ten is not 45 reports.
pub(super) fn find<'a>(rivals: &Rivals<'a>, wording: &Wording, held_out: &[HeldOut]) -> Vec<Claim<'a>> {
    let claims = held_out.iter().filter(|text| !text.is_example).filter_map(|text| {
        let own = rivals.number(&text.skill)?;
        let others = text.hits.iter().filter(|hit| hit.exclusion.is_none()).filter_map(|hit| rivals.number(&hit.skill));
        let alike = others.filter(|&other| other != own).map(|other| (wording.of_descriptions([own, other]), other));
        let (likeness, nearest) = alike.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)))?;
        let (a, b) = (&rivals.0[own], &rivals.0[nearest]);
        (likeness >= LEAST_LIKENESS && (a.has_no_triggers() || b.has_no_triggers())).then(|| {
            let sides = [a, b].map(|rival| (rival, "/description".into()));
            let cause = "describe much the same job".into();
            claim(sides, unless_separated(a, b, Likely), likeness, &a.description.topic, cause)
        })
    });
    claims.collect()
}
