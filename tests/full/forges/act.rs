//! Runs a workflow with `act`, on this machine. Checkout and artifacts have stand-ins.

use super::team::Team;
use crate::support::gitea::forge_program;
use crate::support::{Place, Ran};
use serde_json::{Value, json};

pub struct Job<'a> {
    pub team: &'a Team,
    /// Where the checkout clones from, and what it checks out.
    pub clone_url: String,
    pub commit: String,
    pub server_url: String,
    /// What `github.token` is.
    pub token: &'a str,
    pub has_key: bool,
}

impl Job<'_> {
    /// `options` name the workflow, and may name one job of it.
    pub fn run(&self, event_name: &str, mut event: Value, options: &str) -> Ran {
        let world = &self.team.world;
        let runner = world.person(&format!("runner-{}", fastrand::u64(..)));
        event["repository"] = json!({ "default_branch": "main", "full_name": "ana/project" });
        runner.write("../event.json", event.to_string());
        runner.git(&format!(
            "init -q && git fetch -q {0} {1} && git checkout -q {1} && git remote add origin {0}",
            self.clone_url, self.commit
        ));

        let artifact = world.path("artifact").display().to_string();
        let checkout = format!(
            "git init -q && git remote add origin {} && git fetch -q --depth 1 origin {1} && git checkout -q {1}",
            self.clone_url, self.commit
        );
        let stand_ins = [
            stand_in(&runner, "checkout", &checkout),
            stand_in(
                &runner,
                "upload-artifact",
                &format!("rm -rf {artifact} && cp -R \"$FOLDER\" {artifact}"),
            ),
            stand_in(
                &runner,
                "download-artifact",
                &format!("rm -rf \"$FOLDER\" && mv {artifact} \"$FOLDER\""),
            ),
        ];
        let mut secrets = format!("GITHUB_TOKEN={}\n", self.token);
        if self.has_key {
            secrets += &format!(
                "RECEIPT_SECRET_KEY={}\nRECEIPT_TOKEN={}\n",
                json!(self.team.secret_key),
                self.token
            );
        }
        runner.write("../secrets", secrets);
        runner.with_env("ACT_DISABLE_VERSION_CHECK", "1").sh(&format!(
            "{} {event_name} {options} --eventpath ../event.json --secret-file ../secrets --no-skip-checkout {} \
             --platform ubuntu-latest=-self-hosted --no-cache-server --container-daemon-socket - --action-offline-mode \
             --env GITHUB_SERVER_URL={} --env GITHUB_REPOSITORY=ana/project --env SHA_REF={}",
            forge_program("act").display(),
            stand_ins.join(" "),
            self.server_url,
            self.commit
        ))
    }
}

/// Gives the options with which act takes it for any version of that action.
fn stand_in(runner: &Place, name: &str, script: &str) -> String {
    let folder = runner.dir.with_file_name(name);
    let step = json!({ "shell": "sh", "env": { "FOLDER": "${{ inputs.path }}" }, "run": script });
    let action = json!({
        "name": name, "description": name, "inputs": { "path": { "description": "A folder" } },
        "runs": { "using": "composite", "steps": [step] },
    });
    runner.write(folder.join("action.yml"), action.to_string());
    [3, 4, 7, 8]
        .map(|version| {
            format!(
                "--local-repository actions/{name}@v{version}={}",
                folder.display()
            )
        })
        .join(" ")
}

/// The event for a pull request into `base`, from the fork at that address or from the project itself.
pub fn pull_request(commit: &str, base: &str, fork: Option<&str>) -> Value {
    let name = if fork.is_some() {
        "ben/project"
    } else {
        "ana/project"
    };
    let head = json!({ "sha": commit, "ref": "topic", "repo": { "full_name": name, "clone_url": fork.unwrap_or("unused") } });
    json!({ "number": 1, "pull_request": { "head": head, "base": { "ref": base }, "labels": [] } })
}
