//! Tests of the real binary, in one executable so that they link once.
#![allow(clippy::unwrap_used)]

mod conflicts;
mod library;
mod lint;
mod lint_rules;
mod support;
