//! The commands that `init` writes, run by the real tools with no network.

mod node;
mod other_toolchains;
mod python;

use crate::support::{Place, World};
use serde_json::Value;

/// Every test of a project here passes while this file holds 42.
const ANSWER: &str = "answer.txt";

fn project(files: &[(&str, &str)]) -> Place {
    let place = World::new().repo("first");
    place.write(ANSWER, "42");
    for (path, content) in files {
        place.write(path, content);
    }
    place
}

#[track_caller]
fn init(place: &Place, command: &str) {
    place
        .receipt("init")
        .ok()
        .says(command)
        .never_says("not on PATH")
        .never_says("not ignored");
    place.commit("Set up");
}

/// From `init` to a matching replay with no edit, and refuted once the answer is wrong.
#[track_caller]
fn assert_proven_until_broken(place: &Place, command: &str, passed: u64) {
    init(place, command);
    place.verdict("run", "PROVEN", &[]);
    assert_eq!(place.last_receipt()["tests"]["passed"], passed);
    place.verdict("verify --local", "PROVEN", &[]);

    place.write(ANSWER, "41");
    place.receipt("run").exits(1).says("UNPROVEN");
    assert_ne!(place.last_receipt()["tests"]["failed"], 0);
}

/// The same by the command's own exit code and output, whatever is made of its report. Each of
/// `names` must be shown: in the workspace, on a terminal, in a fresh checkout and in a failure.
#[track_caller]
fn assert_all_run_until_broken(place: &Place, command: &str, names: &[&str]) {
    init(place, command);
    let run = |script: &str| -> Value {
        let ran = place.sh(script);
        for name in names {
            assert!(
                ran.stdout.contains(name) || ran.stderr.contains(name),
                "no {name}{ran}"
            );
        }
        let receipt = place.last_receipt();
        assert_eq!(
            receipt["workspace_before"], receipt["workspace_after"],
            "{ran}"
        );
        receipt["exit_code"].clone()
    };
    assert_eq!(run("git receipt run"), 0);
    assert_eq!(run("script -qec 'git receipt run' /dev/null"), 0);
    assert_eq!(run("git receipt run --clean"), 0);

    place.write(ANSWER, "41");
    assert!(run("git receipt run").as_i64().unwrap() > 0);
}
