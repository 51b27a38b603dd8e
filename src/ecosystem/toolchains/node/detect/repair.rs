//! Spells out a flawed test script without its flaws.

use super::package_manager::Manager;
use super::script::{self, Script};
use crate::ecosystem::scripts;
use crate::ecosystem::toolchains::node::commands::called_scripts;
use crate::ecosystem::toolchains::node::package_json::PackageJson;

/// How many scripts inside one another are spelt out.
const MAX_NESTING: usize = 4;

/// The text of a script that runs the same tests as `name`, if one can be made.
pub fn repaired(manifest: &PackageJson, manager: Manager, name: &str) -> Option<String> {
    let mut repair = Repair {
        manifest,
        manager,
        steps: Vec::new(),
        has_run_tests: false,
    };
    repair.add_script(name, 0)?;
    let text = repair.steps.join(" && ");
    let script = Script::from_text(manifest, manager, &text);
    (script.calls_runner() && script.flaw().is_none()).then_some(text)
}

struct Repair<'m> {
    manifest: &'m PackageJson,
    manager: Manager,
    steps: Vec<String>,
    has_run_tests: bool,
}

impl Repair<'_> {
    /// Gives up on a script that is more than commands joined by `&&`.
    fn add_script(&mut self, name: &str, depth: usize) -> Option<()> {
        let names = script::with_hooks(self.manager, name);
        for text in names.iter().filter_map(|name| self.manifest.script(name)) {
            if depth > MAX_NESTING || text.contains([';', '|', '`', '\n']) || text.contains("$(") {
                return None;
            }
            for step in text.split("&&") {
                self.add_step(step.trim(), depth)?;
            }
        }
        Some(())
    }

    fn add_step(&mut self, step: &str, depth: usize) -> Option<()> {
        let script = Script::from_text(self.manifest, self.manager, step);
        let is_fit =
            script.flaw_of_any_command().is_none() && !(self.has_run_tests && script.installs());
        if is_fit {
            self.steps.push(step.to_owned());
        } else if script.calls_runner() && script.names.is_empty() {
            self.steps.push(without_flaws(step, &script));
        } else if script.calls_runner() {
            let words = scripts::commands_in(step).pop()?;
            for name in called_scripts(self.manifest, &words) {
                self.add_script(name, depth + 1)?;
            }
        }
        self.has_run_tests |= script.calls_runner();
        Some(())
    }
}

/// `step` starts a test runner.
fn without_flaws(step: &str, script: &Script) -> String {
    let mut dropped = vec![
        "--watch",
        "--watch=true",
        "--watchAll",
        "--watchAll=true",
        "--update",
        "--updateSnapshot",
        "--update-snapshots",
        "--onlyChanged",
    ];
    // To Mocha `-u` is an interface, and to Jest `-w` is a number of workers.
    if !script.calls(&["mocha"]) {
        dropped.extend(["-u", "--ui"]);
    }
    if !script.calls(&["jest"]) {
        dropped.push("-w");
    }

    let kept: Vec<&str> = step
        .split(' ')
        .filter(|word| !dropped.contains(word))
        .collect();
    let step = kept.join(" ");
    if script.calls(&["ava"]) {
        format!("{step} --tap")
    } else if script.calls(&["ng", "test"]) {
        format!("{step} --watch=false")
    } else {
        step.replace("vitest watch", "vitest run")
            .replace("vitest dev", "vitest run")
    }
}
