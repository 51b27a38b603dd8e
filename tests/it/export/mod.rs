//! Exports, imports, the CI recipes, completions and manual pages.

mod ci;
mod countersign;
mod folder;
mod formats;
mod html;
mod schemas;
mod sessions;
mod shells;

use crate::support::{Place, World};
use serde_json::Value;

/// Markup of every kind that an export is written in.
const HOSTILE: &str =
    "<script>alert(1)</script> <img src=x> ]]> &amp; \"q\" `a`` **b** [c](d) | @e \u{1b}[31m\u{202e}\u{ffff}";

/// A project whose commit title, claim, limitation, log and one test's name are all `HOSTILE`.
fn hostile_project(world: &World) -> Place {
    let project = world.project("first").with_env("HOSTILE", HOSTILE);
    project.write("name.txt", HOSTILE);
    project.write("test.sh", r#"printf 'TAP version 13\n1..2\nok 1 - plain\nok 2 - %s\n' "$(cat name.txt)""#);
    project.git(r#"add -A && git commit -q -m "$HOSTILE""#);
    project.receipt(r#"run --claim "$HOSTILE" --limit "$HOSTILE""#).ok();
    project
}

/// Lists `place`'s key in the policy of `project`, and commits that.
fn trust(project: &Place, name: &str, place: &Place) {
    project.receipt(&format!("key trust {name} {}", place.key())).ok();
    project.commit("Trust a key");
}

/// Stores a pass on HEAD as if `project`'s owner had made it on another machine, and gives its id.
fn pass_on_a_laptop(project: &Place) -> Value {
    let scratch = project.world.person("scratch");
    scratch.sh(&format!("rm -rf .git ./* .[!.]*; git clone -q {} . && git receipt run", project.dir.display())).ok();
    let mut receipt = scratch.last_receipt();
    receipt["environment"]["host"] = "laptop".into();
    let line = project.sign_by_hand(receipt);
    project.plant(&project.head_tree(), &line);
    serde_json::from_str::<Value>(&line).unwrap()["id"].clone()
}
