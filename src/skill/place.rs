//! Ways to point at a step.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Skill, Step};
use crate::document::Pointer;
use crate::report::Location;

/// Finds a skill by name, among the versions that a run may use.
pub type SkillLookup<'a, 'f> = &'f dyn Fn(&str) -> Option<&'a Skill>;

/// A step, in a form that can be stored.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StepRef {
    pub skill: String,
    pub at: Pointer,
}

/// A step, and the skill that has it.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    pub skill: &'a Skill,
    pub step: &'a Step,
}

impl StepRef {
    pub fn resolve<'a>(&self, skills: SkillLookup<'a, '_>) -> Option<Place<'a>> {
        let skill = skills(&self.skill)?;
        Some(Place { skill, step: skill.all_steps().find(|step| step.at == self.at)? })
    }
}

impl Place<'_> {
    pub fn reference(&self) -> StepRef {
        StepRef { skill: self.skill.name.clone(), at: self.step.at.clone() }
    }

    pub fn location(&self) -> Location {
        self.skill.locate(&self.step.at.key("id"))
    }
}

/// "step `pay` (refunds/v1.json:12)".
impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "step {} ({})", self.step.label(), self.location())
    }
}
