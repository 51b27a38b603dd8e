//! Shell scripts, with Bats, prove and ShellCheck.

mod detect;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::invocation::{Invocation, Script, ScriptKind, resolve};
use crate::ecosystem::listing;
use crate::ecosystem::output::{Meaning, Reader, Sign, runners};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{FilterOptions, Names, ReportHint, StopRule, Toolchain};
use crate::ecosystem::topic::Topic;
use crate::model::receipt::Tests;

/// A larger file is a program, or was generated.
const MAX_SCRIPT_BYTES: u64 = 64 << 10;

pub struct Shell;

impl Toolchain for Shell {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        detect::tests(project)
    }

    fn is_fallback(&self) -> bool {
        true
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Lint => &["shellcheck"],
            Topic::Tests | Topic::Build | Topic::Types => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &["BATS_LIB_PATH"]
    }

    fn test_files(&self) -> Names {
        &["*.bats", "/t/", "test.sh", "test[-_]*.sh", "*[-_]test.sh"]
    }

    fn source_extensions(&self) -> Names {
        &["sh", "bats"]
    }

    fn test_patterns(&self) -> Names {
        &[r"@test\b"]
    }

    fn signs(&self) -> &'static [Sign] {
        /// Scripts often do without other programs than these.
        const RUNNERS: Meaning = Meaning::NotFound(&[
            "ava", "bats", "bun", "bundle", "cargo", "ctest", "dotnet", "go", "gradle", "gradlew",
            "jest", "mocha", "mvn", "mvnw", "node", "nox", "npm", "phpunit", "pnpm", "poetry",
            "prove", "pytest", "python", "python3", "rake", "rspec", "tox", "uv", "vitest", "yarn",
        ]);
        const SIGNS: &[Sign] = &[
            Sign::new(": not found", ": not found$", RUNNERS),
            Sign::new("command not found", ": command not found$", RUNNERS),
        ];
        SIGNS
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        const HINTS: &[ReportHint] = &[
            ReportHint::new("bats", "add `--tap` to bats"),
            ReportHint::new("shellspec", "add `--format tap` to shellspec"),
            ReportHint::new("busted", "add `--output=TAP` to busted"),
        ];
        HINTS
    }

    fn filter_options(&self) -> &'static [FilterOptions] {
        &[
            FilterOptions {
                program: "bats",
                options: &["--filter-status"],
            },
            FilterOptions {
                program: "prove",
                options: &["--state"],
            },
        ]
    }

    fn called_scripts(&self, invocation: &Invocation, run: &CheckRun) -> Vec<Script> {
        let text = script_path(invocation).and_then(|path| read_script(run, &path));
        Vec::from_iter(text.map(|text| Script {
            directory: invocation.directory.clone(),
            text,
            kind: ScriptKind::AlwaysRuns,
        }))
    }

    fn stop_rules(&self) -> &'static [StopRule] {
        &[StopRule::Line {
            pattern: r"bats warning: Executed \d+ instead of|(?:setup|teardown)_(?:file|suite) failed",
            why: "a fixture of bats failed",
        }]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::BATS, runners::PROVE]
    }

    fn filtering_settings(&self, run: &FinishedRun, tests: &Tests) -> Vec<String> {
        let names_tests = |word: &str| word.ends_with(".t");
        let narrows = |options: String| {
            options.contains("--ext")
                || options.contains("--state")
                || options.split_whitespace().any(names_tests)
        };
        if tests.has_runner(runners::PROVE.runner)
            && run.read_from_home(".proverc").is_some_and(narrows)
        {
            return vec!["~/.proverc".to_owned()];
        }
        Vec::new()
    }
}

/// The file that a shell is given, or that is started by its path. It is from the root.
fn script_path(invocation: &Invocation) -> Option<String> {
    let mut words = invocation.words.iter().filter(|word| !word.contains('='));
    let first = words.next()?;
    let file = match first.as_str() {
        "sh" | "bash" | "." | "source" => words.find(|word| !word.starts_with('-'))?,
        _ if first.contains('/') => first,
        _ => return None,
    };
    resolve(&invocation.directory, file)
}

fn read_script(run: &CheckRun, path: &str) -> Option<String> {
    if listing::examine(&run.root.join(path))?.size > MAX_SCRIPT_BYTES {
        return None;
    }
    let text = run.read(path)?;
    let first_line = text.lines().next()?;
    let is_shell = first_line.starts_with("#!") && first_line.contains("sh");
    (is_shell || path.ends_with(".sh")).then_some(text)
}
