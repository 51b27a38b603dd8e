//! Turns the graph of a workspace into the `inputs` of one package's check.

use super::named_paths::{self, NamedPaths};
use crate::ecosystem::folders;
use crate::ecosystem::package_graph::{Package, PackageGraph};
use crate::ecosystem::project::Project;
use std::collections::BTreeSet;

/// These apply to all below them, whatever the toolchain.
const SETTINGS: &[&str] = &[
    ".gitignore",
    ".gitattributes",
    ".tool-versions",
    "mise.toml",
    ".mise.toml",
];

/// A package at the root gets all files but these, which belong to forges, editors and release tools.
const NO_PART_OF_ROOT: &[&str] = &[
    ".changeset",
    ".circleci",
    ".devcontainer",
    ".github",
    ".gitlab",
    ".gitlab-ci.yml",
    ".idea",
    ".vscode",
];

/// Something that a check needs, and the pattern that adds it.
pub struct Gap {
    pub what: String,
    pub pattern: String,
}

pub struct Inputs<'a, 'r> {
    root: &'a Project<'r>,
    graph: &'a PackageGraph,
    package: &'a Package,
    /// With `package` itself.
    needed: Vec<&'a Package>,
}

impl<'a, 'r> Inputs<'a, 'r> {
    pub fn new(root: &'a Project<'r>, graph: &'a PackageGraph, package: &'a Package) -> Self {
        Self {
            root,
            graph,
            package,
            needed: graph.needed_by(package),
        }
    }

    /// The folders come first, the outer before the inner, since the last match decides.
    pub fn patterns(&self, named: &NamedPaths) -> Vec<String> {
        let mut patterns = self.folder_patterns();
        patterns.extend(self.manifest_patterns());

        let paths = self.other_paths(named);
        let is_in_another = |path: &str| {
            let mut others = paths.iter().filter(|it| *it != path);
            others.any(|other| folders::contains(other, path))
        };
        let is_manifest = |path: &String| self.graph.manifests.contains(path);
        let missing = paths
            .iter()
            .filter(|it| !self.is_in_folders(it) && !is_in_another(it) && !is_manifest(it));
        patterns.extend(missing.map(|path| pattern_for(path)));
        patterns
    }

    /// A package counts as there if any file of it is that is no manifest, so that people can
    /// narrow their inputs.
    pub fn gaps(&self, selected: &BTreeSet<String>) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for package in &self.needed {
            let files: Vec<&str> = self
                .files_of(package)
                .filter(|path| !self.graph.manifests.iter().any(|it| it == path))
                .filter(|path| !self.is_setting(path))
                .collect();
            if !files.is_empty() && !files.iter().any(|path| selected.contains(*path)) {
                gaps.push(Gap {
                    what: format!("the package {}", package.name),
                    pattern: pattern_for(&package.folder),
                });
            }
        }
        for path in &self.graph.manifests {
            let pattern = pattern_for(path);
            let is_added = gaps
                .iter()
                .any(|it| folders::contains(&it.pattern, &pattern));
            if !selected.contains(path) && !is_added {
                let what = path.clone();
                gaps.push(Gap { what, pattern });
            }
        }
        let is_selected = |path: &String| selected.iter().any(|file| folders::contains(path, file));
        let is_of_toolchain =
            |path: &String| !folders::matches_any(SETTINGS, folders::file_name(path));
        for path in self
            .settings()
            .into_iter()
            .filter(|it| is_of_toolchain(it) && !is_selected(it))
        {
            let pattern = pattern_for(&path);
            if !gaps
                .iter()
                .any(|it| folders::contains(&it.pattern, &pattern))
            {
                gaps.push(Gap {
                    what: path,
                    pattern,
                });
            }
        }
        gaps
    }

    fn files_of(&self, package: &'a Package) -> impl Iterator<Item = &'a str> {
        let graph = self.graph;
        self.root.files().filter(move |path| {
            folders::contains(&package.folder, path)
                && graph.owner_of(path).map(|it| &it.folder) == Some(&package.folder)
        })
    }

    /// A package among another's test data is a part of that one.
    fn includes(&self, package: &Package) -> bool {
        self.needed.iter().any(|needed| {
            let rest = package.folder.strip_prefix(&format!("{}/", needed.folder));
            needed.folder == package.folder || rest.is_some_and(folders::holds_test_data)
        })
    }

    fn is_in_folders(&self, path: &str) -> bool {
        self.graph.owner_of(path).is_some_and(|owner| {
            let is_left_out = || NO_PART_OF_ROOT.iter().any(|it| folders::contains(it, path));
            self.includes(owner) && !(owner.folder.is_empty() && is_left_out())
        })
    }

    fn folder_patterns(&self) -> Vec<String> {
        let mut packages = Vec::from_iter(&self.graph.packages);
        packages.sort_by_key(|it| &it.folder);

        let mut patterns = Vec::new();
        for package in packages {
            let folder = package.folder.as_str();
            let is_in_outer = !folder.is_empty() && self.is_in_folders(folders::parent(folder));
            match (self.includes(package), is_in_outer) {
                (true, false) => patterns.push(pattern_for(folder)),
                (false, true) => patterns.push(format!("!{}", pattern_for(folder))),
                _ => continue,
            }
            if folder.is_empty() {
                let present = NO_PART_OF_ROOT.iter().filter(|it| self.root.holds(it));
                patterns.extend(present.map(|it| format!("!{}", pattern_for(it))));
            }
        }
        patterns
    }

    /// Neighbours share a glob, which will take in the next package that is added beside them.
    fn manifest_patterns(&self) -> BTreeSet<String> {
        let glob_for = |path: &str| {
            let folder = folders::parent(path);
            let outer = escaped(folders::parent(folder));
            let name = folders::file_name(path);
            (!folder.is_empty()).then(|| format!("/{}/{name}", folders::join(&outer, "*")))
        };
        let manifests = &self.graph.manifests;
        let is_shared = |glob: &String| {
            let globs = manifests.iter().filter_map(|it| glob_for(it));
            globs.filter(|other| other == glob).count() > 1
        };
        let mut patterns = BTreeSet::new();
        for path in manifests {
            match glob_for(path).filter(is_shared) {
                Some(glob) => patterns.insert(glob),
                None if self.is_in_folders(path) => continue,
                None => patterns.insert(pattern_for(path)),
            };
        }
        patterns
    }

    fn is_setting(&self, path: &str) -> bool {
        let name = folders::file_name(path);
        folders::matches_any(SETTINGS, name) || folders::matches_any(self.graph.settings, name)
    }

    /// The settings in the folders above the needed packages, and what every check may read.
    fn settings(&self) -> BTreeSet<String> {
        let mut above = BTreeSet::new();
        for package in &self.needed {
            let mut folder = package.folder.as_str();
            while !folder.is_empty() {
                folder = folders::parent(folder);
                above.insert(folder);
            }
        }
        let entries = above.into_iter().flat_map(|it| self.root.entries(it));
        let mut paths: BTreeSet<String> = entries.filter(|it| self.is_setting(it)).collect();
        paths.extend(
            self.graph
                .shared
                .iter()
                .filter(|it| self.root.holds(it))
                .cloned(),
        );
        paths
    }

    /// The settings, and what those and the packages name.
    fn other_paths(&self, named: &NamedPaths) -> BTreeSet<String> {
        let mut paths = self.settings();
        let in_manifests = self.needed.iter().flat_map(|it| &it.named_paths);
        paths.extend(in_manifests.filter(|it| self.root.holds(it)).cloned());

        let mut sources = Vec::from_iter(paths.iter().cloned());
        for package in &self.needed {
            let is_tested = package.folder == self.package.folder;
            let files = self.files_of(package).filter(|path| {
                is_tested || !named_paths::is_for_tests(&path[package.folder.len()..])
            });
            sources.extend(files.map(str::to_owned));
        }
        paths.extend(self.follow(sources, named));
        paths
    }

    /// What `files` name outside the needed packages, what that names in turn, and so on.
    fn follow(&self, mut files: Vec<String>, named: &NamedPaths) -> BTreeSet<String> {
        // Whole packages come from the graph alone.
        let holds_package = |path: &str| {
            let mut packages = self.graph.packages.iter();
            packages.any(|it| folders::contains(path, &it.folder))
        };
        let home_of = |path: &str| self.graph.owner_of(path).map_or("", |it| &it.folder);
        let mut found = BTreeSet::new();
        while let Some(file) = files.pop() {
            let home = home_of(&file);
            // Shared settings may list every package, as the `paths` of tsconfig.json do.
            let stays_home = self.is_setting(&file) && home.is_empty();
            for path in named.in_file(self.root, &file, home) {
                let is_wanted = !self.is_in_folders(&path)
                    && !holds_package(&path)
                    && (!stays_home || home_of(&path).is_empty());
                if is_wanted && found.insert(path.clone()) {
                    files.push(path);
                }
            }
        }
        found
    }
}

fn pattern_for(path: &str) -> String {
    if path.is_empty() {
        return "*".to_owned();
    }
    format!("/{}", escaped(path))
}

fn escaped(path: &str) -> String {
    let mut text = String::new();
    for character in path.chars() {
        if matches!(character, '*' | '?' | '[' | '\\') {
            text.push('\\');
        }
        text.push(character);
    }
    text
}
