//! What a script of a `package.json` runs, with the scripts that it calls, and whether that is fit
//! to be a check.

use super::package_manager::Manager;
use crate::ecosystem::invocation::{Invocation, calls};
use crate::ecosystem::scripts;
use crate::ecosystem::toolchains::node::commands::{
    MANAGERS, builds, builds_before_tests, called_scripts, has_any, has_option, is_build_script,
    is_runner, options_passed_on, reaches_packages, runs_no_tests,
};
use crate::ecosystem::toolchains::node::package_json::PackageJson;

const WATCH_FLAGS: &[&str] = &["--watch", "--watchAll", "--watch=true", "--watchAll=true"];
const UPDATE_FLAGS: &[&str] = &["-u", "--update", "--updateSnapshot", "--update-snapshots"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    NoTests,
    Watches,
    Rewrites,
    OnlyChanged,
    /// AVA prints TAP only when asked.
    Unreadable,
    Installs,
}

impl Flaw {
    pub fn describe(self) -> &'static str {
        match self {
            Self::NoTests => "it runs no tests",
            Self::Watches => "it never ends",
            Self::Rewrites => "it rewrites files",
            Self::OnlyChanged => "it tests only what has changed",
            Self::Unreadable => "its report cannot be read without --tap",
            Self::Installs => "it installs packages after its tests, which writes lock files",
        }
    }
}

#[derive(Default)]
pub struct Script {
    /// The words of each program that it starts, in order. A call of a script gives way to that.
    pub commands: Vec<Vec<String>>,
    /// The scripts that it goes through.
    pub names: Vec<String>,
    /// How many of `commands` come before its first build script.
    first_build: Option<usize>,
}

impl Script {
    pub fn named(manifest: &PackageJson, manager: Manager, name: &str) -> Option<Self> {
        manifest.script(name)?;
        let mut script = Self::default();
        script.add_script(manifest, manager, name);
        Some(script)
    }

    pub fn from_text(manifest: &PackageJson, manager: Manager, text: &str) -> Self {
        let mut script = Self::default();
        script.add_text(manifest, manager, text);
        script
    }

    fn add_script(&mut self, manifest: &PackageJson, manager: Manager, name: &str) {
        if self.names.iter().any(|seen| seen == name) {
            return;
        }
        for name in with_hooks(manager, name) {
            if let Some(text) = manifest.script(&name) {
                if is_build_script(&name) {
                    self.first_build.get_or_insert(self.commands.len());
                }
                self.names.push(name);
                self.add_text(manifest, manager, text);
            }
        }
    }

    fn add_text(&mut self, manifest: &PackageJson, manager: Manager, text: &str) {
        for Invocation {
            directory, words, ..
        } in scripts::invocations_in(text)
        {
            let mut called = Vec::new();
            // After a `cd`, the scripts are another package's.
            if directory.is_empty() {
                called = called_scripts(manifest, &words);
            }
            let start = self.commands.len();
            for name in &called {
                self.add_script(manifest, manager, name);
            }

            if called.is_empty() {
                self.commands.push(words);
            } else if let Some(last) = self.commands[start..].last_mut() {
                last.extend(options_passed_on(&words, called[0]).cloned());
            }
        }
    }

    pub fn calls(&self, wanted: &[&str]) -> bool {
        self.commands.iter().any(|words| calls(words, wanted))
    }

    pub fn calls_runner(&self) -> bool {
        self.commands.iter().any(|words| is_runner(words))
    }

    pub fn needs_browser(&self) -> bool {
        self.calls(&["cypress"]) || self.calls(&["playwright", "test"])
    }

    /// Whether it runs scripts of the workspace's packages.
    pub fn reaches_packages(&self) -> bool {
        self.commands.iter().any(|words| reaches_packages(words))
    }

    /// Before it tests, if it does that too.
    pub fn builds(&self) -> bool {
        let commands: Vec<&[String]> = self.commands.iter().map(Vec::as_slice).collect();
        let last_runner = commands.iter().rposition(|words| is_runner(words));
        self.first_build
            .is_some_and(|first| last_runner.is_none_or(|last| first <= last))
            || builds_before_tests(&commands, builds)
    }

    pub fn installs(&self) -> bool {
        self.commands.iter().any(|words| installs(words))
    }

    pub fn flaw(&self) -> Option<Flaw> {
        if self.commands.iter().all(|words| runs_no_tests(words)) {
            return Some(Flaw::NoTests);
        }
        let last_runner = self.commands.iter().rposition(|words| is_runner(words));
        let installs_later =
            last_runner.is_some_and(|last| self.commands[last..].iter().any(|it| installs(it)));
        self.flaw_of_any_command()
            .or(installs_later.then_some(Flaw::Installs))
    }

    pub fn flaw_of_any_command(&self) -> Option<Flaw> {
        self.commands.iter().find_map(|words| flaw_of(words))
    }
}

pub fn with_hooks(manager: Manager, name: &str) -> Vec<String> {
    if !manager.runs_hooks() {
        return vec![name.to_owned()];
    }
    vec![format!("pre{name}"), name.to_owned(), format!("post{name}")]
}

fn installs(words: &[String]) -> bool {
    has_any(words, MANAGERS)
        && has_any(words, &["install", "i", "add"])
        && !has_any(words, &["playwright"])
}

fn flaw_of(words: &[String]) -> Option<Flaw> {
    let is_runner = is_runner(words);
    let ends = has_any(words, &["--watch=false", "--no-watch", "--watchAll=false"]);
    let watches = has_any(words, WATCH_FLAGS)
        || has_any(words, &["nodemon"])
        || calls(words, &["ng", "test"])
        || ((is_runner || reaches_packages(words)) && has_any(words, &["watch"]))
        || calls(words, &["vitest", "dev"])
        || calls(words, &["vitest", "--ui"])
        || (is_runner && has_any(words, &["-w"]) && !calls(words, &["jest"]));
    let rewrites = has_any(words, &["--fix", "--write", "--apply"])
        || calls(words, &["prettier", "-w"])
        || (is_runner && !calls(words, &["mocha"]) && has_any(words, UPDATE_FLAGS));
    let only_changed = words.iter().any(|word| {
        word.starts_with("affected") || word.contains("[HEAD") || word.contains("[origin")
    }) || has_option(
        words,
        &[
            "--affected",
            "--since",
            "--onlyChanged",
            "--changed",
            "--changedSince",
        ],
    );

    if watches && !ends {
        Some(Flaw::Watches)
    } else if rewrites {
        Some(Flaw::Rewrites)
    } else if only_changed {
        Some(Flaw::OnlyChanged)
    } else if calls(words, &["ava"]) && !has_any(words, &["--tap", "-t"]) {
        Some(Flaw::Unreadable)
    } else {
        None
    }
}
