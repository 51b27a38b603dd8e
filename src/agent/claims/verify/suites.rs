//! Which declared commands stand for "the tests", "the build", "lint" and "the types".

use crate::ecosystem::detect::{self, Detected};
use crate::model::policy::{Check, Policy, Rung};
use crate::model::receipt::{Definition, Expectation, shell_command};
use crate::sys::git::{ByteSlice, Repo};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Tests,
    Build,
    Lint,
    Types,
}

impl Topic {
    const ALL: [Self; 4] = [Self::Tests, Self::Types, Self::Lint, Self::Build];

    /// The usual name of its check.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tests => "test",
            Self::Build => "build",
            Self::Lint => "lint",
            Self::Types => "types",
        }
    }

    fn occurs_in(self, text: &str) -> bool {
        let words = match self {
            Self::Tests => {
                "test tests unit spec specs pytest unittest nextest jest vitest mocha rspec phpunit ctest"
            }
            Self::Build => "build compile",
            Self::Lint => "lint linter clippy eslint ruff flake8 pylint rubocop vet shellcheck",
            Self::Types => "types type typecheck typing tsc mypy pyright",
        };
        text.split(|c: char| !c.is_alphanumeric()).any(|word| {
            words
                .split(' ')
                .any(|known| word.eq_ignore_ascii_case(known))
        })
    }

    /// What a check is about. One that is not required counts only by its name: its command might do anything.
    fn of(check: &Check) -> Option<Self> {
        let definition = &check.definition;
        if check.rung != Rung::Validated || definition.expects_change() {
            return None;
        }
        let sole = |text: &str| {
            let mut topics = Self::ALL.into_iter().filter(|topic| topic.occurs_in(text));
            topics.next().filter(|_| topics.next().is_none())
        };
        let reports_tests = definition.junit.is_some()
            || definition.expectations().any(|it| it == Expectation::Tests);
        match check.required {
            true if reports_tests => Some(Self::Tests),
            true => sole(&check.name).or_else(|| sole(&definition.command_line())),
            false if reports_tests && check.name != "test" => {
                Some(Self::Tests).filter(|it| it.occurs_in(&check.name))
            }
            false => Self::ALL
                .into_iter()
                .find(|topic| topic.name() == check.name),
        }
    }
}

pub struct Suite {
    pub checks: Vec<Check>,
    /// They come from manifests, and may not be how the project is really run.
    pub inferred: bool,
    /// The policy has other checks that may hold tests.
    pub partial: bool,
}

/// The policy's checks on `topic`, the required ones if there are any, or else what the manifests declare.
pub fn find(repo: &Repo, root: &Path, policy: &Policy, topic: Topic) -> Suite {
    let mut checks: Vec<&Check> = policy
        .checks
        .iter()
        .filter(|check| Topic::of(check) == Some(topic))
        .collect();
    if checks.iter().any(|check| check.required) {
        checks.retain(|check| check.required);
    }
    if checks.is_empty() {
        return Suite {
            checks: from_manifests(repo, root, topic),
            inferred: true,
            partial: false,
        };
    }
    let is_other = |check: &Check| {
        Topic::of(check).is_none_or(|it| it == topic)
            && !checks.iter().any(|it| it.name == check.name)
    };
    let partial = policy.checks.iter().any(is_other);
    Suite {
        checks: checks.into_iter().cloned().collect(),
        inferred: false,
        partial,
    }
}

fn from_manifests(repo: &Repo, root: &Path, topic: Topic) -> Vec<Check> {
    let check = |command: &str, expect: &[&str], env: &[&str]| {
        let owned = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
        let definition = Definition {
            command: shell_command(command),
            expect: owned(expect),
            env: owned(env),
            ..Definition::default()
        };
        Check {
            definition,
            ..Check::default()
        }
    };
    if topic != Topic::Tests {
        return other_commands(root, topic)
            .iter()
            .map(|command| check(command, &["exit"], &[]))
            .collect();
    }
    let rules = repo
        .index()
        .and_then(|index| repo.path_rules(&index))
        .ok()
        .map(std::cell::RefCell::new);
    let is_ignored = |path: &str| {
        let name = path.trim_end_matches('/').as_bytes().as_bstr();
        rules.as_ref().is_some_and(|rules| {
            rules
                .borrow_mut()
                .ignores(name, path.ends_with('/'))
                .unwrap_or(false)
        })
    };
    let as_check = |found: &Detected| {
        check(
            &found.run,
            if found.reports_tests { &["tests"] } else { &[] },
            &found.env,
        )
    };
    detect::detect(root, &is_ignored)
        .iter()
        .map(as_check)
        .collect()
}

fn other_commands(root: &Path, topic: Topic) -> Vec<String> {
    let has = |name: &str| root.join(name).is_file();
    let read = |name: &str| std::fs::read_to_string(root.join(name)).unwrap_or_default();
    let (names, cargo, go): (&[&str], _, _) = match topic {
        Topic::Lint => (&["lint"], "cargo clippy", "go vet ./..."),
        Topic::Types => (
            &["typecheck", "type-check", "check-types", "types"],
            "cargo check",
            "go build -o /dev/null ./...",
        ),
        _ => (&["build"], "cargo build", "go build -o /dev/null ./..."),
    };
    let mut commands: Vec<String> = Vec::new();
    commands.extend(has("Cargo.toml").then(|| cargo.to_owned()));
    commands.extend(has("go.mod").then(|| go.to_owned()));

    let manifest: serde_json::Value =
        serde_json::from_str(&read("package.json")).unwrap_or_default();
    // A script that rewrites files, or never ends, is no check.
    let only_looks = |script: &str| {
        !["--fix", "--write", "--watch"]
            .iter()
            .any(|flag| script.contains(flag))
    };
    let script = names
        .iter()
        .find(|name| manifest["scripts"][**name].as_str().is_some_and(only_looks));
    let manager = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")]
        .into_iter()
        .find(|(lock, _)| has(lock));
    commands.extend(script.map(|script| {
        format!(
            "{} run {script}",
            manager.map_or("npm", |(_, manager)| manager)
        )
    }));

    let uses_ruff =
        has("ruff.toml") || has(".ruff.toml") || read("pyproject.toml").contains("[tool.ruff");
    if topic == Topic::Lint && uses_ruff {
        commands.push("PATH=\"$PWD/.venv/bin:$PATH\" ruff check --no-fix".to_owned());
    }
    if commands.is_empty() {
        let makefile = read("Makefile");
        let defines = |name: &&&str| {
            makefile
                .lines()
                .filter_map(|line| line.strip_prefix(**name)?.strip_prefix(':'))
                .any(|rest| !rest.starts_with('='))
        };
        commands.extend(
            names
                .iter()
                .find(defines)
                .map(|target| format!("make {target}")),
        );
    }
    commands
}
