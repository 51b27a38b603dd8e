//! Helpers for the tests of exports and imports.

use crate::support::{Place, World};
use serde_json::{Value, json};

pub const SIGN: &str = "import ../../out --sign --rev HEAD --policy origin/main";

/// A developer's project, a job with a throwaway key, and a signer whose key the policy lists.
pub fn pipeline(world: &World, keys: &str) -> [Place; 3] {
    let project = world.published_project("first");
    project.configure(keys);
    trust(&project, "ci", &world.person("signer"));
    project.git("push --no-verify");
    [project, world.clone_as("job"), world.clone_as("signer")]
}

pub fn with(receipt: &Value, changes: Value) -> Value {
    let mut receipt = receipt.clone();
    receipt
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    receipt
}

/// A run on edits of every sort, exported to `out` in the world.
pub fn exported_dirty_run(world: &World) -> Place {
    let project = world.published_project("first");
    project.write("answer.txt", "42  \r\n");
    project.write("-odd name\n.bin", [0, 159, 146, 150, 0]);
    project
        .sh("chmod +x test.sh && ln -s nowhere link && rm tests/always.sh")
        .ok();
    project.receipt("run").ok();
    project
        .receipt("export -o ../../out")
        .ok()
        .says("Exported 1 receipt to ../../out.");
    project
}

pub fn break_it(project: &Place) {
    project.write("answer.txt", "41\n");
    project.commit("Break");
}

/// Markup of every kind that an export is written in.
pub const HOSTILE: &str = "<script>alert(1)</script> <img src=x> ]]> &amp; \"q\" `a`` **b** [c](d) | @e \u{1b}[31m\u{202e}\u{ffff}";

/// A project whose commit title, claim, limitation, log and one test's name are all `HOSTILE`.
pub fn hostile_project(world: &World) -> Place {
    let project = world.project("first").with_env("HOSTILE", HOSTILE);
    project.write("name.txt", HOSTILE);
    project.write(
        "test.sh",
        r#"printf 'TAP version 13\n1..2\nok 1 - plain\nok 2 - %s\n' "$(cat name.txt)""#,
    );
    project.git(r#"add -A && git commit -q -m "$HOSTILE""#);
    project
        .receipt(r#"run --claim "$HOSTILE" --limit "$HOSTILE""#)
        .ok();
    project
}

/// Lists `place`'s key in the policy of `project`, and commits that.
pub fn trust(project: &Place, name: &str, place: &Place) {
    project
        .receipt(&format!("key trust {name} {}", place.key()))
        .ok();
    project.commit("Trust a key");
}

/// Stores a pass on HEAD as if `project`'s owner had made it on another machine, and gives its id.
pub fn pass_on_a_laptop(project: &Place) -> Value {
    let scratch = project.world.person("scratch");
    scratch
        .sh(&format!(
            "rm -rf .git ./* .[!.]*; git clone -q {} . && git receipt run",
            project.dir.display()
        ))
        .ok();
    let mut receipt = scratch.last_receipt();
    receipt["environment"]["host"] = "laptop".into();
    let line = project.sign_by_hand(receipt);
    project.plant(&project.head_tree(), &line);
    serde_json::from_str::<Value>(&line).unwrap()["id"].clone()
}

pub fn tell(place: &Place, mut event: Value) {
    event["agent"] = "bot".into();
    place
        .receipt_with_input("hook agent", event.to_string())
        .ok();
}

pub fn act(place: &Place, script: &str) {
    tell(place, json!({ "event": "start" }));
    place.sh(script).ok();
    tell(
        place,
        json!({ "event": "action", "type": "shell:exec", "target": "a script" }),
    );
}

/// A turn that runs `script` and stops with `message`. Gives the id of its receipt.
pub fn turn(place: &Place, script: &str, message: &str) -> String {
    act(place, script);
    tell(place, json!({ "event": "stop", "message": message }));
    place.receipt_ids().remove(0)
}
