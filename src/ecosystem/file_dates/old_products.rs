//! Has backdated files built again without changing them: what may have been built from their
//! earlier bytes is given a date before theirs.

use super::input::{Input, is_build_file, is_source, stem};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::kept_dates::{KeptDates, ProductSigns};
use crate::ecosystem::output::Cache;
use crate::ecosystem::toolchain::Toolchain;
use crate::ecosystem::{folders, listing, scripts};
use crate::model::error::OrLog;
use crate::sys::platform::{self, FileTime};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;
use walkdir::{DirEntry, WalkDir};

/// Some file systems keep dates only to this many seconds.
const COARSEST_DATE: i64 = 2;
const COMPILED: &[&str] = &[
    "*.o", "*.obj", "*.lo", "*.a", "*.gch", "*.class", "*.jar", "*.dll", "*.wasm",
];
/// How programs and shared libraries start, on Linux and on macOS.
const PROGRAM_STARTS: [&[u8; 4]; 2] = [b"\x7fELF", b"\xcf\xfa\xed\xfe"];
/// For a generated file, Ninja goes by the date in this log rather than the one on disk.
const NINJA_LOG: &str = ".ninja_log";

/// A file that may have been built.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Product {
    date: FileTime,
    path: PathBuf,
    /// It is an object file or the like, or lies in a build tool's own folder.
    is_certain: bool,
}

pub(super) fn make_older(run: &CheckRun, builders: &[&dyn Toolchain], inputs: &[Input]) {
    // For each backdated file, the dates of the builds that can have missed its new bytes.
    let spans: Vec<(FileTime, FileTime)> = inputs
        .iter()
        .filter_map(|it| Some((it.stat.modified, it.arrived?)))
        .collect();
    let oldest_date = spans
        .iter()
        .map(|(date, _)| *date)
        .min()
        .unwrap_or_default();
    let last_arrival = spans.iter().map(|(_, it)| *it).max().unwrap_or_default();

    let products = ProductSigns::new(run, builders, inputs);
    let is_doubtful = |date: FileTime| spans.iter().any(|(from, to)| (*from..=*to).contains(&date));
    let mut doubtful: Vec<Product> = Vec::new();
    // Cargo has neither markers nor rules, and its toolchain sees to its builds.
    if !products.markers.is_empty()
        || !run.reached_rules.is_empty()
        || builders.iter().any(|it| !it.build_targets(run).is_empty())
    {
        doubtful.extend(products.find(run.root, is_doubtful));
    }
    doubtful.sort();

    // They keep their order, a millisecond apart, as some are built from others.
    let last_millis = (oldest_date.0 as i64 - COARSEST_DATE) * 1000;
    let first_millis = u64::try_from(last_millis - doubtful.len() as i64);
    let mut has_stale_product = first_millis.is_err() && !doubtful.is_empty();
    let mut borrowed = Vec::new();
    if let Ok(first_millis) = first_millis {
        for (
            Product {
                date,
                path,
                is_certain,
            },
            millis,
        ) in doubtful.iter().zip(first_millis..)
        {
            let given = Duration::from_millis(millis);
            has_stale_product |= platform::set_date(path, given)
                .or_log(format_args!("date {}", path.display()))
                .is_none();
            if !is_certain {
                borrowed.push((path.clone(), Duration::new(date.0.into(), date.1), given));
            }
        }
    }
    let folders: HashSet<&Path> = doubtful.iter().flat_map(|it| it.path.ancestors()).collect();
    for folder in folders.into_iter().filter(|it| it.starts_with(run.root)) {
        if folder.join(NINJA_LOG).exists() {
            fs::remove_file(folder.join(NINJA_LOG)).or_log("have Ninja forget its builds");
        }
    }
    run.kept_dates.get_or_init(|| KeptDates {
        last_arrival,
        has_stale_product,
        products,
        borrowed,
    });
}

/// After the run: whether it may have used products that `make_older` could not reach. That is so
/// if the build may put them elsewhere, and has made nothing in the tree since the files arrived.
pub fn may_have_run(run: &CheckRun) -> Option<Cache> {
    let kept = run.kept_dates.get()?;
    let computed_path = scripts::regex(r"\A[^\n]*(?:\$[({]|[: ]/|\.\./)|\A/");
    let may_build_elsewhere = !kept.products.markers.is_empty()
        || run
            .reached_rules
            .iter()
            .any(|rule| computed_path.is_match(rule));
    let is_made_by_rule =
        |it: &Product| it.is_certain || is_program(&it.path) || kept.products.is_named(&it.path);
    let builds_elsewhere = may_build_elsewhere
        && !kept
            .products
            .find(run.root, |date| date >= kept.last_arrival)
            .any(|it| is_made_by_rule(&it));
    (kept.has_stale_product || builds_elsewhere).then_some(Cache {
        tool: "a build that goes by file dates",
        cure: "build into a new folder inside the tree, or give the files that were moved or copied in a new date with `touch`",
    })
}

impl ProductSigns {
    fn new(run: &CheckRun, builders: &[&dyn Toolchain], inputs: &[Input]) -> Self {
        let mut named_in_rules = HashSet::new();
        let build_files = inputs.iter().filter(|it| is_build_file(it.path));
        for text in build_files.filter_map(|it| run.read(it.path)) {
            let rules = text.lines().filter(|line| !line.starts_with(['\t', '#']));
            let words =
                rules.flat_map(|line| line.split([' ', '\t', ':', '=', '/', ',', '(', ')']));
            named_in_rules.extend(words.map(str::to_owned));
        }
        let backdated = inputs.iter().filter(|it| it.arrived.is_some());
        Self {
            markers: builders
                .iter()
                .flat_map(|it| it.build_folder_markers())
                .copied()
                .collect(),
            named_in_rules,
            backdated_stems: backdated
                .map(|it| stem(it.path))
                .filter(|it| !it.is_empty())
                .collect(),
            inputs: inputs.iter().map(|it| run.root.join(it.path)).collect(),
        }
    }

    /// The products below `root` whose date is wanted.
    fn find(
        &self,
        root: &Path,
        is_wanted: impl Fn(FileTime) -> bool,
    ) -> impl Iterator<Item = Product> {
        let mut build_folder: Option<PathBuf> = None;
        let entries = WalkDir::new(root)
            .into_iter()
            .filter_entry(|it| it.depth() == 0 || !is_left_to_others(it));
        entries.filter_map(move |entry| {
            let entry = entry.or_log("look for build products")?;
            let path = entry.path();
            let is_in_build_folder = build_folder.as_ref().is_some_and(|it| path.starts_with(it));
            if entry.file_type().is_dir() && !is_in_build_folder && self.is_build_folder(path) {
                build_folder = Some(path.to_owned());
            }
            if !entry.file_type().is_file() || self.inputs.contains(path) {
                return None;
            }
            let date = listing::examine(path)?.stat.modified;
            let is_certain =
                is_in_build_folder || folders::has_name(&path.to_string_lossy(), COMPILED);
            (is_wanted(date) && (is_certain || self.looks_built(path))).then(|| Product {
                date,
                path: entry.into_path(),
                is_certain,
            })
        })
    }

    /// Where the build is done among the sources, the folder has the user's files too.
    fn is_build_folder(&self, folder: &Path) -> bool {
        self.markers.iter().any(|it| folder.join(it).exists())
            && !self
                .inputs
                .iter()
                .any(|it| it.parent() == Some(folder) && is_build_file(it))
    }

    /// Whether a build file names it, or its folder. A hidden one, such as `.env`, is read and not made.
    fn is_named(&self, path: &Path) -> bool {
        let mut file_and_folder = path.iter().rev().take(2).map(|it| it.to_string_lossy());
        file_and_folder.any(|name| !name.starts_with('.') && self.named_in_rules.contains(&*name))
    }

    fn looks_built(&self, path: &Path) -> bool {
        is_source(path)
            || self.is_named(path)
            || self.backdated_stems.contains(&stem(path))
            || is_program(path)
    }
}

/// Other repositories, installed packages, and Cargo's folder, which its toolchain sees to.
fn is_left_to_others(entry: &DirEntry) -> bool {
    let has_marker = |marker: &&str| entry.path().join(marker).exists();
    entry.file_type().is_dir()
        && ([".git", "node_modules"]
            .iter()
            .any(|it| entry.file_name() == *it)
            || [".git", "pyvenv.cfg", ".rustc_info.json"]
                .iter()
                .any(has_marker))
}

fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && PROGRAM_STARTS.contains(&&start)
}
