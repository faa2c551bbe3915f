//! The list that a `for_each` goes through, for calls that were made once for each item.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use crate::evolve::arguments::{AGREEMENT, StepWriter, identifier, is_name, paths_to};
use crate::library::tools::has_side_effects;
use crate::skill::expression::equal;
use crate::trace::Call;

/// One step's calls in each run, one for each item. A run that left the step out has none.
pub type Rounds<'t> = Vec<Vec<&'t Call>>;

/// A step is a loop if at least two runs repeated it, and at least one run in this many. The rest had a list of one.
const ONE_RUN_IN: usize = 4;

pub struct LoopHead {
    /// The judge that makes the list, where no result holds it.
    pub judge: Option<Value>,
    /// The expression of the list.
    pub items: String,
    /// The variable that holds each item.
    pub item: String,
    /// For each step of the body, the expressions of the arguments that come from the item.
    pub mappings: Vec<Map<String, Value>>,
}

/// An argument that differs from round to round, and its step in the body.
struct VaryingArgument<'t> {
    step: usize,
    name: &'t str,
}

/// A field of the items that the model lists.
struct ItemField<'t> {
    name: String,
    /// What each call passed for it, over all the runs.
    values: Vec<Option<&'t Value>>,
}

pub fn repeats(rounds: &Rounds) -> bool {
    let repeated = rounds.iter().filter(|calls| calls.len() > 1).count();
    repeated >= 2 && ONE_RUN_IN * repeated >= rounds.iter().filter(|calls| !calls.is_empty()).count()
}

/// A list in an earlier result, if the runs went through all of it.
pub fn over_a_result(writer: &mut StepWriter, body: &[Rounds]) -> Option<LoopHead> {
    let varying = varying(body);
    let runs: Vec<_> = (0..writer.runs.len()).filter(|&run| !body[0][run].is_empty()).collect();
    // How many runs fit each list, with each choice of fields for the varying arguments.
    let mut support = BTreeMap::<(String, Vec<String>), usize>::new();
    for &run in &runs {
        let mut lists = Vec::new();
        for (name, value) in &writer.runs[run].variables {
            find_lists(value, name.clone(), &mut lists);
        }
        for (path, list) in lists.into_iter().filter(|(_, list)| list.len() == body[0][run].len()) {
            let fields: Option<Vec<_>> =
                varying.iter().map(|argument| field_of(list, &body[argument.step][run], argument.name)).collect();
            if let Some(fields) = fields {
                *support.entry((path, fields)).or_default() += 1;
            }
        }
    }
    let ((items, fields), agreeing) = support.into_iter().max_by_key(|(_, runs)| *runs)?;
    // One user who wanted only some of the items is enough: a loop over all would act on the rest too.
    let acts = body.iter().flatten().flatten().any(|call| has_side_effects(writer.tools, &call.tool));
    let share_needed = if acts { 1.0 } else { AGREEMENT };
    if (agreeing as f64) < share_needed * runs.len() as f64 {
        return None;
    }

    let item = writer.unused("item");
    let mut mappings = vec![Map::new(); body.len()];
    for (argument, field) in varying.iter().zip(fields) {
        mappings[argument.step].insert(argument.name.into(), format!("{item}{field}").into());
    }
    Some(LoopHead { judge: None, items, item, mappings })
}

/// A list that the model makes from the request and the results so far.
pub fn over_a_choice(writer: &mut StepWriter, tool: &str, body: &[Rounds]) -> Option<LoopHead> {
    let varying = varying(body);
    let mut fields = Vec::new();
    let field_numbers: Vec<_> = varying.iter().map(|argument| find_or_add_field(&mut fields, argument, body)).collect();

    let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
    let (item, schema) = match names[..] {
        [] => return None,
        [only] => (writer.unused(&format!("each_{only}")), json!({})),
        _ => (writer.unused("item"), json!({"type": "object", "required": names})),
    };
    let mut mappings = vec![Map::new(); body.len()];
    for (argument, number) in varying.iter().zip(field_numbers) {
        let expression = if names.len() == 1 { item.clone() } else { format!("{item}.{}", names[number]) };
        mappings[argument.step].insert(argument.name.into(), expression.into());
    }

    let items = writer.unused(&format!("{}_list", identifier(tool)));
    let judge = json!({
        "id": writer.unused(&format!("pick_{items}")),
        "type": "llm_judge",
        "prompt": format!("List the {} of each {} that this request needs.", names.join(" and "), identifier(tool)),
        "schema": {"type": "array", "minItems": 1, "uniqueItems": true, "items": schema},
        "output_key": items,
    });
    Some(LoopHead { judge: Some(judge), items, item, mappings })
}

/// The position of the argument's field. Two arguments that are passed the same values share one.
fn find_or_add_field<'t>(fields: &mut Vec<ItemField<'t>>, argument: &VaryingArgument, body: &[Rounds<'t>]) -> usize {
    let values: Vec<_> = body[argument.step].iter().flatten().map(|call| call.args.get(argument.name)).collect();
    if let Some(position) = fields.iter().position(|field| field.values == values) {
        return position;
    }
    let mut name = identifier(argument.name);
    while fields.iter().any(|field| field.name == name) {
        name = format!("other_{name}");
    }
    fields.push(ItemField { name, values });
    fields.len() - 1
}

/// Leaves out an argument that an earlier call of the same round returned. That one is traced to the call's result.
fn varying<'t>(body: &[Rounds<'t>]) -> Vec<VaryingArgument<'t>> {
    let mut varying = Vec::new();
    for (step, rounds) in body.iter().enumerate() {
        let mut names = BTreeSet::new();
        for (run, calls) in rounds.iter().enumerate() {
            for (round, call) in calls.iter().enumerate().skip(1) {
                let earlier = || body[..step].iter().filter_map(|rounds| rounds[run].get(round));
                let was_passed = |value| earlier().any(|call| call.args.values().any(|other| equal(other, value)));
                let was_returned = |value| earlier().any(|call| !paths_to(value, &call.result, "").is_empty());
                let differing = call.args.iter().filter(|(name, value)| calls[0].args.get(*name) != Some(value));
                let from_the_item = differing.filter(|(_, value)| was_passed(value) || !was_returned(value));
                names.extend(from_the_item.map(|(name, _)| name.as_str()));
            }
        }
        varying.extend(names.into_iter().map(|name| VaryingArgument { step, name }));
    }
    varying
}

/// What follows the item in an expression, such as `.sku`, that gives each call its argument.
fn field_of(list: &[Value], calls: &[&Call], name: &str) -> Option<String> {
    let paths_in = |(item, call): (&Value, &&Call)| Some(paths_to(call.args.get(name)?, item, ""));
    let rounds: Vec<_> = list.iter().zip(calls).map(paths_in).collect::<Option<_>>()?;
    rounds.first()?.iter().find(|path| rounds.iter().all(|paths| paths.contains(path))).cloned()
}

fn find_lists<'v>(value: &'v Value, path: String, lists: &mut Vec<(String, &'v [Value])>) {
    match value {
        Value::Array(items) => lists.push((path, items)),
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(key, _)| is_name(key)) {
                find_lists(member, format!("{path}.{key}"), lists);
            }
        }
        _ => {}
    }
}
