//! Gives an agent the few skills that a message needs.

mod choose;
mod render;

pub use choose::{Loaded, MAX_TRIGGERED, Reason, choose, choose_named};
pub use render::render;
