//! Tells what must be built before the tests, because they import its build output.

use super::package_manager::Manager;
use super::script::Script;
use super::task_runner::TaskRunner;
use super::workspace::{Package, Workspace};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchains::node::package_json::PackageJson;
use crate::ecosystem::toolchains::node::test_source::is_named_as_test;
use crate::ecosystem::{folders, scripts};
use crate::model::text;
use shell_words::quote;

const SCRIPT: &str = "build";

pub struct Build {
    pub command: String,
    pub why: String,
    /// Its cache could restore an earlier build.
    pub task_runner: Option<TaskRunner>,
}

pub fn needed(workspace: &Workspace) -> Option<Build> {
    of_packages(workspace).or_else(|| {
        let sign = own_output_in_tests(workspace.project, &workspace.root)?;
        root_build(workspace, &format!("{sign}, so it is built first"))
    })
}

/// What the tests of `package` alone need. `needed` holds it and all that it depends on.
/// `builds_itself` says that its test script sees to its own build.
pub fn for_package(
    workspace: &Workspace,
    package: &Package,
    needed: &[&Package],
    builds_itself: bool,
) -> Option<Build> {
    let mut ordered = Vec::new();
    for other in needed {
        add_in_order(workspace, other, &mut Vec::new(), &mut ordered);
    }
    let is_other = |it: &Package| it.folder != package.folder;
    ordered.retain(|it| {
        let folder = workspace.project.folder(&it.folder);
        let is_imported_as_built = if is_other(it) {
            !built_entry_points(&folder, &it.manifest).is_empty()
        } else {
            !builds_itself && own_output_in_tests(&folder, &it.manifest).is_some()
        };
        is_imported_as_built
            && it.manifest.script(SCRIPT).is_some()
            && needed.iter().any(|needed| needed.folder == it.folder)
    });
    Some(Build {
        command: in_packages(workspace.manager, &ordered)?,
        why: why_built(&ordered),
        task_runner: None,
    })
}

fn why_built(packages: &[&Package]) -> String {
    let folders: Vec<&str> = packages.iter().map(|it| it.folder.as_str()).collect();
    format!(
        "what is imported from {} is build output, so it is built first",
        text::some_of(&folders, folders.len())
    )
}

fn root_build(workspace: &Workspace, why: &str) -> Option<Build> {
    let script = Script::named(&workspace.root, workspace.manager, SCRIPT)?;
    script.flaw_of_any_command().is_none().then(|| Build {
        command: workspace.manager.run(SCRIPT),
        why: why.to_owned(),
        task_runner: TaskRunner::called_by(&script),
    })
}

fn of_packages(workspace: &Workspace) -> Option<Build> {
    let mut ordered = Vec::new();
    for package in workspace
        .products()
        .filter(|it| is_imported_as_built(workspace, it))
    {
        add_in_order(workspace, package, &mut Vec::new(), &mut ordered);
    }
    ordered.retain(|package| {
        package.manifest.script(SCRIPT).is_some() || is_imported_as_built(workspace, package)
    });
    ordered.first()?;
    let why = why_built(&ordered);

    let has_script = |package: &&Package| package.manifest.script(SCRIPT).is_some();
    if !ordered.iter().all(has_script)
        && let Some(build) = root_build(workspace, &why)
    {
        return Some(build);
    }
    ordered.retain(has_script);
    let command = in_packages(workspace.manager, &ordered)?;
    Some(Build {
        command,
        why,
        task_runner: None,
    })
}

fn in_packages(manager: Manager, packages: &[&Package]) -> Option<String> {
    packages.first()?;
    let paths = packages
        .iter()
        .map(|it| quote(&format!("./{}", it.folder)).into_owned());
    let options = |option: &str| {
        paths
            .clone()
            .map(|it| format!(" {option} {it}"))
            .collect::<String>()
    };
    Some(match manager {
        Manager::Npm => format!("npm run {SCRIPT}{}", options("-w")),
        Manager::Pnpm => format!("pnpm{} run {SCRIPT}", options("--filter")),
        _ => {
            let paths: Vec<String> = paths.collect();
            let (paths, build) = (paths.join(" "), manager.run(SCRIPT));
            format!("for folder in {paths}; do (cd \"$folder\" && {build}) || exit; done")
        }
    })
}

/// Adds `package` after the packages that it depends on. `entered` breaks circles.
fn add_in_order<'w>(
    workspace: &'w Workspace,
    package: &'w Package,
    entered: &mut Vec<&'w str>,
    ordered: &mut Vec<&'w Package>,
) {
    let is_there = ordered.iter().any(|it| it.folder == package.folder);
    if is_there || entered.contains(&package.folder.as_str()) {
        return;
    }
    entered.push(&package.folder);
    for other in workspace
        .packages
        .iter()
        .filter(|it| imports(&package.manifest, it))
    {
        add_in_order(workspace, other, entered, ordered);
    }
    ordered.push(package);
}

fn imports(importer: &PackageJson, package: &Package) -> bool {
    package
        .manifest
        .name()
        .is_some_and(|name| importer.depends_on(name))
}

fn is_imported_as_built(workspace: &Workspace, package: &Package) -> bool {
    let folder = workspace.project.folder(&package.folder);
    if built_entry_points(&folder, &package.manifest).is_empty() {
        return false;
    }
    imports(&workspace.root, package)
        || workspace
            .products()
            .any(|other| imports(&other.manifest, package))
        || own_output_in_tests(&folder, &package.manifest).is_some()
}

fn built_entry_points<'m>(project: &Project, manifest: &'m PackageJson) -> Vec<&'m str> {
    let paths = manifest.entry_points().into_iter().map(folders::tidy);
    paths
        .filter(|path| !path.is_empty() && !path.starts_with(['/', '.']) && !path.ends_with("ts"))
        .filter(|path| project.is_ignored(path))
        .collect()
}

/// Says which test imports the package's own build output, by a path or by the package's name.
pub fn own_output_in_tests(project: &Project, manifest: &PackageJson) -> Option<String> {
    let built = built_entry_points(project, manifest);
    let tops = built.iter().filter_map(|path| path.split('/').next());
    let mut paths: Vec<String> = tops
        .map(|top| format!(r"(?:\.\.?/)+{}\b", regex::escape(top)))
        .collect();
    paths.first()?;
    paths.sort();
    paths.dedup();
    paths.extend(
        manifest
            .name()
            .map(|name| format!(r#"{}['"/]"#, regex::escape(name))),
    );
    paths.push(r#"(?:\.\./)*\.\./?['"]"#.to_owned());
    let import = scripts::regex(&format!(
        r#"(?:from|require\(|import\(?) *['"](?:{})"#,
        paths.join("|")
    ));

    project.find_mention(
        project.own_files().filter(|it| is_named_as_test(it)),
        &import,
    )
}
