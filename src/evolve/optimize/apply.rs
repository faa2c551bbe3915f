//! Writes a change into a skill's definition.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::change::ProposedChange;
use super::edit::{loops_around, siblings, written_call};
use crate::evolve::arguments::identifier;
use crate::library::Tools;
use crate::report::phrase::capitalized;
use crate::skill::flow::variables::item_name;
use crate::skill::{Action, Argument, RESERVED_NAMES, Skill, Step, walk};
use crate::trace::Trace;

impl ProposedChange<'_> {
    /// The definition with the change made, if it can be. `models` are successes that did as it says.
    pub fn apply(&self, skill: &Skill, models: &[&Trace], tools: Option<&Tools>) -> Option<Value> {
        let definition = skill.document.value().ok()?;
        let mut editor = DefinitionEditor { definition, change: self, skill, models, tools };
        match *self {
            Self::Replace { old, new } => editor.replace(old, new)?,
            Self::Order { first, second } => editor.reorder(first, second)?,
            Self::Insert { tool, before } => editor.always_call(tool, Side::Before, before)?,
            Self::Append { tool, after } => editor.always_call(tool, Side::After, after)?,
            Self::LookUp { tool, before } => editor.add_lookup(tool, before)?,
            Self::Confirm { before } => editor.add_confirm(before)?,
            Self::Require { before, ref rule } => {
                editor.add_constraint(json!({"text": self.sentence(), "before": before, "require": rule.to_string()}));
            }
        }
        Some(editor.definition)
    }

    fn sentence(&self) -> String {
        format!("{}.", capitalized(&self.to_string()))
    }
}

/// Where a new step goes, beside the one that anchors it.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Before,
    After,
}

/// Each edit gives `None` if it cannot be made.
struct DefinitionEditor<'a> {
    definition: Value,
    change: &'a ProposedChange<'a>,
    /// As it was before the edit.
    skill: &'a Skill,
    models: &'a [&'a Trace],
    tools: Option<&'a Tools>,
}

impl DefinitionEditor<'_> {
    fn replace(&mut self, old: &str, new: &str) -> Option<()> {
        let step = self.skill.step_calling(old)?;
        // A step that leaves its arguments to the agent goes on doing so.
        let has_arguments = matches!(&step.action, Action::ToolCall { arguments, .. } if !arguments.is_empty());
        let call = if has_arguments { self.new_call(new, step) } else { None };

        let written = self.definition.pointer_mut(step.at.as_str())?.as_object_mut()?;
        let tool_key = if written.contains_key("tool") { "tool" } else { "action" };
        written.insert(tool_key.into(), new.into());
        for key in ["input", "input_mapping"] {
            match call.as_ref().and_then(|call| call.get(key)) {
                Some(arguments) => written.insert(key.into(), arguments.clone()),
                None => written.shift_remove(key),
            };
        }
        Some(())
    }

    fn reorder(&mut self, first: &str, second: &str) -> Option<()> {
        let skill = self.skill;
        let moved = skill.step_calling(first)?;
        let anchor = skill.step_calling(second)?;
        let place = |step| skill.all_steps().position(|other| std::ptr::eq(other, step));
        // A step that moved into or out of a loop would run another number of times.
        let innermost_loop = |step| loops_around(skill, step).last().map(|around| &around.at);
        if place(moved) < place(anchor) || innermost_loop(moved) != innermost_loop(anchor) {
            self.say_in_words();
            return Some(());
        }
        let (list, index) = siblings(&mut self.definition, &moved.at)?;
        let written = list.remove(index);
        self.insert(written, Side::Before, anchor)
    }

    fn always_call(&mut self, tool: &str, side: Side, anchor: &str) -> Option<()> {
        let Some(step) = self.skill.step_calling(tool) else { return self.add_call(tool, side, anchor) };
        if matches!(step.action, Action::ToolCall { optional: true, .. }) {
            self.definition.pointer_mut(step.at.as_str())?.as_object_mut()?.shift_remove("optional");
        } else {
            self.say_in_words();
        }
        Some(())
    }

    fn add_call(&mut self, tool: &str, side: Side, anchor: &str) -> Option<()> {
        let anchor = self.skill.step_calling(anchor)?;
        let mut call = self.new_call(tool, anchor)?;
        // The call is made when its anchor is, so it gets the same condition. After a guard it needs none, since a
        // guard that fails has stopped the run.
        let written_anchor = self.definition.pointer(anchor.at.as_str())?;
        let follows_a_guard = side == Side::After && written_anchor.get("on_fail").is_some();
        if !follows_a_guard {
            for key in ["condition", "on_fail"] {
                if let Some(value) = written_anchor.get(key) {
                    call.insert(key.into(), value.clone());
                }
            }
        }
        self.insert(call.into(), side, anchor)
    }

    fn add_lookup(&mut self, tool: &str, before: &str) -> Option<()> {
        let anchor = self.skill.step_calling(before)?;
        let mut call = self.new_call(tool, anchor)?;
        if let Some(name) = awaited_variable(self.skill, call.get("tool")?.as_str()?, self.models) {
            call.insert("output_key".into(), name.into());
        }
        let follower = step_after_lookup(self.skill, anchor, &call)?;
        self.insert(call.into(), Side::Before, follower)
    }

    /// The question shows the call's arguments, and is asked only when the call would be made.
    fn add_confirm(&mut self, before: &str) -> Option<()> {
        let anchor = self.skill.step_calling(before)?;
        let Action::ToolCall { tool, arguments, .. } = &anchor.action else { return None };
        let mut message = format!("Shall I go ahead with {}?", tool.replace('_', " "));
        for (name, argument) in arguments {
            if let Argument::Expression(expression) = argument {
                message += &format!(" {}: {{{{{}}}}}.", name.replace('_', " "), expression.text);
            }
        }
        let mut step = json!({"id": format!("confirm_{}", identifier(tool)), "type": "confirm"});
        if let Some(precondition) = &anchor.precondition {
            step["condition"] = precondition.condition.text.as_str().into();
        }
        step["message"] = message.into();
        self.insert(step, Side::Before, anchor)
    }

    /// For when the steps cannot be changed, or say so already and agents have strayed from them.
    fn say_in_words(&mut self) {
        self.add_constraint(self.change.sentence().into());
    }

    fn add_constraint(&mut self, constraint: Value) {
        match &mut self.definition["constraints"] {
            Value::Array(constraints) => constraints.push(constraint),
            none => *none = json!([constraint]),
        }
    }

    fn new_call(&mut self, tool: &str, anchor: &Step) -> Option<Map<String, Value>> {
        written_call(&mut self.definition, self.skill, anchor, tool, self.models, self.tools)
    }

    fn insert(&mut self, step: Value, side: Side, anchor: &Step) -> Option<()> {
        let (list, index) = siblings(&mut self.definition, &anchor.at)?;
        match side {
            Side::Before => list.insert(index, step),
            Side::After => list.insert(index + 1, step),
        }
        Some(())
    }
}

/// A lookup goes as early as its arguments allow, so that every guard can read it.
fn step_after_lookup<'a>(skill: &'a Skill, anchor: &'a Step, call: &Map<String, Value>) -> Option<&'a Step> {
    let mapping = call.get("input_mapping").and_then(Value::as_object).into_iter().flat_map(Map::values);
    let words =
        mapping.filter_map(Value::as_str).flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let needed: BTreeSet<_> = words.collect();
    let sets_an_argument = |outer: &Step| {
        let mut inside = walk(std::slice::from_ref(outer));
        inside.any(|step| step.output_key.as_deref().is_some_and(|key| needed.contains(key)))
    };

    let holds_the_anchor = |outer: &Step| walk(std::slice::from_ref(outer)).any(|step| step.at == anchor.at);
    let holder = skill.steps.iter().position(holds_the_anchor)?;
    if sets_an_argument(&skill.steps[holder]) || !loops_around(skill, anchor).is_empty() {
        return Some(anchor);
    }
    match skill.steps[..holder].iter().rposition(sets_an_argument) {
        Some(last_setter) => Some(&skill.steps[last_setter + 1]),
        None => Some(&skill.steps[0]),
    }
}

/// A variable that the flow reads and nothing sets, if the tool's results have a field that is read from it.
fn awaited_variable<'a>(skill: &'a Skill, tool: &str, models: &[&Trace]) -> Option<&'a str> {
    let is_set = |name: &str| {
        RESERVED_NAMES.contains(&name)
            || skill.inputs.iter().flatten().any(|input| input == name)
            || skill.all_steps().any(|step| step.output_key.as_deref() == Some(name) || item_name(step) == Some(name))
    };
    let results = || models.iter().flat_map(|trace| &trace.calls).filter(|call| call.tool == tool);
    let is_returned = |field: &str| results().any(|call| call.result.get(field).is_some());
    let mut variables = skill.expressions().flat_map(|expression| expression.variables());
    let awaited = variables.find(|variable| !is_set(&variable.name) && variable.field().is_some_and(is_returned))?;
    Some(awaited.name.as_str())
}
