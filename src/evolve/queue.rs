//! The candidates that await review, and the memory of what people decided.

use std::fs::File;
use std::io::Write;

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::{Document, MIB, Syntax, read_source, yaml};
use crate::library::candidates::CandidateFiles;
use crate::library::write::{Lock, replace_file};
use crate::library::{Definition, Library, View, parse_version};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Finding, Result, Severity, display_path};
use crate::skill::Skill;
use crate::trace::{Lines, Tally};
use crate::{lint, release};

/// Why a candidate was proposed. It is stored beside it, and holds nothing of any user.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Evidence {
    Skill {
        /// The orders of calls that the flow allows.
        paths: Vec<Vec<String>>,
        /// The runs that took one of them.
        runs: Tally,
        /// The failures left out of `runs`, because their request was plainly for another job.
        other_jobs: u64,
    },
    Variant {
        /// The version that it adds to.
        #[schemars(with = "String")]
        base: Version,
        /// The tools that it gives a step.
        added: Vec<String>,
        /// The runs of the skill's job that called the rarest of them.
        runs: Tally,
    },
    Fix {
        /// The version that it changes.
        #[schemars(with = "String")]
        base: Version,
        /// What it changes, in words that stay the same however the counts move.
        subject: String,
        change: String,
        /// The runs that did as the change says, and those that did not.
        with: Tally,
        without: Tally,
        /// Already multiplied by `tried`.
        p: f64,
        tried: usize,
        /// The case for it is that nearly all runs did so, not that those fared better.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        habit: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub definition: Definition,
    pub skill: String,
    pub version: Version,
    pub file: String,
    pub evidence: Evidence,
}

impl Candidate {
    pub(super) fn new(definition: Definition, evidence: Evidence) -> Self {
        Self {
            skill: definition.name.clone(),
            version: definition.version.clone(),
            file: display_path(&definition.path),
            definition,
            evidence,
        }
    }

    pub(super) fn from_json(
        library: &Library,
        name: &str,
        version: &Version,
        json: &Value,
        evidence: Evidence,
    ) -> Self {
        Self::new(library.draft_candidate(name, version, format!("{json:#}\n")), evidence)
    }

    /// Reads the evidence that is stored beside the definition.
    fn read(definition: Definition) -> Result<Self> {
        let path = CandidateFiles::of(&definition).evidence;
        let hint = format!("restore it from git, or delete {}", display_path(&definition.path));
        let source = read_source(&path, 4 * MIB).map_err(|error| error.hint(&hint))?;
        let evidence = serde_json::from_value(Document::new(source, Syntax::Yaml).value()?);
        let unreadable = |why| Error::new(format!("{} cannot be read: {why}", display_path(&path))).hint(&hint);
        Ok(Self::new(definition, evidence.map_err(unreadable)?))
    }

    /// The version that a fix or a variant changes.
    pub fn base(&self) -> Option<&Version> {
        match &self.evidence {
            Evidence::Fix { base, .. } | Evidence::Variant { base, .. } => Some(base),
            Evidence::Skill { .. } => None,
        }
    }

    pub(super) fn lint_errors(&self, library: &Library, view: &View) -> Vec<Finding> {
        let mut findings = lint::definition(library, &self.definition, view);
        findings.retain(|finding| finding.severity == Severity::Error);
        findings
    }

    /// The definition comes last, because it is what puts a candidate in the queue.
    pub(super) fn save(&self, scenarios: &[Value], _lock: &Lock) -> Result<()> {
        let files = CandidateFiles::of(&self.definition);
        replace_file(&files.evidence, yaml::write(&self.evidence)?.as_bytes())?;
        if !scenarios.is_empty() {
            replace_file(&files.scenarios, yaml::write(&scenarios)?.as_bytes())?;
        }
        replace_file(&files.definition, self.definition.usable()?.document.source.text.as_bytes())
    }

    /// Takes it out of the queue, and notes why.
    pub(super) fn close(&self, library: &Library, accepted: bool, reason: Option<String>, _lock: &Lock) -> Result<()> {
        let stamp = release::stamp(reason);
        let decision = ReviewDecision {
            skill: self.skill.clone(),
            version: self.version.clone(),
            accepted,
            at: stamp.at,
            by: stamp.by,
            reason: stamp.reason,
            evidence: self.evidence.clone(),
        };
        let path = library.layout.decisions_file();
        // An editor may have saved the file without its last line end.
        let is_open = std::fs::read(&path).is_ok_and(|text| text.last().is_some_and(|&last| last != b'\n'));
        let line = format!("{}{}\n", if is_open { "\n" } else { "" }, serde_json::json!(decision));
        let file = File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(line.as_bytes())).map_err(|cause| Error::io("write", &path, &cause))?;
        CandidateFiles::of(&self.definition).remove()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ReviewDecision {
    pub skill: String,
    pub version: Version,
    pub accepted: bool,
    at: Option<String>,
    by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    pub evidence: Evidence,
}

pub struct Queue {
    pub candidates: Vec<Candidate>,
    pub decisions: Vec<ReviewDecision>,
}

impl Queue {
    /// Of the skill's versions in the library, and of its candidates. `added` are those queued since this was read.
    pub(super) fn highest_version<'v>(
        &'v self,
        library: &'v Library,
        base: &'v Skill,
        added: &'v [Candidate],
    ) -> &'v Version {
        let proposed = self.candidates.iter().chain(added).filter(|candidate| candidate.skill == base.name);
        let known = library.highest_version(&base.name).into_iter();
        known.chain(proposed.map(|candidate| &candidate.version)).max().unwrap_or(&base.version)
    }

    pub fn read(library: &Library) -> Result<Self> {
        library.layout.require_tree()?;
        let file = library.layout.decisions_file();
        let lines = file.exists().then(|| Lines::open(&file)).transpose()?;
        Ok(Self {
            candidates: library.candidates().into_iter().map(Candidate::read).collect::<Result<_>>()?,
            decisions: lines.into_iter().flatten().map(|line| line?.parse()).collect::<Result<_>>()?,
        })
    }

    /// Reads `NAME` or `NAME@VERSION`.
    pub fn find(&self, typed: &str) -> Result<&Candidate> {
        let (name, version) = match typed.rsplit_once('@') {
            Some((name, version)) => (name, Some(parse_version(version)?)),
            None => (typed, None),
        };
        let fits = |candidate: &&Candidate| {
            candidate.skill == name && version.as_ref().is_none_or(|version| candidate.version == *version)
        };
        match self.candidates.iter().filter(fits).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => {
                let slip = phrase::did_you_mean(name, self.candidates.iter().map(|candidate| candidate.skill.as_str()));
                let hint = match slip {
                    Some(slip) if version.is_none() => slip,
                    _ => "`skillbook evolve review` lists them".into(),
                };
                Err(Error::new(format!("there is no candidate named {}", quote(typed))).hint(hint))
            }
            ref several => Err(Error::new(format!("{} has several candidates", quote(name))).hint(format!(
                "name one of {}",
                phrase::list(several.iter().map(|candidate| candidate.definition.label()))
            ))),
        }
    }
}
