//! The release state under concurrency, kills, full disks, git merges and time.

use std::collections::BTreeSet;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::release::{draft, shop};
use crate::support::{Run, Sandbox, project};

fn topic(name: &str) -> String {
    format!("description: About {name}\ntriggers: [{name}]\nsteps: [{{action: {name}}}]")
}

fn all_at_once(sandbox: &Sandbox, lines: impl Iterator<Item = String>) -> Vec<Run> {
    let start = |line: String| sandbox.command(&line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let children: Vec<_> = lines.map(start).collect();
    children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect()
}

#[test]
fn concurrent_promotes_all_land() {
    let sandbox = shop();
    let names = ["apples", "boats", "candles", "drums", "engines", "flutes", "gloves", "hinges"];
    names.iter().for_each(|name| _ = sandbox.skill(name, &topic(name)));
    all_at_once(&sandbox, names.iter().map(|name| format!("promote {name}")))
        .into_iter()
        .for_each(|run| _ = run.exits(0));
    let registry = sandbox.read_json("registry.json");
    assert!(names.iter().all(|name| registry[name]["stable_version"] == "1.0.0"), "{registry}");
}

#[test]
fn concurrent_promotes_are_gated_against_each_other() {
    let sandbox = shop();
    let rivals = ["one", "two", "three", "four"];
    for name in rivals {
        sandbox
            .skill(name, &format!("description: Sells gift cards\ntriggers: [gift card]\nsteps: [{{action: {name}}}]"));
    }
    let runs = all_at_once(&sandbox, rivals.iter().map(|name| format!("promote {name}")));
    assert_eq!(runs.iter().filter(|run| run.code == Some(0)).count(), 1);
}

#[test]
fn a_kill_at_any_moment_leaves_a_whole_state_and_no_lock() {
    let sandbox = shop();
    draft(&sandbox, "refund@1.1.0");
    let old = ["versions.json", "registry.json"].map(|file| (file, sandbox.read(file)));
    let started = std::time::Instant::now();
    sandbox.run("promote refund@1.1.0").exits(0);
    let whole_run = started.elapsed();
    for moment in 1..=20 {
        old.iter().for_each(|(file, text)| _ = sandbox.write(file, text));
        let mut child = sandbox.command("promote refund@1.1.0").stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run * moment / 20);
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(sandbox.read_json("versions.json")["skills"]["refund"]["stable"].is_string());
        sandbox.run("promote refund@1.1.0").exits(0);
        assert_eq!(sandbox.read_json("registry.json")["refund"]["stable_version"], "1.1.0");
    }
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 3, "a temporary file was left");
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_old_state_and_a_good_one_keeps_the_mode() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = shop();
    draft(&sandbox, "refund@1.1.0");
    std::fs::set_permissions(sandbox.path("versions.json"), PermissionsExt::from_mode(0o640)).unwrap();
    let old = sandbox.read("versions.json");
    // A limit on file size fails a write halfway, as a full disk does, and needs no privilege.
    let script = ["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" promote refund", crate::support::BINARY];
    Run::from(sandbox.program("sh").args(script).output().unwrap()).exits(2).complains("cannot write versions.json");
    assert_eq!(sandbox.read("versions.json"), old);
    sandbox.run("promote refund").exits(0);
    assert_eq!(sandbox.path("versions.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

/// Runs each side's commands on a branch of its own, then merges.
fn merge(sandbox: &Sandbox, ours: &[&str], theirs: &[&str]) -> Run {
    ["init -qb main", "add -A", "commit -qm base", "branch theirs"]
        .iter()
        .for_each(|line| _ = sandbox.git(line).exits(0));
    for (branch, lines) in [("theirs", theirs), ("main", ours)] {
        sandbox.git(&format!("checkout -q {branch}")).exits(0);
        lines.iter().for_each(|line| _ = sandbox.run(line).exits(0));
        sandbox.git("commit -qam release").exits(0);
    }
    sandbox.git("merge theirs")
}

#[test]
fn releases_of_neighbouring_skills_merge_cleanly() {
    let releases = |name| {
        let promote = format!("promote {name}");
        [vec![promote.clone()], vec![format!("{promote} --canary 5")], vec![promote, format!("rollback {name}")]]
    };
    for ours in releases("refund") {
        for theirs in releases("track") {
            let sandbox = shop();
            draft(&sandbox, "refund@1.1.0 track@1.1.0");
            let [ours, theirs] = [&ours, &theirs].map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
            merge(&sandbox, &ours, &theirs).exits(0);
            sandbox.run("index").exits(0).prints("up to date");
        }
    }
}

#[test]
fn index_finishes_the_merge_of_two_new_neighbours() {
    for markers_committed in [false, true] {
        let sandbox = shop();
        sandbox.skill("sale", &topic("sale")).skill("stock", &topic("stock"));
        merge(&sandbox, &["promote sale"], &["promote stock"]).exits(1);
        if markers_committed {
            sandbox.git("commit -qam oops").exits(0);
        }
        let conflicted = sandbox.read("versions.json");
        sandbox.run("retire track").exits(2).complains("unfinished merge");
        assert_eq!(sandbox.read("versions.json"), conflicted);
        sandbox.run("index").exits(0).prints("merged");
        let registry = sandbox.read_json("registry.json");
        assert!(registry.as_object().unwrap().keys().eq(["refund", "sale", "stock", "track"]));
    }
}

#[test]
fn index_leaves_a_merge_of_one_skill_to_a_person() {
    let sandbox = shop();
    draft(&sandbox, "refund@1.1.0 refund@1.2.0");
    merge(&sandbox, &["promote refund@1.1.0"], &["promote refund@1.2.0"]).exits(1);
    sandbox.run("index").exits(2).complains("both sides changed `refund`");
    assert!(sandbox.read("versions.json").contains("<<<<<<<"));
}

/// What one skill's releases should add up to. Versions are minor numbers.
#[derive(Default)]
struct Model {
    /// The releases in force, oldest first, and whether each is a canary.
    in_force: Vec<(u8, bool)>,
    withdrawn: BTreeSet<u8>,
}

impl Model {
    fn live(&self, canary: bool) -> Option<u8> {
        self.in_force.iter().rfind(|release| release.1 == canary).map(|release| release.0)
    }

    fn promote(&mut self, minor: u8, canary: bool) -> i32 {
        match self.live(false) {
            Some(stable) if stable > minor => return 1,
            Some(stable) if stable == minor => return if canary { 2 } else { 0 },
            _ if canary && self.live(true) == Some(minor) => return 0,
            _ => {}
        }
        self.in_force.retain(|&(version, is_canary)| !is_canary || (!canary && version > minor));
        self.in_force.push((minor, canary));
        self.withdrawn.remove(&minor);
        0
    }

    fn roll_back(&mut self) -> i32 {
        if self.in_force.len() == 1 {
            return 2;
        }
        self.withdrawn.extend(self.in_force.pop().map(|release| release.0));
        0
    }
}

#[test]
fn random_releases_and_rollbacks_agree_with_a_simple_model() {
    let config = Config { cases: 12, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() };
    let verdict = TestRunner::new(config).run(&prop::collection::vec((0..3u8, 1..6u8), 14), |moves| {
        let sandbox = shop();
        draft(&sandbox, "refund@1.1 refund@1.2 refund@1.3 refund@1.4 refund@1.5");
        let mut model = Model { in_force: vec![(0, false)], ..Model::default() };
        for (kind, minor) in moves {
            let (line, code) = match kind {
                0 => (format!("promote refund@1.{minor}"), model.promote(minor, false)),
                1 => (format!("promote refund@1.{minor} --canary 10"), model.promote(minor, true)),
                _ => ("rollback refund".into(), model.roll_back()),
            };
            prop_assert_eq!(sandbox.run(&line).code, Some(code), "{}", line);
            let spell = |minor: u8| format!("1.{minor}.0");
            let entry = &sandbox.read_json("versions.json")["skills"]["refund"];
            let withdrawn =
                Some(model.withdrawn.iter().copied().map(spell).collect::<Vec<_>>()).filter(|it| !it.is_empty());
            let expected = json!([model.live(false).map(spell), model.live(true).map(spell), withdrawn]);
            prop_assert_eq!(json!([entry["stable"], entry["canary"]["version"], entry["withdrawn"]]), expected);
        }
        Ok(())
    });
    verdict.unwrap();
}

/// The fixture is frozen: it stands for what users have stored, so it is never regenerated.
#[test]
fn a_format_1_library_opens_whole_with_its_hashes() {
    let sandbox = Sandbox::new();
    sandbox.copy(&project("tests/fixtures/format-1"), "");
    sandbox.run("check").exits(0);
    sandbox.run("index").exits(0).prints("up to date");
    let before = sandbox.read_json("versions.json");
    sandbox.run("rollback notes").exits(0).prints("notes 1.1.0 → 1.0.0").prints("refund 1.1.0 → 1.0.0");
    assert_eq!(sandbox.read_json("versions.json")["skills"]["track"], before["skills"]["track"]);
    sandbox.edit("skills/definitions/notes/v1.0.0/references/style.md", "short", "long");
    sandbox.run("lint").exits(1).prints("edited-release");
}

#[test]
fn a_hash_is_of_the_content_in_canonical_form() {
    let sandbox = Sandbox::new();
    let path = "skills/definitions/a/v1.json";
    sandbox.write(path, r#"{"name": "a", "description": "退款", "params": {"n": 5.0}}"#).run("init").exits(0);
    // printf '{"description":"退款","name":"a","params":{"n":5}}' | sha256sum
    let expected = "sha256:aeee8ab2b243be827f8bc7a815131745d34310e2f9a267174540d241ef218ca3";
    assert_eq!(sandbox.read_json("versions.json")["skills"]["a"]["released"]["1.0.0"], expected);
    sandbox.write(path, "\u{feff}{\r\n\"params\": {\"n\": 5},\r\n\"description\": \"\\u9000款\", \"name\": \"a\"}");
    sandbox.run("lint").exits(0);
}
