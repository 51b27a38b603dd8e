//! What a script of a `package.json` runs, with the scripts that it calls, and whether that is fit
//! to be a check.

use super::package_manager::Manager;
use crate::ecosystem::folders;
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::scripts::{self, calls};
use crate::ecosystem::toolchains::node::package_json::PackageJson;

const MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun", "nr"];
/// These run the scripts that their arguments name or match.
const SCRIPT_RUNNERS: &[&str] = &[
    "run-s",
    "run-p",
    "npm-run-all",
    "npm-run-all2",
    "concurrently",
];
/// Beside those that `scripts::calls_runner` knows.
const OTHER_RUNNERS: &[&[&str]] = &[
    &["_mocha"],
    &["ava"],
    &["borp"],
    &["craco", "test"],
    &["jasmine"],
    &["ng", "test"],
    &["react-scripts", "test"],
    &["tap"],
    &["tape"],
    &["tsx", "--test"],
    &["uvu"],
];
/// Programs that are known to run no tests.
const NO_TESTS: &str = "echo exit true false : eslint prettier biome oxlint standard xo stylelint \
    tsc vue-tsc tsd markdownlint";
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
                // Arguments go to the end of the script, as in `yarn lint --fix`.
                let arguments = words.iter().skip_while(|word| *word != called[0]).skip(1);
                last.extend(arguments.filter(|word| word.starts_with('-')).cloned());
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

    pub fn builds(&self) -> bool {
        let is_build = |word: &String| word.starts_with("build") || word == "compile";
        self.names.iter().any(is_build)
            || self.commands.iter().any(|words| {
                (reaches_packages(words) && words.iter().any(is_build))
                    || calls(words, &["tsc", "-b"])
                    || calls(words, &["tsc", "--build"])
            })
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

/// The scripts of this same package that the command runs.
pub fn called_scripts<'m>(manifest: &'m PackageJson, words: &[String]) -> Vec<&'m str> {
    let words = without_assignments(words);
    let Some((program, arguments)) = words.split_first() else {
        return Vec::new();
    };
    let mut arguments = arguments
        .iter()
        .map(String::as_str)
        .filter(|it| !it.starts_with('-'));
    let patterns: Vec<&str> = if SCRIPT_RUNNERS.contains(&program.as_str()) {
        arguments.map(|it| it.trim_start_matches("npm:")).collect()
    } else if calls(words, &["node", "--run"]) {
        arguments.take(1).collect()
    } else if MANAGERS.contains(&program.as_str())
        && !reaches_packages(words)
        && !leaves_package(words)
    {
        match arguments.next() {
            Some("run" | "run-script") => arguments.take(1).collect(),
            Some("test") if program == "bun" => Vec::new(),
            first => Vec::from_iter(first),
        }
    } else {
        Vec::new()
    };

    let matching = |pattern: &str| -> Vec<&'m str> {
        let names = manifest.script_names();
        names.filter(|name| matches_script(pattern, name)).collect()
    };
    patterns.into_iter().flat_map(matching).collect()
}

/// A name, a glob, or pnpm's `/regular expression/`.
fn matches_script(pattern: &str, name: &str) -> bool {
    match pattern
        .strip_prefix('/')
        .and_then(|it| it.strip_suffix('/'))
    {
        Some(expression) => regex::Regex::new(expression).is_ok_and(|it| it.is_match(name)),
        None => folders::matches_any(&[&pattern.replace(':', "/")], &name.replace(':', "/")),
    }
}

fn without_assignments(words: &[String]) -> &[String] {
    let is_prefix =
        |word: &&String| word.contains('=') || ["env", "cross-env"].contains(&word.as_str());
    &words[words.iter().take_while(is_prefix).count()..]
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

/// The same, whatever value follows an `=`.
fn has_option(words: &[String], wanted: &[&str]) -> bool {
    let mut names = words.iter().filter_map(|word| word.split('=').next());
    names.any(|name| wanted.contains(&name))
}

fn leaves_package(words: &[String]) -> bool {
    has_option(words, &["--prefix", "--cwd", "--dir", "-C"])
}

fn reaches_packages(words: &[String]) -> bool {
    const OPTIONS: &[&str] = &[
        "-r",
        "--recursive",
        "recursive",
        "--filter",
        "-F",
        "--workspaces",
        "-ws",
        "--ws",
        "--workspace",
        "workspace",
        "workspaces",
    ];
    let is_manager = has_any(words, MANAGERS);
    let is_task_runner = ["turbo", "nx", "lerna", "wsrun"]
        .iter()
        .any(|it| calls(words, &[it]));
    let has_own_options = is_runner(words) || has_any(words, &["node"]);
    is_task_runner
        || (is_manager && !has_own_options && has_option(words, OPTIONS))
        || calls(words, &["npm", "-w"])
}

fn is_runner(words: &[String]) -> bool {
    // With `run`, it is a script that happens to be called `test`.
    let is_bun_script = calls(words, &["bun", "test"])
        && has_option(words, &["run", "--filter", "-F", "--workspaces"]);
    let is_other = !runs_no_tests(words) && OTHER_RUNNERS.iter().any(|it| calls(words, it));
    !is_bun_script && (scripts::calls_runner(words) || is_other)
}

fn runs_no_tests(words: &[String]) -> bool {
    let program = without_assignments(words).first();
    program.is_none_or(|it| NO_TESTS.split_whitespace().any(|known| known == it))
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
