//! The relations between skills, for the whole library and for one skill's page.

use maud::{Markup, html};

use super::parts::{link, links, message};
use super::{Overview, arcs};

pub fn page(overview: &Overview) -> Markup {
    let library = overview.library;
    let edges = &overview.relations.edges;
    html! {
        h1 { "Relations" }
        @if edges.is_empty() {
            p.empty { "No skill calls another, and none is confused with another." }
        } @else {
            div.picture { (arcs::diagrams(library, edges.keys().collect())) }
            ul.issues {
                @for (edge, evidence) in edges {
                    li.row {
                        (link(library, &edge.from)) " " (edge.kind.verb()) " " (link(library, &edge.to))
                        @if let Some(evidence) = evidence { " " small { (message(evidence)) } }
                    }
                }
            }
        }
    }
}

pub fn of_skill(overview: &Overview, name: &str) -> Markup {
    html! {
        @if let Some(neighbours) = overview.relations.neighbours.get(name) {
            h2 { "Relations" }
            ul.issues { @for (verb, others) in neighbours { li { (verb) " " (links(overview.library, others)) } } }
        }
    }
}
