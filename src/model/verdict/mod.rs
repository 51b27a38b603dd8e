//! What receipts entitle one to say. A pure function of receipts, policy and the time.

mod compare;
mod cure;
mod reason;
mod run;
mod session;
mod summary;
#[cfg(test)]
mod tests;
mod tree;

pub use compare::{Comparison, ReplayOutcome, compare};
pub use cure::{Situation, cure, rollback_cure};
pub use reason::{Code, Judgement, Overall, Reason, Verdict};
pub use run::{Rules, judge_run};
pub use summary::{CheckResult, Diagnosis, ReplayResult, Summary, THIS_MACHINE};
pub use tree::{Standing, judge_runs};
