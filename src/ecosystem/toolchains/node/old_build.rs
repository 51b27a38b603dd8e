//! Notices tests that import a package's ignored build output, such as `dist/`, when that is older
//! than the package's sources.

use super::commands::{builds, builds_before_tests, has_option};
use super::detect::own_output_in_tests;
use super::package_json::{TreePackage, packages_in};
use super::test_source::{is_named_as_test, is_script};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::invocation::calls;
use crate::ecosystem::output::Cache;
use crate::ecosystem::{Project, folders, listing, scripts};
use crate::model::error::OrLog;
use crate::sys::files;
use std::path::{Path, PathBuf};

const PROGRAMS: &[&str] = &[
    "node", "npm", "npx", "pnpm", "yarn", "bun", "jest", "mocha", "vitest",
];

pub fn find(run: &CheckRun) -> Option<Cache> {
    // A build that finds nothing to do leaves the old dates.
    let commands: Vec<&[String]> = run
        .invocations
        .iter()
        .map(|it| it.words.as_slice())
        .collect();
    let compiles = |words: &[String]| {
        builds(words) || (calls(words, &["tsc"]) && !has_option(words, &["--noEmit"]))
    };
    if builds_before_tests(&commands, compiles) || !run.may_start_any(PROGRAMS) {
        return None;
    }
    let packages = packages_in(run);
    // After a build that follows the tests, the dates no longer tell what those saw.
    let builds_too_late = commands.iter().any(|words| builds(words));
    let mut outdated = packages
        .iter()
        .filter(|package| builds_too_late || is_outdated(run, package));
    outdated.any(|package| is_imported(run, package, &packages)).then_some(Cache {
        tool: "node",
        cure: "build before the tests in the same command, since they import build output that is older than its sources",
    })
}

/// The ignored file or folder that its entry point lies in.
fn build_output(run: &CheckRun, package: &TreePackage) -> Option<PathBuf> {
    let entry_points = package
        .manifest
        .entry_points()
        .into_iter()
        .map(folders::tidy);
    let mut ignored = entry_points.filter(|path| {
        let path = package.folder.join(path);
        run.root.join(&path).is_file() && !run.files().contains(&path)
    });
    let top = ignored.next()?.split('/').next()?;
    Some(run.root.join(package.folder).join(top))
}

fn is_outdated(run: &CheckRun, package: &TreePackage) -> bool {
    let Some(output) = build_output(run, package) else {
        return false;
    };
    let written = |path: &Path| Some(listing::examine(path)?.stat.changed);
    let mut built = written(&output);
    if output.is_dir() {
        files::walk(&output, &mut |path, _| built = built.max(written(path)));
    }

    let sources = package.folder.join("src");
    let is_source = |path: &&Path| {
        let below = path.strip_prefix(&sources);
        below.is_ok_and(|below| is_script(below) && !is_named_as_test(&below.to_string_lossy()))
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
    if is_dependency && build_output(run, package).is_some() && !maps_packages_to_sources(run) {
        return true;
    }
    if !is_tested(package) {
        return false;
    }
    let project = Project::open(run.repo).or_log("read the project");
    project.is_some_and(|root| {
        let folder = root.folder(&package.folder.to_string_lossy());
        own_output_in_tests(&folder, &package.manifest).is_some()
    })
}

/// A runner can be told to load a workspace's packages from their sources.
fn maps_packages_to_sources(run: &CheckRun) -> bool {
    const SETTINGS: &[&str] = &[
        "package.json",
        "jest.config.",
        "vitest.config.",
        "vite.config.",
    ];
    let mapping = scripts::regex(
        r"(?s)(?:moduleNameMapper|\balias\b).{0,300}\bsrc\b|tsconfigPaths|pathsToModuleNameMapper",
    );
    let is_settings = |path: &&str| {
        SETTINGS
            .iter()
            .any(|name| folders::file_name(path).starts_with(name))
    };
    let paths = run.files().iter().filter_map(|path| path.to_str());
    paths
        .filter(is_settings)
        .filter_map(|path| run.read(path))
        .any(|text| mapping.is_match(&text))
}
