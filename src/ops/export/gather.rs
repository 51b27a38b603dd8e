//! Gathers what an export is about: trees, the verdicts on them, and their receipts.

use crate::model::error::{Error, Result};
use crate::model::receipt::TestOutcome;
use crate::model::receipt::{Signed, Timestamp};
use crate::model::verdict::{CheckResult, Judgement, Overall, Standing, Summary};
use crate::ops::check::{Judge, judge_as_its_check};
use crate::ops::lookup::{Named, find_named, list_receipts};
use crate::ops::sync;
use crate::storage::evidence::{Bundle, Evidence, Outcomes};
use crate::storage::receipts::Store;
use crate::sys::git::{ObjectId, Repo};
use crate::trust::{Authority, Ruling};
use crate::worktree::Target;

pub enum Scope {
    Receipt(Box<Signed>),
    /// Newest first.
    Commits(Vec<ObjectId>),
}

impl Scope {
    /// `name` is a receipt, a revision or a range.
    pub fn named(repo: &Repo, store: &Store, name: &str) -> Result<Self> {
        if name.contains("..") {
            let commits = repo.resolve_range(name)?;
            if commits.is_empty() {
                return Err(Error::usage(
                    format!("the range `{name}` holds no commit"),
                    "write it as OLDER..NEWER",
                ));
            }
            return Ok(Self::Commits(commits));
        }
        Ok(match find_named(repo, store, name)? {
            Named::Receipt(signed) => Self::Receipt(signed),
            Named::Commit(commit) => Self::Commits(vec![commit]),
        })
    }
}

/// A receipt, and what it is worth by itself.
pub struct JudgedReceipt {
    pub signed: Signed,
    pub judgement: Judgement,
    pub standing: Option<Standing>,
}

impl JudgedReceipt {
    fn judged(signed: Signed, ruling: &Ruling) -> Self {
        let standing = ruling.as_ref().ok().map(|trust| trust.standing(&signed));
        Self {
            judgement: judge_as_its_check(&signed, ruling, Timestamp::now()),
            standing,
            signed,
        }
    }

    pub fn trusted(&self) -> bool {
        self.standing.as_ref().is_some_and(Standing::trusted)
    }

    /// From this clone, or else from a remote that it was shared with.
    pub fn evidence(&self, repo: &Repo) -> Option<Bundle> {
        Evidence::of(repo)
            .bundle(&self.signed.receipt)
            .or_else(|| sync::fetch_evidence(repo, &self.signed.receipt))
    }

    /// Every test's outcome, or else the failures that the receipt itself names. Nothing on a stranger's word.
    pub fn outcomes(&self, repo: &Repo) -> Outcomes {
        let Some(tests) = self
            .signed
            .receipt
            .tests
            .as_ref()
            .filter(|_| self.trusted())
        else {
            return Vec::new();
        };
        let named = tests
            .outcomes_digest
            .and_then(|_| self.evidence(repo)?.outcomes());
        named.unwrap_or_else(|| {
            tests
                .failing
                .iter()
                .map(|name| (name.clone(), TestOutcome::Failed))
                .collect()
        })
    }

    /// The receipt as if it were a check of its own.
    pub fn as_check(&self, commit: Option<ObjectId>) -> CheckResult {
        let receipt = &self.signed.receipt;
        let (name, commit) = (
            Some(receipt.label().to_owned()),
            commit.map(|commit| commit.to_string()),
        );
        let mut check = CheckResult::new(
            name,
            commit,
            receipt.covered_tree().to_owned(),
            self.judgement.clone(),
        );
        (check.receipts, check.decisive) = (vec![self.signed.id()], Some(self.signed.clone()));
        check
    }
}

/// One tree.
pub struct Subject {
    /// None for uncommitted files.
    pub commit: Option<ObjectId>,
    /// The first line of the commit's message.
    pub title: String,
    pub tree: String,
    pub summary: Summary,
    /// The receipts that cover the tree, newest first, then the near misses that a verdict rests on.
    pub receipts: Vec<JudgedReceipt>,
}

impl Subject {
    /// The receipt that the verdict on `check` rests on.
    pub fn decisive(&self, check: &CheckResult) -> Option<&JudgedReceipt> {
        let id = check.decisive.as_ref()?.id();
        self.receipts.iter().find(|judged| judged.signed.id() == id)
    }

    /// `commit 9f3a51c`, or `tree 9f3a51c` for uncommitted files.
    pub fn name(&self) -> String {
        match self.commit {
            Some(commit) => format!("commit {}", crate::model::text::short(&commit.to_string())),
            None => format!("tree {}", crate::model::text::short(&self.tree)),
        }
    }

    fn of_commit(repo: &Repo, store: &Store, judge: &Judge, commit: ObjectId) -> Result<Self> {
        let target = Target::of_commit(repo, commit)?;
        let (summary, ruling) = (
            judge.judge(std::slice::from_ref(&target), &[])?,
            judge.authority.over(&target)?,
        );
        let mut receipts: Vec<Signed> = Vec::new();
        list_receipts(repo, store, Some(&[commit]), false, &mut |signed| {
            receipts.push(signed);
            Ok(true)
        })?;
        for decisive in summary
            .checks
            .iter()
            .filter_map(|check| check.decisive.as_ref())
        {
            if receipts.iter().all(|signed| signed.id() != decisive.id()) {
                receipts.push(decisive.clone());
            }
        }
        let receipts = receipts
            .into_iter()
            .map(|signed| JudgedReceipt::judged(signed, &ruling))
            .collect();
        Ok(Self {
            commit: Some(commit),
            title: repo.title(commit),
            tree: target.tree.to_string(),
            summary,
            receipts,
        })
    }

    fn of_receipt(repo: &Repo, authority: &Authority, signed: Signed) -> Result<Self> {
        let tree = signed.receipt.covered_tree().to_owned();
        let revision = signed
            .receipt
            .revision
            .as_deref()
            .and_then(|hex| repo.format().parse(hex));
        let commit = revision.filter(|id| {
            repo.commit(*id)
                .is_ok_and(|commit| Some(commit.tree) == repo.format().parse(&tree))
        });
        let judged = JudgedReceipt::judged(signed, &authority.current()?);
        Ok(Self {
            commit,
            title: commit.map_or_else(
                || "uncommitted files".to_owned(),
                |commit| repo.title(commit),
            ),
            tree,
            summary: Summary::of(authority.name.clone(), vec![judged.as_check(commit)], &[]),
            receipts: vec![judged],
        })
    }
}

pub struct ExportSet {
    pub overall: Overall,
    pub policy: String,
    /// Newest first.
    pub subjects: Vec<Subject>,
    /// One receipt was asked for, so the verdict is on it alone.
    pub of_one_receipt: bool,
}

impl ExportSet {
    pub fn gather(repo: &Repo, store: &Store, authority: &Authority, scope: Scope) -> Result<Self> {
        let of_one_receipt = matches!(scope, Scope::Receipt(_));
        let subjects = match scope {
            Scope::Receipt(signed) => vec![Subject::of_receipt(repo, authority, *signed)?],
            Scope::Commits(commits) => {
                let judge = Judge::new(repo, store, authority);
                commits
                    .into_iter()
                    .map(|commit| Subject::of_commit(repo, store, &judge, commit))
                    .collect::<Result<_>>()?
            }
        };
        let summaries = || subjects.iter().map(|subject| &subject.summary);
        let checks = summaries()
            .flat_map(|summary| summary.checks.clone())
            .collect();
        let mut general: Vec<_> = summaries()
            .flat_map(|summary| summary.general_reasons().to_vec())
            .collect();
        general.dedup();
        let Summary {
            overall, policy, ..
        } = Summary::of(authority.name.clone(), checks, &general);
        Ok(Self {
            overall,
            policy,
            subjects,
            of_one_receipt,
        })
    }

    /// Each receipt once, although commits may share a tree.
    pub fn receipts(&self) -> impl Iterator<Item = &JudgedReceipt> {
        let mut seen = std::collections::HashSet::new();
        self.subjects
            .iter()
            .flat_map(|subject| &subject.receipts)
            .filter(move |judged| seen.insert(judged.signed.id()))
    }

    /// The names of the checks, in the policy's order.
    pub fn check_names(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        let names = self
            .subjects
            .iter()
            .flat_map(|subject| &subject.summary.checks)
            .map(CheckResult::label);
        names.filter(|name| seen.insert(*name)).collect()
    }

    /// An acceptance or a lesson is well signed, and that must not read as tests that passed.
    pub(super) fn ensure_about_runs(&self) -> Result<()> {
        match self
            .receipts()
            .find(|judged| self.of_one_receipt && judged.signed.receipt.executed().is_none())
        {
            Some(judged) => Err(Error::usage(
                format!(
                    "receipt {} records no command, so it has no test result",
                    judged.signed.id().short()
                ),
                "name a run or a revision, or leave out --format",
            )),
            None => Ok(()),
        }
    }
}
