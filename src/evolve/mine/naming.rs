//! A mined skill's name: what it does, and then whatever tells it from its neighbours.

use std::collections::HashSet;

use super::wording::Job;
use crate::evolve::arguments::identifier;

const MAX_CHARS: usize = 60;

/// The first name that is free, which is then taken. Nothing if every word for the job is in use.
pub fn name(job: &Job, keywords: &[String], taken: &mut HashSet<String>) -> Option<String> {
    let aims = job.aims();
    let head = aims.iter().take(2).map(|tool| identifier(tool)).collect::<Vec<_>>().join("_and_");
    let mut others: Vec<_> = job.steps.iter().filter(|(tool, _)| !aims.contains(tool)).collect();
    // `book` with `book_check` says less than `book` with `weather`.
    others.sort_by_key(|(tool, optional)| (*optional, identifier(tool).starts_with(&head)));
    let mut helpers: Vec<_> =
        aims.iter().skip(2).chain(others.iter().map(|(tool, _)| tool)).map(|it| subject(it, &head)).collect();
    let mut seen = HashSet::new();
    helpers.retain(|helper| !head.contains(helper) && seen.insert(helper.clone()));

    let mut names = Vec::new();
    if job.effects.len() > aims.len() {
        names.push(format!("{head}_repeatedly"));
    }
    // One word, such as `refund`, says too little while there is more to say.
    if head.contains('_') {
        names.push(head.clone());
    }
    names.extend(helpers.iter().map(|helper| format!("{head}_with_{helper}")));
    let topics = keywords.iter().map(|keyword| identifier(keyword)).filter(|topic| !head.contains(topic));
    names.extend(topics.map(|topic| format!("{head}_for_{topic}")));
    names.extend(helpers.windows(2).map(|pair| format!("{head}_with_{}_and_{}", pair[0], pair[1])));
    names.push(head.clone());
    let ends = [job.steps.first().map(|step| ("after", step.0)), job.steps.last().map(|step| ("then", step.0))];
    let ends = ends.into_iter().flatten().filter(|(_, tool)| !aims.contains(tool));
    names.extend(ends.map(|(link, tool)| format!("{head}_{link}_{}", identifier(tool))));
    // A whole name is better than an earlier one that is cut.
    names.sort_by_key(|name| name.chars().count() > MAX_CHARS);
    names.iter().map(|name| cut(name)).find(|name| taken.insert(name.clone()))
}

/// What a tool is about: `get_user_details` as `user_details`.
fn subject(tool: &str, head: &str) -> String {
    let name = identifier(tool);
    let prefixes = [&format!("{head}_"), "get_all_", "get_", "query_", "fetch_", "read_"];
    prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).into()
}

/// At most so many characters, in whole words where there are several.
fn cut(name: &str) -> String {
    let Some((end, _)) = name.char_indices().nth(MAX_CHARS) else { return name.into() };
    let kept = name[..end].rsplit_once('_').map_or(&name[..end], |(kept, _)| kept);
    ["_with", "_and", "_for", "_after", "_then"].iter().find_map(|it| kept.strip_suffix(it)).unwrap_or(kept).into()
}
