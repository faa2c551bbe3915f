//! The engine that follows a skill's steps. It does no I/O: it says what it needs next, and a driver answers.

#[cfg(test)]
mod analysis_tests;
pub mod consent;
mod cursor;
mod dialogue;
mod ending;
#[cfg(test)]
mod generated;
mod machine;
#[cfg(test)]
mod policy_tests;
mod question;
mod record;
#[cfg(test)]
mod tests;

pub use dialogue::last_match;
pub use ending::{Cause, Ending, Limit, Outcome};
pub use machine::{Effect, Machine, Response, World};
pub use question::Question;
pub use record::{Role, Run, RunEvent, Turn};
