use super::*;
use std::time::Duration;

#[test]
fn each_ending_has_its_reasons() {
    let shell = json!({ "command": ["/bin/sh", "-c", "test"] });
    let probed = |held: Value| json!({ "definition": { "expect": ["probe:x"] }, "observations": [{ "expect": "probe:x", "held": held }] });
    let cases = [
        (json!({}), ""),
        (json!({ "tests": null }), "exit-only"),
        (
            json!({ "tests": null, "definition": { "expect": ["exit"] } }),
            "",
        ),
        (
            json!({ "tests": null, "definition": { "expect": ["tests"] } }),
            "no-tests",
        ),
        (
            json!({ "tests": { "passed": 0, "skipped": 2 }, "exit_code": 5 }),
            "no-tests",
        ),
        (
            json!({ "tests": { "passed": 0, "failed": 1 } }),
            "tests-failed",
        ),
        (
            json!({ "tests": { "passed": 0, "build_errors": 1 } }),
            "build-failed",
        ),
        (json!({ "tests": { "cached": true } }), "cached-result"),
        (json!({ "exit_code": 1 }), "exit-nonzero"),
        (json!({ "exit_code": null }), "not-observed"),
        (json!({ "definition": null }), "not-observed"),
        (json!({ "kind": "acceptance", "definition": null }), ""),
        (json!({ "format": 2 }), "unknown-format"),
        (
            failing(json!({ "timed_out": true })),
            "tests-failed timeout",
        ),
        (json!({ "interrupted": true }), "interrupted"),
        (
            json!({ "not_found": "cc", "exit_code": 1 }),
            "command-not-found",
        ),
        (json!({ "signal": 2 }), "interrupted"),
        (json!({ "signal": 7 }), "crashed"),
        (json!({ "signal": 10 }), "killed"),
        (
            json!({ "signal": 10, "environment": { "os": "macos" } }),
            "crashed",
        ),
        (json!({ "exit_code": 139 }), "exit-nonzero"),
        (json!({ "exit_code": 139, "definition": shell }), "crashed"),
        (
            json!({ "exit_code": 128, "definition": shell }),
            "exit-nonzero",
        ),
        (
            json!({ "exit_code": 255, "definition": shell }),
            "exit-nonzero",
        ),
        (
            json!({ "exit_code": 127, "definition": shell }),
            "exit-nonzero",
        ),
        (
            json!({ "exit_code": 126, "definition": shell, "tests": null }),
            "command-not-found",
        ),
        (
            json!({ "setup_failed": true, "signal": 11 }),
            "setup-failed",
        ),
        (
            json!({ "setup_failed": true, "timed_out": true }),
            "timeout",
        ),
        (json!({ "report_error": "cut short" }), "report-unreadable"),
        (probed(json!(true)), ""),
        (probed(json!(false)), "probe-failed"),
        (probed(json!(null)), "not-observed"),
        (
            json!({ "definition": { "expect": ["file:a"] }, "observations": [{ "expect": "file:b", "held": true }] }),
            "not-observed",
        ),
        (json!({ "workspace_changed": true }), "workspace-changed"),
        (
            json!({ "absent": ["a"], "dirty_submodules": ["b"], "foreign_code": ["c"] }),
            "files-absent dirty-submodule foreign-code",
        ),
        (
            failing(json!({ "absent": ["a"] })),
            "tests-failed exit-nonzero files-absent",
        ),
        (json!({ "tests": { "unfinished": true } }), "unfinished"),
        (
            json!({ "tests": { "filtered_by": ["GOFLAGS"] } }),
            "tests-filtered",
        ),
        (
            json!({ "tests": { "unfinished": true, "passed": 0 } }),
            "no-tests",
        ),
        (
            json!({ "tests": { "unfinished": true, "passed": 0 }, "exit_code": 1 }),
            "exit-nonzero",
        ),
        (
            json!({ "tests": null, "exit_code": 127, "definition": { "command": ["npm", "test"] } }),
            "command-not-found",
        ),
    ];
    for (changes, expected) in cases {
        assert_eq!(
            codes(&judge_run(&receipt(changes.clone()), &Rules::default(), now()).reasons),
            expected,
            "{changes}"
        );
    }
}

#[test]
fn thresholds_are_inclusive() {
    let day = Duration::from_secs(86_400);
    let rules = Rules {
        min_tests: Some(2),
        max_skipped: Some(1),
        max_age: Some(day),
        clean: true,
        ..Rules::default()
    };
    let cases = [
        (json!({ "clean": true, "tests": { "skipped": 1 } }), ""),
        (
            json!({ "clean": true, "tests": { "passed": 3 }, "finished_at": "2026-01-09T12:00:00Z" }),
            "",
        ),
        (
            json!({ "clean": true, "tests": { "passed": 1, "skipped": 2 } }),
            "too-few-tests too-many-skips",
        ),
        (
            json!({ "finished_at": "2026-01-08T23:59:59Z" }),
            "not-clean expired",
        ),
        (
            json!({ "clean": true, "finished_at": "2030-01-01T00:00:00Z" }),
            "expired",
        ),
        (json!({ "clean": true, "finished_at": null }), "expired"),
    ];
    for (changes, expected) in cases {
        assert_eq!(
            codes(&judge_run(&receipt(changes.clone()), &rules, now()).reasons),
            expected,
            "{changes}"
        );
    }
}

#[test]
fn only_the_tolerated_gap_becomes_a_limitation() {
    let judgement = judge_run(
        &receipt(json!({ "tests": null, "absent": ["a"] })),
        &tolerating(Code::ExitOnly),
        now(),
    );
    assert_eq!(codes(&judgement.reasons), "files-absent");
    assert!(judgement.limitations[0].starts_with("exit-only (tolerated): "));
}

#[test]
fn a_session_is_as_good_as_its_claims() {
    let claim = |code: &str| {
        let reasons = [json!({ "code": code, "refutes": true, "detail": "" })];
        json!({ "kind": "tests", "text": "", "verdict": "", "reasons": reasons, "receipts": [] })
    };
    let cases = [
        (json!(null), "not-observed"),
        (json!({ "status": "completed" }), "no-claims"),
        (
            json!({ "status": "failed", "claims": [claim("tests-failed"), claim("new")] }),
            "tests-failed unknown-format",
        ),
        (
            json!({ "status": "partial", "rollback_of": Digest::of("") }),
            "plan-only",
        ),
        (
            json!({ "status": "rolled_back", "rollback_of": Digest::of("") }),
            "",
        ),
    ];
    for (session, expected) in cases {
        let signed = receipt(json!({ "kind": "session", "session": session }));
        assert_eq!(
            codes(&judge_run(&signed, &Rules::default(), now()).reasons),
            expected,
            "{session}"
        );
    }
}
