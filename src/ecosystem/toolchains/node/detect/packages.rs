//! The packages of a pnpm or npm workspace, and the dependencies between them.

use super::package_manager::Manager;
use super::script::Script;
use super::workspace::{self, Package, Workspace};
use super::{Plan, TEST_SCRIPTS, build};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::package_graph::{self, NO_TESTS, PackageGraph};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchains::node::package_json::{MANIFEST, PackageJson};
use crate::ecosystem::toolchains::node::plain_install::INSTALL_SCRIPTS;
use crate::ecosystem::toolchains::node::test_source::{is_named_as_test, is_script};
use crate::ecosystem::{folders, manifest};
use shell_words::quote;
use std::path::Path;

const SETTINGS: &[&str] = &[
    ".npmrc",
    ".nvmrc",
    ".node-version",
    ".pnpmfile.*",
    "tsconfig*.json",
    "jsconfig.json",
    "vitest.*",
    "vite.config.*",
    "jest.*",
    ".mocharc*",
    "ava.config.*",
    "babel.config.*",
    ".babelrc*",
    ".swcrc",
    ".browserslistrc",
    ".c8rc*",
    ".nycrc*",
    "tsup.config.*",
    "tsdown.config.*",
    "__mocks__",
    ".env.test",
];
const SHARED: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "patches",
];
const FOR_USERS: &[&str] = &["dependencies", "peerDependencies", "optionalDependencies"];
const FOR_TESTS: &[&str] = &["devDependencies"];

pub fn graph(project: &Project) -> Option<PackageGraph> {
    let manifest = PackageJson::of(project)?;
    let (manager, _) = Manager::choose(project, &manifest);
    let workspace = Workspace::new(project, manifest, manager);
    workspace.packages.first()?;
    if !matches!(manager, Manager::Npm | Manager::Pnpm) {
        let what = format!("the {} workspace", manager.name());
        project.leave_out(what, "only those of npm and pnpm are split into packages");
        return None;
    }

    let mut graph = PackageGraph {
        packages: workspace
            .packages
            .iter()
            .map(|it| describe(&workspace, it))
            .collect(),
        manifests: vec![project.path_from_root(MANIFEST)],
        settings: SETTINGS,
        shared: shared_paths(&workspace),
    };
    if installs_all_at_once(&workspace) {
        let manifests = graph
            .packages
            .iter()
            .map(|it| folders::join(&it.folder, MANIFEST));
        graph.manifests.extend(manifests);
    }
    // A command depends on what its package needs, so the graph comes first.
    for (index, package) in workspace.packages.iter().enumerate() {
        let needed = graph.needed_by(&graph.packages[index]);
        let is_needed = |it: &&Package| {
            let folder = project.path_from_root(&it.folder);
            needed.iter().any(|it| it.folder == folder)
        };
        let needed: Vec<&Package> = workspace.packages.iter().filter(is_needed).collect();
        graph.packages[index].tests = tests(&workspace, package, &needed);
    }
    graph.packages.extend(root_package(&workspace, &graph));
    Some(graph)
}

fn describe(workspace: &Workspace, package: &Package) -> package_graph::Package {
    let place = workspace.project.folder(&package.folder);
    let linked = |tables| linked(workspace, &package.folder, &package.manifest, tables);
    // To be built or transpiled, a package needs its tools and shared settings as well.
    let is_built = package.manifest.script("build").is_some();
    let is_tool = |it: &&Package| {
        is_built
            || it
                .manifest
                .name()
                .is_some_and(|it| place.mentions("tsconfig.json", it))
    };
    let (tools, mut for_tests): (Vec<_>, Vec<_>) = linked(FOR_TESTS).into_iter().partition(is_tool);
    for_tests.extend(used_through_root(workspace, &place));

    let from_root = |packages: Vec<&Package>| {
        let folders = packages.into_iter().map(|it| &it.folder);
        folders
            .map(|it| workspace.project.path_from_root(it))
            .collect()
    };
    let paths = package
        .manifest
        .dependencies(&[FOR_USERS, FOR_TESTS].concat());
    let is_member = |path: &String| workspace.packages.iter().any(|it| it.folder == *path);
    let other_paths = paths
        .into_iter()
        .filter_map(|(_, version)| local_path(version))
        .filter(|path| !folders::resolve(&package.folder, path).is_some_and(|it| is_member(&it)));
    package_graph::Package {
        name: package
            .manifest
            .name()
            .unwrap_or(&package.folder)
            .to_owned(),
        dependencies: from_root([linked(FOR_USERS), tools].concat()),
        dev_dependencies: from_root(for_tests),
        named_paths: other_paths
            .filter_map(|path| folders::resolve(&place.directory, path))
            .collect(),
        folder: place.directory.clone(),
        history: None,
        tests: Err(NO_TESTS),
    }
}

/// The packages of the workspace that `manifest`, which is in `folder`, lists in `tables`.
fn linked<'w>(
    workspace: &'w Workspace,
    folder: &str,
    manifest: &PackageJson,
    tables: &[&str],
) -> Vec<&'w Package> {
    let locate = |(name, version): (&str, &str)| {
        let mut packages = workspace.packages.iter();
        if let Some(path) = local_path(version) {
            let target = folders::resolve(folder, path)?;
            return packages.find(|it| it.folder == target);
        }
        // `workspace:other@*` gives the package `other` a second name.
        let alias = version
            .strip_prefix("workspace:")
            .and_then(|it| it.rsplit_once('@'));
        let name = alias.map_or(name, |(name, _)| name);
        packages.find(|it| it.manifest.name() == Some(name))
    };
    manifest
        .dependencies(tables)
        .into_iter()
        .filter_map(locate)
        .collect()
}

fn local_path(version: &str) -> Option<&str> {
    match version.split_once(':') {
        Some(("file" | "link", path)) => Some(path),
        Some(("workspace", path)) if path.starts_with('.') => Some(path),
        _ => None,
    }
}

/// Node finds what is in the root's `node_modules`, whether or not a package asks for it. npm puts
/// every package there, and pnpm those that the root depends on.
fn used_through_root<'w>(workspace: &'w Workspace, place: &Project) -> Vec<&'w Package> {
    let mut unused = match workspace.manager {
        Manager::Npm => workspace.packages.iter().collect(),
        _ => linked(
            workspace,
            "",
            &workspace.root,
            &[FOR_USERS, FOR_TESTS].concat(),
        ),
    };
    let is_source = |path: &&str| is_script(Path::new(path)) || path.starts_with("tsconfig");
    let mut used = Vec::new();
    for path in place.own_files().filter(is_source) {
        if unused.is_empty() {
            break;
        }
        let text = place.read(path).unwrap_or_default();
        let is_imported =
            |it: &mut &Package| it.manifest.name().is_some_and(|it| imports(&text, it));
        used.extend(unused.extract_if(.., is_imported));
    }
    used
}

fn imports(source: &str, name: &str) -> bool {
    source.match_indices(name).any(|(start, _)| {
        let Some(before) = source[..start].strip_suffix(['"', '\'']) else {
            return false;
        };
        let before = before.trim_end_matches([' ', '(', ':', '[']);
        source[start + name.len()..].starts_with(['"', '\'', '/'])
            && ["from", "import", "require", "\"extends\""]
                .iter()
                .any(|it| before.ends_with(it))
    })
}

/// Lock files, patches, and the files that the root's scripts run during an install.
fn shared_paths(workspace: &Workspace) -> Vec<String> {
    let Workspace {
        project,
        root,
        manager,
        ..
    } = workspace;
    let mut paths: Vec<String> = SHARED.iter().map(|it| (*it).to_owned()).collect();
    let scripts = INSTALL_SCRIPTS
        .iter()
        .filter_map(|it| Script::named(root, *manager, it));
    for word in scripts.flat_map(|it| it.commands).flatten() {
        // A script mostly needs the files beside it too.
        let folder = folders::parent(folders::tidy(&word));
        if project.has_file(&word) {
            paths.push(if folder.is_empty() { &word } else { folder }.to_owned());
        }
    }

    paths.extend(root.patches().into_iter().map(str::to_owned));
    if let Some(settings) = project.parse("pnpm-workspace.yaml", manifest::yaml) {
        let patches = settings["patchedDependencies"]
            .as_hash()
            .into_iter()
            .flatten();
        paths.extend(patches.filter_map(|(_, path)| path.as_str().map(str::to_owned)));
    }
    let paths = paths.iter();
    paths
        .filter_map(|it| folders::resolve(&project.directory, it))
        .collect()
}

/// One `npm ci` can serve all checks, unless it needs the sources of a package: to run a script
/// of it, or to link a program.
fn installs_all_at_once(workspace: &Workspace) -> bool {
    let needs_sources = |it: &Package| {
        it.manifest.has_programs()
            || INSTALL_SCRIPTS
                .iter()
                .any(|name| it.manifest.script(name).is_some())
    };
    workspace.manager == Manager::Npm && !workspace.packages.iter().any(needs_sources)
}

/// `needed` holds `package` too.
fn tests(
    workspace: &Workspace,
    package: &Package,
    needed: &[&Package],
) -> Result<Detected, &'static str> {
    let plan = own_script(workspace, package)?;
    let is_built = plan.script.builds();
    let mut detected = super::with_tools(workspace, &plan);
    detected.directory = workspace.project.directory.clone();
    // On a terminal the runners would watch, and pnpm would fold their output away.
    if !detected.env.contains(&super::NO_WATCHING) {
        detected.env.push(super::NO_WATCHING);
    }
    if let Some(setup) = &mut detected.setup {
        *setup += &install_options(workspace, package, needed);
    }
    if let Some(build) = build::for_package(workspace, package, needed, is_built) {
        super::add_build(&mut detected, build);
    }
    Ok(detected)
}

fn install_options(workspace: &Workspace, package: &Package, needed: &[&Package]) -> String {
    if workspace.manager == Manager::Pnpm {
        return format!(" --filter {}", quote(&format!("{}...", package.selector())));
    }
    if installs_all_at_once(workspace) {
        return String::new();
    }
    let options = needed.iter().map(|it| format!(" -w {}", quote(&it.folder)));
    format!(" --include-workspace-root{}", options.collect::<String>())
}

fn own_script(workspace: &Workspace, package: &Package) -> Result<Plan, &'static str> {
    let names = workspace
        .test_script()
        .into_iter()
        .chain(TEST_SCRIPTS.iter().copied());
    let mut objection = None;
    for name in names {
        let Some(script) = workspace.script_of(package, name) else {
            continue;
        };
        if let Some(why) = workspace::objection(package, &script) {
            objection.get_or_insert(why);
            continue;
        }
        let run = match workspace.manager {
            Manager::Pnpm => format!(
                "pnpm --filter {} run {}",
                quote(&package.selector()),
                quote(name)
            ),
            _ => format!("npm run {} -w {}", quote(name), quote(&package.folder)),
        };
        let why = format!("it has a `{name}` script");
        return Ok(Plan { run, why, script });
    }
    match objection {
        Some(why) => Err(why),
        None => through_root(workspace, package),
    }
}

/// Many workspaces have one Vitest or Jest at the root, which takes a folder to choose tests by.
fn through_root(workspace: &Workspace, package: &Package) -> Result<Plan, &'static str> {
    let place = workspace.project.folder(&package.folder);
    if package.is_sample() || !place.own_files().any(is_named_as_test) {
        return Err(NO_TESTS);
    }
    let folder = format!("{}/", package.folder);
    let plan = |name: &&str| {
        let script = Script::named(&workspace.root, workspace.manager, name)?;
        let [words] = &script.commands[..] else {
            return None;
        };
        let (program, options) = words.split_first()?;
        let takes_folder = ["vitest", "jest"].contains(&program.as_str())
            && options.iter().all(|it| it == "run" || it.starts_with('-'));
        let dashes = if workspace.manager == Manager::Npm {
            " --"
        } else {
            ""
        };
        (takes_folder && script.flaw().is_none()).then(|| Plan {
            run: format!("{}{dashes} {}", workspace.manager.run(name), quote(&folder)),
            why: format!("the root's `{name}` script runs its tests"),
            script,
        })
    };
    TEST_SCRIPTS
        .iter()
        .find_map(plan)
        .ok_or("no script of its own runs its tests")
}

/// The root counts as a package if it has tests outside the others. Those may use any of them.
fn root_package(workspace: &Workspace, graph: &PackageGraph) -> Option<package_graph::Package> {
    let project = workspace.project;
    let is_own = |path: &&str| graph.owner_of(&project.path_from_root(path)).is_none();
    project
        .own_files()
        .filter(is_own)
        .find(|path| is_named_as_test(path))?;

    let mut whole = super::tests(&project.folder("").without_notes()).into_iter();
    let runs_own_tests = |it: &Detected| {
        Script::from_text(&workspace.root, workspace.manager, &it.run).calls_runner()
    };
    let tests = whole.find(runs_own_tests).map(|detected| Detected {
        directory: project.directory.clone(),
        ..detected
    });
    Some(package_graph::Package {
        name: workspace.root.name().unwrap_or("root").to_owned(),
        folder: project.directory.clone(),
        dependencies: Vec::new(),
        dev_dependencies: graph.packages.iter().map(|it| it.folder.clone()).collect(),
        named_paths: Vec::new(),
        history: None,
        tests: tests.ok_or("no script of its own runs its tests"),
    })
}
