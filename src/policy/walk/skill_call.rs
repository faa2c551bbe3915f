//! Beginning a skill, running another, and coming back from it.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Map, Value};

use super::{RouteWalk, shape};
use crate::policy::names::{FlowNames, Horizon};
use crate::policy::path::{Distance, OpenBlock, Path, PathFrame};
use crate::policy::reader::Evaluation;
use crate::policy::unknown::{Keys, ValueGap, ValueLink};
use crate::report::phrase::quote;
use crate::skill::inputs::Inputs;
use crate::skill::variables::{ContextAdmission, Origin, Variables};
use crate::skill::{Argument, Arguments, MAX_CALL_DEPTH, Place, Skill};

/// What a skill call hands to its callee for one argument.
enum PassedArgument {
    Known(Value),
    Unknown(ValueLink),
}

impl<'a> RouteWalk<'_, 'a> {
    pub(super) fn start(&self, horizon: Horizon) -> Path<'a> {
        let mut path = Path::new(frame(self.route.skill, self.case.session.context.clone(), true), horizon);
        // The task may have begun with any of the user's messages.
        let input = path.unknowns.add(ValueGap::Free, None);
        path.names_mut().link("input", input);
        self.link_inputs(&mut path, BTreeMap::new());
        path
    }

    pub(super) fn call_skill(
        &mut self,
        path: &mut Path<'a>,
        place: Place<'a>,
        name: &str,
        arguments: &'a Arguments,
        is_on_route: bool,
    ) {
        let callee = if path.callers.len() < MAX_CALL_DEPTH { self.case.policy.skills.get(name) } else { None };
        let Some(skill) = callee else {
            return path.deny(place, Distance::BrokenRule, format!("the flow can't run {} here.", quote(name)));
        };

        let mut context = path.frame.names.variables.context();
        let inherited = path.frame.names.links.iter().filter(|(keys, _)| keys[0] == "context");
        let mut open: BTreeMap<_, _> = inherited.map(|(keys, link)| (keys[1].clone(), link.clone())).collect();
        for (name, argument) in arguments {
            context.shift_remove(name);
            open.remove(name);
            match self.pass_argument(path, place, argument) {
                PassedArgument::Known(value) => {
                    context.insert(name.clone(), value);
                }
                PassedArgument::Unknown(link) => {
                    open.insert(name.clone(), link);
                }
            }
        }

        let input = path.frame.names.link_of("input").cloned();
        let caller = std::mem::replace(&mut path.frame, frame(skill, context, is_on_route));
        path.callers.push((caller, place.step));
        if let Some(link) = input {
            path.names_mut().links.insert(vec!["input".into()], link);
        }
        self.link_inputs(path, open);
    }

    fn pass_argument(&self, path: &mut Path<'a>, place: Place<'a>, argument: &Argument) -> PassedArgument {
        let moment = path.moment();
        let reader = path.reader(self.case, &moment);
        let gap = match reader.argument(argument) {
            Evaluation::Value(value) => return PassedArgument::Known(value),
            Evaluation::Open(gap) => gap,
            Evaluation::Failed(error) => {
                path.deny(place, Distance::BrokenRule, format!("the flow would fail here: {error}."));
                return PassedArgument::Unknown(path.unknowns.add(ValueGap::Excused, None));
            }
        };
        if let Argument::Expression(expression) = argument
            && let Some(link) = reader.plain_link(expression)
        {
            return PassedArgument::Unknown(link);
        }
        PassedArgument::Unknown(path.unknowns.add(gap, None))
    }

    /// Links the inputs that the caller passed without knowing them, and those that the context lacks.
    fn link_inputs(&self, path: &mut Path<'a>, mut open: BTreeMap<String, ValueLink>) {
        let skill = path.frame.names.skill;
        let inputs = Inputs::of(skill);
        for &name in inputs.required.iter().chain(&inputs.optional).chain(&inputs.doubtful) {
            let is_given = path.frame.names.variables.get("context").is_some_and(|context| context.get(name).is_some());
            if !is_given && !open.contains_key(name) {
                let missing = path.missing_inputs.entry(name);
                let link = missing.or_insert_with(|| path.unknowns.add(ValueGap::Input(name.into()), None));
                open.insert(name.into(), link.clone());
            }
        }
        let admission = ContextAdmission::of(skill);
        for (name, link) in open {
            path.names_mut().links.insert(vec!["context".into(), name.clone()], link.clone());
            if admission.origin_of(&name).is_some() {
                path.names_mut().link(&name, link);
                self.learn_early(path, &name, None);
            }
        }
    }

    /// What the skill's steps have set becomes the result of its `skill_call`.
    pub(super) fn leave_skill(&mut self, path: &mut Path<'a>) {
        let Some((caller, step)) = path.callers.pop() else { return };
        let callee = Rc::unwrap_or_clone(std::mem::replace(&mut path.frame, caller).names);
        let open: Vec<_> = callee.links.iter().filter(|(keys, link)| is_result(&callee, keys, link)).collect();
        let result = callee.variables.clone().into_result();
        match &step.output_key {
            Some(name) => {
                let names = path.names_mut();
                names.unlink(name);
                for (keys, link) in open {
                    names.links.insert([std::slice::from_ref(name), keys].concat(), link.clone());
                }
            }
            None => {
                shape::unlink_keys_of(&result, path);
                for (keys, link) in open {
                    if path.frame.names.variables.get(&keys[0]).is_none() && !shape::is_answered(path, &keys[0]) {
                        path.names_mut().links.insert(keys.clone(), link.clone());
                    }
                }
            }
        }
        path.names_mut().variables.keep(step, result, Origin::Skill);
    }
}

/// Whether an unknown value belongs in the callee's result. An input that it merely received does not.
fn is_result(callee: &FlowNames, keys: &Keys, link: &ValueLink) -> bool {
    match keys[0].as_str() {
        "context" | "input" => false,
        name => callee.is_output(name) || callee.links.get(&["context".into(), name.into()][..]) != Some(link),
    }
}

fn frame(skill: &Skill, context: Map<String, Value>, is_on_route: bool) -> PathFrame<'_> {
    let names = FlowNames { skill, variables: Variables::new(skill, context), links: BTreeMap::new() };
    PathFrame { names: Rc::new(names), blocks: vec![OpenBlock::new(&skill.steps, is_on_route)], is_on_route }
}
