//! Gathers what an export is about: trees, the verdicts on them, and their receipts.

use crate::model::error::{Error, Result};
use crate::model::ids::{ObjectId, StatedId};
use crate::model::receipt::Signed;
use crate::model::verdict::{CheckResult, Overall, Summary};
use crate::ops::check::{Judge, JudgedReceipt};
use crate::ops::context::Context;
use crate::ops::find_receipts::{Named, covering_commits, find_named};
use crate::ops::status::base_of;
use crate::ops::verify::against::JudgedChange;
use crate::worktree::Target;
use std::collections::HashSet;
use std::slice;

/// One tree, with the verdicts on it and its receipts.
pub struct JudgedTree {
    /// None for uncommitted files.
    pub commit: Option<ObjectId>,
    /// The first line of the commit's message.
    pub title: String,
    pub id: StatedId,
    pub summary: Summary,
    /// The receipts that cover the tree, newest first, then the near misses that a verdict rests
    /// on.
    pub receipts: Vec<JudgedReceipt>,
    /// What `verify --against` found for it.
    pub change: Option<JudgedChange>,
}

impl JudgedTree {
    pub fn check_named(&self, name: &str) -> Option<&CheckResult> {
        self.summary
            .checks
            .iter()
            .find(|check| check.label() == name)
    }

    /// The receipt that the verdict on `check` rests on.
    pub fn decisive(&self, check: &CheckResult) -> Option<&JudgedReceipt> {
        let id = check.decisive.as_ref()?.id();
        self.receipts.iter().find(|judged| judged.signed.id() == id)
    }

    /// `commit 9f3a51c`, or `tree 9f3a51c` for uncommitted files.
    pub fn name(&self) -> String {
        match self.commit {
            Some(commit) => format!("commit {}", commit.short()),
            None => format!("tree {}", self.id.short()),
        }
    }

    fn of_commit(context: &Context, judge: &Judge, commit: ObjectId) -> Result<Self> {
        let repo = &context.repo;
        let target = Target::of_commit(repo, commit)?;
        let mut summary = judge.judge(slice::from_ref(&target), &[])?;
        // Every format shows a check's limitations.
        for check in &mut summary.checks {
            if let Some(carried) = &check.carried {
                check.limitations.push(format!(
                    "carried from run {} on tree {}, which has the same inputs",
                    carried.receipt.short(),
                    carried.tree.short()
                ));
            }
        }
        let ruling = judge.authority.over(&target)?;
        let mut receipts = covering_commits(repo, &judge.store, &[commit])?;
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
            .map(|signed| judge.judge_receipt(signed, &ruling))
            .collect::<Result<_>>()?;
        let change = match &ruling {
            Ok(trust) => {
                JudgedChange::find(&judge.store, trust, target.tree, base_of(repo, &target))?
            }
            Err(_) => None,
        };
        Ok(Self {
            commit: Some(commit),
            change,
            title: repo.title(commit),
            id: target.tree.into(),
            summary,
            receipts,
        })
    }

    fn of_receipt(context: &Context, signed: Signed) -> Result<Self> {
        let repo = &context.repo;
        let authority = context.authority()?;
        let tree = signed.receipt.project_tree();
        let revision = signed.receipt.revision;
        let commit = revision.filter(|id| repo.commit(*id).is_ok_and(|commit| commit.tree == tree));
        let judged = Judge::new(context)?.judge_receipt(signed, &authority.current()?)?;
        Ok(Self {
            commit,
            title: commit.map_or_else(
                || "uncommitted files".to_owned(),
                |commit| repo.title(commit),
            ),
            id: tree,
            summary: Summary::of(authority.name.clone(), vec![judged.as_check(commit)], &[]),
            receipts: vec![judged],
            change: None,
        })
    }
}

pub struct ExportSet {
    pub overall: Overall,
    pub policy: String,
    /// Newest first.
    pub trees: Vec<JudgedTree>,
    /// One receipt was asked for, so the verdict is on it alone.
    pub of_one_receipt: bool,
}

impl ExportSet {
    /// `name` is a receipt, a revision or a range.
    pub fn named(context: &Context, name: &str) -> Result<Self> {
        if name.contains("..") {
            let commits = context.repo.resolve_range(name)?;
            if commits.is_empty() {
                return Err(Error::usage(
                    format!("the range `{name}` holds no commit"),
                    "write it as OLDER..NEWER",
                ));
            }
            return Self::of_commits(context, &commits);
        }
        match find_named(context, name)? {
            Named::Receipt(signed) => Self::of_receipt(context, *signed),
            Named::Commit(commit) => Self::of_commits(context, &[commit]),
        }
    }

    pub(super) fn of_receipt(context: &Context, signed: Signed) -> Result<Self> {
        let tree = JudgedTree::of_receipt(context, signed)?;
        Ok(Self {
            of_one_receipt: true,
            ..Self::of_trees(context, vec![tree])?
        })
    }

    fn of_commits(context: &Context, commits: &[ObjectId]) -> Result<Self> {
        let judge = Judge::new(context)?;
        let trees = commits
            .iter()
            .map(|commit| JudgedTree::of_commit(context, &judge, *commit));
        Self::of_trees(context, trees.collect::<Result<_>>()?)
    }

    fn of_trees(context: &Context, trees: Vec<JudgedTree>) -> Result<Self> {
        let mut checks = Vec::new();
        let mut general = Vec::new();
        for tree in &trees {
            checks.extend_from_slice(&tree.summary.checks);
            general.extend_from_slice(tree.summary.general_reasons());
        }
        general.dedup();
        let Summary {
            overall, policy, ..
        } = Summary::of(context.authority()?.name.clone(), checks, &general);
        context.warn_of_store_gaps();
        Ok(Self {
            overall,
            policy,
            trees,
            of_one_receipt: false,
        })
    }

    /// Each receipt once, although commits may share a tree.
    pub fn receipts(&self) -> impl Iterator<Item = &JudgedReceipt> {
        let mut seen = HashSet::new();
        self.trees
            .iter()
            .flat_map(|tree| &tree.receipts)
            .filter(move |judged| seen.insert(judged.signed.id()))
    }

    /// The names of the checks, in the policy's order.
    pub fn check_names(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let names = self
            .trees
            .iter()
            .flat_map(|tree| &tree.summary.checks)
            .map(CheckResult::label);
        names.filter(|name| seen.insert(*name)).collect()
    }

    /// An acceptance or a lesson is well signed, and that must not read as tests that passed.
    pub(super) fn ensure_about_runs(&self) -> Result<()> {
        if self.of_one_receipt
            && let Some(judged) = self.receipts().next()
            && judged.signed.receipt.executed().is_none()
        {
            let id = judged.signed.id().short();
            return Err(Error::usage(
                format!("receipt {id} records no command, so it has no test result"),
                "name a run or a revision, or leave out --format",
            ));
        }
        Ok(())
    }
}
