//! The verdict engine: what receipts entitle one to say. It is a pure function of the receipts,
//! the policy and the time. docs/reasons.md gives the rules in words.

mod advice;
mod all_runs;
mod compare_replay;
mod deployment;
mod evidence_key;
mod flaky;
mod judgement;
mod one_run;
mod overall;
mod reason;
mod replicas;
mod rules;
mod seen_run;
mod session;
mod standing;
mod summary;
#[cfg(test)]
mod tests;

pub use advice::{Advice, Situation, cure, rollback_cure};
pub use all_runs::judge_runs;
pub use compare_replay::{Level, ReplayOutcome, compare};
pub use deployment::Deployment;
pub use evidence_key::EvidenceKey;
pub use flaky::SeveralRuns;
pub use judgement::Judgement;
pub use one_run::judge_run;
pub use overall::Overall;
pub use reason::{Code, Reason, Verdict};
pub use replicas::Party;
pub use rules::Rules;
pub use standing::Standing;
pub use summary::{CheckResult, Diagnosis, Explanation, ReplayResult, Summary, THIS_MACHINE};
