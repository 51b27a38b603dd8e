//! Puts the gate's decision inside the record of the session: measured before the checks, signed after them.

use super::{Checked, Input, Stop, stop};
use crate::config;
use crate::error::Result;
use crate::gate::Runner;
use crate::git::Repo;
use crate::ledger::Decision;
use crate::policy::AgentRules;
use crate::process::Sink;
use crate::receipt::{ClaimReason, JudgedClaim, SessionStatus};
use crate::session::{Ending, Stopped};
use crate::verdict::Reason;

/// A policy that the agent broke must not cost the record of how it did so.
fn rules(repo: &Repo) -> AgentRules {
    config::definitions(repo, None).ok().flatten().unwrap_or_default().agent
}

/// Trouble with the gate never costs the receipt, nor the reverse.
pub fn stop_and_sign(repo: &Repo, input: &Input, sink: &dyn Sink) -> Result<Stop> {
    let rules = rules(repo);
    let stopped = Stopped::measure(repo, &input.actor(), &rules, sink);
    let decided = stop(repo, input, stopped.as_ref().map_or(Vec::new(), |stopped| stopped.earlier_trees(repo)), sink);
    let reported = input.failed.then_some(SessionStatus::Failed);
    let ending = match &decided {
        Ok(stop) => Ending {
            claims: stop.findings.claims.iter().map(judged).collect(),
            continues: stop.decision == Decision::Block,
            ran_checks: !stop.findings.fresh.is_empty(),
            reported,
        },
        Err(_) => Ending { reported: reported.or(Some(SessionStatus::Partial)), ..Ending::default() },
    };
    let session = stopped.and_then(|stopped| stopped.sign(&Runner::new(repo, sink).recorder()?, &rules, ending));
    decided.map(|stop| Stop { session: Some(session), ..stop })
}

/// For an agent that went away in the middle of a turn, with no stop.
pub fn sign_remainder(repo: &Repo, input: &Input, status: SessionStatus, sink: &dyn Sink) -> Result<()> {
    if Stopped::is_due(repo, &input.actor(), sink)? {
        let (rules, ending) = (rules(repo), Ending { reported: Some(status), ..Ending::default() });
        let stopped = Stopped::measure(repo, &input.actor(), &rules, sink)?;
        stopped.sign(&Runner::new(repo, sink).recorder()?, &rules, ending)?;
    }
    Ok(())
}

fn judged(claim: &Checked) -> JudgedClaim {
    let reason = |Reason { code, detail }: &Reason| ClaimReason {
        code: code.name().to_owned(),
        refutes: code.refutes(),
        detail: detail.clone(),
    };
    JudgedClaim {
        kind: claim.kind.to_owned(),
        text: claim.text.clone(),
        verdict: claim.verdict.name().to_owned(),
        reasons: claim.reasons.iter().map(reason).collect(),
        receipts: claim.runs.iter().map(|run| run.id).collect(),
    }
}
