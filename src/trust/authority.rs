//! Which policy judges. It comes from outside the judged tree, so a branch cannot trust itself.

use super::config::{default_branch, default_remote, key_file, read_committed, read_working};
use super::signing::{self, Signature};
use crate::model::error::Result;
use crate::model::policy::{FILE_NAME, Parsed, Policy};
use crate::model::receipt::{Digest, Kind, Signed};
use crate::model::text;
use crate::model::verdict::{Code, Reason, Standing};
use crate::sys::git::{ObjectId, Repo};
use crate::worktree::Target;
use rayon::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// A policy, or why there is none to judge by.
pub type Ruling = std::result::Result<Rc<Trust>, Reason>;

pub struct Authority<'r> {
    repo: &'r Repo,
    /// None while each tree is judged by its own file.
    fixed: Option<Ruling>,
    own_key: Option<String>,
    /// For the output: the revision that the policy is from.
    pub name: String,
    /// The branch that is protected if the policy names none.
    pub default_branch: Option<String>,
    /// The revision to pass to `run --policy`.
    pub revision: Option<String>,
    signatures: Rc<Signatures>,
}

/// What was checked already, by `signature_id`.
type Signatures = RefCell<HashMap<(Digest, Digest), Signature>>;

fn signature_id(Signed { line, .. }: &Signed) -> (Digest, Digest) {
    (
        line.id,
        Digest::of([line.key.as_str(), &line.signature].join("\n")),
    )
}

pub struct Trust {
    pub policy: Policy,
    own_key: Option<String>,
    signatures: Rc<Signatures>,
}

impl<'r> Authority<'r> {
    /// `given` is `--policy`, under which the user's own key counts for nothing.
    pub fn resolve(repo: &'r Repo, given: Option<&str>) -> Result<Self> {
        let own_key = given
            .is_none()
            .then(|| key_file(Some(repo)).ok()?.public())
            .flatten();
        let remote = default_remote(repo);
        let default = remote
            .as_ref()
            .and_then(|remote| default_branch(repo, remote));
        let mut authority = Self::own_file(
            repo,
            own_key,
            default.as_ref().map(|(branch, _)| branch.clone()),
        );
        if let Some(revision) = given
            .map(str::to_owned)
            .or_else(|| repo.setting("receipt.policy"))
        {
            if !authority.adopt(&revision, repo.resolve_branch_first(&revision)?)? {
                authority.name = format!("{revision}, which has no {FILE_NAME}");
                authority.fixed = Some(authority.ruling(None));
            }
        } else if let Some(remote) = remote {
            match default {
                Some((branch, tip)) => drop(authority.adopt(&format!("{remote}/{branch}"), tip)?),
                None if repo
                    .refs_under(&format!("refs/remotes/{remote}/"))?
                    .is_empty() => {}
                None => {
                    authority.name = "unknown".to_owned();
                    authority.fixed = Some(Err(Code::PolicyUnknown
                        .because(format!("the default branch of {remote} is not known here"))));
                }
            }
        }
        // A server has no remote's branch to go by, and its hook goes by its own.
        if authority.fixed.is_none() && repo.is_bare() {
            return Self::of_server(repo);
        }
        Ok(authority)
    }

    /// On a server: the policy of its own default branch, before the push.
    pub fn of_server(repo: &'r Repo) -> Result<Self> {
        let head = repo.head();
        let mut authority = Self::own_file(repo, None, head.branch.clone());
        match repo.setting("receipt.policy") {
            Some(revision) => {
                drop(authority.adopt(&revision, repo.resolve_branch_first(&revision)?)?)
            }
            None => drop(
                head.commit
                    .map(|tip| authority.adopt(head.branch.as_deref().unwrap_or("HEAD"), tip))
                    .transpose()?,
            ),
        }
        Ok(authority)
    }

    fn own_file(repo: &'r Repo, own_key: Option<String>, default_branch: Option<String>) -> Self {
        Self {
            repo,
            fixed: None,
            own_key,
            name: format!("the tree's own {FILE_NAME}"),
            default_branch,
            revision: None,
            signatures: Rc::default(),
        }
    }

    /// Takes the policy of `commit`, and says whether it has one.
    fn adopt(&mut self, revision: &str, commit: ObjectId) -> Result<bool> {
        let parsed = read_committed(self.repo, self.repo.commit(commit)?.tree, revision).map_err(|mut cause| {
            cause.hint += if self.repo.is_bare() {
                "; until then, git config receipt.policy on the server can name an earlier commit"
            } else {
                "; until then, `git -c receipt.policy=HEAD …` judges by your own commit"
            };
            cause
        })?;
        if parsed.is_some() {
            self.fixed = Some(self.ruling(parsed));
            self.name = format!("{revision} ({})", text::short(&commit.to_string()));
            self.revision = Some(revision.to_owned());
        }
        Ok(self.fixed.is_some())
    }

    fn ruling(&self, parsed: Option<Parsed>) -> Ruling {
        let policy = parsed.map_or(Ok(Policy::default()), Parsed::understood)?;
        Ok(Rc::new(Trust {
            policy,
            own_key: self.own_key.clone(),
            signatures: Rc::clone(&self.signatures),
        }))
    }

    /// Checks on all cores the signatures that are about to be asked for one by one.
    pub fn check_ahead(&self, receipts: &[&Signed]) {
        // An SSH signature costs a process, and its key may not even be trusted.
        let cheap = receipts
            .par_iter()
            .filter(|it| !signing::is_ssh(&it.line.key));
        let checked: Vec<_> = cheap
            .map(|it| (signature_id(it), signing::verify(it)))
            .collect();
        self.signatures.borrow_mut().extend(checked);
    }

    pub fn over(&self, target: &Target) -> Result<Ruling> {
        match &self.fixed {
            Some(ruling) => Ok(ruling.clone()),
            None => Ok(self.ruling(self.file_of(target)?)),
        }
    }

    /// For receipts that are looked at one by one, with no tree in question.
    pub fn current(&self) -> Result<Ruling> {
        match &self.fixed {
            Some(ruling) => Ok(ruling.clone()),
            None if self.repo.is_bare() => Ok(self.ruling(read_committed(
                self.repo,
                self.repo.tree_of(self.repo.tip("HEAD"))?,
                "HEAD",
            )?)),
            None => Ok(self.ruling(read_working(self.repo)?)),
        }
    }

    fn file_of(&self, target: &Target) -> Result<Option<Parsed>> {
        match target.commit.filter(|_| target.fingerprint.is_none()) {
            Some(commit) => {
                read_committed(self.repo, target.tree, text::short(&commit.to_string()))
            }
            None => read_working(self.repo),
        }
    }

    /// What `target` itself would have the policy be.
    pub fn proposed_by(&self, target: &Target) -> Option<Policy> {
        self.file_of(target).ok()??.understood().ok()
    }
}

impl Trust {
    /// The gaps that human signers have waived for `check` on `tree`, with who did.
    pub fn waivers(&self, receipts: &[Signed], tree: ObjectId, check: &str) -> Vec<(Code, String)> {
        let mut waivers = Vec::new();
        for signed in receipts
            .iter()
            .filter(|signed| signed.receipt.kind == Kind::Acceptance)
        {
            if tree == signed.receipt.covered_tree()
                && signed.receipt.check.as_deref() == Some(check)
                && signed.unknown_format().is_none()
                && let Standing::Listed { name, human: true } = self.standing(signed)
            {
                let codes = signed
                    .receipt
                    .waives
                    .iter()
                    .filter_map(|code| Code::gap_named(code).ok());
                waivers.extend(codes.map(|code| (code, format!("waived by {name}"))));
            }
        }
        waivers
    }

    pub fn standing(&self, signed: &Signed) -> Standing {
        let line = &signed.line;
        let standing = self.policy.standing(
            &line.key,
            signed.receipt.finished_at,
            self.own_key.as_deref(),
        );
        if !standing.trusted() {
            return standing;
        }

        match *self
            .signatures
            .borrow_mut()
            .entry(signature_id(signed))
            .or_insert_with(|| signing::verify(signed))
        {
            Signature::Good => standing,
            Signature::Bad => Standing::Refused(Code::BadSignature.because(format!(
                "the signature on receipt {} is wrong",
                line.id.short()
            ))),
            Signature::Uncheckable => {
                let detail = format!(
                    "the signature on receipt {} cannot be checked here; SSH keys need ssh-keygen",
                    line.id.short()
                );
                Standing::Refused(Code::UnknownFormat.because(detail))
            }
        }
    }
}
