//! Gives an agent the few skills that a message needs.
//!
//! A [`Loader`] is one state of a library: a `catalog` of what may be served, and the router's index. Skills are read
//! from the `shelf` only when a `visit` needs them.

// Part of the loader is there for the server alone.
#![cfg_attr(not(feature = "serve"), allow(dead_code))]

mod audience;
mod candidates;
mod catalog;
mod choose;
mod degradation;
mod delivery;
mod expand;
pub mod fleet;
pub mod hook;
mod loaded;
mod loader;
mod output;
mod path;
mod recall;
mod render;
mod request;
mod session;
mod shelf;
mod source;
mod strategy;
mod survey;
mod task;
mod visit;

pub use audience::{Audience, Servable};
pub use catalog::Lineup;
pub use choose::{RANKED, choose, choose_named};
pub use delivery::{Delivery, Precedent};
pub use loaded::{LoadReason, Loaded};
pub use loader::{Loader, find_profile};
pub use output::LoadOutput;
pub use render::{Size, render};
pub use request::Request;
pub use session::{Given, check_session_id};
pub use source::{LibrarySource, LoaderSettings};
#[cfg(feature = "serve")]
pub use strategy::Popularity;
pub use strategy::Strategy;
