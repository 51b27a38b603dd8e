//! Finds the best evidence for one check on one tree: its own runs, runs under another definition,
//! or runs on almost these files.

use super::dirty_submodules;
use super::near_miss::near_misses;
use super::no_evidence::why_nothing_counts;
use super::redefinition::Redefinition;
use super::unknown_runs::doubt_beside_unknown_runs;
use crate::model::error::Result;
use crate::model::policy::{Check, Rung};
use crate::model::receipt::{Definition, Signed, Timestamp};
use crate::model::text;
use crate::model::verdict::{
    Carried, CheckResult, Code, Deployment, EvidenceKey, Judgement, Leads, Obstacle, Reason,
    ReplayResult, Rules, SeveralRuns, Standing, Verdict,
};
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::trust::{Authority, Trust};
use crate::worktree::{Target, evidence_key};

/// How many other definitions of one name are looked at.
const MAX_OTHER_DEFINITIONS: usize = 8;

pub struct CheckOnTree<'a> {
    pub repo: &'a Repo,
    pub store: &'a Store,
    pub authority: &'a Authority,
    pub now: Timestamp,
    pub target: &'a Target,
    pub trust: &'a Trust,
    pub check: &'a Check,
}

/// What the runs of one `EvidenceKey` come to.
struct Found {
    result: CheckResult,
    /// Whether trusted runs passed or failed to give it.
    established: bool,
    /// For a check of a deployment.
    deployment: Option<Deployment>,
}

impl CheckOnTree<'_> {
    /// Nothing if a human signer has agreed to the tree's dropping this check.
    pub fn decide(&self) -> Result<Option<CheckResult>> {
        let waivers = self.trust.waivers(
            self.store.covering(self.target.tree)?.iter(),
            &self.check.name,
        );
        let is_change_waived = waivers.iter().any(|(code, _)| *code == Code::CheckChanged);
        let rules = self.check.rules.excusing(waivers);

        let exact = self.runs(self.key(&self.check.definition)?, &rules)?;
        let agreed = if is_change_waived {
            self.as_agreed(exact.as_ref(), &rules)?
        } else {
            None
        };
        let found = match agreed.or(exact) {
            Some(found) if found.established => {
                self.with_more_inputs(&found, &rules)?.unwrap_or(found)
            }
            weak => {
                let proposed = self.authority.proposed_by(self.target);
                let own = proposed
                    .as_ref()
                    .map(|policy| policy.check(&self.check.name));
                if matches!(own, Some(None)) && is_change_waived {
                    return Ok(None);
                }
                let own_definition = own.flatten().map(|check| &check.definition);
                self.next_best(own_definition, weak, &rules)?
            }
        };

        let mut result = found.result;
        if let Some(deployment) = found.deployment {
            deployment.apply_to(&mut result);
        }
        if result.verdict() == Verdict::Proven
            && let Some(gap) = dirty_submodules(self.target, &self.check.definition)
        {
            result.add_gap(gap, &rules);
        }
        Ok(Some(result))
    }

    fn key<'d>(&self, definition: &'d Definition) -> Result<EvidenceKey<'d>> {
        evidence_key(self.repo, self.target.tree, definition)
    }

    /// Once a person has agreed to the tree's own definition, its runs decide. Without any, a pass
    /// under the policy's definition still counts, and a failure says nothing.
    fn as_agreed(&self, as_listed: Option<&Found>, rules: &Rules) -> Result<Option<Found>> {
        let own = self.authority.definition_in(self.target, &self.check.name);
        let Some(own) = own.filter(|own| *own != self.check.definition) else {
            return Ok(None);
        };
        let changed = Redefinition {
            ran_as: &own,
            own_definition: Some(&own),
            check: self.check,
        };
        let found = self.runs_with_gap(self.key(&own)?, changed.gap(), &changed.narrow(rules))?;
        if found.is_some() || !as_listed.is_some_and(|it| it.result.overall.refuted()) {
            return Ok(found);
        }
        let reason = Code::NoReceipt.because("no run has the definition that was agreed to");
        Ok(Some(Found {
            result: self.result(reason.into()),
            established: true,
            deployment: None,
        }))
    }

    /// A failure for lack of an input says nothing against the tree that adds it to the list.
    fn with_more_inputs(&self, found: &Found, rules: &Rules) -> Result<Option<Found>> {
        let listed = &self.check.definition;
        if !listed.is_confined() || !found.result.overall.refuted() {
            return Ok(None);
        }
        let Some(own) = self.authority.definition_in(self.target, &self.check.name) else {
            return Ok(None);
        };
        let differs_only_in_inputs = own != *listed
            && *listed
                == Definition {
                    inputs: listed.inputs.clone(),
                    ..own.clone()
                };
        if !differs_only_in_inputs {
            return Ok(None);
        }
        let key = self.key(&own)?;
        if self
            .repo
            .diff(self.key(listed)?.tree, key.tree)?
            .iter()
            .any(|change| change.before.is_some())
        {
            return Ok(None);
        }
        let changed = Redefinition {
            ran_as: &own,
            own_definition: Some(&own),
            check: self.check,
        };
        self.runs_with_gap(key, changed.gap(), &changed.narrow(rules))
    }

    /// `weak` is what the check's own runs give, of which none that is trusted passed or failed.
    fn next_best(
        &self,
        own_definition: Option<&Definition>,
        weak: Option<Found>,
        rules: &Rules,
    ) -> Result<Found> {
        if let Some(found) = self.under_other_definition(own_definition, rules)? {
            return Ok(found);
        }
        if let Some(found) = self.near_miss(rules)?.or(weak) {
            return Ok(found);
        }
        let reason = why_nothing_counts(
            self.repo,
            self.store,
            self.trust,
            self.target.tree,
            self.check,
        )?;
        Ok(Found {
            result: self.result(reason.into()),
            established: false,
            deployment: None,
        })
    }

    fn result(&self, mut judgement: Judgement) -> CheckResult {
        judgement.add_limitations(&self.check.limitations);
        CheckResult::new(
            Some(self.check.name.clone()),
            self.target.commit,
            self.target.tree.into(),
            judgement,
        )
    }

    /// The verdict on the runs of `key`, if there are any.
    fn runs(&self, key: EvidenceKey, rules: &Rules) -> Result<Option<Found>> {
        let matches = self.store.runs_and_retractions(key)?;
        let receipts: Vec<&Signed> = matches.iter().collect();
        let standing = |signed: &Signed| self.trust.standing(signed);
        let runs = SeveralRuns::new(&receipts, rules, self.now, &standing);
        let Some(mut finding) = runs.finding() else {
            return Ok(matches.doubt().map(|doubt| Found {
                result: self.result(doubt.into()),
                established: true,
                deployment: None,
            }));
        };
        finding.judgement.reasons.extend(matches.doubt());
        doubt_beside_unknown_runs(
            &mut finding.judgement,
            self.store,
            self.trust,
            key,
            &self.check.name,
        )?;

        let mut result = self.result(finding.judgement);
        let executed = receipts
            .iter()
            .filter(|signed| signed.receipt.executed().is_some());
        result.receipts = executed.map(|signed| signed.id()).collect();
        result.by = self.trust.attribution(finding.decisive);
        result.leads = Leads {
            obstacles: finding
                .obstacles
                .iter()
                .map(|run| self.obstacle(&runs, run))
                .collect(),
            has_pass: finding.pass.is_some(),
            open_platforms: finding.open_platforms,
        };
        result.decisive = Some(finding.decisive.clone());
        let made_on = finding.decisive.receipt.project_tree();
        if made_on != self.target.tree
            && !key.definition.inputs.is_empty()
            && (key.definition.is_confined() || self.has_same_inputs(finding.decisive)?)
        {
            result.carried = Some(Carried {
                receipt: finding.decisive.id(),
                tree: made_on,
                commit: finding
                    .decisive
                    .receipt
                    .revision
                    .filter(|_| finding.decisive.receipt.snapshot.is_none()),
            });
        }
        for (signed, outcome) in finding.replays {
            let host = signed.receipt.environment.host.clone();
            result.replays.push(ReplayResult {
                trusted: standing(signed).trusted(),
                ..ReplayResult::new(host, outcome, Some(signed.id()))
            });
        }
        if standing(finding.decisive) == Standing::Own {
            result.trusted_only_here = true;
            let note = "trusted only here: the policy does not list your key \
                        (git receipt key trust NAME)";
            result.notes.push(note.to_owned());
        }
        if !finding.earlier_failures.is_empty() {
            result
                .notes
                .push(note_of_failures(&finding.earlier_failures));
        }

        let deployment = match self.check.rung {
            Rung::Deployed => Some(runs.deployment(self.target.commit)),
            Rung::Validated => None,
        };
        Ok(Some(Found {
            result,
            established: finding.established,
            deployment,
        }))
    }

    fn has_same_inputs(&self, run: &Signed) -> Result<bool> {
        Ok(run.receipt.inputs_tree
            == Some(
                self.repo
                    .select(self.target.tree, &self.check.definition.inputs)?,
            ))
    }

    fn obstacle(&self, runs: &SeveralRuns, run: &Signed) -> Obstacle {
        let retractors = runs.retractors_of(run.id());
        let may_retract = |key: &str, standing: &Standing| {
            retractors
                .as_ref()
                .is_some_and(|it| it.include(key, standing))
        };
        Obstacle {
            run: run.clone(),
            retractors: self.trust.people(self.now, may_retract),
        }
    }

    /// The same for runs that are not quite of this check on this tree, and so leave `gap`. Their
    /// failure counts only where that gap is excused, as their pass would then count in full.
    fn runs_with_gap(&self, key: EvidenceKey, gap: Reason, rules: &Rules) -> Result<Option<Found>> {
        let Some(mut found) = self.runs(key, rules)? else {
            return Ok(None);
        };
        let counts = found.result.verdict().is_supported() || rules.excuse_for(gap.code).is_some();
        if !found.established || !counts {
            return Ok(None);
        }
        found.result.add_gap(gap, rules);
        Ok(Some(found))
    }

    /// Runs that bear this check's name and another definition.
    fn under_other_definition(
        &self,
        own_definition: Option<&Definition>,
        rules: &Rules,
    ) -> Result<Option<Found>> {
        let covering = self.store.covering(self.target.tree)?;
        let namesakes = covering
            .iter()
            .filter(|signed| signed.receipt.check.as_ref() == Some(&self.check.name));
        let mut definitions = Vec::from_iter(own_definition);
        definitions.extend(namesakes.filter_map(|signed| signed.receipt.executed()));
        definitions.dedup();
        definitions.retain(|definition| **definition != self.check.definition);

        for definition in definitions.into_iter().take(MAX_OTHER_DEFINITIONS) {
            let changed = Redefinition {
                ran_as: definition,
                own_definition,
                check: self.check,
            };
            let key = self.key(definition)?;
            if let Some(found) = self.runs_with_gap(key, changed.gap(), &changed.narrow(rules))? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// A failure among the near misses comes first, and then the pass with the fewest gaps.
    fn near_miss(&self, rules: &Rules) -> Result<Option<Found>> {
        let definition = &self.check.definition;
        let mut candidates = Vec::new();
        for (tree, gap) in near_misses(self.repo, self.store, self.target, definition)? {
            candidates.extend(self.runs_with_gap(
                EvidenceKey::new(tree, definition).as_part_of(
                    if gap.code == Code::InputsUnenforced {
                        self.target.tree
                    } else {
                        tree
                    },
                ),
                gap,
                rules,
            )?);
        }
        let mut best = candidates.into_iter().min_by_key(|found| {
            (
                !found.result.overall.refuted(),
                found.result.reasons().len(),
            )
        });
        if let Some(found) = &mut best {
            // Those replayed another tree.
            found.result.replays.clear();
        }
        Ok(best)
    }
}

fn note_of_failures(failures: &[&Signed]) -> String {
    let brief = |signed: &&Signed| format!("{} ({})", signed.id().short(), signed.receipt.ending());
    let failures: Vec<String> = failures.iter().map(brief).collect();
    format!(
        "earlier runs on these files failed: {}",
        text::list(&failures)
    )
}
