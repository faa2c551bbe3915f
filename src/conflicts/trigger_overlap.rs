//! Two skills claim the same inputs and do different things with them.

use super::claims::{Certainty, Claim};
use super::{Conflict, ConflictKind, has_triggers, names};
use crate::report::Severity;

pub(super) fn check(claim: &Claim) -> Option<Conflict> {
    let [a, b] = claim.skills;
    if a.priority != b.priority {
        return None;
    }
    let hint = if has_triggers(a) || has_triggers(b) {
        "narrow the triggers of one, add an exclusion to it, or give the other a higher `priority`".into()
    } else {
        format!("reword one description, or draw the line in it: \"Not for …; use {}\"", b.name)
    };
    let (severity, message, hint) = match claim.certainty {
        Certainty::Certain => (Severity::Error, claim.subject(), hint),
        Certainty::Likely => (Severity::Warning, claim.subject(), hint),
        Certainty::Separated => (
            Severity::Note,
            format!("{}, though they are told apart", claim.subject()),
            "a scenario on each side of the line will show whether that is enough".into(),
        ),
    };
    Some(Conflict {
        kind: ConflictKind::TriggerOverlap,
        severity,
        skills: names(claim.skills),
        score: claim.score,
        evidence: claim.input.clone(),
        message,
        hint,
        locations: claim.locations(),
    })
}
