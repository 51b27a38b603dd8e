//! Which policy judges. It comes from outside the judged tree, so a branch cannot trust itself.

use super::config::{default_branch, default_remote, read_committed, read_working};
use super::standing::{Ruling, Signatures, Trust};
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::{Check, FILE_NAME, Parsed, Policy};
use crate::model::receipt::{Definition, Signed};
use crate::model::verdict::Code;
use crate::sys::git::Repo;
use crate::worktree::Target;
use std::slice;
use std::sync::Arc;

pub struct Authority {
    repo: Repo,
    /// None while each tree is judged by its own file.
    fixed: Option<Ruling>,
    own_key: Option<String>,
    /// For the output: the revision that the policy is from.
    pub name: String,
    /// The branch that is protected if the policy names none.
    pub default_branch: Option<String>,
    /// The revision to pass to `run --policy`.
    pub revision: Option<String>,
    /// It judges pushes that arrive here.
    pub is_of_server: bool,
    signatures: Arc<Signatures>,
}

impl Authority {
    /// The policy of the revision `given`, of git config `receipt.policy`, or of the remote's
    /// default branch. Without any of those, each tree is judged by its own file.
    pub fn resolve(repo: &Repo, given: Option<&str>, own_key: Option<String>) -> Result<Self> {
        let remote = default_remote(repo);
        let default = remote
            .as_ref()
            .and_then(|remote| default_branch(repo, remote));
        let branch = default.as_ref().map(|(branch, _)| branch.clone());
        let mut authority = Self::own_file(repo, own_key, branch);

        let chosen = given
            .map(str::to_owned)
            .or_else(|| repo.setting("receipt.policy"));
        match (chosen, remote, default) {
            (Some(revision), _, _) => {
                authority.adopt(&revision, repo.resolve_branch_first(&revision)?)?;
                if authority.fixed.is_none() {
                    authority.name = format!("{revision}, which has no {FILE_NAME}");
                    authority.fixed = Some(authority.ruling(None));
                }
            }
            (None, Some(remote), Some((branch, tip))) => {
                authority.adopt(&format!("{remote}/{branch}"), tip)?
            }
            (None, Some(remote), None) => {
                let fetched = repo.refs_under(&format!("refs/remotes/{remote}/"))?;
                if !fetched.is_empty() {
                    let detail = format!("the default branch of {remote} is not known here");
                    authority.name = "unknown".to_owned();
                    authority.fixed = Some(Err(Code::PolicyUnknown.because(detail)));
                }
            }
            (None, None, _) => {}
        }

        // A server has no remote's branch to go by, and its hook goes by its own.
        if authority.fixed.is_none() && repo.is_bare() {
            return Self::of_server(repo);
        }
        Ok(authority)
    }

    /// On a server: the policy of its own default branch, before the push.
    pub fn of_server(repo: &Repo) -> Result<Self> {
        let head = repo.head();
        let mut authority = Self::own_file(repo, None, head.branch.clone());
        authority.is_of_server = true;
        if let Some(revision) = repo.setting("receipt.policy") {
            authority.adopt(&revision, repo.resolve_branch_first(&revision)?)?;
            if head.commit.is_none() && repo.tip(&format!("refs/heads/{revision}")).is_some() {
                authority.default_branch = Some(revision);
            }
        } else if let Some(tip) = head.commit {
            authority.adopt(head.branch.as_deref().unwrap_or("HEAD"), tip)?;
        } else {
            require_default_branch(repo)?;
        }
        Ok(authority)
    }

    fn own_file(repo: &Repo, own_key: Option<String>, default_branch: Option<String>) -> Self {
        Self {
            repo: repo.clone(),
            fixed: None,
            own_key,
            name: format!("the tree's own {FILE_NAME}"),
            default_branch,
            revision: None,
            is_of_server: false,
            signatures: Arc::default(),
        }
    }

    /// Takes the policy of `commit`, if it has one.
    fn adopt(&mut self, revision: &str, commit: ObjectId) -> Result<()> {
        let way_out = if self.repo.is_bare() {
            "; until then, git config receipt.policy on the server can name an earlier commit"
        } else {
            "; until then, `git -c receipt.policy=HEAD …` judges by your own commit"
        };
        let tree = self.repo.commit(commit)?.tree;
        let parsed = read_committed(&self.repo, tree, revision).map_err(|mut cause| {
            cause.hint += way_out;
            cause
        })?;
        if parsed.is_some() {
            self.fixed = Some(self.ruling(parsed));
            self.name = format!("{revision} ({})", commit.short());
            self.revision = Some(revision.to_owned());
        }
        Ok(())
    }

    fn ruling(&self, parsed: Option<Parsed>) -> Ruling {
        let policy = parsed.map_or(Ok(Policy::default()), Parsed::understood)?;
        Ok(Arc::new(Trust {
            policy,
            own_key: self.own_key.clone(),
            signatures: Arc::clone(&self.signatures),
        }))
    }

    /// Checks on all cores the signatures that are about to be asked for one by one.
    pub fn check_ahead(&self, receipts: &[&Signed]) {
        self.signatures.check_on_all_cores(receipts);
    }

    /// The policy that judges `target`.
    pub fn over(&self, target: &Target) -> Result<Ruling> {
        match &self.fixed {
            Some(ruling) => Ok(ruling.clone()),
            None => Ok(self.ruling(self.file_of(target)?)),
        }
    }

    /// For receipts that are looked at one by one, with no tree in question.
    pub fn current(&self) -> Result<Ruling> {
        if let Some(ruling) = &self.fixed {
            return Ok(ruling.clone());
        }
        let repo = &self.repo;
        let parsed = if repo.is_bare() {
            read_committed(repo, repo.tree_of(repo.tip("HEAD"))?, "HEAD")?
        } else {
            read_working(repo)?
        };
        Ok(self.ruling(parsed))
    }

    fn file_of(&self, target: &Target) -> Result<Option<Parsed>> {
        match target.named_commit() {
            Some(commit) => read_committed(&self.repo, target.tree, &commit.short()),
            None => read_working(&self.repo),
        }
    }

    /// What `target` itself would have the policy be.
    pub fn proposed_by(&self, target: &Target) -> Option<Policy> {
        let parsed = self
            .file_of(target)
            .or_log("read the tree's own policy")??;
        parsed.understood().ok()
    }

    /// The checks with these names, or the required ones. A name may also be that of a check which
    /// `target` makes required, since a push to the default branch is judged by it.
    pub fn select_with_added(
        &self,
        target: &Target,
        trust: &Trust,
        names: &[String],
    ) -> Result<Vec<Check>> {
        if names.is_empty() {
            return Ok(trust.policy.select(names)?.into_iter().cloned().collect());
        }
        let proposed = self.proposed_by(target).unwrap_or_default();
        let added = proposed.required_since(&trust.policy);
        let named = |name: &String| match added.iter().find(|check| check.name == *name) {
            Some(&check) => Ok(check.clone()),
            None => Ok(trust.policy.select(slice::from_ref(name))?[0].clone()),
        };
        names.iter().map(named).collect()
    }

    /// How `target` itself defines the check of that name.
    pub fn definition_in(&self, target: &Target, check: &str) -> Option<Definition> {
        Some(self.proposed_by(target)?.check(check)?.definition.clone())
    }

    /// The check of that name in the policy file of `tree`, if the files of that tree are here.
    pub fn check_in_tree(&self, tree: ObjectId, name: &str) -> Option<Check> {
        let parsed = read_committed(&self.repo, tree, &tree.short())
            .or_log("read a tree's own policy")??;
        parsed.understood().ok()?.check(name).cloned()
    }

    pub fn judges_each_tree_by_its_own_file(&self) -> bool {
        self.fixed.is_none()
    }
}

/// Fails on a server that has branches, none of which its HEAD names. No other branch can stand in:
/// a push could delete it, or create the one that HEAD names, and so bring its own policy.
pub fn require_default_branch(repo: &Repo) -> Result<()> {
    if !repo.is_bare() || repo.head().commit.is_some() {
        return Ok(());
    }
    let branches = repo.refs_under("refs/heads/")?;
    let likely = match branches.as_slice() {
        [] => return Ok(()),
        [(only, _)] => only,
        _ => "refs/heads/BRANCH",
    };
    let missing = repo.head().branch.unwrap_or_default();
    Err(Error::new(
        ErrorCode::BadConfig,
        format!("the server has no default branch: its HEAD names {missing}, which does not exist"),
        format!(
            "on the server, run: {}",
            shell_words::join(["git", "symbolic-ref", "HEAD", likely])
        ),
    ))
}
