//! Runs a check and judges the run: its own verdict, and where `check` would say less.

use crate::model::error::Result;
use crate::model::policy::Check;
use crate::model::receipt::{Job, Signed, Timestamp};
use crate::model::text;
use crate::model::verdict::{CheckResult, Situation, Verdict, cure, judge_run};
use crate::ops::check::{Judge, judge_receipt};
use crate::ops::record::{Recorded, Recorder};
use crate::storage::receipts::Store;
use crate::sys::git::{ObjectId, Repo};
use crate::sys::process::Sink;
use crate::trust::signing::Key;
use crate::trust::{Authority, config};
use crate::worktree::Target;
use std::cell::OnceCell;

pub struct Order {
    /// With no name for an ad hoc command.
    pub check: Check,
    pub job: Job,
    /// For a run in a fresh checkout: what to check out in place of the working tree.
    pub revision: Option<ObjectId>,
    /// Run nothing if it is PROVEN already.
    pub reuse: bool,
}

pub struct Runner<'r> {
    repo: &'r Repo,
    sink: &'r dyn Sink,
    /// Opened once, and only if something is run.
    key: OnceCell<Key>,
}

impl<'r> Runner<'r> {
    pub fn new(repo: &'r Repo, sink: &'r dyn Sink) -> Self {
        Self {
            repo,
            sink,
            key: OnceCell::new(),
        }
    }

    pub fn recorder(&self) -> Result<Recorder<'_>> {
        let key = match self.key.get() {
            Some(key) => key,
            None => config::key_file(Some(self.repo))?
                .open()
                .map(|key| self.key.get_or_init(|| key))?,
        };
        Ok(Recorder {
            repo: self.repo,
            key,
            sink: self.sink,
        })
    }

    /// The result, and the files that it is about.
    pub fn run(&self, order: &Order) -> Result<(CheckResult, Target)> {
        let target = || {
            order.revision.map_or_else(
                || Target::working(self.repo),
                |commit| Target::of_commit(self.repo, commit),
            )
        };
        if order.reuse {
            let target = target()?;
            if let Some(result) = self.proven_already(order, &target)? {
                return Ok((result, target));
            }
        }
        let recorder = self.recorder()?;
        let recorded = if order.check.rules.clean {
            recorder.run_clean(&order.job, target()?)?
        } else {
            recorder.run(&order.job)?
        };
        let mut result = self.judge(order, &recorded);
        // These only add to a verdict that stands without them.
        result.notes.extend(
            self.compare_with_store(&recorded, result.verdict)
                .unwrap_or_else(|cause| vec![format!("`check` cannot judge this: {cause}")]),
        );
        let Recorded {
            signed,
            target,
            left,
        } = recorded;
        let untracked = left
            .iter()
            .chain([&target])
            .find_map(|target| target.fingerprint.as_ref())
            .map_or(&[][..], |files| &files.untracked);
        for clutter in
            crate::ecosystem::clutter::clutter(untracked.iter().map(|(path, _)| path.as_ref()))
        {
            let (pattern, files) = (clutter.pattern, text::count(clutter.files, "file"));
            result.notes.push(format!(
                "{pattern} ({files}) is not ignored, so it is part of every fingerprint: echo '{pattern}' >> .gitignore"
            ));
        }
        Ok((
            result,
            left.filter(|_| signed.receipt.expects_change())
                .unwrap_or(target),
        ))
    }

    fn proven_already(&self, order: &Order, target: &Target) -> Result<Option<CheckResult>> {
        let (store, authority) = (
            Store::open(self.repo)?,
            Authority::resolve(self.repo, None)?,
        );
        let Ok(trust) = authority.over(target)? else {
            return Ok(None);
        };
        let result =
            Judge::new(self.repo, &store, &authority).judge_check(target, &trust, &order.check)?;
        Ok(result
            .filter(|result| result.verdict == Verdict::Proven)
            .map(|mut result| {
                result.name = order.job.check.clone();
                result
                    .notes
                    .push("PROVEN already, so it was not run again".to_owned());
                result
            }))
    }

    fn judge(&self, order: &Order, Recorded { signed, target, .. }: &Recorded) -> CheckResult {
        let (receipt, judgement) = (
            &signed.receipt,
            judge_run(signed, &order.check.rules, Timestamp::now()),
        );
        let commit = target
            .commit
            .filter(|_| target.tree == receipt.covered_tree())
            .map(|commit| commit.to_string());
        let mut result = CheckResult::new(
            receipt.check.clone(),
            commit,
            receipt.covered_tree().to_owned(),
            judgement,
        );
        let revision = order
            .revision
            .map(|commit| text::short(&commit.to_string()).to_owned());
        result.cure = cure(
            &result.reasons,
            &Situation {
                revision,
                ..Situation::repeating(receipt)
            },
        );
        (result.receipts, result.decisive) = (vec![signed.id()], Some(signed.clone()));
        result
    }

    fn compare_with_store(&self, recorded: &Recorded, verdict: Verdict) -> Result<Vec<String>> {
        let (store, authority) = (
            Store::open(self.repo)?,
            Authority::resolve(self.repo, None)?,
        );
        let (judge, receipt) = (
            Judge::new(self.repo, &store, &authority),
            &recorded.signed.receipt,
        );
        let target = recorded.left.as_ref().unwrap_or(&recorded.target);
        let lesser = |verdict: Verdict, code: &str, detail: &str| {
            format!("`check` says {}, {code}: {detail}", verdict.name())
        };
        let trust = match authority.over(target)? {
            Ok(trust) => trust,
            Err(reason) => {
                return Ok(vec![lesser(
                    reason.code.verdict(),
                    reason.code.name(),
                    &reason.detail,
                )]);
            }
        };
        let mut notes = Vec::from_iter(self.test_count_change(
            &store,
            &trust,
            &recorded.target,
            &recorded.signed,
        ));
        let named = receipt
            .check
            .as_deref()
            .and_then(|name| trust.policy.check(name));
        let check = named
            .or_else(|| trust.policy.check_defined_as(receipt.definition.as_ref()?))
            .filter(|_| verdict == Verdict::Proven);
        if let Some(stored) = check
            .map(|check| judge.judge_check(target, &trust, check))
            .transpose()?
            .flatten()
        {
            notes.extend(
                stored
                    .reasons
                    .iter()
                    .map(|reason| lesser(stored.verdict, reason.code.name(), &reason.detail)),
            );
            notes.extend(
                stored
                    .cure
                    .map(|cure| format!("for `check`: {cure}"))
                    .into_iter()
                    .chain(stored.notes),
            );
        }
        Ok(notes)
    }

    /// How the number of tests differs from the last pass on the commit before `target`.
    fn test_count_change(
        &self,
        store: &Store,
        trust: &std::rc::Rc<crate::trust::Trust>,
        target: &Target,
        signed: &Signed,
    ) -> Option<String> {
        let (tests, parent) = (
            signed
                .receipt
                .tests
                .as_ref()
                .filter(|tests| tests.failed + tests.build_errors == 0)?,
            target.parent(self.repo)?,
        );
        let tree = self.repo.tree_of(Some(parent)).ok()?;
        let filed = store.filed_under(tree).ok()?;
        let comparable = |earlier: &&Signed| {
            tree == earlier.receipt.covered_tree()
                && earlier.receipt.executed() == signed.receipt.executed()
                && judge_receipt(earlier, &Ok(trust.clone()), Timestamp::now()).supported()
        };
        let before = filed.iter().find(comparable)?.receipt.tests.as_ref()?;
        let change = |now: u64, then: u64, noun: &str| {
            let (direction, by) = (
                if now > then { "more" } else { "fewer" },
                now.abs_diff(then),
            );
            (by > 0).then(|| text::count(by, &format!("{direction} {noun}")))
        };
        let changes = [
            change(tests.total(), before.total(), "test"),
            change(tests.skipped, before.skipped, "skip"),
        ];
        let changes: Vec<String> = changes.into_iter().flatten().collect();
        (!changes.is_empty()).then(|| {
            format!(
                "{} than on commit {}",
                changes.join(" and "),
                text::short(&parent.to_string())
            )
        })
    }
}
