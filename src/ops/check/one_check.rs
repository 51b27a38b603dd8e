//! Finds the best evidence for one check on one tree.

use super::Judge;
use super::near_miss::near_misses;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::{Check, Rung};
use crate::model::receipt::{Definition, Kind, Signed};
use crate::model::text;
use crate::model::verdict::{
    CheckResult, Code, Judgement, Reason, ReplayResult, Rules, Standing, Verdict, judge_runs,
};
use crate::storage::ledger::Ledger;
use crate::trust::Trust;
use crate::worktree::Target;

/// How far back the ledger is searched for this clone's last run of a check.
const LAST_RUN_HORIZON: usize = 200;

pub struct Inquiry<'a> {
    pub judge: &'a Judge<'a>,
    pub target: &'a Target,
    pub trust: &'a Trust,
    pub check: &'a Check,
}

/// A result, and whether trusted runs passed or failed to give it.
struct Evidence {
    result: CheckResult,
    established: bool,
}

impl Inquiry<'_> {
    /// Nothing if a human signer has agreed to the tree's dropping this check.
    pub fn decide(&self) -> Result<Option<CheckResult>> {
        let rules = self.rules()?;
        let Some(mut result) = self.best_evidence(&rules)? else {
            return Ok(None);
        };
        if self.check.rung == Rung::Deployed {
            self.hold_to_revision(&mut result)?;
        }
        // Edits inside a submodule leave the tree as it was, so no receipt can speak for them.
        let dirty = self
            .target
            .fingerprint
            .iter()
            .flat_map(|files| &files.dirty_submodules);
        let dirty: Vec<String> = dirty.map(|path| text::path_name(path)).collect();
        if dirty.is_empty() || result.verdict != Verdict::Proven {
            return Ok(Some(result));
        }
        let gap = Code::DirtySubmodule.because(format!(
            "edits that no fingerprint covers, in: {}",
            text::list(&dirty)
        ));
        Ok(Self::with_gap(
            Evidence {
                result,
                established: true,
            },
            gap,
            &rules,
        ))
    }

    fn best_evidence(&self, rules: &Rules) -> Result<Option<CheckResult>> {
        let exact = self.runs(self.target.tree, &self.check.definition, rules)?;
        if exact.as_ref().is_some_and(|evidence| evidence.established) {
            return Ok(exact.map(|evidence| evidence.result));
        }
        let proposed = self.judge.authority.proposed_by(self.target);
        let redefined = proposed
            .as_ref()
            .and_then(|policy| policy.check(&self.check.name))
            .map(|check| &check.definition);
        if proposed.is_some() && redefined.is_none() && self.waived(Code::CheckChanged)? {
            return Ok(None);
        }
        if let Some(result) = self
            .under_other_definition(redefined, rules)?
            .map_or_else(|| self.near_miss(rules), |result| Ok(Some(result)))?
        {
            return Ok(Some(result));
        }
        Ok(Some(match exact {
            Some(evidence) => evidence.result,
            None => self.result(self.why_nothing()?.into()),
        }))
    }

    fn result(&self, mut judgement: Judgement) -> CheckResult {
        let added = self
            .check
            .limitations
            .iter()
            .filter(|limitation| !judgement.limitations.contains(limitation));
        judgement
            .limitations
            .extend(added.cloned().collect::<Vec<_>>());
        let commit = self.target.commit;
        CheckResult::new(
            Some(self.check.name.clone()),
            commit,
            self.target.tree.into(),
            judgement,
        )
    }

    fn waivers(&self) -> Result<Vec<(Code, String)>> {
        Ok(self.trust.waivers(
            &self.judge.store.filed_under(self.target.tree)?,
            self.target.tree,
            &self.check.name,
        ))
    }

    fn waived(&self, code: Code) -> Result<bool> {
        Ok(self.waivers()?.iter().any(|(waived, _)| *waived == code))
    }

    fn rules(&self) -> Result<Rules> {
        let mut rules = self.check.rules.clone();
        rules.excused.extend(self.waivers()?);
        Ok(rules)
    }

    /// The verdict on the runs of `definition` that cover `tree`, if there are any.
    fn runs(
        &self,
        tree: ObjectId,
        definition: &Definition,
        rules: &Rules,
    ) -> Result<Option<Evidence>> {
        let (filed, hex) = (self.judge.store.filed_under(tree)?, tree);
        let covers = |signed: &&Signed| {
            signed.receipt.covered_tree() == hex && signed.receipt.executed() == Some(definition)
        };
        let runs: Vec<&Signed> = filed.iter().filter(covers).collect();
        let Some(finding) = judge_runs(&runs, rules, self.judge.now, &|signed| {
            self.trust.standing(signed)
        }) else {
            return Ok(None);
        };
        let mut result = self.result(finding.judgement);
        result.receipts = runs.iter().map(|signed| signed.id()).collect();
        let replay = |(signed, outcome): &(&Signed, _)| ReplayResult {
            trusted: self.trust.standing(signed).trusted(),
            ..ReplayResult::new(
                signed.receipt.environment.host.clone(),
                *outcome,
                Some(signed.id()),
            )
        };
        result.replays = finding.replays.iter().map(replay).collect();
        result.trusted_only_here = self.trust.standing(finding.decisive) == Standing::Own;
        if result.trusted_only_here {
            result.notes.push(
                "trusted only here: the policy does not list your key (git receipt key trust NAME)"
                    .to_owned(),
            );
        }
        if !finding.earlier_failures.is_empty()
            && !result
                .reasons
                .iter()
                .any(|reason| reason.code == Code::Flaky)
        {
            let failures: Vec<String> = finding
                .earlier_failures
                .iter()
                .map(|signed| format!("{} ({})", signed.id().short(), signed.receipt.ending()))
                .collect();
            result.notes.push(format!(
                "earlier runs on these files failed: {}",
                text::list(&failures)
            ));
        }
        result.decisive = Some(finding.decisive.clone());
        Ok(Some(Evidence {
            result,
            established: finding.established,
        }))
    }

    /// `evidence` with one more gap, if it was a pass.
    fn with_gap(evidence: Evidence, gap: Reason, rules: &Rules) -> Option<CheckResult> {
        let mut result = evidence.result;
        let mut judgement = Judgement {
            reasons: result.reasons,
            limitations: result.limitations,
        };
        if !evidence.established || !(judgement.supported() || rules.excuse_for(gap.code).is_some())
        {
            return None;
        }
        rules.add(&mut judgement, gap);
        (result.verdict, result.reasons, result.limitations) = (
            judgement.verdict(),
            judgement.reasons,
            judgement.limitations,
        );
        Some(result)
    }

    /// Runs that bear this check's name and another definition. Only the tree's own can be waived: that is what was reviewed.
    fn under_other_definition(
        &self,
        redefined: Option<&Definition>,
        rules: &Rules,
    ) -> Result<Option<CheckResult>> {
        let filed = self.judge.store.filed_under(self.target.tree)?;
        let named = filed
            .iter()
            .filter(|signed| signed.receipt.check.as_ref() == Some(&self.check.name));
        let mut definitions: Vec<&Definition> = redefined
            .into_iter()
            .chain(named.filter_map(|signed| signed.receipt.executed()))
            .collect();
        definitions.dedup();
        for definition in definitions
            .into_iter()
            .filter(|definition| **definition != self.check.definition)
            .take(8)
        {
            let mut rules = rules.clone();
            rules
                .excused
                .retain(|(code, _)| *code != Code::CheckChanged || Some(definition) == redefined);
            let gap = redefinition(definition, self.check);
            if let Some(result) = self
                .runs(self.target.tree, definition, &rules)?
                .and_then(|evidence| Self::with_gap(evidence, gap, &rules))
            {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    fn near_miss(&self, rules: &Rules) -> Result<Option<CheckResult>> {
        let mut results = Vec::new();
        for (tree, gap) in near_misses(
            self.judge.repo,
            &self.judge.store,
            self.target,
            &self.check.definition,
        )? {
            results.extend(
                self.runs(tree, &self.check.definition, rules)?
                    .and_then(|evidence| Self::with_gap(evidence, gap, rules)),
            );
        }
        // Where a near miss is tolerated, a failure on one counts as a pass on one would.
        Ok(results
            .into_iter()
            .min_by_key(|result| {
                (
                    !result.reasons.iter().any(|reason| reason.code.refutes()),
                    result.reasons.len(),
                )
            })
            // Those replayed another tree.
            .map(|result| CheckResult {
                replays: Vec::new(),
                ..result
            }))
    }

    fn why_nothing(&self) -> Result<Reason> {
        let (filed, tree) = (
            self.judge.store.filed_under(self.target.tree)?,
            self.target.tree,
        );
        let is_this_check = |signed: &Signed| {
            signed.receipt.check.as_ref() == Some(&self.check.name)
                && signed.receipt.kind != Kind::Acceptance
        };
        for signed in filed
            .iter()
            .filter(|signed| signed.receipt.covered_tree() == tree && is_this_check(signed))
        {
            match (self.trust.standing(signed), signed.unknown_format()) {
                (Standing::Refused(reason), _) => return Ok(reason),
                (_, Some(what)) => {
                    return Ok(Code::UnknownFormat.because(format!(
                        "a receipt has {what}, which needs a newer git-receipt"
                    )));
                }
                (_, None) => {}
            }
        }
        let repo = self.judge.repo;
        let changed = Ledger::of(repo)
            .latest_receipts(LAST_RUN_HORIZON)
            .find(|signed| signed.receipt.kind == Kind::Run && is_this_check(signed))
            .and_then(|last| {
                let changes = repo
                    .diff(last.receipt.covered_tree().get()?, self.target.tree)
                    .ok()?;
                let names: Vec<String> = changes
                    .iter()
                    .map(|change| text::path_name(&change.path))
                    .collect();
                Some(match names.as_slice() {
                    [] => format!(
                        "; the last run here ({}) was under another definition, and did not pass",
                        last.id().short()
                    ),
                    names => {
                        format!(
                            "; changed since the last run here ({}): {}",
                            last.id().short(),
                            text::list(names)
                        )
                    }
                })
            });
        Ok(Code::NoReceipt.because(format!(
            "no run covers these files{}",
            changed.unwrap_or_default()
        )))
    }
}

pub fn redefinition(ran_as: &Definition, check: &Check) -> Reason {
    Code::CheckChanged.because(format!(
        "it ran as {}, and the policy says {}",
        ran_as.describe(),
        check.definition.describe()
    ))
}
