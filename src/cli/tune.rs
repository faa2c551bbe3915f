use std::path::PathBuf;

use clap::ValueHint;

use super::options::{FormatOption, LibraryOption, ViewOptions, require_whole};
use super::replay::readable;
use super::{Exit, output};
use crate::replay::Suite;
use crate::replay::tune::{ENOUGH_LABELS, FOLDS, Tuning, tune};
use crate::report::phrase::count;
use crate::report::{Error, Result, display_path};
use crate::search::Router;

/// Fit the router's weights and thresholds to the scenarios
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook tune --write")]
pub struct Args {
    /// Read scenarios from this file or folder instead of the library's own (repeatable)
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    scenarios: Vec<PathBuf>,
    /// Save better weights in config.yaml
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    view: ViewOptions,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let view = self.view.view(library)?;
        require_whole(&view)?;
        let scenarios = readable(Suite::load(library, &self.scenarios))?;
        let tuning = tune(&Router::new(library, &view)?, &view, &library.config.search, &scenarios)?;
        if tuning.labels < ENOUGH_LABELS {
            let message = format!(
                "only {}: under {ENOUGH_LABELS}, these figures are mostly chance",
                count(tuning.labels, "label")
            );
            output::warn(&Error::new(message).hint("add scenarios with an `input` and an `expect.skill`"));
        }
        let next_step = if tuning.after == tuning.before {
            "No other weights do better on unseen labels.".into()
        } else if self.write {
            library.save_weights(tuning.after.vector_weight, tuning.after.keyword_weight)?;
            format!(
                "Saved the weights in {}. Run `skillbook check` to see what they change.",
                display_path(&library.layout.config_file())
            )
        } else {
            "Run `skillbook tune --write` to save the weights.".into()
        };
        self.format.print(&tuning, || format!("{}\n{next_step}\n", text(&tuning)))?;
        Ok(Exit::Pass)
    }
}

fn text(Tuning { labels, accuracy, before, after, thresholds, confusions }: &Tuning) -> String {
    let rows = [
        ("now", accuracy.before),
        ("with fitted weights", accuracy.with_weights),
        ("and fitted thresholds", accuracy.with_thresholds),
    ];
    let rows = rows.map(|(settings, share)| [settings.into(), format!("{:.1}%", 100.0 * share)]);
    let mut parts = vec![
        format!("{}, cross-validated in {FOLDS} folds:\n", count(*labels, "labelled input"))
            + &output::table(["settings", "routed right"], rows),
    ];
    if !confusions.is_empty() {
        let name = |skill: &Option<String>| skill.clone().unwrap_or_else(|| "(none)".into());
        let rows = confusions.iter().map(|confusion| {
            [name(&confusion.expected), name(&confusion.routed), confusion.count.to_string(), confusion.example.clone()]
        });
        parts.push(
            "Most confused now:\n".to_owned() + &output::table(["expected", "routed to", "times", "such as"], rows),
        );
    }
    if !thresholds.is_empty() {
        let rows = thresholds
            .iter()
            .map(|threshold| [threshold.skill.clone(), threshold.before.to_string(), threshold.after.to_string()]);
        let advice = "Set `triggers.semantic_threshold` in the next version of these skills:\n";
        parts.push(advice.to_owned() + &output::table(["skill", "now", "advised"], rows));
    }
    if after != before {
        let rows = [
            ("vector_weight", before.vector_weight, after.vector_weight),
            ("keyword_weight", before.keyword_weight, after.keyword_weight),
        ];
        let rows = rows.map(|(name, before, after)| [name.into(), before.to_string(), after.to_string()]);
        parts.push(output::table(["weight", "now", "advised"], rows));
    }
    parts.join("\n")
}
