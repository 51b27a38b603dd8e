//! `ledger`: what the ledger says of the runs that were started here, and of what came of each.

mod count;
mod query;
mod report;

pub use count::count_runs;
pub use query::{By, Query};
pub use report::{Counts, Group, LedgerReport, StartedRun};
