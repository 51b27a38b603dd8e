//! Finds every module of a Go repository. `./...` stops at the edge of a module.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, scripts};
use crate::model::text;

pub const MANIFEST: &str = "go.mod";
pub const WORKSPACE: &str = "go.work";
/// Without -v no test is named or counted, and without -count=1 results can be stale.
pub const TEST: &str = "go test -v -count=1 ./...";
pub const DOWNLOAD_MODULE: &str = "go mod download";
/// Unlike `go mod download`, it adds nothing to `go.work.sum` that the tests would not.
pub const DOWNLOAD: &str = "go list -deps -test ./... >/dev/null";

pub fn tests(project: &Project) -> Option<Detected> {
    let mut detected = match modules_to_test(project).as_slice() {
        [] => return None,
        [module] if !project.ships(WORKSPACE) => Detected {
            directory: (*module).to_owned(),
            run: TEST.to_owned(),
            setup: Some(DOWNLOAD_MODULE.to_owned()),
            why: vec![format!(
                "{} is a Go module",
                folders::join(module, MANIFEST)
            )],
            ..Detected::default()
        },
        modules => several_modules(project, modules),
    };
    if project.has_file(WORKSPACE) && !project.ships(WORKSPACE) {
        detected.env.push("GOWORK=off");
        project.leave_out(WORKSPACE, "it is ignored, so a fresh checkout lacks it");
    }
    Some(Detected {
        kind: "Go",
        tools: vec!["go version"],
        programs: vec!["go"],
        reports_tests: true,
        ..detected
    })
}

fn several_modules(project: &Project, modules: &[&str]) -> Detected {
    let (inside, outside): (Vec<&str>, Vec<&str>) = match used_by_workspace(project) {
        Some(used) => modules
            .iter()
            .partition(|it| used.contains(&it.to_string())),
        None => (modules.to_vec(), Vec::new()),
    };
    let in_all = |command: &str| {
        let mut loops = Vec::new();
        if !inside.is_empty() {
            loops.push(scripts::folder_loop(&inside, command));
        }
        // Go refuses a module that lies under a go.work which does not list it.
        if !outside.is_empty() {
            loops.push(scripts::folder_loop(
                &outside,
                &format!("GOWORK=off {command}"),
            ));
        }
        format!("failed=0; {}; exit $failed", loops.join("; "))
    };
    Detected {
        run: in_all(TEST),
        setup: Some(in_all(DOWNLOAD)),
        why: vec![format!(
            "tests are in {}, and `./...` stays within one",
            text::count(modules.len(), "Go module")
        )],
        covers: modules.iter().map(|it| (*it).to_owned()).collect(),
        ..Detected::default()
    }
}

pub fn modules_to_test<'p>(project: &'p Project) -> Vec<&'p str> {
    let manifests = project
        .files()
        .filter(|it| folders::has_name(it, &[MANIFEST]));
    let mut all: Vec<&str> = manifests.map(folders::parent).collect();
    all.sort_unstable();

    let mut tested = Vec::new();
    for file in project.files().filter(|it| it.ends_with("_test.go")) {
        // A folder sorts before those in it, so the last one that fits is the nearest.
        tested.extend(all.iter().rfind(|it| folders::contains(it, file)).copied());
    }

    let is_go_project = project.ships(MANIFEST) || project.ships(WORKSPACE);
    let used = used_by_workspace(project).unwrap_or_default();
    let mut chosen = Vec::new();
    for module in all {
        let is_listed = used.iter().any(|it| it == module);
        let why = if !is_listed && is_hidden_from_go(module) {
            continue;
        } else if !tested.contains(&module) {
            "it has no tests"
        } else if !is_go_project && folders::samples_around(module).is_some() {
            "by its name, it is no part of the product"
        } else {
            chosen.push(module);
            continue;
        };
        if !module.is_empty() {
            project.leave_out(format!("the Go module {module}/"), why);
        }
    }
    if chosen.is_empty() && project.ships(MANIFEST) {
        chosen.push("");
    }
    chosen
}

/// The folders that Go itself passes over.
pub fn is_hidden_from_go(module: &str) -> bool {
    module.split('/').any(|name| {
        name.starts_with(['.', '_']) || ["testdata", "vendor", "node_modules"].contains(&name)
    })
}

/// The folders that the `use` lines of `go.work` name, if there is such a file.
pub fn used_by_workspace(project: &Project) -> Option<Vec<String>> {
    let text = project.read(project.first_shipped(&[WORKSPACE])?)?;
    let paths = directives(&text, "use");
    let paths = paths.iter().map(|path| path.trim_matches(['"', '`']));
    Some(paths.map(|path| folders::tidy(path).to_owned()).collect())
}

/// What follows `keyword` at the start of a line, and each line of a block `keyword ( … )`.
pub fn directives(text: &str, keyword: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut is_in_block = false;
    for line in text.lines().filter_map(|it| it.split("//").next()) {
        let mut rest = line.trim();
        if !is_in_block {
            let after = rest.strip_prefix(keyword);
            let Some(after) = after.filter(|it| it.starts_with([' ', '\t', '(', '"'])) else {
                continue;
            };
            is_in_block = after.trim_start().starts_with('(');
            rest = after.trim_start().trim_start_matches('(');
        }
        is_in_block &= !rest.ends_with(')');
        let rest = rest.trim_end_matches(')').trim();
        found.extend((!rest.is_empty()).then(|| rest.to_owned()));
    }
    found
}
