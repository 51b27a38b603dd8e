//! The crates of a Cargo workspace, and the path dependencies between them.

use super::detect::{self, MANIFEST};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::package_graph::{NO_TESTS, Package, PackageGraph};
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, manifest, scripts};
use serde_json::Value;
use shell_words::quote;
use std::collections::BTreeMap;

const LOCK_FILE: &str = "Cargo.lock";
const SETTINGS: &[&str] = &[".cargo", "rust-toolchain", "rust-toolchain.toml"];
const FOR_USERS: &[&str] = &["dependencies", "build-dependencies", "build_dependencies"];
const FOR_TESTS: &[&str] = &["dev-dependencies", "dev_dependencies"];

struct Workspace<'p, 'r> {
    root: &'p Project<'r>,
    folder: &'p str,
    manifest: Value,
    /// The folder of each crate that `[patch]` or `[replace]` puts in the place of a published one.
    patches: BTreeMap<String, String>,
}

pub fn graph(project: &Project) -> Option<PackageGraph> {
    let manifest = project.parse(MANIFEST, manifest::toml)?;
    manifest.get("workspace")?;
    let whole = detect::tests(project)?;
    let workspace = Workspace {
        root: &project.root(),
        folder: &project.directory,
        patches: patches(&project.directory, &manifest),
        manifest,
    };

    let listed: Vec<String> = whole
        .covers
        .iter()
        .map(|it| project.path_from_root(it))
        .collect();
    let crates = workspace.crates(&listed);
    let indirect = workspace.patches_of_published_crates(project);
    let mut packages = Vec::new();
    for (folder, manifest) in &crates {
        let name = manifest["package"]["name"].as_str().unwrap_or(folder);
        let is_own = |path: &&str| {
            folders::contains(folder, path)
                && folders::innermost(crates.keys().map(String::as_str), path) == Some(folder)
        };
        let files: Vec<&str> = workspace.root.files().filter(is_own).collect();
        let tests = if !listed.contains(folder) && !workspace.takes_in(folder) {
            Err("it is no member of the workspace")
        } else if !has_tests(workspace.root, &files) {
            Err(NO_TESTS)
        } else {
            Ok(Detected {
                directory: project.directory.clone(),
                run: format!("cargo test -p {}", quote(name)),
                history: None,
                why: Vec::new(),
                ..whole.clone()
            })
        };
        packages.push(Package {
            name: name.to_owned(),
            folder: folder.clone(),
            dependencies: [
                workspace.needs(folder, manifest, FOR_USERS),
                indirect.clone(),
            ]
            .concat(),
            dev_dependencies: workspace.needs(folder, manifest, FOR_TESTS),
            named_paths: target_paths(folder, manifest),
            history: detect::history_in(workspace.root, &files),
            tests,
        });
    }

    let mut manifests: Vec<String> = crates
        .keys()
        .map(|it| folders::join(it, MANIFEST))
        .collect();
    if !crates.contains_key(&project.directory) {
        manifests.push(project.path_from_root(MANIFEST));
    }
    let mut shared = vec![project.path_from_root(LOCK_FILE)];
    if project.mentions(".cargo/config.toml", "vendor") {
        shared.push(project.path_from_root("vendor"));
    }
    Some(PackageGraph {
        packages,
        manifests,
        settings: SETTINGS,
        shared,
    })
}

impl Workspace<'_, '_> {
    /// The manifests of the members and of all that they reach by path, by folder.
    fn crates(&self, listed: &[String]) -> BTreeMap<String, Value> {
        let mut waiting = listed.to_vec();
        waiting.retain(|folder| !self.excludes(folder) || self.lists_by_name(folder));
        waiting.push(self.folder.to_owned());
        waiting.extend(self.patches.values().cloned());

        let mut crates = BTreeMap::new();
        while let Some(folder) = waiting.pop() {
            let path = folders::join(&folder, MANIFEST);
            if !crates.contains_key(&folder)
                && self.root.holds(&path)
                && let Some(manifest) = self.root.parse(&path, manifest::toml)
                && manifest.get("package").is_some()
            {
                waiting.extend(self.needs(&folder, &manifest, FOR_USERS));
                waiting.extend(self.needs(&folder, &manifest, FOR_TESTS));
                crates.insert(folder, manifest);
            }
        }
        crates
    }

    /// A path dependency in the workspace's folder is a member, unless it is excluded.
    fn takes_in(&self, folder: &str) -> bool {
        let is_patch = self.patches.values().any(|it| it == folder);
        folder == self.folder
            || (folders::contains(self.folder, folder) && !self.excludes(folder) && !is_patch)
    }

    fn excludes(&self, folder: &str) -> bool {
        self.listed("exclude")
            .any(|it| folders::contains(&it, folder))
    }

    fn lists_by_name(&self, folder: &str) -> bool {
        self.listed("members").any(|it| it == folder)
    }

    fn listed(&self, key: &str) -> impl Iterator<Item = String> {
        let paths = manifest::strings(&self.manifest["workspace"][key]).into_iter();
        paths.filter_map(|path| folders::resolve(self.folder, path))
    }

    /// The folders of the dependencies in `tables`, for any target and any feature.
    fn needs(&self, folder: &str, manifest: &Value, tables: &[&str]) -> Vec<String> {
        let sections = entries(&manifest["target"]).map(|(_, section)| section);
        let sections = sections.chain([manifest]);
        let tables = sections.flat_map(|section| tables.iter().map(|name| &section[name]));
        let locate = |(name, entry): (&String, &Value)| {
            let (start, entry) = if entry["workspace"] == true {
                (
                    self.folder,
                    &self.manifest["workspace"]["dependencies"][name],
                )
            } else {
                (folder, entry)
            };
            match entry["path"].as_str() {
                Some(path) => folders::resolve(start, path),
                None => self
                    .patches
                    .get(entry["package"].as_str().unwrap_or(name))
                    .cloned(),
            }
        };
        tables.flat_map(entries).filter_map(locate).collect()
    }

    /// The patches that a published crate uses, and which any member may therefore need.
    fn patches_of_published_crates(&self, project: &Project) -> Vec<String> {
        if self.patches.is_empty() {
            return Vec::new();
        }
        let Some(lock) = project.parse(LOCK_FILE, manifest::toml) else {
            return self.patches.values().cloned().collect();
        };
        let locked = lock["package"].as_array().into_iter().flatten();
        let published = locked.filter(|it| it.get("source").is_some());
        let used = published.flat_map(|it| manifest::strings(&it["dependencies"]));
        used.filter_map(|it| self.patches.get(it.split(' ').next()?).cloned())
            .collect()
    }
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

fn patches(folder: &str, manifest: &Value) -> BTreeMap<String, String> {
    let tables = entries(&manifest["patch"]).map(|(_, table)| table);
    let locate = |(key, entry): (&String, &Value)| {
        // A key of `[replace]` is `name:version`.
        let name = entry["package"].as_str().or(key.split([':', '@']).next())?;
        let path = folders::resolve(folder, entry["path"].as_str()?)?;
        Some((name.to_owned(), path))
    };
    let tables = tables.chain([&manifest["replace"]]);
    tables.flat_map(entries).filter_map(locate).collect()
}

fn target_paths(folder: &str, manifest: &Value) -> Vec<String> {
    let lists = ["bin", "test", "example"].into_iter();
    let targets = lists.flat_map(|kind| manifest[kind].as_array()).flatten();
    let paths = targets.chain([&manifest["lib"]]).map(|it| &it["path"]);
    paths
        .chain([&manifest["package"]["build"]])
        .filter_map(|path| folders::resolve(folder, path.as_str()?))
        .collect()
}

fn has_tests(root: &Project, files: &[&str]) -> bool {
    let included = scripts::regex(r#"doc *= *include_str!\("([^"]+)"\)"#);
    files.iter().filter(|it| it.ends_with(".rs")).any(|path| {
        let source = root.read(path).unwrap_or_default();
        let comments = source.lines().filter_map(|line| {
            let line = line.trim_start();
            line.strip_prefix("///").or(line.strip_prefix("//!"))
        });
        let mut documents = included
            .captures_iter(&source)
            .filter_map(|found| root.read(&folders::resolve(folders::parent(path), &found[1])?));
        detect::defines_test(&source)
            || has_doctest(comments)
            || documents.any(|text| has_doctest(text.lines()))
    })
}

fn has_doctest<'l>(markdown: impl Iterator<Item = &'l str>) -> bool {
    let is_run =
        |word: &str| ["", "rust", "no_run", "should_panic", "compile_fail"].contains(&word.trim());
    // Every second fence closes a block.
    let fences = markdown.filter_map(|line| line.trim_start().strip_prefix("```"));
    fences.step_by(2).any(|kind| kind.split(',').all(is_run))
}
