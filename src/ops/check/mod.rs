//! `check`: judges the stored receipts under a policy. Other commands ask the same `Judge`.

mod dirty_submodules;
mod judge;
mod near_miss;
mod no_evidence;
mod one_check;
mod one_receipt;
mod redefinition;
mod seen_run;
mod situation;
mod unknown_runs;
mod waivers;

pub use dirty_submodules::dirty_submodules;
pub use judge::Judge;
pub use one_receipt::JudgedReceipt;
pub use seen_run::{has_no_failure_since, judge_seen_run};
pub use waivers::check_in_force;

use crate::model::error::Result;
use crate::ops::context::Context;
use crate::ops::report::Report;
use crate::worktree::Target;

/// Judges the named checks, or the required ones, on a commit, a range, or the working tree.
pub fn check(context: &Context, revisions: Option<&str>, names: &[String]) -> Result<Report> {
    let repo = &context.repo;
    let targets = match revisions {
        Some(spec) => repo
            .resolve_range(spec)?
            .into_iter()
            .map(|commit| Target::of_commit(repo, commit))
            .collect::<Result<_>>()?,
        None => vec![Target::working(repo)?],
    };
    let summary = Judge::new(context)?.judge(&targets, names)?;
    context.warn_of_store_gaps();
    Ok(Report::new(repo, summary, &targets))
}
