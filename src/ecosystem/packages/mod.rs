//! A check for each package of a workspace, with the inputs that its dependencies give.

mod inputs;
mod named_paths;
mod recognise;

pub use inputs::Gap;

use super::detected::{Detected, Note};
use super::package_graph::{Package, PackageGraph};
use super::project::Project;
use super::toolchain::Toolchain;
use super::{detect, folders, toolchains};
use crate::model::policy::Check;
use crate::model::receipt::command_line;
use crate::model::text;
use inputs::Inputs;
use named_paths::NamedPaths;
use std::collections::BTreeSet;

pub struct Workspace {
    /// From the root.
    folder: String,
    graph: PackageGraph,
    named_paths: NamedPaths,
    /// What one check of the whole workspace would leave out.
    notes_on_whole: Vec<Note>,
}

/// A package that has tests.
pub struct TestedPackage<'w> {
    graph: &'w PackageGraph,
    named_paths: &'w NamedPaths,
    package: &'w Package,
    tests: &'w Detected,
}

/// The workspaces at the root and a little below it. `root` notes what was left out.
pub fn workspaces(root: &Project) -> Vec<Workspace> {
    let at_root = toolchains::all().map(|toolchain| (String::new(), toolchain));
    let mut found: Vec<(&dyn Toolchain, Workspace)> = Vec::new();
    for (folder, toolchain) in at_root.chain(detect::projects_below(root)) {
        let is_taken = found.iter().any(|(other, workspace)| {
            other.manifests() == toolchain.manifests() && workspace.graph.at(&folder).is_some()
        });
        if is_taken || folders::samples_around(&folder).is_some() {
            continue;
        }
        let graph = toolchain.detect_packages(&root.folder(&folder));
        if let Some(graph) = graph.filter(|it| it.packages.len() > 1) {
            let whole = root.folder(&folder).without_notes();
            toolchain.detect_tests(&whole);
            let workspace = Workspace {
                folder,
                graph,
                named_paths: NamedPaths::default(),
                notes_on_whole: whole.left_out(),
            };
            found.push((toolchain, workspace));
        }
    }
    found.into_iter().map(|(_, workspace)| workspace).collect()
}

impl Workspace {
    pub fn tested(&self) -> impl Iterator<Item = TestedPackage<'_>> {
        self.graph.packages.iter().filter_map(|package| {
            Some(TestedPackage {
                graph: &self.graph,
                named_paths: &self.named_paths,
                package,
                tests: package.tests.as_ref().ok()?,
            })
        })
    }

    /// The name of each other package, and why it gets no check.
    pub fn untested(&self) -> impl Iterator<Item = (&str, &'static str)> {
        let packages = self.graph.packages.iter();
        packages.filter_map(|it| Some((it.name.as_str(), *it.tests.as_ref().err()?)))
    }

    /// Whether `note` holds only for a check of the whole workspace.
    pub fn outdates(&self, note: &Note) -> bool {
        self.notes_on_whole.contains(note)
    }

    /// Whether `detected`, which plain `init` would write, tests this workspace or a part of it.
    pub fn is_tested_by(&self, detected: &Detected) -> bool {
        let directory = &detected.directory;
        self.tested().any(|it| it.tests.kind == detected.kind)
            && (*directory == self.folder || self.graph.at(directory).is_some())
    }
}

impl TestedPackage<'_> {
    pub fn name(&self) -> &str {
        &self.package.name
    }

    /// Such as `test-core` for `@acme/core`. Namesakes go by their folders.
    pub fn check_name(&self) -> String {
        let short = short_name(self.name());
        let packages = self.graph.packages.iter();
        let has_namesake = packages.filter(|it| short_name(&it.name) == short).count() > 1;
        let name = if has_namesake && !self.package.folder.is_empty() {
            &self.package.folder
        } else {
            short
        };
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        format!("test-{}", name.trim_matches('-'))
    }

    /// Whether `check` runs this package's tests, be it written by `init` or by hand.
    pub fn is_tested_by(&self, check: &Check) -> bool {
        let is_confined = !check.definition.inputs.is_empty();
        (is_confined && check.name == self.check_name())
            || recognise::runs_tests_of(check, self.package, self.tests)
    }

    /// Its check. One that needs history gets no inputs, since the two do not go together.
    pub fn check(&self, root: &Project) -> Detected {
        let mut check = self.tests.clone();
        let needed = self.graph.needed_by(self.package);
        check.history = check
            .history
            .or_else(|| needed.iter().find_map(|it| it.history.clone()));
        if check.history.is_none() {
            check.inputs = Inputs::new(root, self.graph, self.package).patterns(self.named_paths);
        }

        let others = needed.iter().filter(|it| it.folder != self.package.folder);
        let names: Vec<&str> = others.map(|it| it.name.as_str()).collect();
        let why = match names.len() {
            0 => format!("{} needs no other package", self.name()),
            count => format!("{} needs {}", self.name(), text::some_of(&names, count)),
        };
        check.why.insert(0, why);
        check
    }

    /// The keys in which `check` differs from what would be written now, with their new values.
    /// Nothing for a check that people have named themselves.
    pub fn new_commands(&self, check: &Check) -> Vec<(&'static str, &str)> {
        let definition = &check.definition;
        let commands = [
            ("run", &definition.command, Some(&self.tests.run)),
            ("setup", &definition.setup, self.tests.setup.as_ref()),
        ];
        let mut changed = Vec::new();
        for (key, old, new) in commands {
            if let Some(new) = new.filter(|new| command_line(old) != **new)
                && check.name == self.check_name()
            {
                changed.push((key, new.as_str()));
            }
        }
        changed
    }

    /// What its tests need by the manifests, and `selected` lacks.
    pub fn gaps(&self, root: &Project, selected: &BTreeSet<String>) -> Vec<Gap> {
        Inputs::new(root, self.graph, self.package).gaps(selected)
    }
}

/// The last part of a name, less the major version that ends the path of a Go module.
fn short_name(name: &str) -> &str {
    let is_version = |part: &str| {
        part.strip_prefix('v')
            .is_some_and(|it| it.parse::<u32>().is_ok())
    };
    name.rsplit('/')
        .find(|part| !is_version(part))
        .unwrap_or(name)
}
