//! Which runs are worth a scenario: first those that reach what no scenario does, and never a near copy.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::task::RecordedTask;
use crate::run::{Run, RunEvent};
use crate::skill::Skill;
use crate::text::{SAME_REQUEST, WordVector};

/// More ways to ask for the same course of a flow would test little but the router.
const WORDINGS_A_COURSE: usize = 3;

/// All that happened in a run.
pub type Course = BTreeSet<CoursePoint>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CoursePoint {
    skill: String,
    step: String,
    event: String,
}

/// Every course has a point for the skill itself. So a skill with no steps has one course, which tests routing.
pub fn course_of(skill: &str, run: Option<&Run>) -> Course {
    let events = run.iter().flat_map(|run| &run.trail).filter(|(_, event)| !matches!(event, RunEvent::Called(_)));
    let points = events.map(|(step, event)| CoursePoint {
        skill: step.skill.clone(),
        step: step.at.to_string(),
        event: format!("{event:?}"),
    });
    let skill_itself = CoursePoint { skill: skill.into(), step: String::new(), event: String::new() };
    points.chain([skill_itself]).collect()
}

/// A scenario that was recorded before.
pub struct KeptScenario {
    pub input: String,
    pub course: Course,
}

/// A run that agrees with its flow.
pub struct Contender<'a> {
    pub id: String,
    pub skill: &'a Skill,
    pub task: RecordedTask,
    pub course: Course,
}

pub struct Picker<'c, 'a> {
    waiting: Vec<(&'c Contender<'a>, WordVector)>,
    covered: Course,
    /// The inputs of the recorded scenarios that take each course.
    wordings: HashMap<Course, Vec<WordVector>>,
}

impl<'c, 'a> Picker<'c, 'a> {
    /// `covered` is what the library's scenarios reach. `kept` has the recorded ones, by id.
    pub fn new(contenders: &'c [Contender<'a>], covered: Course, kept: &HashMap<String, KeptScenario>) -> Self {
        // A word's weight depends on all the texts. Each input counts once, so a second run has the same texts.
        let ids: HashSet<_> = contenders.iter().map(|contender| &contender.id).collect();
        let mut others: Vec<_> = kept.iter().filter(|(id, _)| !ids.contains(id)).collect();
        others.sort_by_key(|&(id, _)| id);
        let inputs = contenders.iter().map(|contender| &contender.task.trace.input);
        let other_inputs = others.iter().map(|(_, scenario)| &scenario.input);
        let mut vectors = WordVector::of_all(inputs.chain(other_inputs).map(String::as_str));
        let other_vectors = vectors.split_off(contenders.len());

        let mut picker = Self { waiting: Vec::new(), covered, wordings: HashMap::new() };
        for ((_, scenario), vector) in others.iter().zip(other_vectors) {
            picker.count(&scenario.course, vector);
        }
        for (contender, vector) in contenders.iter().zip(vectors) {
            if kept.contains_key(&contender.id) {
                picker.count(&contender.course, vector);
            } else {
                picker.waiting.push((contender, vector));
            }
        }
        picker
    }

    pub fn count(&mut self, course: &Course, input: WordVector) {
        self.covered.extend(course.iter().cloned());
        self.wordings.entry(course.clone()).or_default().push(input);
    }

    /// The run that adds most, its input, and how many things it is the first to reach.
    pub fn take_best(&mut self) -> Option<(&'c Contender<'a>, WordVector, usize)> {
        self.drop_near_copies();
        let (position, _) = self.waiting.iter().enumerate().min_by_key(|(_, (contender, _))| {
            let wordings = self.wordings.get(&contender.course).map_or(0, Vec::len);
            (Reverse(self.novelty(contender)), wordings)
        })?;
        let (best, input) = self.waiting.remove(position);
        Some((best, input, self.novelty(best)))
    }

    /// Drops each run whose course has enough wordings already, or has one like the run's own.
    fn drop_near_copies(&mut self) {
        self.waiting.retain(|(contender, input)| {
            let Some(wordings) = self.wordings.get(&contender.course) else { return true };
            // A text with no words has no likeness even to itself. It adds no wording, so it counts as a copy.
            let is_copy_of = |other: &WordVector| input.likeness(other) >= SAME_REQUEST || input.likeness(input) == 0.0;
            wordings.len() < WORDINGS_A_COURSE && !wordings.iter().any(is_copy_of)
        });
    }

    fn novelty(&self, contender: &Contender) -> usize {
        contender.course.difference(&self.covered).count()
    }
}
