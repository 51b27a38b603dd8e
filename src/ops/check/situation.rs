//! Gathers what the `next:` line under a stored verdict must know in order to work as it stands.

use super::judge::Judge;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::receipt::Signed;
use crate::model::verdict::test_by_test::{Reran, failed_tests, may_skip_failures, reran};
use crate::model::verdict::{
    CheckResult, FreshCheckout, Leads, Obstacle, Platform, ReplayOutcome, Situation, Standing,
    StoredSituation, judge_run, quarantine,
};
use crate::ops::record::this_machine;
use crate::trust::Trust;
use crate::worktree::{Target, evidence_key};
use std::iter;

/// How many commits are searched for the check's last run in a fresh checkout.
const RECENT_COMMITS: usize = 30;

impl Judge<'_> {
    pub(super) fn situation(
        &self,
        target: &Target,
        trust: &Trust,
        check: &Check,
        result: &CheckResult,
    ) -> Result<Situation> {
        let repeating = result
            .decisive
            .as_ref()
            .map(|run| Situation::repeating(&run.receipt))
            .unwrap_or_default();
        let mut situation = Situation {
            check: Some(check.name.clone()),
            cache_cures: repeating.cache_cures,
            timed_out_after: repeating.timed_out_after,
            ..Situation::default()
        };
        let on_server = self.authority.is_of_server;
        if let Some(commit) = target.named_commit()
            && (on_server || self.working_tree() != Some(target.tree))
        {
            situation.revision = Some(commit.short());
        }
        // `run` reads the definitions from the working tree, or with --rev from that revision.
        if self.authority.definition_in(target, &check.name).as_ref() != Some(&check.definition)
            || self.is_skipped_only_by_own_file(target, check)
        {
            situation.policy = self.policy_revision()?;
        }
        if !on_server {
            situation.host = self.repo.settings("receipt.host").into_iter().next();
        }

        let mut stored = self.who_can_act(trust, result);
        stored.leads = result.leads.clone();
        stored.awaits_quarantine = self.awaits_quarantine(target, check, &result.leads);
        stored.commit = target.commit.map(|commit| commit.short());
        let can_run_here = |platform: &Platform| !on_server && platform.includes(&this_machine());
        if result.decisive.is_none() {
            stored.leads.open_platforms = check.rules.platforms.clone();
        }
        if stored.leads.open_platforms.iter().any(can_run_here) {
            stored.leads.open_platforms.clear();
        }
        if situation.revision.is_some() || !stored.leads.obstacles.is_empty() {
            stored.fresh_checkout = self.in_fresh_checkouts(target, trust, check, &stored.leads)?;
        }
        if situation.policy.is_some() {
            let runs = self
                .store
                .runs(evidence_key(self.repo, target.tree, &check.definition)?)?;
            stored.policy_definition_failed = runs.iter().any(|run| trust.standing(run).trusted());
        }
        situation.stored = Some(stored);
        Ok(situation)
    }

    /// The tree's own file limits the check to other platforms, which the policy does not do so
    /// far.
    fn is_skipped_only_by_own_file(&self, target: &Target, check: &Check) -> bool {
        let is_skipped = |check: &Check| check.rules.wrong_platform(&this_machine()).is_some();
        let proposed = self.authority.proposed_by(target).unwrap_or_default();
        proposed.check(&check.name).is_some_and(is_skipped) && !is_skipped(check)
    }

    /// Whether the tree's own file puts the failures in a quarantine that the policy lacks so far.
    fn awaits_quarantine(&self, target: &Target, check: &Check, leads: &Leads) -> bool {
        let mut reports = leads
            .obstacles
            .iter()
            .flat_map(|obstacle| &obstacle.run.receipt.tests)
            .peekable();
        if reports.peek().is_none() {
            return false;
        }
        let proposed = self.authority.proposed_by(target).unwrap_or_default();
        proposed.check(&check.name).is_some_and(|own| {
            own.rules.quarantine != check.rules.quarantine
                && reports
                    .all(|tests| quarantine::holds_every_failure(&own.rules.quarantine, tests))
        })
    }

    /// A server's `main` is another commit than the `main` of whoever pushes to it.
    fn policy_revision(&self) -> Result<Option<String>> {
        match &self.authority.revision {
            Some(revision) if self.authority.is_of_server => {
                Ok(Some(self.repo.resolve_branch_first(revision)?.short()))
            }
            revision => Ok(revision.clone()),
        }
    }

    fn who_can_act(&self, trust: &Trust, result: &CheckResult) -> StoredSituation {
        let on_server = self.authority.is_of_server;
        let mut signers = trust.people(self.now, |_, _| true);
        // Someone who has no key yet gets one with their first run.
        signers.includes_reader |= !on_server && !trust.has_own_key();

        let original = result.decisive.as_ref().map(|run| run.line.key.as_str());
        let is_another_listed_key =
            |key: &str, standing: &Standing| Some(key) != original && *standing != Standing::Own;
        let mut replays = result.replays.iter();
        let untrusted =
            replays.find(|replay| replay.outcome == ReplayOutcome::Match && !replay.trusted);
        StoredSituation {
            on_server,
            signers,
            humans: trust.people(self.now, |_, standing| standing.is_human()),
            replayers: trust.people(self.now, is_another_listed_key),
            untrusted_host: untrusted.map(|replay| replay.host.clone()),
            ..StoredSituation::default()
        }
    }

    /// Goes by the nearest tree that has such a run.
    fn in_fresh_checkouts(
        &self,
        target: &Target,
        trust: &Trust,
        check: &Check,
        leads: &Leads,
    ) -> Result<FreshCheckout> {
        let would_settle = |run: &Signed| {
            let falls_short = |obstacle: &Obstacle| {
                if run.receipt.covered_tree() == obstacle.run.receipt.covered_tree() {
                    return reran(run, &obstacle.run) == Reran::No;
                }
                // Other files have other tests, so only the skips can be compared.
                let both = run
                    .receipt
                    .tests
                    .as_ref()
                    .zip(failed_tests(&obstacle.run.receipt));
                both.is_some_and(|(tests, failed)| may_skip_failures(tests, &failed))
            };
            judge_run(run, &check.rules, self.now).supported()
                && !leads.obstacles.iter().any(falls_short)
        };
        for tree in self.recent_trees(target) {
            let runs = self
                .store
                .runs(evidence_key(self.repo, tree, &check.definition)?)?;
            let clean: Vec<&Signed> = runs
                .iter()
                .filter(|run| run.receipt.clean && trust.standing(run).trusted())
                .collect();
            if clean.iter().any(|run| would_settle(run)) {
                return Ok(FreshCheckout::Passes);
            }
            // Where the workspace failed as well, the checkout is not to blame.
            let passes_in_workspace = runs
                .iter()
                .any(|run| judge_run(run, &check.rules, self.now).supported());
            if !clean.is_empty() && (passes_in_workspace || tree == target.tree) {
                return Ok(FreshCheckout::FallsShort);
            }
        }
        Ok(FreshCheckout::Untried)
    }

    fn recent_trees(&self, target: &Target) -> impl Iterator<Item = ObjectId> {
        // A shallow clone lacks the parents of its oldest commits.
        let read = |id: ObjectId| self.repo.commit(id).or_log("read an earlier commit");
        let first = target.parent(self.repo).and_then(read);
        let commits = iter::successors(first, move |commit| read(*commit.parents.first()?));
        iter::once(target.tree).chain(commits.take(RECENT_COMMITS).map(|commit| commit.tree))
    }
}
