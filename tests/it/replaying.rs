//! Replays in a clean checkout: what is compared, what is isolated, and how a divergence is
//! explained.

use crate::support::helpers::replaying::replay;
use crate::support::{Place, Ran, World, eventually, send_signal};
use serde_json::json;

fn project_with_test(test: &str) -> Place {
    let place = World::new().project("first");
    place.write("tests/special.sh", test);
    place
}

#[test]
fn a_needed_ignored_file_diverges_and_is_named() {
    let place = project_with_test("cat settings.local\n");
    place.write("tests/talkative.sh", "seq 100\n");
    place
        .sh("touch a.local b.local settings.local; git receipt run")
        .ok();
    let found = replay(
        &place,
        "--local",
        "diverged",
        "UNPROVEN",
        &["replay-failed"],
    )["diagnosis"]
        .clone();
    assert_eq!(
        found["tests"],
        json!(["tests/special.sh: passed in the original, failed in the replay"])
    );
    assert_eq!(found["ignored_files"][0], "settings.local");
    place
        .receipt("verify")
        .exits(1)
        .says("│ cat: settings.local: No such file")
        .says("next: git receipt verify --check test --explain");
    place.verdict("check", "UNPROVEN", &["replay-failed"]);
}

#[test]
fn explain_finds_the_smallest_set_and_never_shows_a_value() {
    let place =
        project_with_test("test -e conf.local/db/url && test \"$DATABASE_HOST\" = db-value-77\n");
    let place = place
        .with_env("DATABASE_HOST", "db-value-77")
        .with_env("UNRELATED", "1")
        .with_env("ANOTHER", "2");
    place.sh("mkdir -p conf.local/db; touch a.local z.local conf.local/other conf.local/db/url; git receipt run").ok();
    place
        .receipt("verify --explain")
        .exits(1)
        .says("passes only with `conf.local/db/url` and `DATABASE_HOST`")
        .never_says("db-value-77");
    assert_eq!(place.receipt_ids().len(), 2, "experiments leave no receipt");
}

#[test]
fn explain_says_when_nothing_explains_it_and_when_the_test_is_flaky() {
    let place = project_with_test("test ! -e ~/broken\n");
    place.sh("git receipt run && touch ~/broken").ok();
    place
        .receipt("verify --explain")
        .exits(1)
        .says("nothing explains it")
        .says("is not flaky");
    let place = project_with_test("echo >> ~/count; test $(($(wc -l < ~/count) % 2)) = 1\n");
    place.receipt("run").ok();
    place
        .receipt("verify --explain")
        .exits(1)
        .says("the test is flaky");
}

#[test]
fn timings_paths_and_order_do_not_matter() {
    let place = World::new().project("first");
    place.write("test.sh", "echo 1..2; pwd; date +%N; if [ -e here.local ]; then set a b; else set b a; fi; echo ok 1 - $1; echo ok 2 - $2 $(:)");
    place.sh("touch here.local; git receipt run").ok();
    assert_eq!(
        replay(&place, "", "match", "PROVEN", &[])["compared"],
        "names"
    );
}

#[test]
fn a_test_that_exists_on_one_side_only_is_a_gap_and_no_accusation() {
    for (line, code) in [("ok", "replay-differs"), ("not ok", "not-reproduced")] {
        let place = World::new().project("first");
        place.write("test.sh", format!("echo TAP version 13; echo ok 1 - all; if [ -e here.local ]; then echo 1..1; else echo {line} 2 - there; echo 1..2; fi"));
        place.sh("touch here.local; git receipt run").ok();
        let found = replay(&place, "", "diverged", "PARTIAL", &[code]);
        assert!(
            found["diagnosis"]["tests"][0]
                .as_str()
                .unwrap()
                .starts_with("there: not run in the original")
        );
        place.verdict("check", "PARTIAL", &[code]);
    }
}

#[test]
fn a_failure_with_no_test_named_is_not_reproduced_until_a_replay_matches() {
    let place = World::new().project("first");
    place.write(
        "test.sh",
        format!(
            "test ! -e ~/no-compiler || exit 1\n{}",
            place.read("test.sh")
        ),
    );
    place.sh("git receipt run && touch ~/no-compiler").ok();
    replay(&place, "", "diverged", "PARTIAL", &["not-reproduced"]);
    place.verdict("check", "PARTIAL", &["not-reproduced"]);
    place.sh("rm ~/no-compiler; git receipt verify").ok();
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn the_same_failure_on_both_sides_is_said_to_be_the_same() {
    let place = project_with_test("false\n");
    place.receipt("run").exits(1);
    replay(
        &place,
        "",
        "same-failure",
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
}

#[test]
fn changes_and_reproducible_artifacts_are_compared() {
    let place = World::new().project("first");
    place.write(
        ".receipts.toml",
        "[check.build]\nrun = 'pwd > out.local'\nexpect = ['file:out.local']\n",
    );
    place.receipt("run").ok();
    replay(&place, "", "match", "PROVEN", &[]);
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml") + "reproducible = true\n",
    );
    place.receipt("run").ok();
    replay(&place, "", "diverged", "PARTIAL", &["replay-differs"]);

    for (edit, outcome, verdict, codes) in [
        ("echo 1 >> answer.txt", "match", "PROVEN", &[][..]),
        (
            "pwd >> answer.txt",
            "diverged",
            "PARTIAL",
            &["replay-differs"],
        ),
    ] {
        place
            .receipt(&format!("run --expect change -- sh -c '{edit}'"))
            .ok();
        replay(&place, &place.receipt_ids()[0], outcome, verdict, codes);
    }
}

#[test]
fn a_bare_verify_runs_no_ad_hoc_command_and_no_check_that_forbids_it() {
    let place = World::new().project("first");
    place.write_script("deploy.sh", "echo deployed >> ~/deployments");
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml")
            + "[check.publish]\nrun = './deploy.sh'\nexpect = ['exit']\nreplay = false\n",
    );
    place.receipt("run --expect exit -- ./deploy.sh").ok();
    place.verdict("verify", "UNPROVEN", &["no-receipt"]);
    place.sh("git receipt run && git receipt verify").ok();
    assert_eq!(
        place.read(place.home.join("deployments")).lines().count(),
        2
    );
}

#[test]
fn a_receipt_by_an_unknown_key_is_not_executed() {
    let world = World::new();
    let (owner, stranger) = (world.published_project("owner"), world.clone_as("stranger"));
    stranger
        .sh("git receipt run --expect exit -- sh -c 'touch ~/executed'; git receipt push")
        .ok();
    let id = stranger.receipt_ids()[0].clone();
    owner.git("fetch");
    owner.verdict(&format!("verify {id}"), "UNPROVEN", &["untrusted-signer"]);
    assert!(!owner.exists(owner.home.join("executed")));
    owner.verdict(&format!("verify {id} --allow-untrusted"), "PROVEN", &[]);
    assert!(owner.exists(owner.home.join("executed")));
}

#[test]
fn a_crafted_tree_writes_nothing_outside_the_checkout() {
    let world = World::new();
    let (place, outside) = (world.project("first"), world.person("outside").dir);
    let folder = "$(printf '100644 blob %s\\tescaped\\n' $(echo x | git hash-object -w --stdin) | git mktree)";
    let link = format!(
        "120000 blob $(printf {} | git hash-object -w --stdin)\tlink",
        outside.display()
    );
    for entries in [
        format!("040000 tree {folder}\t.."),
        format!("040000 tree {folder}\t.git"),
        format!("{link}\n040000 tree {folder}\tlink"),
    ] {
        let commit = place.git(&format!(
            "commit-tree -m Crafted $({{ git ls-tree HEAD; echo \"{entries}\"; }} | git mktree)"
        ));
        place
            .receipt(&format!("run --clean --rev {commit}"))
            .never_says("PROVEN  test");
        assert_eq!(
            place
                .sh(&format!("find {} -name escaped", world.path("").display()))
                .stdout,
            ""
        );
    }
}

#[test]
fn a_checkout_shares_nothing_with_the_original() {
    let place = project_with_test(
        "test -e here.local || { git config new.setting 1 && git branch new && test -z \"$(git tag; git remote; git config my.setting; ls .git/hooks)\"; }\n",
    );
    place
        .sh("touch here.local; git tag v1; git config my.setting 1; git receipt run")
        .ok();
    let before = place
        .sh("cat .git/config; git for-each-ref refs/heads; git status --short --ignored")
        .stdout;
    replay(
        &place.with_env("TMPDIR", place.dir.join(".git")),
        "",
        "match",
        "PROVEN",
        &[],
    );
    assert_eq!(
        place
            .sh("cat .git/config; git for-each-ref refs/heads; git status --short --ignored")
            .stdout,
        before
    );
}

#[test]
fn checkouts_go_away_after_ctrl_c_and_stay_when_asked() {
    let place = project_with_test("test ! -e ~/wait || { touch ~/waiting; sleep 300; }\n");
    place.receipt("run").ok();
    let kept = replay(&place, "--keep", "match", "PROVEN", &[])["kept"]
        .as_str()
        .unwrap()
        .to_owned();
    place
        .sh(&format!(
            "test -e {kept}/tests/special.sh && rm -r $TMPDIR/* && touch ~/wait"
        ))
        .ok();
    let child = place.spawn("verify --json");
    eventually("the replay starts", || {
        place.exists(place.home.join("waiting"))
    });
    send_signal("INT", child.id());
    Ran::of(child).verdict("UNAVAILABLE", &["interrupted"]);
    assert_eq!(place.sh("ls -A $TMPDIR").stdout, "");
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_link_or_a_path_into_the_original_is_foreign_code() {
    let place = project_with_test("cat linked\n");
    place
        .sh("touch data.local; ln -s \"$PWD/data.local\" linked; git receipt run")
        .ok();
    replay(&place, "", "unavailable", "PARTIAL", &["foreign-code"]);
    place
        .sh("rm linked; git receipt run --expect exit -- cat \"$PWD/data.local\"")
        .ok();
    replay(
        &place,
        &place.receipt_ids()[0],
        "unavailable",
        "PARTIAL",
        &["foreign-code"],
    );
}

#[test]
fn toolchain_proxy_and_ca_variables_get_through_and_lock_files_are_compared() {
    let place = project_with_test(
        "test -n \"$HOME\" -a \"$https_proxy\" = proxy -a \"$SSL_CERT_FILE\" = /ca -a -n \"$RUSTUP_HOME\"\n",
    );
    let place = place
        .with_env("https_proxy", "proxy")
        .with_env("SSL_CERT_FILE", "/ca");
    place.receipt("run").ok();
    replay(&place, "", "match", "PROVEN", &[]);

    place.configure("setup = 'echo 2.0 > Cargo.lock'\ntools = ['cat Cargo.lock']");
    place.sh("echo Cargo.lock >> .gitignore; echo 1.0 > Cargo.lock; echo 'grep 1.0 Cargo.lock' > tests/special.sh; git receipt run").ok();
    place
        .receipt("verify")
        .exits(1)
        .says("Cargo.lock is ignored, and was resolved differently")
        .says("1.0 in the original, 2.0 in the replay");
}

#[test]
fn privately_ignored_leftovers_and_passed_paths_do_not_diverge() {
    let place = project_with_test("date > out.log; test \"$DATABASE\" = \"sqlite://$PWD/t.db\"\n");
    place.configure("env = ['DATABASE', 'NEVER_SET']");
    let place = place.with_env("DATABASE", format!("sqlite://{}/t.db", place.dir.display()));
    place
        .sh("echo out.log >> .git/info/exclude; git receipt run")
        .ok();
    place.receipt("verify").ok().says(": NEVER_SET");
}

#[test]
fn a_checkout_is_on_a_branch() {
    let place = World::new().project("first");
    place.write("tests/branch.sh", "git symbolic-ref -q HEAD >/dev/null\n");
    place.verdict("run", "PROVEN", &[]);
    place.verdict("verify --local", "PROVEN", &[]);
}
