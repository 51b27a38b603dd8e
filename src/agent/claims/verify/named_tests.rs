//! Decides a claim about some tests from the outcomes of those that it names.

use super::observed::CheckRun;
use super::tests_of_file;
use super::work::Work;
use crate::agent::claims::parse::NamedTests;
use crate::ecosystem::test_runners;
use crate::model::receipt::{Receipt, TestOutcome};
use crate::storage::evidence::{Bundle, Evidence, LOG, Outcomes};
use std::collections::BTreeMap;

/// Reports often leave these out of a file's name.
const EXTENSIONS: &[&str] = &["py", "rb", "java", "kt", "cs", "php"];

pub enum NamedOutcome {
    /// How many, if that is known.
    Passed(Option<usize>),
    Failed(Vec<String>),
    Undecided,
}

/// `count` is how many tests are said to pass.
pub fn outcome_of_named(
    work: &Work,
    named: &NamedTests,
    count: Option<u64>,
    runs: &[CheckRun],
) -> NamedOutcome {
    if named.names.is_empty() {
        return NamedOutcome::Undecided;
    }
    let count = named.count.or(count);
    let of_run = |run: &CheckRun| Evidence::of(work.repo).bundle(&run.signed.receipt);
    let bundles: Vec<Bundle> = runs
        .iter()
        .map(|run| of_run(run).unwrap_or_default())
        .collect();
    let outcomes: Vec<Option<Outcomes>> = bundles.iter().map(Bundle::outcomes).collect();

    let mut meant = BTreeMap::new();
    let mut failed = Vec::new();
    let mut is_each_found = true;
    let mut is_counted = true;
    for name in &named.names {
        // A short name may fit tests in several places, of which the message means one.
        let mut places: BTreeMap<_, Vec<&(String, TestOutcome)>> = BTreeMap::new();
        for (run, outcomes) in outcomes.iter().enumerate() {
            for test in outcomes.iter().flatten() {
                if let Some(place) = place_of(name, &test.0) {
                    places.entry((run, place)).or_default().push(test);
                    meant.insert((run, &test.0), test.1);
                }
            }
        }
        if places.is_empty()
            && let Some(file) = tests_of_file::sole_file(work, name)
        {
            let marks = FileMarks::of(name, runs, &bundles);
            let in_sources = tests_of_file::find(work, file, outcomes.iter().flatten().flatten());
            if !marks.failures.is_empty() {
                failed.extend(marks.failures.into_iter().filter(|_| count.is_none()));
            } else if marks.has_passed && count.is_none() && !named.is_narrowed {
                is_counted = false;
                continue;
            } else if let Some(tests) = in_sources {
                is_each_found &= !tests.has_doubt;
                meant.extend(tests.certain.iter().map(|test| ((0, &test.0), test.1)));
                places.insert((0, Vec::new()), tests.certain);
            }
        }
        is_each_found &= places
            .values()
            .flatten()
            .any(|test| test.1 == TestOutcome::Passed);
        if places
            .values()
            .all(|tests| tests.iter().any(|test| test.1 == TestOutcome::Failed))
        {
            let failures = places
                .values()
                .flatten()
                .filter(|test| test.1 == TestOutcome::Failed);
            failed.extend(failures.map(|test| test.0.clone()));
        }
    }

    let with = |wanted| meant.values().filter(|outcome| **outcome == wanted).count();
    let passed = with(TestOutcome::Passed);
    // "The three tests in `a.py` pass" is true of a file with four, of which one fails.
    let enough_pass = count.is_some_and(|count| count <= passed as u64);
    if !failed.is_empty() && !named.is_narrowed && !enough_pass {
        return NamedOutcome::Failed(failed);
    }
    let all_pass =
        with(TestOutcome::Failed) == 0 && (!named.is_narrowed || with(TestOutcome::Skipped) == 0);
    let all_ran = (meant.is_empty() || outcomes.iter().all(Option::is_some))
        && runs.iter().all(|run| ran_every_test(&run.signed.receipt));
    // A bare word may also be meant of a file that the report does not name, where a test failed.
    let mut failures = outcomes
        .iter()
        .flatten()
        .flatten()
        .filter(|test| test.1 == TestOutcome::Failed);
    let is_certain = named.names.iter().all(|name| is_path_or_test(name))
        || failures.all(|test| test.0.contains('/'));
    if is_certain && is_each_found && all_pass && all_ran && (count.is_none() || enough_pass) {
        NamedOutcome::Passed(is_counted.then_some(passed))
    } else {
        NamedOutcome::Undecided
    }
}

/// What a runner says of a file as a whole.
struct FileMarks {
    failures: Vec<String>,
    has_passed: bool,
}

impl FileMarks {
    fn of(name: &str, runs: &[CheckRun], bundles: &[Bundle]) -> Self {
        let reports = runs
            .iter()
            .filter_map(|run| run.signed.receipt.tests.as_ref());
        let mut failures: Vec<String> = reports.flat_map(|tests| tests.failing.clone()).collect();
        let mut has_passed = false;
        for log in bundles.iter().filter_map(|bundle| bundle.parts.get(LOG)) {
            for (file, outcome) in test_runners::outcomes_of_files(log) {
                match outcome {
                    TestOutcome::Failed => failures.push(file),
                    _ => has_passed |= place_of(name, &file).is_some(),
                }
            }
        }
        failures.retain(|failure| place_of(name, failure).is_some());
        failures.dedup();
        Self {
            failures,
            has_passed,
        }
    }
}

fn is_path_or_test(name: &str) -> bool {
    name.contains(['/', '.', ':']) || name.to_lowercase().starts_with("test")
}

/// Whether the outcomes are all there, and of these files, even if the run failed.
fn ran_every_test(receipt: &Receipt) -> bool {
    let Some(tests) = &receipt.tests else {
        return false;
    };
    (tests.failed == 0 || tests.ran_to_end)
        && tests.build_errors == 0
        && !tests.unfinished
        && !tests.cached
        && tests.filtered_by.is_empty()
        && receipt.cached_by.is_empty()
        && receipt.foreign_code.is_empty()
}

/// If `test` is called `name`, or is in a file or package of that name: the parts before the name.
fn place_of<'t>(name: &str, test: &'t str) -> Option<Vec<&'t str>> {
    let mut wanted = parts(name);
    let found = parts(test);
    let has_extension = |parts: &[&str]| parts.iter().any(|part| EXTENSIONS.contains(part));
    if !has_extension(&found) {
        wanted.retain(|part| !EXTENSIONS.contains(part));
    }
    if wanted.is_empty() {
        return None;
    }

    let start = found
        .windows(wanted.len())
        .position(|window| window == wanted)?;
    // `api.test.ts` is not the package `api`.
    let next = found.get(start + wanted.len());
    let is_other_file = next.is_some_and(|next| ["test", "spec"].contains(next));
    (!is_other_file).then(|| found[..start].to_vec())
}

/// A title keeps its spaces, so no name is found among its words.
fn parts(name: &str) -> Vec<&str> {
    let parts = name
        .split(['/', ':', '.', '>', '›', '[', '#'])
        .map(str::trim);
    parts.filter(|part| !part.is_empty()).collect()
}
