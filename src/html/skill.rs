//! One skill's page.

use maud::{Markup, html};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::parts::{anchor, brief, coverage_share, version_badge};
use super::versions::shown_versions;
use super::{Overview, attention, flow, relations, releases, usage};
use crate::library::Definition;
use crate::report::display_path;
use crate::report::phrase::list;
use crate::report::text::printable;
use crate::skill::Skill;

/// The longest description that the Agent Skills format allows.
const DESCRIPTION_CHARS: usize = 1024;
const RULE_CHARS: usize = 240;

pub fn page(overview: &Overview, name: &str) -> Markup {
    let versions = shown_versions(overview.library, name);
    let issues = overview.issues_of(name);
    let usages = overview.usage_of(name);
    html! {
        article id=(anchor(name)) {
            h1 { (printable(name)) }
            @if let Some(skill) = versions.iter().find_map(|definition| definition.skill.as_deref()) {
                p { (brief(&skill.description, DESCRIPTION_CHARS)) }
            }
            div.columns {
                @if !issues.is_empty() { (attention::list(&issues)) }
                div {
                    @for (position, definition) in versions.iter().enumerate() {
                        (version(overview, definition, position == 0))
                    }
                }
                aside {
                    @if !usages.is_empty() { h2 { "Use" } (usage::of_skill(overview, &usages)) }
                    (relations::of_skill(overview, name))
                    (releases::of_skill(overview, name))
                }
            }
        }
    }
}

fn version(overview: &Overview, definition: &Definition, is_main: bool) -> Markup {
    let skill = definition.skill.as_deref();
    let flow = skill.filter(|skill| !skill.steps.is_empty()).map(|skill| (skill, overview.marks.of(skill)));
    let has_failure = flow.is_some_and(|(_, marks)| marks.steps.values().any(|step| step.has_failure()));
    html! {
        details.version open[is_main || has_failure] {
            summary {
                b { @if flow.is_some() { "Flow" } @else { "Instructions" } } " "
                (version_badge(overview.library, definition))
                @if let Some((skill, marks)) = flow {
                    " " span.number { (coverage_share(marks.coverage(skill))) " covered" }
                }
            }
            small { samp { (display_path(&definition.path)) } }
            @match (skill, flow) {
                (None, _) => p { "This version cannot be read." },
                (Some(skill), None) => (outline(skill)),
                (_, Some((skill, marks))) => (flow::diagram(overview.library, skill, marks)),
            }
            @if let Some(skill) = skill { (constraints(skill)) }
        }
    }
}

/// Prose has no flow to draw, so its headings stand in for one.
fn outline(skill: &Skill) -> Markup {
    const MOST_HEADINGS: usize = 40;
    let headings = headings(skill.instructions.as_deref().unwrap_or_default());
    html! {
        p { small { "It has no steps, so there is no flow to cover." } }
        @if !headings.is_empty() {
            ol.outline {
                @for (level, text) in headings.iter().take(MOST_HEADINGS) { li.(level) { (brief(text, RULE_CHARS)) } }
                @if headings.len() > MOST_HEADINGS { li { "and " (headings.len() - MOST_HEADINGS) " more" } }
            }
        }
    }
}

fn headings(markdown: &str) -> Vec<(HeadingLevel, String)> {
    let mut headings = Vec::new();
    let mut text = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(piece) | Event::Code(piece) | Event::InlineHtml(piece) => text += &piece,
            Event::End(TagEnd::Heading(level)) if level <= HeadingLevel::H3 => headings.push((level, text.clone())),
            _ => {}
        }
    }
    headings
}

fn constraints(skill: &Skill) -> Markup {
    html! {
        @if !skill.constraints.is_empty() {
            h2 { "Constraints" }
            ul.issues {
                @for constraint in &skill.constraints {
                    li {
                        (brief(&constraint.text, RULE_CHARS))
                        @if let Some(check) = &constraint.check {
                            small {
                                "before " (list(&check.before)) ": " code { (brief(&check.require.text, RULE_CHARS)) }
                            }
                        }
                    }
                }
            }
        }
    }
}
