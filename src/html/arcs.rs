//! Relations as arc diagrams: skills in a column, calls on its left and conflicts on its right.
//!
//! No label can cover another, and the width is a phone's however many skills there are.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use maud::{Markup, html};

use super::graph::{Edge, RelationKind};
use super::parts::anchor;
use crate::library::Library;
use crate::report::text::printable;

/// In pixels: the room for arcs on each side, and a label.
const SIDE: usize = 85;
const LABEL_WIDTH: usize = 190;
const LABEL_HEIGHT: usize = 24;
const ROW_HEIGHT: usize = 30;
/// Latin letters that fit a label.
const LABEL_COLUMNS: usize = 25;
/// With more rows than this, the arcs cannot be followed by eye. A larger group is cut into several diagrams.
const MOST_ROWS: usize = 30;

pub fn diagrams(library: &Library, edges: Vec<&Edge>) -> Markup {
    let groups = groups(&edges);
    let columns: Vec<&[&str]> = groups.iter().flat_map(|group| group.chunks(MOST_ROWS)).collect();
    let mut places = HashMap::new();
    for (column, names) in columns.iter().enumerate() {
        places.extend(names.iter().enumerate().map(|(row, &name)| (name, (column, row))));
    }
    let mut arcs = vec![Vec::new(); columns.len()];
    let mut undrawn = 0;
    for edge in &edges {
        let (column, from) = places[edge.from.as_str()];
        let (other_column, to) = places[edge.to.as_str()];
        if column == other_column {
            arcs[column].push(arc(edge, from, to));
        } else {
            undrawn += 1;
        }
    }
    html! {
        p.legend { @for kind in RelationKind::ALL { i.line.(kind.class()) { (kind.verb()) } } }
        div.arcs {
            @for (names, arcs) in columns.iter().zip(&arcs).filter(|(_, arcs)| !arcs.is_empty()) {
                svg viewBox={ "0 0 " (2 * SIDE + LABEL_WIDTH) " " (names.len() * ROW_HEIGHT) } {
                    @for arc in arcs { (arc) }
                    @for (row, name) in names.iter().enumerate() { (label(library, name, row)) }
                }
            }
        }
        @if undrawn > 0 { p { small { "Relations between diagrams are only in the list below: " (undrawn) "." } } }
    }
}

/// The connected groups, the largest first. Each is in depth-first order, which keeps most arcs short.
fn groups<'a>(edges: &[&'a Edge]) -> Vec<Vec<&'a str>> {
    let mut neighbours = BTreeMap::<&str, Vec<&str>>::new();
    for edge in edges {
        neighbours.entry(&edge.from).or_default().push(&edge.to);
        neighbours.entry(&edge.to).or_default().push(&edge.from);
    }
    let mut groups = Vec::new();
    let mut seen = HashSet::new();
    for &start in neighbours.keys() {
        let mut group = Vec::new();
        let mut pending = vec![start];
        while let Some(name) = pending.pop() {
            if seen.insert(name) {
                group.push(name);
                pending.extend(neighbours[name].iter().rev());
            }
        }
        if !group.is_empty() {
            groups.push(group);
        }
    }
    groups.sort_by_key(|group| Reverse(group.len()));
    groups
}

fn middle_of(row: usize) -> usize {
    row * ROW_HEIGHT + ROW_HEIGHT / 2
}

fn arc(edge: &Edge, from_row: usize, to_row: usize) -> Markup {
    const ARROW: usize = 7;
    // A longer arc swings out further, so that it goes round the shorter ones.
    let rows = from_row.abs_diff(to_row);
    let swing = SIDE * (rows + 1) / (rows + 5);
    let (start, end) = (middle_of(from_row), middle_of(to_row));
    let (curve, arrow) = if edge.kind.has_direction() {
        // It leaves below the middle and arrives above it, so that an arrow is not on top of a departure.
        let start = start + 4;
        let end = end - 4;
        let bend = SIDE.saturating_sub(swing + ARROW);
        let tip = SIDE - ARROW;
        (format!("M{SIDE} {start}C{bend} {start} {bend} {end} {tip} {end}"), Some(format!("M{tip} {}v8l7-4z", end - 4)))
    } else {
        let side = SIDE + LABEL_WIDTH;
        let bend = side + swing;
        (format!("M{side} {start}C{bend} {start} {bend} {end} {side} {end}"), None)
    };
    html! {
        g.(edge.kind.class()) {
            title { (edge.from) " " (edge.kind.verb()) " " (edge.to) }
            path d=(curve) {}
            @if let Some(arrow) = arrow { path.arrow d=(arrow) {} }
        }
    }
}

fn label(library: &Library, name: &str, row: usize) -> Markup {
    let has_page = !library.versions_of(name).is_empty();
    html! {
        a href=[has_page.then(|| format!("#{}", anchor(name)))] {
            title { (name) }
            rect x=(SIDE) y=(middle_of(row) - LABEL_HEIGHT / 2) width=(LABEL_WIDTH) height=(LABEL_HEIGHT) rx="5" {}
            text x=(SIDE + LABEL_WIDTH / 2) y=(middle_of(row)) { (fitted(&printable(name))) }
        }
    }
}

/// SVG text does not wrap. A long name loses its middle, since confused skills often differ only at the end.
fn fitted(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    // Chinese characters are twice as wide.
    let room = if name.is_ascii() { LABEL_COLUMNS } else { LABEL_COLUMNS / 2 };
    if letters.len() <= room {
        return name.into();
    }
    let (start, end) = (&letters[..room / 3], &letters[letters.len() - room * 2 / 3..]);
    start.iter().chain(&['…']).chain(end).collect()
}
