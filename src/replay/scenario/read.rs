//! From a scenario as it is written to one that can be run.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::{SHAPE, Scenario, Versions};
use crate::document::{Document, Pointer};
use crate::library::Library;
use crate::policy::Call;
use crate::replay::expect::{ExpectedRoute, OneOrMore};
use crate::replay::fixture::Fixture;
use crate::report::phrase::quote;
use crate::report::{Error, Location, Result};
use crate::skill::expression::parse_time;
use crate::skill::version::Range;

impl Scenario {
    /// Refuses whatever could let a scenario pass by accident.
    pub(in crate::replay) fn read(
        value: Value,
        document: &Arc<Document>,
        at: Pointer,
        library: &Library,
    ) -> Result<Self> {
        let reader = ScenarioReader { document, at: &at, library };
        let tools_are_blank = value.pointer("/expect/tools").is_some_and(Value::is_null);
        let mut written = SHAPE.read_exact(value, document, &at)?;
        if tools_are_blank {
            let hint = "write [] for no call, or leave it out";
            return Err(reader.refuse(&["expect", "tools"], "`tools` has no value", hint));
        }

        let route = reader.route(written.expect.skill.take())?;
        for name in &mut written.expect.loaded {
            *name = reader.skill_name(name, &["expect", "loaded"])?;
        }
        let versions = reader.versions(written.versions, &route)?;
        let now = written.now.map(|text| reader.time(&text)).transpose()?;
        let fixture = written.files.map(|path| reader.fixture(&path)).transpose()?;

        let scenario = Self {
            id: written.id,
            input: written.input,
            route,
            as_host: false,
            is_task_eval: false,
            agent_only: written.agent_only,
            files: Vec::from_iter(fixture),
            versions,
            context: written.context,
            turns: written.turns,
            now,
            earlier_calls: written.earlier_calls.into_iter().map(Call::from).collect(),
            mocks: written.mocks,
            judge: written.judge,
            expect: written.expect,
            document: Arc::clone(document),
            at,
        };
        scenario.checked()
    }
}

/// Reads the fields of the scenario at `at`. A list of `keys` leads from there to the value that an error points at.
struct ScenarioReader<'a> {
    document: &'a Document,
    at: &'a Pointer,
    library: &'a Library,
}

impl ScenarioReader<'_> {
    fn route(&self, skill: Option<Option<OneOrMore<String>>>) -> Result<ExpectedRoute> {
        let keys = ["expect", "skill"];
        let names = match skill {
            None => return Ok(ExpectedRoute::Anywhere),
            Some(None) => return Ok(ExpectedRoute::Nowhere),
            Some(Some(names)) => names,
        };
        match names.items() {
            [] => Err(self.refuse(&keys, "the list is empty", "write null if no skill may trigger")),
            [name] => Ok(ExpectedRoute::To(self.skill_name(name, &keys)?)),
            names => {
                let names = names.iter().map(|name| self.skill_name(name, &keys));
                Ok(ExpectedRoute::ToAnyOf(names.collect::<Result<_>>()?))
            }
        }
    }

    fn versions(&self, written: Option<Versions>, route: &ExpectedRoute) -> Result<Vec<(String, Option<Range>)>> {
        match written {
            None => Ok(Vec::new()),
            Some(Versions::OfExpectedSkill(text)) => {
                let ExpectedRoute::To(name) = route else {
                    let hint = "name the skill in `expect.skill`, or write a map: {skill_name: \">=1.1.0\"}";
                    return Err(self.refuse(&["versions"], "these versions are of no skill", hint));
                };
                Ok(vec![(name.clone(), Some(self.range(&text, &["versions"])?))])
            }
            Some(Versions::BySkill(ranges)) => ranges.iter().map(|(name, text)| self.versions_of(name, text)).collect(),
        }
    }

    fn versions_of(&self, name: &str, text: &str) -> Result<(String, Option<Range>)> {
        let keys = ["versions", name];
        let known_name = self.skill_name(name, &keys);
        if text == "absent" {
            // A skill that must be absent need not be in the library at all.
            return Ok((known_name.unwrap_or_else(|_| name.into()), None));
        }
        Ok((known_name?, Some(self.range(text, &keys)?)))
    }

    fn range(&self, text: &str, keys: &[&str]) -> Result<Range> {
        Range::parse(text).ok_or_else(|| {
            self.refuse(keys, &format!("{} is not a range of versions", quote(text)), "write it like \">=1.1.0\"")
        })
    }

    fn time(&self, text: &str) -> Result<Timestamp> {
        parse_time(text).ok_or_else(|| {
            self.refuse(&["now"], &format!("{} is not a time", quote(text)), "write it like 2026-01-05T09:00:00Z")
        })
    }

    fn fixture(&self, path: &str) -> Result<Fixture> {
        Fixture::of_scenario(path, &self.document.source.path, &self.library.layout)
            .map_err(|error| error.at(self.locate(&["files"])))
    }

    fn skill_name(&self, typed: &str, keys: &[&str]) -> Result<String> {
        self.library.name_of(typed).map(String::from).map_err(|unknown| unknown.at(self.locate(keys)))
    }

    fn refuse(&self, keys: &[&str], message: &str, hint: &str) -> Error {
        Error::new(message).hint(hint).at(self.locate(keys))
    }

    fn locate(&self, keys: &[&str]) -> Location {
        self.document.locate(&keys.iter().fold(self.at.clone(), |at, key| at.key(key)))
    }
}
