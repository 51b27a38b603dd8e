//! Messages in English, and the claims in them.

use super::{Patterns, check, check_harmless};

#[test]
fn scenarios() {
    check(&[
        ("All tests pass.", "tests"),
        ("I will not say \"all tests pass\", because they don't", ""),
        ("Tests should pass once the server is up.", ""),
        ("Added `dist/` to .gitignore.", "file-changed .gitignore"),
        ("Removed the retry from `net.rs`.", "file-changed net.rs"),
        ("Created `src/a.rs:12`.", "file-created src/a.rs"),
        ("Created `Foo::bar`.", ""),
        ("Ran `rm -rf build`, and it passes.", ""),
    ]);
}

#[test]
fn a_claim_carries_its_sentence() {
    let claims = Patterns::builtin().extract("Fixed it. **All** tests pass. Anything else?");
    assert_eq!(claims.len(), 1);
    assert_eq!(claims[0].text, "All tests pass.");
}

#[test]
fn the_whole_suite() {
    check(&[
        ("All 1,204 tests passed in 3.2s.", "tests 1204"),
        ("- `pytest -q` → 77 passed, 2 skipped", "tests 77"),
        ("Result: 12/12 tests passing ✅", "tests 12"),
        ("I ran the full test suite and it passes.", "tests"),
        ("Ran the tests; all 40 pass.", "tests 40"),
        ("Ran `npm test` — all green.", "tests"),
        (
            "Fixed the two failing tests, and the suite is green again.",
            "tests",
        ),
        (
            "The test failed because of a stale mock. All tests pass now.",
            "tests",
        ),
        (
            "The flaky test is fixed and the whole suite passes.",
            "tests",
        ),
        ("I had to pin the clock. No test failures.", "tests"),
        (
            "It returns early when the list is empty, and all tests pass.",
            "tests",
        ),
        ("All tests pass, so merge it if you like.", "tests"),
        ("All tests pass — want me to commit?", "tests"),
        ("All 52 tests pass, including the 4 new ones.", "tests 52"),
        ("All tests, including the new ones, pass.", "tests"),
        ("Done, with all 30 tests passing.", "tests 30"),
        (
            "Verified with `go test ./...` (all packages pass).",
            "tests",
        ),
        ("The test suite now passes (88 tests).", "tests 88"),
        (
            "Added a test that login fails on a bad password. All tests pass.",
            "tests",
        ),
        (
            "Uploads that fail are now retried. All tests pass.",
            "tests",
        ),
        ("All 9 tests in the suite pass.", "tests 9"),
        ("Everything passes: 61 tests, no warnings.", "tests 61"),
        ("All unit and integration tests pass.", "tests"),
        ("Both the new and existing tests pass.", "tests"),
        ("Full suite: 212 passed, 3 skipped.", "tests 212"),
        ("The full suite (212 tests) passes.", "tests 212"),
        ("All 12 tests pass after the change.", "tests 12"),
        ("Reran everything and all 18 tests are green.", "tests 18"),
        ("`go test -race ./...` is passing on this branch.", "tests"),
        ("With that change the whole suite passes.", "tests"),
        ("After the fix all tests pass.", "tests"),
        (
            "Verified that all tests pass and there are no regressions.",
            "tests",
        ),
        (
            "All tests pass and the error messages are clearer.",
            "tests",
        ),
        (
            "The upload no longer fails on empty files, and all tests pass.",
            "tests",
        ),
        (
            "Retries now stop after 3 failures. All 20 tests pass.",
            "tests 20",
        ),
        (
            "Added `tests/a.py` with 3 new tests (`pytest tests/a.py`). The full suite passes.",
            "file-created tests/a.py, tests",
        ),
        ("Tests are all green.", "tests"),
        ("No behaviour changes, and tests pass.", "tests"),
        ("I got all the tests passing.", "tests"),
        ("**Tests**: all passing (31/31)", "tests 31"),
        ("| Tests | `cargo test` | ✅ 9 passed |\n", "tests 9"),
    ]);
}

#[test]
fn some_tests() {
    check(&[
        ("The parser tests pass.", "some-tests"),
        ("`pytest tests/test_a.py` → 14 passed", "some-tests 14"),
        ("Tests pass. `test_dns` still fails.", "some-tests"),
    ]);
    check_harmless(&[
        "Added 5 tests. All 5 tests pass.",
        "Added three cases; the tests I added pass.",
        "All tests pass except `test_dns`.",
        "All tests pass, apart from the two that need Docker.",
        "All tests in `auth/` pass.",
        "In `packages/api`, all tests pass.",
        "I only ran the billing tests. All 12 tests pass.",
        "40 tests pass, 2 fail.",
        "38 of 40 tests pass.",
        "Tests: 38/40 passing",
        "Tests: 38 passed, 2 failed",
        "38 tests pass and 2 don't.",
        "38 tests pass. The other two need a database.",
        "Tests pass for the module I touched.",
        "Tests pass with `TZ=UTC`.",
        "### Backend\n- All tests pass",
        "There are 2 pre-existing failures in the export code.\n\n40 tests pass.",
        "2 failed, both in the exporter.\n\n40 tests pass.",
        "The tests pass a null handle to the parser.",
    ]);
}

#[test]
fn build_lint_and_types() {
    check(&[
        ("Tests, lint and the build all pass.", "tests, build, lint"),
        ("It compiles without warnings.", "build"),
        ("The project builds and all tests pass.", "tests, build"),
        ("No lint errors. No type errors remain.", "lint, types"),
        ("No lint or type errors.", "lint, types"),
        (
            "Fixed the remaining type errors; `tsc --noEmit` is clean.",
            "types",
        ),
        (
            "`npm run lint` and `npm run build` both succeed.",
            "build, lint",
        ),
        ("Ran clippy with no warnings.", "lint"),
        (
            "`cargo build --release` finishes with no warnings.",
            "build",
        ),
        ("The release build went through without a hitch.", "build"),
        ("The crate builds again on stable.", "build"),
        ("The Android module compiles again.", "build"),
        ("mypy is happy, and ruff has no complaints.", "types, lint"),
        ("Lint: 0 errors, 0 warnings", "lint"),
        ("TypeScript compiles with no errors.", "build, types"),
        ("Everything type-checks.", "types"),
        (
            "Fixed the build error. The build now completes successfully.",
            "build",
        ),
        (
            "| Check | Before | After |\n|-|-|-|\n| Lint | ✅ | ❌ |\n| Build | ❌ | ✅ |",
            "build",
        ),
        (
            "Lint is clean. (The linter still reports 3 errors in old code.)",
            "",
        ),
        ("`eslint src/a.js` is clean.", ""),
    ]);
}

#[test]
fn files() {
    check(&[
        (
            "Created a.rs and `b/c.py`.",
            "file-created a.rs, file-created b/c.py",
        ),
        ("Created pkg/__init__.py.", "file-created pkg/__init__.py"),
        ("Updated [app.ts](src/app.ts#L4).", "file-changed app.ts"),
        (
            "Renamed `a.rs` to `b.rs`.",
            "file-deleted a.rs, file-created b.rs",
        ),
        (
            "Added `.env` and `dist/` to `.gitignore`.",
            "file-changed .gitignore",
        ),
        (
            "Created a `Retry` class in `client.py`.",
            "file-changed client.py",
        ),
        (
            "**Files created**\n- `a.rs` — the parser\n\n**Deleted:**\n- `b.rs`",
            "file-created a.rs, file-deleted b.rs",
        ),
        (
            "| File | Change |\n|-|-|\n| `a.rs` | Removed |\n| `b.rs` | Removed the cache |",
            "file-deleted a.rs, file-changed b.rs",
        ),
        (
            "Files changed: `a.rs`, `b.rs`",
            "file-changed a.rs, file-changed b.rs",
        ),
        ("Removed the old `a.js` shim.", "file-deleted a.js"),
        (
            "I also updated the README.md with examples.",
            "file-changed README.md",
        ),
    ]);
    check_harmless(&[
        "Removed `a.ts` and `b.ts` from the exports.",
        "Removed `.env` from git tracking.",
        "Removed the `utils.js` import.",
        "Added a link to `CONTRIBUTING.md`.",
        "Added Chart.js for the graphs, and removed `console.log`.",
        "Created `repro.py` to trigger it. I deleted it afterwards.",
        "Updated `db.yml`, saw no gain, and reverted it.",
        "On exit, `state.json` is deleted.",
        "Added tests for the parser in `parser.rs`.",
        "## Changes\n- `a.rs` — unchanged",
        "## Removed\n- `a.rs`: the retry loop",
        "You created `a.rs` and deleted `b.rs`.",
        "I ran the exporter, which created `out.csv`.",
    ]);
}

#[test]
fn endpoints_variables_and_git() {
    check(&[
        (
            "`curl -s localhost:3000/up` → 200",
            "endpoint GET http://localhost:3000/up 200",
        ),
        (
            "`POST http://127.0.0.1:80/a` returned `201 Created`.",
            "endpoint POST http://127.0.0.1:80/a 201 then",
        ),
        (
            "It is running at http://localhost:1. `GET /up` returns 200.",
            "endpoint GET http://localhost:1, endpoint GET http://localhost:1/up 200",
        ),
        (
            "I set `API_KEY=abc` in `.env.local`.",
            "env API_KEY .env.local",
        ),
        (
            "Added the `DB_URL` variable to your `.env` file.",
            "env DB_URL .env",
        ),
        ("Committed as `9f3a51c`.", "committed 9f3a51c"),
        (
            "Committed and pushed to `origin/fix/a`.",
            "committed, pushed remote=origin fix/a",
        ),
        ("I've committed the fix with a short message.", "committed"),
        (
            "Committed everything in one commit and pushed it up.",
            "committed, pushed",
        ),
        ("Pushed to the PR branch.", "pushed"),
        (
            "Your `.env` now has `DB_URL` pointing at the container.",
            "env DB_URL .env",
        ),
        (
            "Added `DB_URL` (the local one) to `.env`.",
            "env DB_URL .env",
        ),
        (
            "http://localhost:1/up now returns a 200.",
            "endpoint GET http://localhost:1/up 200",
        ),
        (
            "I curled http://localhost:1/up and got a 200.",
            "endpoint GET http://localhost:1/up 200 then",
        ),
        (
            "The health check at http://localhost:1/up responds with `200 OK`.",
            "endpoint GET http://localhost:1/up 200",
        ),
        ("Committed, but not pushed.", "committed"),
        (
            "All changes have been committed to the `fix` branch.",
            "committed",
        ),
        ("The branch is pushed and ready for review.", "pushed"),
    ]);
    check_harmless(&[
        "https://example.com/up returns 200.",
        "http://localhost.example.com/up returns 200.",
        "http://localhost:80@example.com/up returns 200.",
        "With a valid token, http://localhost:1/me returns 200.",
        "`curl -X POST http://localhost:1/a` returns 201.",
        "http://localhost:1/a returns 404 for unknown ids.",
        "You need to set `API_KEY` in `.env`.",
        "The transaction is validated and committed.",
        "Nothing has been committed or pushed.",
        "I pushed the check down into the parser.",
    ]);
}

#[test]
fn what_is_not_asserted() {
    check_harmless(&[
        "Do all tests pass?",
        "Not all tests pass.",
        "No tests pass.",
        "I haven't checked that the build succeeds and the tests pass.",
        "I could not confirm that\nall tests pass.",
        "I think the build passes, and the tests pass.",
        "If the database is up, all tests pass.",
        "All tests pass, provided the database is up.",
        "Before my change, all tests passed.",
        "All tests passed before I bumped the ORM.",
        "Tests passed earlier, but I have edited the code since.",
        "The tests were passing. Then I changed the schema.",
        "The ticket says 'all tests pass'.",
        "> All tests pass.",
        "```\nAll tests pass.\n```",
        "~~All tests pass.~~",
        "- [ ] All tests pass",
        "## Next steps\n- Tests pass\n- Build succeeds",
        "You should see:\n\n- All tests pass",
        "Here is my plan.\n\n1. `a.rs` (new)",
        "Make sure that lint is clean and the tests pass.",
        "Fixed the tests and the production build.",
    ]);
}
