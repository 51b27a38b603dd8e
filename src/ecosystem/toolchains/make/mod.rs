//! Make, for a project whose commands no other toolchain finds.

mod detect;
mod rules;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::folders;
use crate::ecosystem::invocation::{Invocation, Script, calls, resolve};
use crate::ecosystem::output::{Cache, Meaning, Sign};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{EditedFile, FilterVariable, Names, Toolchain};
use crate::ecosystem::topic::Topic;
use crate::model::receipt::Tests;
use detect::MAKEFILES;
use std::collections::BTreeSet;

const PROGRAMS: Names = &["make", "gmake"];

pub struct Make;

impl Toolchain for Make {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(detect::tests(project))
    }

    fn detect_command(&self, project: &Project, topic: Topic) -> Option<String> {
        detect::command(project, topic)
    }

    fn is_fallback(&self) -> bool {
        true
    }

    fn says_tool_is_missing(&self, line: &str) -> bool {
        line.starts_with("make") && line.ends_with("Error 127")
    }

    fn build_settings(&self) -> Names {
        &["*akefile", "*.mk"]
    }

    fn command_files(&self) -> Names {
        MAKEFILES
    }

    fn named_files(&self, invocation: &Invocation) -> Vec<String> {
        if !runs_make(invocation) {
            return Vec::new();
        }
        makefiles_read(invocation, &|_| false)
    }

    fn edited_command(&self, file: &EditedFile, invocation: &Invocation) -> Option<String> {
        let is_changed = if runs_make(invocation) {
            changes_what_make_reads(file, invocation)
        } else {
            file.before.is_some() && invocation.names(file.path)
        };
        is_changed.then(|| format!("{} edited", file.path))
    }

    fn signs(&self) -> &'static [Sign] {
        const SIGNS: &[Sign] = &[
            Sign::new(
                ": *** ",
                r"\bg?make(?:\[\d+\])?: \*\*\* ",
                Meaning::GaveUp(PROGRAMS),
            ),
            Sign::new(
                "' is up to date",
                r"make(?:\[\d+\])?: .(?:tests?|check)' is up to date",
                Meaning::Cached(Cache {
                    tool: "make",
                    cure: "list that target under .PHONY",
                }),
            ),
            Sign::new(
                "\" is up to date",
                r#"task: Task "[^"]*test[^"]*" is up to date"#,
                Meaning::Cached(Cache {
                    tool: "task",
                    cure: "give task --force",
                }),
            ),
        ];
        SIGNS
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        &[FilterVariable {
            read_by: &["make"],
            name: "MAKEFLAGS",
            options: &[
                "-n",
                "--dry-run",
                "--just-print",
                "-t",
                "--touch",
                "-o",
                "--old-file",
                "TEST",
                "ARGS=",
            ],
        }]
    }

    fn trusts_file_dates(&self, run: &CheckRun) -> bool {
        run.invocations.iter().any(runs_make)
    }

    fn called_scripts(&self, invocation: &Invocation, run: &CheckRun) -> Vec<Script> {
        makefiles_of(invocation, run)
            .iter()
            .filter_map(|path| run.recipes_in(path, invocation))
            .collect()
    }

    fn build_targets(&self, run: &CheckRun) -> Vec<String> {
        let texts = texts_of_makefiles(run);
        let rules = texts
            .iter()
            .flat_map(|text| text.lines())
            .filter(|line| !line.starts_with('\t'));
        rules
            .filter_map(|line| line.split_once(':'))
            .flat_map(|(targets, _)| targets.split_whitespace())
            .map(|target| folders::file_name(target).to_owned())
            .collect()
    }

    fn reached_rules(&self, run: &CheckRun) -> Vec<String> {
        let mut reached = Vec::new();
        for invocation in &run.invocations {
            for text in makefiles_of(invocation, run)
                .iter()
                .filter_map(|path| run.read(path))
            {
                reached.extend(rules::reached_from(&text, &invocation.words));
            }
        }
        reached
    }

    /// `TESTS ?= all` lets the environment choose.
    fn filtering_settings(&self, run: &FinishedRun, _tests: &Tests) -> Vec<String> {
        let texts = texts_of_makefiles(run.check);
        let lines = texts.iter().flat_map(|text| text.lines());
        lines
            .filter_map(|line| Some(line.split_once("?=")?.0.trim()))
            .filter(|name| name.ends_with("TEST") || name.ends_with("TESTS"))
            .filter(|name| *name != "PYTEST" && run.has_undeclared(name))
            .map(str::to_owned)
            .collect()
    }
}

/// The makefiles that `invocation` reads in the working tree, from the root.
fn makefiles_of(invocation: &Invocation, run: &CheckRun) -> Vec<String> {
    if !runs_make(invocation) {
        return Vec::new();
    }
    makefiles_read(invocation, &|path| run.root.join(path).exists())
}

fn texts_of_makefiles(run: &CheckRun) -> Vec<String> {
    let paths: BTreeSet<String> = run
        .invocations
        .iter()
        .flat_map(|it| makefiles_of(it, run))
        .collect();
    paths.iter().filter_map(|path| run.read(path)).collect()
}

fn runs_make(invocation: &Invocation) -> bool {
    PROGRAMS
        .iter()
        .any(|program| calls(&invocation.words, &[program]))
}

/// A new makefile counts only if it takes the place of another.
fn changes_what_make_reads(file: &EditedFile, invocation: &Invocation) -> bool {
    let before = makefiles_read(invocation, file.existed);
    let now = makefiles_read(invocation, file.exists);
    before.iter().any(|path| (file.existed)(path))
        && before.iter().chain(&now).any(|path| path == file.path)
}

/// Those that `-f` names, or else the first of the usual ones that `exists`.
fn makefiles_read(invocation: &Invocation, exists: &dyn Fn(&str) -> bool) -> Vec<String> {
    let mut directory = invocation.directory.clone();
    for folder in invocation.option_values("-C", "--directory") {
        let Some(entered) = resolve(&directory, folder) else {
            return Vec::new();
        };
        directory = entered;
    }

    let named = invocation.option_values("-f", "--file");
    if !named.is_empty() {
        return named
            .iter()
            .filter_map(|name| resolve(&directory, name))
            .collect();
    }
    let usual = MAKEFILES
        .iter()
        .filter_map(|name| resolve(&directory, name));
    usual.filter(|path| exists(path)).take(1).collect()
}
