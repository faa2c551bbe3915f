//! SKILL.md as people really write and arrange it.

use crate::lint::findings;
use crate::support::Sandbox;

const PATH: &str = ".claude/skills/rooms/SKILL.md";
const CLEAN: &str =
    "---\nname: rooms\ndescription: Books a room --- fast. Use when asked.\n---\n\n# Rooms\n\n---\n\n[Map](map.md)\n";

#[test]
fn a_bom_crlf_utf16_and_dashes_read_like_the_clean_file() {
    let sandbox = Sandbox::new();
    let report = |bytes: &[u8]| sandbox.write(PATH, bytes).run("lint --format json").exits(0).json();
    let clean = report(CLEAN.as_bytes());
    assert_eq!(findings(&sandbox, ""), [format!("warning missing-link {PATH}")]);
    let windows = CLEAN.replace('\n', "\r\n");
    assert_eq!(report(windows.as_bytes()), clean);
    let marked = format!("\u{feff}{windows}");
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, why) in [(marked.as_bytes(), "byte order mark, so Codex"), (&utf16[..], "UTF-16, so Codex")] {
        let mut report = report(bytes);
        let of_hosts = report["findings"].as_array_mut().unwrap().remove(0);
        assert!(of_hosts["message"].as_str().unwrap().contains(why), "{of_hosts}");
        assert_eq!(report, clean);
    }
}

#[test]
fn a_skill_without_a_name_or_with_a_list_of_use_cases_can_still_be_used() {
    let sandbox = Sandbox::new();
    sandbox.write(PATH, "---\ndescription: d\nwhen_to_use: [a meeting, a call]\n---\n");
    assert_eq!(sandbox.run("list").exits(0).prints("rooms").stderr, "");
}

#[test]
fn copies_for_two_hosts_are_a_warning_once_they_differ() {
    let sandbox = Sandbox::new();
    sandbox.write(PATH, "---\nname: rooms\ndescription: d\n---\n");
    sandbox.write(".agents/skills/rooms/SKILL.md", "---\nname: rooms\ndescription: e\n---\n");
    assert_eq!(findings(&sandbox, ""), ["warning duplicate-name .agents/skills/rooms/SKILL.md"]);
}

#[cfg(unix)]
#[test]
fn links_and_nesting_give_each_real_skill_once() {
    let sandbox = Sandbox::new();
    sandbox.write(PATH, CLEAN).write(".claude/skills/rooms/map.md", "");
    sandbox.write(".claude/skills/rooms/desks/SKILL.md", CLEAN.replace("rooms", "desks").replace("map", "../map"));
    for (link, target) in [("alias", "rooms"), ("rooms/loop", ".."), ("dangling", "nowhere")] {
        std::os::unix::fs::symlink(target, sandbox.path(".claude/skills").join(link)).unwrap();
    }
    sandbox.run("lint").exits(0).prints("Checked 2 files");
    assert_eq!(findings(&sandbox, ""), ["warning stray-file .claude/skills/dangling"]);
}
