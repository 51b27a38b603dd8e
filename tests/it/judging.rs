//! What stored receipts say about a tree.

use crate::support::World;
use crate::support::helpers::judging::{FAILED, flaky_project};
use serde_json::{Value, json};

fn detail(result: &Value) -> &str {
    result["reasons"][0]["detail"].as_str().unwrap()
}

#[test]
fn a_run_on_edits_covers_their_commit_through_reword_and_rebase() {
    let place = World::new().project("first");
    place.write("tests/new.sh", "true");
    place.receipt("run").ok();
    place.commit("Add a test");
    place.git("commit -q --amend -m Reworded && git rebase -q --force-rebase --root");
    let result = place.verdict("check HEAD", "PROVEN", &[]);
    assert_eq!(
        (
            &result["checks"][0]["commit"],
            &result["checks"][0]["receipts"]
        ),
        (
            &json!(place.git("rev-parse HEAD")),
            &json!(place.receipt_ids())
        )
    );
    place.receipt("run --expect exit -- touch later").ok();
    place
        .sh("git log -1")
        .says("test: sh test.sh · exit 0 · 3 passed");
    place.sh("git log -1 HEAD^").never_says("receipt");
}

#[test]
fn no_receipt_names_what_changed_since_the_last_run() {
    let place = World::new().project("first");
    place.write("draft.txt", "one");
    place.receipt("run").ok();
    place.write("draft.txt", "two");
    let result = place.verdict("check", "UNPROVEN", &["no-receipt"]);
    assert!(detail(&result).ends_with("): draft.txt"), "{result}");
    assert_eq!(
        (
            &result["reasons"][0]["refutes"],
            &result["checks"][0]["cure"]
        ),
        (&json!(false), &json!("git receipt run test"))
    );
}

#[test]
fn a_forgotten_git_add_is_named_in_every_clone() {
    let world = World::new();
    let place = world.published_project("first");
    place.sh("echo 42 new > answer.txt; echo a > staged.txt; git add staged.txt; echo b > added.txt; echo c > forgotten.txt; git receipt run").ok();
    place.git("commit -qam Edit");
    assert!(
        detail(&place.verdict("check HEAD", "PARTIAL", &["extra-files"]))
            .ends_with(": added.txt, forgotten.txt")
    );
    place.git("add added.txt && git commit -q --amend --no-edit && git push -q origin HEAD:topic");

    let other = world.clone_as("second");
    other.receipt("fetch").ok();
    assert!(
        detail(&other.verdict("check origin/topic", "PARTIAL", &["extra-files"]))
            .ends_with(": forgotten.txt")
    );

    place
        .sh("echo edited > added.txt; git commit -qa --amend --no-edit")
        .ok();
    place.verdict("check HEAD", "UNPROVEN", &["no-receipt"]);
}

#[test]
fn a_pass_that_did_not_know_of_a_failure_does_not_cure_it() {
    let world = World::new();
    let first = world.published_project("first");
    let second = world.clone_as("second");
    first
        .receipt(&format!("key trust second {}", second.key()))
        .ok();
    first.write("tests/moody.sh", "test ! -e broken.local\n");
    first.sh("git add -A; git commit -qm Moody; git push --no-verify; touch broken.local; git receipt run; git receipt push").ok();
    second
        .sh("git pull && git receipt run && git receipt fetch")
        .ok();
    second.verdict("check", "PARTIAL", &["disputed"]);
    second.receipt("run").ok();
    second.verdict("check", "PARTIAL", &["disputed"]);
    second.receipt("run --clean").ok();
    second.verdict("check", "PROVEN", &[]);
}

#[test]
fn fail_fail_pass_is_flaky_until_a_clean_run_explains_it() {
    let place = flaky_project(&World::new());
    place
        .sh("touch broken.local; git receipt run; git receipt run; rm broken.local")
        .ok();
    let failures = place.receipt_ids();
    place
        .receipt("run")
        .ok()
        .says("`check` says PARTIAL, flaky");
    let result = place.verdict("check", "PARTIAL", &["flaky"]);
    assert!(
        failures
            .iter()
            .all(|id| detail(&result).contains(&id[7..19]))
            && detail(&result).contains("tests/moody.sh")
    );
    place.verdict("run --clean", "PROVEN", &[]);
    place
        .receipt("check")
        .ok()
        .says("earlier runs on these files failed");
}

#[test]
fn a_clean_failure_stays_flaky_until_a_person_waives_it() {
    let place = flaky_project(&World::new());
    place.receipt("key trust me --human").ok();
    place
        .sh("touch ~/broken; git receipt run --clean; rm ~/broken; git receipt run --clean")
        .ok();
    place.verdict("check", "PARTIAL", &["flaky"]);
    place.receipt("accept --waive flaky").ok();
    place
        .receipt("check")
        .ok()
        .says("limitation: flaky (waived by");
    place.sh("touch broken.local; git receipt run").exits(1);
    place.verdict("check", "UNPROVEN", FAILED);
}

#[test]
fn a_pass_follows_more_failures_than_a_receipt_can_list() {
    let place = flaky_project(&World::new());
    place.sh("touch broken.local; for i in $(seq 20); do git receipt run; done; rm broken.local; git receipt run").ok();
    assert!(place.last_receipt()["after"].as_array().unwrap().len() <= 16);
    assert!(detail(&place.verdict("check", "PARTIAL", &["flaky"])).starts_with("20 earlier runs"));
}

#[test]
fn an_earlier_build_failure_is_shown_and_costs_nothing() {
    let place = World::new().project("first");
    place.write(
        "test.sh",
        format!("test -e built.local || exit 2\n{}", place.read("test.sh")),
    );
    place.verdict("run", "UNPROVEN", &["exit-nonzero"]);
    place.sh("touch built.local; git receipt run").ok();
    place
        .receipt("check")
        .ok()
        .says("earlier runs on these files failed");
}

#[test]
fn a_forged_or_misfiled_receipt_proves_nothing() {
    let place = World::new().project("first");
    place.receipt("run").ok();
    let (old_tree, genuine) = (
        place.head_tree(),
        place.store_lines(&place.head_tree())[0].clone(),
    );
    place.write("answer.txt", "41");
    place.commit("Break");
    place.plant(&place.head_tree(), &genuine.to_string());
    place.verdict("check", "UNPROVEN", &["no-receipt"]);

    let mut forged = genuine.clone();
    forged["receipt"] = genuine["receipt"]
        .as_str()
        .unwrap()
        .replace(&old_tree, &place.head_tree())
        .into();
    place.write(
        place.home.join("bytes"),
        forged["receipt"].as_str().unwrap(),
    );
    forged["id"] = format!("sha256:{}", &place.sh("sha256sum ~/bytes").stdout[..64]).into();
    place.plant(&place.head_tree(), &forged.to_string());
    place.verdict("check", "UNPROVEN", &["bad-signature"]);

    // The same bytes under a wrong signature do not displace the genuine line.
    for wrong in ["a", "z"] {
        let mut twin = genuine.clone();
        twin["signature"] = wrong.repeat(200).into();
        place.plant(&old_tree, &twin.to_string());
    }
    place.verdict("check HEAD^", "PROVEN", &[]);
}

#[test]
fn with_no_required_check_nothing_is_proven() {
    let place = World::new().repo("first");
    place.verdict("check", "UNPROVEN", &["no-checks"]);
    place.verdict("run", "UNPROVEN", &["no-checks"]);
    place.write(
        ".receipts.toml",
        "[check.lint]\nrun = 'true'\nexpect = ['exit']\nrequired = false\n",
    );
    place.verdict("run lint", "PROVEN", &[]);
    place.verdict("check", "UNPROVEN", &["no-checks"]);
    place.verdict("check --check lint", "PROVEN", &[]);
}

#[test]
fn a_range_is_every_commit_in_it() {
    let place = World::new().project("first");
    place
        .sh("git tag base; echo 1 > a; git add a; git commit -qm One; echo 2 > a; git commit -qam Two; git receipt run")
        .ok();
    let result = place.verdict("check base..HEAD", "PARTIAL", &["no-receipt"]);
    assert_eq!(result["checks"].as_array().unwrap().len(), 2);
    place.sh(result["checks"][1]["cure"].as_str().unwrap()).ok();
    place.verdict("check base..HEAD --policy base", "PROVEN", &[]);
    place.verdict("check HEAD..base", "UNPROVEN", &["no-checks"]);
}

#[test]
fn an_equal_definition_is_the_same_check_and_rules_are_the_policys() {
    let place = World::new().project("first");
    place
        .receipt("run --expect tests -- sh -c 'sh test.sh'")
        .ok();
    place.verdict("check", "PROVEN", &[]);
    for (rule, code) in [
        ("max_age = '1ms'", "expired"),
        ("clean = true", "not-clean"),
        ("min_tests = 3", "too-few-tests"),
    ] {
        place.git("checkout -q --detach main");
        place.configure(rule);
        place.commit("Stricter");
        place.verdict("check main --policy HEAD", "PARTIAL", &[code]);
    }
}

#[test]
fn other_peoples_text_is_shown_as_text() {
    let place = World::new().project("first");
    place.write(
        "test.sh",
        "printf '1..1\\nnot ok 1 - <b>bold</b> \\a bell\\n'",
    );
    place.commit("Shout");
    place
        .receipt("run --claim \"$(printf 'fine\\033[2J\\nPROVEN')\" >/dev/null")
        .exits(1);
    let shown = place
        .sh("git receipt show; git receipt log; git receipt check; git log -1")
        .says(r"fine\u{1b}[2J\nPROVEN")
        .says("<b>bold</b>");
    shown
        .never_says("\u{1b}")
        .never_says("\u{7}")
        .never_says("\nPROVEN");
}

#[test]
fn receipts_are_found_by_prefix_and_listed_by_branch_with_any_cache() {
    let place = World::new().project("first");
    place.sh("git checkout -qb side; for i in $(seq 40); do echo $i > n; git receipt run; done; rm n; git checkout -q main; git receipt run").ok();
    let ids = place.receipt_ids();
    assert_eq!(ids.len(), 41);
    assert_eq!(
        place.receipt("log --json").json()["receipts"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(place.receipt("show HEAD --json").json()["id"], ids[0]);
    for damage in [
        "true",
        "dd if=/dev/zero of=$cache bs=1 seek=100 count=6000 conv=notrunc",
        "echo 7 > $cache",
        "rm $cache",
    ] {
        for reader in 0..2 {
            place
                .sh(&format!(
                    "git receipt log; cache=.git/receipts/cache/catalog; test -e $cache && {damage}"
                ))
                .ok();
            match reader {
                0 => assert_eq!(
                    place
                        .receipt(&format!("show {} --json", &ids[17][7..15]))
                        .ok()
                        .json()["id"],
                    ids[17]
                ),
                _ => assert_eq!(place.receipt_ids(), ids),
            }
        }
    }
    place.git(&format!("branch {}", &ids[3][7..15]));
    place
        .receipt(&format!("show {}", &ids[3][7..15]))
        .refuses("both a receipt and a commit");
}
