//! config.yaml. The comments here are the help that editors show.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::document::{Document, MIB, Pointer, Shape, Syntax, read_optional_source};
use crate::policy::Unlisted;
use crate::report::{Error, Result, Severity};

pub static SHAPE: Shape<Config> = Shape::new();

/// The settings of a library.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields, title = "skillbook settings")]
pub struct Config {
    /// What is no part of the library, as gitignore patterns from its root.
    exclude: Vec<String>,
    #[serde(skip)]
    excluded: Option<Gitignore>,
    /// How inputs are routed to skills.
    pub search: SearchConfig,
    /// Which lint rules apply, and how much they weigh.
    pub lint: LintConfig,
    /// The conflicts that a person has judged harmless.
    pub conflicts: ConflictsConfig,
    /// How skills are given to agents.
    pub load: LoadConfig,
    /// How live calls are checked.
    pub guard: GuardConfig,
    /// The part of the library that each agent uses, by the name given to `--profile`.
    pub profiles: indexmap::IndexMap<String, Profile>,
    /// What is learnt from traces, and what a machine-made version must show before it is stable.
    pub evolve: EvolveConfig,
    /// The file, for messages that point at a setting.
    #[serde(skip)]
    pub document: Option<Arc<Document>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct SearchConfig {
    /// An embedding model: its name on Hugging Face, or a folder.
    pub model: Option<String>,
    /// The weight of vector similarity.
    #[schemars(range(min = 0, max = 1))]
    pub vector_weight: f64,
    /// The weight of keyword relevance.
    #[schemars(range(min = 0, max = 1))]
    pub keyword_weight: f64,
    /// The score at which a skill triggers without a keyword, unless it sets its own.
    #[schemars(range(min = 0, max = 1))]
    pub threshold: f64,
}

impl Default for SearchConfig {
    fn default() -> Self {
        Self { model: None, vector_weight: 0.6, keyword_weight: 0.4, threshold: 0.7 }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct LintConfig {
    /// A rule's severity in place of its default, by the rule's name.
    pub rules: indexmap::IndexMap<String, RuleLevel>,
    /// The rules that do not apply to a skill, by the skill's name.
    pub ignore: indexmap::IndexMap<String, Vec<String>>,
    /// How many characters the names and descriptions of all SKILL.md skills may take together.
    pub listing_budget: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RuleLevel {
    Error,
    Warning,
    Note,
    Off,
}

impl Default for LintConfig {
    fn default() -> Self {
        Self { rules: Default::default(), ignore: Default::default(), listing_budget: 8000 }
    }
}

impl LintConfig {
    pub fn applies(&self, rule: &str, skill: Option<&str>) -> bool {
        let ignored = skill.and_then(|skill| self.ignore.get(skill));
        self.rules.get(rule) != Some(&RuleLevel::Off)
            && !ignored.is_some_and(|rules| rules.iter().any(|name| name == rule))
    }

    pub fn severity(&self, rule: &str) -> Option<Severity> {
        match self.rules.get(rule)? {
            RuleLevel::Error => Some(Severity::Error),
            RuleLevel::Warning => Some(Severity::Warning),
            RuleLevel::Note => Some(Severity::Note),
            RuleLevel::Off => None,
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct GuardConfig {
    /// What becomes of a call to a tool that no live skill names.
    pub unlisted: Unlisted,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct ConflictsConfig {
    /// Pairs of skills that are no longer reported.
    pub accept: Vec<AcceptedPair>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct AcceptedPair {
    /// The two names, in any order.
    pub skills: Vec<String>,
    /// The one kind of conflict that is accepted. Without it, every kind is.
    pub kind: Option<ConflictKind>,
    /// Why it does no harm.
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ConflictKind {
    TriggerOverlap,
    Duplicate,
    Shadowed,
    FlowOrder,
    GuardBypass,
}

impl ConflictKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::TriggerOverlap => "trigger-overlap",
            Self::Duplicate => "duplicate",
            Self::Shadowed => "shadowed",
            Self::FlowOrder => "flow-order",
            Self::GuardBypass => "guard-bypass",
        }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct LoadConfig {
    /// Whether each retrieval, with the user's message, is written to `skills/logs/`.
    pub log: bool,
    /// How long a session lasts with no message.
    #[schemars(range(min = 1))]
    pub session_idle_seconds: u64,
    /// How many sessions may be open at once.
    pub max_sessions: usize,
    /// How much text of definitions a server keeps in memory.
    #[schemars(range(min = 0))]
    pub cache_mib: f64,
    /// How long to wait for a definition to be read before falling back.
    #[schemars(range(min = 1))]
    pub timeout_ms: u64,
}

impl Default for LoadConfig {
    fn default() -> Self {
        Self { log: true, session_idle_seconds: 1800, max_sessions: 10_000, cache_mib: 32.0, timeout_ms: 5000 }
    }
}

#[derive(Debug, Clone, Default, Hash, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Profile {
    /// Skills by name, or as `NAME@VERSION` to pin a released version.
    pub skills: Vec<String>,
    /// Every skill that has one of these tags.
    pub tags: Vec<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct EvolveConfig {
    /// The successes that a procedure needs to become a candidate.
    pub min_successes: u64,
    /// The share of its runs that must have succeeded.
    #[schemars(range(min = 0, max = 1))]
    pub min_success_rate: f64,
    /// How many new skills may wait for review at once.
    pub max_candidates: usize,
    /// A skill that fails more often than this is searched for a fix.
    #[schemars(range(min = 0, max = 1))]
    pub max_failure_rate: f64,
    /// The accepted chance of proposing any fix for a skill whose failures are random.
    #[schemars(range(min = 0, max = 1))]
    pub fix_significance: f64,
    /// The traces that a fix must be replayed on before it is accepted.
    pub shadow_runs: u64,
    /// The days that a machine-made version must spend as a canary.
    #[schemars(range(min = 0))]
    pub canary_days: f64,
    /// The share of sessions that it must have had on those days.
    #[schemars(range(max = 100))]
    pub canary_percent: u8,
    /// The successes that must be recorded for it.
    pub canary_successes: u64,
    /// The accepted chance of refusing a canary that is no worse than stable.
    #[schemars(range(min = 0, max = 1))]
    pub canary_significance: f64,
    /// How many live skills the library may hold before `evolve prune` proposes some to retire.
    pub max_skills: usize,
    /// For how many days after its release a skill is too new to be pruned.
    #[schemars(range(min = 0))]
    pub grace_days: f64,
}

impl Default for EvolveConfig {
    fn default() -> Self {
        Self {
            min_successes: 3,
            min_success_rate: 0.7,
            max_candidates: 50,
            max_failure_rate: 0.15,
            fix_significance: 0.01,
            shadow_runs: 50,
            canary_days: 7.0,
            canary_percent: 10,
            canary_successes: 5,
            canary_significance: 0.05,
            max_skills: 200,
            grace_days: 30.0,
        }
    }
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let Some(source) = read_optional_source(path, 4 * MIB)? else { return Ok(Self::default()) };
        let document = Document::new(source, Syntax::Yaml);
        let config = match document.value()? {
            serde_json::Value::Null => Self::default(),
            value => SHAPE.read_exact(value, &document, &Pointer::root())?,
        };
        let excluded = if config.exclude.is_empty() { None } else { Some(compile(&config.exclude, &document)?) };
        Ok(Self { document: Some(Arc::new(document)), excluded, ..config })
    }

    /// `file` is spelt from `root`, as the library spells all its paths.
    pub fn excludes(&self, file: &Path, root: &Path) -> bool {
        let (Some(patterns), Ok(inside)) = (&self.excluded, file.strip_prefix(root)) else { return false };
        inside.is_relative() && patterns.matched_path_or_any_parents(inside, false).is_ignore()
    }
}

fn compile(patterns: &[String], document: &Document) -> Result<Gitignore> {
    let refuse = |at: Pointer, cause: ignore::Error| {
        let error = Error::new(format!("this pattern cannot be read: {cause}"));
        error.hint("write it as in a .gitignore").at(document.locate(&at))
    };
    let mut builder = GitignoreBuilder::new("");
    for (position, pattern) in patterns.iter().enumerate() {
        let pattern = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern);
        builder.add_line(None, pattern).map_err(|cause| refuse(Pointer::from("/exclude").index(position), cause))?;
    }
    builder.build().map_err(|cause| refuse("/exclude".into(), cause))
}
