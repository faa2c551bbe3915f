//! Regular expressions that authors write.

use std::sync::{Arc, OnceLock};

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::document::MIB;

const MAX_PATTERN_BYTES: usize = 4096;
const MAX_COMPILED_BYTES: usize = 4 * MIB as usize;

// The units of effort that compiling takes: a fixed part, and more for each byte and each range of characters.
const COMPILE_COST: usize = 500;
const COMPILE_COST_PER_BYTE: usize = 50;
const COMPILE_COST_PER_RANGE: usize = 5;
/// A pattern that was refused may first have been built up to the size limit.
const FAILED_COMPILE_COST: usize = 500_000;
/// A search step tries one byte of text at one place in the pattern.
const SEARCH_STEPS_PER_UNIT: usize = 16;

/// A regular expression, compiled when it is first used. One that doesn't compile fails lint and any run that needs it.
#[derive(Debug, Clone)]
pub struct Pattern {
    text: String,
    compiled: Arc<OnceLock<Result<Compiled, String>>>,
}

#[derive(Debug)]
struct Compiled {
    regex: Regex,
    /// The most places in the pattern that a search may be at, all at once.
    width: usize,
    /// How many ranges of characters had to be compiled.
    ranges: usize,
}

impl Pattern {
    pub fn new(text: String) -> Self {
        Self { text, compiled: Arc::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The regular expression, or one line on what is wrong with it.
    pub fn regex(&self) -> Result<&Regex, String> {
        match self.compiled() {
            Ok(compiled) => Ok(&compiled.regex),
            Err(why) => Err(why.clone()),
        }
    }

    /// The units of effort that compiling it takes.
    pub(super) fn compile_cost(&self) -> usize {
        match self.compiled() {
            Ok(compiled) => {
                COMPILE_COST + COMPILE_COST_PER_BYTE * self.text.len() + COMPILE_COST_PER_RANGE * compiled.ranges
            }
            Err(_) => FAILED_COMPILE_COST,
        }
    }

    /// The units of effort that searching the text takes at worst.
    pub fn search_cost(&self, text: &str) -> usize {
        let width = self.compiled().as_ref().map_or(0, |compiled| compiled.width);
        text.len().saturating_mul(width + 1) / SEARCH_STEPS_PER_UNIT
    }

    fn compiled(&self) -> &Result<Compiled, String> {
        self.compiled.get_or_init(|| compile(&self.text))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

fn compile(text: &str) -> Result<Compiled, String> {
    if text.len() > MAX_PATTERN_BYTES {
        return Err(format!("it is longer than the limit of {} KiB", MAX_PATTERN_BYTES / 1024));
    }
    let tree = regex_syntax::parse(text).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        _ => "it does not parse".into(),
    })?;
    // It parses, so only its size can be wrong.
    let regex = RegexBuilder::new(text).size_limit(MAX_COMPILED_BYTES).build().map_err(|_| {
        format!("it compiles to more than the limit of {} MiB; use smaller counts", MAX_COMPILED_BYTES as u64 / MIB)
    })?;
    Ok(Compiled { regex, width: unrolled_size(&tree, |_| 1), ranges: unrolled_size(&tree, count_ranges) })
}

/// The size of a pattern with every counted repetition written out.
fn unrolled_size(tree: &Hir, size_of_class: fn(&Class) -> usize) -> usize {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(class) => size_of_class(class),
        HirKind::Capture(group) => unrolled_size(&group.sub, size_of_class),
        HirKind::Repetition(repetition) => {
            let copies = repetition.max.unwrap_or(repetition.min.max(1));
            unrolled_size(&repetition.sub, size_of_class).saturating_mul(copies as usize)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(|part| unrolled_size(part, size_of_class)).fold(0, usize::saturating_add)
        }
    }
}

fn count_ranges(class: &Class) -> usize {
    match class {
        Class::Unicode(class) => class.ranges().len(),
        Class::Bytes(class) => class.ranges().len(),
    }
}
