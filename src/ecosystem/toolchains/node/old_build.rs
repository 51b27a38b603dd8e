//! Notices tests that import a package's ignored build output, such as `dist/`, when that is older
//! than the package's sources.

use super::commands::builds;
use super::detect::own_output_in_tests;
use super::package_json::{TreePackage, packages_in};
use super::test_source::{is_script, is_test_script};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::output::Cache;
use crate::ecosystem::{Project, folders, listing};
use crate::model::error::OrLog;
use crate::sys::files;
use std::path::Path;

const PROGRAMS: &[&str] = &[
    "node", "npm", "npx", "pnpm", "yarn", "bun", "jest", "mocha", "vitest",
];

pub fn find(run: &CheckRun) -> Option<Cache> {
    // A build that finds nothing to do leaves the old dates.
    let has_built = run.invocations.iter().any(|it| builds(&it.words));
    if has_built || !PROGRAMS.iter().any(|program| run.may_start(program)) {
        return None;
    }
    let packages = packages_in(run);
    let mut outdated = packages.iter().filter(|package| is_outdated(run, package));
    outdated.any(|package| is_imported(run, package, &packages)).then_some(Cache {
        tool: "node",
        cure: "build before the tests in the same command, since they import build output that is older than its sources",
    })
}

fn is_outdated(run: &CheckRun, package: &TreePackage) -> bool {
    let entry_points = package
        .manifest
        .entry_points()
        .into_iter()
        .map(folders::tidy);
    let mut ignored = entry_points.filter(|path| {
        let path = package.folder.join(path);
        run.root.join(&path).is_file() && !run.files().contains(&path)
    });
    let Some(top) = ignored.next().and_then(|path| path.split('/').next()) else {
        return false;
    };
    let output = run.root.join(package.folder).join(top);
    let written = |path: &Path| Some(listing::examine(path)?.stat.changed);
    let mut built = written(&output);
    if output.is_dir() {
        files::walk(&output, &mut |path, _| built = built.max(written(path)));
    }

    let sources = package.folder.join("src");
    let is_source = |path: &&Path| {
        let below = path.strip_prefix(&sources);
        below.is_ok_and(|below| is_script(below) && !is_test_script(below))
    };
    let mut paths = run.files().iter().map(Path::new).filter(is_source);
    paths.any(|path| written(&run.root.join(path)) > built)
}

/// By its own tests, or by another package that the check may test.
fn is_imported(run: &CheckRun, package: &TreePackage, all: &[TreePackage]) -> bool {
    let is_tested = |it: &TreePackage| it.folder.starts_with(&run.definition.directory);
    let is_dependency = package.manifest.name().is_some_and(|name| {
        all.iter().any(|other| {
            is_tested(other)
                && other.manifest.depends_on(name)
                && !folders::starts_with_samples(&other.folder.to_string_lossy())
        })
    });
    if is_dependency || !is_tested(package) {
        return is_dependency;
    }
    let project = Project::open(run.repo).or_log("read the project");
    project.is_some_and(|root| {
        let folder = root.folder(&package.folder.to_string_lossy());
        own_output_in_tests(&folder, &package.manifest).is_some()
    })
}
