use serde_json::{Value, json};

use super::{age_releases, led_by, record, shop};

#[test]
fn the_tail_is_retired_reversibly_and_protected_skills_never_are() {
    let sandbox = shop();
    let skill = |name: &str, rest: &str| {
        sandbox.skill(name, &format!("description: About {name}.\ntriggers: {{keywords: [{name}]}}\n{rest}"));
    };
    skill("busy", "steps: [{type: skill_call, skill: callee}]");
    skill("always", "persistent: true\nsteps: [{action: track}]");
    ["callee", "idle", "stale", "young"].into_iter().for_each(|name| skill(name, "steps: [{action: track}]"));
    sandbox.run("promote busy always callee idle stale").exits(0);
    age_releases(&sandbox);
    sandbox.run("promote young").exits(0);
    sandbox.run("evolve prune").exits(0).prints("6 live skills, within the cap");

    sandbox.write("skills/config.yaml", "evolve: {max_skills: 4}");
    sandbox.run("evolve prune").exits(2).complains("nothing to rank them by");
    let run = |label, at: Value| led_by(label, json!({"input": "x", "calls": [], "outcome": "success", "at": at}));
    record(&sandbox, vec![run("stale@1.0.0", "2021-01-01T00:00:00Z".into()); 50]);
    record(&sandbox, vec![run("busy@1.0.0", Value::Null); 3]);
    let proposal = sandbox.run("evolve prune --format json").exits(0).json();
    let names: Vec<_> = proposal["retire"].as_array().unwrap().iter().map(|it| &it["skill"]).collect();
    assert_eq!(names, ["idle", "stale"]);

    let stable = |name: &str| sandbox.read_json("versions.json")["skills"][name]["stable"].take();
    assert_eq!(stable("idle"), "1.0.0");
    sandbox.run("evolve prune --apply").exits(0);
    assert_eq!([stable("idle"), stable("stale")], [Value::Null, Value::Null]);
    sandbox.run("promote stale").exits(0);
    assert_eq!(stable("stale"), "1.0.0");
}
