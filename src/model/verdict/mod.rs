//! What receipts entitle one to say. A pure function of receipts, policy and the time.

mod advice;
mod compare;
mod one_run;
mod reason;
mod rules;
mod session;
mod summary;
#[cfg(test)]
mod tests;
mod tree;

pub use advice::{Advice, Situation, cure, rollback_cure};
pub use compare::{Level, ReplayOutcome, compare};
pub use one_run::judge_run;
pub use reason::{Code, Judgement, Overall, Reason, Verdict};
pub use rules::Rules;
pub use summary::{CheckResult, Diagnosis, Explanation, ReplayResult, Summary, THIS_MACHINE};
pub use tree::{Standing, judge_runs};
