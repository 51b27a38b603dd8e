//! The commands that `init` writes, run by the real tools with no network.

mod node;
mod other_toolchains;
mod per_package;
pub mod python;

use crate::support::{Place, World};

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
    init_with(place, "init", command);
}

#[track_caller]
fn init_with(place: &Place, words: &str, expected: &str) {
    place
        .receipt(words)
        .ok()
        .says(expected)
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

/// The same, with one test for each of `names`, also on a terminal, where wrappers print otherwise.
#[track_caller]
fn assert_all_run_until_broken(place: &Place, command: &str, names: &[&str]) {
    init(place, command);
    for script in ["git receipt run", "script -qec 'git receipt run' /dev/null"] {
        let mut ran = place.sh(script).ok();
        for name in names {
            ran = ran.says(name);
        }
        assert_eq!(
            place.last_receipt()["tests"]["passed"],
            names.len(),
            "{ran}"
        );
    }
    place.verdict("verify --local", "PROVEN", &[]);

    place.write(ANSWER, "41");
    place.verdict("run", "UNPROVEN", &["tests-failed", "exit-nonzero"]);
}
