//! What Cargo has built into this checkout's own `target/` since our last run.
//!
//! Another clone, or a worktree that is gone now, may have been told to build there, and no setting
//! here would show it. The compiler usually writes down the folder that it ran in. Where that is
//! not this checkout, or cannot be found, Cargo is made to forget the build.

use super::detect::MANIFEST;
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::{listing, manifest};
use crate::model::error::OrLog;
use crate::sys::platform::FileStat;
use memchr::memmem;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// It lies among Cargo's records. Those that are older were examined, or written by one of our runs.
const MARKER: &str = "git-receipt";

/// A record is named `dep-<kind><crate>`. A longer kind comes before one that it starts with.
const KINDS: &[&str] = &[
    "test-integration-test-",
    "test-example-",
    "test-bench-",
    "test-lib-",
    "test-bin-",
    "build-script-",
    "example-",
    "lib-",
    "bin-",
];

/// The byte that ends a text in a library's metadata.
const METADATA_TEXT_END: u8 = 0xC1;

/// Such as `target/debug`.
struct Profile {
    folder: PathBuf,
    /// Where the compiler runs for the packages that are built here.
    workspace: PathBuf,
}

/// One library, program or test that Cargo has compiled.
struct Build {
    /// Without this file, Cargo compiles it again.
    record: PathBuf,
    written: FileStat,
    kind: &'static str,
    crate_name: String,
    hash: String,
}

pub fn forget_doubtful(run: &CheckRun) {
    let profiles = profiles(run);
    if profiles.is_empty() {
        return;
    }
    let packages = packages(run);
    for profile in &profiles {
        for (package, builds) in profile.new_builds(&packages) {
            // A build script never says where it is from, so it goes with the rest of its package.
            let (scripts, others): (Vec<Build>, Vec<Build>) = builds
                .into_iter()
                .partition(|it| it.kind == "build-script-");
            let mut doubtful: Vec<Build> = others
                .into_iter()
                .filter(|build| !profile.is_built_here(build, package))
                .collect();
            if !doubtful.is_empty() {
                doubtful.extend(scripts);
            }
            for build in doubtful {
                fs::remove_file(build.record).or_log("have Cargo forget a build");
            }
        }
    }
}

/// After a run that began with `forget_doubtful`, all that is built is known to be the tree's.
pub fn accept_all(run: &CheckRun) {
    for profile in profiles(run) {
        fs::write(profile.records().join(MARKER), "\n").or_log("mark Cargo's builds as examined");
    }
}

/// The name of each package of the tree, with its folder.
pub fn packages(run: &CheckRun) -> Vec<(String, PathBuf)> {
    let package_at = |path: &PathBuf| {
        let manifest = manifest::toml(&run.read(path)?).ok()?;
        let folder = listing::real_path(run.root.join(path).parent()?)?;
        Some((manifest["package"]["name"].as_str()?.to_owned(), folder))
    };
    manifests(run).filter_map(package_at).collect()
}

fn manifests<'r>(run: &'r CheckRun) -> impl Iterator<Item = &'r PathBuf> {
    run.files().iter().filter(|path| path.ends_with(MANIFEST))
}

fn profiles(run: &CheckRun) -> Vec<Profile> {
    let workspaces = manifests(run)
        .map(|path| run.root.join(path).with_file_name(""))
        .filter(|folder| folder.join("target").is_dir())
        .filter_map(|folder| listing::real_path(&folder));
    let mut profiles = Vec::new();
    for workspace in workspaces {
        for folder in listing::entries(&workspace.join("target")) {
            // A folder that is named after a target platform has the profiles inside it.
            let candidates = if folder.join(".fingerprint").is_dir() {
                vec![folder]
            } else {
                listing::entries(&folder)
            };
            let found = candidates.into_iter().map(|folder| Profile {
                folder,
                workspace: workspace.clone(),
            });
            profiles.extend(found.filter(|profile| profile.records().is_dir()));
        }
    }
    profiles
}

impl Profile {
    fn records(&self) -> PathBuf {
        self.folder.join(".fingerprint")
    }

    /// The builds of `packages` that are newer than the marker, by the folder of their package.
    fn new_builds<'p>(&self, packages: &'p [(String, PathBuf)]) -> BTreeMap<&'p Path, Vec<Build>> {
        let marked = listing::examine(&self.records().join(MARKER)).map(|it| it.stat.modified);
        let mut builds: BTreeMap<&Path, Vec<Build>> = BTreeMap::new();
        for folder in listing::entries(&self.records()) {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let (name, hash) = name.rsplit_once('-').unwrap_or_default();
            let Some((_, package)) = packages.iter().find(|(it, _)| it == name) else {
                continue;
            };
            let found = listing::entries(&folder)
                .into_iter()
                .filter_map(|record| Build::recorded_in(record, hash))
                .filter(|build| Some(build.written.changed) > marked);
            builds.entry(package).or_default().extend(found);
        }
        builds
    }

    fn is_built_here(&self, build: &Build, package: &Path) -> bool {
        let library = ["rmeta", "so", "dylib"]
            .map(|extension| format!("deps/lib{}-{}.{extension}", build.crate_name, build.hash))
            .into_iter()
            .map(|name| self.folder.join(name))
            .find(|path| path.exists());
        match library {
            // Older compilers write down only the sources.
            Some(file) => {
                mentions(&file, &self.workspace, &[METADATA_TEXT_END])
                    || mentions(&file, package, b"/src/")
            }
            None => self.are_objects_from_here(build),
        }
    }

    /// A linked program also names the folders of the libraries in it. The object files that are
    /// kept for incremental builds name only their own, in their debug information.
    fn are_objects_from_here(&self, build: &Build) -> bool {
        let pattern = format!("incremental/{}-*/s-*/work-products.bin", build.crate_name);
        // Cargo dates its record to the moment at which it started the compiler.
        let is_since_build = |list: &PathBuf| {
            listing::examine(list).is_some_and(|it| it.stat.modified >= build.written.modified)
        };
        let compilations: Vec<Vec<PathBuf>> = listing::matching(&self.folder, &pattern)
            .into_iter()
            .filter(is_since_build)
            // That is a library of the same name, which may have no code of its own.
            .filter(|list| !list.with_file_name("metadata.rmeta").exists())
            .map(|list| listing::matching(&list.with_file_name(""), "*.o"))
            .filter(|objects| !objects.is_empty())
            .collect();
        let is_from_here = |objects: &Vec<PathBuf>| {
            objects
                .iter()
                .any(|it| mentions(it, &self.workspace, b"\0"))
        };
        !compilations.is_empty() && compilations.iter().all(is_from_here)
    }
}

impl Build {
    fn recorded_in(record: PathBuf, hash: &str) -> Option<Self> {
        let name = record.file_name()?.to_str()?.strip_prefix("dep-")?;
        let kind = KINDS.iter().find(|kind| name.starts_with(**kind));
        let kind = kind.copied().unwrap_or_default();
        Some(Self {
            written: listing::examine(&record)?.stat,
            kind,
            crate_name: name[kind.len()..].replace('-', "_"),
            hash: hash.to_owned(),
            record,
        })
    }
}

/// Whether the file holds the path of `folder`, followed by `end`.
fn mentions(file: &Path, folder: &Path, end: &[u8]) -> bool {
    let wanted = [folder.as_os_str().as_encoded_bytes(), end].concat();
    let bytes = fs::read(file).or_log(format_args!("read {}", file.display()));
    bytes.is_some_and(|bytes| memmem::find(&bytes, &wanted).is_some())
}
