//! Works out from a project's manifests how it is tested, built, linted and type-checked.

use super::detected::{Detected, Note};
use super::project::Project;
use super::toolchain::Toolchain;
use super::topic::Topic;
use super::{folders, toolchains};
use std::collections::BTreeSet;

/// How far below the root projects are looked for, as in `services/api`.
const MAX_DEPTH: usize = 2;

/// The test commands of the root, and then of the projects below it. `root` notes what was left out.
pub fn tests(root: &Project) -> Vec<Detected> {
    let mut found: Vec<Found> = preferred().flat_map(|it| Found::all(it, root)).collect();
    let mut fallbacks: Vec<Found> = fallbacks().flat_map(|it| Found::all(it, root)).collect();

    for (folder, toolchain) in projects_below(root) {
        let is_covered = |it: &Found| it.is_of(toolchain) && it.covers(&folder);
        if found.iter().any(is_covered) {
            continue;
        }
        let project = root.folder(&folder);
        match objection(&project, toolchain, &found) {
            None => found.extend(Found::all(toolchain, &project)),
            Some(Note { what, why }) => {
                if !toolchain.detect_tests(&project.without_notes()).is_empty() {
                    root.leave_out(what, why);
                }
            }
        }
    }

    if fallbacks.first().is_some_and(|it| is_needed(it, &found)) {
        found.insert(0, fallbacks.remove(0));
    }
    for unused in fallbacks {
        root.leave_out(
            format!("`{}`", unused.detected.run),
            "another command was chosen, and this may run the same tests",
        );
    }
    found.into_iter().map(|it| it.detected).collect()
}

/// The commands for the build, lint or types.
pub fn commands(project: &Project, topic: Topic) -> Vec<String> {
    let detect = |toolchain: &dyn Toolchain| toolchain.detect_command(project, topic);
    let found: Vec<String> = preferred().filter_map(detect).collect();
    if !found.is_empty() {
        return found;
    }
    Vec::from_iter(fallbacks().find_map(detect))
}

fn preferred() -> impl Iterator<Item = &'static dyn Toolchain> {
    toolchains::all().filter(|toolchain| !toolchain.is_fallback())
}

fn fallbacks() -> impl Iterator<Item = &'static dyn Toolchain> {
    toolchains::all().filter(|toolchain| toolchain.is_fallback())
}

struct Found {
    toolchain: &'static dyn Toolchain,
    detected: Detected,
}

impl Found {
    fn all(toolchain: &'static dyn Toolchain, project: &Project) -> Vec<Self> {
        let mut all = Vec::new();
        for mut detected in toolchain.detect_tests(project) {
            detected.directory = project.path_from_root(&detected.directory);
            all.push(Self {
                toolchain,
                detected,
            });
        }
        all
    }

    fn is_of(&self, toolchain: &dyn Toolchain) -> bool {
        self.toolchain.manifests() == toolchain.manifests()
    }

    fn covers(&self, folder: &str) -> bool {
        let Detected {
            directory, covers, ..
        } = &self.detected;
        directory == folder
            || covers
                .iter()
                .any(|covered| folders::contains(&folders::join(directory, covered), folder))
    }
}

/// A makefile beside `backend/` and `frontend/` mostly runs their tests. One that names neither
/// has tests of its own.
fn is_needed(fallback: &Found, found: &[Found]) -> bool {
    found
        .iter()
        .map(|it| &it.detected.directory)
        .all(|directory| !directory.is_empty() && !fallback.covers(directory))
}

/// Each folder that has a manifest, with the manifest's toolchain. Outer folders come first.
pub(super) fn projects_below(root: &Project) -> Vec<(String, &'static dyn Toolchain)> {
    let mut projects = Vec::new();
    for toolchain in preferred() {
        let is_manifest = |path: &&str| {
            (1..=MAX_DEPTH).contains(&path.matches('/').count())
                && folders::has_name(path, toolchain.manifests())
        };
        let manifests = root.own_files().filter(is_manifest);
        let folders: BTreeSet<&str> = manifests.map(folders::parent).collect();
        projects.extend(folders.into_iter().map(|it| (it.to_owned(), toolchain)));
    }
    projects.sort_by(|(left, _), (right, _)| left.cmp(right));
    projects
}

/// Why a project below the root gets no check of its own, if it gets none.
fn objection(project: &Project, toolchain: &dyn Toolchain, found: &[Found]) -> Option<Note> {
    let folder = project.directory.as_str();
    let note = |what: &str, why: &str| Note {
        what: format!("{what}/"),
        why: why.to_owned(),
    };
    if let Some(samples) = folders::samples_around(folder) {
        return Some(note(&samples, "by its name, it is no part of the product"));
    }

    let is_above = |it: &&Found| {
        let directory = &it.detected.directory;
        directory != folder && folders::contains(directory, folder)
    };
    let above: Vec<&Found> = found.iter().filter(is_above).collect();
    let is_locked = project.first_shipped(toolchain.lock_files()).is_some();
    if !is_locked && above.iter().any(|it| it.is_of(toolchain)) {
        let why = "it has no lock file of its own, so it is taken for a part of the project above";
        return Some(note(folder, why));
    }
    if !above.is_empty() && folders::is_auxiliary(folder) {
        return Some(note(
            folder,
            "by its name, it only serves the project above",
        ));
    }
    None
}

/// Whether a check's name or command has a word that belongs to `topic`.
pub fn mentions_topic(text: &str, topic: Topic) -> bool {
    let is_known = |word: &str| {
        toolchains::names(|toolchain| toolchain.topic_words(topic))
            .any(|known| word.eq_ignore_ascii_case(known))
    };
    text.split(|c: char| !c.is_alphanumeric()).any(is_known)
}
