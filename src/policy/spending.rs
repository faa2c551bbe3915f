//! One lookup never pays twice: finds the earlier call that has used up what a path rests on.

use super::licence::{Licence, Round};
use super::path::Path;
use super::{Answer, Call, CallCase, Calls};
use crate::skill::expression::equal;
use crate::skill::{Action, Argument, Place, Recovery};

/// The number of the lookup that has to be made again, if the path's lookups are spent.
pub fn spent_lookup(case: &CallCase, target: Place, path: &Path, rounds: &[Round]) -> Option<usize> {
    let calls = case.session.history.calls();
    // Looking up the customer again does not renew a lookup of the order. So only the lookups of what the call
    // acts on count. Those are the ones that share an argument's value with it.
    let about_the_call: Vec<_> =
        path.basis.iter().copied().filter(|&number| shares_a_value(&calls[number], case)).collect();
    let last_lookup = *about_the_call.last().or(path.basis.last())?;

    let mut spenders = case.session.history.dependants(last_lookup).iter().filter_map(|&number| {
        let call = &calls[number];
        let licence = call.licence.as_ref()?;
        let spends = call.tool == case.tool
            && call.answer.may_have_acted()
            && !path.calls.contains(&number)
            && serves_the_same_end(call, target)
            && !is_from_another_round(licence, path, rounds)
            && rests_on_the_same_lookups(licence, path, &about_the_call, calls);
        spends.then_some(call)
    });
    let first = spenders.next()?;

    let is_the_one_retry = first.answer == Answer::Timeout
        && target.skill.fallback.on_step_timeout == Some(Recovery::Retry)
        && first.has_args(case.args)
        && spenders.next().is_none();
    if is_the_one_retry { None } else { Some(last_lookup) }
}

fn shares_a_value(lookup: &Call, case: &CallCase) -> bool {
    let mut values = lookup.args.values().filter(|value| value.is_string() || value.is_number());
    values.any(|value| case.args.values().any(|ours| equal(ours, value)))
}

/// Whether the licence rests on lookups like those `about_the_call`. With none, it must rest on the path's whole basis.
fn rests_on_the_same_lookups(licence: &Licence, path: &Path, about_the_call: &[usize], calls: &Calls) -> bool {
    if about_the_call.is_empty() {
        return path.basis.iter().all(|number| licence.basis.contains(number));
    }
    about_the_call.iter().all(|&ours| licence.basis.iter().any(|&theirs| is_same_call(&calls[ours], calls.get(theirs))))
}

fn is_same_call(ours: &Call, theirs: Option<&Call>) -> bool {
    theirs.is_some_and(|theirs| ours.tool == theirs.tool && ours.args == theirs.args)
}

/// Two steps that both refund spend one lookup. Two that send different emails do not, and their fixed arguments
/// tell them apart.
fn serves_the_same_end(earlier: &Call, target: Place) -> bool {
    let Action::ToolCall { arguments, .. } = &target.step.action else { return false };
    let is_same_step = earlier.step.as_ref() == Some(&target.reference());
    is_same_step
        || arguments.iter().all(|(name, argument)| match argument {
            Argument::Literal(fixed) => earlier.args.get(name).is_some_and(|value| equal(value, fixed)),
            _ => true,
        })
}

fn is_from_another_round(licence: &Licence, path: &Path, rounds: &[Round]) -> bool {
    licence.rounds.iter().any(|theirs| {
        path.loops_passed.contains(&theirs.step)
            || rounds.iter().any(|ours| ours.step == theirs.step && !equal(&ours.item, &theirs.item))
    })
}
