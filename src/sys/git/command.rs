//! Runs the `git` program, where gix cannot follow.

use super::Repo;
use super::repo::OpenedBy;
use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::failure_kind::FailureKind;
use std::ffi::OsStr;
use std::io::{Read, Write};
use std::process::{Child, Command, Output, Stdio};

/// What git exports to hooks and aliases. A test suite that inherits these writes into the user's repository.
const REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

pub fn is_repository_variable(name: &OsStr) -> bool {
    REPOSITORY_VARIABLES
        .iter()
        .any(|variable| name == *variable)
}

pub(super) struct Git {
    command: Command,
    verb: String,
    input: Option<Vec<u8>>,
}

impl Repo {
    pub(super) fn git(&self, verb: &str) -> Git {
        let mut git = Git::new(&self.wrapper, verb, self.opened_by == OpenedBy::Path);
        git.command
            .env("GIT_DIR", &self.git_dir)
            .current_dir(self.root.as_ref().unwrap_or(&self.git_dir));
        if let Some(root) = &self.root {
            git.command.env("GIT_WORK_TREE", root);
        }
        git
    }

    /// The same, able to read snapshots too.
    pub(super) fn git_with_snapshots(&self, verb: &str) -> Git {
        let git = self.git(verb);
        if self.snapshot_dir().exists() {
            git.env(
                "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                quoted_path(self.snapshot_dir()),
            )
        } else {
            git
        }
    }
}

/// For a list of object directories, where a colon or a line break would otherwise split the path.
pub(super) fn quoted_path(path: &std::path::Path) -> std::ffi::OsString {
    let mut quoted = vec![b'"'];
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'"' | b'\\' => quoted.extend([b'\\', byte]),
            b'\n' => quoted.extend(b"\\n"),
            _ => quoted.push(byte),
        }
    }
    quoted.push(b'"');
    crate::sys::platform::path_from(&quoted).into()
}

impl Git {
    pub fn new(wrapper: &[String], verb: &str, forget_repository: bool) -> Self {
        let mut command = Command::new(wrapper.first().map_or("git", String::as_str));
        if let [_, arguments @ ..] = wrapper {
            command.args(arguments).arg("git");
        }
        for variable in REPOSITORY_VARIABLES.iter().filter(|_| forget_repository) {
            command.env_remove(variable);
        }
        command
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .args(verb.split(' '));
        Self {
            command,
            verb: verb.to_owned(),
            input: None,
        }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Its standard output, or an error with what git said.
    pub fn run(self) -> Result<Vec<u8>> {
        self.streaming(|output| {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes).during("read from git")?;
            Ok(bytes)
        })
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?).trim_end().to_owned())
    }

    /// Hands git's standard output to `consume` as it comes.
    pub fn streaming<T>(mut self, consume: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        let input = self.input.take();
        let mut child = self.spawn(input.is_some())?;
        let (stdin, mut stdout) = (child.stdin.take(), child.stdout.take().expect("piped"));
        std::thread::scope(|scope| {
            if let Some((mut stdin, input)) = stdin.zip(input) {
                scope.spawn(move || stdin.write_all(&input));
            }
            let ending = scope.spawn(move || child.wait_with_output());
            let consumed = consume(&mut stdout);
            drop(stdout);
            let output = ending
                .join()
                .expect("waiting does not panic")
                .during("wait for git")?;
            consumed.and_then(|value| self.succeeded(&output).map(|()| value))
        })
    }

    /// Lets `produce` write git's standard input.
    pub fn feeding(mut self, produce: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut child = self.spawn(true)?;
        let produced = produce(&mut child.stdin.take().expect("piped"));
        self.succeeded(&child.wait_with_output().during("wait for git")?)
            .and(produced)
    }

    fn spawn(&mut self, with_input: bool) -> Result<Child> {
        let arguments = self.command.get_args().map(OsStr::to_string_lossy);
        log::debug!(
            "running {} {}",
            self.command.get_program().display(),
            shell_words::join(arguments)
        );
        let stdin = if with_input {
            Stdio::piped()
        } else {
            Stdio::null()
        };
        self.command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|cause| {
                let program = self.command.get_program().display();
                Error::new(
                    ErrorCode::GitFailed,
                    format!("could not start {program}: {cause}"),
                    "install it, and put it on PATH",
                )
                .caused_by(cause)
            })
    }

    fn succeeded(&self, output: &Output) -> Result<()> {
        if output.status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let mut lines: Vec<&str> = Vec::new();
        for line in said.lines() {
            let line = ["remote: ", "error: ", "fatal: "]
                .iter()
                .fold(line, |line, label| line.trim_start_matches(label))
                .trim();
            let boilerplate = [
                "hint:",
                "To ",
                "failed to push some",
                "Please make sure you",
                "and the repository exists",
            ];
            if !line.is_empty()
                && !lines.contains(&line)
                && !boilerplate.iter().any(|start| line.starts_with(start))
            {
                lines.push(line);
            }
        }
        let verb = self
            .verb
            .split(' ')
            .find(|word| !word.starts_with('-') && !word.contains('='))
            .unwrap_or_default();
        let cause = if lines.is_empty() {
            output.status.to_string()
        } else {
            crate::model::text::clip(&lines.join("; "), 300)
        };
        let error = Error::new(
            ErrorCode::GitFailed,
            format!("git {verb} failed: {cause}"),
            "mend what git reports and try again",
        );
        // Git exits with the same code for every failure.
        Err(if cause.contains("lock") {
            error.of_kind(FailureKind::Locked)
        } else {
            error
        })
    }
}
