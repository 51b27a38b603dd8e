//! JUnit files that a command wrote. One left from an earlier run is not evidence.

use crate::ecosystem::output::{self, TestReport};
use crate::model::error::{During, Result};
use crate::model::receipt::Definition;
use crate::sys::platform::{FileStat, OnDisk};
use crate::sys::process::Launch;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::BufReader;
use std::path::{Path, PathBuf};

pub struct ReportFiles {
    folder: tempfile::TempDir,
    directory: PathBuf,
    pattern: Option<String>,
    before: BTreeMap<PathBuf, Option<FileStat>>,
    names_pytest: bool,
}

/// The paths below `directory` that `pattern` matches.
pub fn matching(directory: &Path, pattern: &str) -> Vec<PathBuf> {
    // To the glob crate, a final `**` means folders only.
    let files = if pattern.ends_with("**") { "/*" } else { "" };
    let pattern = format!(
        "{}/{pattern}{files}",
        glob::Pattern::escape(&directory.to_string_lossy())
    );
    glob::glob(&pattern)
        .into_iter()
        .flatten()
        .flatten()
        .collect()
}

impl ReportFiles {
    /// Tells runners where to write, through the variables in `context`. `scratch` is outside the tree.
    pub fn prepare(definition: &Definition, launch: &mut Launch, scratch: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("git-receipt-")
            .tempdir_in(scratch)
            .during("make a folder for test reports")?;
        launch.variables.insert(
            "RECEIPT_JUNIT".into(),
            folder.path().join("junit.xml").into(),
        );
        // pytest names its tests only in a JUnit file. A path that the project chose must win.
        if definition.junit.is_none() && !configures_pytest_junit(definition, launch) {
            let options = launch.variables.entry("PYTEST_ADDOPTS".into()).or_default();
            let mut ours = OsString::from(
                shell_words::quote(&format!(
                    "--junitxml={}/pytest.xml",
                    folder.path().display()
                ))
                .as_ref(),
            );
            ours.extend([" ".as_ref(), options.as_os_str()]);
            *options = ours;
        }
        let mut files = Self {
            folder,
            directory: launch.directory.clone(),
            pattern: definition.junit.clone(),
            before: BTreeMap::new(),
            names_pytest: definition.command_line().contains("pytest"),
        };
        files.before = files.declared();
        Ok(files)
    }

    fn declared(&self) -> BTreeMap<PathBuf, Option<FileStat>> {
        // The change time is left out: a chmod does not make an old report new.
        let written = |path: &Path| {
            Some(FileStat {
                changed: (0, 0),
                ..OnDisk::at(path).ok()??.stat
            })
        };
        let paths = self
            .pattern
            .iter()
            .flat_map(|pattern| matching(&self.directory, pattern));
        paths
            .filter_map(|path| path.canonicalize().ok())
            .map(|path| (path.clone(), written(&path)))
            .collect()
    }

    /// Everything that the run reported, and why a file could not be read if one could not.
    pub fn collect(self, console: Option<TestReport>) -> (Option<TestReport>, Option<String>) {
        let mut paths: Vec<PathBuf> = self
            .declared()
            .into_iter()
            .filter(|(path, now)| self.before.get(path) != Some(now))
            .map(|(path, _)| path)
            .collect();
        // A test may run a failing pytest on purpose, out of sight. That is not this run's report.
        let shows_pytest = console.as_ref().map_or(self.names_pytest, |console| {
            console.runners.contains(&"pytest")
        });
        crate::sys::files::walk(self.folder.path(), &mut |path, _| {
            paths.extend((shows_pytest || !path.ends_with("pytest.xml")).then(|| path.to_owned()))
        });
        paths.sort();
        let (mut reports, mut problem) = (Vec::new(), None);
        for (path, file) in paths
            .iter()
            .filter_map(|path| Some((path, crate::sys::platform::open_regular(path).ok()?)))
        {
            match output::read_junit(BufReader::new(file)) {
                Ok(report) => reports.push(report),
                Err(cause) => {
                    problem = Some(format!(
                        "{} is not a readable JUnit report: {cause}",
                        path.file_name().unwrap_or_default().display()
                    ))
                }
            }
        }
        (output::combine(console, reports), problem)
    }
}

fn configures_pytest_junit(definition: &Definition, launch: &Launch) -> bool {
    let files = [
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        "pyproject.toml",
        "tox.ini",
        "setup.cfg",
    ];
    let texts = files
        .iter()
        .filter_map(|name| std::fs::read_to_string(launch.directory.join(name)).ok());
    let options = launch
        .variables
        .get(&OsString::from("PYTEST_ADDOPTS"))
        .map(|options| options.to_string_lossy().into_owned());
    let disabled = options
        .into_iter()
        .chain([definition.command_line()])
        .any(|text| text.contains("no:junitxml"));
    disabled
        || texts
            .into_iter()
            .any(|text| text.contains("junitxml") || text.contains("junit-xml"))
}
