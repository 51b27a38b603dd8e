//! `run --jobs`, `--fail-fast`, `--rev A..B` and `--bisect`.

use crate::support::helpers::inputs::two_packages;
use crate::support::{Place, Ran, World, eventually, send_signal};

fn with_checks(checks: &[(&str, &str)]) -> Place {
    let place = World::new().repo("ana");
    let table = |(name, script): &(&str, &str)| {
        format!("[check.{name}]\nrun = '{script}'\nexpect = ['exit']\ntimeout = '60s'\n")
    };
    place.write(
        ".receipts.toml",
        checks.iter().map(table).collect::<String>(),
    );
    place.write("source.txt", "1\n");
    place.commit("Start");
    place
}

/// Marks `own`, and waits until `other` is marked.
fn meet(own: &str, other: &str) -> String {
    format!("touch ~/{own}; until [ -e ~/{other} ]; do sleep 0.05; done")
}

#[test]
fn checks_run_at_once_and_their_output_is_not_interleaved() {
    let script = |own, other| format!("echo {own}1; {}; printf {own}2", meet(own, other));
    let place = with_checks(&[("a", &script("a", "b")), ("b", &script("b", "a"))]);
    place
        .receipt("run --jobs 2")
        .ok()
        .says("── a ──\na1\na2\n")
        .says("── b ──\nb1\nb2\n");
    place.verdict("check HEAD", "PROVEN", &[]);
    place.receipt("audit").ok();
    place.receipt("run --jobs 0").exits(2);

    let ana = two_packages(&World::new(), "");
    ana.write("a/test.sh", meet("a", "b"));
    ana.write("b/test.sh", meet("b", "a"));
    ana.receipt("run -j2 --timeout 60s").ok();
}

#[test]
fn one_checks_files_do_not_spoil_anothers_receipt() {
    let writer = format!(
        "{}; echo 2 >source.txt; touch junk ~/written",
        meet("writer", "reader")
    );
    let reader = format!("{}; grep -q 1 source.txt", meet("reader", "written"));
    let place = with_checks(&[
        ("writer", &writer),
        ("reader", &reader),
        ("late", "grep -q 1 source.txt"),
    ]);
    place
        .receipt("run --jobs 2")
        .exits(3)
        .says("ran again alone");
    place.verdict_on("reader", "HEAD", "PROVEN", &[]);
    place.verdict_on("late", "HEAD", "PROVEN", &[]);
    place.verdict_on("writer", "HEAD", "PARTIAL", &["workspace-changed"]);
}

#[test]
fn a_failure_or_ctrl_c_ends_all_checks_and_records_each() {
    let fails = format!("{}; exit 1", meet("a", "b"));
    let place = with_checks(&[
        ("a", &fails),
        ("b", "touch ~/b; sleep 50"),
        ("c", "touch ~/c; sleep 50"),
    ]);
    place
        .receipt("run --fail-fast -j2")
        .exits(1)
        .says("1 check did not start");
    place.verdict_on("b", "", "UNAVAILABLE", &["interrupted"]);
    place
        .receipt("run --fail-fast")
        .exits(1)
        .says("2 checks did not start");

    place.sh("rm ~/b").ok();
    let before = place.receipt_ids().len();
    let run = place.spawn("run -j2 b c");
    eventually("both to start", || {
        ["b", "c"]
            .iter()
            .all(|name| place.exists(place.home.join(name)))
    });
    send_signal("INT", run.id());
    Ran::of(run).exits(4);
    assert_eq!(place.receipt_ids().len(), before + 2);
}

#[test]
fn a_range_is_proved_without_touching_the_working_tree() {
    let ana = two_packages(&World::new(), "");
    ana.sh("git tag base; for file in docs/guide.txt a/x docs/guide.txt b/x; do echo x >>$file; git add -A; git commit -qm $file; done; echo false >a/test.sh").ok();
    ana.receipt("run --rev base..")
        .ok()
        .says("8 checks: 4 ran, 4 carried")
        .never_says("PROVEN already");
    assert_eq!(ana.ran(), "a a b b");
    assert_eq!(ana.git("status --short").trim(), "M a/test.sh");
    ana.verdict("check base..", "PROVEN", &[]);
    ana.sh("git rm -qr b; git commit -qm 'Drop b'").ok();
    ana.receipt("run --rev base..")
        .fails()
        .says("no file matches `/b`")
        .says("10 checks");
    ana.receipt("run --bisect --policy base b").exits(125);
    ana.receipt("run --rev HEAD..HEAD")
        .refuses("holds no commit");
}

#[test]
fn bisect_finds_a_commit_that_is_older_than_the_checks() {
    let place = World::new().repo("ana");
    for (number, test) in [
        "true", "true", "exit 127", "true", "false", "false", "false",
    ]
    .iter()
    .enumerate()
    {
        place.write("test.sh", format!("{test} # {number}"));
        place.commit(&format!("Step {number}"));
    }
    place.write(".receipts.toml", "[check.test]\nrun = 'sh test.sh'");
    place.commit("Add the check");
    for option in ["", "--no-checkout"] {
        place
            .sh(&format!(
                "git bisect start {option} main main~7; git bisect run git receipt run --bisect"
            ))
            .ok()
            .says("Step 4")
            .says("first");
        assert_eq!(place.git("log -1 --format=%s bisect/bad").trim(), "Step 4");
        place.git("bisect reset");
    }
    place.git("switch -q --detach main~5");
    place.receipt("run --bisect --policy main").exits(125);
    place
        .receipt("run --bisect --policy main no-such-check")
        .exits(255);
}
