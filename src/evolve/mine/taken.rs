//! The flows that need no candidate.

use std::collections::{HashMap, HashSet};

use super::select::Group;
use crate::evolve::queue::{Evidence, Queue};
use crate::evolve::sequence::{Sequence, ToolNames};
use crate::library::{Library, Standing, View};
use crate::skill::Skill;
use crate::skill::flow::is_path;

/// The sequences that a skill already allows, that wait for review, or that a person has decided on.
pub fn paths(
    library: &Library,
    view: &View,
    queue: &Queue,
    groups: &[Group],
    names: &mut ToolNames,
) -> HashSet<Sequence> {
    let mut taken = HashSet::new();
    for evidence in queue.candidates.iter().map(|it| &it.evidence).chain(queue.decisions.iter().map(|it| &it.evidence))
    {
        if let Evidence::Skill { paths, .. } = evidence {
            taken.extend(paths.iter().map(|path| path.iter().map(|tool| names.number(tool)).collect::<Sequence>()));
        }
    }
    // A retired skill counts: it was retired on purpose.
    let is_retired = |name| library.releases(name).is_some_and(|releases| releases.retired);
    let definitions =
        library.definitions().filter(|it| library.standing(it) != Standing::Superseded || is_retired(&it.name));
    let mut by_tool = HashMap::<Option<&str>, Vec<&Skill>>::new();
    for skill in definitions.filter_map(|definition| definition.skill.as_deref()) {
        let own: HashSet<_> = skill.all_steps().filter_map(|step| step.tool()).map(Some).collect();
        let keys = if skill.callees().next().is_some() { HashSet::from([None]) } else { own };
        keys.into_iter().for_each(|key| by_tool.entry(key).or_default().push(skill));
    }
    let is_a_skill = |sequence: &&Sequence| {
        let tools = names.names(sequence);
        let mut skills = [None, Some(tools[0])].into_iter().filter_map(|key| by_tool.get(&key)).flatten();
        skills.any(|skill| is_path(skill, &tools, &|name| view.get(name).map(|callee| &**callee)))
    };
    taken.extend(groups.iter().map(|group| &group.sequence).filter(is_a_skill).cloned());
    taken
}
