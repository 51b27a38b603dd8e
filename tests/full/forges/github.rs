//! The workflows of `init --ci github`, and the action's outputs.

use super::act::{Job, pull_request};
use super::team::Team;
use crate::support::forge::{Forge, TOKEN};
use crate::support::{Ran, TOOLS};
use serde_json::{Value, json};

const WORKFLOW: &str = ".github/workflows/receipts.yml";

fn job<'a>(team: &'a Team, forge: &Forge, commit: &str) -> Job<'a> {
    Job {
        team,
        clone_url: format!("file://{}", team.world.remote().dir.display()),
        commit: commit.to_owned(),
        server_url: forge.url.clone(),
        token: "dummy-read-only",
        has_key: false,
    }
}

/// Both workflows, one after the other. Gives what the first did.
fn both(team: &Team, forge: &Forge, commit: &str, event_name: &str, event: Value) -> Ran {
    let tested = job(team, forge, commit).run(event_name, event, &format!("-W {WORKFLOW}"));
    println!("{tested}");
    let main = team.world.remote().git("rev-parse main");
    let run = json!({ "id": 1, "event": event_name, "head_sha": commit, "conclusion": "success", "html_url": "https://forge.example/run/1" });
    Job {
        token: TOKEN,
        has_key: true,
        ..job(team, forge, &main)
    }
    .run(
        "workflow_run",
        json!({ "workflow_run": run }),
        "-W .github/workflows/receipts-record.yml",
    )
    .ok();
    tested
}

fn started() -> (Team, Forge) {
    let team = Team::new("github");
    team.sample(WORKFLOW, 0);
    let forge = team.publish("github");
    team.ana.git("switch -qc topic");
    (team, forge)
}

#[test]
fn a_change_goes_through_a_pull_request_and_the_queue_to_a_main_that_has_moved() {
    let (team, forge) = started();
    let ana = &team.ana;
    team.edit("a", "false");
    team.edit("a", ": on the way");
    let tip = team.edit("a", ": done");
    ana.sh("git receipt run --reuse && git push -q origin topic")
        .ok();
    team.ran();
    both(
        &team,
        &forge,
        &tip,
        "pull_request",
        pull_request(&tip, "main", None),
    )
    .ok();
    assert_eq!(team.ran(), "");
    assert_eq!(
        forge.status(&tip, "receipts"),
        "success: PROVEN by ana: 2 checks, 2 tests passed, 1 carried"
    );

    ana.git("switch -q main");
    team.edit("b", ": moved");
    ana.git("push -q --no-verify && git switch -qc queue && git merge -q --no-edit topic && git push -q origin queue");
    let queued = ana.git("rev-parse HEAD");
    both(
        &team,
        &forge,
        &queued,
        "merge_group",
        json!({ "merge_group": { "base_ref": "refs/heads/main" } }),
    )
    .ok();
    assert_eq!(team.ran(), "b");
    assert_eq!(
        forge.status(&queued, "receipts/a"),
        "success: PROVEN by ana: 1 passed; carried"
    );
    assert_eq!(
        forge.status(&queued, "receipts/b"),
        "success: PROVEN by ci: 1 passed"
    );

    ana.git("switch -q main");
    team.edit("b", "false");
    ana.git("merge -q --squash topic && git commit -qm Squash && git push -q --no-verify");
    let squashed = ana.git("rev-parse HEAD");
    both(
        &team,
        &forge,
        &squashed,
        "push",
        json!({ "after": squashed }),
    )
    .fails();
    assert_eq!(team.ran(), "b");
    assert!(
        forge
            .status(&squashed, "receipts")
            .starts_with("failure: UNPROVEN overall; b: tests-failed (run by ci)")
    );
    ana.git("fetch -q");
    ana.verdict("check HEAD", "UNPROVEN", &["tests-failed", "exit-nonzero"]);
    team.assert_tests_never_saw(TOKEN);
}

#[test]
fn a_sample_catches_a_carried_pass_that_does_not_hold() {
    let (team, forge) = started();
    let flag = team.ana.home.join("flag");
    team.edit("a", &format!("test -e {}", flag.display()));
    team.ana
        .sh("touch ~/flag && git receipt run && rm ~/flag")
        .ok();
    team.sample(WORKFLOW, 100);
    team.ana.commit("Replay all");
    team.ana.git("push -q origin topic");
    let tip = team.ana.git("rev-parse HEAD");

    both(
        &team,
        &forge,
        &tip,
        "pull_request",
        pull_request(&tip, "main", None),
    )
    .fails();
    assert_eq!(
        forge.status(&tip, "receipts/b"),
        "success: PROVEN by ana: 1 passed; carried; replayed by ci"
    );
    let status = forge.status(&tip, "receipts");
    assert!(
        status.starts_with(
            "failure: UNPROVEN overall; a: the run signed by ana diverged in a replay by ci"
        ),
        "{status}"
    );
}

#[test]
fn of_a_forks_receipts_only_trusted_ones_count_or_are_kept() {
    let (team, forge) = started();
    let fork = team.world.person("fork");
    fork.git(&format!(
        "clone -q --bare {} .",
        team.world.remote().dir.display()
    ));
    let address = fork.dir.display().to_string();
    team.edit("a", ": by a member");
    team.ana
        .sh(&format!(
            "git receipt run a && git receipt push {address} && git push -q {address} topic"
        ))
        .ok();
    let ben = team.world.person("ben");
    ben.git(&format!("clone -q -b topic {address} ."));
    ben.sh("echo : by a stranger >b/test.sh && git receipt key trust ben && git commit -qam Mine && git receipt run b && git receipt push").ok();
    ben.git(&format!(
        "push -q {} HEAD:refs/pull/1/head HEAD:refs/heads/his-own-base",
        team.world.remote().dir.display()
    ));
    let tip = ben.git("rev-parse HEAD");
    team.ran();

    both(
        &team,
        &forge,
        &tip,
        "pull_request",
        pull_request(&tip, "his-own-base", Some(&address)),
    )
    .ok();
    assert_eq!(team.ran(), "b");
    assert_eq!(
        forge.status(&tip, "receipts"),
        "success: PROVEN by ana, ci: 2 checks, 2 tests passed, 1 carried"
    );
    team.ana.receipt("fetch").ok();
    team.ana
        .receipt("log --all --json")
        .ok()
        .never_says(&ben.key());
}

#[test]
fn a_changed_check_gets_green_once_a_person_has_agreed() {
    let (team, forge) = started();
    team.sample(WORKFLOW, 100);
    team.ana.sh("git mv a/run.sh a/go.sh && sed -i s,a/run.sh,a/go.sh, .receipts.toml && git commit -qam Rename && git push -q origin topic").ok();
    let tip = team.ana.git("rev-parse HEAD");
    let ci = || {
        both(
            &team,
            &forge,
            &tip,
            "pull_request",
            pull_request(&tip, "main", None),
        )
    };
    ci().fails();

    team.ana
        .sh("git receipt fetch && git receipt accept --waive check-changed --check a && git receipt push")
        .ok();
    ci().ok();
    assert!(
        forge
            .status(&tip, "receipts/a")
            .starts_with("success: PROVEN by ci: 1 passed")
    );
    ci().ok();
    assert!(forge.status(&tip, "receipts/a").contains("replayed by ci"));
}

#[test]
fn a_sample_that_cannot_be_replayed_fails_the_job() {
    let team = Team::new("github");
    team.sample(WORKFLOW, 100);
    team.ana.sh(r#"sed -i "s/^\[check.a\]/&\nrequires = 'test -e ~\/tool'/" .receipts.toml && touch ~/tool"#).ok();
    let forge = team.publish("github");
    let tip = team.ana.git("rev-parse HEAD");
    both(&team, &forge, &tip, "push", json!({ "after": tip }))
        .fails()
        .says("replay = false");
}

#[test]
fn a_commit_of_main_is_judged_by_its_own_policy_and_gets_its_history() {
    let team = Team::new("github");
    team.sample(WORKFLOW, 0);
    let own_check =
        "[check.old]\nrun = 'git cat-file -e HEAD~1'\nexpect = ['exit']\nhistory = true\n";
    team.ana.write(
        ".receipts.toml",
        team.ana.read(".receipts.toml") + own_check,
    );
    team.ana.commit("Before");
    let forge = team.publish("github");
    let first = team.edit("a", ": first");
    team.ana.sh("git mv a/run.sh a/go.sh && sed -i s,a/run.sh,a/go.sh, .receipts.toml && git commit -qam Rename && git push -q --no-verify").ok();
    both(&team, &forge, &first, "push", json!({ "after": first })).ok();
    assert!(
        forge
            .status(&first, "receipts")
            .starts_with("success: PROVEN by ana, ci: 3 checks")
    );
}

#[test]
fn every_commit_is_asked_for_only_on_request() {
    let team = Team::new("github");
    team.sample(WORKFLOW, 0);
    team.ana
        .sh(r"sed -i 's/^\( *\)task: .*/&\n\1every-commit: true/' .github/workflows/*")
        .ok();
    let forge = team.publish("github");
    team.ana.git("switch -qc topic");
    let first = team.edit("a", ": on the way");
    let tip = team.edit("a", ": done");
    team.ana
        .sh("git receipt run && git push -q origin topic")
        .ok();
    both(
        &team,
        &forge,
        &tip,
        "pull_request",
        pull_request(&tip, "main", None),
    )
    .fails();
    assert!(
        forge
            .status(&tip, "receipts")
            .starts_with(&format!("pending: PARTIAL overall; a on {}", &first[..7]))
    );
}

#[test]
fn the_verdicts_are_outputs_that_can_skip_a_job() {
    let (team, forge) = started();
    let skip_if_proven = |name: &str| {
        format!(
            "  {name}:\n    needs: receipts\n    if: fromJSON(needs.receipts.outputs.checks).{name} != 'PROVEN'\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo {name} >>{}\n",
            team.world.path("ran").display()
        )
    };
    let judge = "on: pull_request\njobs:\n  receipts:\n    runs-on: ubuntu-latest\n    outputs:\n      checks: ${{ steps.judge.outputs.checks }}\n    steps:\n      - uses: actions/checkout@v7\n      - id: judge\n        uses: ./.github/actions/git-receipt\n";
    team.ana.write(
        ".github/workflows/own.yml",
        judge.to_owned() + &skip_if_proven("a") + &skip_if_proven("b"),
    );
    let tip = team.edit("b", ": new");
    team.ana.git("push -q origin topic");
    job(&team, &forge, &tip)
        .run(
            "pull_request",
            pull_request(&tip, "main", None),
            "-W .github/workflows/own.yml",
        )
        .ok()
        .says("verdict=PARTIAL");
    assert_eq!(team.ran(), "b");
}

#[test]
fn the_written_workflows_pass_the_linter_and_an_edited_one_is_kept() {
    let team = Team::new("github");
    // With the action beside them, their inputs are checked too.
    team.ana
        .sh(&format!("{}/actionlint/bin/actionlint", TOOLS.display()))
        .ok();
    team.ana
        .receipt("init --ci github")
        .ok()
        .never_says("wrote")
        .never_says("is kept");
    team.sample(WORKFLOW, 50);
    team.ana
        .receipt("init --ci github")
        .ok()
        .says("receipts.yml is kept as it is");
    assert!(team.ana.read(WORKFLOW).contains("\"50\""));
}
