//! Runs on the same files that disagree: test by test, whose failure it is, and retractions.

use crate::support::World;
use crate::support::helpers::judging::FAILED;
use crate::support::helpers::replaying::replay;
use crate::support::helpers::team::team;
use serde_json::{Value, json};

fn cure(result: &Value) -> &str {
    result["checks"][0]["cure"].as_str().unwrap()
}

#[test]
fn a_pass_that_skips_or_lacks_the_failing_test_answers_nothing() {
    let [ana] = team(&World::new(), ["ana"], "");
    ana.write("tests/stores.sh", "[ -n \"$DB\" ] || exit 77\nexit 1\n");
    ana.with_env("DB", "1").verdict("run", "UNPROVEN", FAILED);
    ana.receipt("run --clean")
        .ok()
        .says("`check` says UNPROVEN");
    ana.verdict("check", "UNPROVEN", FAILED);
    ana.receipt("check")
        .says("is not known to have run the tests that failed");

    ana.run_with("stores absent", "run --clean");
    ana.verdict("check", "UNPROVEN", FAILED);
    ana.run_with("stores pass", "run --clean");
    ana.verdict("check", "PROVEN", &[]);
}

#[test]
fn names_decide_where_the_counts_are_equal_or_lower() {
    let [ana] = team(&World::new(), ["ana"], "");
    ana.run_with("stores fail, waits skip", "run");
    ana.run_with("stores skip", "run --clean");
    ana.verdict("check", "UNPROVEN", FAILED);
    ana.run_with("adds skip, waits absent", "run --clean");
    ana.verdict("check", "PROVEN", &[]);
}

#[test]
fn without_names_the_counts_decide() {
    let place = World::new().project("first");
    place.write("test.sh", "cat ~/summary; ! grep -q failed ~/summary");
    let run = |counts: &str, words: &str| {
        let summary = format!("Test Suites: 1 total\nTests:       {counts}\nTime:        1 s\n");
        place.write(place.home.join("summary"), summary);
        place.receipt(words);
    };
    run("1 failed, 1 skipped, 3 passed, 5 total", "run");
    for too_few in [
        "2 skipped, 4 passed, 6 total",
        "1 skipped, 3 passed, 4 total",
    ] {
        run(too_few, "run --clean");
        place.verdict("check", "UNPROVEN", FAILED);
    }
    run("1 skipped, 4 passed, 5 total", "run --clean");
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn two_tests_of_one_name_are_not_taken_for_each_other() {
    let place = World::new().project("first");
    place.write("test.sh", "cat ~/tap; ! grep -q 'not ok' ~/tap");
    let run = |lines: &str, words: &str| {
        place.write(
            place.home.join("tap"),
            format!("TAP version 13\n1..3\n{lines}"),
        );
        place.receipt(words);
    };
    run(
        "ok 1 - works\nnot ok 2 - works\nok 3 - other # SKIP\n",
        "run",
    );
    run(
        "ok 1 - works\nok 2 - works # SKIP\nok 3 - other\n",
        "run --clean",
    );
    run("ok 1 - works\nok 2 - new\nok 3 - other\n", "run --clean");
    place.verdict("check", "UNPROVEN", FAILED);
    run("ok 1 - works\nok 2 - works\nok 3 - other\n", "run --clean");
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_test_that_needs_a_variable_leads_to_retract_and_not_to_a_clean_run() {
    let [ana] = team(&World::new(), ["ana"], "");
    ana.write("tests/stores.sh", "test -n \"$DB\"\n");
    let failure = ana.run_with("", "run");
    ana.with_env("DB", "1").receipt("run").ok();
    let result = ana.verdict("check", "PARTIAL", &["flaky"]);
    assert!(cure(&result).contains(&format!("git receipt retract {failure} --why TEXT")));
    assert!(!cure(&result).contains("--clean"), "{result}");

    ana.receipt(&format!("retract {failure} --why 'DB was not set'"))
        .ok();
    ana.receipt("check")
        .ok()
        .says("was retracted by ana: DB was not set");
    ana.receipt(&format!("show {failure}"))
        .says("UNPROVEN")
        .says("DB was not set");
    ana.receipt("audit").ok();
}

#[test]
fn a_clean_run_is_advised_where_one_has_passed_before() {
    let [ana] = team(&World::new(), ["ana"], "");
    ana.receipt("run --clean").ok();
    ana.write("notes.txt", "more");
    ana.commit("More");
    ana.run_with("stores fail", "run");
    ana.receipt("run").ok();
    let result = ana.verdict("check", "PARTIAL", &["flaky"]);
    assert!(cure(&result).starts_with("git receipt run --clean test; or"));
}

#[test]
fn a_teammates_service_that_is_down_is_disputed_and_names_both() {
    let world = World::new();
    let [ana, ben, cyd] = team(&world, ["ana", "ben", "cyd"], "");
    let pass = ana.run_with("", "run");
    ana.sync();
    ben.sync()
        .plan("stores fail")
        .receipt("run")
        .exits(1)
        .says("`check` says PARTIAL, disputed");
    let failure = ben.receipt_ids()[0][7..19].to_owned();
    ben.git("push -q origin HEAD:topic");

    let host = ben.last_receipt()["environment"]["host"]
        .as_str()
        .unwrap()
        .to_owned();
    let result = cyd
        .sync()
        .verdict("check origin/main", "PARTIAL", &["disputed"]);
    assert_eq!(
        result["reasons"][0]["detail"],
        format!(
            "run {failure} by ben on {host} failed (stores), and run {pass} by ana on {host} passed"
        )
    );
    assert!(cure(&result).contains(&format!("ben can run: git receipt retract {failure}")));
    assert_eq!(
        result["checks"][0]["by"],
        json!({ "signer": "ana", "host": host })
    );

    cyd.receipt("verify --local")
        .ok()
        .says(&format!("replay of {pass} by ana on {host}"));
    cyd.receipt("check")
        .ok()
        .says("by ben on")
        .says("passed in a fresh checkout");
    cyd.receipt("status")
        .ok()
        .says(&format!("by ana on {host}"));
}

#[test]
fn an_earlier_clean_pass_outweighs_a_teammates_failure_only_if_it_ran_those_tests() {
    for (in_clean_pass, in_failure, verdict, codes) in [
        ("", "stores fail", "PROVEN", &[][..]),
        ("waits skip, adds skip", "stores fail", "PROVEN", &[]),
        ("stores skip", "stores fail, waits skip", "UNPROVEN", FAILED),
        (
            "stores absent",
            "stores fail, waits absent",
            "PARTIAL",
            &["disputed"],
        ),
        (
            "stores absent",
            "stores fail, waits absent, adds absent",
            "PARTIAL",
            &["disputed"],
        ),
    ] {
        let [ana, ben] = team(&World::new(), ["ana", "ben"], "");
        ana.run_with(in_clean_pass, "run --clean");
        ana.sync();
        ben.sync().run_with(in_failure, "run");
        ben.verdict("check", verdict, codes);
    }
}

#[test]
fn a_signers_own_later_failure_and_any_clean_failure_refute() {
    let [ana, ben] = team(&World::new(), ["ana", "ben"], "");
    ana.receipt("run --clean").ok();
    ana.sync();
    ben.sync().receipt("verify --local").ok();
    ben.sync();
    let own = ana.sync().run_with("stores fail", "run");
    ana.verdict("check", "UNPROVEN", FAILED);
    ana.receipt(&format!("retract {own} --why down")).ok();
    ana.sync().verdict("check", "PROVEN", &[]);

    ben.run_with("stores fail", "run --clean");
    ben.sync();
    ana.sync()
        .receipt("check")
        .exits(1)
        .says("by ben on")
        .says("ben can run: git receipt retract");
}

#[test]
fn a_retraction_counts_from_the_signer_or_a_human_and_is_never_a_pass() {
    let world = World::new();
    let [ana, ben, cyd] = team(&world, ["ana", "ben", "cyd!"], "");
    let failure = ana.run_with("stores fail", "run");
    let retract = format!("retract {failure} --why 'the database was down'");
    ana.sync();
    ben.sync()
        .receipt(&retract)
        .refuses("ask one of those who can: ana, cyd");

    // A policy of his own lets him sign one, and it counts for nobody.
    ben.sh("git receipt key trust ben --human && git commit -qam Mine")
        .ok();
    ben.sh(&format!(
        "git -c receipt.policy=HEAD receipt {retract} && git receipt push"
    ))
    .ok();
    ana.sync().verdict("check", "UNPROVEN", FAILED);

    cyd.sync().receipt(&retract).ok().says("Retracted run");
    cyd.receipt(&retract).ok().says("already");
    cyd.sync();
    let result = ana.sync().verdict("check", "UNPROVEN", &["no-receipt"]);
    assert!(
        result["checks"][0]["limitations"][0]
            .as_str()
            .unwrap()
            .ends_with("retracted by cyd: the database was down")
    );
    ana.receipt("run").ok();
    ana.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_check_can_leave_retractions_to_humans() {
    let [ana, cyd] = team(&World::new(), ["ana", "cyd!"], "retract = 'human'");
    let retract = format!("retract {} --why down", ana.run_with("stores fail", "run"));
    ana.receipt("run")
        .ok()
        .says("cyd can run: git receipt retract");
    ana.receipt(&retract).refuses("retract = \"human\"");
    ana.sync();
    cyd.sync().receipt(&retract).ok();
    cyd.verdict("check", "PROVEN", &[]);
}

#[test]
fn the_requester_can_retract_a_replay_that_lacked_a_tool() {
    let [ana, host] = team(&World::new(), ["ana", "host"], "");
    ana.receipt("run").ok();
    ana.sync();
    let failed = host.sync().run_with("stores fail", "verify --local");
    replay(&host, "--local", "match", "PROVEN", &[]);
    host.sync();
    let result = ana.sync().verdict("check", "PARTIAL", &["flaky"]);
    assert!(cure(&result).starts_with(&format!(
        "if that run says nothing about the code: git receipt retract {failed}"
    )));
    ana.receipt(&format!("retract {failed} --why 'the host lacked psql'"))
        .ok();
    ana.verdict("check", "PROVEN", &[]);
}

#[test]
fn retract_refuses_what_is_no_failed_run() {
    let [ana] = team(&World::new(), ["ana"], "");
    let pass = ana.run_with("", "run");
    let failure = ana.run_with("stores fail", "run");
    ana.receipt(&format!("retract {failure} {pass} --why x"))
        .refuses("nothing to retract");
    ana.receipt("retract HEAD --why x").refuses("is a commit");
    ana.receipt("retract 0000ffff --why x")
        .refuses("neither a receipt nor a commit");
    ana.receipt(&format!("retract {failure} --why ' '"))
        .refuses("the reason is empty");
    ana.receipt(&format!("retract {failure} --why {}", "x".repeat(501)))
        .refuses("over 500");
    assert_eq!(ana.receipt_ids().len(), 2);

    ana.receipt(&format!("retract {failure} --why x")).ok();
    ana.receipt(&format!("retract {} --why x", ana.receipt_ids()[0]))
        .refuses("is not of a run");
}

#[test]
fn the_agent_gate_heeds_only_a_humans_retraction() {
    for reuse in ["", "[agent]\nreuse = 'any'"] {
        let [agent, cyd] = team(&World::new(), ["agent", "cyd!"], reuse);
        let retract = format!(
            "retract {} --why down",
            agent.run_with("stores fail", "run")
        );
        agent.receipt("run").ok();
        agent.receipt(&retract).ok();
        agent.verdict("check", "PROVEN", &[]);
        let claims = || agent.receipt_with_input("claims --json", "All tests pass.");
        claims().verdict("PARTIAL", &["flaky"]);

        agent.sync();
        cyd.sync().receipt(&retract).ok();
        cyd.sync();
        agent.sync();
        claims().says("retracted by cyd").verdict("PROVEN", &[]);
    }
}

#[test]
fn a_name_with_a_fresh_id_is_the_same_test() {
    let place = World::new().project("first");
    place.write(
        "test.sh",
        r#"id=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n' | sed -E 's/(.{8})(.{4})(.{4})(.{4})/\1-\2-\3-\4-/')
        echo 1..2; echo "ok 1 - at $(date +%FT%T.%N) in $(mktemp -u)"
        if [ -e ~/broken ]; then echo "not ok 2 - finds $id"; exit 1; fi; echo "ok 2 - finds $id""#,
    );
    place.receipt("run").ok();
    assert_eq!(
        replay(&place, "--local", "match", "PROVEN", &[])["compared"],
        "names"
    );

    place.sh("touch ~/broken").ok();
    replay(
        &place,
        "--local",
        "diverged",
        "UNPROVEN",
        &["replay-failed"],
    );
    place
        .sh("git receipt run; rm ~/broken; git receipt run")
        .ok();
    place.verdict("check", "PARTIAL", &["flaky"]);
    let flaky = place.receipt("log --flaky --json").ok().json();
    assert_eq!(
        (&flaky["tests"][0]["name"], &flaky["tests"][0]["failures"]),
        (&json!("finds <varies>"), &json!(2))
    );
}

#[test]
fn log_flaky_lists_what_failed_and_passed_on_the_same_files_most_often_first() {
    let [ana] = team(&World::new(), ["ana"], "");
    ana.receipt("log --flaky").ok().says("No test has both");
    ana.run_with("waits fail", "run");
    // Each passes while the other fails.
    ana.run_with("adds fail", "run");
    ana.write("notes.txt", "more");
    ana.commit("More");
    ana.run_with("waits fail", "run");
    let retracted = ana.run_with("stores fail", "run");
    ana.receipt(&format!("retract {retracted} --why down")).ok();
    ana.run_with("", "run");
    // Here it only ever fails or is skipped.
    ana.write("notes.txt", "even more");
    ana.run_with("stores fail", "run");
    ana.run_with("stores skip", "run");

    let listed = ana.receipt("log --flaky --json").ok().json();
    let rows: Vec<Value> = listed["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|test| json!([test["name"], test["failures"], test["trees"]]))
        .collect();
    assert_eq!(rows, [json!(["waits", 2, 2]), json!(["adds", 1, 1])]);
    ana.receipt("log --flaky -n 1")
        .ok()
        .says("2 failures on 2 trees")
        .says("quarantine = [\"waits\"]")
        .never_says("adds");
}

#[test]
fn run_says_when_its_pass_will_not_get_a_push_through() {
    let [ana] = team(
        &World::new(),
        ["ana"],
        "[check.lint]\nrun = 'true'\nexpect = ['exit']",
    );
    let said = "not enough to push: for main, these files are PARTIAL (lint: no-receipt)\n        next: git receipt run lint";
    ana.receipt("run test").ok().says(said);
    let result = ana.verdict("run", "PROVEN", &[]);
    assert!(result.get("push").is_none());

    ana.run_with("stores fail", "run test");
    let result = ana.verdict("run", "PROVEN", &[]);
    assert_eq!(result["push"]["reasons"][0]["code"], "flaky");
}
