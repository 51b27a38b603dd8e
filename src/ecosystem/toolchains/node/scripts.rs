//! The scripts of `package.json` that a command runs.

use super::package_json::{MANIFEST, PackageJson};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::invocation::Script;
use crate::ecosystem::toolchain::Names;
use crate::sys::process::Launch;
use std::path::Path;

const PACKAGE_MANAGERS: Names = &["npm", "pnpm", "yarn", "bun"];
const TASK_RUNNERS: Names = &["turbo", "nx", "lerna"];
/// These take the names of several scripts.
const SCRIPT_RUNNERS: Names = &["npm-run-all", "run-s", "run-p"];

/// The starts of the words with which a command reaches any package of its workspace.
const WORKSPACE_WORDS: Names = &[
    "--workspace",
    "-w",
    "workspace",
    "--recursive",
    "-r",
    "--filter",
    "-F",
    "turbo",
    "lerna",
    "nx",
];

pub fn reaches_workspace(invocation: &Invocation) -> bool {
    let mut words = invocation.words.iter();
    words.any(|word| WORKSPACE_WORDS.iter().any(|start| word.starts_with(start)))
}

pub fn called_by(invocation: &Invocation, run: &CheckRun) -> Vec<Script> {
    let mut programs = [PACKAGE_MANAGERS, TASK_RUNNERS, SCRIPT_RUNNERS]
        .into_iter()
        .flatten();
    let Some(arguments) = programs.find_map(|program| invocation.arguments_of(program)) else {
        return Vec::new();
    };
    // `bun test` is bun's own runner, whatever the script of that name says.
    if invocation
        .arguments_of("bun")
        .is_some_and(|words| words.first().is_some_and(|it| it == "test"))
    {
        return Vec::new();
    }

    if reaches_workspace(invocation) {
        return in_other_packages(invocation, arguments, run);
    }

    let mut folders = Path::new(&invocation.directory).ancestors();
    let nearest = folders.find(|folder| run.root.join(folder).join(MANIFEST).exists());
    let mut scripts = nearest
        .map(|folder| named_in(folder, arguments, run))
        .unwrap_or_default();
    if !SCRIPT_RUNNERS
        .iter()
        .any(|program| invocation.starts(program))
    {
        scripts.truncate(1);
    }
    scripts
}

/// Which packages are in the workspace, and which of them are chosen, is not worked out.
fn in_other_packages(invocation: &Invocation, arguments: &[String], run: &CheckRun) -> Vec<Script> {
    // Otherwise each package's script could have all the manifests read once more.
    if !invocation.always_runs {
        return Vec::new();
    }
    let manifests = run.files().iter().filter(|path| path.ends_with(MANIFEST));
    manifests
        .filter_map(|path| path.parent())
        .filter(|folder| *folder != Path::new(&invocation.directory))
        .flat_map(|folder| named_in(folder, arguments, run))
        .map(|script| Script {
            always_runs: false,
            ..script
        })
        .collect()
}

/// The scripts of the package in `folder` that `arguments` name, with what follows each name.
fn named_in(folder: &Path, arguments: &[String], run: &CheckRun) -> Vec<Script> {
    let text = run.read(folder.join(MANIFEST));
    let manifest = text
        .and_then(|text| PackageJson::parse(&text))
        .unwrap_or_default();

    let mut scripts = Vec::new();
    for (index, name) in arguments.iter().enumerate() {
        if let Some(script) = manifest.script(name) {
            let passed_on = arguments[index + 1..]
                .iter()
                .filter(|word| word.starts_with('-') && *word != "--");
            scripts.push(Script {
                directory: folder.to_string_lossy().into_owned(),
                text: format!("{script} {}", shell_words::join(passed_on)),
                always_runs: true,
            });
        }
    }
    scripts
}

/// On a terminal, tools that run several packages fold each one's output away. nx does so anywhere.
pub fn show_package_output(run: &CheckRun, launch: &mut Launch) {
    const NX_STYLE: &str = "NX_DEFAULT_OUTPUT_STYLE";
    let runs_packages = |invocation: &Invocation| {
        let mut programs = [PACKAGE_MANAGERS, TASK_RUNNERS].into_iter().flatten();
        programs.any(|program| invocation.starts(program)) && reaches_workspace(invocation)
    };
    // pnpm also runs all the scripts whose names match a `/pattern/`.
    let runs_pattern = |invocation: &Invocation| {
        let mut arguments = invocation.arguments_of("pnpm").into_iter().flatten();
        arguments.any(|word| word.starts_with('/') && word.ends_with('/'))
    };

    let folds_output = run
        .invocations
        .iter()
        .any(|it| runs_packages(it) || runs_pattern(it));
    if folds_output {
        launch.withhold_terminal();
    }
    if run.may_start("nx") && launch.variable(NX_STYLE).is_empty() {
        launch.variables.insert(NX_STYLE.into(), "stream".into());
    }
}
