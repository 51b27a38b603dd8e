//! The pipelines for GitLab. gitlab-ci-local validates them and merges them with a project's own;
//! the shell steps are then run here.

use super::team::Team;
use crate::support::forge::TOKEN;
use crate::support::{Place, Ran, SOURCE, TOOLS};
use serde_json::{Value, json};

const FILE: &str = ".gitlab/receipts.yml";
/// It has no stage `test`, and defaults that are the project's code.
const OWN_PIPELINE: &str = "stages: [build]\ndefault:\n  before_script: [./prepare]\n  cache: {paths: [vendor]}\n\
    own:\n  stage: build\n  script: [./build]\ninclude:\n  - local: .gitlab/receipts.yml\n";

fn merged(place: &Place) -> Value {
    let to_json = "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)";
    // It needs a newer Node than the other tools do.
    let preview = format!("bun {}/bin/gitlab-ci-local --preview", TOOLS.display());
    place.sh(&format!("git add -A && {preview} >~/merged && rm -rf .gitlab-ci-local && python3 -c '{to_json}' <~/merged")).ok().json()
}

/// In a fresh runner, which clones `project` unless the job says not to.
fn run_job(
    team: &Team,
    job: &Value,
    project: &str,
    commit: &str,
    variables: &[(&str, &str)],
) -> Ran {
    let mut runner = team.world.person(&format!("runner-{}", fastrand::u64(..)));
    let folder = runner.dir.display().to_string();
    let usual = [
        ("CI_PROJECT_DIR", folder.as_str()),
        ("CI_PROJECT_URL", project),
        ("CI_COMMIT_SHA", commit),
        ("CI_DEFAULT_BRANCH", "main"),
        ("CI_SERVER_URL", "https://gitlab.invalid"),
    ];
    let own = job["variables"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str().unwrap()));
    for (name, value) in usual
        .into_iter()
        .chain(own)
        .chain(variables.iter().copied())
    {
        runner = runner.with_env(name, value);
    }
    let artifact = team.world.path("artifact").display().to_string();
    if job["variables"]["GIT_STRATEGY"] == "none" {
        runner.sh(&format!("mv {artifact} receipts-out"));
    } else {
        runner.git(&format!("init -q && git remote add origin {project}.git && git fetch -q --depth 1 origin {commit} && git checkout -q {commit}"));
    }
    let lines: Vec<&str> = job["script"]
        .as_array()
        .unwrap()
        .iter()
        .map(|line| line.as_str().unwrap())
        .collect();
    let ran = runner.sh(&format!("set -e\n{}", lines.join("\n")));
    runner.sh(&format!("rm -rf {artifact}; cp -R receipts-out {artifact}"));
    ran
}

/// The address of the bare repository `place` as GitLab gives it, without `.git`.
fn project_url(place: &Place) -> String {
    place.sh("ln -s project ../project.git").ok();
    format!("file://{}", place.dir.display())
}

#[test]
fn the_jobs_join_a_projects_own_pipeline_and_keep_its_defaults_from_the_key() {
    let team = Team::new("gitlab");
    assert_eq!(merged(&team.ana)["receipts"]["stage"], "test");
    team.ana.sh(&format!("rm {FILE} && git remote add origin git@gitlab.invalid:a/b/c.git && git config core.sshCommand false")).ok();
    team.ana
        .write(".gitlab-ci.yml", "own:\n  script: [./build]\n");
    team.ana
        .receipt("init --ci gitlab")
        .ok()
        .says("under `include:`");
    assert!(team.ana.read(FILE).contains("RECEIPT_PROJECT: \"a/b/c\""));

    team.ana.write(".gitlab-ci.yml", OWN_PIPELINE);
    let written = merged(&team.ana);
    team.ana
        .sh(&format!("cp {SOURCE}/docs/ci/gitlab.yml {FILE}"))
        .ok();
    let recipe = merged(&team.ana);
    for (pipeline, with_key) in [(&written, "receipts-record"), (&recipe, "receipts-sign")] {
        assert_eq!(pipeline["own"]["before_script"], json!(["./prepare"]));
        assert_eq!(
            (
                &pipeline[with_key]["before_script"],
                &pipeline[with_key]["cache"]
            ),
            (&Value::Null, &Value::Null)
        );
        let ours = pipeline
            .as_object()
            .unwrap()
            .iter()
            .filter(|(name, _)| name.starts_with("receipts"));
        let stages: Vec<&Value> = ours.map(|(_, job)| &job["stage"]).collect();
        assert!(stages.len() >= 2 && stages.iter().all(|stage| *stage == ".post"));
    }
}

#[test]
fn a_forks_pipeline_is_judged_by_the_policy_of_the_project() {
    let team = Team::new("gitlab");
    team.sample(FILE, 0);
    let written = merged(&team.ana);
    team.publish("gitlab");
    team.ana
        .sh(&format!("cp {SOURCE}/docs/ci/gitlab.yml {FILE}"))
        .ok();
    team.ana.write(".gitlab-ci.yml", OWN_PIPELINE);
    let recipe = merged(&team.ana);

    let (fork, ben) = (team.world.person("fork"), team.world.person("ben"));
    fork.git(&format!(
        "clone -q --bare {} .",
        team.world.remote().dir.display()
    ));
    ben.git(&format!("clone -q {} .", fork.dir.display()));
    ben.sh("echo : mine >b/test.sh && git receipt key trust ben && git commit -qam Mine && git receipt run && git push -q && git receipt push").ok();
    let (project, fork) = (project_url(&team.world.remote()), project_url(&fork));
    let variables = [
        ("CI_MERGE_REQUEST_PROJECT_URL", project.as_str()),
        ("CI_MERGE_REQUEST_SOURCE_PROJECT_URL", &fork),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
    ];
    let commit = ben.git("rev-parse HEAD");
    team.ran();
    run_job(&team, &recipe["receipts-check"], &fork, &commit, &variables)
        .fails()
        .says("untrusted-signer");
    run_job(&team, &written["receipts"], &fork, &commit, &variables).ok();
    assert_eq!(team.ran(), "b");

    // A project without merge request pipelines has only those of branches.
    let (server, path) = project.rsplit_once('/').unwrap();
    let variables = [
        ("CI_SERVER_URL", server),
        ("RECEIPT_PROJECT", path),
        ("CI_COMMIT_BRANCH", "topic"),
    ];
    run_job(&team, &recipe["receipts-check"], &fork, &commit, &variables)
        .fails()
        .says("untrusted-signer");
    run_job(&team, &written["receipts"], &fork, &commit, &variables).ok();
    assert_eq!(team.ran(), "b");
}

#[test]
fn the_default_branch_is_recorded_and_published_in_its_own_pipeline() {
    let team = Team::new("gitlab");
    team.sample(FILE, 0);
    let pipeline = merged(&team.ana);
    let forge = team.publish("gitlab");
    let project = project_url(&team.world.remote());
    let commit = team.edit("b", ": squashed");
    team.ana.git("push -q --no-verify");
    forge.state().pipelines = vec![json!({ "id": 7, "sha": commit })];

    let (server, path) = project.rsplit_once('/').unwrap();
    run_job(
        &team,
        &pipeline["receipts"],
        &project,
        &commit,
        &[
            ("CI_SERVER_URL", server),
            ("CI_PROJECT_PATH", path),
            ("CI_COMMIT_BRANCH", "main"),
        ],
    )
    .ok();
    assert_eq!(team.ran(), "b");
    team.ana.write("../key", &team.secret_key);
    let key = team.ana.dir.with_file_name("key").display().to_string();
    let variables = [
        ("GIT_RECEIPT_KEY", key.as_str()),
        ("GIT_RECEIPT_TOKEN", TOKEN),
        ("CI_SERVER_URL", &forge.url),
        ("CI_PIPELINE_ID", "7"),
        ("CI_PIPELINE_URL", "https://gitlab.invalid/7"),
    ];
    run_job(
        &team,
        &pipeline["receipts-record"],
        &project,
        &commit,
        &variables,
    )
    .ok();
    assert_eq!(
        forge.status(&commit, "receipts/b"),
        "success: PROVEN by ci: 1 passed"
    );
    assert_eq!(forge.state().pipelines.len(), 1);
    team.ana.git("fetch -q");
    team.ana.verdict("check HEAD", "PROVEN", &[]);
    team.assert_tests_never_saw(TOKEN);
}
