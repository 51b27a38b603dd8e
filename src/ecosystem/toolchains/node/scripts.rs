//! The scripts of `package.json` that a command runs.

use super::commands::{
    MANAGERS, called_scripts, leaves_package, options_passed_on, reaches_packages,
};
use super::package_json::{MANIFEST, PackageJson, TreePackage, packages_in};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::invocation::{Invocation, Script, ScriptKind};
use crate::ecosystem::output::Cache;
use crate::sys::process::Launch;
use std::path::Path;

pub fn called_by(invocation: &Invocation, run: &CheckRun) -> Vec<Script> {
    let words = &invocation.words;
    let is_manager = MANAGERS.iter().any(|program| invocation.starts(program));
    if reaches_packages(words) || (is_manager && leaves_package(words)) {
        return in_other_packages(invocation, run);
    }
    let mut folders = Path::new(&invocation.directory).ancestors();
    let Some(folder) = folders.find(|folder| run.root.join(folder).join(MANIFEST).exists()) else {
        return Vec::new();
    };
    let manifest = PackageJson::in_folder(run, folder);
    let names = called_scripts(&manifest, words).into_iter();
    names
        .flat_map(|name| with_hooks(&manifest, folder, name, words))
        .collect()
}

/// Which packages are in the workspace, and which of them are chosen, is not worked out.
fn in_other_packages(invocation: &Invocation, run: &CheckRun) -> Vec<Script> {
    // Otherwise each package's script could have all the manifests read once more.
    if !invocation.always_runs {
        return Vec::new();
    }
    let mut scripts = Vec::new();
    for TreePackage { folder, manifest } in packages_in(run) {
        if folder == Path::new(&invocation.directory) {
            continue;
        }
        for name in &invocation.words[1..] {
            scripts.extend(with_hooks(&manifest, folder, name, &invocation.words));
        }
    }
    for script in &mut scripts {
        script.kind = ScriptKind::MayRun;
    }
    scripts
}

/// The script `name` as `words` call it, and those that most package managers run around it.
fn with_hooks(manifest: &PackageJson, folder: &Path, name: &str, words: &[String]) -> Vec<Script> {
    let Some(text) = manifest.script(name) else {
        return Vec::new();
    };
    let script = |text: String, kind: ScriptKind| Script {
        directory: folder.to_string_lossy().into_owned(),
        text,
        kind,
    };
    let options = shell_words::join(options_passed_on(words, name));
    let hook = |prefix: &str| {
        let text = manifest.script(&format!("{prefix}{name}"))?;
        Some(script(text.to_owned(), ScriptKind::MayRun))
    };
    let main = script(format!("{text} {options}"), ScriptKind::AlwaysRuns);
    [hook("pre"), Some(main), hook("post")]
        .into_iter()
        .flatten()
        .collect()
}

/// On a terminal, tools that run several packages fold each one's output away. nx does so anywhere.
pub fn show_package_output(run: &CheckRun, launch: &mut Launch) {
    const NX_STYLE: &str = "NX_DEFAULT_OUTPUT_STYLE";
    // pnpm also runs all the scripts whose names match a `/pattern/`.
    let runs_pattern = |invocation: &Invocation| {
        let mut arguments = invocation.arguments_of("pnpm").into_iter().flatten();
        arguments.any(|word| word.starts_with('/') && word.ends_with('/'))
    };

    let folds_output = run
        .invocations
        .iter()
        .any(|it| reaches_packages(&it.words) || runs_pattern(it));
    if folds_output {
        launch.withhold_terminal();
    }
    if run.may_start("nx") && launch.variable(NX_STYLE).is_empty() {
        launch.variables.insert(NX_STYLE.into(), "stream".into());
    }
}

/// A task runner says when it answers from its cache. Where the command throws that away, and
/// perhaps leaves a report that the cache restored, the cache is switched off.
pub fn avoid_unseen_caches(run: &CheckRun, launch: &mut Launch) {
    for (program, variable, value) in [
        ("turbo", "TURBO_FORCE", "true"),
        ("nx", "NX_SKIP_NX_CACHE", "true"),
        ("lerna", "NX_SKIP_NX_CACHE", "true"),
    ] {
        if run.hides_output_of(program) {
            launch.variables.insert(variable.into(), value.into());
        }
    }
    // It has too many ways to keep quiet.
    if run.may_start_any(&["moon", "moonx"]) {
        launch.variables.insert("MOON_CACHE".into(), "off".into());
    }
}

/// wireit also skips a script whose files it finds unchanged, and no variable stops that.
pub fn unseen_wireit(run: &CheckRun) -> Option<Cache> {
    run.hides_output_of("wireit").then_some(Cache {
        tool: "wireit",
        cure: "let its output show, since only that says whether it ran the script",
    })
}
