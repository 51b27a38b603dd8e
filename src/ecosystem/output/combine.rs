//! Reconciles the console's report with the JUnit files of the same command.

use super::TestReport;
use super::junit::UNKNOWN_PRODUCER;
use std::collections::HashSet;

/// Counts no test twice, prefers JUnit's names, and keeps every failure and runner.
pub fn combine(console: Option<TestReport>, junit: Vec<TestReport>) -> Option<TestReport> {
    let Some(console) = console else {
        return TestReport::sum(junit);
    };
    let shown = last_words(&console);
    let (same, other): (Vec<_>, Vec<_>) = junit
        .into_iter()
        .partition(|file| may_overlap(&console, shown.as_ref(), file));
    let merged = match TestReport::sum(same) {
        Some(files) => merge(console, files),
        None => console,
    };
    TestReport::sum(other.into_iter().chain([merged]))
}

fn may_overlap(console: &TestReport, shown: Option<&HashSet<&str>>, file: &TestReport) -> bool {
    // Any runner can be made to print TAP or bare progress marks.
    let is_anonymous = console.runners.is_empty() || console.runners.contains(&"tap");
    if !is_anonymous && file.runners != [UNKNOWN_PRODUCER] {
        return file.runners.iter().any(|r| console.runners.contains(r));
    }
    match (shown, last_words(file)) {
        (Some(shown), Some(filed)) => filed.is_empty() || !shown.is_disjoint(&filed),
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
        failed: console.failed.max(files.failed),
        skipped: console.skipped.max(files.skipped),
        build_errors: console.build_errors.max(files.build_errors),
        cached: console.cached,
        unfinished: console.unfinished,
        ..TestReport::default()
    };
    // Most producers file a build error as a failed test.
    if files.build_errors == 0 && console.build_errors > 0 {
        let unexplained = files.failed.saturating_sub(console.build_errors);
        merged.failed = console.failed.max(unexplained);
    }

    if merged.failed > 0 {
        merged.failing.clone_from(&files.failing);
    }
    if console.failed > files.failed {
        let filed: HashSet<_> = files.failing.iter().map(|name| last_word(name)).collect();
        let unfiled = (console.failing.iter()).filter(|name| !filed.contains(last_word(name)));
        merged.failing.extend(unfiled.cloned());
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
