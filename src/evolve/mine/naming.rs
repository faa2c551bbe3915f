//! A mined skill's name: what it does, and then whatever tells it from its neighbours.

use std::collections::HashSet;

use super::job::Job;
use crate::evolve::arguments::identifier;

const MAX_CHARS: usize = 60;

/// Takes the first name that is free. Nothing if every name for the job is in use.
pub fn name(job: &Job, keywords: &[String], taken: &mut HashSet<String>) -> Option<String> {
    let mut names = possible_names(job, keywords);
    // A name that fits whole is better than an earlier one that must be cut.
    names.sort_by_key(|name| name.chars().count() > MAX_CHARS);
    names.iter().map(|name| cut(name)).find(|name| taken.insert(name.clone()))
}

/// The best first. Each starts with the job's first two aims.
fn possible_names(job: &Job, keywords: &[String]) -> Vec<String> {
    let aims = job.aims();
    let head = aims.iter().take(2).map(|tool| identifier(tool)).collect::<Vec<_>>().join("_and_");
    let helpers = helpers(job, &aims, &head);

    let mut names = Vec::new();
    if job.effects.len() > aims.len() {
        names.push(format!("{head}_repeatedly"));
    }
    // One word, such as `refund`, says too little, so it waits until the longer names are used up.
    if head.contains('_') {
        names.push(head.clone());
    }
    names.extend(helpers.iter().map(|helper| format!("{head}_with_{helper}")));
    let topics = keywords.iter().map(|keyword| identifier(keyword)).filter(|topic| !head.contains(topic));
    names.extend(topics.map(|topic| format!("{head}_for_{topic}")));
    names.extend(helpers.windows(2).map(|pair| format!("{head}_with_{}_and_{}", pair[0], pair[1])));
    names.push(head.clone());
    for (link, step) in [("after", job.steps.first()), ("then", job.steps.last())] {
        if let Some(step) = step
            && !aims.contains(&step.tool)
        {
            names.push(format!("{head}_{link}_{}", identifier(step.tool)));
        }
    }
    names
}

/// The subjects of the tools that the head does not name, the most telling first.
fn helpers(job: &Job, aims: &[&str], head: &str) -> Vec<String> {
    let mut others: Vec<_> = job.steps.iter().filter(|step| !aims.contains(&step.tool)).collect();
    // `book` with `book_check` says less than `book` with `weather`.
    others.sort_by_key(|step| (step.optional, identifier(step.tool).starts_with(head)));
    let tools = aims.iter().copied().skip(2).chain(others.iter().map(|step| step.tool));
    let mut helpers: Vec<_> = tools.map(|tool| subject(tool, head)).collect();
    let mut seen = HashSet::new();
    helpers.retain(|helper| !head.contains(helper) && seen.insert(helper.clone()));
    helpers
}

/// What a tool is about: `get_user_details` as `user_details`.
fn subject(tool: &str, head: &str) -> String {
    let name = identifier(tool);
    let prefixes = [&format!("{head}_"), "get_all_", "get_", "query_", "fetch_", "read_"];
    prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).into()
}

/// Cuts a name to `MAX_CHARS`, between words if it has several.
fn cut(name: &str) -> String {
    let Some((end, _)) = name.char_indices().nth(MAX_CHARS) else { return name.into() };
    let kept = name[..end].rsplit_once('_').map_or(&name[..end], |(kept, _)| kept);
    let links = ["_with", "_and", "_for", "_after", "_then"];
    links.iter().find_map(|link| kept.strip_suffix(link)).unwrap_or(kept).into()
}
