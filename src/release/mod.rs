//! Changing what is live: the gate that a release must pass, and the way back.

pub mod adopt;
pub mod check;
mod evidence;
pub mod gate;
mod plan;
pub mod publish;
pub mod rollback;

use std::process::Command;

use semver::Version;
use serde::Serialize;

pub use plan::Plan;

use crate::library::Event;

/// What happens to one skill. No version means that it is not live.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Move {
    pub skill: String,
    pub from: Option<Version>,
    pub to: Option<Version>,
}

/// A history event that says who, when and why, for a release to fill in.
pub fn stamp(reason: Option<String>) -> Event {
    let at = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    Event { at: Some(at), by: author(), reason, ..Event::default() }
}

/// The name that git would put on a commit, else the login name.
fn author() -> Option<String> {
    let git = Command::new("git").args(["var", "GIT_AUTHOR_IDENT"]).output().ok();
    let name = git.and_then(|git| Some(String::from_utf8(git.stdout).ok()?.split_once(" <")?.0.to_string()));
    name.or_else(|| ["USER", "USERNAME"].into_iter().find_map(|variable| std::env::var(variable).ok()))
}
