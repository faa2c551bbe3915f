//! Which runs are worth a scenario: first those that reach what no scenario does, and never a near copy.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::task::Task;
use crate::run::{Run, RunEvent};
use crate::skill::Skill;
use crate::text::{SAME_REQUEST, Vector};

/// More ways to ask for the same course of a flow would test little but the router.
const WORDINGS_A_COURSE: usize = 3;

/// All that happened in a run, each as a skill, a step and an event there.
pub type Course = BTreeSet<(String, String, String)>;

/// A skill with no steps has one course, on which only routing can be tested.
pub fn course_of(skill: &str, run: Option<&Run>) -> Course {
    let events = run.iter().flat_map(|run| &run.trail).filter(|(_, event)| !matches!(event, RunEvent::Called(_)));
    let points = events.map(|(step, event)| (step.skill.clone(), step.at.to_string(), format!("{event:?}")));
    points.chain([(skill.into(), String::new(), String::new())]).collect()
}

/// A run that agrees with its flow.
pub struct Contender<'a> {
    pub id: String,
    pub skill: &'a Skill,
    pub task: Task,
    pub course: Course,
}

pub struct Picker<'c, 'a> {
    waiting: Vec<(&'c Contender<'a>, Vector)>,
    covered: Course,
    /// The inputs of the recorded scenarios that take each course.
    wordings: HashMap<Course, Vec<Vector>>,
}

impl<'c, 'a> Picker<'c, 'a> {
    /// `covered` is what the library's scenarios reach, and `recorded` has the input and the course of each one that
    /// was recorded before, by its id.
    pub fn new(contenders: &'c [Contender<'a>], covered: Course, recorded: &HashMap<String, (String, Course)>) -> Self {
        // Words are weighed by the texts that hold them, so those must be the same on a second run.
        let ids: HashSet<_> = contenders.iter().map(|it| &it.id).collect();
        let mut others: Vec<_> = recorded.iter().filter(|(id, _)| !ids.contains(id)).collect();
        others.sort();
        let inputs = contenders.iter().map(|it| &it.task.trace.input).chain(others.iter().map(|(_, (input, _))| input));
        let mut vectors = Vector::of_all(inputs.map(String::as_str));
        let of_others = vectors.split_off(contenders.len());

        let mut picker = Self { waiting: Vec::new(), covered, wordings: HashMap::new() };
        others.iter().zip(of_others).for_each(|((_, (_, course)), vector)| picker.count(course, vector));
        for (contender, vector) in contenders.iter().zip(vectors) {
            match recorded.contains_key(&contender.id) {
                true => picker.count(&contender.course, vector),
                false => picker.waiting.push((contender, vector)),
            }
        }
        picker
    }

    pub fn count(&mut self, course: &Course, input: Vector) {
        self.covered.extend(course.iter().cloned());
        self.wordings.entry(course.clone()).or_default().push(input);
    }

    /// The run that adds most, its input, and how many things it is the first to reach.
    pub fn take_best(&mut self) -> Option<(&'c Contender<'a>, Vector, usize)> {
        let wordings = |it: &Contender| self.wordings.get(&it.course).map_or(&[][..], Vec::as_slice);
        self.waiting.retain(|(it, input)| {
            // A text with no words is like no other, not even itself.
            let is_like = |other: &Vector| input.likeness(other) >= SAME_REQUEST || input.likeness(input) == 0.0;
            wordings(it).len() < WORDINGS_A_COURSE && !wordings(it).iter().any(is_like)
        });
        let novelty = |it: &Contender| it.course.difference(&self.covered).count();
        let worth =
            |(_, (it, _)): &(usize, &(&Contender, Vector))| (std::cmp::Reverse(novelty(it)), wordings(it).len());
        let (position, _) = self.waiting.iter().enumerate().min_by_key(worth)?;
        let (best, input) = self.waiting.remove(position);
        Some((best, input, novelty(best)))
    }
}
