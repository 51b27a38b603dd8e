//! A sealed folder with a repository in it, for the benchmarks of the agent gate.

use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-receipt");

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().expect("a temp folder"));
        fs::create_dir(sandbox.path("project")).expect("a project folder");
        sandbox.write(
            "../gitconfig",
            "[user]\nname = bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n",
        );
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `name` is relative to the project.
    pub fn write(&self, name: &str, content: &str) {
        let path = self.path("project").join(name);
        fs::create_dir_all(path.parent().expect("a folder"))
            .and_then(|()| fs::write(&path, content))
            .expect(name);
    }

    /// Keeps the caller's home, where a real agent has its login, but uses a git config of its own.
    pub fn run(&self, script: &str, variables: &[(&str, &str)], input: &str) -> Output {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = [Path::new(BINARY).with_file_name("")]
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new("sh");
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
        {
            command.env_remove(name);
        }
        let mut child = (command
            .args(["-ec", script])
            .current_dir(self.path("project")))
        .env("PATH", std::env::join_paths(path).expect("a PATH"))
        .env("GIT_CONFIG_GLOBAL", self.path("gitconfig"))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .envs(variables.iter().copied())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("sh");
        let _ = child
            .stdin
            .take()
            .expect("piped")
            .write_all(input.as_bytes());
        child.wait_with_output().expect("sh")
    }

    pub fn sh(&self, script: &str) {
        let output = self.run(script, &[], "");
        assert!(
            output.status.success(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    /// Makes the files so far a project that was committed and pushed long ago, and starts a
    /// session in it.
    pub fn publish(&self) {
        self.sh(
            "export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
            git init -q; git add -A; git commit -qm Start
            git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main
            : > ../transcript.jsonl",
        );
    }

    /// Null if the gate says nothing.
    pub fn reply_to_stop(&self, message: &str, bounced: bool) -> Value {
        let event = json!({
            "hook_event_name": "Stop", "session_id": "bench", "cwd": self.path("project"), "stop_hook_active": bounced,
            "transcript_path": self.path("transcript.jsonl"), "last_assistant_message": message,
        });
        let output = self.run(
            "XDG_CONFIG_HOME=$PWD/../config git-receipt hook agent",
            &[],
            &event.to_string(),
        );
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && !said.contains("git-receipt checked nothing"),
            "{output:?}"
        );
        serde_json::from_str(&said).unwrap_or_default()
    }
}

pub fn block_reason(reply: &Value) -> Option<String> {
    reply["reason"]
        .as_str()
        .filter(|_| reply["decision"] == "block")
        .map(str::to_owned)
}

/// The arguments after `--`, without the one that cargo adds.
pub fn arguments() -> Vec<String> {
    std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect()
}
