//! One readable version, with what several rules need worked out once.

use std::cell::OnceCell;
use std::fs::Metadata;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::bundled::Bundled;
use crate::document::Pointer;
use crate::library::tools::has_side_effects;
use crate::library::{Definition, Library, Tools, View};
use crate::report::Location;
use crate::skill::flow::Flow;
use crate::skill::flow::variables::{self, Unset};
use crate::skill::{Action, Arguments, Expression, Skill, Step, Template, Triggers, markdown};
use crate::text::whole_names;

pub(super) struct Subject<'a> {
    pub library: &'a Library,
    pub definition: &'a Definition,
    pub skill: &'a Skill,
    pub view: &'a View,
    /// Missing when there is no tools.json, or a broken one.
    pub tools: Option<&'a Tools>,
    pub flow: Flow<'a>,
    /// Those of the steps, then those of the constraints.
    pub expressions: Vec<&'a Expression>,
    /// The `{{params.x}}` of the description, the instructions and the constraints' texts.
    pub prose_expressions: Vec<Expression>,
    pub unset: Vec<Unset<'a>>,
    bundled: OnceCell<Bundled>,
    metadata: OnceCell<Option<Metadata>>,
    real_folder: OnceCell<PathBuf>,
}

/// A call of a tool that tools.json lists.
pub(super) struct CataloguedCall<'a> {
    pub step: &'a Step,
    pub tool: &'a str,
    pub arguments: &'a Arguments,
    pub schema: &'a Value,
}

impl<'a> Subject<'a> {
    pub fn new(library: &'a Library, definition: &'a Definition, view: &'a View) -> Option<Self> {
        let skill = definition.skill.as_deref()?;
        let flow = Flow::of(skill);
        let expressions: Vec<_> = skill.expressions().collect();
        // A SKILL.md has params only from its sidecar.
        let may_have_params = definition.bundle().is_none() || skill.sidecar.is_some();
        let prose_expressions = if may_have_params { prose_expressions(skill) } else { Vec::new() };
        let tools = library.tools().ok().flatten();
        let unset = variables::unset(&flow);
        Some(Self {
            library,
            definition,
            skill,
            view,
            tools,
            flow,
            expressions,
            prose_expressions,
            unset,
            bundled: OnceCell::new(),
            metadata: OnceCell::new(),
            real_folder: OnceCell::new(),
        })
    }

    pub fn bundled(&self) -> &Bundled {
        self.bundled.get_or_init(|| Bundled::of(self.library, self.definition))
    }

    /// Of the definition's file, or of the link if it is one.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.metadata.get_or_init(|| self.definition.path.symlink_metadata().ok()).as_ref()
    }

    /// The folder of the definition's file, from the root of the file system and with its links resolved.
    pub fn real_folder(&self) -> &Path {
        self.real_folder.get_or_init(|| self.definition.path.with_file_name(".").canonicalize().unwrap_or_default())
    }

    /// The real folder of the outermost skill that this one lies in. A `skills` folder starts afresh.
    pub fn outer_skill(&self) -> Option<&Path> {
        let above = self.real_folder().ancestors().skip(1).take_while(|folder| !folder.ends_with("skills"));
        above.filter(|folder| folder.join(markdown::FILE_NAME).is_file()).last()
    }

    pub fn steps(&self) -> impl Iterator<Item = &'a Step> + Clone {
        self.flow.sites.iter().map(|site| site.step)
    }

    /// The skill of that name in the view, once this version has joined it.
    pub fn resolve(&self, name: &str) -> Option<&'a Skill> {
        if name == self.skill.name { Some(self.skill) } else { self.view.get(name).map(|skill| &**skill) }
    }

    pub fn listed_calls(&self) -> impl Iterator<Item = CataloguedCall<'a>> {
        self.steps().filter_map(|step| {
            let Action::ToolCall { tool, arguments, .. } = &step.action else { return None };
            Some(CataloguedCall { step, tool, arguments, schema: &self.tools?.by_name.get(tool)?.schema })
        })
    }

    /// Each tool that a constraint names as `before`, and where it does.
    pub fn constrained_tools(&self) -> Vec<(&'a str, Pointer)> {
        let mut tools = Vec::new();
        for constraint in &self.skill.constraints {
            let Some(check) = &constraint.check else { continue };
            let before = constraint.at.key("before");
            for (position, tool) in check.before.iter().enumerate() {
                let in_list = before.index(position);
                tools.push((tool.as_str(), if self.has(&in_list) { in_list } else { before.clone() }));
            }
        }
        tools
    }

    pub fn first_side_effect(&self) -> Option<(&'a Step, &'a str)> {
        self.steps().filter_map(|step| Some((step, step.tool()?))).find(|(_, tool)| has_side_effects(self.tools, tool))
    }

    pub fn is_markdown(&self) -> bool {
        self.skill.front_matter.is_some()
    }

    /// Whether it is a SKILL.md that leaves its routing to its description.
    pub fn routes_by_description(&self) -> bool {
        self.is_markdown() && self.skill.triggers == Triggers::default()
    }

    /// Whether it has to be chosen for an input, rather than being always loaded or called by hand.
    pub fn competes(&self) -> bool {
        !self.skill.persistent && !self.skill.manual
    }

    /// A key at the top level.
    pub fn key_at(&self, key: &str) -> Location {
        let at = Pointer::root().key(key);
        self.skill.document_at(&at).locate_key(&at)
    }

    pub fn triggers_at(&self) -> Location {
        if self.has(&"/triggers".into()) { self.key_at("triggers") } else { self.at("/name") }
    }

    pub fn at(&self, pointer: &'static str) -> Location {
        self.skill.locate(&pointer.into())
    }

    /// A word inside a value, or the whole value where the file spells the word otherwise.
    pub fn word_at(&self, pointer: &Pointer, word: &str) -> Location {
        let value = self.skill.locate(pointer);
        let found = whole_names(value.text(), word, "_").next();
        match found {
            Some(span) => part_of(&value, span),
            None => value,
        }
    }

    /// The tool's name in a step of either dialect.
    pub fn tool_at(&self, step: &Step) -> Location {
        let key = if self.has(&step.at.key("tool")) { "tool" } else { "action" };
        self.skill.locate(&step.at.key(key))
    }

    pub fn has(&self, pointer: &Pointer) -> bool {
        self.skill.document_at(pointer).has(pointer)
    }
}

/// Prose may quote any template language, so only what reads `params` is taken for ours.
fn prose_expressions(skill: &Skill) -> Vec<Expression> {
    let top = [("/description", Some(&skill.written_description)), ("/instructions", skill.instructions.as_ref())];
    let top = top.into_iter().filter_map(|(at, text)| Some((Pointer::from(at), text?)));
    let texts = top.chain(skill.constraints.iter().map(|constraint| (constraint.at.clone(), &constraint.text)));
    let mut expressions = Vec::new();
    for (at, text) in texts.filter(|(_, text)| text.contains("params")) {
        expressions.extend(Template::parse(text.clone(), &at, &|_| true).expressions().cloned());
    }
    expressions
}

/// `span` counts from the start of `whole`.
pub(super) fn part_of(whole: &Location, span: Range<usize>) -> Location {
    Location::new(&whole.source, whole.span.start + span.start..whole.span.start + span.end)
}
