//! Fetches a remote's receipts and merges them with ours, and learns its default branch.

use super::remote::{Remote, Transfer};
use crate::model::error::Result;
use crate::storage::receipts::{NotesRef, Store, Walk, Writer, fetch_refspec};
use crate::trust::config;

impl Remote<'_> {
    pub fn fetch(&self) -> Result<Transfer> {
        let _lock = self.lock()?;
        // What an earlier fetch brought is merged first, in case the remote has lost it since.
        Writer::lock(self.repo)?.catch_up(&[])?;
        let ours = Store::at(self.repo, self.repo.tip(NotesRef::Store.local()));

        self.download()
            .map_err(|cause| self.failed("fetch receipts from", &cause))?;
        let theirs = Store::at(self.repo, self.tracking_tip(NotesRef::Store));
        let new = theirs.missing_from(&ours, Walk::Quick)?;
        Writer::lock(self.repo)?.catch_up(&[])?;
        Ok(self.transfer_of(new.len()))
    }

    /// Updates the tracking refs.
    pub(super) fn download(&self) -> Result<()> {
        for notes_ref in NotesRef::ALL {
            self.repo
                .clear_stale_lock(&notes_ref.tracking(&self.tracking));
        }
        self.repo
            .fetch(&self.address, &[fetch_refspec(&self.tracking)])
    }

    /// Asks which branch holds the policy, and fetches that branch if this clone has never seen it.
    pub fn learn_default_branch(&self) -> Result<()> {
        if !self.is_configured() {
            return Ok(());
        }
        self.track_default_branch()
            .map_err(|cause| self.failed("ask for the default branch of", &cause))
    }

    fn track_default_branch(&self) -> Result<()> {
        let Some(branch) = self.repo.ask_default_branch(&self.address)? else {
            self.warn_if_policy_stays_unknown()?;
            return Ok(());
        };

        let tracked = format!("refs/remotes/{}/{branch}", self.address);
        if self.repo.tip(&tracked).is_none() {
            let refspec = format!("refs/heads/{branch}:{tracked}");
            self.repo.fetch(&self.address, &[refspec])?;
        }

        let head = format!("refs/remotes/{}/HEAD", self.address);
        if self.repo.symbolic_target(&head).as_ref() != Some(&tracked) {
            self.repo.set_symbolic_ref(&head, &tracked)?;
        }
        Ok(())
    }

    fn warn_if_policy_stays_unknown(&self) -> Result<()> {
        let name = &self.address;
        let fetched = self.repo.refs_under(&format!("refs/remotes/{name}/"))?;
        if !fetched.is_empty() && config::default_branch(self.repo, name).is_none() {
            self.context.sink.warn(&format!(
                "{name} names no default branch, so its policy is not known: \
                 git remote set-head {name} BRANCH"
            ));
        }
        Ok(())
    }
}
