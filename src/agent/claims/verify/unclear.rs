//! Takes back what was found, where it is unclear that it was found on the files that the message is
//! about. Such a claim is neither refuted nor PROVEN.

use super::findings::{CheckedClaim, Findings};
use crate::model::verdict::Code;
use std::path::Path;

/// The findings of the first worktree, with the claims on which the others disagree left open.
pub fn across_worktrees(mut in_each: Vec<(&Path, Findings)>) -> Findings {
    let (first_root, mut first) = in_each.remove(0);
    for (root, other) in in_each {
        for (position, claim) in first.claims.iter_mut().enumerate() {
            let there = other
                .claims
                .get(position)
                .filter(|there| there.text == claim.text);
            if there.is_none_or(|there| {
                there.verdict() != claim.verdict() || there.refuted() != claim.refuted()
            }) {
                let verdict_there = there.map_or("not refuted", |there| there.verdict().name());
                let cause = format!(
                    "it is unclear which checkout is meant: this is {} in {}, and {verdict_there} in {}",
                    claim.verdict().name(),
                    first_root.display(),
                    root.display()
                );
                claim
                    .runs
                    .extend(there.iter().flat_map(|there| there.runs.clone()));
                leave_open(claim, cause);
            }
        }
        first.fresh.extend(other.fresh);
    }
    first.summed_up_again()
}

pub fn about_removed_worktree(mut findings: Findings, root: &Path) -> Findings {
    for claim in &mut findings.claims {
        leave_open(
            claim,
            format!(
                "the work was done in {}, which has been removed",
                root.display()
            ),
        );
    }
    findings.summed_up_again()
}

/// A check may have passed when the agent last looked.
pub fn after_edits_of_others(mut findings: Findings) -> Findings {
    for claim in &mut findings.claims {
        if claim.refuted() && !claim.runs.is_empty() {
            let failure = &claim.reasons()[0].detail;
            let cause = format!(
                "another agent changed files after this one's last action, and now: {failure}"
            );
            leave_open(claim, cause);
        }
    }
    findings.summed_up_again()
}

fn leave_open(claim: &mut CheckedClaim, cause: String) {
    claim.judgement = Code::NotCheckable.because(cause).into();
    claim.seen = None;
    claim.cure = None;
}
