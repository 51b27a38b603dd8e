//! The rules of a makefile or a justfile, as far as they can be read without running the tool.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::invocation::calls;
use crate::ecosystem::project::Project;
use crate::ecosystem::scripts;
use regex::{Captures, Regex};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// A variable, as Make or just writes it.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| scripts::regex(r"\$[({](\w+)[)}]|\{\{ *([\w-]+) *\}\}"));

#[derive(Default)]
pub struct Recipes {
    pub rules: BTreeMap<String, Rule>,
    pub variables: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Rule {
    /// The rules that run before it.
    pub needs: Vec<String>,
    pub lines: Vec<String>,
}

impl Recipes {
    /// What all commands of a task runner have in common. `file` defines `target`.
    pub fn detected(&self, project: &Project, file: &str, target: &str) -> Detected {
        let script = self.script(target);
        let mut why = vec![format!("{file} defines `{target}`")];
        let reports_tests = self.reports_tests(target);
        if reports_tests {
            why.push("it calls a runner whose report is read".to_owned());
        }

        let tops: BTreeSet<&str> = project
            .files()
            .filter_map(|it| Some(it.split_once('/')?.0))
            .collect();
        let words: Vec<&str> = script
            .split(|c: char| c.is_whitespace() || "/=;&()'\"".contains(c))
            .collect();
        let named = tops.into_iter().filter(|top| words.contains(top));
        Detected {
            reports_tests,
            history: project.find_mention([file], &scripts::READS_HISTORY),
            why,
            covers: named.map(str::to_owned).collect(),
            ..Detected::default()
        }
    }

    pub fn reports_tests(&self, target: &str) -> bool {
        // What goes to a file is not seen.
        let is_redirected = scripts::regex(r"(?:^|[^2])>\s*[^&\s]");
        let script = self.script(target);
        let shown = script.lines().filter(|line| !is_redirected.is_match(line));
        shown
            .flat_map(scripts::commands_in)
            .any(|words| scripts::calls_runner(&words))
    }

    /// The lines of `target` and of the rules that it leads to, with plain variables filled in.
    fn script(&self, target: &str) -> String {
        let mut script = String::new();
        let mut pending = vec![target.to_owned()];
        let mut seen = BTreeSet::new();
        while let Some(name) = pending.pop() {
            let Some(rule) = self.rules.get(&name) else {
                continue;
            };
            if !seen.insert(name) {
                continue;
            }
            pending.extend(rule.needs.iter().cloned());
            for line in &rule.lines {
                let line = self.fill_in(line.trim().trim_start_matches(['@', '-', '+']));
                let commands = scripts::commands_in(&line).into_iter();
                pending.extend(commands.filter(|words| starts_task_runner(words)).flatten());
                script += &format!("{line}\n");
            }
        }
        script
    }

    fn fill_in(&self, line: &str) -> String {
        let filled = REFERENCE.replace_all(line, |found: &Captures| {
            let (_, [name]) = found.extract();
            let default = if name == "MAKE" { "make" } else { "" };
            self.variables
                .get(name)
                .map_or(default, String::as_str)
                .to_owned()
        });
        filled.into_owned()
    }
}

fn starts_task_runner(words: &[String]) -> bool {
    calls(words, &["make"]) || calls(words, &["just"])
}
