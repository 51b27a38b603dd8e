//! A check's `requires`, `teardown`, `quarantine` and `platforms`.

use crate::support::helpers::judging::FAILED;
use crate::support::helpers::replaying::replay;
use crate::support::helpers::team::team;
use crate::support::{Ran, World, eventually, send_signal};

const THIS_PLATFORM: &str = std::env::consts::OS;

#[test]
fn a_precondition_that_fails_counts_neither_way() {
    let [ana] = team(
        &World::new(),
        ["ana"],
        "requires = 'test ! -e ~/down || { echo no answer on 5432; exit 2; }'",
    );
    ana.sh("touch ~/down").ok();
    ana.plan("stores fail")
        .receipt("run")
        .exits(4)
        .says("not run")
        .says("exit 2, so the command never ran: no answer on 5432");
    assert!(ana.last_receipt()["tests"].is_null());
    ana.verdict("check", "UNAVAILABLE", &["precondition-failed"]);

    ana.plan("")
        .sh("rm ~/down; git receipt run; touch ~/down")
        .ok();
    ana.verdict("run", "UNAVAILABLE", &["precondition-failed"]);
    replay(
        &ana,
        "--local",
        "unavailable",
        "UNAVAILABLE",
        &["precondition-failed"],
    );
    ana.verdict("check", "PROVEN", &[]);
    ana.receipt("audit").ok();
}

#[test]
fn a_branch_cannot_change_what_runs_around_the_command() {
    for key in ["requires", "teardown"] {
        let [ana] = team(&World::new(), ["ana"], "");
        ana.configure(&format!("{key} = 'true'"));
        ana.receipt("run").ok();
        ana.verdict("check", "PARTIAL", &["check-changed"]);
    }
}

#[test]
fn the_teardown_runs_last_however_the_run_ends() {
    let place = World::new().project("first");
    place.write(
        ".receipts.toml",
        r#"[check.test]
        setup = "echo setup >>~/order; test ! -e ~/no-setup"
        requires = "echo requires >>~/order; test ! -e ~/down"
        run = "echo run >>~/order; if [ -e ~/slow ]; then touch ~/started; sleep 60; fi; test ! -e ~/broken"
        expect = ["probe:echo probe >>~/order"]
        teardown = "echo teardown >>~/order; echo all stopped; test ! -e ~/stuck"
        "#,
    );
    let order = || {
        place
            .sh("xargs <~/order; cd; rm -f order no-setup down slow broken stuck started")
            .stdout
    };
    for (marker, words, code, expected) in [
        ("nothing", "run", 0, "requires run probe teardown"),
        (
            "nothing",
            "verify --local",
            0,
            "setup requires run probe teardown",
        ),
        ("broken", "run", 1, "requires run teardown"),
        ("down", "run --clean", 4, "setup requires teardown"),
        ("no-setup", "run --clean", 4, "setup teardown"),
        ("slow", "run --timeout 2s", 4, "requires run teardown"),
    ] {
        place
            .sh(&format!("touch ~/{marker}; git receipt {words}"))
            .exits(code);
        assert_eq!(order().trim(), expected, "{marker} {words}");
    }

    place.sh("touch ~/slow").ok();
    let child = place.spawn("run");
    eventually("the command starts", || place.home.join("started").exists());
    send_signal("INT", child.id());
    Ran::of(child).exits(4).says("interrupted");
    assert_eq!(order().trim(), "requires run teardown");

    place
        .sh("touch ~/stuck; git receipt run")
        .ok()
        .says("the teardown did not succeed (exit 1)");
    place.receipt("show --output").ok().says("all stopped");
    place.write(
        ".receipts.toml",
        "[check.test]\nrun = 'sh test.sh'\nrequires = 'touch db.pid'\nteardown = 'rm db.pid'",
    );
    place.receipt("run").ok().never_says("left-files");
    place.receipt("audit").ok();
}

#[test]
fn what_requires_starts_in_a_fresh_checkout_lasts_until_the_teardown() {
    let place = World::new().project("first");
    place.configure(
        "requires = 'sleep 60 >/dev/null 2>&1 & echo $! >~/pid'\nteardown = 'kill $(cat ~/pid)'",
    );
    place.write(
        "tests/service.sh",
        "sleep 0.2; ps -o stat= -p $(cat ~/pid) | grep -qv Z",
    );
    place
        .receipt("run --clean")
        .ok()
        .never_says("did not succeed");
}

#[test]
fn a_failure_in_quarantine_is_a_limitation() {
    let [ana] = team(&World::new(), ["ana"], "quarantine = ['wai*']");
    ana.plan("waits fail")
        .receipt("run")
        .ok()
        .says("limitation: failed in quarantine: waits");
    ana.verdict("check", "PROVEN", &[]);
    replay(ana.plan(""), "--local", "match", "PROVEN", &[]);
    ana.receipt("check").ok().never_says("flaky");
    ana.receipt("log --flaky")
        .ok()
        .says("waits (in quarantine)");
    ana.receipt("export --format junit")
        .ok()
        .says(r#"failures="0""#);

    ana.plan("waits fail, adds fail")
        .verdict("run", "UNPROVEN", FAILED);
    // The test that is always broken does not keep this from answering the other.
    ana.plan("waits fail").receipt("run --clean").ok();
    ana.verdict("check", "PROVEN", &[]);
    ana.plan("waits fail, adds skip, stores skip")
        .verdict("run", "UNPROVEN", &["no-tests"]);
}

#[test]
fn the_quarantine_is_the_policys_and_not_the_branchs() {
    let [ana] = team(&World::new(), ["ana"], "");
    ana.configure("quarantine = ['waits']");
    ana.plan("waits fail")
        .receipt("run")
        .ok()
        .says("`check` says UNPROVEN");
    ana.verdict("check", "UNPROVEN", FAILED);
}

#[test]
fn a_quarantine_excuses_nothing_where_more_could_have_failed() {
    let place = World::new().project("first");
    let tap = "echo 1..2; echo 'ok 1 - a'; echo 'not ok 2 - moody[1]'";
    let run = |script: &str, command: &str, keys: &str| {
        place.write("test.sh", script);
        place.write(
            ".receipts.toml",
            format!("[check.test]\nrun = \"{command}\"\nquarantine = ['moody[1]']\n{keys}"),
        );
        place.receipt("run")
    };
    let failing = format!("{tap}; exit 1");
    run(&failing, "sh test.sh", "").ok();
    run(&failing, "sh test.sh 2>&1 | tee ~/log", "").ok();
    run(&failing, "sh test.sh && sh lint.sh", "")
        .exits(1)
        .says("more to do after those tests");
    run(&failing, "sh test.sh --bail", "")
        .exits(1)
        .says("`--bail` stops the tests");
    run(&format!("{tap}; kill -SEGV $$"), "sh test.sh", "")
        .exits(1)
        .says("crashed");
    run(&failing.replace("1..2", "1..3"), "sh test.sh", "")
        .exits(1)
        .says("the quarantine does not apply");
    run(&failing, "sh test.sh", "expect = ['probe:false']")
        .exits(1)
        .says("probe-failed");
    run(&failing, "sh test.sh", "expect = ['probe:true']").ok();
    run(&failing, "sh test.sh", "min_tests = 2").exits(3);
}

#[test]
fn each_platform_needs_a_pass_and_run_skips_the_others() {
    let [ana, _] = team(
        &World::new(),
        ["ana", "ben"],
        &format!(
            "platforms = ['{THIS_PLATFORM}', 'openbsd']\n[check.bsd]\nrun = 'false'\nplatforms = ['netbsd-x86_64']"
        ),
    );
    ana.receipt("run")
        .ok()
        .says("skipped bsd   the check is for netbsd-x86_64")
        .says("needs-platform");
    assert_eq!(ana.receipt_ids().len(), 1);
    ana.verdict("run bsd", "UNAVAILABLE", &["other-platform"]);

    let result = ana.verdict("check", "PARTIAL", &["needs-platform", "no-receipt"]);
    let head = ana.git("rev-parse --short=7 HEAD");
    for (position, platform, check) in [(0, "openbsd", "test"), (1, "netbsd-x86_64", "bsd")] {
        let cure = format!(
            "on {platform} (you, or ben): git receipt run --clean --rev {head} {check}; git receipt push"
        );
        assert_eq!(result["checks"][position]["cure"], cure);
    }
}

#[test]
fn a_wrong_value_is_refused_with_its_cause() {
    for (keys, cause) in [
        ("platforms = ['darwin']", "`darwin` is written `macos`"),
        (
            "platforms = ['macos-arm64']",
            "`arm64` is written `aarch64`",
        ),
        (
            "platforms = ['windows']",
            "`windows` is not one of linux, macos",
        ),
        ("platforms = []", "leave it out"),
        ("quarantine = ['']", "is empty"),
        ("retract = 'nobody'", "human"),
        ("requires = ''", "the command is empty"),
    ] {
        let place = World::new().project("first");
        place.configure(keys);
        place.receipt("run").refuses(cause);
    }
}
