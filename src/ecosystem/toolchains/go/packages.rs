//! The modules of a Go repository, and which of them use each other through `go.work` or `replace`.

use super::detect::{self, DOWNLOAD, MANIFEST, TEST, WORKSPACE};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::package_graph::{NO_TESTS, Package, PackageGraph};
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, scripts};
use std::collections::BTreeSet;

struct Module {
    folder: String,
    /// What an import of it starts with.
    path: String,
    text: String,
    is_in_workspace: bool,
}

/// A module path, and the folder that serves it.
type Source = (String, String);

pub fn graph(project: &Project) -> Option<PackageGraph> {
    let quiet = project.folder("").without_notes();
    let whole = detect::tests(&quiet)?;
    let tested = detect::modules_to_test(&quiet);
    let used = detect::used_by_workspace(project);
    let modules = modules(project, used.as_deref().unwrap_or_default());

    let in_workspace = || modules.iter().filter(|it| it.is_in_workspace);
    let replaced_for_all = replacements("", &project.read(WORKSPACE).unwrap_or_default());
    let mut of_workspace: Vec<Source> = in_workspace()
        .map(|it| (it.path.clone(), it.folder.clone()))
        .collect();
    of_workspace.extend(in_workspace().flat_map(|it| replacements(&it.folder, &it.text)));
    of_workspace.extend(replaced_for_all);

    let mut packages = Vec::new();
    for module in &modules {
        let mut tests = Detected {
            directory: module.folder.clone(),
            run: TEST.to_owned(),
            setup: Some(DOWNLOAD.to_owned()),
            env: Vec::new(),
            why: Vec::new(),
            ..whole.clone()
        };
        let sources = if module.is_in_workspace {
            of_workspace.clone()
        } else {
            tests.env.extend(used.is_some().then_some("GOWORK=off"));
            replacements(&module.folder, &module.text)
        };
        let (mut paths, of_tests) = imports(project, &modules, module);
        let required = detect::directives(&module.text, "require");
        paths.extend(required.iter().filter_map(|it| first_word(it)));
        packages.push(Package {
            name: module.path.clone(),
            folder: module.folder.clone(),
            dependencies: folders_of(&paths, &sources),
            dev_dependencies: folders_of(&of_tests, &sources),
            named_paths: Vec::new(),
            history: None,
            tests: tested
                .contains(&module.folder.as_str())
                .then_some(tests)
                .ok_or(NO_TESTS),
        });
    }

    // Go reads go.mod and go.sum of every module of a workspace, whichever it builds.
    let manifests = of_workspace
        .iter()
        .flat_map(|(_, folder)| [MANIFEST, "go.sum"].map(|name| folders::join(folder, name)));
    let manifests: BTreeSet<String> = manifests.chain([WORKSPACE.to_owned()]).collect();
    let mut shared = vec!["go.work.sum".to_owned()];
    shared.extend(used.is_some().then(|| "vendor".to_owned()));
    Some(PackageGraph {
        packages,
        manifests: manifests
            .into_iter()
            .filter(|it| project.holds(it))
            .collect(),
        settings: &[".go-version"],
        shared,
    })
}

fn modules(project: &Project, used: &[String]) -> Vec<Module> {
    let manifests = project
        .files()
        .filter(|it| folders::has_name(it, &[MANIFEST]));
    let read = |file: &str| {
        let folder = folders::parent(file).to_owned();
        let text = project.read(file)?;
        Some(Module {
            path: first_word(detect::directives(&text, "module").first()?)?,
            is_in_workspace: used.contains(&folder),
            folder,
            text,
        })
    };
    manifests
        .filter_map(read)
        .filter(|it| it.is_in_workspace || !detect::is_hidden_from_go(&it.folder))
        .collect()
}

fn first_word(line: &str) -> Option<String> {
    let word = line.split_whitespace().next()?;
    Some(word.trim_matches(['"', '`']).to_owned())
}

/// The `replace` lines in `text` that lead to a folder.
fn replacements(folder: &str, text: &str) -> Vec<Source> {
    let source = |line: &String| {
        let (path, target) = line.split_once("=>")?;
        let target = target.trim().trim_matches(['"', '`']);
        let target = folders::resolve(folder, target).filter(|_| target.starts_with('.'))?;
        Some((first_word(path)?, target))
    };
    let lines = detect::directives(text, "replace");
    lines.iter().filter_map(source).collect()
}

/// What the module's code imports, and what its tests do. In a workspace, a module can import
/// another that its go.mod does not require.
fn imports(
    project: &Project,
    modules: &[Module],
    module: &Module,
) -> (BTreeSet<String>, BTreeSet<String>) {
    let quoted = scripts::regex(r#""([^"]+)""#);
    let (mut of_code, mut of_tests) = (BTreeSet::new(), BTreeSet::new());
    let is_source = |it: &&str| it.ends_with(".go") && folders::contains(&module.folder, it);
    for file in project.files().filter(is_source) {
        let owner = folders::innermost(modules.iter().map(|it| it.folder.as_str()), file);
        if owner != Some(&module.folder) {
            continue;
        }
        let paths = if file.ends_with("_test.go") {
            &mut of_tests
        } else {
            &mut of_code
        };
        for line in detect::directives(&project.read(file).unwrap_or_default(), "import") {
            paths.extend(quoted.captures_iter(&line).map(|it| it[1].to_owned()));
        }
    }
    (of_code, of_tests)
}

/// An import belongs to the module with the longest path that fits.
fn folders_of(imports: &BTreeSet<String>, sources: &[Source]) -> Vec<String> {
    let locate = |import: &String| {
        let fitting = sources
            .iter()
            .filter(|(path, _)| folders::contains(path, import));
        let (_, folder) = fitting.max_by_key(|(path, _)| path.len())?;
        Some(folder.clone())
    };
    imports.iter().filter_map(locate).collect()
}
