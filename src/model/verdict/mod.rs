//! The verdict engine: what receipts entitle one to say. It is a pure function of the receipts,
//! the policy and the time. docs/reference/reasons.md gives the rules in words.

mod advice;
mod all_runs;
mod change;
mod compare_replay;
mod deployment;
mod evidence_key;
mod flaky_or_disputed;
mod judgement;
mod one_run;
mod overall;
mod platforms;
pub mod quarantine;
mod reason;
mod replicas;
mod retractions;
mod rules;
mod seen_run;
mod session;
mod several_runs;
mod standing;
mod summary;
pub mod test_by_test;
#[cfg(test)]
mod tests;
mod which_tests_are_flaky;

pub use advice::{
    Advice, FreshCheckout, Leads, Obstacle, People, Situation, StoredSituation, cure, rollback_cure,
};
pub use all_runs::judge_runs;
pub use change::{judge_change, judge_under_check};
pub use compare_replay::{Level, ReplayOutcome, compare};
pub use deployment::Deployment;
pub use evidence_key::EvidenceKey;
pub use judgement::Judgement;
pub use one_run::{judge_command, judge_run};
pub use overall::Overall;
pub use platforms::Platform;
pub use reason::{Code, Reason, Verdict};
pub use replicas::Party;
pub use rules::Rules;
pub use several_runs::SeveralRuns;
pub use standing::Standing;
pub use summary::{
    Attribution, Carried, CheckResult, Diagnosis, Explanation, ReplayResult, Skipped, Summary,
    THIS_MACHINE,
};
