//! Fetches a remote's receipts and merges them with ours, and learns its default branch.

use super::remote::{Remote, Transfer};
use crate::model::error::Result;
use crate::model::failure_kind::FailureKind;
use crate::model::ids::ObjectId;
use crate::storage::receipts::{
    NotesRef, Store, Walk, Writer, drop_damaged_refs, excerpt_namespace, fetch_excerpt,
    fetch_refspec, note_whole_fetch, push_namespace, tracking_folder,
};
use crate::trust::config;
use std::collections::BTreeSet;

impl Remote<'_> {
    pub fn fetch(&self) -> Result<Transfer> {
        let _lock = self.lock()?;
        drop_damaged_refs(self.repo, &self.tracking)?;
        self.fetch_all()
    }

    fn fetch_all(&self) -> Result<Transfer> {
        // What an earlier fetch brought is merged first, in case the remote has lost it since.
        Writer::lock(self.repo)?.catch_up(&[])?;
        let ours = Store::at(self.repo, self.repo.tip(NotesRef::Store.local()));

        self.download(&self.tracking)
            .map_err(|cause| self.failed("fetch receipts from", &cause))?;
        note_whole_fetch(self.repo, &self.tracking);
        self.forget_pushes()?;
        let waiting = NotesRef::Store
            .waiting_on(self.repo, &self.tracking)?
            .into_values();
        let theirs = Store::at(
            self.repo,
            self.tracking_tip(NotesRef::Store)
                .into_iter()
                .chain(waiting),
        );
        let new = theirs.missing_from(&ours, Walk::Quick)?;
        Writer::lock(self.repo)?.catch_up(&[])?;
        Ok(self.transfer_of(new.len()))
    }

    /// Fetches only the notes on `trees`. With a server that will not send single objects, it fetches all.
    pub fn fetch_notes(&self, trees: &BTreeSet<ObjectId>) -> Result<Transfer> {
        let _lock = self.lock()?;
        if drop_damaged_refs(self.repo, &self.tracking)? {
            return self.fetch_all();
        }
        let name = NotesRef::Store.tracking(&excerpt_namespace(&self.tracking));
        let excerpt = match fetch_excerpt(self.repo, &self.address, trees, self.repo.tip(&name)) {
            Ok(excerpt) => excerpt,
            Err(cause) if cause.is(FailureKind::TimedOut) => {
                return Err(self.failed("fetch receipts from", &cause));
            }
            Err(cause) => {
                log::debug!("could not fetch single notes: {}", cause.message);
                return self.fetch_all();
            }
        };
        let Some(tip) = excerpt else {
            return Ok(self.transfer_of(0));
        };

        let ours = Store::open(self.repo)?;
        let new = Store::at(self.repo, [tip]).missing_from(&ours, Walk::Quick)?;
        self.repo.set_ref(&name, tip)?;
        Ok(self.transfer_of(new.len()))
    }

    /// Updates the refs under `refs/receipts-remote/<namespace>/`.
    pub(super) fn download(&self, namespace: &str) -> Result<()> {
        for notes_ref in NotesRef::ALL {
            self.repo.clear_stale_lock(&notes_ref.tracking(namespace));
        }
        self.repo.fetch(&self.address, &[fetch_refspec(namespace)])
    }

    /// A fetch has just shown more than the earlier pushes did, and their receipts are merged.
    fn forget_pushes(&self) -> Result<()> {
        for (name, _) in self
            .repo
            .refs_under(&tracking_folder(&push_namespace(&self.tracking)))?
        {
            self.repo.delete_ref(&name)?;
        }
        Ok(())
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
