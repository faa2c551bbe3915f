//! Tests of the real binary, in one executable so that they link once.
#![allow(clippy::unwrap_used)]

mod adopting;
mod agent;
mod audit;
mod combinations;
mod conflicts;
mod diff;
mod docs;
mod evolve;
mod exchange;
mod expectations;
mod files;
mod flows;
mod gateway;
mod generated;
mod guard;
mod hosts;
mod in_place;
#[cfg(all(unix, feature = "default"))]
mod json_contract;
mod library;
mod lint;
mod lint_fix;
mod lint_folder;
mod lint_markdown;
mod lint_rules;
mod load;
mod load_candidates;
mod load_fallback;
mod load_hook;
mod load_manual;
mod load_sessions;
#[cfg(feature = "model")]
mod model;
#[cfg(feature = "model")]
mod model_files;
mod module_order;
mod policies;
mod processes;
#[cfg(all(unix, feature = "s3"))]
mod publish;
mod release;
mod replay;
mod report;
mod rollback;
#[cfg(all(unix, feature = "serve"))]
mod run;
mod search;
mod search_bodies;
mod search_messages;
mod serve;
mod sidecar;
#[cfg(unix)]
mod skill_files;
mod start;
mod state;
mod step_kinds;
mod support;
mod transcripts;
mod tune;
mod unseen;
mod update;
