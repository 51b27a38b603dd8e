//! Report files that a command wrote. One left from an earlier run is not evidence.

use super::check_run::CheckRun;
use super::output::{self, GoRepeats, TestReport};
use super::toolchain::HELPER_FILE;
use super::{listing, toolchains};
use crate::model::error::{During, OrLog, Result};
use crate::sys::files;
use crate::sys::platform::{self, FileStat};
use crate::sys::process::Launch;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct ReportFiles {
    /// Where runners are asked to write.
    folder: tempfile::TempDir,
    directory: PathBuf,
    /// The check's `junit` glob.
    pattern: Option<String>,
    /// What `pattern` matched before the run.
    before: BTreeMap<PathBuf, Option<FileStat>>,
    command_line: String,
}

impl ReportFiles {
    /// Tells runners where to write, through the variables of `launch`. `scratch` is outside the
    /// tree.
    pub fn prepare(run: &CheckRun, launch: &mut Launch, scratch: &Path) -> Result<Self> {
        let definition = run.definition;
        let folder = tempfile::Builder::new()
            .prefix("git-receipt-")
            .tempdir_in(scratch)
            .during("make a folder for test reports")?;
        launch.variables.insert(
            "RECEIPT_JUNIT".into(),
            folder.path().join("junit.xml").into(),
        );
        for toolchain in toolchains::all() {
            toolchain.request_reports(run, launch, folder.path());
        }

        let mut files = Self {
            folder,
            directory: launch.directory.clone(),
            pattern: definition.junit.clone(),
            before: BTreeMap::new(),
            command_line: definition.command_line(),
        };
        files.before = files.declared();
        Ok(files)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Everything that the run reported, and why a file could not be read if one could not.
    pub fn collect(&self, console: Option<TestReport>) -> (Option<TestReport>, Option<String>) {
        let mut reports = Vec::new();
        let mut problem = None;
        let go_repeats = self.go_repeats(console.as_ref());
        for path in self.written(console.as_ref()) {
            let name = path.file_name().unwrap_or_default().display();
            let Some(file) = platform::open_regular(&path).or_log(format_args!("open {name}"))
            else {
                continue;
            };
            match output::read_report(file, go_repeats) {
                Ok(report) => reports.push(report),
                // Two runs of pytest side by side can garble the one file that we ask them for.
                Err(_) if self.is_requested(&path) => {}
                Err(cause) => {
                    problem = Some(format!("{name} is not a readable test report: {cause}"));
                }
            }
        }
        if reports.is_empty() && console.as_ref().is_some_and(is_cached_without_counts) {
            reports = self.earlier_passes();
        }
        (output::combine(console, reports), problem)
    }

    fn go_repeats(&self, console: Option<&TestReport>) -> GoRepeats {
        let rules_out_retries = match console {
            Some(console) if console.runners.contains(&output::runners::GO.runner) => {
                console.retried.is_none()
            }
            _ => {
                let command = &self.command_line;
                command.contains("go-junit-report")
                    || (command.contains("gotestsum") && !command.contains("--rerun-fails"))
            }
        };
        if rules_out_retries {
            GoRepeats::AreSeparateTests
        } else {
            GoRepeats::MayBeRetries
        }
    }

    /// The passing reports that were there before the run. Gradle leaves them as they are for a
    /// task that is up to date, and they are then the result that it cached.
    fn earlier_passes(&self) -> Vec<TestReport> {
        let read = |path: &PathBuf| {
            let file = platform::open_regular(path).or_log("open an earlier report")?;
            output::read_report(file, GoRepeats::AreSeparateTests).or_log("read an earlier report")
        };
        let reports = self.before.keys().filter_map(read);
        reports.filter(|report| !report.shows_failure()).collect()
    }

    /// The files that this run wrote, sorted.
    fn written(&self, console: Option<&TestReport>) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for (path, stat) in self.declared() {
            if self.before.get(&path) != Some(&stat) {
                paths.push(path);
            }
        }
        files::walk(self.folder.path(), &mut |path, _| {
            let is_helper = path
                .ancestors()
                .take(2)
                .any(|it| it.file_stem().is_some_and(|name| name == HELPER_FILE));
            if !is_helper && !self.is_from_nested_run(path, console) {
                paths.push(path.to_owned());
            }
        });
        paths.sort();
        paths
    }

    /// A test may start a failing runner on purpose, out of sight. That runner inherits the request
    /// for a report, but what it writes is not this run's report.
    fn is_from_nested_run(&self, path: &Path, console: Option<&TestReport>) -> bool {
        let is_shown = |runner: &str| match console {
            Some(console) => console.runners.contains(&runner),
            None => self.command_line.contains(runner),
        };
        toolchains::all()
            .flat_map(|toolchain| toolchain.report_files())
            .any(|file| path.ends_with(file.name) && !is_shown(file.runner))
    }

    fn is_requested(&self, path: &Path) -> bool {
        let mut files = toolchains::all().flat_map(|toolchain| toolchain.report_files());
        files.any(|file| path == self.folder.path().join(file.name))
    }

    fn declared(&self) -> BTreeMap<PathBuf, Option<FileStat>> {
        let mut declared = BTreeMap::new();
        let Some(pattern) = &self.pattern else {
            return declared;
        };
        for path in listing::matching(&self.directory, pattern) {
            if let Some(path) = listing::real_path(&path) {
                let stat = last_write(&path);
                declared.insert(path, stat);
            }
        }
        declared
    }
}

fn is_cached_without_counts(console: &TestReport) -> bool {
    console.cached && console.passed == 0 && console.runners == [output::runners::GRADLE.runner]
}

/// The change time is left out: a chmod does not make an old report new.
fn last_write(path: &Path) -> Option<FileStat> {
    let file = listing::examine(path)?;
    Some(FileStat {
        changed: (0, 0),
        ..file.stat
    })
}
