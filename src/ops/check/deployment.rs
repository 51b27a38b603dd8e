//! A receipt covers a tree, but a deployment's probe looks for one commit: the same files under another id do not count.

use super::one_check::Inquiry;
use crate::model::error::Result;
use crate::model::policy::Check;
use crate::model::receipt::{Signed, Timestamp};
use crate::model::verdict::{CheckResult, Code, Reason, Verdict, judge_run};
use std::collections::{HashMap, HashSet};

impl Inquiry<'_> {
    pub(super) fn hold_to_revision(&self, result: &mut CheckResult) -> Result<()> {
        let (check, now) = (self.check, self.judge.now);
        let Some(decisive) = result.decisive.clone() else {
            return Ok(());
        };
        let is_about_target =
            |signed: &Signed| result.commit.is_some() && signed.receipt.revision == result.commit;
        let filed = self.judge.store.filed_under(self.target.tree)?;
        let runs: Vec<&Signed> = filed
            .iter()
            .filter(|signed| {
                result.receipts.contains(&signed.id()) && self.trust.standing(signed).trusted()
            })
            .collect();
        let passed = matches!(result.verdict, Verdict::Proven | Verdict::Partial);
        if passed
            && let Some((failure, reasons)) = standing_failure(&runs, check, now, is_about_target)
        {
            (result.verdict, result.reasons, result.decisive) =
                (Verdict::Unproven, reasons, Some(failure.clone()));
            return Ok(());
        }
        if is_about_target(&decisive) {
            return Ok(());
        }
        let saw_it = |signed: &&Signed| {
            is_about_target(signed)
                && judge_run(signed, &check.rules, now).verdict() == Verdict::Proven
        };
        match runs.into_iter().find(saw_it).filter(|_| passed) {
            Some(signed) => result.decisive = Some(signed.clone()),
            None => {
                let sought = decisive
                    .receipt
                    .revision
                    .map_or("no commit".to_owned(), |id| id.short());
                let this = result
                    .commit
                    .map_or("these uncommitted files".to_owned(), |id| id.short());
                let reason = Code::OtherRevision.because(format!(
                    "{} last looked for {sought}, not for {this}",
                    check.name
                ));
                (result.verdict, result.reasons) = (Verdict::Unproven, vec![reason]);
            }
        }
        Ok(())
    }
}

/// A failure on the commit that no pass on that commit follows. A pass on another commit does not answer it.
fn standing_failure<'a>(
    runs: &[&'a Signed],
    check: &Check,
    now: Timestamp,
    is_about_target: impl Fn(&Signed) -> bool,
) -> Option<(&'a Signed, Vec<Reason>)> {
    let on_target = runs.iter().copied().filter(|run| is_about_target(run));
    let judged: Vec<_> = on_target
        .map(|run| (run, judge_run(run, &check.rules, now)))
        .filter(|(_, judgement)| !judgement.is_about_other_files())
        .collect();
    let by_id: HashMap<_, _> = runs.iter().map(|run| (run.id(), *run)).collect();
    let mut pending: Vec<&Signed> = judged
        .iter()
        .filter(|(_, it)| it.supported())
        .map(|(run, _)| *run)
        .collect();
    let mut followed = HashSet::new();
    while let Some(run) = pending.pop() {
        let earlier = run.receipt.after.iter().filter(|id| followed.insert(**id));
        pending.extend(earlier.filter_map(|id| by_id.get(id).copied()));
    }
    let failure = judged
        .into_iter()
        .find(|(run, judgement)| judgement.refuted() && !followed.contains(&run.id()));
    failure.map(|(run, judgement)| (run, judgement.reasons))
}
