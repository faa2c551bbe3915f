//! Whether a confirm is still asked whenever it was. Its removal, order and loops are compared as any step's are.

use super::outline::{Block, Outline, describe};
use super::steers;
use crate::diff::Changes;
use crate::diff::Level::{Major, Minor, Patch};
use crate::diff::align::Alignment;
use crate::diff::condition::SkillCondition;
use crate::diff::implication::implies;
use crate::report::phrase::{list, quote};
use crate::skill::Expression;
use crate::skill::expression::Node;

/// One thing that must be so for the confirm to be asked.
struct Requirement {
    /// As written, negated for an `else`.
    text: String,
    /// With params filled in, since a changed param can narrow a condition whose text stays the same.
    meaning: Node,
    /// The block that it opens. Missing for the confirm's own condition.
    block: Option<(usize, Block)>,
}

pub(super) fn diff(old: &Outline, was: usize, new: &Outline, is: usize, alignment: &Alignment, found: &mut Changes) {
    let earlier = requirements(old, was);
    let now = requirements(new, is);
    let step = new.step(is);
    let name = describe(step);
    let before = texts(&earlier);
    let after = texts(&now);

    let gained = not_implied(&now, &earlier);
    let lost = not_implied(&earlier, &now);
    for requirement in &gained {
        let (path, consequence) = match requirement.block {
            None => (step.at.key("condition"), String::new()),
            Some(block) => match follower_outside(block, old, was, new, alignment) {
                Some(at) => (step.at.clone(), format!(", so {} can run without it", describe(new.step(at)))),
                None => continue,
            },
        };
        let message = format!("{name} is now asked only when {}{consequence}", quote(&requirement.text));
        return found.add(Major, path, before, after, message);
    }

    // An edit of the condition of a branch or loop around it is reported there.
    if has_same_place_and_precondition(old, was, new, is, alignment) {
        return;
    }
    let (level, message) = if gained.is_empty() && lost.is_empty() {
        (Patch, format!("the condition of {name} is written another way"))
    } else if after.is_empty() {
        (Minor, format!("{name} is now always asked"))
    } else {
        (Minor, format!("{name} is now asked when {}", list(after.iter().map(|text| quote(text)))))
    };
    found.add(level, &step.at, before, after, message);
}

fn requirements(outline: &Outline, position: usize) -> Vec<Requirement> {
    let require = |condition: &Expression, block: Option<(usize, Block)>| {
        let text = condition.canonical();
        let meaning = SkillCondition::new(condition, outline.skill).meaning();
        match block {
            Some((_, Block::Else)) => {
                Requirement { text: format!("not ({text})"), meaning: Node::Not(meaning.into()), block }
            }
            Some((_, Block::Then | Block::Body)) | None => Requirement { text, meaning, block },
        }
    };
    let mut all = Vec::new();
    if let Some(condition) = outline.step(position).condition() {
        all.push(require(condition, None));
    }
    for (parent, block) in outline.around(position) {
        if let Some(condition) = outline.step(parent).condition() {
            all.push(require(condition, Some((parent, block))));
        }
    }
    all
}

fn texts(requirements: &[Requirement]) -> Vec<String> {
    requirements.iter().map(|requirement| requirement.text.clone()).collect()
}

/// Those of `these` that may be false while all of `given` hold.
fn not_implied<'a>(these: &'a [Requirement], given: &[Requirement]) -> Vec<&'a Requirement> {
    let given: Vec<_> = given.iter().map(|requirement| &requirement.meaning).collect();
    these.iter().filter(|requirement| !implies(&given, &requirement.meaning)).collect()
}

/// The new position of a step that waited for the confirm, and did not go along with it into `block`.
fn follower_outside(
    block: (usize, Block),
    old: &Outline,
    confirm: usize,
    new: &Outline,
    alignment: &Alignment,
) -> Option<usize> {
    for was in confirm + 1..alignment.forward.len() {
        let Some(is) = alignment.forward[was] else { continue };
        if steers(old.step(was))
            && !new.around(is).any(|around| around == block)
            && old.flow.can_precede(&old.flow.sites[confirm], &old.flow.sites[was])
        {
            return Some(is);
        }
    }
    None
}

fn has_same_place_and_precondition(old: &Outline, was: usize, new: &Outline, is: usize, alignment: &Alignment) -> bool {
    let old_arms = old.branches(was).map(|(branch, holds)| (alignment.forward[branch], holds));
    let new_arms = new.branches(is).map(|(branch, holds)| (Some(branch), holds));
    let [old_precondition, new_precondition] =
        [old.step(was), new.step(is)].map(|step| step.condition().map(Expression::canonical));
    old_arms.eq(new_arms) && old_precondition == new_precondition
}
