//! What a change made worse: the result of a check, less what was wrong at a revision too.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::check::{self, Findings};
use crate::conflicts::Conflict;
use crate::diff;
use crate::library::{Definition, Library, Standing};
use crate::lint;
use crate::replay::{self, ScenarioResult, ScenarioStatus, Suite};
use crate::report::phrase::quote;
use crate::report::{Finding, Result, Severity, display_path};
use crate::skill::version;

pub const SMALL_BUMP: &str = "small-bump";

/// How much was passed over as no worse than before.
#[derive(Serialize, JsonSchema)]
pub struct Unchanged {
    /// The git revision that was compared with.
    pub revision: String,
    pub findings: usize,
    pub conflicts: usize,
    pub scenarios: usize,
}

/// Takes out of `linted` and `found` all that is no worse than at the revision, and adds versions that rose too little.
pub fn keep_only_worse(
    library: &Library,
    revision: &str,
    linted: &mut lint::LintReport,
    found: &mut Findings,
) -> Result<Unchanged> {
    let snapshot = library.at_revision(revision)?;
    let past = &diff::number_drafts(snapshot.library.clone());
    let suite = Suite::with_task_evals(past);
    let trials = check::trials(past, &suite)?;
    let mut old_findings = lint::library(past)?.findings;
    old_findings.extend(check::broken_calls(past, &trials, &old_findings));
    let old = check::run(past, &trials, &suite, || {})?;

    let mut allowance = Allowance::of(past, &old_findings, library);
    let findings = linted.findings.extract_if(.., |finding| allowance.covers(finding)).count();
    linted.findings.extend(library.names().filter_map(|name| small_bump(name, past, library)));

    let was_as_grave = |conflict: &mut Conflict| {
        old.conflicts.iter().any(|old| old.identity() == conflict.identity() && old.severity >= conflict.severity)
    };
    let conflicts = found.conflicts.extract_if(.., was_as_grave).count();
    let scenarios = skip_old_failures(found, &old, revision);
    Ok(Unchanged { revision: revision.into(), findings, conflicts, scenarios })
}

/// Marks as skipped the failed scenarios that did not pass at the revision either, and counts them.
fn skip_old_failures(found: &mut Findings, old: &Findings, revision: &str) -> usize {
    let key = |verdict: &ScenarioResult| verdict.scenario.lasting_id();
    let failed_before: HashSet<_> = old.replay.with_status(ScenarioStatus::Failed).map(key).collect();
    let passed_before: HashSet<_> = old.replay.with_status(ScenarioStatus::Passed).map(key).collect();
    let mut skipped = 0;
    let mut verdicts = std::mem::take(&mut found.replay.scenarios);
    for verdict in verdicts.iter_mut().filter(|verdict| verdict.status == ScenarioStatus::Failed) {
        // A task eval was not written to test routing, so its failure counts only if it used to pass.
        let is_excused = verdict.scenario.is_task_eval && !passed_before.contains(&key(verdict));
        if is_excused || failed_before.contains(&key(verdict)) {
            *verdict = ScenarioResult::skipped(verdict.scenario, format!("it did not pass at {revision} either"));
            skipped += 1;
        }
    }
    found.replay = replay::ReplayReport::of(verdicts);
    skipped
}

/// The old findings. Each excuses one like it in the same file, in a new version of that file, or where the file has moved.
struct Allowance<'a> {
    root: &'a Path,
    old: HashMap<(&'static str, String), Vec<OldFinding>>,
}

struct OldFinding {
    /// From the root, and without the version.
    file: PathBuf,
    has_moved: bool,
    severity: Severity,
    extent: Option<usize>,
    /// The files in which it has excused a finding.
    spent_in: Vec<PathBuf>,
}

impl<'a> Allowance<'a> {
    fn of(past: &Library, findings: &[Finding], library: &'a Library) -> Self {
        let old_root = &past.layout.root;
        let root = &library.layout.root;
        let mut old = HashMap::<_, Vec<_>>::new();
        for finding in findings {
            let file = from_root(finding, old_root);
            old.entry(kind(finding, old_root)).or_default().push(OldFinding {
                has_moved: !root.join(file).exists() || finding.rule == lint::LISTING_BUDGET,
                file: without_version(file),
                severity: finding.severity,
                extent: finding.extent,
                spent_in: Vec::new(),
            });
        }
        Self { root, old }
    }

    fn covers(&mut self, finding: &Finding) -> bool {
        // The past is read from the same repository, so it lacks the same releases.
        if finding.rule == lint::MISSING_RELEASE && finding.severity == Severity::Error {
            return false;
        }
        let Some(alike) = self.old.get_mut(&kind(finding, self.root)) else { return false };
        let file = from_root(finding, self.root);
        let place = without_version(file);
        let is_no_worse = |old: &OldFinding| finding.severity <= old.severity && finding.extent <= old.extent;
        let in_same_file = |old: &OldFinding| old.file == place && !old.spent_in.iter().any(|spent| spent == file);
        let may_have_moved_here = |old: &OldFinding| old.has_moved && old.spent_in.is_empty();
        let position = alike
            .iter()
            .position(|old| is_no_worse(old) && in_same_file(old))
            .or_else(|| alike.iter().position(|old| is_no_worse(old) && may_have_moved_here(old)));
        let Some(position) = position else { return false };
        alike[position].spent_in.push(file.into());
        true
    }
}

/// A finding's rule and message, without the library's path. Digits outside backticks are dropped too: they are line
/// numbers and versions, which any edit changes.
fn kind(finding: &Finding, root: &Path) -> (&'static str, String) {
    if finding.extent.is_some() {
        return (finding.rule, String::new());
    }
    let message = finding.message.replace(&format!("{}/", display_path(root)), "").replace("./", "");
    let mut kept = String::new();
    for (position, part) in message.split('`').enumerate() {
        let is_quoted = position % 2 == 1;
        kept.extend(part.chars().filter(|c| is_quoted || !c.is_ascii_digit()));
    }
    (finding.rule, kept)
}

fn from_root<'f>(finding: &'f Finding, root: &Path) -> &'f Path {
    let path = &finding.location.source.path;
    path.strip_prefix(root).unwrap_or(path)
}

fn without_version(file: &Path) -> PathBuf {
    let is_version = |name: Option<&std::ffi::OsStr>| {
        name.and_then(|name| name.to_str()).is_some_and(|name| name.starts_with('v') && version::parse(name).is_some())
    };
    file.iter().filter(|part| !is_version(Some(part)) && !is_version(Path::new(part).file_stem())).collect()
}

/// A finding if the skill has changed since the revision, and its author raised the version too little.
fn small_bump(name: &str, past: &Library, library: &Library) -> Option<Finding> {
    let then = newest(past, name)?;
    let now = newest(library, name)?;
    let changes_since = diff::changes_with_files(then, now).ok()?;
    if changes_since.is_empty() {
        return None;
    }
    // A version that is not released yet may go on changing. Its number has to suit its changes since the stable one.
    let stable = library.releases(name).and_then(|releases| library.definition(name, releases.stable.as_ref()?));
    let (from, changes) = match stable {
        Some(stable) if library.standing(now) == Standing::Draft => {
            (&stable.version, diff::changes_with_files(stable, now).ok()?)
        }
        None if library.state.is_some() => return None,
        _ => (stated_version(past, then)?, changes_since),
    };
    let to = stated_version(library, now)?;
    let needed = diff::required_bump(&changes)?;
    if diff::bump_between(from, to) >= Some(needed) {
        return None;
    }
    let reason = &changes.iter().find(|change| change.level == needed)?.message;
    Some(Finding {
        rule: SMALL_BUMP,
        severity: Severity::Error,
        message: format!("{} goes from {from} to {to}, but has a {needed} change: {reason}", quote(name)),
        hint: Some(format!(
            "make its version {}; `skillbook diff --git` lists the changes",
            diff::bumped(from, needed)
        )),
        location: now.skill.as_ref()?.version_location(),
        related: Vec::new(),
        extent: None,
    })
}

fn newest<'a>(library: &'a Library, name: &str) -> Option<&'a Definition> {
    if library.layout.is_tree() { library.latest_of(name) } else { library.folder_of(name) }
}

fn stated_version<'a>(library: &Library, definition: &'a Definition) -> Option<&'a semver::Version> {
    if library.layout.is_tree() { Some(&definition.version) } else { definition.declared_version() }
}
