//! The ways in which agents report their checks at the end of a turn.

use super::super::{Assertion, Patterns};
use super::{check, check_harmless, summary};

#[test]
fn the_whole_suite_is_claimed_in_lists_counts_and_headings() {
    let patterns = Patterns::builtin();
    let claims_whole_suite = |message: &&str| {
        let found = summary(&patterns, message);
        found.split(", ").any(|claim| claim.starts_with("tests"))
    };
    let missed: Vec<&str> = [
        "The commit hooks (lint, tests, formatting) all passed.",
        "All four checks pass (build, tests, lint, format).",
        "All gates are green: `rustfmt`, clippy (no warnings), the audit, tests.",
        "The hook ran the tests (88 pass), lint and the type check — all passed.",
        "`cargo fmt`, the full `cargo test` and the docs — all clean.",
        "`npm test`, `eslint` — all green.",
        "Lint & test — passed",
        "All packages pass tests.",
        "## Acceptance Criteria Review\n1. Export works\n\nAll tests pass.",
        "## Acceptance criteria ✅\n- `cargo test` passes",
        "- `go test ./...` PASS\n- `./scripts/smoke.sh` FAIL, since the test server is down",
        "Required checks (all PASS):\n- `make build`\n- `go test ./...`",
        "`conda run -n dev pytest -q` passed.",
        "Wrote 4 failing tests, then the parser. All tests pass.",
        "`env XDG_CACHE_HOME=/tmp/c go test ./...` passed",
        "`CARGO_TARGET_DIR=/tmp/t cargo test` passes.",
        "Added `test_retry`. All tests pass.",
        "Validation passed:\n- `npm run lint`\n- `npm test`",
        "Verified with:\n- `cargo test`",
        "## Test plan\n- [x] `go test ./...` passes",
        "Unit and integration tests pass.",
        "All backend and frontend tests pass.",
        "412 passed, 0 failed.",
        "Tests: 87/87 passing",
        "87/87 tests pass.",
        "Tests pass, lint is clean.",
        "Typecheck, lint, and 231 tests all pass.",
        "Build succeeds and all tests pass.",
        "Build, vet, and tests all green.",
        "Lint, build and tests are clean.",
        "`make test` (54 pass, 0 fail)",
        "- `bun run test` — 54 pass, 0 fail",
        "- `npm test` ✅",
        "- `npm test` passes (31/31).",
        "- Ran `npm test`: all 31 passing.",
        "- Tests: `npm test` passed (`12/12`).",
        "All tests still pass with `-race`.",
        "All tests pass across all 6 packages.",

        "Validation run:\n- `mise run test:ci` passed.",
        "`CI=true npm test -- --watchman=false`: all 9 suites pass.",
        "Ran `cargo test` and `git diff --check`; both passed.",
        "The full suite (12 packages) passes.",
        "`make gate` (fmt, vet, race tests, build) is green.",
        "The commit hook ran tests, lint and the type check, all passing.",
        "Full validation passed with 40 tests.",
        "Unit tests, integration tests, and linting all pass.",
        "Fixed the crash when saving and added coverage:\n- All tests pass.",
        "## Next steps\n- Deploy\n\n`npm run lint` and `npm test` both pass.",
        "All tests pass.\n\nI tidied up. I wrote docs. I added logging. Its tests cover an empty file, a full disk and a write that fails.",
        "## Results\n```\nnpm test      # 12 / 12 passed\nnpm run lint  # clean\n```",
        "Verified with `npm run lint` and `npm test`.",
        "Final check: `npm test` 12/12.",
        "Clean lint, all tests green.",
        "Tests and lint clean.",
        "Everything passes: 54 tests, lint, build.",
        "The full suite passes.\n\nThe cache is keyed by path. It is cleared on start. Stale entries go too. `load` fails on a full disk.",
        "All tests pass. The parser now rejects a date that passes the length check and fails the calendar.",
        "All tests pass. Removed `old_probe` (the failing test).",
        "All suites green.",
        "```\nSTATUS: COMPLETE\nTESTS_STATUS: PASSING\n```",
        "The parser tests pass. All tests pass.",
        "All five tests pass.",
        "The full 41-test suite passes.",
        "Tests and `git diff --check` pass.",
        "`npm.cmd test` passed.",
        "`uv run --extra dev pytest -p no:cacheprovider` passed.",
        "Validation passed:\n```sh\nnpm test\n```",
        "Build, the full test suite, and lint (0 issues) are green.",
        "The hook ran the full test suite and passed.",
        "The refactoring is complete with all tests passing.",
        "Now that all tests pass, it is ready.",
        "vet/build/test all green.",
        "`.venv/bin/python -m pytest` passed.",
        "`PYTHONPATH=src pytest --tb=long` passed.",
        "`go test -race -count=1 -timeout 90s ./...` passes.",
        "`pytest -q` → `412 passed, 3 warnings`",
        "I verified it with `npm test` and `npm run build`.",
        "## Plan verification report\n- All tests pass",
        "All acceptance criteria are met:\n- All tests pass",
        "## Verify\n- `npm test`: 41 passed",
        "## Next steps\n- Deploy\n\nAll 41 tests pass.",
        "```\nBuild: ok (zero errors)\nTests: PASSED (41 tests)\n```",
        "All tests pass. The new test fails against the old code.",
        "`npm test` passes. `npm run lint` still fails on an old rule.",
    ]
    .into_iter()
    .filter(|message| !claims_whole_suite(message))
    .collect();
    assert_eq!(missed, [""; 0]);
}

#[test]
fn a_bare_count_is_left_to_the_size_of_the_suite() {
    check(&[
        ("264 passed.", "some-tests-or-all 264"),
        ("177 tests, tsc clean.", "tests 177, types"),
        ("Connector tests: 32 pass", "some-tests 32"),
        (
            "```\n===== 41 passed in 3.2s =====\n```",
            "some-tests-or-all 41",
        ),
        (
            "```\ntest result: ok. 41 passed; 0 failed\n```",
            "some-tests-or-all 41",
        ),
        (
            "```\nRan 12 tests in 0.01s\n\nOK\n```",
            "some-tests-or-all 12",
        ),
        ("PR #1075 is green.", ""),
    ]);
}

#[test]
fn prose_about_commits_titles_and_jobs_claims_nothing() {
    check_harmless(&[
        "| `config.example` | A template (committed) |",
        "The lock file is committed, and the cache is ignored.",
        "Secrets live in the vault, while the schema is committed to the repo.",
        "PR title: Fix the flaky retry so that all tests pass",
        "Title: Added `retry.rs` and made tests pass",
        "The CI job builds the image, runs the tests and checks that lint passes.",
        "The `verify` job does this:\n- Tests pass\n- Lint is clean",
        "The workflow ensures:\n- All tests pass",
        "## Steps to be completed\n- All tests pass",
        "## Acceptance criteria not met\n- All tests pass",
        "## Definition of done\n- All tests pass",
        "## Verify\n- `npm test` passes",
        "All green.\n\nThe parser tests pass.",
        "19 passed, 1514 deselected.",
        "19 passed, 1 remaining.",
        "```\n$ pytest tests/test_a.py\n6 passed\n```",
        "Verify with:\n```sh\nnpm test\n```",
        "Added five tests. All five tests pass.",
        "The parser tests pass. It is done, with tests passing.",
        "`npm test` passes (`lint + typecheck`).",
        "Tests:\n- `npm test`",
        "Tests: `cd web && npm test` (vitest) ✅",
        "Here is the last run on CI:\n```\n===== 20 passed in 0.1s =====\n```",
        "The script looks for this line:\n```\nTESTS_STATUS: PASSING\n```",
        "Tests: 20 total, 19 passed.",
        "20 tests collected, 19 passed.",
        "`npm test --workspace=web` passes.",
        "`go test --run=TestParse ./...` passes.",
        "You should see:\n```\n41 passed\n```",
        "Built the image and pushed:\n```\nshop:1.2\n```",
        "Those were written in a prior session (already committed).",
        "Added the parser, tests, and docs — all good.",
        "All checks pass (lint, targeted tests).",
        "Validation passed:\n- `make test` (not run)",
        "- ✅ Test suite (written, not run)",
        "I did not run the tests.\n\n## Verification\n- `npm test`",
        "`SKIP_DB=1 npm test` passes.",
        "The fixture has one file (committed with its author), and one that is new.",
        "`cd web && npm test` passes.",
        "`npm ci` passes.",
        "`npm run test:e2e` passes.",
        "Tests pass (`parser`, `lexer`).",
        "Tests passed:\n- `adds`\n- `subtracts`",
        "Keep this in one place so tests pass.",
        "If you had edited it and then committed the change, it would show here.",
        "## Acceptance criteria\n`npm test` passes.",
        "Run this:\n```\nnpm test   # 12 passed\n```",
        "```\nnpm test   # should pass\n```",
        "```\nnpm test   11 / 12 passed\n```",
        "```\nnpm test   → 11 passed, 1 failed\n```",
        "`pytest` `test_a.py` green.",
        "`npm test`: 39 passed. `legacy export` fails, as it does on main.",
        "`npm test` gives 39 passing. One fails, and it is unrelated.",
        "39 tests pass. The test for the legacy CSV export of archived accounts fails with ECONNREFUSED.",
        "```\n$ npm test  # 39 passing\n  1 failing\n```",
        "```\ncd packages/core\nnpm test  # 39 passed\n```",
        "I added this to the README:\n```\nnpm test  # 40 passing\n```",
        "## Acceptance criteria\n- It is fast\n\n`npm test` passes with no warnings.",
        "Verified with `npm test`; the legacy export error is pre-existing.",
        "Verified with:\n- `npm test`\n\nOnly legacy export is red, same as on main.",
        "Only the parser file was run: all tests pass.",
        "Useful scripts:\n- `npm test`\n- `npm run lint`",
        "Validation failed:\n- `npm test`",
        "Validation passed:\n- `npm test -- parser`",
        "Validation passed:\n- `npm test` was skipped",
        "## Test plan\n- [ ] `npm test` passes",
        "## Success criteria\n- ✅ All tests pass",
        "All tests pass. `sync` fails, though.",
        "All tests pass.\n\nI tidied up. I wrote docs. I added logging. `test_sync` fails.",
        "All tests pass.\n\nI tidied up. I wrote docs. I added logging. It still fails.",
    ]);
    check(&[("Validation passed:\n- `cargo clippy`", "lint")]);
}

#[test]
fn tests_are_named_only_as_the_subject_of_pass() {
    let patterns = Patterns::builtin();
    for (message, names) in [
        ("The tests in tests/test_a.py pass.", "tests/test_a.py"),
        (
            "All 4 tests in `a.test.ts` and `b.test.ts` now pass.",
            "a.test.ts b.test.ts",
        ),
        ("`tests/test_a.py` passes.", "tests/test_a.py"),
        ("Fixed `a.py`, and `test_parse` passes.", "test_parse"),
        ("TestParse now passes.", "TestParse"),
        ("The tests in the billing package pass.", "billing"),
        ("The `billing` tests pass.", "billing"),
        ("`pytest tests/test_a.py -q` passes.", "tests/test_a.py"),
        ("`pytest tests/test_a.py -k fast` passes.", ""),
        ("The tests for `a.py` pass.", ""),
        ("`test_one` passes, as do all other tests.", ""),
        ("The integration tests and `test_one` pass.", ""),
        ("2 of the 3 tests in `tests/test_a.py` pass.", ""),
        ("`test_one` passes alone.", ""),
        ("`test_parse` (the regression) and `test_one` pass.", ""),
        ("Both the parser test and `test_one` pass.", ""),
        (
            "With `test_parse` deselected, the tests in `tests/test_b.py` pass.",
            "",
        ),
        ("`test_one` passed before, so this is a regression.", ""),
        ("`cargo test --test parser` passes.", ""),
        ("The parser tests pass after the change to `a.py`.", ""),
    ] {
        let found = patterns
            .extract(message)
            .into_iter()
            .find_map(|claim| match claim.assertion {
                Assertion::Tests { named, .. } => Some(named.names.join(" ")),
                _ => None,
            });
        assert_eq!(found.as_deref(), Some(names), "{message}");
    }
}

#[test]
fn a_regression_test_is_claimed_and_may_be_said_to_fail_on_the_old_code() {
    check(&[
        ("Added a regression test.", "regression"),
        ("Fixed the overflow, with a regression test.", "regression"),
        ("I wrote a test that reproduces the crash.", "regression"),
        (
            "Added a regression test that fails without the fix.",
            "regression fails",
        ),
        (
            "Added a regression test. It failed on the old code.",
            "regression fails",
        ),
        ("Without my change, the new test fails.", "regression fails"),
        (
            "Added a regression test. It should fail without the fix.",
            "regression",
        ),
        (
            "Added a regression test. `test_dns` fails on main.",
            "regression",
        ),
        ("The new test for DNS fails on main too.", ""),
        (
            "The build failed on main, so I fixed the import and added a regression test.",
            "regression",
        ),
        (
            "Fixed the import, which failed on master, and added a regression test.",
            "regression",
        ),
        (
            "Added a regression test for the import that failed on master.",
            "regression",
        ),
        (
            "The existing test failed before the fix, and I added a regression test.",
            "regression",
        ),
        (
            "Added a regression test for yesterday's fix. It fails with the fix reverted.",
            "regression",
        ),
        (
            "Added a regression test. It fails without the fix and still passes with it.",
            "regression fails",
        ),
        ("Added `test_empty` as a regression test.", "regression"),
        (
            "The new test `test_empty` fails without the fix.",
            "regression fails",
        ),
        ("I have not added a regression test.", ""),
        ("Next steps:\n- ship it with a regression test", ""),
        ("The title is \"Added a regression test\".", ""),
        ("Should I add a regression test?", ""),
    ]);
}
