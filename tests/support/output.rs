//! What a command printed, with assertions that show all of it when they fail.

use serde_json::Value;
use std::process::{Child, Output};

pub struct Ran {
    command: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "\n$ {}\nexit {:?}\n--- stdout\n{}\n--- stderr\n{}",
            self.command, self.code, self.stdout, self.stderr
        )
    }
}

impl Ran {
    pub fn new(command: &str, output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let ran = Self {
            command: command.to_owned(),
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        };
        assert!(
            !ran.stderr.contains("thread 'main'") || !ran.stderr.contains("panicked at src/"),
            "{ran}"
        );
        ran
    }

    pub fn of(child: Child) -> Self {
        Self::new("(in the background)", child.wait_with_output().unwrap())
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        assert_ne!(self.code, Some(0), "{self}");
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "expected {text:?}{self}"
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "did not expect {text:?}{self}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}{self}"))
    }

    #[track_caller]
    pub fn verdict(self, verdict: &str, codes: &[&str]) -> Value {
        let json = self.json();
        let given: Vec<&str> = json["reasons"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|reason| reason["code"].as_str().unwrap())
            .collect();
        assert_eq!(
            (json["verdict"].as_str(), given.as_slice()),
            (Some(verdict), codes),
            "{self}"
        );
        self.exits(match verdict {
            "PROVEN" => 0,
            "UNPROVEN" => 1,
            "PARTIAL" => 3,
            _ => 4,
        });
        json
    }

    /// Exit 2, with one message and a next step.
    #[track_caller]
    pub fn refuses(self, cause: &str) -> Self {
        assert_eq!(
            (
                self.stderr.matches("error: ").count(),
                self.stderr.matches("hint: ").count()
            ),
            (1, 1),
            "{self}"
        );
        self.exits(2).says(cause)
    }
}
