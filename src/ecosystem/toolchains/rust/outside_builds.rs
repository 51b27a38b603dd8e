//! What Cargo has built into this checkout's own `target/` since our last run.
//!
//! Another clone, or a worktree that is gone now, may have been told to build there, and no setting
//! here would show it. The compiler usually writes down the folder that it ran in. Where that is
//! not this checkout, or cannot be found, Cargo is made to forget the build.

use super::build_records;
use super::tree_packages::{manifests, packages};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::listing;
use crate::model::error::OrLog;
use crate::sys::platform::FileStat;
use memchr::memmem;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// It lies among Cargo's records. Those that are older were examined, or written by one of our runs.
const MARKER: &str = "git-receipt";
/// The same for what `cargo check` and Clippy have left, which only they use.
const MARKER_OF_CHECKS: &str = "git-receipt-check";
/// How the record of a build script's last run starts.
const SCRIPT_RUN: &str = "run-build-script-";
const SCRIPT: &str = "build-script-";

/// A record is named `dep-<kind><crate>`. A longer kind comes before one that it starts with.
const KINDS: &[&str] = &[
    "test-integration-test-",
    "test-example-",
    "test-bench-",
    "test-lib-",
    "test-bin-",
    SCRIPT,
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
        for (package, builds) in profile.new_builds(&packages, may_only_check(run)) {
            for build in profile.doubtful(builds, package) {
                build_records::forget(&build.record);
            }
        }
    }
}

/// After a run that began with `forget_doubtful`, all that is built is known to be the tree's.
pub fn accept_all(run: &CheckRun) {
    for profile in profiles(run) {
        let markers = [MARKER]
            .into_iter()
            .chain(may_only_check(run).then_some(MARKER_OF_CHECKS));
        for marker in markers {
            fs::write(profile.records().join(marker), "\n")
                .or_log("mark Cargo's builds as examined");
        }
    }
}

/// Whether the command may have code checked without compiling it to the end.
fn may_only_check(run: &CheckRun) -> bool {
    let arguments = run
        .invocations
        .iter()
        .filter_map(|it| it.arguments_of("cargo"));
    arguments
        .flatten()
        .any(|word| word == "check" || word == "clippy")
}

/// A profile that the command has no use for is left alone.
fn may_use(run: &CheckRun, profile: &Path) -> bool {
    match &*profile.file_name().unwrap_or_default().to_string_lossy() {
        "debug" => true,
        "release" => run
            .words()
            .any(|word| ["-r", "bench", "install"].contains(&word) || word.ends_with("release")),
        custom => run.words().any(|word| word.ends_with(custom)),
    }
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
            profiles.extend(
                found.filter(|profile| profile.records().is_dir() && may_use(run, &profile.folder)),
            );
        }
    }
    profiles
}

impl Profile {
    fn records(&self) -> PathBuf {
        self.folder.join(".fingerprint")
    }

    /// The builds of `packages` that are newer than the marker, by the folder of their package.
    fn new_builds<'p>(
        &self,
        packages: &'p [(String, PathBuf)],
        with_checks: bool,
    ) -> BTreeMap<&'p Path, Vec<Build>> {
        let is_newer_than = |marker: &str, build: &Build| {
            listing::examine(&self.records().join(marker))
                .is_none_or(|it| build.written.changed > it.stat.modified)
        };
        let is_new = |build: &Build| {
            if self.is_only_checked(build) {
                with_checks && is_newer_than(MARKER_OF_CHECKS, build)
            } else {
                is_newer_than(MARKER, build)
            }
        };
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
                .filter(is_new);
            builds.entry(package).or_default().extend(found);
        }
        builds
    }

    /// A build script never says where it is from, so it goes with the package's library, or with
    /// its programs if no library is new.
    fn doubtful(&self, builds: Vec<Build>, package: &Path) -> Vec<Build> {
        let (scripts, others): (Vec<Build>, Vec<Build>) = builds
            .into_iter()
            .partition(|it| [SCRIPT, SCRIPT_RUN].contains(&it.kind));
        let (own, mut doubtful): (Vec<Build>, Vec<Build>) = others
            .into_iter()
            .partition(|build| self.is_built_here(build, package));
        let has_library = |builds: &[Build]| builds.iter().any(|it| it.kind == "lib-");
        let has_program = doubtful.iter().any(|it| !self.is_only_checked(it));
        if has_library(&doubtful) || (has_program && !has_library(&own)) {
            doubtful.extend(scripts);
        }
        doubtful
    }

    fn library_file(&self, build: &Build, extension: &str) -> PathBuf {
        self.folder.join(format!(
            "deps/lib{}-{}.{extension}",
            build.crate_name, build.hash
        ))
    }

    /// Of a program or test that is only checked, the compiler leaves an empty file.
    fn is_only_checked(&self, build: &Build) -> bool {
        listing::examine(&self.library_file(build, "rmeta")).is_some_and(|it| it.stat.size == 0)
    }

    fn is_built_here(&self, build: &Build, package: &Path) -> bool {
        let files = ["rmeta", "so", "dylib"].map(|extension| self.library_file(build, extension));
        let library = files.into_iter().find(|path| path.exists());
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
        let name = record.file_name()?.to_str()?;
        let (kind, name) = if name.starts_with(SCRIPT_RUN) && !name.ends_with(".json") {
            (SCRIPT_RUN, name)
        } else {
            let name = name.strip_prefix("dep-")?;
            let kind = KINDS.iter().find(|kind| name.starts_with(**kind));
            (kind.copied().unwrap_or_default(), name)
        };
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
