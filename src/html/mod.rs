//! The whole library as one HTML file that needs no network.
//!
//! All markup comes from `maud`, which escapes every value. Only the style sheet and the script go in as they are.

mod arcs;
mod attention;
mod flow;
mod graph;
mod issues;
mod marks;
mod overview;
mod page;
mod parts;
mod relations;
mod releases;
mod skill;
mod skills;
mod timeline;
mod usage;
mod versions;

pub use overview::Overview;
pub use page::render;
