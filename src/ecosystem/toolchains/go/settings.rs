//! The settings that `go` takes from outside the tree.

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::listing;
use crate::ecosystem::output::runners;
use crate::ecosystem::toolchain::FilterVariable;
use crate::sys::process::Launch;
use std::path::Path;

pub const FLAGS: FilterVariable = FilterVariable {
    read_by: &[runners::GO.runner],
    name: "GOFLAGS",
    options: &[
        "-run",
        "--run",
        "-skip",
        "--skip",
        "-short",
        "--short",
        "-test.run",
        "-test.skip",
        "-test.short",
    ],
};

/// `go env -w` saves flags in the user's own file, where the variable overrides them.
pub fn saved_filter(run: &FinishedRun) -> Option<String> {
    if !run.launch.variable(FLAGS.name).is_empty() || run.check.declares(FLAGS.name) {
        return None;
    }
    FLAGS
        .narrows(&flags(run.launch)?)
        .then(|| "GOFLAGS (saved by `go env -w`)".to_owned())
}

/// Those of the variable, or else the saved ones.
pub fn flags(launch: &Launch) -> Option<String> {
    Some(ask(launch, &["env", FLAGS.name])?.trim().to_owned())
}

/// The modules that the tree has or requires, and that a `go.work` outside it supplied.
pub fn foreign_modules(run: &FinishedRun) -> Vec<String> {
    let root = run.check.root;
    let is_outside =
        |path: &str| listing::real_path(Path::new(path)).is_some_and(|it| !it.starts_with(root));
    if !ask(run.launch, &["env", "GOWORK"]).is_some_and(|file| is_outside(file.trim())) {
        return Vec::new();
    }

    let files = run.check.files().iter();
    let manifests = files.filter(|path| path.ends_with("go.mod"));
    let manifests: Vec<String> = manifests.filter_map(|path| run.check.read(path)).collect();
    let is_needed = |module: &str| {
        manifests
            .iter()
            .any(|text| text.split_whitespace().any(|word| word == module))
    };

    let modules = ask(run.launch, &["list", "-m", "-f", "{{.Path}} {{.Dir}}"]).unwrap_or_default();
    modules
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter(|(module, folder)| is_outside(folder) && is_needed(module))
        .map(|(module, _)| format!("a go.work outside the tree supplies {module}"))
        .collect()
}

fn ask(launch: &Launch, arguments: &[&str]) -> Option<String> {
    let argv: Vec<String> = ["go"]
        .iter()
        .chain(arguments)
        .map(|it| (*it).to_owned())
        .collect();
    let (finished, output) = launch.ask(&argv);
    finished.succeeded().then_some(output)
}

/// Go says when a result is cached. Where the command pipes that into a converter, which drops it,
/// the cached results are expired. A flag in GOFLAGS would change what a makefile does with that.
pub fn avoid_unseen_cache(run: &CheckRun, launch: &Launch) {
    let is_unseen = |it: &Invocation| {
        !it.is_shown
            && it.option_of("go", &["test"]).is_some()
            && it.option_of("go", &["-count"]).is_none()
    };
    if run.invocations.iter().any(is_unseen) {
        ask(launch, &["clean", "-testcache"]);
    }
}
