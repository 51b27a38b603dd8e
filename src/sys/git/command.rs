//! Runs the `git` program, where gix cannot follow.

use super::wait::WaitFor;
use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::text;
use crate::sys::platform;
use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::Duration;

/// What git exports to hooks and aliases. A test suite that inherits these writes into the user's
/// repository.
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

/// What git puts before a line of an error.
const LABELS: [&str; 3] = ["remote: ", "error: ", "fatal: "];
/// How the lines start that say nothing about the cause of an error.
const BOILERPLATE: [&str; 5] = [
    "hint:",
    "To ",
    "failed to push some",
    "Please make sure you",
    "and the repository exists",
];
const MAX_CAUSE_CHARS: usize = 300;

/// Whether git is given the `REPOSITORY_VARIABLES` of our own environment.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RepositoryVariables {
    Inherit,
    Remove,
}

pub fn is_repository_variable(name: &OsStr) -> bool {
    REPOSITORY_VARIABLES
        .iter()
        .any(|variable| name == *variable)
}

pub(super) struct Git {
    command: Command,
    verb: String,
    input: Option<Vec<u8>>,
    /// See `with_findings`.
    reports_findings: bool,
}

/// For a list of object directories, where a colon or a line break would otherwise split the path.
pub(super) fn quoted_path(path: &Path) -> OsString {
    let mut quoted = vec![b'"'];
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'"' | b'\\' => quoted.extend([b'\\', byte]),
            b'\n' => quoted.extend(b"\\n"),
            _ => quoted.push(byte),
        }
    }
    quoted.push(b'"');
    platform::path_from(&quoted).into()
}

impl Git {
    pub fn new(wrapper: &[String], verb: &str, variables: RepositoryVariables) -> Self {
        let mut command = Command::new(wrapper.first().map_or("git", String::as_str));
        if let [_, arguments @ ..] = wrapper {
            command.args(arguments).arg("git");
        }
        if variables == RepositoryVariables::Remove {
            for variable in REPOSITORY_VARIABLES {
                command.env_remove(variable);
            }
        }
        // It points `git config`, and no other command of git, at one file.
        command.env_remove("GIT_CONFIG");
        command
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .args(verb.split(' '));
        Self {
            command,
            verb: verb.to_owned(),
            input: None,
            reports_findings: false,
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

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn in_directory(mut self, directory: &Path) -> Self {
        self.command.current_dir(directory);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// For a command whose exit code says what it has found. It has then failed only if git gave up.
    pub fn with_findings(mut self) -> Self {
        self.reports_findings = true;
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

    /// For a command whose output does not matter.
    pub fn succeed(self) -> Result<()> {
        self.run()?;
        Ok(())
    }

    /// For a command that waits for a remote, and is ended after `limit`. Gives its standard output.
    pub fn run_with_remote(mut self, limit: Duration) -> Result<Vec<u8>> {
        let (mut child, input) = self.spawn_for_input()?;
        // It is not joined: the ssh that git has started can keep the pipe open.
        if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
            thread::spawn(move || stdin.write_all(&input));
        }
        let output = WaitFor::Remote { limit }.output_of(child)?;
        self.succeeded(&output)?;
        Ok(output.stdout)
    }

    pub fn text(self) -> Result<String> {
        Ok(text::decode_output(&self.run()?).trim_end().to_owned())
    }

    /// Hands git's standard output to `consume` as it comes.
    pub fn streaming<T>(mut self, consume: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        let (mut child, input) = self.spawn_for_input()?;
        let stdin = child.stdin.take();
        let mut stdout = child.stdout.take().expect("piped");

        thread::scope(|scope| {
            if let Some((mut stdin, input)) = stdin.zip(input) {
                scope.spawn(move || stdin.write_all(&input));
            }
            let ending = scope.spawn(|| self.local_wait().output_of(child));
            let consumed = consume(&mut stdout);

            // Closing the pipe ends a git that has more to write.
            drop(stdout);

            let output = ending.join().expect("waiting does not panic")?;
            let value = consumed?;
            self.succeeded(&output)?;
            Ok(value)
        })
    }

    /// Lets `produce` write git's standard input.
    pub fn feeding(mut self, produce: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut child = self.spawn(Stdio::piped())?;
        let mut stdin = child.stdin.take().expect("piped");
        thread::scope(|scope| {
            let ending = scope.spawn(|| self.local_wait().output_of(child));
            let produced = produce(&mut stdin);
            drop(stdin);
            self.succeeded(&ending.join().expect("waiting does not panic")?)?;
            produced
        })
    }

    fn local_wait(&self) -> WaitFor {
        WaitFor::Local {
            verb: self.plain_verb().to_owned(),
        }
    }

    /// The verb without the options around it.
    fn plain_verb(&self) -> &str {
        let mut words = self.verb.split(' ');
        words
            .find(|word| !word.starts_with('-') && !word.contains('='))
            .unwrap_or_default()
    }

    /// Also gives what the caller is to write to its standard input.
    fn spawn_for_input(&mut self) -> Result<(Child, Option<Vec<u8>>)> {
        let input = self.input.take();
        let stdin = input.as_ref().map_or_else(Stdio::null, |_| Stdio::piped());
        Ok((self.spawn(stdin)?, input))
    }

    fn spawn(&mut self, stdin: Stdio) -> Result<Child> {
        let arguments = self.command.get_args().map(OsStr::to_string_lossy);
        log::debug!(
            "running {} {}",
            self.command.get_program().display(),
            shell_words::join(arguments)
        );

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
        // Git gives up with 128.
        let has_finished = output.status.code().is_some_and(|code| code < 128);
        if output.status.success() || (self.reports_findings && has_finished) {
            return Ok(());
        }

        let verb = self.plain_verb();
        let cause = cause_of_failure(output);
        let error = Error::new(
            ErrorCode::GitFailed,
            format!("git {verb} failed: {cause}"),
            "fix what git reports and try again",
        );
        // Git exits with the same code for every failure, so only its words tell this one apart.
        // A push that a rule has "blocked" will not do better the next time.
        if cause.replace("block", "").contains("lock") {
            return Err(error.of_kind(FailureKind::Locked));
        }
        if cause.contains("[remote rejected]") {
            return Err(error.of_kind(FailureKind::RefRejected));
        }
        Err(error)
    }
}

/// What git said, on one line.
fn cause_of_failure(output: &Output) -> String {
    let said = text::decode_output(&output.stderr);
    let mut lines: Vec<&str> = Vec::new();
    for line in said.lines().map(without_labels) {
        let is_boilerplate = BOILERPLATE.iter().any(|start| line.starts_with(start));
        if !line.is_empty() && !is_boilerplate && !lines.contains(&line) {
            lines.push(line);
        }
    }

    if lines.is_empty() {
        output.status.to_string()
    } else {
        text::clip(&lines.join("; "), MAX_CAUSE_CHARS)
    }
}

fn without_labels(mut line: &str) -> &str {
    for label in LABELS {
        line = line.trim_start_matches(label);
    }
    line.trim()
}
