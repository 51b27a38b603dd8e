//! What one run is worth: exit 0 is one field of the evidence, never the verdict.

use crate::support::{Ran, World};
use serde_json::json;

#[test]
fn exit_zero_alone_is_partial() {
    let place = World::new().repo("first");
    place.verdict("run -- true", "PARTIAL", &["exit-only"]);
    place
        .receipt("run -- true")
        .exits(3)
        .says("git receipt run --expect exit -- true");
    place.verdict("run --expect exit -- true", "PROVEN", &[]);
    place.verdict("run --expect tests -- true", "UNPROVEN", &["no-tests"]);
    assert_eq!(
        place.verdict("run --expect exit -- false", "UNPROVEN", &["exit-nonzero"])["reasons"][0]["refutes"],
        true
    );
    assert_eq!(
        place.receipt_ids().len(),
        5,
        "failing runs are recorded like passing ones"
    );
}

#[test]
fn a_receipt_has_its_fields_and_no_absolute_path() {
    let place = World::new().project("first");
    place.configure(
        "tools = ['sh -c \"echo tool 1.0 from $PWD/bin\"']\nlimitations = ['unit tests only']",
    );
    place.receipt("run").ok();
    let first = place.receipt_ids()[0].clone();
    let ran =
        place.receipt("run --claim 'It works' --limit 'not on ARM' --task T-7 --trigger scheduled --agent bot").ok();
    ran.says("limitation: unit tests only")
        .says("limitation: not on ARM")
        .says("claim: It works");
    let receipt = place.last_receipt();
    let expected = json!({
        "type": "git-receipt", "format": 1, "kind": "run", "check": "test", "task": "T-7", "branch": "main", "exit_code": 0,
        "revision": place.git("rev-parse HEAD"), "signer": place.key(), "previous": first, "after": [first], "touched": [],
        "definition": { "command": ["sh", "-c", "sh test.sh"], "expect": ["tests"] }, "actor": { "agent": "bot", "trigger": "scheduled" },
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&receipt[field], value, "{field}");
    }
    assert_eq!(
        (&receipt["tests"]["passed"], &receipt["workspace_before"]),
        (&json!(2), &receipt["workspace_after"])
    );
    assert!(
        !receipt.to_string().contains(place.dir.to_str().unwrap()),
        "{receipt}"
    );
    assert_eq!(
        format!(
            "sha256:{}",
            &place.sh("git receipt show --output | sha256sum").stdout[..64]
        ),
        receipt["output_digest"]
    );

    let ledger: Vec<serde_json::Value> = place
        .read(".git/receipts/ledger.jsonl")
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert_eq!(
        ledger
            .iter()
            .map(|line| &line["entry"]["event"])
            .collect::<Vec<_>>(),
        ["start", "finish", "start", "finish"]
    );
    assert_eq!(
        (&ledger[2]["digest"], &ledger[2]["entry"]["previous"]),
        (&receipt["ledger"], &ledger[1]["digest"])
    );
}

#[test]
fn a_change_must_change_bytes() {
    let place = World::new().project("first");
    place
        .sh("echo a > a.txt; echo b > b.txt; echo old > state.local")
        .ok();
    let declined = place
        .receipt("--json run --expect change:a.txt -- cp -i b.txt a.txt")
        .exits(1);
    assert_eq!(
        (declined.json()["verdict"].clone(), place.read("a.txt")),
        (json!("UNPROVEN"), "a\n".to_owned())
    );
    place.verdict(
        "run --expect change -- sh -c 'echo a > a.txt'",
        "UNPROVEN",
        &["no-byte-change"],
    );
    place.verdict(
        "run --expect change -- chmod +x a.txt",
        "UNPROVEN",
        &["no-byte-change"],
    );
    place.verdict(
        "run --expect change:a.txt -- sh -c 'echo other > b.txt'",
        "UNPROVEN",
        &["no-byte-change"],
    );
    place.verdict(
        "run --expect change:state.local -- sh -c 'echo new > state.local'",
        "PROVEN",
        &[],
    );
    place.verdict(
        "run --expect change:dist.local -- mkdir dist.local",
        "UNPROVEN",
        &["no-byte-change"],
    );
    place.verdict(
        "run --expect change:dist.local --expect 'file:dist.local/**' -- touch dist.local/app",
        "PROVEN",
        &[],
    );
    place
        .in_dir("tests")
        .verdict("run --expect change:. -- touch new.txt", "PROVEN", &[]);

    let changed = place.verdict("run --expect change:a.txt -- cp b.txt a.txt", "PROVEN", &[]);
    place.commit("Change");
    assert_eq!(
        changed["checks"][0]["tree"],
        place.head_tree(),
        "such a receipt covers the files that the command made"
    );
}

#[test]
fn files_output_and_probes_are_observed() {
    let place = World::new().project("first");
    place.verdict(
        "run --expect 'file:dist/*.local' -- true",
        "UNPROVEN",
        &["file-missing"],
    );
    place.verdict(
        "run --expect 'file:dist/*.local' -- sh -c 'mkdir dist; printf built > dist/app.local'",
        "PROVEN",
        &[],
    );
    assert_eq!(
        place.last_receipt()["artifacts"]["dist/app.local"],
        format!(
            "sha256:{}",
            &place.sh("printf built | sha256sum").stdout[..64]
        )
    );

    place.verdict(
        r"run --expect 'output:^done in \d+ s$' -- printf 'start\n\033[32mdone\033[0m in 3 s\n'",
        "PROVEN",
        &[],
    );
    place.verdict(
        "run --expect output:^done -- echo not done",
        "UNPROVEN",
        &["output-mismatch"],
    );
    place.verdict(
        "run --expect 'output:^1500000$' -- seq 3000000",
        "PROVEN",
        &[],
    );

    place.verdict(
        "run --expect 'probe:test -e up.local' -- true",
        "UNPROVEN",
        &["probe-failed"],
    );
    place.verdict(
        "run --expect 'probe:test -e up.local' -- touch up.local",
        "PROVEN",
        &[],
    );
    place.verdict(
        "run --expect probe:no-such-probe -- true",
        "UNAVAILABLE",
        &["not-observed"],
    );
    place.verdict(
        "run --expect change --expect 'probe:date > answer.txt' -- true",
        "UNPROVEN",
        &["no-byte-change"],
    );
}

#[test]
fn a_workspace_that_changes_under_the_run_is_partial() {
    let place = World::new().project("first");
    place.sh("git checkout -qb side && echo 42 side > answer.txt && git commit -qam Side && git checkout -q main").ok();
    for script in [
        "echo 43 >> answer.txt",
        "rm answer.txt",
        "git checkout -q side",
        "git checkout -q side; git checkout -q main",
    ] {
        let result = place.verdict(
            &format!("run --expect exit -- sh -c '{script}'"),
            "PARTIAL",
            &["workspace-changed"],
        );
        assert!(
            result["reasons"][0]["detail"]
                .as_str()
                .unwrap()
                .contains("answer.txt")
        );
        place.git("checkout -qf main");
    }
    place.sh("git checkout -qb adds && touch fix && git add fix && git commit -qm Adds && git checkout -q main").ok();
    place.verdict(
        "run --expect exit -- sh -c 'git checkout -q adds; git checkout -q main'",
        "PARTIAL",
        &["workspace-changed"],
    );
    place.verdict(
        "run --expect exit -- sh -c 'git checkout -qb same; git commit -q --allow-empty -m Meanwhile'",
        "PROVEN",
        &[],
    );
    place.verdict(
        "run --expect exit -- sh -c 'rm answer.txt; false'",
        "UNPROVEN",
        &["exit-nonzero", "workspace-changed"],
    );
    place
        .receipt("run --expect exit -- touch test.sh")
        .ok()
        .says("limitation: written during the run, ending with the same bytes: test.sh");
}

#[test]
fn a_file_left_by_the_run_makes_the_later_tree_partial() {
    let place = World::new().project("first");
    place.write("tests/litter.sh", "date > coverage.out\n");
    place.commit("Litter");
    place
        .receipt("run")
        .ok()
        .says("touched coverage.out")
        .says("`check` says PARTIAL, left-files");
    place.verdict("check HEAD", "PROVEN", &[]);
    place.verdict("check", "PARTIAL", &["left-files"]);
}

#[test]
fn thresholds_lower_a_pass_and_tolerate_turns_a_gap_into_a_limitation() {
    let place = World::new().project("first");
    place.write(
        "test.sh",
        "printf '1..3\\nok 1 - a\\nok 2 - b # SKIP\\nok 3 - c # SKIP\\n'",
    );
    place.configure("min_tests = 2\nmax_skipped = 1");
    place.verdict("run", "PARTIAL", &["too-few-tests", "too-many-skips"]);
    place.configure("tolerate = ['too-many-skips']");
    place
        .receipt("run")
        .exits(3)
        .says("too-few-tests: 1 passed")
        .says("limitation: too-many-skips (tolerated): 2 skipped");
    place.verdict("check", "PARTIAL", &["too-few-tests"]);
}

#[test]
fn reuse_skips_only_what_is_proven() {
    let place = World::new().project("first");
    place.write("tests/count.sh", "echo ran >> runs.local\n");
    for _ in 0..2 {
        place.verdict("run --reuse", "PROVEN", &[]);
    }
    assert_eq!(place.read("runs.local"), "ran\n");
    place.write("answer.txt", "41");
    for _ in 0..2 {
        place.verdict("run --reuse", "UNPROVEN", &["tests-failed", "exit-nonzero"]);
    }
    assert_eq!(place.read("runs.local").lines().count(), 3);
}

#[test]
fn a_clean_run_has_setup_and_no_ignored_file() {
    let place = World::new().project("first");
    place.write("tests/needs.sh", "test -e made.local && test ! -e stray.local && test -z \"$STRAY\" && test \"$TZ\" = UTC -a \"$PASSED\" = yes\n");
    place.configure("setup = 'touch made.local'\nenv = ['TZ=UTC', 'PASSED']");
    place.write("stray.local", "");
    let place = place.with_env("STRAY", "1").with_env("PASSED", "yes");
    place.verdict("run", "UNPROVEN", &["tests-failed", "exit-nonzero"]);
    place.verdict("run --clean", "PROVEN", &[]);
    assert!(!place.exists("made.local"));

    place.commit("Needs");
    place.write("answer.txt", "41");
    place.verdict("run --clean --rev HEAD", "PROVEN", &[]);
    place.write(
        ".receipts.toml",
        place
            .read(".receipts.toml")
            .replace("touch made.local", "false"),
    );
    place.verdict("run --clean", "UNAVAILABLE", &["setup-failed"]);
}

#[test]
fn a_check_runs_from_its_directory_and_a_command_from_here() {
    let place = World::new().project("first");
    let below = place.in_dir("tests");
    below.verdict("run", "PROVEN", &[]);
    below.verdict("run --expect exit -- test -e always.sh", "PROVEN", &[]);
    assert_eq!(place.last_receipt()["definition"]["directory"], "tests");
    place.write(".receipts.toml", "[check.a]\nrun = ['test', '-e', 'always.sh']\ndirectory = 'tests'\nexpect = ['exit']\n[check.b]\nrun = 'false'\nrequired = false\n");
    place
        .in_dir(&place.home)
        .sh(&format!(
            "git -C {} receipt --json run",
            place.dir.display()
        ))
        .verdict("PROVEN", &[]);
    place.verdict("run a b", "UNPROVEN", &["exit-nonzero"]);
}

#[test]
fn clutter_is_pointed_out_with_the_line_to_ignore_it() {
    let place = World::new().project("first");
    for number in 0..30 {
        place.write(format!(".venv/lib/{number}.py"), "");
    }
    place
        .receipt("init")
        .ok()
        .says("echo '.venv/' >> .gitignore");
    place
        .receipt("run")
        .ok()
        .says(".venv/ (30 files) is not ignored")
        .says("echo '.venv/' >> .gitignore");
    let receipt = place.last_receipt();
    assert_eq!(
        (
            receipt["untracked"].as_array().unwrap().len(),
            &receipt["totals"]["untracked"]
        ),
        (20, &json!(30))
    );
}

#[test]
fn a_snapshot_past_the_limit_is_not_kept_and_the_receipt_says_so() {
    let place = World::new().project("first");
    place
        .sh("git config receipt.snapshotLimit 1k; seq 1000 > large.txt")
        .ok();
    place.verdict("run", "PROVEN", &[]);
    assert_eq!(place.last_receipt()["snapshot"], "not-kept");
    place.verdict("verify --local", "UNAVAILABLE", &["snapshot-missing"]);
    place.commit("Large");
    place.verdict("verify --local", "PROVEN", &[]);
}

#[test]
fn evidence_stays_under_its_cap_and_the_oldest_goes_first() {
    let place = World::new().project("first");
    place.git("config receipt.evidenceLimit 300k");
    for _ in 0..6 {
        place
            .receipt("run --expect exit -- head -c 100000 /dev/urandom > /dev/null")
            .ok();
    }
    let kept: u64 = place
        .sh("find .git/receipts/evidence -type f -exec cat {} + | wc -c")
        .stdout
        .trim()
        .parse()
        .unwrap();
    assert!(kept <= 300 << 10, "{kept}");
    let ids = place.receipt_ids();
    place.receipt(&format!("show --output {}", ids[0])).ok();
    place
        .receipt(&format!("show --output {}", ids[5]))
        .refuses("is not here");
}

#[test]
fn sixteen_first_runs_at_once_make_one_key_and_sixteen_receipts() {
    let place = World::new().repo("first");
    place.add_project();
    let children: Vec<_> = (0..16).map(|_| place.spawn("run")).collect();
    children
        .into_iter()
        .for_each(|child| drop(Ran::of(child).ok()));
    let log = place.receipt("log --all --json").json();
    let distinct = |field: &str| {
        log["receipts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|shown| shown["receipt"][field].to_string())
            .collect::<std::collections::HashSet<_>>()
            .len()
    };
    assert_eq!((distinct("signer"), distinct("previous")), (1, 16));
    assert_eq!(place.git("rev-list --count refs/receipts/store"), "1");
}

#[test]
fn a_secret_reaches_no_receipt_log_ledger_or_ref() {
    let (token, shaped) = ("s3cr3t-value-0f-t0ken", format!("ghp_{}", "a1B2".repeat(9)));
    let place = World::new()
        .project("first")
        .with_env("DEPLOY_TOKEN", token);
    let script = format!(
        "printf s3cr3t-val; sleep 0.1; echo ue-0f-t0ken {shaped} https://me:hunter22@example.com; echo 1..1; echo not ok 1 - $DEPLOY_TOKEN"
    );
    place.write("leak.local", script);
    place
        .receipt(&format!(
            "run --claim {token} --expect probe:'echo {token}' -- sh leak.local {token}"
        ))
        .exits(1);
    place.receipt(&format!("run --agent {token} --expect probe:'echo {token}' --expect output:{token} -- sh -c 'touch $0.log; echo $0' {token}")).ok();
    let ids = place.receipt_ids();
    let everything = format!(
        "cat .git/receipts/ledger.jsonl; git log -p refs/receipts/store refs/receipts/notes; git receipt log --all --json; git receipt show --output {}",
        ids[1]
    );
    place
        .sh(&everything)
        .ok()
        .says("[redacted]")
        .never_says(token)
        .never_says(&shaped)
        .never_says("hunter22");
    place.verdict(
        &format!("verify {} --local", ids[0]),
        "UNAVAILABLE",
        &["redacted"],
    );
}
