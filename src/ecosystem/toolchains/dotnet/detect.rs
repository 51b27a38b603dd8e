//! Works out how a .NET solution, or test projects that have none, are tested.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::Names;
use crate::ecosystem::{folders, manifest, scripts};
use shell_words::quote;
use std::cmp::Reverse;

pub const SOLUTIONS: Names = &["*.sln", "*.slnx"];
const PROJECTS: Names = &["*.csproj", "*.fsproj", "*.vbproj"];

pub fn tests(project: &Project) -> Option<Detected> {
    let test_projects: Vec<&str> = named(project, PROJECTS)
        .filter(|path| is_test_project(project, path))
        .collect();
    if test_projects.is_empty() {
        return None;
    }

    let (targets, why) = match best_solution(project, &test_projects) {
        Some(solution) => (vec![solution], "is the solution with the test projects"),
        // It is detected in the folder that it is in.
        None if named(project, SOLUTIONS).any(is_near_the_top) => return None,
        None => (test_projects, "is a test project"),
    };
    let why = targets
        .iter()
        .map(|target| format!("{} {why}", project.path_from_root(target)));

    let is_locked = named(project, &["packages.lock.json"]).next().is_some();
    let locked = if is_locked { " --locked-mode" } else { "" };
    let restores: Vec<String> = targets
        .iter()
        .map(|target| format!("dotnet restore {}{locked}", quote(target)))
        .collect();

    let from_tags = scripts::regex(r"MinVer|GitVersion\w*|GitInfo\b");
    let settings = named(project, &["*proj", "*.props", "*.targets"]);
    Some(Detected {
        kind: "dotnet",
        run: command(project, &targets),
        setup: Some(restores.join(" && ")),
        // The terminal logger redraws lines, and a build server outlives the run.
        env: vec!["MSBUILDTERMINALLOGGER=off", "MSBUILDDISABLENODEREUSE=1"],
        tools: vec!["dotnet --version"],
        reports_tests: true,
        junit: (!uses_testing_platform(project)).then_some("obj/TestResults/*.trx"),
        history: project.find_mention(settings, &from_tags),
        why: why.collect(),
        programs: vec!["dotnet"],
        products: vec!["bin/", "obj/"],
        covers: vec![String::new()],
        ..Detected::default()
    })
}

fn named<'p>(project: &'p Project, names: Names) -> impl Iterator<Item = &'p str> {
    let files = project.own_files();
    files.filter(move |path| folders::has_name(path, names))
}

fn is_near_the_top(solution: &str) -> bool {
    let folder = folders::parent(solution);
    !folder.is_empty() && !folder.contains('/') && folders::samples_around(folder).is_none()
}

fn is_test_project(project: &Project, path: &str) -> bool {
    if folders::starts_with_samples(folders::parent(path)) {
        return false;
    }
    project.parse(path, manifest::xml);
    // The packages may be named in a file that all test projects share.
    let is_named_so = scripts::regex(r"(?:Tests?|Specs)\.\w+$").is_match(path);
    let frameworks =
        scripts::regex(r"(?i)Microsoft\.NET\.Test\.Sdk|\b(?:xunit|nunit|mstest|tunit)\b");
    is_named_so || project.find_mention([path], &frameworks).is_some()
}

/// Of the solutions at the top, the one that lists the most test projects.
fn best_solution<'p>(project: &'p Project, test_projects: &[&str]) -> Option<&'p str> {
    let lists = |solution: &str, path: &str| project.mentions(solution, folders::file_name(path));
    let count = |solution: &str| {
        test_projects
            .iter()
            .filter(|it| lists(solution, it))
            .count()
    };
    let best = named(project, SOLUTIONS)
        .filter(|path| !path.contains('/') && count(path) > 0)
        .min_by_key(|path| Reverse(count(path)))?;
    for path in test_projects.iter().filter(|path| !lists(best, path)) {
        project.leave_out(*path, format!("{best} does not list it"));
    }
    Some(best)
}

fn command(project: &Project, targets: &[&str]) -> String {
    let mut commands = Vec::new();
    for target in targets {
        let path = quote(target);
        let arguments = if !uses_testing_platform(project) {
            format!("{path} --logger trx --results-directory obj/TestResults")
        } else if folders::has_name(target, SOLUTIONS) {
            format!("--solution {path}")
        } else {
            format!("--project {path}")
        };
        // An incremental build trusts file dates.
        commands.push(format!(
            "dotnet build {path} --no-incremental && dotnet test {arguments} --no-build"
        ));
    }
    match commands.as_slice() {
        [only] => only.clone(),
        _ => format!(
            "failed=0; {} || failed=1; exit $failed",
            commands.join(" || failed=1; ")
        ),
    }
}

/// Then `dotnet test` takes other options, and writes no TRX file unless a package is added.
fn uses_testing_platform(project: &Project) -> bool {
    project.mentions("global.json", "Microsoft.Testing.Platform")
}
