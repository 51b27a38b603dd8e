//! Writes into a receipt what makes a pass stale or partial.

use crate::ecosystem::output::{Console, Meaning};
use crate::ecosystem::{
    FinishedRun, caches, early_exits, foreign_code, narrowed_runs, stops_at_failure,
};
use crate::model::receipt::{MAX_LISTED, Receipt};

/// `filtering_state` is what `narrowed_runs::by_state` found before the run. `scrub` masks a line
/// of output.
pub fn record(
    receipt: &mut Receipt,
    run: &FinishedRun,
    console: &Console,
    filtering_state: Vec<String>,
    scrub: &dyn Fn(&str) -> String,
) {
    receipt.set_cached_by(caches::used(run, console));
    let Some(tests) = &mut receipt.tests else {
        return;
    };
    receipt.foreign_code = foreign_code::imports(run, tests);

    // After a failure, wrappers give up as a matter of course.
    if tests.passed > 0 && tests.failed + tests.build_errors == 0 {
        let complaint = early_exits::hidden_failure(run.check, console);
        let early_exit = early_exits::early_exit(run, tests);
        tests.unfinished |=
            complaint.is_some() || early_exit.is_some() || early_exits::is_unfinished(run, console);
        receipt.limitations.extend(early_exit.as_deref().map(scrub));
        let quoted = complaint.map(|line| format!("the output says: {}", scrub(line)));
        receipt.limitations.extend(quoted);
    }

    if tests.failed > 0 {
        let why = stops_at_failure::why(run, console, tests)
            .or_else(|| early_exits::early_exit(run, tests));
        tests.ran_to_end = why.is_none() && !tests.unfinished;
        tests.stopped_because = why.as_deref().map(scrub);
    }

    tests.filtered_by = narrowed_runs::by_settings(run, tests);
    tests.filtered_by.extend(filtering_state);
    for sign in &console.signs {
        if let Meaning::Filtered(cause) = sign {
            tests.filtered_by.push((*cause).to_owned());
        }
    }
    tests.filtered_by.sort();
    tests.filtered_by.dedup();
    tests.filtered_by.truncate(MAX_LISTED);
}
