//! The flows that need no candidate.

use std::collections::{HashMap, HashSet};

use super::survey::SequenceGroup;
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
    groups: &[SequenceGroup],
    names: &mut ToolNames,
) -> HashSet<Sequence> {
    let mut taken = HashSet::new();
    let waiting = queue.candidates.iter().map(|candidate| &candidate.evidence);
    let decided = queue.decisions.iter().map(|decision| &decision.evidence);
    for evidence in waiting.chain(decided) {
        if let Evidence::Skill { paths, .. } = evidence {
            taken.extend(paths.iter().map(|path| path.iter().map(|tool| names.number(tool)).collect::<Sequence>()));
        }
    }

    let skills = SkillsByTool::of(library);
    for group in groups {
        let tools = names.names(&group.sequence);
        let mut possible = skills.that_may_call(tools[0]);
        if possible.any(|skill| is_path(skill, &tools, &|name| view.get(name).map(|callee| &**callee))) {
            taken.insert(group.sequence.clone());
        }
    }
    taken
}

#[derive(Default)]
struct SkillsByTool<'a> {
    /// The skills that call other skills, and so may reach any tool.
    callers: Vec<&'a Skill>,
    others: HashMap<&'a str, Vec<&'a Skill>>,
}

impl<'a> SkillsByTool<'a> {
    fn of(library: &'a Library) -> Self {
        // A retired skill counts: it was retired on purpose.
        let is_retired = |name| library.releases(name).is_some_and(|releases| releases.retired);
        let definitions = library
            .definitions()
            .filter(|definition| library.standing(definition) != Standing::Superseded || is_retired(&definition.name));

        let mut skills = Self::default();
        for skill in definitions.filter_map(|definition| definition.skill.as_deref()) {
            if skill.callees().next().is_some() {
                skills.callers.push(skill);
                continue;
            }
            let tools: HashSet<_> = skill.all_steps().filter_map(|step| step.tool()).collect();
            for tool in tools {
                skills.others.entry(tool).or_default().push(skill);
            }
        }
        skills
    }

    fn that_may_call(&self, tool: &str) -> impl Iterator<Item = &'a Skill> {
        self.callers.iter().chain(self.others.get(tool).into_iter().flatten()).copied()
    }
}
