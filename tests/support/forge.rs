//! Stand-ins for the commit status APIs of GitHub and GitLab, written from their descriptions.

use super::Place;
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

pub const TOKEN: &str = "dummy-0123456789";
/// It may read, and may not write.
pub const WEAK_TOKEN: &str = "dummy-read-only";

#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: String,
    pub body: String,
}

pub fn reply(status: u16, headers: &str, body: Value) -> Reply {
    Reply {
        status,
        headers: headers.to_owned(),
        body: body.to_string(),
    }
}

fn message(status: u16, text: &str) -> Reply {
    reply(status, "", json!({ "message": text }))
}

#[derive(Default)]
pub struct State {
    /// Oldest first.
    pub statuses: Vec<Value>,
    pub pipelines: Vec<Value>,
    /// Given in place of the next answers. None lets one request through.
    pub faults: VecDeque<Option<Reply>>,
    /// `METHOD /path?query` of each request.
    pub requests: Vec<String>,
    /// The most items in one page.
    pub page_size: usize,
    /// The commits that the repository is known to have.
    commits: Vec<String>,
}

pub struct Forge {
    pub url: String,
    kind: &'static str,
    state: Arc<Mutex<State>>,
}

impl Forge {
    /// `kind` is `github` or `gitlab`. It knows the commits of `repository`, whatever project is named.
    pub fn start(kind: &'static str, repository: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State {
            page_size: 100,
            ..State::default()
        }));
        let server = Server {
            kind,
            repository: repository.to_owned(),
            state: Arc::clone(&state),
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                std::thread::spawn(move || while server.serve(&stream).is_some() {});
            }
        });
        Self { url, kind, state }
    }

    /// Points `place` at this forge, and gives it the token.
    pub fn serve(&self, place: &Place) -> Place {
        place.git(&format!(
            "config receipt.forge {} && git config receipt.forgeUrl {}",
            self.kind, self.url
        ));
        place.with_env("GIT_RECEIPT_TOKEN", TOKEN)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// `state: description` of the newest status of that name on the commit.
    #[track_caller]
    pub fn status(&self, commit: &str, name: &str) -> String {
        let state = self.state();
        let mut statuses = state.statuses.iter().filter(|it| it["sha"] == commit);
        let found = statuses
            .rfind(|it| it["context"] == name || it["name"] == name)
            .expect("a status");
        let text = |key: &str| found[key].as_str().unwrap_or_default();
        format!(
            "{}{}: {}",
            text("state"),
            text("status"),
            text("description")
        )
    }
}

#[derive(Clone)]
struct Server {
    kind: &'static str,
    repository: PathBuf,
    state: Arc<Mutex<State>>,
}

impl Server {
    /// Answers one request. Nothing once the client has gone.
    fn serve(&self, mut stream: &TcpStream) -> Option<()> {
        let mut reader = BufReader::new(stream);
        let lines: Vec<String> = (&mut reader)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let request = lines.first()?.strip_suffix(" HTTP/1.1")?;
        let headers: BTreeMap<String, &str> = lines
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value))
            .collect();
        let mut body = vec![
            0;
            headers
                .get("content-length")
                .map_or(0, |it| it.parse().unwrap())
        ];
        reader.read_exact(&mut body).ok()?;

        let mut state = self.state.lock().unwrap();
        state.requests.push(request.to_owned());
        let Reply {
            status,
            headers,
            body,
        } = state.faults.pop_front().flatten().unwrap_or_else(|| {
            let token = headers
                .get("authorization")
                .and_then(|it| it.strip_prefix("Bearer "));
            self.answer(
                &mut state,
                request,
                token,
                serde_json::from_slice(&body).unwrap_or_default(),
            )
        });
        let text = format!(
            "HTTP/1.1 {status} Reply\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(text.as_bytes()).ok()
    }

    fn answer(&self, state: &mut State, request: &str, token: Option<&str>, body: Value) -> Reply {
        if token != Some(TOKEN) && token != Some(WEAK_TOKEN) {
            return message(
                401,
                &format!("Bad credentials: {}", token.unwrap_or_default()),
            );
        }
        if token == Some(WEAK_TOKEN) && request.starts_with("POST") {
            return message(403, "Resource not accessible by personal access token");
        }
        let (path, query) = request.split_once('?').unwrap_or((request, ""));
        let query: BTreeMap<&str, &str> = query
            .split('&')
            .filter_map(|it| it.split_once('='))
            .collect();
        let steps: Vec<&str> = path
            .split([' ', '/'])
            .filter(|step| !step.is_empty())
            .collect();
        let of_commit = |all: &[Value], sha: &str| -> Vec<Value> {
            all.iter().filter(|it| it["sha"] == sha).cloned().collect()
        };
        match (self.kind, &steps[..]) {
            (
                "github",
                [
                    "GET",
                    "api",
                    "v3",
                    "repos",
                    _,
                    _,
                    "commits",
                    sha,
                    "statuses",
                ],
            ) => {
                let newest_first = of_commit(&state.statuses, sha).into_iter().rev().collect();
                page_of(newest_first, &query, state.page_size, self.kind)
            }
            ("github", ["POST", "api", "v3", "repos", _, _, "statuses", sha])
                if self.has(state, sha) =>
            {
                post_on_github(state, sha, body)
            }
            ("github", ["POST", "api", "v3", "repos", _, _, "statuses", sha]) => {
                message(422, &format!("No commit found for SHA: {sha}"))
            }
            ("gitlab", ["GET", "api", "v4", "projects", _, "pipelines"]) => page_of(
                of_commit(&state.pipelines, query["sha"]),
                &query,
                state.page_size,
                self.kind,
            ),
            (
                "gitlab",
                [
                    "GET",
                    "api",
                    "v4",
                    "projects",
                    _,
                    "repository",
                    "commits",
                    sha,
                    "statuses",
                ],
            ) if self.has(state, sha) => {
                let mut statuses = of_commit(&state.statuses, sha);
                statuses.retain(|it| {
                    query
                        .get("pipeline_id")
                        .is_none_or(|id| it["pipeline_id"].as_u64() == id.parse().ok())
                });
                page_of(statuses, &query, state.page_size, self.kind)
            }
            ("gitlab", ["POST", "api", "v4", "projects", _, "statuses", sha])
                if self.has(state, sha) =>
            {
                post_on_gitlab(state, sha, body)
            }
            ("gitlab", [_, "api", "v4", "projects", ..]) => message(404, "404 Commit Not Found"),
            _ => message(404, "Not Found"),
        }
    }

    fn has(&self, state: &mut State, commit: &str) -> bool {
        let is_known = state.commits.iter().any(|it| it == commit);
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .current_dir(&self.repository);
        if !is_known
            && !git
                .args(["cat-file", "-e", commit])
                .status()
                .unwrap()
                .success()
        {
            return false;
        }
        state.commits.push(commit.to_owned());
        true
    }
}

fn page_of(all: Vec<Value>, query: &BTreeMap<&str, &str>, most: usize, kind: &str) -> Reply {
    let number =
        |name: &str, default: usize| query.get(name).map_or(default, |it| it.parse().unwrap());
    let (page, size) = (number("page", 1), number("per_page", 20).min(most));
    let headers = match kind {
        _ if page * size >= all.len() => String::new(),
        "github" => format!(
            "Link: <http://localhost:1/other?per_page={size}&page={}>; rel=\"next\", <http://localhost:1/?page=99>; rel=\"last\"\r\n",
            page + 1
        ),
        _ => format!("X-Next-Page: {}\r\n", page + 1),
    };
    reply(
        200,
        &headers,
        all.into_iter().skip((page - 1) * size).take(size).collect(),
    )
}

fn post_on_github(state: &mut State, sha: &str, mut status: Value) -> Reply {
    let description = status["description"].as_str().unwrap();
    if !["error", "failure", "pending", "success"].contains(&status["state"].as_str().unwrap())
        || description.chars().count() > 140
        || description.chars().any(|c| c.len_utf8() == 4)
    {
        return message(422, "Validation Failed");
    }
    status["sha"] = json!(sha);
    status["id"] = json!(state.statuses.len() + 1);
    state.statuses.push(status.clone());
    reply(201, "", status)
}

fn post_on_gitlab(state: &mut State, sha: &str, mut status: Value) -> Reply {
    let wanted = status["state"].take();
    if !["pending", "running", "success", "failed", "canceled"].contains(&wanted.as_str().unwrap())
    {
        return message(400, "state does not have a valid value");
    }
    let is_named = |it: &&Value| {
        it["sha"] == sha && (status["pipeline_id"].is_null() || it["id"] == status["pipeline_id"])
    };
    status["pipeline_id"] = match state.pipelines.iter().rfind(is_named) {
        Some(pipeline) => pipeline["id"].clone(),
        None => {
            let id = json!(1000 + state.pipelines.len());
            state
                .pipelines
                .push(json!({ "id": id, "sha": sha, "source": "external" }));
            id
        }
    };
    let is_same =
        |it: &Value| it["name"] == status["name"] && it["pipeline_id"] == status["pipeline_id"];
    if wanted == "pending"
        && state
            .statuses
            .iter()
            .any(|it| is_same(it) && it["status"] == "pending")
    {
        return message(400, "Cannot transition status via :enqueue from :pending");
    }
    let id = state
        .statuses
        .last()
        .map_or(1, |it| it["id"].as_u64().unwrap() + 1);
    state.statuses.retain(|it| !is_same(it));
    (status["status"], status["sha"], status["id"]) = (wanted, json!(sha), json!(id));
    state.statuses.push(status.clone());
    reply(201, "", status)
}
