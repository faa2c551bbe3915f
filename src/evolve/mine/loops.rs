//! The list that a `for_each` goes through, for calls that were made once for each item.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use crate::evolve::arguments::{AGREEMENT, StepWriter, identifier, is_name, paths_to};
use crate::skill::expression::equal;
use crate::trace::Call;

/// One step's calls in each run, one for each item. A run that left the step out has none.
pub type Rounds<'t> = Vec<Vec<&'t Call>>;

/// A step is a loop if one run in so many repeated it, and two at least. The others had a list of one.
const ONE_RUN_IN: usize = 4;

pub struct Head {
    /// The judge that makes the list, where no result holds it.
    pub judge: Option<Value>,
    pub items: String,
    pub item: String,
    /// For each step of the body, the expressions of the arguments that come from the item.
    pub mappings: Vec<Map<String, Value>>,
}

/// An argument that differs from round to round, and its step in the body.
struct Varying<'t> {
    step: usize,
    name: &'t str,
}

pub fn repeats(rounds: &Rounds) -> bool {
    let repeated = rounds.iter().filter(|calls| calls.len() > 1).count();
    repeated >= 2 && ONE_RUN_IN * repeated >= rounds.iter().filter(|calls| !calls.is_empty()).count()
}

/// A list in an earlier result, if the runs went through all of it.
pub fn over_a_result(writer: &mut StepWriter, body: &[Rounds]) -> Option<Head> {
    let varying = varying(body);
    let runs: Vec<_> = (0..writer.runs.len()).filter(|&run| !body[0][run].is_empty()).collect();
    let mut support = BTreeMap::<(String, Vec<String>), usize>::new();
    for &run in &runs {
        let mut lists = Vec::new();
        writer.runs[run].variables.iter().for_each(|(name, value)| find_lists(value, name.clone(), &mut lists));
        for (path, list) in lists.into_iter().filter(|(_, list)| list.len() == body[0][run].len()) {
            let fields: Option<Vec<_>> =
                varying.iter().map(|it| field_of(list, &body[it.step][run], it.name)).collect();
            if let Some(fields) = fields {
                *support.entry((path, fields)).or_default() += 1;
            }
        }
    }
    let ((items, fields), agreeing) = support.into_iter().max_by_key(|(_, runs)| *runs)?;
    if (agreeing as f64) < AGREEMENT * runs.len() as f64 {
        return None;
    }
    let item = writer.unused("item");
    let mut mappings = vec![Map::new(); body.len()];
    for (argument, field) in varying.iter().zip(fields) {
        mappings[argument.step].insert(argument.name.into(), format!("{item}{field}").into());
    }
    Some(Head { judge: None, items, item, mappings })
}

/// A list that the model makes from the request and the results so far.
pub fn over_a_choice(writer: &mut StepWriter, tool: &str, body: &[Rounds]) -> Option<Head> {
    let varying = varying(body);
    // Two steps that are passed the same values share a field.
    let mut fields = Vec::<(String, Vec<Option<&Value>>)>::new();
    let mut field_numbers = Vec::new();
    for argument in &varying {
        let values: Vec<_> = body[argument.step].iter().flatten().map(|call| call.args.get(argument.name)).collect();
        field_numbers.push(fields.iter().position(|(_, others)| *others == values).unwrap_or(fields.len()));
        if field_numbers.last() == Some(&fields.len()) {
            let mut field = identifier(argument.name);
            while fields.iter().any(|(taken, _)| *taken == field) {
                field = format!("other_{field}");
            }
            fields.push((field, values));
        }
    }
    let names: Vec<_> = fields.iter().map(|(name, _)| name.as_str()).collect();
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
    Some(Head { judge: Some(judge), items, item, mappings })
}

/// Those that an earlier call of the same round gave are left out: they are traced to its result like any other.
fn varying<'t>(body: &[Rounds<'t>]) -> Vec<Varying<'t>> {
    let mut varying = Vec::new();
    for (step, rounds) in body.iter().enumerate() {
        let mut names = BTreeSet::new();
        for (run, calls) in rounds.iter().enumerate() {
            for (round, call) in calls.iter().enumerate().skip(1) {
                let earlier = || body[..step].iter().filter_map(|rounds| rounds[run].get(round));
                let was_passed = |value| earlier().any(|it| it.args.values().any(|other| equal(other, value)));
                let was_given = |value| earlier().any(|it| !paths_to(value, &it.result, "").is_empty());
                let differing = call.args.iter().filter(|(name, value)| calls[0].args.get(*name) != Some(value));
                let from_the_item = differing.filter(|(_, value)| was_passed(value) || !was_given(value));
                names.extend(from_the_item.map(|(name, _)| name.as_str()));
            }
        }
        varying.extend(names.into_iter().map(|name| Varying { step, name }));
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
            let named = members.iter().filter(|(key, _)| is_name(key));
            named.for_each(|(key, member)| find_lists(member, format!("{path}.{key}"), lists));
        }
        _ => {}
    }
}
