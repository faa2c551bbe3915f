//! The JSON that commands print, which later releases only add to.
//!
//! A value that carries more than is printed gets a type here. One that exists only to be reported derives the traits
//! where it is defined. Either way, the doc comments of its fields are published in `schemas/output/`.

mod audit;
mod diff;
mod evolve;
mod exchange;
mod findings;
mod library;
mod release;
mod replay;
mod search;

use schemars::JsonSchema;
use serde::Serialize;

use crate::report::{Error, Result};
pub use audit::{AuditStream, AuditTotals};
pub use diff::Diff;
pub use evolve::{Accept, Mine, Optimize, Queue, Reject, Review};
pub use exchange::{Export, Import, Update};
pub use findings::{Check, Conflicts, Lint, Rule};
pub use library::{Index, Init, List, New, Show, Versions};
pub use release::{Release, Rollback};
pub use replay::{AgentTotals, Replay, Scenarios};
pub use search::{BatchLine, Match, Reasons, Search};

/// A type with a published schema. Add one to `outputs!`; do not implement this by hand.
pub trait Output: Serialize + JsonSchema {}

/// Takes the name of each schema in `schemas/output/`, and the type that it is generated from.
macro_rules! outputs {
    ($($(#[$condition:meta])* $name:literal => $type:ty,)*) => {
        $($(#[$condition])* impl Output for $type {})*

        #[cfg(all(test, feature = "default"))]
        #[test]
        fn the_output_schemas_are_current() {
            $(assert_schema_is_current::<$type>($name);)*
        }
    };
}

outputs! {
    "audit" => audit::Audit<'_>,
    "check" => Check<'_>,
    "conflicts" => Conflicts<'_>,
    "diff" => Diff<'_>,
    "evolve-mine" => Mine<'_>,
    "evolve-optimize" => Optimize<'_>,
    "evolve-prune" => crate::evolve::prune::PruneReport,
    "evolve-record" => crate::evolve::record::RecordReport,
    "evolve-review" => Queue<'_>,
    "evolve-review-accept" => Accept<'_>,
    "evolve-review-reject" => Reject<'_>,
    "evolve-review-show" => Review<'_>,
    "evolve-scenarios" => crate::evolve::regression::RegressionReport,
    "evolve-stats" => crate::evolve::stats::StatsReport,
    "export" => Export<'_>,
    "guard" => crate::live::guard::lines::Reply,
    "import" => Import<'_>,
    "index" => Index,
    "init" => Init<'_>,
    "lint" => Lint<'_>,
    "lint-explain" => Rule,
    "list" => List<'_>,
    "load" => crate::load::LoadOutput<'_>,
    "new" => New<'_>,
    "promote" => Release<'_>,
    "publish" => crate::release::publish::Publication,
    "replay" => Replay<'_>,
    "rollback" => Rollback<'_>,
    #[cfg(feature = "serve")]
    "run" => crate::live::run::RunReport,
    "search" => Search<'_>,
    "search-batch" => BatchLine<'_>,
    "show" => Show<'_>,
    "tune" => crate::replay::tune::Tuning,
    "update" => Update<'_>,
}

pub fn pretty(output: &impl Output) -> Result<String> {
    Ok(serde_json::to_string_pretty(output).map_err(cannot_write)? + "\n")
}

/// For a command that answers each line with a line.
pub fn line(output: &impl Output) -> Result<String> {
    Ok(serde_json::to_string(output).map_err(cannot_write)? + "\n")
}

fn cannot_write(cause: serde_json::Error) -> Error {
    Error::new(format!("cannot write JSON: {cause}"))
}

#[cfg(all(test, feature = "default"))]
fn assert_schema_is_current<T: Output>(name: &str) {
    let generator = schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    schema["title"] = format!("skillbook output: {name}").into();
    crate::generated::assert_current(&format!("schemas/output/{name}.json"), &format!("{schema:#}\n"));
}
