//! The scenarios. Only what goes through `transcript` is written down; the rest sets the scene.

use super::transcript::assert_snapshots;
use crate::support::{Place, note_path};
use serde_json::{Value, json};

fn newest_receipt(place: &Place) -> String {
    place.receipt_ids().remove(0)
}

#[test]
fn init_and_doctor() {
    assert_snapshots("init_and_doctor", |transcript| {
        let place = transcript.person("first");
        place.git("init -q && git remote add origin ../../server/project");
        place.world.remote().git("init -q --bare");
        place.write("Makefile", "test:\n\tsh test.sh\n");
        transcript.receipt(&place, "doctor");
        transcript.receipt(&place, "init");
        transcript.sh(&place, "cat .receipts.toml .git/hooks/pre-push; git config --get-regexp 'remote|notes|receipt'");
        transcript.receipt(&place, "init");
        transcript.receipt(&place, "doctor");
        transcript.receipt(&place, "key show");
        transcript.receipt(&place, "init --agent claude");
        transcript.sh(&place, "cat .claude/settings.json");
        transcript.receipt(&place, "init --undo");
    });
}

#[test]
fn run_show_and_log() {
    assert_snapshots("run_show_and_log", |transcript| {
        let place = transcript.project();
        transcript.heading("A pass");
        transcript.receipt(
            &place,
            "run --task T-1 --claim 'It is 42' --limit 'Only sh'",
        );
        transcript.receipt(&place, "show");
        transcript.receipt(&place, "run --reuse");
        transcript.heading("A failure, on uncommitted files");
        place.write("answer.txt", "41\n");
        place.write("new.txt", "untracked\n");
        transcript.receipt(&place, "run");
        transcript.receipt(&place, "show");
        transcript.receipt(&place, "show --output");
        transcript.heading("A fresh checkout of HEAD");
        transcript.receipt(&place, "run --clean --rev HEAD");
        transcript.receipt(&place, "log");
        transcript.receipt(&place, "log --all -n 1");
    });
}

#[test]
fn run_ad_hoc() {
    assert_snapshots("run_ad_hoc", |transcript| {
        let place = transcript.project();
        transcript.receipt(&place, "run -- sh test.sh");
        transcript.heading("No report");
        transcript.receipt(&place, "run -- true");
        transcript.heading("A failure, and a missing program");
        transcript.receipt(&place, "run -- sh -c 'exit 7'");
        transcript.receipt(&place, "run -- no-such-program");
        transcript.heading("An expectation");
        transcript.receipt(
            &place,
            "run --expect file:made.txt -- sh -c 'echo made > made.txt'",
        );
        transcript.receipt(&place, "show");
    });
}

#[test]
fn run_several_checks() {
    assert_snapshots("run_several_checks", |transcript| {
        let place = transcript.project();
        let more = "[check.lint]\nrun = 'false'\nexpect = ['exit']\n\
                    [check.build]\nrun = 'true'\nexpect = ['exit']\ntools = ['echo compiler 1.0']\n";
        place.write(".receipts.toml", place.read(".receipts.toml") + more);
        place.commit("Add checks");
        transcript.receipt(&place, "run");
        transcript.receipt(&place, "check");
        transcript.receipt(&place, "run build");
    });
}

#[test]
fn check() {
    assert_snapshots("check", |transcript| {
        let place = transcript.project();
        place.write("tests/moody.sh", "test ! -e ~/broken\n");
        place.commit("Add a test");
        transcript.heading("No receipt");
        transcript.receipt(&place, "check");
        transcript.heading("Proven");
        place.receipt("run").ok();
        transcript.receipt(&place, "check");
        transcript.heading("Stale");
        place.write("answer.txt", "42, edited\n");
        transcript.receipt(&place, "check");
        transcript.heading("A range");
        place.commit("Edit");
        transcript.receipt(&place, "check HEAD~2..HEAD");
        transcript.heading("Failed, then flaky");
        place.sh("touch ~/broken; git receipt run --clean").exits(1);
        transcript.receipt(&place, "check");
        place.sh("rm ~/broken").ok();
        transcript.receipt(&place, "run");
        transcript.receipt(&place, "check");
    });
}

#[test]
fn verify() {
    assert_snapshots("verify", |transcript| {
        let place = transcript.project();
        place.receipt("run").ok();
        transcript.heading("A match");
        transcript.receipt(&place, "verify --local");
        transcript.receipt(&place, "show");
        transcript.heading("A divergence, since a test needs an ignored file");
        place.write("tests/needs.sh", "test -e here.local\n");
        place.write("here.local", "");
        place.commit("Need an ignored file");
        place.receipt("run").ok();
        transcript.receipt(&place, "verify --local");
        transcript.receipt(&place, "check");
    });
}

#[test]
fn status_and_accept() {
    assert_snapshots("status_and_accept", |transcript| {
        let place = transcript.published_project();
        transcript.receipt(&place, "status");
        transcript.heading("Only a person's key can accept");
        transcript.receipt(&place, "accept");
        place
            .receipt("key trust first --human && git commit -qam Human && git push -q --no-verify")
            .ok();
        place.git("switch -qc feature");
        place.write("answer.txt", "42, edited\n");
        place.git("commit -qam Edit -m 'Task: T-1'");
        transcript.receipt(&place, "status");
        transcript.receipt(&place, "accept --claim 'Tried it'");
        transcript.receipt(&place, "show");
        transcript.receipt(&place, "accept --check test --waive flaky");
        transcript.receipt(&place, "status");
    });
}

#[test]
fn ledger_and_audit() {
    assert_snapshots("ledger_and_audit", |transcript| {
        let place = transcript.project();
        place.receipt("run --trigger scheduled --agent bot").ok();
        // A note's lines are in the order of their ids, so the receipt that is edited below gets a
        // note to itself.
        place.write("answer.txt", "42, edited\n");
        place.receipt("run -- true").exits(3);
        place.receipt("run -- false").exits(1);
        // Grouped by day, the runs would split at midnight.
        transcript.receipt(&place, "ledger --by check");
        transcript.receipt(&place, "audit");
        transcript.heading("A receipt was edited");
        let note = format!("refs/receipts/store:{}", note_path(&place.head_tree()));
        place.overwrite_note(
            &place.head_tree(),
            &format!("git cat-file blob {note} | sed s/scheduled/manual/"),
        );
        transcript.receipt(&place, "audit");
    });
}

#[test]
fn lesson() {
    assert_snapshots("lesson", |transcript| {
        let place = transcript.project();
        transcript.receipt(
            &place,
            "lesson add 'It is 42' --trigger 'when asked' --path answer.txt --check test",
        );
        transcript.receipt(&place, "lesson list");
        transcript.receipt(&place, "show");
        place.write("answer.txt", "42, edited\n");
        transcript.receipt(&place, "lesson list");
        transcript.receipt(&place, "lesson recheck");
    });
}

#[test]
fn claims() {
    assert_snapshots("claims", |transcript| {
        let place = transcript.project();
        transcript.receipt(&place, "claims <<E\nI had a look.\nE");
        transcript.receipt(&place, "claims <<E\nAll tests pass.\nE");
        place.write("answer.txt", "41\n");
        transcript.receipt(
            &place,
            "claims <<'E'\nI updated `answer.txt`. Created `absent.txt`. All tests pass.\nE",
        );
        transcript.receipt(
            &place,
            "guard <<E\n{\"name\": \"write_file\", \"path\": \"answer.txt\"}\nE",
        );
        transcript.receipt(
            &place,
            "guard <<E\n{\"name\": \"write_file\", \"path\": \"test.sh\"}\nE",
        );
    });
}

/// An event as Claude Code sends it.
fn event(place: &Place, name: &str, mut fields: Value) -> Value {
    fields["hook_event_name"] = name.into();
    fields["session_id"] = "one".into();
    fields["cwd"] = json!(place.dir);
    fields
}

#[test]
fn agent_session() {
    assert_snapshots("agent_session", |transcript| {
        let place = transcript.project();
        let write = json!({ "tool_name": "Write", "tool_use_id": "1", "tool_input": { "file_path": "answer.txt" } });
        let fix = "echo 42, fixed > answer.txt; echo A=1 > .env";
        let shell =
            json!({ "tool_name": "Bash", "tool_use_id": "2", "tool_input": { "command": fix } });
        let stop = event(
            &place,
            "Stop",
            json!({ "last_assistant_message": "All tests pass." }),
        );

        transcript.agent_event(
            &place,
            event(&place, "SessionStart", json!({ "source": "startup" })),
        );
        transcript.agent_event(
            &place,
            event(&place, "UserPromptSubmit", json!({ "prompt": "Do it" })),
        );
        transcript.agent_event(&place, event(&place, "PreToolUse", write.clone()));
        place.write("answer.txt", "41\n");
        transcript.agent_event(&place, event(&place, "PostToolUse", write));
        transcript.heading("A stop that is blocked");
        transcript.agent_event(&place, stop.clone());
        transcript.agent_event(&place, event(&place, "PreToolUse", shell.clone()));
        place.sh(fix).ok();
        transcript.agent_event(&place, event(&place, "PostToolUse", shell));
        transcript.heading("A stop that is allowed");
        transcript.agent_event(&place, stop);
        transcript.receipt(&place, "show");
        transcript.receipt(&place, "show --diff");
        transcript.receipt(&place, "log --all");
        transcript.receipt(&place, &format!("rollback {}", newest_receipt(&place)));
    });
}

#[test]
fn rollback() {
    assert_snapshots("rollback", |transcript| {
        let place = transcript.project();
        place
            .receipt("run --expect change -- sh -c 'echo 43 > answer.txt; echo new > new.txt'")
            .ok();
        let run = newest_receipt(&place);
        transcript.receipt(&place, &format!("rollback {run} --dry-run"));
        transcript.heading("A file has changed since");
        place.write("new.txt", "edited\n");
        transcript.receipt(&place, &format!("rollback {run}"));
        transcript.heading("It is as the run left it");
        place.write("new.txt", "new\n");
        transcript.receipt(&place, &format!("rollback {run}"));
        transcript.receipt(&place, "show");
        transcript.sh(&place, "git status --porcelain");
    });
}

#[test]
fn push_and_fetch() {
    assert_snapshots("push_and_fetch", |transcript| {
        let first = transcript.published_project();
        first.write("answer.txt", "42, edited\n");
        first.commit("Edit");
        transcript.heading("The pre-push hook refuses, then allows");
        transcript.sh(&first, "git push -q");
        first.receipt("run").ok();
        transcript.sh(&first, "git push -q");
        transcript.heading("By hand");
        first.receipt("run -- sh test.sh").ok();
        transcript.receipt(&first, "push");
        transcript.receipt(&first, "push --evidence");
        let second = transcript.person("second");
        second.git("clone -q ../../server/project .");
        transcript.receipt(&second, "fetch");
        transcript.receipt(&second, "fetch");
        transcript.receipt(&second, "check HEAD");
    });
}

#[test]
fn export() {
    assert_snapshots("export", |transcript| {
        let place = transcript.project();
        place.receipt("run --claim 'It is <42>'").ok();
        transcript.receipt(&place, "export --format markdown");
        transcript.receipt(&place, "export --format junit");
        place.write("answer.txt", "41\n");
        place.commit("Break");
        place.receipt("run").exits(1);
        transcript.receipt(&place, "export --format markdown");
        transcript.receipt(&place, "export --format junit");
    });
}

#[test]
fn usage_errors() {
    assert_snapshots("usage_errors", |transcript| {
        let place = transcript.project();
        transcript.receipt(&place.in_dir(&place.home), "check");
        for words in [
            "chekc",
            "run --no-such-flag",
            "run tset",
            "check nowhere",
            "show abcdef12",
            "rollback",
        ] {
            transcript.receipt(&place, words);
        }
        place.write(".receipts.toml", "[check.test]\nrnu = 'true'\n");
        transcript.receipt(&place, "run");
    });
}
