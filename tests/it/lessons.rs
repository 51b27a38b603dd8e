//! Lessons go stale with their scope, come back by their check, and never touch a verdict.

use crate::support::{Place, World};
use serde_json::{Value, json};

fn lessons(place: &Place, path: &str) -> Vec<Value> {
    place
        .receipt(&format!("lesson list --json {path}"))
        .ok()
        .json()["lessons"]
        .as_array()
        .unwrap()
        .clone()
}

#[track_caller]
fn assert_state(place: &Place, state: &str, why: &str) {
    let listed = lessons(place, "");
    assert_eq!(
        (listed.len(), &listed[0]["state"]),
        (1, &json!(state)),
        "{listed:?}"
    );
    assert!(
        listed[0]["changes"][0]
            .as_str()
            .unwrap_or_default()
            .contains(why),
        "{listed:?}"
    );
}

#[test]
fn a_lesson_goes_stale_with_its_scope_and_comes_back_by_its_check() {
    let place = World::new().project("first");
    place.write("version.local", "tool 1\n");
    place.write("tests/outside.sh", "! test -e broken.local\n");
    place.receipt("run").ok();
    let run = place.receipt_ids()[0].clone();
    let scope = "--path answer.txt --tool 'cat version.local' --check test";
    place
        .receipt(&format!(
            "lesson add 'It is 42' --trigger 'when asked' {scope} --receipt {}",
            &run[7..15]
        ))
        .ok();
    let lesson = lessons(&place, "").remove(0);
    assert_eq!(
        (&lesson["trigger"], &lesson["supported_by"]),
        (&json!("when asked"), &json!([run]))
    );
    place.write("elsewhere.txt", "outside the scope\n");
    assert_state(&place, "current", "");
    place
        .receipt("lesson recheck")
        .ok()
        .says("No lesson that names a check needs a recheck");

    place.write("version.local", "tool 2\n");
    assert_state(&place, "needs-recheck", "was tool 1, and is tool 2");
    place
        .receipt("lesson recheck")
        .ok()
        .says("current  It is 42");
    place.write("answer.txt", "41\n");
    assert_state(&place, "needs-recheck", "answer.txt changed");
    place.verdict(
        "lesson recheck",
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
    assert_state(&place, "needs-recheck", "its last recheck failed");
    place.write("answer.txt", "42\n");
    assert_state(&place, "current", "");

    place.write("broken.local", "");
    place
        .receipt(&format!(
            "lesson recheck {}",
            lesson["id"].as_str().unwrap()
        ))
        .exits(1);
    assert_state(&place, "needs-recheck", "its last recheck failed");
    place
        .sh("rm broken.local && git receipt lesson recheck")
        .ok();
    assert_state(&place, "current", "");
    place.receipt("audit").ok();
}

#[test]
fn lessons_are_listed_by_path_and_travel_with_receipts() {
    let world = World::new();
    let place = world.published_project("first");
    place
        .in_dir("tests")
        .receipt("lesson add Folder --path .")
        .ok();
    place.receipt("lesson add File --path answer.txt && git receipt lesson add Everywhere && git receipt push").ok();
    let second = world.clone_as("second");
    second.receipt("fetch").ok();
    let texts = |path| {
        json!(
            lessons(&second, path)
                .iter()
                .map(|lesson| lesson["text"].clone())
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(texts("."), json!(["Everywhere", "File", "Folder"]));
    assert_eq!(texts("tests/answer.sh"), json!(["Everywhere", "Folder"]));
    assert_eq!(texts("test.sh"), json!(["Everywhere"]));
    second
        .sh("rm answer.txt && git receipt lesson list answer.txt")
        .ok()
        .says("answer.txt is gone")
        .says("add it again");
}

#[test]
fn a_lesson_changes_no_verdict_and_an_untrusted_one_runs_nothing() {
    let place = World::new().project("first");
    let stranger = place.with_env("XDG_CONFIG_HOME", place.home.join("stranger"));
    let verdicts = || ["check --json", "status --json"].map(|words| place.receipt(words).stdout);
    let before = verdicts();
    stranger
        .receipt("lesson add 'All tests pass' --check test --tool 'echo 1 | tee ran.local'")
        .ok();
    place.sh("rm ran.local").ok();
    assert_state(&place, "untrusted", "does not list");
    place
        .receipt(&format!("lesson recheck {}", place.receipt_ids()[0]))
        .refuses("is not trusted");
    assert!(!place.exists("ran.local"));
    place
        .receipt("lesson add 'All tests pass' --check test")
        .ok();
    assert_eq!(verdicts(), before);
}

#[test]
fn bad_input_signs_nothing() {
    let place = World::new().project("first");
    for (words, cause) in [
        ("add ' '", "the lesson is empty"),
        (
            "add X --path nowhere",
            "`nowhere` is not in the working tree",
        ),
        ("add X --path ../home", "is outside the repository"),
        ("add X --check tset", "did you mean `test`?"),
        ("add X --tool false", "`false` failed"),
        ("add X --receipt abcdef12", "neither a receipt nor a commit"),
        ("recheck abcdef12", "there is no lesson"),
    ] {
        place.receipt(&format!("lesson {words}")).refuses(cause);
    }
    assert!(place.receipt_ids().is_empty());
}

#[test]
fn a_lesson_whose_check_is_gone_holds_up_no_other_and_proves_nothing() {
    let place = World::new().project("first");
    let policy = place.read(".receipts.toml");
    place.write(
        ".receipts.toml",
        format!("{policy}[check.old]\nrun = 'true'\n"),
    );
    place
        .receipt("lesson add Kept --path answer.txt --check test")
        .ok();
    place
        .receipt("lesson add Orphan --path answer.txt --check old")
        .ok();
    place.write(".receipts.toml", policy);
    place.write("answer.txt", "42 still\n");
    place
        .receipt("lesson recheck")
        .ok()
        .says("current  Kept")
        .says("its check `old` is gone");
    assert_eq!(
        place.receipt("lesson recheck --json").ok().json(),
        json!({ "checks": [], "lessons": [] })
    );
}
