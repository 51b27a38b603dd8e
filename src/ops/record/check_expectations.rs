//! Checks what a definition expects, after its command has succeeded.

use super::capture_output::last_lines;
use crate::ecosystem::listing::matching;
use crate::model::error::OrLog;
use crate::model::receipt::{Definition, Digest, Ending, Expectation, contained, shell_command};
use crate::model::text;
use crate::sys::git::Change;
use crate::sys::process::{Launch, Sink, supervise};
use crate::sys::{files, platform};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

/// How much of the end of a probe's output is kept.
const PROBE_OUTPUT_BYTES: usize = 256 << 10;

/// What came of checking one expectation.
pub struct Evaluation {
    /// None if it could not be told.
    pub held: Option<bool>,
    pub detail: String,
}

impl Evaluation {
    fn held(detail: String) -> Self {
        Self {
            held: Some(true),
            detail,
        }
    }

    fn failed(detail: String) -> Self {
        Self {
            held: Some(false),
            detail,
        }
    }

    fn undecided(detail: String) -> Self {
        Self { held: None, detail }
    }

    /// For `output:PATTERN`, which is matched while the command runs.
    pub fn of_output(pattern: &str, matched: Option<bool>) -> Self {
        let detail = if matched == Some(true) {
            format!("the output matches {pattern}")
        } else {
            format!("the output does not match {pattern}")
        };
        Self {
            held: matched,
            detail,
        }
    }
}

pub struct Observer<'a> {
    definition: &'a Definition,
    launch: &'a Launch,
    /// What `change:PATH` names, read directly, since a fingerprint leaves ignored files out.
    before: BTreeMap<&'a str, Option<Digest>>,
    pub artifacts: BTreeMap<String, Digest>,
}

impl<'a> Observer<'a> {
    /// `is_in_tree` says whether a path from the root is a folder of the tested tree, which the
    /// fingerprints watch.
    pub fn before_run(
        definition: &'a Definition,
        launch: &'a Launch,
        is_in_tree: impl Fn(&str) -> bool,
    ) -> Self {
        let mut before = BTreeMap::new();
        for expectation in definition.expectations() {
            if let Expectation::Change(Some(path)) = expectation
                && !is_in_tree(&from_root(definition, path))
            {
                before.insert(path, content_digest(&launch.directory.join(path)));
            }
        }
        Self {
            definition,
            launch,
            before,
            artifacts: BTreeMap::new(),
        }
    }

    pub fn change(&self, path: Option<&str>, changes: &[Change]) -> Evaluation {
        let Some(path) = path else {
            return match count_changed(changes, "") {
                0 => Evaluation::failed("no byte changed, ignored files aside".to_owned()),
                changed => Evaluation::held(format!("{} changed", text::count(changed, "file"))),
            };
        };
        let scope = from_root(self.definition, path);
        if count_changed(changes, &scope) > 0 || self.changed_on_disk(path) {
            Evaluation::held(format!("{path} changed"))
        } else {
            Evaluation::failed(format!("no byte of {path} changed"))
        }
    }

    fn changed_on_disk(&self, path: &str) -> bool {
        let Some(before) = self.before.get(path) else {
            return false;
        };
        *before != content_digest(&self.launch.directory.join(path))
    }

    /// Also notes the files that match as artifacts.
    pub fn file(&mut self, pattern: &str) -> Evaluation {
        let directory = &self.launch.directory;
        let mut found = 0;
        for path in matching(directory, pattern) {
            if !path.exists() {
                continue;
            }
            found += 1;
            if let Some(digest) = file_digest(&path) {
                let relative = path.strip_prefix(directory).unwrap_or(&path);
                let name = text::path_name(relative.as_os_str().as_encoded_bytes());
                self.artifacts.insert(name, digest);
            }
        }

        if found == 0 {
            Evaluation::failed(format!("nothing matches {pattern}"))
        } else {
            Evaluation::held(format!("{pattern} matches {}", text::count(found, "path")))
        }
    }

    /// `mask` is applied to the probe's whole output before a line of it is quoted.
    pub fn probe(
        &self,
        script: &str,
        sink: &dyn Sink,
        mask: &dyn Fn(&str) -> String,
    ) -> Evaluation {
        sink.progress(&format!("probe: {}", mask(script)));
        let launch = Launch {
            inherit_stdin: false,
            ..self.launch.clone()
        };
        let mut output = Vec::new();
        let finished = supervise(&shell_command(script), &launch, &mut |_, chunk| {
            output.extend(chunk);
            output.drain(..output.len().saturating_sub(PROBE_OUTPUT_BYTES));
        });

        let output = mask(&text::decode_output(&output));
        let said = match last_lines(output.as_bytes(), 1).pop() {
            Some(line) => format!(": {line}"),
            None => String::new(),
        };
        match finished.ending() {
            // A shell's codes for a command that cannot be run, is not found, or died of a signal.
            Ending::Exited(code @ (126 | 127 | 129..=192)) => Evaluation::undecided(format!(
                "the probe could not do its work (exit {code}){said}"
            )),
            Ending::Exited(code) => Evaluation {
                held: Some(code == 0),
                detail: format!("the probe exited with {code}{said}"),
            },
            _ => Evaluation::undecided(format!("the probe did not finish{said}")),
        }
    }
}

/// A path that a definition gives from its own directory, as seen from the root.
fn from_root(definition: &Definition, path: &str) -> String {
    contained(Path::new(&definition.directory).join(path)).unwrap_or_default()
}

/// How many files at or under `scope` have other bytes. A new mode alone does not count.
fn count_changed(changes: &[Change], scope: &str) -> usize {
    changes
        .iter()
        .filter(|change| platform::path_from(&change.path).starts_with(scope))
        .filter(|change| change.before.map(|item| item.id) != change.after.map(|item| item.id))
        .count()
}

fn file_digest(path: &Path) -> Option<Digest> {
    if !path.is_file() {
        return None;
    }
    File::open(path)
        .and_then(Digest::of_reader)
        .or_log(format_args!("read {}", path.display()))
}

/// The digest of a file, or of all the names and bytes in a folder.
fn content_digest(path: &Path) -> Option<Digest> {
    if path.is_file() {
        return file_digest(path);
    }
    let mut digests = BTreeMap::new();
    files::walk(path, &mut |file, _| {
        digests.insert(file.to_owned(), file_digest(file));
    });
    if digests.is_empty() {
        return None;
    }
    Some(Digest::of(format!("{digests:?}")))
}
