//! The gate and `check` try what sessions really get: profiles, pins, mixes of canaries, copies and fallbacks.

use std::collections::{BTreeMap, HashMap};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::Sandbox;

/// A version of `lookup` that sets these variables.
fn lookup(variables: &[&str]) -> String {
    let steps = variables.iter().map(|name| format!("{{type: tool_call, tool: get_tier, output_key: {name}}}"));
    format!("description: Finds a tier\ntriggers: [tier]\nsteps: [{}]", steps.collect::<Vec<_>>().join(", "))
}

/// A skill with this keyword that calls `lookup` and reads a variable of it.
fn caller(keyword: &str, variable: &str) -> String {
    let steps = format!("{{type: skill_call, skill: lookup}}, {{type: reply, message: '{{{{{variable}}}}}'}}");
    format!("description: About {keyword}\ntriggers: [{keyword}]\nsteps: [{steps}]")
}

fn scenario(name: &str) -> String {
    let mocks = "{get_tier: {returns: gold}}";
    format!("- {{id: {name}, input: {name}, mocks: {mocks}, expect: {{skill: {name}, outcome: completed}}}}\n")
}

/// `discount` reads the `x` that `lookup` sets.
fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("lookup", &lookup(&["x"])).skill("discount", &caller("discount", "x"));
    sandbox.write("skills/scenarios/all.yaml", scenario("discount")).run("init").exits(0);
    sandbox
}

fn profile(sandbox: &Sandbox, skills: &str) {
    sandbox.write("skills/config.yaml", format!("profiles: {{shop: {{skills: [{skills}]}}}}"));
}

#[test]
fn a_pinned_caller_holds_back_its_callee() {
    let sandbox = shop();
    profile(&sandbox, "discount@1.0.0");
    sandbox.skill("lookup@2.0.0", &lookup(&["y"])).skill("discount@2.0.0", &caller("discount", "y"));
    let named = "in profile shop with discount@1.0.0 (pinned), ";
    sandbox.run("promote lookup discount").exits(1).prints(named);
    sandbox.run("promote lookup discount --force --reason now").exits(0);
    sandbox.run("check").exits(1).prints(named);
}

#[test]
fn a_pinned_caller_keeps_its_callee_from_retiring() {
    let sandbox = shop();
    profile(&sandbox, "discount@1.0.0");
    sandbox.skill("discount@2.0.0", "description: d\ntriggers: [discount]\nsteps: [{type: reply, message: none}]");
    sandbox.run("promote discount").exits(0);
    sandbox.run("retire lookup").exits(1).prints("(pinned), discount@1.0.0 calls lookup");
    sandbox.run("retire lookup --force --reason now").exits(0);
    sandbox.run("check").exits(1).prints("(pinned), `lookup` is not released");
}

#[test]
fn a_pin_can_close_a_cycle_or_make_a_conflict() {
    let sandbox = shop();
    profile(&sandbox, "discount@1.0.0, coupon");
    sandbox.write("skills/scenarios/all.yaml", "[]");
    sandbox.skill("discount@2.0.0", "description: d\ntriggers: [rebate]").run("promote discount").exits(0);
    sandbox.skill("lookup@2.0.0", "description: Finds a tier\nsteps: [{type: skill_call, skill: discount}]");
    sandbox.run("promote lookup").exits(1).prints("(pinned), this call leads back to the skill itself");
    sandbox.skill("coupon", "description: Prints a coupon\ntriggers: [discount]\nsteps: [{action: print}]");
    sandbox.run("promote coupon").exits(1).prints("(pinned), `coupon` and `discount`").prints("[trigger-overlap]");
}

#[test]
fn a_profile_is_tried_with_its_own_rivals_and_scenarios() {
    let sandbox = shop();
    let open = "- {id: open, input: my tier, expect: {tools: [get_tier]}}\n";
    sandbox
        .write("skills/scenarios/more.yaml", open.to_string() + "- {id: tier, input: tier, expect: {skill: lookup}}");
    profile(&sandbox, "discount");
    let report = sandbox.run("check --format json").exits(0).json();
    assert_eq!(report["views"][1], serde_json::json!({"name": "profile shop", "passed": 1, "failed": 0, "skipped": 2}));
}

#[test]
fn a_hotfix_is_tried_with_one_canary_and_without_the_other() {
    let sandbox = shop();
    sandbox.skill("lookup@2.0.0", &lookup(&["x", "y"])).run("promote lookup").exits(0);
    sandbox.skill("discount@2.0.0", &caller("discount", "y")).run("promote discount --canary 50").exits(0);
    sandbox.skill("lookup@4.0.0", &lookup(&["y", "x"])).run("promote lookup --canary 50").exits(0);
    sandbox.skill("lookup@3.0.0", &lookup(&["x"]));
    sandbox.run("promote lookup@3").exits(1).prints("in stable with discount@2.0.0, ");
}

#[test]
fn an_edited_release_is_tried_as_it_was_released() {
    let sandbox = shop();
    sandbox.skill("lookup", &lookup(&["y"])).skill("discount@2.0.0", &caller("discount", "y"));
    sandbox.run("promote discount").exits(1).prints("lookup@1.0.0 is not as it was released, and there is no copy");
    sandbox.skill("lookup", &lookup(&["x"])).run("load tier").exits(0);
    sandbox.skill("lookup", &lookup(&["y"]));
    sandbox.run("promote discount").exits(1).prints("in stable with lookup@1.0.0 (its last good copy), ");
    sandbox.skill("discount@2.0.0", &caller("discount", "x")).run("promote discount").exits(0);
}

#[test]
fn a_callee_that_lacks_its_tool_is_tried_in_the_version_that_stands_in() {
    let sandbox = shop();
    sandbox.write("skills/tools.json", r#"[{"name": "get_tier", "version": "2.0"}]"#);
    sandbox.skill("lookup@2.0.0", &(lookup(&["x", "y"]) + "\nrequires: {tools: {get_tier: '>=2'}}"));
    sandbox.run("promote lookup").exits(0);
    sandbox.edit("skills/tools.json", "2.0", "1.0").skill("discount@2.0.0", &caller("discount", "y"));
    sandbox.run("promote discount").exits(1).prints("in stable with lookup@1.0.0 (in place of 2.0.0), ");
}

const WORDS: [&str; 12] =
    ["apple", "brick", "cloud", "drum", "eagle", "fjord", "glove", "honey", "igloo", "jazz", "kiwi", "lumber"];

/// A skill for each word, stable at 1.0.0 and with a canary of its own.
fn with_canaries(sandbox: &Sandbox, words: &[&str]) {
    let mut state = sandbox.read_json("versions.json");
    for word in words {
        for version in ["1.0.0", "2.0.0"] {
            sandbox.skill(&format!("{word}@{version}"), &format!("description: {word}\ntriggers: [{word}]"));
        }
        state["skills"][word] = serde_json::json!({"stable": "1.0.0", "canary": {"version": "2.0.0", "percent": 50}});
    }
    sandbox.write("versions.json", state.to_string()).run("index").exits(0);
}

fn calling(words: &[&str]) -> String {
    let steps: Vec<_> = words.iter().map(|word| format!("{{type: skill_call, skill: {word}}}")).collect();
    format!("description: Runs them all\ntriggers: [everything]\nsteps: [{}]", steps.join(", "))
}

#[test]
fn canaries_are_mixed_in_every_way_only_where_they_touch_and_up_to_a_limit() {
    let sandbox = shop();
    with_canaries(&sandbox, &WORDS);
    assert_eq!(sandbox.run("check --format json").exits(0).json()["views"].as_array().unwrap().len(), 11);

    let mix = "{apple: '2', brick: '1', cloud: '2', drum: '2'}";
    let rare = format!("- {{id: rare, input: everything, versions: {mix}, expect: {{skill: hub, tools: [none]}}}}");
    sandbox.write("skills/scenarios/rare.yaml", rare).skill("hub", &calling(&WORDS[..4]));
    sandbox.run("promote hub").exits(1).prints("in stable with apple@2.0.0, cloud@2.0.0, drum@2.0.0, call 1");

    sandbox.write("skills/scenarios/rare.yaml", "[]").skill("hub", &calling(&WORDS[..9]));
    sandbox.run("promote hub").exits(1).prints("pass the limit of 8");
    sandbox.run("promote hub --force --reason now").exits(0);
    sandbox.run("check").exits(1).complains("pass the limit of 8");
}

#[test]
fn hidden_drafts_share_a_view_unless_they_touch() {
    let sandbox = shop();
    for (word, version) in WORDS.iter().flat_map(|word| [(word, 1), (word, 2)]) {
        sandbox.skill(&format!("{word}@{version}"), &format!("description: {word}\ntriggers: [{word}]"));
    }
    assert_eq!(sandbox.run("check --format json").exits(0).json()["views"].as_array().unwrap().len(), 3);
    // The hidden drafts suit each other, and neither suits the other's latest version.
    sandbox.skill("lookup@2", &lookup(&["y"])).skill("discount@2", &caller("discount", "y"));
    sandbox.skill("lookup@3", &lookup(&["x"])).skill("discount@3", &caller("discount", "x"));
    sandbox.run("check").exits(1).prints("in latest with discount@2.0.0, ");
}

const CALLERS: [&str; 2] = ["discount", "upgrade"];

/// A library that is changed at random, and what each of its versions sets or reads.
struct Model {
    sandbox: Sandbox,
    random: TestRng,
    variables: HashMap<String, Vec<&'static str>>,
    pins: String,
    sessions: usize,
}

impl Model {
    fn new(seed: u8) -> Self {
        let sandbox = shop();
        sandbox.skill("upgrade", &caller("upgrade", "x")).write("skills/scenarios/more.yaml", scenario("upgrade"));
        sandbox.run("promote upgrade").exits(0);
        let pins = CALLERS.join(", ");
        profile(&sandbox, &pins);
        let variables = ["lookup", "discount", "upgrade"].map(|name| (format!("{name}@1.0.0"), vec!["x"])).into();
        Self { sandbox, random: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]), variables, pins, sessions: 0 }
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.random_range(0..items.len())].clone()
    }

    fn state(&self) -> Value {
        self.sandbox.read_json("versions.json")["skills"].take()
    }

    /// Whether the change passed its gate.
    fn change(&mut self) -> bool {
        let name = self.pick(&["lookup", "lookup", "discount", "upgrade"]);
        match self.random.random_range(0..10) {
            0 => self.passes(&format!("retire {name}")),
            1 if self.state()[name]["canary"].is_object() => self.passes(&format!("promote {name}")),
            2..=3 => self.pin(name),
            4..=5 => self.release(&["lookup", "discount", "upgrade"]),
            _ => self.release(&[name]),
        }
    }

    fn passes(&self, line: &str) -> bool {
        let run = self.sandbox.run(line);
        assert!(matches!(run.code, Some(0 | 1)), "{line}: {}", run.stderr);
        run.code == Some(0)
    }

    /// A pin is an edit of the settings, whose gate is `check`.
    fn pin(&mut self, name: &str) -> bool {
        let released: Vec<_> = self.state()[name]["released"].as_object().unwrap().keys().cloned().collect();
        let others: Vec<_> = CALLERS.into_iter().filter(|it| *it != name).collect();
        let pins = format!("{}, {name}@{}", others.join(", "), self.pick(&released));
        profile(&self.sandbox, &pins);
        let passed = self.passes("check");
        if passed {
            self.pins = pins;
        }
        profile(&self.sandbox, &self.pins);
        passed
    }

    fn release(&mut self, names: &[&str]) -> bool {
        let (is_canary, shared) = (self.random.random_bool(0.5), self.pick(&["x", "y"]));
        let labels: Vec<_> = names.iter().map(|name| self.draft(name, shared, is_canary)).collect();
        let passed =
            self.passes(&format!("promote {} {}", labels.join(" "), if is_canary { "--canary 50" } else { "" }));
        for label in labels.iter().filter(|_| !passed) {
            let file = format!("skills/definitions/{}.yaml", label.replace('@', "/v"));
            std::fs::remove_file(self.sandbox.path(&file)).unwrap();
            self.variables.remove(label);
        }
        passed
    }

    /// Canaries get high numbers, so that a stable release is a hotfix that leaves them running.
    fn draft(&mut self, name: &str, variable: &'static str, is_canary: bool) -> String {
        let stable =
            self.state()[name]["stable"].as_str().map_or(0, |it| it.split('.').next().unwrap().parse().unwrap());
        let mut labels = (stable + if is_canary { 50 } else { 1 }..).map(|major: u32| format!("{name}@{major}.0.0"));
        let label = labels.find(|label| !self.variables.contains_key(label)).unwrap();
        let variables = if name == "lookup" && self.random.random_bool(0.5) { vec!["x", "y"] } else { vec![variable] };
        self.sandbox.skill(&label, &if name == "lookup" { lookup(&variables) } else { caller(name, variable) });
        self.variables.insert(label.clone(), variables);
        label
    }

    /// A new session for each mix of the running canaries, by the formula that the docs give.
    fn sessions(&mut self) -> Vec<String> {
        let state = self.state();
        let keys: Vec<_> =
            state.as_object().unwrap().values().filter_map(|it| it["canary"]["release"].as_str()).collect();
        let is_in = |key: &str, id: &str| {
            u64::from_be_bytes(Sha256::digest(format!("{key}:{id}"))[..8].try_into().unwrap()) % 100 < 50
        };
        self.sessions += 100;
        let ids = (self.sessions..self.sessions + 100).map(|number| number.to_string());
        let by_mix: BTreeMap<Vec<_>, _> =
            ids.map(|id| (keys.iter().map(|key| is_in(key, &id)).collect(), id)).collect();
        by_mix.into_values().collect()
    }

    /// A caller's scenario passes exactly when the `lookup` that is loaded with it sets what it reads.
    fn assert_every_session_works(&mut self) {
        for session in self.sessions() {
            for profile in ["", "--profile shop"] {
                let line = format!("load 'discount upgrade' --session {session} {profile} --format json");
                let answer = self.sandbox.run(&line).json();
                let label =
                    |it: &Value| format!("{}@{}", it["skill"].as_str().unwrap(), it["version"].as_str().unwrap());
                let loaded = answer["skills"].as_array().unwrap().iter().map(label);
                let (lookups, callers): (Vec<_>, Vec<_>) = loaded.partition(|label| label.starts_with("lookup"));
                let state = self.state();
                assert!(callers.len() >= CALLERS.iter().filter(|name| state[**name]["stable"].is_string()).count());
                for caller in callers {
                    let works = lookups.iter().any(|it| self.variables[it].contains(&self.variables[&caller][0]));
                    assert!(works, "`{line}` gives {caller} with {lookups:?}");
                }
            }
        }
    }
}

#[test]
fn no_session_breaks_after_any_changes_that_passed_the_gate() {
    let history = |seed| {
        let mut model = Model::new(seed);
        let step = |_| {
            let passed = model.change();
            if passed {
                model.assert_every_session_works();
            }
            passed
        };
        (0..16).map(step).collect::<Vec<_>>()
    };
    let outcomes: Vec<_> = (0..5).flat_map(history).collect();
    let passed = outcomes.iter().filter(|passed| **passed).count();
    assert!((20..70).contains(&passed), "{passed} of 80 changes passed, so little was tried");
}
