use super::*;

#[test]
fn replays_are_compared_at_the_finest_shared_level() {
    let named = |names: &str| json!({ "tests": { "outcomes_digest": Digest::of(names) } });
    let built = |content: &str| json!({ "artifacts": { "app": Digest::of(content) } });
    let changed = |tree: &str| json!({ "definition": { "expect": ["change"] }, "observations": [{ "expect": "change", "held": true }], "workspace_after": tree });
    let (plain, unnamed) = (json!({}), failing(json!({ "tests": { "failing": [] } })));
    let cases = [
        (named("a"), named("a"), "match names "),
        (named("a"), named("b"), "diverged names replay-differs"),
        (named("a"), plain.clone(), "match counts "),
        (
            plain.clone(),
            json!({ "tests": { "skipped": 1 } }),
            "diverged counts replay-differs",
        ),
        (
            plain.clone(),
            json!({ "tests": null }),
            "match exit exit-only",
        ),
        (
            plain.clone(),
            failing(json!({})),
            "diverged counts replay-failed",
        ),
        (
            plain.clone(),
            failing(json!({ "tests": { "regressed": 0 } })),
            "diverged counts not-reproduced",
        ),
        (
            plain.clone(),
            failing(json!({ "absent": ["a"] })),
            "diverged counts not-reproduced",
        ),
        (
            json!({ "tests": { "passed": 1, "skipped": 1 } }),
            failing(json!({})),
            "diverged counts not-reproduced",
        ),
        (
            json!({ "tests": { "passed": 1 } }),
            failing(json!({})),
            "diverged counts not-reproduced",
        ),
        (
            json!({ "tests": { "passed": 1 } }),
            failing(json!({ "tests": { "regressed": 1 } })),
            "diverged counts replay-failed",
        ),
        (
            plain.clone(),
            unnamed.clone(),
            "diverged counts not-reproduced",
        ),
        (
            plain.clone(),
            json!({ "timed_out": true }),
            "unavailable counts timeout",
        ),
        (
            plain.clone(),
            json!({ "foreign_code": ["x"] }),
            "unavailable counts foreign-code",
        ),
        (
            failing(json!({})),
            failing(json!({})),
            "same-failure counts tests-failed exit-nonzero",
        ),
        (
            failing(json!({})),
            unnamed.clone(),
            "same-failure counts tests-failed exit-nonzero",
        ),
        (
            unnamed,
            failing(json!({})),
            "same-failure counts tests-failed exit-nonzero",
        ),
        (
            failing(json!({})),
            failing(json!({ "tests": { "failing": ["other"] } })),
            "diverged counts tests-failed exit-nonzero",
        ),
        (
            failing(json!({})),
            failing(json!({ "exit_code": 2 })),
            "diverged counts tests-failed exit-nonzero",
        ),
        (
            failing(json!({})),
            plain.clone(),
            "diverged counts replay-differs",
        ),
        (changed("a"), changed("a"), "match counts "),
        (changed("a"), changed("b"), "diverged counts replay-differs"),
        (
            json!({ "workspace_changed": true, "workspace_after": "a" }),
            plain.clone(),
            "diverged counts replay-differs",
        ),
        (
            plain.clone(),
            json!({ "workspace_changed": true, "workspace_after": "a" }),
            "diverged counts workspace-changed replay-differs",
        ),
        (
            plain.clone(),
            json!({ "touched": ["new"], "workspace_after": "a" }),
            "match counts ",
        ),
        (
            json!({ "touched": ["run-1.log"] }),
            json!({ "touched": ["run-2.log"], "workspace_after": "a" }),
            "match counts ",
        ),
        (built("a"), built("a"), "match counts "),
        (built("a"), built("b"), "diverged counts replay-differs"),
        (
            plain,
            json!({ "artifacts_digest": Digest::of("many") }),
            "diverged counts replay-differs",
        ),
    ];
    for (original, replay, expected) in cases {
        let rules = Rules {
            reproducible: true,
            ..Rules::default()
        };
        let found = super::super::compare(
            &receipt(original.clone()),
            &receipt(replay.clone()),
            &rules,
            now(),
        );
        assert_eq!(
            format!(
                "{} {} {}",
                found.outcome.name(),
                json!(found.level).as_str().unwrap(),
                codes(&found.judgement.reasons)
            ),
            expected,
            "{original} {replay}"
        );
    }
}

#[test]
fn a_difference_is_named() {
    let (original, rules) = (
        receipt(json!({ "artifacts": { "same": Digest::of("") } })),
        Rules {
            reproducible: true,
            ..Rules::default()
        },
    );
    let replay = receipt(
        json!({ "touched": ["edited.txt"], "workspace_changed": true, "workspace_after": "a", "artifacts": { "same": Digest::of(""), "app": Digest::of("") } }),
    );
    let detail = &super::super::compare(&original, &replay, &rules, now())
        .judgement
        .reasons[1]
        .detail;
    assert!(
        detail.ends_with("differently (edited.txt); artifacts differ (app)"),
        "{detail}"
    );
}
