//! Runs the shell steps of the recipes in docs/ci/, each job in a clone and a home of its own.

use crate::support::helpers::export::{pass_on_a_laptop, trust};
use crate::support::{Place, Ran, SOURCE, World};
use serde_json::Value;
use std::cell::Cell;
use std::collections::BTreeMap;

/// A project that asks for one replica, and whose first test records all that it can see of its
/// job.
struct Team {
    world: World,
    project: Place,
    secret_key: String,
    jobs: Cell<u32>,
}

/// What the CI service knows about the event.
struct Event {
    revision: String,
    main: String,
}

trait Service {
    fn check(team: &Team, event: &Event) -> bool;
    fn replay(team: &Team, event: &Event) -> bool;
    fn record(team: &Team, event: &Event) -> bool;
}

impl Team {
    fn new() -> Self {
        let world = World::new();
        let (project, vault) = (world.published_project("first"), world.person("vault"));
        project.configure("replicas = 1");
        let look = format!(
            "env >> {0}; cat ~/.config/git-receipt/key >> {0}; true\n",
            world.path("seen").display()
        );
        project.write("tests/always.sh", look);
        trust(&project, "ci", &vault);
        project.git("push --no-verify");
        let secret_key = vault.read(vault.home.join(".config/git-receipt/key"));
        Self {
            world,
            project,
            secret_key,
            jobs: Cell::new(0),
        }
    }

    fn event(&self) -> Event {
        Event {
            revision: self.project.git("rev-parse HEAD"),
            main: self.world.remote().git("rev-parse main"),
        }
    }

    fn url(&self) -> String {
        self.world.remote().dir.display().to_string()
    }

    fn runner(&self) -> Place {
        let runner = self.world.person(&format!(
            "runner-{}",
            self.jobs.replace(self.jobs.get() + 1)
        ));
        runner.sh("rm ~/.gitconfig && mkdir ../temp").ok();
        runner
    }

    fn recipe(&self, path: &str) -> Value {
        let to_json = "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)";
        self.project
            .sh(&format!("python3 -c '{to_json}' < {SOURCE}/docs/ci/{path}"))
            .ok()
            .json()
    }

    fn upload(&self, runner: &Place, path: &str) -> bool {
        let kept = self.world.path("artifact").display().to_string();
        runner
            .sh(&format!("rm -rf {kept} && cp -r {path} {kept}"))
            .code
            == Some(0)
    }

    fn download(&self, runner: &Place, path: &str) -> bool {
        runner
            .sh(&format!(
                "mv {} {path}",
                self.world.path("artifact").display()
            ))
            .code
            == Some(0)
    }

    fn verdict(&self, verdict: &str, codes: &[&str]) {
        self.project.receipt("fetch").ok();
        self.project
            .verdict("check HEAD --policy origin/main", verdict, codes);
    }
}

fn bash(runner: &Place, script: &str) -> bool {
    let ran = Ran::new(
        script,
        runner
            .command("bash")
            .args(["-eo", "pipefail", "-c", script])
            .output()
            .unwrap(),
    );
    println!("{ran}");
    ran.code == Some(0)
}

struct GitHub;

impl GitHub {
    fn workflow(team: &Team, event: &Event, file: &str, jobs: &[&str]) -> bool {
        let workflow = team.recipe(file);
        assert_eq!(workflow["jobs"].as_object().unwrap().len(), jobs.len());
        assert_eq!(
            workflow["permissions"],
            serde_json::json!({ "contents": "read" })
        );
        let mut passed = true;
        for job in jobs.iter().map(|name| &workflow["jobs"][name]) {
            if passed || job["if"] == "${{ !cancelled() }}" {
                passed &= Self::job(team, event, &workflow, job);
            }
        }
        passed
    }

    fn job(team: &Team, event: &Event, workflow: &Value, job: &Value) -> bool {
        let runner = team.runner();
        let temp = runner.dir.with_file_name("temp").display().to_string();
        let mut context = BTreeMap::from([
            ("github.base_ref", "main".to_owned()),
            ("github.sha", event.main.clone()),
            ("github.event.pull_request.head.sha", event.revision.clone()),
            ("github.event.pull_request.head.repo.clone_url", team.url()),
            ("github.event.workflow_run.head_sha", event.revision.clone()),
            ("runner.temp", temp.clone()),
        ]);
        context.extend(
            (job["environment"] == "receipts")
                .then(|| ("secrets.RECEIPT_SECRET_KEY", team.secret_key.clone())),
        );
        let expand = |text: &Value| {
            let fill = |text: String, (name, value): (&&str, &String)| {
                text.replace(&format!("${{{{ {name} }}}}"), value)
            };
            let text = context.iter().fold(text.as_str().unwrap().to_owned(), fill);
            assert!(!text.contains("${{"), "{text}");
            text
        };
        let mut passed = true;
        for step in job["steps"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|step| step["name"] != "Install git-receipt")
        {
            if !passed && step["if"] != "${{ !cancelled() }}" {
                continue;
            }
            let variables = [workflow, job, step]
                .into_iter()
                .filter_map(|level| level["env"].as_object())
                .flatten();
            let runner = variables
                .fold(runner.clone(), |runner, (name, value)| {
                    runner.with_env(name, expand(value))
                })
                .with_env("RUNNER_TEMP", &temp)
                .with_env("GITHUB_STEP_SUMMARY", team.world.path("report"));
            passed &= match step["uses"]
                .as_str()
                .and_then(|action| action.split('@').next())
            {
                None => bash(&runner, step["run"].as_str().unwrap()),
                Some("actions/upload-artifact") => {
                    team.upload(&runner, &expand(&step["with"]["path"]))
                }
                Some("actions/download-artifact") => {
                    team.download(&runner, &expand(&step["with"]["path"]))
                }
                Some("actions/checkout") => {
                    let commit = step["with"].get("ref").map_or(event.main.clone(), expand);
                    let url = team.url();
                    bash(
                        &runner,
                        &format!(
                            "git init -q; git remote add origin {url}; git fetch -q; git checkout -q {commit}"
                        ),
                    )
                }
                Some(other) => panic!("no stand-in for {other}"),
            };
        }
        passed
    }
}

impl Service for GitHub {
    fn check(team: &Team, event: &Event) -> bool {
        Self::workflow(team, event, "github-check.yml", &["check"])
    }

    fn replay(team: &Team, event: &Event) -> bool {
        Self::workflow(team, event, "github-replay.yml", &["replay", "sign"])
    }

    fn record(team: &Team, event: &Event) -> bool {
        Self::workflow(team, event, "github-main.yml", &["record", "sign"])
    }
}

struct GitLab;

impl GitLab {
    fn job(team: &Team, name: &str, commit: &str, variables: &[(&str, &str)]) -> bool {
        let recipe = team.recipe("gitlab.yml");
        let lineage = || {
            std::iter::successors(Some(&recipe[name]), |job| {
                recipe.get(job["extends"].as_str()?)
            })
        };
        let key = |key: &str| {
            lineage()
                .find_map(|job| job.get(key))
                .unwrap_or(&Value::Null)
        };
        let lines = |name: &str| {
            key(name)
                .as_array()
                .into_iter()
                .flatten()
                .map(|line| format!("{}\n", line.as_str().unwrap()))
        };

        let runner = team.runner();
        let mut runner = variables
            .iter()
            .fold(runner.clone(), |runner, (name, value)| {
                runner.with_env(name, value)
            })
            .with_env("CI_PROJECT_DIR", &runner.dir)
            .with_env("CI_COMMIT_SHA", commit);
        if key("environment")["name"] == "receipts" {
            runner.write("../temp/key", &team.secret_key);
            let file = runner.dir.with_file_name("temp").join("key");
            runner = runner
                .with_env("GIT_RECEIPT_KEY", file)
                .with_env("RECEIPT_PUSH_URL", team.url());
        }
        if key("variables")["GIT_STRATEGY"] != "none" {
            let url = team.url();
            runner.git(&format!(
                "init -q && git remote add origin {url} && git fetch -q origin {commit} && git checkout -q {commit}"
            ));
        }
        if key("needs").is_array() {
            team.download(&runner, "receipts-out");
        }
        let passed = bash(
            &runner,
            &lines("before_script")
                .chain(lines("script"))
                .collect::<String>(),
        );
        bash(&runner, &lines("after_script").collect::<String>());
        if let Some(path) = key("artifacts")["paths"][0].as_str() {
            team.upload(&runner, path);
        }
        if let Some(path) = key("artifacts")["reports"]["junit"].as_str() {
            std::fs::copy(runner.dir.join(path), team.world.path("report")).unwrap();
        }
        passed
    }
}

impl Service for GitLab {
    fn check(team: &Team, event: &Event) -> bool {
        let url = team.url();
        let variables = [
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
            ("CI_MERGE_REQUEST_SOURCE_PROJECT_URL", &url),
        ];
        Self::job(team, "receipts-check", &event.revision, &variables)
    }

    fn replay(team: &Team, event: &Event) -> bool {
        let job = |name| {
            Self::job(
                team,
                name,
                &event.main,
                &[("RECEIPT_REVISION", &event.revision)],
            )
        };
        job("receipts-replay") & job("receipts-sign")
    }

    fn record(team: &Team, event: &Event) -> bool {
        Self::job(team, "receipts-record", &event.main, &[])
            & Self::job(team, "receipts-sign", &event.main, &[])
    }
}

fn a_change_from_proposal_to_main<S: Service>() {
    let team = Team::new();
    let (project, read) = (&team.project, |name: &str| {
        team.project.read(team.world.path(name))
    });
    project.git("checkout -q -b feature");
    project.write("answer.txt", "42, surely\n");
    project.commit("Be sure");
    project.git("push --no-verify origin feature");
    assert!(!S::check(&team, &team.event()));
    assert!(read("report").contains("no-receipt"));
    assert!(!S::replay(&team, &team.event()));
    assert!(
        !project.exists(team.world.path("seen")),
        "code that no trusted key had run was run"
    );

    pass_on_a_laptop(project);
    project.receipt("push").ok();
    assert!(!S::check(&team, &team.event()));
    assert!(read("report").contains("needs-replica"));
    assert!(S::replay(&team, &team.event()));
    assert!(S::check(&team, &team.event()));
    team.verdict("PROVEN", &[]);

    project.git("checkout -q main && git merge -q feature");
    project.write("answer.txt", "41\n");
    project.commit("Merge badly");
    project.git("push --no-verify");
    assert!(!S::record(&team, &team.event()));
    team.verdict("UNPROVEN", &["tests-failed", "exit-nonzero"]);

    project
        .sh("echo 42 > answer.txt && sed -i /replicas/d .receipts.toml")
        .ok();
    project.commit("Fix");
    project.git("push --no-verify");
    assert!(S::record(&team, &team.event()));
    team.verdict("PROVEN", &[]);
    assert!(
        read("seen").contains("/runner-")
            && !read("seen").contains(team.secret_key.lines().last().unwrap())
    );
}

#[test]
fn github_recipes_take_a_change_from_proposal_to_main() {
    a_change_from_proposal_to_main::<GitHub>();
}

#[test]
fn gitlab_recipes_take_a_change_from_proposal_to_main() {
    a_change_from_proposal_to_main::<GitLab>();
}
