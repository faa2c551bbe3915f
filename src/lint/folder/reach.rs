//! How far a link reaches, which decides whether it still works once the skill is installed.

use std::path::{Component, Path, PathBuf};

use crate::library::discover::hosts::{HOMES, OTHER_MARKS, is_plugin};
use crate::lint::subject::Subject;
use crate::skill::markdown::FILE_NAME;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The skill's folder, that of a skill around it, or that of a skill beside it.
    Skills,
    /// From a versioned tree, a skill that will be beside this one after `export`.
    ExportedSkill,
    /// The plugin or the project that the skill belongs to.
    Package,
    Outside,
}

/// `from` is the folder of the linking file, from the skill's own.
pub fn of(subject: &Subject, from: &Path, link: &str) -> Reach {
    let (levels_up, rest) = resolved(&from.join(link));
    if levels_up == 0 {
        return Reach::Skills;
    }
    if subject.library.layout.is_tree() {
        let neighbour = if levels_up == 1 { rest.iter().next() } else { None };
        let is_skill = neighbour.is_some_and(|name| subject.library.latest_of(&name.to_string_lossy()).is_some());
        return if is_skill { Reach::ExportedSkill } else { Reach::Outside };
    }
    let folder = subject.real_folder();
    let Some(top) = folder.ancestors().nth(levels_up) else { return Reach::Outside };
    if is_in_or_beside(subject.outer_skill().unwrap_or(folder), &top.join(rest)) {
        Reach::Skills
    } else if package_around(folder).is_some_and(|package| top.starts_with(package)) {
        Reach::Package
    } else {
        Reach::Outside
    }
}

/// A link to a SKILL.md beside the skill is meant for a neighbour even if there is none, which `missing-link` then says.
fn is_in_or_beside(skill: &Path, target: &Path) -> bool {
    let Some(home) = skill.parent() else { return false };
    let Some(name) = target.strip_prefix(home).ok().and_then(|inside| inside.iter().next()) else { return false };
    target.ends_with(FILE_NAME) || home.join(name).join(FILE_NAME).is_file()
}

/// How many folders a relative path climbs, and where it goes from there.
fn resolved(path: &Path) -> (usize, PathBuf) {
    let mut levels_up = 0;
    let mut rest = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir if rest.as_os_str().is_empty() => levels_up += 1,
            Component::ParentDir => {
                rest.pop();
            }
            Component::Normal(name) => rest.push(name),
            _ => {}
        }
    }
    (levels_up, rest)
}

/// The plugin whose `skills` holds the folder, or the project whose `.claude/skills` or the like does.
fn package_around(folder: &Path) -> Option<&Path> {
    let owner = folder.ancestors().find(|above| above.ends_with("skills"))?.parent()?;
    let mut homes_of_hosts = HOMES.iter().chain(&OTHER_MARKS).filter(|home| home.starts_with('.'));
    if homes_of_hosts.any(|home| owner.join("skills").ends_with(home)) {
        return owner.parent();
    }
    is_plugin(owner).then_some(owner)
}
