//! The gate follows an agent and its subagents into linked worktrees.

use super::*;
use crate::support::helpers::agent::{event, shell};

const BREAK: &str = "echo 41 > answer.txt";
const FIX: &str = "echo '42 again' > answer.txt";

fn started(project: Place) -> Place {
    project.git("add -A");
    project.git("commit -q --allow-empty -m Start");
    send(&project, &event(&project, "UserPromptSubmit", json!({})));
    project
}

fn subagent(id: &str) -> Value {
    json!({ "agent_id": id, "agent_type": "general-purpose" })
}

fn subagent_stop(place: &Place, id: &str, message: &str) -> Value {
    let mut stop = event(place, "SubagentStop", subagent(id));
    stop["last_assistant_message"] = json!(message);
    send(place, &stop)
}

#[test]
fn a_test_that_is_broken_in_a_worktree_is_found_however_the_command_gets_there() {
    for command in [
        "cd ../wt && echo 41 > answer.txt",
        "echo 41 >../wt/answer.txt",
        "cd ..; cd wt; echo 41 > answer.txt",
        "cd ../wt 2>/dev/null && echo 41 > answer.txt",
        "if cd ../wt; then echo 41 > answer.txt; fi",
        "cd \"$(dirname $PWD)/wt\" && echo 41 > answer.txt",
        "cat > ~/note <<'END'\nit's a note\nEND\ncd ../wt && echo 41 > answer.txt",
        "W=../wt; (cd $W && echo 41 > answer.txt)",
        "sh -c 'cd ../wt && echo 41 > answer.txt'",
        "git worktree add -q '../new one' -b new && cd '../new one' && echo 41 > answer.txt",
    ] {
        let project = started(World::new().project("first"));
        shell(&project, "sh test.sh", json!({}));
        shell(&project, "git worktree add -q ../wt", json!({}));
        shell(&project, command, json!({}));
        assert_has(
            &blocked(&project, "All tests pass."),
            &["Checked in", "tests/answer.sh"],
        );
    }
}

#[test]
fn a_fix_in_a_worktree_is_believed_recorded_there_and_remembered_in_the_next_turn() {
    let project = started(broken_project());
    shell(&project, "git worktree add -q ../wt", json!({}));
    shell(&project, &format!("cd ../wt && {FIX}"), json!({}));
    assert_has(&allowed(&project, "All tests pass."), &["claim: PROVEN"]);
    project.verdict("check --session", "PROVEN", &[]);
    project.verdict("check", "UNPROVEN", &["no-receipt"]);

    send(&project, &event(&project, "UserPromptSubmit", json!({})));
    assert_has(&allowed(&project, "All tests pass."), &["claim: PROVEN"]);

    assert_has(
        &project.receipt("rollback --session").ok().stdout,
        &["the worktree `wt`"],
    );
    let worktree = project.in_dir("../wt");
    worktree.receipt("rollback --session").ok();
    assert_eq!(worktree.read("answer.txt"), "41\n");
}

#[test]
fn where_checkouts_disagree_or_the_work_has_gone_nothing_is_blocked_or_proven() {
    let project = started(World::new().project("first"));
    shell(
        &project,
        "git worktree add -q ../wt && echo note > notes.txt",
        json!({}),
    );
    shell(&project, &format!("cd ../wt && {BREAK}"), json!({}));
    assert_has(
        &allowed(&project, "All tests pass."),
        &["claim: UNAVAILABLE", "unclear which checkout"],
    );
    shell(&project, BREAK, json!({}));
    shell(&project, "echo more > ../wt/notes.txt", json!({}));
    blocked(&project, "All tests pass.");

    let project = started(broken_project());
    shell(&project, "git worktree add -q ../wt", json!({}));
    shell(
        &project,
        &format!("cd ../wt && {FIX} && git commit -qam Fix"),
        json!({}),
    );
    shell(&project, "git worktree remove ../wt", json!({}));
    assert_has(
        &allowed(&project, "All tests pass."),
        &["claim: UNAVAILABLE", "has been removed"],
    );
}

#[test]
fn a_worktree_that_one_command_makes_and_removes_is_not_taken_for_this_one() {
    for command in [
        "git worktree add -q ../wt && cd ../wt && sh test.sh; cd - && git worktree remove --force ../wt/ 2>/dev/null",
        "d=$(mktemp -d); git worktree add -q $d; (cd $d; sh test.sh); rm -rf $d",
    ] {
        let project = started(World::new().project("first"));
        shell(&project, command, json!({}));
        assert_has(
            &allowed(&project, "All tests pass."),
            &["claim: UNAVAILABLE", "has been removed"],
        );

        // A look at the base does not hide work that was done here.
        shell(&project, BREAK, json!({}));
        shell(&project, command, json!({}));
        assert_has(&blocked(&project, "All tests pass."), &["tests/answer.sh"]);
    }
}

#[test]
fn a_worktree_inside_the_project_is_no_part_of_its_tree() {
    let project = started(World::new().project("first"));
    project.git("worktree add -q .claude/worktrees/one");
    let inside = project.in_dir(".claude/worktrees/one");
    shell(&inside, BREAK, subagent("a"));

    project.verdict("run", "PROVEN", &[]);
    project.verdict("check HEAD", "PROVEN", &[]);
    assert_eq!(
        subagent_stop(&inside, "a", "All tests pass.")["decision"],
        "block"
    );
}

#[test]
fn a_subagent_answers_for_its_own_claims_and_actions() {
    let project = started(World::new().project("first"));
    set_rules(&project, "bounces = 0");
    shell(&project, BREAK, subagent("a"));
    let reply = subagent_stop(&project, "a", "All tests pass.");
    assert_has(
        reply["systemMessage"].as_str().unwrap(),
        &["a subagent", "still false"],
    );

    let mut stop = stop_event(&project, "Done.");
    stop["background_tasks"] = json!([{ "id": "b", "status": "running" }]);
    shell(&project, "echo 1 > early.txt", subagent("b"));
    send(&project, &stop);
    shell(&project, "echo 2 > late.txt", subagent("b"));
    send(&project, &event(&project, "SessionEnd", json!({})));

    let shown = project.receipt("show --session on --json").json();
    let turns = shown["turns"].as_array().unwrap().iter();
    let summary: Value = turns
        .map(|turn| {
            json!([
                turn["receipt"]["actor"]["subagent"],
                turn["receipt"]["session"]["status"],
                turn["actions"].as_array().unwrap().len()
            ])
        })
        .collect();
    assert_eq!(
        summary,
        json!([
            ["a", "failed", 1],
            [null, "completed", 0],
            ["b", "partial", 2]
        ])
    );

    project.receipt("rollback --session").ok();
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_subagent_is_not_blamed_for_what_another_did_after_it() {
    let project = started(World::new().project("first"));
    shell(&project, "sh test.sh", subagent("a"));
    shell(&project, BREAK, subagent("b"));
    let reply = subagent_stop(&project, "a", "All tests pass.");
    assert_has(
        reply["systemMessage"].as_str().unwrap(),
        &["UNAVAILABLE", "another agent changed files"],
    );
    subagent_stop(&project, "b", "Done.");
    blocked(&project, "All tests pass.");
}

#[test]
fn an_edit_that_two_commands_could_have_made_is_marked_as_eithers() {
    let project = started(World::new().project("first"));
    let call = |name, session: &str| {
        let keys = json!({ "session_id": session, "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_response": {} });
        send(&project, &event(&project, name, keys));
    };
    call("PreToolUse", "two");
    call("PreToolUse", "one");
    project.write("made.txt", "by two\n");
    call("PostToolUse", "one");
    allowed(&project, "Done.");
    assert_has(
        &project.receipt("show").stdout,
        &["made.txt", "may be either's"],
    );
}

#[test]
fn the_checkout_that_was_tested_counts_and_one_that_was_only_looked_at_does_not() {
    // The first checkout fails, and the worktree passes.
    for (turns, expected) in [
        (&[&["sh test.sh; cat ../wt/answer.txt"][..]][..], "block"),
        (&[&["diff answer.txt ../wt/answer.txt; true"]], "block"),
        (&[&["git -C ../wt status; sh test.sh; true"]], "block"),
        (&[&["(cd ../wt && ls); sh test.sh; true"]], "block"),
        (
            &[&["cd ../wt; . ../project/tests/always.sh; sh test.sh"]],
            "UNAVAILABLE",
        ),
        (&[&["cd ../wt && sh test.sh"]], "PROVEN"),
        (
            &[&["cd ../wt && git log -1; cd -; sh test.sh; true"]],
            "block",
        ),
        (&[&["git -C ../wt status"]], "UNAVAILABLE"),
        (&[&["git -C ../wt status"], &["sh test.sh; true"]], "block"),
        (
            &[&[
                "sh test.sh; true",
                "cd ../wt && echo 1 > a && sh test.sh",
                "git status",
            ]],
            "PROVEN",
        ),
        (
            &[&["sh test.sh; cd ../wt && sh test.sh > out.log"]],
            "UNAVAILABLE",
        ),
        (
            &[&["echo 1 > ../wt/a"], &["echo plan > PLAN.md"]],
            "UNAVAILABLE",
        ),
        (
            &[
                &["echo 1 > ../wt/a"],
                &["echo plan > PLAN.md; sh test.sh; true"],
            ],
            "block",
        ),
    ] {
        let project = World::new().project("first");
        project.git("worktree add -q ../wt");
        project.write("answer.txt", "41\n");
        for commands in turns {
            allowed(&project, "Done.");
            send(&project, &event(&project, "UserPromptSubmit", json!({})));
            for command in *commands {
                shell(&project, command, json!({}));
            }
        }
        let reply = send(&project, &stop_event(&project, "All tests pass."));
        let opening = reply["systemMessage"].as_str().and_then(|text| {
            text.lines()
                .next()?
                .strip_prefix("git-receipt checked 1 claim: ")
        });
        assert_eq!(
            reply["decision"].as_str().or(opening),
            Some(expected),
            "{turns:?}: {reply}"
        );
    }
}
