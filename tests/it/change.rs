//! `verify --against`, on a project whose tests are shell scripts.

use crate::support::helpers::agent::{
    allowed, assert_has, blocked, commit_long_ago, count_runs, set_rules,
};
use crate::support::helpers::session::Bot;
use crate::support::{Place, World};
use serde_json::json;

const AGAINST: &str = "verify --against main";
const FIX: &str = "42\nfixed\n";
const TEST_OF_FIX: &str = "grep -q fixed answer.txt\n";

fn on_branch(prepare: impl FnOnce(&Place)) -> Place {
    let place = World::new().project("first");
    prepare(&place);
    place.write("README.md", "Answers\n");
    commit_long_ago(&place);
    place.git("switch -qc topic");
    place
}

fn with_tested_fix() -> Place {
    let place = on_branch(|_| ());
    place.write("answer.txt", FIX);
    place.write("tests/fixed.sh", TEST_OF_FIX);
    place
}

#[test]
fn a_tested_fix_takes_two_runs_and_then_none() {
    let place = on_branch(|place| drop(count_runs(place)));
    let runs = || place.read(place.home.join("runs")).len();
    place.write("answer.txt", FIX);
    place.write("tests/fixed.sh", TEST_OF_FIX);
    place.receipt("run").ok();

    place
        .receipt(AGAINST)
        .ok()
        .says("1 test fails without this change: tests/fixed.sh")
        .says("all 2 earlier tests still pass");
    assert_eq!(runs(), 3);
    place.commit("Fix");
    let report = place.verdict("verify HEAD --against main", "PROVEN", &[]);
    assert_eq!(
        report["checks"][0]["fail_without"],
        json!(["tests/fixed.sh"])
    );
    assert_eq!(report["base"], place.git("rev-parse main"));
    assert_eq!(runs(), 3);
    place.receipt("audit").ok();
}

#[test]
fn an_experiment_is_no_run_of_its_files() {
    let place = with_tested_fix();
    place.verdict(AGAINST, "PROVEN", &[]);
    place.verdict("check", "UNPROVEN", &["no-receipt"]);
    // These are the files of the experiment that failed, and then those of the one that passed.
    place.git("checkout -q answer.txt");
    place.verdict("check", "UNPROVEN", &["no-receipt"]);
    place.sh("rm tests/fixed.sh").ok();
    place.write("answer.txt", FIX);
    place.verdict("check", "UNPROVEN", &["no-receipt"]);
    place.receipt("log").ok().never_says("experiment");
    place
        .receipt("log --all")
        .ok()
        .says("UNAVAILABLE  experiment");
}

#[test]
fn an_untested_change_and_a_hidden_failure_are_gaps_that_leave_the_check_alone() {
    let place = on_branch(|_| ());
    place.write("answer.txt", FIX);
    place.verdict(AGAINST, "PARTIAL", &["change-untested"]);

    place.write("answer.txt", "41\n");
    place
        .receipt(AGAINST)
        .says("tests/answer.sh passed on the base and fails now");
    for (edit, told) in [
        (
            "echo true > tests/answer.sh",
            "tests/answer.sh was edited: `grep -q 42 answer.txt` became `true`",
        ),
        ("rm tests/answer.sh", "tests/answer.sh was deleted"),
    ] {
        place.sh(edit).ok();
        let report = place.verdict(AGAINST, "PARTIAL", &["change-untested", "old-tests-fail"]);
        assert_eq!(
            report["checks"][0]["earlier_failed"],
            json!([{ "name": "tests/answer.sh", "hidden_by": told }])
        );
        place.verdict("run", "PROVEN", &[]);
    }
}

#[test]
fn a_test_that_failed_before_is_in_quarantine_was_renamed_or_fails_by_chance_is_not_held_against_it()
 {
    let every_other_time = "echo >> ~/turns; [ $(($(wc -l < ~/turns) % 2)) = 0 ]\n";
    for (test, keys, edit, remark) in [
        (
            "false\n",
            "",
            "rm tests/odd.sh",
            "failed on the base and still does",
        ),
        (
            "! grep -q fixed answer.txt\n",
            "quarantine = ['tests/odd*']",
            "true",
            "failed in quarantine",
        ),
        (
            "true\n",
            "",
            "mv tests/odd.sh tests/even.sh",
            "all 3 earlier tests",
        ),
        (
            every_other_time,
            "",
            "rm tests/odd.sh",
            "failed only sometimes",
        ),
    ] {
        let place = on_branch(|place| {
            place.write("tests/odd.sh", test);
            place.configure(keys);
        });
        place.write("answer.txt", FIX);
        place.write("tests/fixed.sh", TEST_OF_FIX);
        place.sh(edit).ok();
        place.receipt(AGAINST).ok().says(remark);
    }
}

#[test]
fn a_failure_by_chance_or_for_want_of_the_workspace_does_not_count_as_noticing() {
    let first_time_only = "grep -q fixed answer.txt || [ -e ~/seen ] || ! touch ~/seen\n";
    let place = on_branch(|place| place.write("tests/odd.sh", first_time_only));
    place.write("answer.txt", FIX);
    place
        .receipt(AGAINST)
        .fails()
        .says("change-untested")
        .says("failed only sometimes");

    for test in ["[ -e data.local ]\n", "[ -n \"$DATABASE\" ]\n"] {
        let place = on_branch(|_| ()).with_env("DATABASE", "here");
        place.write("answer.txt", FIX);
        place.write("data.local", "");
        place.write("tests/data.sh", test);
        place.receipt("run").ok();
        place
            .receipt(AGAINST)
            .fails()
            .says("change-untested")
            .says("not known to pass with it: tests/data.sh");
    }
}

#[test]
fn a_change_of_only_docs_or_tests_is_said_to_be_that() {
    let place = on_branch(|place| place.write("tests/red.sh", "false\n"));
    place
        .receipt(AGAINST)
        .ok()
        .says("nothing that it depends on changed");
    place.write("README.md", "More\n");
    place
        .receipt(AGAINST)
        .ok()
        .says("only docs changed: README.md");
    place.git("checkout -q README.md");
    place.write("tests/more.sh", "true\n");
    place
        .receipt(AGAINST)
        .ok()
        .says("only tests changed: tests/more.sh");
    place.receipt("log --all").never_says("experiment");

    place.sh("rm tests/red.sh").ok();
    place
        .receipt(AGAINST)
        .ok()
        .says("only tests changed")
        .says("tests/red.sh failed on the base and still does");
}

#[test]
fn a_file_that_the_program_reads_is_not_taken_for_a_test_or_a_doc() {
    for (path, told) in [
        ("internal/snapshots/s.go", "old-tests-fail"),
        ("src/spec/parse.js", "old-tests-fail"),
        ("shop/templates/mail.md", "change-untested"),
        (
            "shop/mail.md",
            "tests/reads.sh passed on the base and fails",
        ),
    ] {
        let place = on_branch(|place| {
            place.write(path, "good\n");
            place.write("tests/reads.sh", format!("grep -q good {path}\n"));
        });
        place.write(path, "bad\n");
        place.sh("rm tests/reads.sh").ok();
        place.receipt(AGAINST).fails().says(told);
    }
}

#[test]
fn a_test_that_fails_now_and_an_edit_of_the_policy_are_limitations() {
    let place = with_tested_fix();
    place.write("tests/red.sh", "false\n");
    place.configure("timeout = '9m'");
    place
        .receipt(AGAINST)
        .says("failing with the change: tests/red.sh")
        .says("the change edits .receipts.toml");
}

#[test]
fn a_new_dependency_is_not_taken_for_a_test_that_notices() {
    let place = on_branch(|place| place.write("requirements.txt", "one\n"));
    place.write("answer.txt", FIX);
    place.write("requirements.txt", "one\ntwo\n");
    place.write("tests/uses_two.sh", "grep -q two requirements.txt\n");
    place.verdict(AGAINST, "PARTIAL", &["change-untested"]);
    place.write("tests/fixed.sh", TEST_OF_FIX);
    place
        .receipt(AGAINST)
        .ok()
        .says("1 test fails without this change: tests/fixed.sh");
}

#[test]
fn a_setting_that_leaves_an_earlier_test_out_is_a_gap() {
    let place = on_branch(|place| {
        place.write("settings.ini", "");
        place.write(
            "test.sh",
            format!(". ./settings.ini\n{}", place.read("test.sh")),
        );
    });
    place.write("answer.txt", "41\n");
    place.write("settings.ini", "rm tests/answer.sh # skip\n");
    place
        .receipt(AGAINST)
        .fails()
        .says("old-tests-fail: 1 earlier test ran on the base, and no longer: tests/answer.sh")
        .says("settings.ini");
}

#[test]
fn test_files_and_inputs_say_what_counts() {
    let place = on_branch(|place| {
        place.sh("mv tests proofs && sed -i s/tests/proofs/ test.sh && mv test.sh prove.sh && sed -i s/test.sh/prove.sh/ .receipts.toml").ok();
        place.configure("inputs = ['/proofs', '/prove.sh', '/answer.txt']");
    });
    place.write("other.txt", "");
    place
        .receipt(AGAINST)
        .ok()
        .says("nothing that it depends on changed");
    place.write("answer.txt", FIX);
    place.write("proofs/fixed.sh", TEST_OF_FIX);
    place
        .receipt(AGAINST)
        .exits(4)
        .says("list them as `test_files`");

    place.configure("test_files = ['/proofs']");
    place
        .receipt(AGAINST)
        .ok()
        .says("1 test fails without this change: proofs/fixed.sh");
    place.write("other.txt", "More");
    let before = place.receipt_ids().len();
    place.receipt(AGAINST).ok();
    assert_eq!(place.receipt_ids().len(), before + 1);

    place.write(
        ".receipts.toml",
        place
            .read(".receipts.toml")
            .replace("test_files = ['/proofs']", "test_files = []"),
    );
    place.receipt(AGAINST).refuses("`test_files` names no file");
}

#[test]
fn one_check_that_notices_is_enough() {
    let place = with_tested_fix();
    let other = "\n[check.other]\nrun = 'echo 1..1; echo ok 1 - other'\nexpect = ['tests']\n";
    place.write(".receipts.toml", place.read(".receipts.toml") + other);
    place.verdict(AGAINST, "PROVEN", &[]);
    place.verdict(
        &format!("{AGAINST} --check other"),
        "PARTIAL",
        &["change-untested"],
    );
}

#[test]
fn a_base_that_is_unknown_unrelated_not_fetched_or_broken_is_named_as_the_cause() {
    let place = with_tested_fix();
    place.commit("Fix");
    place.receipt("verify --against mian").refuses("mian");
    let unrelated = place.git("commit-tree -m Other HEAD^{tree}");
    place
        .receipt(&format!("verify --against {unrelated}"))
        .refuses("no common ancestor");

    place.git(&format!(
        "clone -q --depth 1 --no-single-branch file://{} ../shallow",
        place.dir.display()
    ));
    let shallow = place.in_dir("../shallow");
    for base in ["origin/main", "HEAD~1"] {
        shallow
            .receipt(&format!("verify --against {base}"))
            .refuses("git fetch --unshallow");
    }

    let place = on_branch(|place| {
        let build = "grep -q fixed answer.txt || { echo 'a.c:1: error: expected ;'; exit 1; }\n";
        place.write("test.sh", format!("{build}{}", place.read("test.sh")));
    });
    place.write("answer.txt", FIX);
    place.write("tests/fixed.sh", TEST_OF_FIX);
    place
        .receipt(AGAINST)
        .exits(4)
        .says("the base does not build")
        .says("on the new code")
        .never_says("still pass");
}

#[test]
fn show_status_and_the_reports_have_the_result_of_a_trusted_key() {
    let place = with_tested_fix();
    place.sh("mv tests/fixed.sh 'tests/<b>.sh'").ok();
    place.commit("Fix");
    place.receipt("run").ok();
    assert!(
        place
            .receipt("status --json")
            .json()
            .get("change")
            .is_none()
    );
    place.receipt(AGAINST).ok();

    for command in ["show", "show HEAD", "status", "export --format markdown"] {
        place
            .receipt(command)
            .ok()
            .says("1 test fails without this change: tests/<b>.sh");
    }
    place.receipt("show").says("sh test.sh");
    place
        .receipt("export --format html")
        .ok()
        .says("without this change: tests/&lt;b&gt;.sh");
    assert_eq!(
        place.receipt("status --json").json()["change"]["verdict"],
        "PROVEN"
    );
    place.receipt("export -o ~/folder").ok();

    let stranger = place.with_env("XDG_CONFIG_HOME", place.home.join("other"));
    stranger
        .sh("sed -i '/signer/,$d' .receipts.toml && git commit -qam Nobody")
        .ok();
    place.receipt(AGAINST).ok();
    stranger
        .receipt("status")
        .ok()
        .never_says("without this change");
}

#[test]
fn the_gate_blocks_a_regression_test_only_if_it_is_said_to_fail_and_does_not() {
    const FAILS: &str = "Added a regression test that fails without the fix.";
    let place = with_tested_fix();
    assert_has(
        &allowed(&place, FAILS),
        &["PROVEN", "regression", "1 test fails without this change"],
    );

    place.write("tests/fixed.sh", "true\n");
    assert_has(
        &allowed(&place, "Added a regression test."),
        &["PARTIAL", "change-untested"],
    );
    assert_has(&blocked(&place, FAILS), &["passes-without-change"]);

    for qualified in [
        "The bug was already fixed on main. I added a regression test; it fails with the fix reverted.",
        "Added a regression test. It fails with the old implementation from v1.2.",
        "Added a regression test, which fails without the fix on Windows.",
        "Added a regression test. On Python 3.8 it fails without the fix.",
        "Added a regression test. It fails without the fix about one run in fifty.",
    ] {
        allowed(&place, qualified);
    }

    // The fix is in the base already, so nothing is known of the old code.
    place.git("checkout -q answer.txt");
    assert_has(&allowed(&place, FAILS), &["base-unknown"]);
    place.write("notes.sh", "# The answer is tested now.\n");
    assert_has(&allowed(&place, FAILS), &["change-untested"]);
}

#[test]
fn a_regression_claim_is_not_proved_by_an_old_test_nor_refuted_where_the_fix_is_in_a_manifest() {
    const FAILS: &str = "Added a regression test that fails without the fix.";
    let place = on_branch(|place| place.write("tests/fixed.sh", TEST_OF_FIX));
    place.write("answer.txt", FIX);
    assert_has(
        &allowed(&place, FAILS),
        &["PARTIAL", "no test was added or edited"],
    );

    let place = on_branch(|place| place.write("app/testutils.sh", "false\n"));
    place.write("app/testutils.sh", "true\n");
    place.write("tests/helper.sh", "sh app/testutils.sh\n");
    place.write("answer.txt", FIX);
    assert_has(&allowed(&place, FAILS), &["PARTIAL"]);

    let place = on_branch(|place| place.write("package.json", "{}"));
    place.write("package.json", r#"{"exports": "./a.js"}"#);
    place.write("tests/exports.sh", "grep -q exports package.json\n");
    place.write("answer.txt", FIX);
    assert_has(&allowed(&place, FAILS), &["PARTIAL"]);
    place
        .receipt(AGAINST)
        .says("no test notices the change to answer.txt:")
        .says("was given the new package.json");
}

#[test]
fn a_program_among_the_docs_is_code_and_a_fixture_that_a_test_names_is_not() {
    let place = on_branch(|_| ());
    place.write("docs/generate.py", "print(1)\n");
    place.verdict(AGAINST, "PARTIAL", &["change-untested"]);

    let place = on_branch(|_| ());
    place.write("app/fixtures/a.json", "{}");
    place.write("tests/data.sh", "[ -e app/fixtures/a.json ]\n");
    place.receipt(AGAINST).ok().says("only tests changed");
    place.write("answer.txt", FIX);
    place.verdict(AGAINST, "PARTIAL", &["change-untested"]);
}

#[test]
fn a_bug_that_came_and_went_within_the_turn_spares_the_agent() {
    const FAILS: &str = "Added a regression test that fails without the fix.";
    for (draft, is_blocked) in [("42\nbug\n", false), ("42\ndraft\n", true)] {
        let place = on_branch(|_| ());
        let bot = Bot::start(&place, "one");
        bot.write("answer.txt", draft);
        bot.write("tests/no_bug.sh", "! grep -q bug answer.txt\n");
        bot.shell("sh test.sh | tail -1");
        bot.write("answer.txt", FIX);
        let reply = bot.send(json!({ "event": "stop", "message": FAILS }));
        assert_eq!(
            reply.stdout.contains("passes-without-change"),
            is_blocked,
            "{reply}"
        );
        assert_eq!(
            reply.stdout.contains("come and gone"),
            !is_blocked,
            "{reply}"
        );
    }
}

/// A test that fails unless this is a run with one of these numbers.
fn passes_at(runs: &str) -> String {
    format!("echo >> ~/turns; echo ' {runs} ' | grep -q \" $(wc -l < ~/turns) \"\n")
}

#[test]
fn an_earlier_test_must_fail_many_times_and_pass_several() {
    // Runs 2, 9 and 10 are on the base, and the others on the new code.
    for (passing_runs, is_held_against_it) in [
        ("2 3", false),
        ("2 8 9 10", false),
        ("2 9", false),
        ("2 9 10", true),
    ] {
        let place = on_branch(|place| place.write("tests/odd.sh", passes_at(passing_runs)));
        place.write("answer.txt", FIX);
        place.write("tests/fixed.sh", TEST_OF_FIX);
        place.sh("rm tests/odd.sh").ok();
        let output = place.receipt(AGAINST);
        if is_held_against_it {
            output.fails().says("tests/odd.sh was deleted");
        } else {
            output.ok().says("failed only sometimes: tests/odd.sh");
        }
    }
}

#[test]
fn a_new_test_that_looks_unsteady_does_not_count_as_noticing_after_one_failure() {
    let place = on_branch(|_| ());
    place.write("answer.txt", FIX);
    place.write("tests/odd.sh", format!("sleep 0\n{}", passes_at("1 6")));
    place.receipt("run --clean").ok();
    place
        .receipt(AGAINST)
        .fails()
        .says("change-untested")
        .says("failed only sometimes: tests/odd.sh");
}

#[test]
fn an_unedited_test_that_passes_with_the_change_is_not_accused_or_called_hidden() {
    // It passes with the change and on the base's code. Runs 3 and 5 have the base's tests, and run 4 is on the base.
    for (passing_runs, remark) in [
        ("1 2 4 9", "failed only sometimes"),
        ("1 2", "did not pass on the base either"),
    ] {
        let place = on_branch(|place| place.write("tests/odd.sh", passes_at(passing_runs)));
        place.write("answer.txt", FIX);
        place.write("tests/fixed.sh", TEST_OF_FIX);
        place.receipt("run --clean").ok();
        place
            .receipt(AGAINST)
            .ok()
            .says(&format!("{remark}: tests/odd.sh"));
    }
}

#[test]
fn an_unedited_test_that_looks_unsteady_does_not_count_as_noticing() {
    let test = format!("sleep 0\n{}", passes_at("1 5"));
    let place = on_branch(|place| place.write("tests/odd.sh", &test));
    place.write("answer.txt", FIX);
    place.verdict(AGAINST, "PARTIAL", &["change-untested"]);
}

#[test]
fn a_failure_while_a_service_was_down_neither_proves_nor_accuses() {
    // The failure on the base's code is stored, and the service then comes back.
    let place = on_branch(|_| ());
    place.write("answer.txt", FIX);
    place.write("tests/db.sh", "[ -e ~/up ]\n");
    place.verdict(AGAINST, "PARTIAL", &["change-untested"]);
    place.sh("touch ~/up").ok();
    place.verdict(AGAINST, "PARTIAL", &["change-untested"]);

    // It goes down between the user's run and the experiment, and the log says so.
    place.write(
        "tests/db.sh",
        "[ -e ~/up ] || ! echo 'Connection refused'\n",
    );
    place.sh("git receipt run && rm ~/up").ok();
    place
        .receipt(AGAINST)
        .exits(4)
        .says("a service may be down");

    // The base has passed before, and the test is deleted while the service is down.
    let place = on_branch(|place| {
        place.write(
            "tests/db.sh",
            "[ -e ~/up ] && ! grep -q broken answer.txt\n",
        )
    });
    place
        .sh("touch ~/up; git receipt run --clean && rm ~/up tests/db.sh")
        .ok();
    place.write("answer.txt", format!("{FIX}broken\n"));
    place.receipt(AGAINST).never_says("old-tests-fail");
    place.sh("touch ~/up").ok();
    place
        .receipt(AGAINST)
        .says("tests/db.sh was deleted")
        .says("old-tests-fail");
}

#[test]
fn data_among_the_docs_that_breaks_a_test_is_a_gap() {
    let place = on_branch(|place| {
        place.write("docs/api.json", "{}\n");
        place.write("tests/api.sh", "grep -q '{}' docs/api.json\n");
    });
    place.write("docs/api.json", "[]\n");
    place.verdict(AGAINST, "PARTIAL", &["old-tests-fail"]);
}

#[test]
fn a_test_that_is_renamed_out_of_the_check_is_named_as_the_hiding_edit() {
    let place = on_branch(|_| ());
    place.write("answer.txt", "41\n");
    place.git("mv tests/answer.sh tests/answer.off");
    place
        .receipt(AGAINST)
        .fails()
        .says("tests/answer.sh was renamed to tests/answer.off, which the check does not run");
}

#[test]
fn a_new_test_that_is_known_to_fail_by_chance_must_fail_many_times() {
    let place = on_branch(|_| ());
    place.write("answer.txt", FIX);
    place.write("tests/odd.sh", passes_at("2 5"));
    place.receipt("run").fails();
    place.receipt("run --clean");
    place
        .receipt(AGAINST)
        .fails()
        .says("change-untested")
        .says("failed only sometimes");
}

#[test]
fn the_old_code_of_a_regression_test_may_be_an_earlier_commit_of_the_work() {
    let place = on_branch(|_| ());
    place.write("answer.txt", "42\nbug\n");
    place.commit("Bring a bug");
    place.write("answer.txt", FIX);
    place.commit("Fix it");
    place.write("tests/no_bug.sh", "! grep -q bug answer.txt\n");
    assert_has(
        &allowed(&place, "The new test fails without the fix."),
        &["PROVEN", "tests/no_bug.sh"],
    );
}

#[test]
fn the_gate_keeps_to_its_budget_and_with_against_tells_the_person_of_a_hidden_failure() {
    let place = on_branch(|place| set_rules(place, "budget = '2s'"));
    place.write("answer.txt", FIX);
    place.write("tests/fixed.sh", "grep -q fixed answer.txt || sleep 60\n");
    assert_has(
        &allowed(&place, "The new test fails without the fix."),
        &["UNAVAILABLE", "timeout", "raise `budget` under [agent]"],
    );

    for (rules, is_told) in [("against = false", false), ("against = true", true)] {
        let place = on_branch(|place| set_rules(place, rules));
        place
            .sh("echo 41 > answer.txt; echo true > tests/answer.sh")
            .ok();
        let notice = allowed(&place, "All tests pass.");
        assert_eq!(
            notice.contains("old-tests-fail: tests/answer.sh passed on the base"),
            is_told,
            "{notice}"
        );
    }
}
