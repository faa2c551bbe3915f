//! Tells from a path or a command that an agent has taken up a skill, for hosts that have no event for it.

/// The programs that read a file, by which Codex itself tells that a skill was used.
const READERS: [&str; 9] = ["cat", "sed", "head", "tail", "less", "more", "bat", "awk", "nl"];

/// The folder's name, if this is the SKILL.md of a skill that a host has.
pub fn skill_at(path: &str) -> Option<&str> {
    let mut parts = path.rsplit(['/', '\\']);
    let file = parts.next()?;
    let folder = parts.next()?;
    (file == "SKILL.md" && parts.any(|above| above == "skills")).then_some(folder)
}

/// The skills whose SKILL.md a shell command reads, or whose script it runs.
pub fn skills_used_by(command: &str) -> Vec<&str> {
    let mut skills = Vec::new();
    for simple in command.split([';', '&', '|', '\n']) {
        let words: Vec<_> = words(simple).collect();
        let Some(program) = words.first().and_then(|first| first.rsplit('/').next()) else { continue };
        if READERS.contains(&program) {
            skills.extend(words.iter().filter_map(|word| skill_at(word)));
        } else if is_interpreter(program) || words[0].contains("/scripts/") {
            skills.extend(words.iter().find_map(|word| owner_of_script(word)));
        }
    }
    skills
}

/// Whether a command does nothing but read skills, and so is no step of the task.
pub fn only_reads_skills(command: &str) -> bool {
    let is_one_command = !command.contains([';', '&', '|', '\n', '>', '`', '$']);
    is_one_command && words(command).any(|word| skill_at(word).is_some()) && !skills_used_by(command).is_empty()
}

fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split_whitespace().map(|word| word.trim_matches(['"', '\'']))
}

fn is_interpreter(program: &str) -> bool {
    program.starts_with("python") || ["bash", "sh", "zsh", "node", "deno", "ruby", "perl", "pwsh"].contains(&program)
}

fn owner_of_script(path: &str) -> Option<&str> {
    let (above, folder) = path.split_once("/scripts/")?.0.rsplit_once('/')?;
    above.split('/').any(|part| part == "skills").then_some(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_or_running_a_skill_is_use_and_finding_or_editing_it_is_not() {
        assert_eq!(skills_used_by("cd x && sed -n '1,99p' \"/w/.agents/skills/a/SKILL.md\" | head"), ["a"]);
        assert_eq!(skills_used_by("python3 .agents/skills/b/scripts/go.py; ./skills/c/scripts/go"), ["b", "c"]);
        for command in ["ls .agents/skills/a/SKILL.md", "rm skills/a/SKILL.md", "cat docs/a/SKILL.md", "sh scripts/go"]
        {
            assert_eq!(skills_used_by(command), [""; 0], "{command}");
        }
        assert!(only_reads_skills("cat skills/a/SKILL.md") && !only_reads_skills("cat skills/a/SKILL.md; git push -f"));
    }
}
