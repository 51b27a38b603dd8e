//! Notices reports that Gradle has taken from its build cache. Many settings keep it from saying
//! so, but such a report still has the time at which its tests once ran.

use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::{listing, manifest, scripts};
use crate::model::receipt::Timestamp;
use std::path::Path;

/// Older versions cut the time down to the second.
const SLACK_MILLIS: i64 = 1000;

pub fn has_any(run: &FinishedRun) -> bool {
    let Some(pattern) = &run.check.definition.junit else {
        return false;
    };
    let start = run.started.unix_millis();
    let suite_time = scripts::regex(r#"<testsuite [^>]*\btimestamp="([^"]+)""#);
    let is_written = |path: &Path| {
        listing::examine(path).is_some_and(|file| file.stat.changed_millis() >= start)
    };
    let ran_at = |path: &Path| Timestamp::parse(&suite_time.captures(&manifest::read(path)?)?[1]);

    let reports = listing::matching(&run.check.directory, pattern);
    reports
        .iter()
        .filter(|path| is_written(path))
        .filter_map(|path| ran_at(path))
        .any(|time| time.unix_millis() < start - SLACK_MILLIS)
}
