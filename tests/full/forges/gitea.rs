//! Pull requests under a branch rule, on a real Gitea.

use super::act::{Job, pull_request};
use super::team::Team;
use crate::support::eventually;
use crate::support::gitea::Gitea;
use serde_json::{Value, json};

const PROJECT: &str = "/repos/ana/project";

/// Main is pushed, and needs the status `receipts`.
fn started() -> (Team, Gitea) {
    let team = Team::new("gitea");
    team.sample(".gitea/workflows/receipts.yml", 0);
    let gitea = Gitea::start(&team.world);
    gitea.connect(&team.ana);
    team.ana.commit("Start");
    team.ana
        .sh("git receipt init && git receipt run && git push -qu origin main")
        .ok();
    let rule = json!({
        "rule_name": "main", "enable_status_check": true, "status_check_contexts": ["receipts"],
        "block_admin_merge_override": true,
    });
    assert_eq!(
        gitea
            .call("POST", &format!("{PROJECT}/branch_protections"), rule)
            .0,
        201
    );
    team.ana.git("switch -qc topic");
    team.ran();
    (team, gitea)
}

fn open_pull_request(gitea: &Gitea) {
    let request = json!({ "title": "Work", "head": "topic", "base": "main" });
    eventually("the pull request is open", || {
        gitea
            .call("POST", &format!("{PROJECT}/pulls"), request.clone())
            .0
            == 201
    });
}

/// Whether Gitea merges `commit`. The only refusal that counts is the one for the status.
#[track_caller]
fn merges(gitea: &Gitea, commit: &str) -> bool {
    eventually("the pull request has the commit", || {
        let listed = gitea
            .call(
                "GET",
                &format!("{PROJECT}/git/refs/pull/1/head"),
                Value::Null,
            )
            .1;
        listed.to_string().contains(commit)
    });
    let mut answer = (0, Value::Null);
    eventually("Gitea has looked at the pull request", || {
        answer = gitea.call(
            "POST",
            &format!("{PROJECT}/pulls/1/merge"),
            json!({ "Do": "merge", "head_commit_id": commit }),
        );
        !answer.1.to_string().contains("try again later")
    });
    assert!(
        answer.0 == 200 || answer.1.to_string().contains("status checks"),
        "{answer:?}"
    );
    answer.0 == 200
}

#[test]
fn only_a_proven_pull_request_is_merged() {
    let (team, gitea) = started();
    let ana = &team.ana;
    ana.receipt("doctor")
        .ok()
        .says("origin takes refs/receipts/*");
    let commit = team.edit("a", ": no receipt");
    ana.receipt("publish").refuses("push it");
    ana.git("push -qu origin topic");
    open_pull_request(&gitea);
    assert!(!merges(&gitea, &commit));
    let refused_as = |commit: &str, start: &str| {
        ana.sh("git push -q && git receipt publish").ok();
        let status = gitea.status(commit, "receipts");
        assert!(status.starts_with(start), "{status}");
        assert!(!merges(&gitea, commit));
    };
    refused_as(&commit, "pending: PARTIAL overall; a: no-receipt");

    let commit = team.edit("a", "echo >>a/run.sh");
    ana.receipt("run a").exits(3);
    refused_as(
        &commit,
        "pending: PARTIAL overall; a: workspace-changed (run by ana)",
    );

    let commit = team.edit("a", "false");
    ana.receipt("run a").exits(1);
    refused_as(
        &commit,
        "failure: UNPROVEN overall; a: tests-failed (run by ana)",
    );

    let ben = team.world.person("ben");
    let as_ben = ana.with_env("GIT_RECEIPT_KEY", ben.home.join(".config/git-receipt/key"));
    ana.receipt(&format!("key trust ben {}", ben.key())).ok();
    let commit = team.edit("a", ": by a key that the branch added");
    as_ben.receipt("run a").ok();
    refused_as(&commit, "pending: PARTIAL overall; a: untrusted-signer");

    ana.sh("git receipt run a && git receipt push").ok();
    ana.with_env("GITEA_TOKEN", &gitea.read_only_token)
        .receipt("publish")
        .refuses("write:repository");
    ana.with_env("GITEA_TOKEN", "0123456789abcdef")
        .receipt("publish")
        .refuses("does not accept");
    ana.receipt("publish").ok().says("Posted 2 of these");
    // By now the commit has more statuses than fit on a page.
    ana.receipt("publish").ok().says("Nothing is new");
    assert_eq!(
        gitea.status(&commit, "receipts/a"),
        "success: PROVEN by ana: 1 passed"
    );
    assert!(merges(&gitea, &commit));
}

#[test]
fn the_workflow_proves_what_nobody_ran_and_the_code_of_a_fork_waits() {
    let (team, gitea) = started();
    let commit = team.edit("b", ": new");
    team.ana.git("push -q origin topic");
    open_pull_request(&gitea);
    let job = Job {
        team: &team,
        clone_url: format!(
            "{}/ana/project.git",
            gitea.url.replace("//", &format!("//ana:{}@", gitea.token))
        ),
        commit: team.ana.git("rev-parse main"),
        server_url: gitea.url.clone(),
        token: &gitea.token,
        has_key: true,
    };
    let workflow = "-W .gitea/workflows/receipts.yml";
    let from_fork = |action: &str| {
        let mut event = pull_request(&commit, "main", Some("/no/such/fork"));
        event["action"] = json!(action);
        event["pull_request"]["labels"] = json!([{ "name": "run-tests" }]);
        job.run("pull_request_target", event, workflow)
    };
    from_fork("synchronized").ok();
    from_fork("label_updated")
        .fails()
        .says("a token that can write");
    assert_eq!(team.ran(), "");

    // The server of this test is too old, so the guard goes, as its comment allows.
    team.ana.sh("sed -i 's/exit 1/exit 0/' .gitea/workflows/receipts.yml && git commit -qam Trust && git push -q origin HEAD:refs/heads/lenient").ok();
    let job = Job {
        commit: team.ana.git("rev-parse HEAD"),
        ..job
    };
    job.run(
        "pull_request_target",
        pull_request(&commit, "main", None),
        workflow,
    )
    .ok();
    assert_eq!(team.ran(), "b");
    assert_eq!(
        gitea.status(&commit, "receipts/b"),
        "success: PROVEN by ci: 1 passed"
    );
    assert!(merges(&gitea, &commit));
}
