//! A receipt covers a tree, but a deployment's probe looks for one commit. So runs on the same
//! files under another commit neither show a deployment nor answer a failure to find one.

use super::overall::Overall;
use super::reason::{Reason, Verdict};
use super::several_runs::{JudgedRun, SeveralRuns};
use super::summary::CheckResult;
use crate::model::ids::ObjectId;
use crate::model::receipt::Signed;
use crate::model::verdict::Code;

/// What the runs that were made on one commit say.
pub enum Deployment {
    /// A failure that no pass on that commit follows.
    Failed {
        run: Signed,
        reasons: Vec<Reason>,
    },
    Seen(Signed),
    NotSeen,
}

impl SeveralRuns<'_> {
    /// `commit` is none for uncommitted files, which cannot be deployed.
    pub fn deployment(&self, commit: Option<ObjectId>) -> Deployment {
        let is_on_commit = |signed: &Signed| was_made_on(signed, commit);
        let stands = |failure: &&JudgedRun| {
            is_on_commit(failure.signed) && !self.is_answered(failure, is_on_commit)
        };
        if let Some(failure) = self.failures().find(stands)
            && let Some(refutation) = failure.refutation()
        {
            return Deployment::Failed {
                run: failure.signed.clone(),
                reasons: refutation.reasons.clone(),
            };
        }
        let mut proofs = self.trusted(|run| {
            is_on_commit(run.signed) && run.judgement.verdict() == Verdict::Proven && run.passed()
        });
        match proofs.next() {
            Some(run) => Deployment::Seen(run.signed.clone()),
            None => Deployment::NotSeen,
        }
    }
}

impl Deployment {
    /// Narrows `result`, which is about the files of a commit, to that very commit.
    pub fn apply_to(self, result: &mut CheckResult) {
        let Some(decisive) = &result.decisive else {
            return;
        };
        let passed = result.verdict().is_supported();
        match self {
            Self::Failed { run, reasons } if passed => {
                result.overall = Overall::because(reasons);
                result.decisive = Some(run);
            }
            _ if was_made_on(decisive, result.commit) => {}
            Self::Seen(run) if passed => result.decisive = Some(run),
            _ => {
                let name = |commit: Option<ObjectId>, otherwise: &str| {
                    commit.map_or(otherwise.to_owned(), |commit| commit.short())
                };
                let sought = name(decisive.receipt.revision, "no commit");
                let this = name(result.commit, "these uncommitted files");
                let detail = format!(
                    "{} last looked for {sought}, not for {this}",
                    result.label()
                );
                result.overall = Code::OtherRevision.because(detail).into();
            }
        }
    }
}

fn was_made_on(signed: &Signed, commit: Option<ObjectId>) -> bool {
    commit.is_some() && signed.receipt.revision == commit
}
