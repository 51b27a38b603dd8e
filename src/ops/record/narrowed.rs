//! Narrows an experiment's command to the tests in question, and has the limits of any run of single tests.

use crate::ecosystem::CheckRun;
use crate::ecosystem::single_tests::{self, ChosenTests};
use crate::model::receipt::Job;
use crate::sys::process::Launch;
use std::path::Path;
use std::time::Duration;

/// More would not fit on a command line.
const MAX_TESTS: usize = 500;
/// A run of single tests may take twice as long as the whole command did, and this much more.
const GRACE: Duration = Duration::from_secs(10);

/// What to run in place of the job's command, if it asks for some tests only and their runner can do that.
/// `launch` is changed for it.
pub(super) fn command(
    job: &Job,
    run: &CheckRun,
    launch: &mut Launch,
    folder: &Path,
) -> Option<Vec<String>> {
    let request = job.repeats.as_ref()?;
    let whole = request.chosen_from.as_ref()?;
    let chosen = ChosenTests {
        run,
        report: &whole.tests,
        names: request.tests.as_ref().filter(|it| fit_in_one_filter(it))?,
        kept_between_repeats: None,
        folder,
    };
    let command = single_tests::command(&chosen, launch)?;
    let limit = time_limit_after(Duration::from_millis(whole.duration_ms));
    launch.timeout = Some(launch.timeout.map_or(limit, |own| own.min(limit)));
    Some(command)
}

/// A test may wait for ever for what another test would have done. `took` is the time of a run that had it.
pub(super) fn time_limit_after(took: Duration) -> Duration {
    took.saturating_mul(2).saturating_add(GRACE)
}

/// False if there are none.
pub(super) fn fit_in_one_filter(tests: &[String]) -> bool {
    (1..=MAX_TESTS).contains(&tests.len())
}
