//! The trait that each toolchain implements, and what its methods are given.

use super::check_run::{CheckRun, FinishedRun};
use super::detected::Detected;
use super::invocation::{Invocation, Script};
use super::output::{Cache, Console, Reader, Sign};
use super::package_graph::PackageGraph;
use super::project::Project;
use super::topic::Topic;
use super::{listing, manifest};
use crate::model::build_unit::BuildUnit;
use crate::model::error::Result;
use crate::model::receipt::{Definition, Tests};
use crate::sys::git::{BString, Repo, TreeEntry};
use crate::sys::process::{Launch, Variables};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub type Names = &'static [&'static str];

/// In the folder for reports, a file or folder with this name and any extension holds no report.
pub const HELPER_FILE: &str = "git_receipt_helper";

/// Every method has a default that knows nothing, so a toolchain gives only what applies to it.
/// All toolchains are asked about every project, since one repository can hold several.
pub trait Toolchain: Sync {
    // Detection
    /// How the project is tested, if it uses this toolchain. Each `directory` is from the project's.
    fn detect_tests(&self, _project: &Project) -> Vec<Detected> {
        Vec::new()
    }

    /// The packages of the workspace whose root is `project`, if it is one.
    fn detect_packages(&self, _project: &Project) -> Option<PackageGraph> {
        None
    }

    /// The files that make a folder below the root a project of its own: `name` or `*.suffix`.
    fn manifests(&self) -> Names {
        &[]
    }

    /// The project's command for the build, lint or types. It must not rewrite sources.
    fn detect_command(&self, _project: &Project, _topic: Topic) -> Option<String> {
        None
    }

    /// Whether its commands count only where no other toolchain, and no earlier fallback, has one.
    fn is_fallback(&self) -> bool {
        false
    }

    /// Words that show, in a check's name or command, that the check is about `topic`.
    fn topic_words(&self, _topic: Topic) -> Names {
        &[]
    }

    // Fresh checkouts

    /// Variables that a fresh checkout keeps: homes, mirrors and certificate authorities.
    fn kept_variables(&self) -> Names {
        &[]
    }

    /// Variables that a fresh checkout drops, and that no test could depend on.
    fn incidental_variables(&self) -> Names {
        &[]
    }

    /// Variables that its tools name at every failure, whether or not a test reads them.
    fn advertised_variables(&self) -> Names {
        &[]
    }

    /// Variables that name a build directory. A shared one gives false passes on both sides, so
    /// these never reach a fresh checkout.
    fn build_dir_variables(&self) -> Names {
        &[]
    }

    /// Variables that move a build directory into `scratch`, where a config file shares it.
    fn private_build_dirs(
        &self,
        _variables: &Variables,
        _root: &Path,
        _scratch: &Path,
    ) -> Variables {
        Variables::new()
    }

    /// Whether `folder` holds installed packages that may lead back to the original workspace.
    fn is_environment(&self, _folder: &Path) -> bool {
        false
    }

    /// Points `launch` at a new environment in `scratch`, for the check's `setup` to fill. Gives
    /// the command that makes it.
    fn plan_environment(
        &self,
        _definition: &Definition,
        _launch: &mut Launch,
        _scratch: &Path,
    ) -> Option<Vec<String>> {
        None
    }

    /// Has its installer take what is in its cache, without asking the registry whether that is still the newest.
    fn prefer_cached_packages(&self, _launch: &mut Launch) {}

    /// Whether its builds are kept by their folder's path, and are safe to use again there on trees that differ only in
    /// the `changed` files.
    fn gains_from_same_path(&self, _definition: &Definition, _changed: &[&str]) -> bool {
        false
    }

    // Checkouts of only a check's inputs

    /// Files, each with its text, that it needs in place of some that `files` lack.
    fn placeholders(
        &self,
        _repo: &Repo,
        _files: &[TreeEntry],
    ) -> Result<Vec<(BString, &'static str)>> {
        Ok(Vec::new())
    }

    /// The parts of `files` whose builds are kept in `shared_caches`, or in a cache of the tool's
    /// own.
    fn build_units(&self, _repo: &Repo, _files: &[TreeEntry]) -> Result<Vec<BuildUnit>> {
        Ok(Vec::new())
    }

    /// The names of the folders that hold installed packages.
    fn install_folders(&self) -> Names {
        &[]
    }

    /// The names, with at most one `*`, of the files that decide which packages are installed.
    fn install_files(&self) -> Names {
        &[]
    }

    /// The names, with at most one `*`, of the files that decide what a build writes, where its
    /// tools leave the earlier output in place.
    fn build_settings(&self) -> Names {
        &[]
    }

    /// The name of the folders that the command `words` fills, if what it puts there follows from
    /// `install_files` alone.
    fn plain_install_folder(
        &self,
        _repo: &Repo,
        _words: &[String],
        _install_files: &[TreeEntry],
    ) -> Result<Option<&'static str>> {
        Ok(None)
    }

    /// Globs of caches that checks may share, since nothing in them is used without its sources.
    fn shared_caches(&self) -> Names {
        &[]
    }

    /// Globs of what tests write into a folder of installed packages.
    fn caches_among_packages(&self) -> Names {
        &[]
    }

    // Reports

    /// The readers of its test runners' console output.
    fn readers(&self) -> &'static [Reader] {
        &[]
    }

    /// Formats such as TAP, in which a runner of its own cannot be told from another toolchain's.
    fn shared_report_formats(&self) -> Names {
        &[]
    }

    /// The lines with which its tools say that they used a cache, gave up or left tests out.
    fn signs(&self) -> &'static [Sign] {
        &[]
    }

    /// Its runners that print no header. Each has the name of the program that starts it.
    fn headerless_runners(&self) -> Names {
        &[]
    }

    /// Says what ended before all of its tests had run, where its runner gave no sign of that.
    fn early_exit(&self, _run: &FinishedRun, _tests: &Tests) -> Option<String> {
        None
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        &[]
    }

    /// Has its tools show what their tests did, by changing `launch`. They may write
    /// reports into `folder`. No test may end otherwise for it.
    fn request_reports(&self, _run: &CheckRun, _launch: &mut Launch, _folder: &Path) {}

    /// The files that `request_reports` asks for.
    fn report_files(&self) -> &'static [ReportFile] {
        &[]
    }

    /// Whether this line of a failed command's output says that a tool is not installed.
    fn says_tool_is_missing(&self, _line: &str) -> bool {
        false
    }

    /// Whether its tests are compiled. Then a build error does not depend on what is installed,
    /// and a build setting can leave tests out without counting them as skipped.
    fn is_compiled(&self) -> bool {
        false
    }

    // Runs that leave tests out: each method gives words that fit before "chose which tests ran".

    fn filter_variables(&self) -> &'static [FilterVariable] {
        &[]
    }

    fn filter_options(&self) -> &'static [FilterOptions] {
        &[]
    }

    /// What earlier runs have left that would narrow this one.
    fn filtering_state(&self, _run: &CheckRun, _launch: &Launch) -> Vec<String> {
        Vec::new()
    }

    /// Settings outside the tree, and markers such as `it.only`, that chose among `tests`.
    fn filtering_settings(&self, _run: &FinishedRun, _tests: &Tests) -> Vec<String> {
        Vec::new()
    }

    // Runs in which a test failed: each method gives words that fit after "since".

    /// How its tools give up the rest of their work.
    fn stop_rules(&self) -> &'static [StopRule] {
        &[]
    }

    /// What no such rule can tell: that work was left out, or that something else failed as well.
    fn stopped_at_failure(
        &self,
        _run: &FinishedRun,
        _console: &Console,
        _tests: &Tests,
    ) -> Option<String> {
        None
    }

    /// Files that can hold a runner's settings among other things.
    fn other_test_settings(&self) -> Names {
        &[]
    }

    // Experiments, and repeating single tests

    /// Has a runner exit that has reported failures, and would then wait for what those tests have left open. It may write
    /// files into `folder`.
    fn end_after_failures(&self, _run: &CheckRun, _launch: &mut Launch, _folder: &Path) {}

    /// The command that runs the chosen tests and few others, if they are its runner's. It may change `launch`.
    fn run_only(&self, _chosen: &ChosenTests, _launch: &mut Launch) -> Option<Vec<String>> {
        None
    }

    /// The folders among its `products` in which failed tests leave something for their next run.
    fn failure_records(&self) -> Names {
        &[]
    }

    // Stale runs

    /// Whether `run` may use a build tool that judges by dates which files have changed.
    fn trusts_file_dates(&self, _run: &CheckRun) -> bool {
        false
    }

    /// Files or folders that such a tool writes at the top of the folder that it builds into.
    fn build_folder_markers(&self) -> Names {
        &[]
    }

    /// The names, without folders, of the files that such a tool has rules to make.
    fn build_targets(&self, _run: &CheckRun) -> Vec<String> {
        Vec::new()
    }

    /// The text of each rule of a build file that the command goes through, with its recipe.
    fn reached_rules(&self, _run: &CheckRun) -> Vec<String> {
        Vec::new()
    }

    /// Before a run in the workspace, deletes or steers around cached code that could be run in
    /// place of the tree's.
    fn avoid_doubtful_caches(&self, _run: &CheckRun, _launch: &mut Launch) {}

    /// After such a run, notes that what is built now needs no second look.
    fn accept_builds(&self, _run: &CheckRun, _launch: &Launch) {}

    /// A tool that ran what was built earlier, and printed no sign of that.
    fn used_cache(&self, _run: &FinishedRun) -> Option<Cache> {
        None
    }

    // Files that its tools write

    /// Caches and build products, as lines of `.gitignore`: `file`, `folder/` or `*.suffix/`.
    fn products(&self) -> Names {
        &[]
    }

    /// What its builds usually write among the sources, as patterns of `.gitignore`. Many projects keep sources under these
    /// names, so they say something only of a file that a command is known to have made.
    fn build_output(&self) -> Names {
        &[]
    }

    fn lock_files(&self) -> Names {
        &[]
    }

    /// The folders that hold other people's packages, each with its slash.
    fn dependency_folders(&self) -> Names {
        &[]
    }

    // Foreign code: each method gives sentences for the receipt.

    /// What a run loaded in place of the tree's code. Asked only if one of its runners reported.
    fn foreign_imports(&self, _run: &FinishedRun) -> Vec<String> {
        Vec::new()
    }

    /// What a fresh checkout's log shows that it took from the original.
    fn original_in_log(&self, _log: &[u8], _original: &Path) -> Option<String> {
        None
    }

    /// How the dependencies that a fresh checkout finds on disk lead out of it.
    fn foreign_dependencies(&self, _checkout: &FreshCheckout) -> Vec<String> {
        Vec::new()
    }

    // Sources and settings

    /// The extensions of its source files, without the dot.
    fn source_extensions(&self) -> Names {
        &[]
    }

    /// Whether people write an item of a package as `folder.item`, which looks like a file's name.
    fn names_items_by_folder(&self) -> bool {
        false
    }

    /// Regular expressions for the start of a line that defines a test, after its indentation.
    fn test_patterns(&self) -> Names {
        &[]
    }

    /// Patterns, as in `.gitignore`, of its tests with their fixtures, snapshots and runner's settings. Folders such
    /// as `tests/` count for every toolchain.
    fn test_files(&self) -> Names {
        &[]
    }

    /// The plain names of the tests that a source defines. Only needed where its runners do not name files.
    fn test_names_in(&self, _source: &str) -> Vec<String> {
        Vec::new()
    }

    /// Regular expressions for the markers that switch tests off.
    fn skip_patterns(&self) -> Names {
        &[]
    }

    /// The starts of the names of the files that configure its tools for `topic`.
    fn settings_files(&self, _topic: Topic) -> Names {
        &[]
    }

    /// The files that `invocation` names through this toolchain's options, each from the root.
    fn named_files(&self, _invocation: &Invocation) -> Vec<String> {
        Vec::new()
    }

    /// The project's scripts that `invocation` runs.
    fn called_scripts(&self, _invocation: &Invocation, _run: &CheckRun) -> Vec<Script> {
        Vec::new()
    }

    /// The names of the files in which a project defines commands.
    fn command_files(&self) -> Names {
        &[]
    }

    /// How an edit to one of `command_files` changed what `invocation` runs, if it did.
    fn edited_command(&self, _file: &EditedFile, _invocation: &Invocation) -> Option<String> {
        None
    }
}

/// Some tests of a whole run, which gave `report`.
pub struct ChosenTests<'a> {
    pub run: &'a CheckRun<'a>,
    pub report: &'a Tests,
    pub names: &'a [String],
    /// For a repeat, before which the command has built and installed what they need: a folder that lasts until the last one.
    pub kept_between_repeats: Option<&'a Path>,
    /// The folder for reports.
    pub folder: &'a Path,
}

impl ChosenTests<'_> {
    pub fn are_of(&self, reader: &Reader) -> bool {
        self.report.runner == reader.runner
    }

    /// Whether the command or its scripts have one of `options`.
    pub fn has_option(&self, options: Names) -> bool {
        self.run
            .words()
            .any(|word| options.contains(&word.split('=').next().unwrap_or(word)))
    }

    /// Whether a file of the tree with one of these names, which may end in `*`, has one of `words`.
    pub fn has_setting(&self, names: Names, words: Names) -> bool {
        let is_named = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            names.iter().any(|it| {
                it.strip_suffix('*')
                    .map_or(name == *it, |start| name.starts_with(start))
            })
        };
        let mut files = self.run.files().iter().filter(is_named);
        files.any(|path| manifest::mentions(&self.run.root.join(path), words))
    }

    /// The part of each name that its runner can look for, each once.
    pub fn parts<'s>(&'s self, part_of: impl Fn(&'s str) -> &'s str) -> Vec<&'s str> {
        Vec::from_iter(BTreeSet::from_iter(
            self.names.iter().map(|name| part_of(name)),
        ))
    }
}

/// A JUnit file that a runner is asked to write.
pub struct ReportFile {
    pub runner: &'static str,
    pub name: &'static str,
}

/// A variable that a tool takes options or a choice of tests from.
pub struct FilterVariable {
    /// Runners, by their names in reports, or programs.
    pub read_by: Names,
    pub name: &'static str,
    /// The starts of the options that leave tests out. With none, any value does.
    pub options: Names,
}

impl FilterVariable {
    /// `value` may also be the text of a file with the same options.
    pub fn narrows(&self, value: &str) -> bool {
        let is_option = |word: &str| self.options.iter().any(|option| word.starts_with(option));
        value
            .split_whitespace()
            .map(|word| word.trim_start_matches(['"', '\'']))
            .any(|word| self.options.is_empty() || is_option(word))
    }
}

/// The options with which a program chooses tests by git's state or by its own earlier runs.
pub struct FilterOptions {
    pub program: &'static str,
    pub options: Names,
}

/// Why a quarantine cannot go by `name`.
pub fn shared_name(name: &str) -> String {
    format!("several tests are called `{name}`; rename one")
}

pub enum StopRule {
    /// A command with these words stops.
    Command { words: Names, why: &'static str },
    /// It does unless it has this option.
    CommandWithout {
        words: Names,
        option: &'static str,
        why: &'static str,
    },
    /// The output shows that it did.
    Line {
        pattern: &'static str,
        why: &'static str,
    },
}

/// How to get a readable report from a tool.
pub struct ReportHint {
    /// A program, and after a space the argument that makes it run tests, if it needs one.
    pub command: &'static str,
    pub text: &'static str,
}

impl ReportHint {
    pub const fn new(command: &'static str, text: &'static str) -> Self {
        Self { command, text }
    }
}

pub struct FreshCheckout<'a> {
    pub root: &'a Path,
    /// Where the command ran.
    pub directory: &'a Path,
    /// The workspace that it must not reach.
    pub original: &'a Path,
}

impl FreshCheckout<'_> {
    /// Says so if `path` is a symlink into the original.
    pub fn link_to_original(&self, path: &Path) -> Option<String> {
        if !path.is_symlink() {
            return None;
        }
        let target = listing::real_path(path)?;
        if !target.starts_with(self.original) || target.starts_with(self.root) {
            return None;
        }
        let name = path.strip_prefix(self.root).unwrap_or(path);
        Some(format!("{} links into the original", name.display()))
    }
}

/// A file that differs between two trees.
pub struct EditedFile<'a> {
    /// From the root.
    pub path: &'a str,
    /// Nothing if the file is new.
    pub before: Option<&'a str>,
    /// Empty if the file is gone.
    pub after: &'a str,
    /// Whether the earlier tree has a path.
    pub existed: &'a dyn Fn(&str) -> bool,
    /// Whether the later tree has a path.
    pub exists: &'a dyn Fn(&str) -> bool,
}
