//! Works out from a project's manifests how it is tested, built, linted and type-checked.

use super::detected::Detected;
use super::folders;
use super::project::Project;
use super::toolchain::Toolchain;
use super::toolchains;
use super::topic::Topic;
use std::collections::BTreeSet;

/// How far below the root projects are looked for, as in `services/api`.
const MAX_DEPTH: usize = 2;

/// The test commands of the root, and then of the projects below it. `root` notes what was left out.
pub fn tests(root: &Project) -> Vec<Detected> {
    let mut found: Vec<Found> = preferred().flat_map(|it| Found::all(it, root)).collect();
    let mut fallbacks: Vec<Found> = fallbacks().flat_map(|it| Found::all(it, root)).collect();

    for (folder, toolchain) in projects_below(root) {
        if needs_own_check(root, &folder, toolchain, &found) {
            found.extend(Found::all(toolchain, &root.folder(&folder)));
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
fn projects_below(root: &Project) -> Vec<(String, &'static dyn Toolchain)> {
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

/// Notes why not, unless a command that was found already tests `folder`.
fn needs_own_check(
    root: &Project,
    folder: &str,
    toolchain: &dyn Toolchain,
    found: &[Found],
) -> bool {
    let of_same_kind = || {
        let all = found.iter();
        all.filter(|it| it.toolchain.manifests() == toolchain.manifests())
    };
    if of_same_kind().any(|it| it.covers(folder)) {
        return false;
    }
    if let Some(samples) = folders::samples_around(folder) {
        root.leave_out(
            format!("{samples}/"),
            "by its name, it is no part of the product",
        );
        return false;
    }

    let is_above = |it: &Found| {
        let directory = &it.detected.directory;
        directory != folder && folders::contains(directory, folder)
    };
    let is_locked = root.folder(folder).first_shipped(toolchain.lock_files());
    let why = if of_same_kind().any(is_above) && is_locked.is_none() {
        "it has no lock file of its own, so it is taken for a part of the project above it"
    } else if found.iter().any(is_above) && folders::is_auxiliary(folder) {
        "it is taken for an aid to the project above it"
    } else {
        return true;
    };
    root.leave_out(format!("{folder}/"), why);
    false
}

/// Whether a check's name or command has a word that belongs to `topic`.
pub fn mentions_topic(text: &str, topic: Topic) -> bool {
    let is_known = |word: &str| {
        toolchains::names(|toolchain| toolchain.topic_words(topic))
            .any(|known| word.eq_ignore_ascii_case(known))
    };
    text.split(|c: char| !c.is_alphanumeric()).any(is_known)
}
