//! Finds the outcomes of one file's tests, where the runner's names do not say which file a test is in.
//! The sources say it instead.

use super::work::{Work, ends_with};
use crate::ecosystem::{scripts, sources};
use crate::model::error::OrLog;
use crate::model::receipt::TestOutcome;
use crate::sys::platform::path_from;
use regex::Regex;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

pub struct TestsOfFile<'o> {
    /// Those whose name only this file defines.
    pub certain: Vec<&'o (String, TestOutcome)>,
    /// A test that may be of this file has no outcome, or has failed and is not among `certain`.
    pub has_doubt: bool,
}

/// The one file of the project that `name` fits.
pub fn sole_file<'w>(work: &'w Work, name: &str) -> Option<&'w Path> {
    let files = work.files().or_log("list the files")?;
    let mut fitting = files
        .iter()
        .filter(|file| ends_with(file, name.trim_start_matches("./")));
    let first = fitting.next()?;
    fitting.next().is_none().then(|| path_from(first))
}

pub fn find<'o>(
    work: &Work,
    file: &Path,
    outcomes: impl Iterator<Item = &'o (String, TestOutcome)>,
) -> Option<TestsOfFile<'o>> {
    let root = work.repo.root().or_log("find the root")?;
    let mut unseen: BTreeSet<String> = sources::test_names_in(root, file).into_iter().collect();
    if unseen.is_empty() {
        return None;
    }
    let mut defined_in: HashMap<String, BTreeSet<&Path>> = HashMap::new();
    for path in work
        .files()
        .or_log("list the files")?
        .iter()
        .map(|it| path_from(it))
    {
        for name in sources::test_names_in(root, path) {
            defined_in.entry(name).or_default().insert(path);
        }
    }

    let mut found = TestsOfFile {
        certain: Vec::new(),
        has_doubt: false,
    };
    for test in outcomes {
        let definition = endings(&test.0).find_map(|name| defined_in.get_key_value(name));
        let may_be_here = definition.is_none_or(|(_, files)| files.contains(file));
        if let Some((name, _)) = definition {
            unseen.remove(name);
        }
        if may_be_here && definition.is_some_and(|(_, files)| files.len() == 1) {
            found.certain.push(test);
        } else {
            found.has_doubt |= may_be_here && test.1 == TestOutcome::Failed;
        }
    }
    found.has_doubt |= !unseen.is_empty();
    Some(found)
}

/// The parts of a runner's name that can be the test's own, longest first. Modules and suites come
/// before it, and Go's subtests after it. A space divides nothing, since titles are full of them.
fn endings(name: &str) -> impl Iterator<Item = &str> {
    static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| scripts::regex("::| [>›] "));
    static GO_TEST: LazyLock<Regex> =
        LazyLock::new(|| scripts::regex(r"^(?:\S+::)?(Test\w*)/\S*$"));
    let after_separators = SEPARATOR.find_iter(name).map(|it| &name[it.end()..]);
    let in_go = GO_TEST
        .captures(name)
        .and_then(|it| it.get(1))
        .map(|it| it.as_str());
    [name].into_iter().chain(after_separators).chain(in_go)
}
