//! Tries whether a remote takes refs under `refs/receipts/`, without giving it any receipt.

use super::remote::Remote;
use crate::model::error::{Error, OrLog, Result};
use crate::model::failure_kind::FailureKind;
use crate::sys::git::Place;

const TRIAL_REF: &str = "refs/receipts/trial";

impl Remote<'_> {
    /// Pushes an empty commit, made as those of receipts are, and deletes it again.
    pub fn try_push(&self) -> Result<()> {
        let repo = self.repo;
        let failed = |cause: Error| self.failed("push a trial ref to", &cause);
        // A remote that allows no deletion still has the one from last time, and may allow no force either.
        let earlier = repo
            .remote_refs(&self.address, &[TRIAL_REF])
            .map_err(failed)?;
        let parent = earlier.first().map(|(_, commit)| *commit);
        if parent.is_some() {
            repo.fetch(&self.address, &[TRIAL_REF.to_owned()])
                .map_err(failed)?;
        }
        let commit = repo.write_commit(
            repo.format().empty_tree(),
            parent,
            "Try whether receipts can be pushed",
            Place::Snapshots,
        )?;
        repo.push(&self.address, &[format!("{commit}:{TRIAL_REF}")])
            .map_err(failed)?;

        let listed = repo.remote_refs(&self.address, &[TRIAL_REF]);
        repo.push(&self.address, &[format!(":{TRIAL_REF}")])
            .or_log("delete the trial ref");
        if listed.map_err(failed)?.is_empty() {
            let cause = Error::usage("it took the ref, and does not give it out", "");
            return Err(failed(cause.of_kind(FailureKind::RefRejected)));
        }
        Ok(())
    }
}
