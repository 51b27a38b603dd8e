//! Make, for a project whose commands no other toolchain finds.

mod detect;

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::detected::Detected;
use crate::ecosystem::invocation::{Invocation, Script, resolve};
use crate::ecosystem::output::{Cache, Meaning, Sign};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{EditedFile, FilterVariable, Names, Toolchain};
use crate::ecosystem::topic::Topic;
use detect::MAKEFILES;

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
            Sign::new(": *** ", r"\bg?make(?:\[\d+\])?: \*\*\* ", Meaning::Stopped),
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
        run.may_start("make") || run.may_start("gmake")
    }

    fn called_scripts(&self, invocation: &Invocation, run: &CheckRun) -> Vec<Script> {
        if !invocation.starts("make") {
            return Vec::new();
        }
        let exists = |path: &str| run.root.join(path).exists();
        let makefiles = makefiles_read(invocation, &exists);
        makefiles
            .iter()
            .filter_map(|path| run.recipes_in(path, invocation))
            .collect()
    }
}

fn runs_make(invocation: &Invocation) -> bool {
    let mut programs = invocation
        .words
        .iter()
        .filter_map(|word| word.rsplit('/').next());
    programs.any(|name| name == "make" || name == "gmake")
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
