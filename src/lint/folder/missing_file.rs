use std::path::Path;

use indexmap::IndexMap;

use crate::lint::commonmark;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::phrase::quote;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "missing-file",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A SKILL.md names a file of its own, such as `scripts/fill.py`, that is not in its folder.

The agent will try to read or run it, and fail. A path counts as the skill's own if it starts with
`${CLAUDE_SKILL_DIR}/`, or with `scripts/`, `references/` or `assets/` when the skill has that folder. Outside code
blocks, any path under `references/` counts too, and one that follows the word \"see\".

The rule passes over a file that the skill says to create or gives as an example, one that the library's root has, and
one that belongs to another skill named close by.",
};

/// The specification's folders.
const FOLDERS: [&str; 3] = ["scripts", "references", "assets"];
const SKILL_FOLDER_VARIABLE: &str = "${CLAUDE_SKILL_DIR}";

/// Before a path in its line, these show that the file need not exist yet.
const EXCUSES: [&str; 12] =
    ["creat", "generat", "writ", "save", "output", "e.g.", "example:", "for example", "such as", " > ", " >> ", " -o "];

/// How far from a path the words that explain it are looked for, in bytes.
const NEARBY: usize = 200;

/// A place where the text names a path from the skill's folder.
struct Mention<'a> {
    path: &'a str,
    start: usize,
    follows_variable: bool,
}

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(folder) = subject.definition.bundle() else { return };
    let document = &subject.skill.document;
    let text = &document.source.text;
    let body = document.range.end;
    let mut mentions = IndexMap::<_, Vec<_>>::new();
    for mention in text[body..].match_indices('/').filter_map(|(slash, _)| mention_at(text, body + slash)) {
        mentions.entry(mention.path).or_default().push(mention);
    }
    mentions.retain(|path, places| {
        !folder.join(path).exists() && !places.iter().any(|mention| is_excused(subject, mention))
    });
    if mentions.is_empty() {
        return;
    }
    let blocks = commonmark::code_blocks(text, body);
    for (path, places) in mentions {
        let has_folder = path.split('/').next().is_some_and(|first| folder.join(first).is_dir());
        let is_own = |mention: &&Mention| {
            let is_pointed_to = path.starts_with("references/") || line_before(text, mention.start).contains("see ");
            mention.follows_variable || has_folder || (is_pointed_to && !blocks.contain(mention.start))
        };
        let Some(mention) = places.iter().find(is_own) else { continue };
        let at = Location::new(&document.source, mention.start..mention.start + path.len());
        let message = format!("the skill names {}, which is not in its folder", quote(path));
        faults.add(|| Fault::new(at, message, "add the file, or correct the path"));
    }
}

/// The path whose first `/` is at this byte.
fn mention_at(text: &str, slash: usize) -> Option<Mention<'_>> {
    let is_in_path = |c: char| c.is_alphanumeric() || matches!(c, '/' | '.' | '-' | '_');
    let follows_variable = text[..slash].ends_with(SKILL_FOLDER_VARIABLE);
    let start = if follows_variable {
        slash + 1
    } else {
        let before = FOLDERS.iter().find_map(|folder| text[..slash].strip_suffix(folder))?;
        if before.strip_suffix("./").unwrap_or(before).ends_with(is_in_path) {
            return None;
        }
        before.len()
    };
    let after = text[start..].trim_start_matches(is_in_path);
    let path = text[start..text.len() - after.len()].trim_end_matches('.');
    let is_pattern = after.starts_with(['*', '{', '<', '[', '$']) || path.contains("..") || path.starts_with('/');
    let is_file = Path::new(path).extension().is_some();
    (is_file && !is_pattern).then_some(Mention { path, start, follows_variable })
}

fn is_excused(subject: &Subject, mention: &Mention) -> bool {
    let text = &subject.skill.document.source.text;
    let before = line_before(text, mention.start);
    // `missing-link` answers for links.
    let is_link = before.trim_end_matches("./").ends_with("](") || before.ends_with("]: ");
    if is_link || EXCUSES.iter().any(|excuse| before.contains(excuse)) {
        return true;
    }
    if mention.follows_variable {
        return false;
    }
    let from = text.floor_char_boundary(mention.start.saturating_sub(NEARBY));
    let nearby = &text[from..text.floor_char_boundary(mention.start + NEARBY)];
    let words = nearby.split(|c: char| !c.is_alphanumeric() && c != '-');
    let mut other_skills = words.filter_map(|word| subject.library.latest_of(word)?.bundle());
    subject.library.layout.root.join(mention.path).exists()
        || other_skills.any(|folder| folder.join(mention.path).exists())
}

/// The end of the line up to this byte, in lower case.
fn line_before(text: &str, position: usize) -> String {
    let before = &text[text.floor_char_boundary(position.saturating_sub(NEARBY))..position];
    before.rsplit('\n').next().unwrap_or_default().to_lowercase()
}
