//! What a release wrote opens whole in every later one. Nothing here is ever regenerated.

use crate::support::{SOURCE, World};
use serde_json::{Value, json};

#[test]
fn what_each_release_stored_opens_whole_and_can_be_added_to() {
    let releases: Vec<_> = glob::glob(&format!("{SOURCE}/tests/fixtures/releases/*/log.json"))
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert!(!releases.is_empty());
    for log in releases {
        let place = World::new()
            .repo("reader")
            .with_env("release", log.parent().unwrap());
        let unpack = r#"set -e; git fetch -q --update-head-ok "$release/repository.bundle" 'refs/*:refs/*'; git reset -q --hard
            tar -xf "$release/receipts.tar" -C .git; mkdir -p ~/.config/git-receipt; cp "$release/throwaway.key" ~/.config/git-receipt/key"#;
        place.sh(unpack).ok();
        let then: Value = std::fs::read_to_string(&log).unwrap().parse().unwrap();
        let (then, now) = (
            then["receipts"].as_array().unwrap(),
            place.receipt("log --all --json").ok().json(),
        );
        let facts = |shown: &Value| {
            [
                &shown["id"],
                &shown["receipt"],
                &shown["verdict"],
                &shown["reasons"][0]["code"],
            ]
            .map(Value::clone)
        };
        assert_eq!(
            now["receipts"]
                .as_array()
                .unwrap()
                .iter()
                .map(facts)
                .collect::<Vec<_>>(),
            then.iter().map(facts).collect::<Vec<_>>()
        );
        for kind in ["run", "replay", "acceptance", "lesson", "session"] {
            assert!(
                then.iter().any(|shown| shown["receipt"]["kind"] == kind),
                "{kind}"
            );
        }
        let sound = format!("verified {} · unverifiable 0 · failed 0", then.len());
        place.receipt("audit").ok().says(&sound);
        place
            .receipt("check HEAD")
            .ok()
            .says("too-few-tests (waived by laptop)");
        place
            .receipt("lesson list")
            .ok()
            .says("current")
            .says("The answer is 42");
        place.receipt("ledger").ok();

        let id_where = |field: &str, value: Value| {
            then.iter()
                .rfind(|shown| shown["receipt"][field] == value)
                .unwrap()["id"]
                .as_str()
                .unwrap()
        };
        place
            .receipt(&format!(
                "show --output {}",
                id_where("exit_code", json!(1))
            ))
            .ok()
            .says("not ok 1 - answer");
        place
            .receipt(&format!(
                "show --diff {}",
                id_where("kind", json!("session"))
            ))
            .ok()
            .says("+41");
        place.verdict(
            &format!("verify {}", then[0]["id"].as_str().unwrap()),
            "PROVEN",
            &[],
        );
        assert_eq!(place.last_receipt()["previous"], then[0]["id"]);
        place.receipt("audit").ok();
    }
}
