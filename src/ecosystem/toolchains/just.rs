//! just, for a project whose commands no manifest gives.

use super::recipes::{Recipes, Rule};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::detected::Detected;
use crate::ecosystem::invocation::{Invocation, Script, calls, resolve};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{EditedFile, Names, Toolchain};
use crate::ecosystem::topic::Topic;
use crate::ecosystem::{folders, scripts};

const JUSTFILES: Names = &["justfile", "Justfile", ".justfile", "JUSTFILE"];
const TEST_RECIPES: Names = &[
    "test",
    "tests",
    "test-all",
    "test_all",
    "all-tests",
    "all_tests",
];

pub struct Just;

impl Toolchain for Just {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(tests(project))
    }

    fn detect_command(&self, project: &Project, topic: Topic) -> Option<String> {
        let recipes = parse(&project.read(project.first_shipped(JUSTFILES)?)?);
        let mut names = topic.script_names().iter();
        let name = names.find(|name| recipes.rules.contains_key(**name))?;
        Some(format!("just {name}"))
    }

    fn is_fallback(&self) -> bool {
        true
    }

    fn command_files(&self) -> Names {
        JUSTFILES
    }

    fn edited_command(&self, file: &EditedFile, invocation: &Invocation) -> Option<String> {
        // just looks for its file in the folders above, too.
        let is_read = calls(&invocation.words, &["just"])
            && folders::contains(folders::parent(file.path), &invocation.directory);
        let is_changed = file.before.is_some() && (is_read || invocation.names(file.path));
        is_changed.then(|| format!("{} edited", file.path))
    }

    fn called_scripts(&self, invocation: &Invocation, run: &CheckRun) -> Vec<Script> {
        if !invocation.starts("just") {
            return Vec::new();
        }
        let paths = JUSTFILES
            .iter()
            .filter_map(|name| resolve(&invocation.directory, name));
        paths
            .filter_map(|path| run.recipes_in(&path, invocation))
            .collect()
    }
}

fn tests(project: &Project) -> Option<Detected> {
    let file = project.first_shipped(JUSTFILES)?;
    let recipes = parse(&project.read(file)?);
    let mut names = TEST_RECIPES.iter().copied();
    let name = match names.find(|name| recipes.rules.contains_key(*name)) {
        Some(name) => name,
        // Unlike Make's, this one is often only a linter.
        None if recipes.reports_tests("check") => "check",
        None => {
            project.leave_out(file, "it has no `test` recipe that runs without arguments");
            return None;
        }
    };
    Some(Detected {
        kind: "just",
        run: format!("just {name}"),
        programs: vec!["just"],
        ..recipes.detected(project, file, name)
    })
}

/// Leaves out the recipes that cannot run without an argument.
fn parse(text: &str) -> Recipes {
    let assignment = scripts::regex(r"^(?:export +|(alias) +)?([\w-]+) *:= *(.*)");
    let header = scripts::regex(r#"^@?([\w-]+)((?:[^:"']|"[^"]*"|'[^']*')*):([^=].*|)$"#);

    let mut recipes = Recipes::default();
    let mut current: Option<String> = None;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if line.starts_with([' ', '\t']) {
            if let Some(rule) = current.as_ref().and_then(|it| recipes.rules.get_mut(it)) {
                rule.lines.push(line.to_owned());
            }
            continue;
        }

        current = None;
        if let Some(found) = assignment.captures(line) {
            let (name, value) = (
                found[2].to_owned(),
                found[3].trim().trim_matches(['"', '\'']),
            );
            if found.get(1).is_some() {
                recipes.rules.insert(name, rule_after(value));
            } else {
                recipes.variables.insert(name, value.to_owned());
            }
        } else if let Some(found) = header.captures(line)
            && !needs_argument(&found[2])
        {
            recipes
                .rules
                .insert(found[1].to_owned(), rule_after(&found[3]));
            current = Some(found[1].to_owned());
        }
    }
    recipes
}

fn rule_after(dependencies: &str) -> Rule {
    let names = dependencies.split([' ', '(', ')']);
    Rule {
        needs: names.map(str::to_owned).collect(),
        lines: Vec::new(),
    }
}

/// Those with no default come first, so the first parameter decides.
fn needs_argument(parameters: &str) -> bool {
    let parameters = parameters.trim();
    let has_default = scripts::regex(r"^[+$]*[\w-]+ *=").is_match(parameters);
    !parameters.is_empty() && !parameters.starts_with('*') && !has_default
}
