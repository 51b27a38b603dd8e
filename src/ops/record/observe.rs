//! Checks what a definition expects, after its command has succeeded.

use crate::ecosystem::listing::matching;
use crate::model::receipt::{Definition, Digest, Ending, Expectation, contained, shell_command};
use crate::model::text;
use crate::sys::git::Change;
use crate::sys::process::{Launch, Sink, supervise};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

/// Whether an expectation held, if that could be told, and what was seen.
pub type Seen = (Option<bool>, String);

pub struct Observer<'a> {
    definition: &'a Definition,
    launch: &'a Launch,
    /// The files named by `change:PATH`, read directly, since a fingerprint leaves ignored ones out.
    before: BTreeMap<&'a str, Option<Digest>>,
    pub artifacts: BTreeMap<String, Digest>,
}

/// What `change:PATH` is about, from the root.
fn scope(definition: &Definition, path: Option<&str>) -> String {
    path.and_then(|path| contained(Path::new(&definition.directory).join(path)))
        .unwrap_or_default()
}

fn digest_of(path: &Path) -> Option<Digest> {
    path.is_file()
        .then(|| File::open(path).and_then(Digest::of_reader).ok())?
}

/// Of a file, or of all the names and bytes in a folder.
fn content_of(path: &Path) -> Option<Digest> {
    let mut files = BTreeMap::new();
    crate::sys::files::walk(path, &mut |file, _| {
        files.extend([(file.to_owned(), digest_of(file))])
    });
    digest_of(path).or_else(|| (!files.is_empty()).then(|| Digest::of(format!("{files:?}"))))
}

impl<'a> Observer<'a> {
    /// `is_in_tree` says whether a path from the root is a folder of the tested tree, which the fingerprints watch.
    pub fn before_run(
        definition: &'a Definition,
        launch: &'a Launch,
        is_in_tree: impl Fn(&str) -> bool,
    ) -> Self {
        let watched = definition
            .expectations()
            .filter_map(|expectation| match expectation {
                Expectation::Change(Some(path)) if !is_in_tree(&scope(definition, Some(path))) => {
                    Some((path, content_of(&launch.directory.join(path))))
                }
                _ => None,
            });
        Self {
            definition,
            launch,
            before: watched.collect(),
            artifacts: BTreeMap::new(),
        }
    }

    pub fn change(&self, path: Option<&str>, changes: &[Change]) -> Seen {
        let scope = scope(self.definition, path);
        let in_scope =
            |change: &&Change| crate::sys::platform::path_from(&change.path).starts_with(&scope);
        let new_bytes = |change: &&Change| {
            change.before.map(|item| item.id) != change.after.map(|item| item.id)
        };
        let changed = changes.iter().filter(in_scope).filter(new_bytes).count();
        match path {
            Some(path)
                if changed > 0
                    || self.before.get(path).is_some_and(|before| {
                        *before != content_of(&self.launch.directory.join(path))
                    }) =>
            {
                (Some(true), format!("{path} changed"))
            }
            Some(path) => (Some(false), format!("no byte of {path} changed")),
            None if changed > 0 => (
                Some(true),
                format!("{} changed", text::count(changed, "file")),
            ),
            None => (
                Some(false),
                "no byte changed, ignored files aside".to_owned(),
            ),
        }
    }

    pub fn file(&mut self, pattern: &str) -> Seen {
        let paths: Vec<_> = matching(&self.launch.directory, pattern)
            .into_iter()
            .filter(|path| path.exists())
            .collect();
        for path in &paths {
            let name = path
                .strip_prefix(&self.launch.directory)
                .unwrap_or(path)
                .as_os_str()
                .as_encoded_bytes();
            self.artifacts
                .extend(digest_of(path).map(|digest| (text::path_name(name), digest)));
        }
        match paths.len() {
            0 => (Some(false), format!("nothing matches {pattern}")),
            found => (
                Some(true),
                format!("{pattern} matches {}", text::count(found, "path")),
            ),
        }
    }

    /// `mask` is applied to the probe's whole output before a line of it is quoted.
    pub fn probe(&self, script: &str, sink: &dyn Sink, mask: &dyn Fn(&str) -> String) -> Seen {
        sink.progress(&format!("probe: {}", mask(script)));
        let mut output = Vec::new();
        let launch = Launch {
            inherit_stdin: false,
            ..self.launch.clone()
        };
        let finished = supervise(&shell_command(script), &launch, &mut |_, chunk| {
            output.extend(chunk);
            output.drain(..output.len().saturating_sub(256 << 10));
        });
        let said = super::last_lines(mask(&String::from_utf8_lossy(&output)).as_bytes(), 1).pop();
        let said = said.map(|line| format!(": {line}")).unwrap_or_default();
        match finished.ending() {
            Ending::Exited(code @ (126 | 127 | 129..=192)) => (
                None,
                format!("the probe could not do its work (exit {code}){said}"),
            ),
            Ending::Exited(code) => (
                Some(code == 0),
                format!("the probe exited with {code}{said}"),
            ),
            _ => (None, format!("the probe did not finish{said}")),
        }
    }
}
