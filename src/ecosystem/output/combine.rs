//! Reconciles the console's report with the report files of the same command.

use super::formats::FORMAT_NAMES;
use super::report::TestReport;
use std::collections::HashSet;

/// Counts no test twice, prefers the files' names, and keeps every failure and runner.
pub fn combine(console: Option<TestReport>, files: Vec<TestReport>) -> Option<TestReport> {
    let files = without_copies(files);
    let Some(console) = console else {
        return TestReport::sum(files);
    };

    let console_words = last_words(&console);
    let (overlapping, separate): (Vec<_>, Vec<_>) = files
        .into_iter()
        .partition(|file| may_overlap(&console, console_words.as_ref(), file));
    let merged = match TestReport::sum(overlapping) {
        Some(files) => merge(console, files),
        None => console,
    };
    TestReport::sum(separate.into_iter().chain([merged]))
}

/// A runner can be asked to write the same run in several formats. Of those, the first is kept.
fn without_copies(files: Vec<TestReport>) -> Vec<TestReport> {
    let mut kept: Vec<TestReport> = Vec::new();
    for file in files {
        match kept.iter_mut().find(|other| is_copy(&file, other)) {
            Some(original) => {
                original.unfinished |= file.unfinished;
                original.retried = original.retried.take().or(file.retried);
            }
            None => kept.push(file),
        }
    }
    kept
}

fn is_copy(file: &TestReport, other: &TestReport) -> bool {
    file.runners != other.runners
        && (is_of_unknown_origin(file) || is_of_unknown_origin(other))
        && (file.counts(), file.build_errors) == (other.counts(), other.build_errors)
        && last_words(file).is_some_and(|words| Some(words) == last_words(other))
}

fn is_of_unknown_origin(file: &TestReport) -> bool {
    let mut runners = file.runners.iter();
    runners.all(|runner| FORMAT_NAMES.contains(runner))
}

/// Whether a file may hold tests that the console showed too.
fn may_overlap(
    console: &TestReport,
    console_words: Option<&HashSet<&str>>,
    file: &TestReport,
) -> bool {
    // Any runner can be made to print TAP or bare progress marks.
    let is_anonymous = console.runners.is_empty() || console.runners.contains(&"tap");
    if !is_anonymous && !is_of_unknown_origin(file) {
        return file
            .runners
            .iter()
            .any(|runner| console.runners.contains(runner));
    }

    match (console_words, last_words(file)) {
        (Some(console_words), Some(file_words)) => {
            file_words.is_empty() || !console_words.is_disjoint(&file_words)
        }
        _ => true,
    }
}

/// Reporters qualify a test's name in different ways, and agree on how it ends.
fn last_word(name: &str) -> &str {
    let mut words = name.rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|word| !word.is_empty()).unwrap_or(name)
}

fn last_words(report: &TestReport) -> Option<HashSet<&str>> {
    let outcomes = report.outcomes.as_ref()?;
    Some(outcomes.iter().map(|(name, _)| last_word(name)).collect())
}

/// Either side may know of tests that the other does not: the files may be of one runner among
/// several, and the console may have been cut short.
fn merge(console: TestReport, files: TestReport) -> TestReport {
    let mut merged = TestReport {
        passed: console.passed.max(files.passed),
        failed: merged_failure_count(&console, &files),
        skipped: console.skipped.max(files.skipped),
        build_errors: console.build_errors.max(files.build_errors),
        unloaded: files.unloaded.clone(),
        subtests_run: console.subtests_run,
        cached: console.cached,
        unfinished: console.unfinished || files.unfinished,
        retried: files.retried.clone().or(console.retried.clone()),
        ..TestReport::default()
    };
    if merged.failed > 0 {
        merged.failing = merged_failure_names(&console, &files);
    }

    let counts = merged.counts();
    for side in [files, console] {
        if merged.outcomes.is_none() && side.counts() == counts {
            merged.outcomes = side.outcomes;
        }
        merged.runners.extend(side.runners);
    }
    merged.runners.sort_unstable();
    merged.runners.dedup();
    merged
}

fn merged_failure_count(console: &TestReport, files: &TestReport) -> u64 {
    let mut in_files = files.failed;
    // Most producers write a build error as a failed test.
    if files.build_errors == 0 {
        in_files = in_files.saturating_sub(console.build_errors);
    }
    console.failed.max(in_files)
}

/// The names in the files, and the console's other names if it counted more failures.
fn merged_failure_names(console: &TestReport, files: &TestReport) -> Vec<String> {
    let mut names = files.failing.clone();
    if console.failed > files.failed {
        let in_files: HashSet<_> = files.failing.iter().map(|name| last_word(name)).collect();
        for name in &console.failing {
            if !in_files.contains(last_word(name)) {
                names.push(name.clone());
            }
        }
    }
    names
}
