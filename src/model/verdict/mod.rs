//! The verdict engine: what receipts entitle one to say. It is a pure function of the receipts,
//! the policy and the time. docs/reasons.md gives the rules in words.

mod advice;
mod compare;
mod deployment;
mod evidence_key;
mod finding;
mod judgement;
mod one_run;
mod overall;
mod reason;
mod replicas;
mod rules;
mod seen_run;
mod session;
mod several_runs;
mod standing;
mod summary;
#[cfg(test)]
mod tests;

pub use advice::{Advice, Situation, cure, rollback_cure};
pub use compare::{Level, ReplayOutcome, compare};
pub use deployment::Deployment;
pub use evidence_key::EvidenceKey;
pub use finding::judge_runs;
pub use judgement::Judgement;
pub use one_run::judge_run;
pub use overall::Overall;
pub use reason::{Code, Reason, Verdict};
pub use replicas::Party;
pub use rules::Rules;
pub use several_runs::SeveralRuns;
pub use standing::Standing;
pub use summary::{CheckResult, Diagnosis, Explanation, ReplayResult, Summary, THIS_MACHINE};
