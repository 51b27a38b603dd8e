//! A real Gitea server on a free loopback port, with a user `ana` and her repository `project`.

use super::{Place, TOOLS, World, eventually};
use serde_json::{Value, json};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Stdio};

/// Gitea refuses to run as root, so it gets a user id of its own.
const AS_USER: &str =
    "bwrap --dev-bind / / --unshare-user --uid 4321 --gid 4321 --unshare-pid --die-with-parent";

pub struct Gitea {
    pub url: String,
    pub token: String,
    pub read_only_token: String,
    account: Place,
    server: Child,
}

/// `act` or `gitea`.
pub fn forge_program(name: &str) -> PathBuf {
    let path = TOOLS.join("forge/bin").join(name);
    assert!(
        path.exists(),
        "{name} is missing: install micromamba, and run `tests/tools/install`"
    );
    path
}

impl Gitea {
    pub fn start(world: &World) -> Self {
        let account = world.person("gitea").with_env("USER", "gitea");
        let dir = account.dir.display().to_string();
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let url = format!("http://127.0.0.1:{port}");
        account.write(
            "custom/conf/app.ini",
            format!(
                "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\nOFFLINE_MODE = true\nDISABLE_SSH = true\n\
                 [database]\nDB_TYPE = sqlite3\nPATH = {dir}/gitea.db\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
                 [security]\nINSTALL_LOCK = true\nDISABLE_WEBHOOKS = true\n\
                 [cron]\nENABLED = false\n[cron.update_checker]\nENABLED = false\n\
                 [actions]\nENABLED = false\n[api]\nMAX_RESPONSE_ITEMS = 3\n[log]\nLEVEL = Error\n"
            ),
        );
        let gitea = format!("{AS_USER} {} -w {dir}", forge_program("gitea").display());
        account.sh(&format!("{gitea} migrate")).ok();
        account
            .sh(&format!("{gitea} admin user create --username ana --email ana@example.com --random-password --must-change-password=false"))
            .ok();
        let token = |name: &str, scopes: &str| {
            let ran = account.sh(&format!("{gitea} admin user generate-access-token --username ana --token-name {name} --scopes {scopes} --raw"));
            ran.ok().stdout.trim().to_owned()
        };
        let (token, read_only_token) = (
            token("write", "write:repository,write:user"),
            token("read", "read:repository"),
        );
        let mut command = account.command("sh");
        command
            .args(["-c", &format!("exec {gitea} web")])
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let gitea = Self {
            url,
            token,
            read_only_token,
            server: command.spawn().unwrap(),
            account,
        };

        eventually("Gitea answers", || {
            gitea.call("GET", "/version", Value::Null).0 == 200
        });
        let (status, _) = gitea.call(
            "POST",
            "/user/repos",
            json!({ "name": "project", "default_branch": "main" }),
        );
        assert_eq!(status, 201);
        gitea
    }

    /// Gives the status and the body of the reply.
    pub fn call(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let ran = self.account.sh(&format!(
            "curl -s -w '\\n%{{http_code}}' -X {method} -H 'Authorization: token {}' -H 'Content-Type: application/json' -d '{body}' '{}/api/v1{path}'",
            self.token, self.url
        ));
        let (body, status) = ran.stdout.rsplit_once('\n').unwrap();
        (
            status.parse().unwrap(),
            serde_json::from_str(body).unwrap_or_default(),
        )
    }

    /// Makes the repository the `origin` of `place`, whose git then has the token for it.
    pub fn connect(&self, place: &Place) {
        let credential = self.url.replace("//", &format!("//ana:{}@", self.token));
        place.write(place.home.join(".git-credentials"), credential + "\n");
        place.git("config --global credential.helper store && git config receipt.forge gitea");
        place.git(&format!("remote add origin {}/ana/project.git", self.url));
    }

    /// `state: description`, as Gitea sums up the commit.
    #[track_caller]
    pub fn status(&self, commit: &str, context: &str) -> String {
        let (_, all) = self.call(
            "GET",
            &format!("/repos/ana/project/commits/{commit}/status"),
            Value::Null,
        );
        let mut statuses = all["statuses"].as_array().into_iter().flatten();
        let found = statuses
            .find(|it| it["context"] == context)
            .expect("a status");
        format!(
            "{}: {}",
            found["status"].as_str().unwrap(),
            found["description"].as_str().unwrap()
        )
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
