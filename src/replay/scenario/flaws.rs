//! Refuses a scenario that is well formed but makes no sense.

use super::Scenario;
use crate::replay::expect::{ExpectedRoute, ExpectedText};
use crate::report::phrase::quote;
use crate::report::{Error, Result};
use crate::skill::RESERVED_NAMES;
use crate::skill::expression::Pattern;

impl Scenario {
    /// The error is for the first flaw.
    pub(in crate::replay) fn checked(self) -> Result<Self> {
        self.check_patterns()?;
        self.check_context_and_mocks()?;
        self.check_nothing_is_blank()?;
        self.check_it_tests_something()?;
        Ok(self)
    }

    fn check_patterns(&self) -> Result<()> {
        for (key, pattern) in self.expect.patterns() {
            self.check_pattern(pattern, &["expect", key])?;
        }
        for pattern in self.mocks.patterns() {
            self.check_pattern(pattern, &["mocks"])?;
        }
        Ok(())
    }

    fn check_pattern(&self, pattern: &str, keys: &[&str]) -> Result<()> {
        if let Err(why) = Pattern::new(pattern.into()).regex() {
            return self.refuse(keys, &why, "correct the regular expression; in YAML, put it in single quotes");
        }
        Ok(())
    }

    fn check_context_and_mocks(&self) -> Result<()> {
        if let Some(name) = RESERVED_NAMES.into_iter().find(|name| self.context.contains_key(*name)) {
            return self.refuse(&["context", name], &format!("{} is reserved", quote(name)), "choose another name");
        }
        if let Some(tool) = self.mocks.ambiguous() {
            let hint = "keep one of `returns`, `error` and `timeout`";
            return self.refuse(&["mocks", tool], "this mock gives two answers", hint);
        }
        Ok(())
    }

    fn check_nothing_is_blank(&self) -> Result<()> {
        if is_blank(&self.id) {
            return self.refuse(&["id"], "the id is empty", "name the scenario");
        }
        if self.input.as_deref().is_some_and(is_blank) {
            return self.refuse(&["input"], "the input is empty", "write the user's message, or leave `input` out");
        }
        if self.expect.reply().iter().any(ExpectedText::is_blank) {
            let hint = "write a part of the reply";
            return self.refuse(&["expect", "reply"], "every reply contains the empty text", hint);
        }
        if self.expect.reply_never().iter().any(ExpectedText::is_blank) {
            let hint = "write what must not be said";
            return self.refuse(&["expect", "reply_never"], "every reply contains the empty text", hint);
        }
        if self.expect.rubric().iter().any(|criterion| is_blank(criterion)) {
            let hint = "write what must be true of the run";
            return self.refuse(&["expect", "rubric"], "a statement of the rubric is empty", hint);
        }
        Ok(())
    }

    fn check_it_tests_something(&self) -> Result<()> {
        if self.input.is_none() && self.skill().is_none() {
            let hint = "add an `input`, or name a skill in `expect.skill`";
            return self.refuse(&[], "this scenario has nothing to run", hint);
        }
        let checks_routing = self.input.is_some() && self.route != ExpectedRoute::Anywhere;
        if !checks_routing && self.expect.loaded.is_empty() && !self.expect.concerns_the_flow() {
            let hint = "expect calls, an `outcome`, a `reply` or a `rubric`, or a `skill` for an `input`";
            return self.refuse(&["expect"], "this scenario expects nothing", hint);
        }
        if self.route == ExpectedRoute::Nowhere && self.expect.needs_a_run() && !self.agent_only {
            let hint = "name the skill that should run";
            return self.refuse(&["expect", "skill"], "no skill may trigger, yet a run is expected", hint);
        }
        Ok(())
    }

    /// `keys` lead from the scenario to the value at fault.
    fn refuse(&self, keys: &[&str], message: &str, hint: &str) -> Result<()> {
        let at = keys.iter().fold(self.at.clone(), |at, key| at.key(key));
        Err(Error::new(message).hint(hint).at(self.document.locate(&at)))
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
