//! What a failure is worth beside the passes on the same files: it refutes, it is `flaky` or
//! `disputed`, or it costs nothing.

use super::quarantine;
use super::reason::{Code, Reason};
use super::several_runs::{JudgedRun, SeveralRuns};
use super::test_by_test::{Reran, reran};
use crate::model::receipt::Signed;
use crate::model::text;
use std::collections::HashSet;

#[derive(Clone, Copy)]
pub(super) enum Weight<'a> {
    /// No pass speaks against it.
    Refutes,
    /// It was in its signer's workspace, and this pass is another key's.
    Disputed(&'a Signed),
    /// The tests that failed have passed since.
    Flaky,
    /// It was in its signer's workspace, and this clean pass shows that the files are not at fault.
    Outweighed(&'a Signed),
    /// A later pass has answered it, and it casts no doubt on a test.
    Answered,
}

pub(super) struct Failure<'s, 'a> {
    pub run: &'s JudgedRun<'a>,
    pub weight: Weight<'a>,
}

impl JudgedRun<'_> {
    /// The key whose word it is. A replay that passes bears out the signer of its original.
    fn vouches_for(&self) -> &str {
        let signed = self
            .replayed
            .as_ref()
            .map_or(self.signed, |replayed| replayed.original);
        &signed.line.key
    }

    /// Whether it did its work on these very files, and recently enough.
    fn is_first_hand(&self) -> bool {
        let judgement = &self.judgement;
        !judgement.is_about_other_files()
            && !judgement.has(Code::CachedResult)
            && !judgement.has(Code::Expired)
    }
}

impl<'a> SeveralRuns<'a> {
    /// Every failure that counts, newest first.
    pub(super) fn weighed_failures(&self) -> Vec<Failure<'_, 'a>> {
        self.failures()
            .map(|run| Failure {
                run,
                weight: self.weigh(run),
            })
            .collect()
    }

    fn weigh(&self, failure: &JudgedRun<'a>) -> Weight<'a> {
        let is_answered = self.is_answered(failure, |_| true);
        if is_answered && !self.casts_doubt_on_a_test(failure) {
            return Weight::Answered;
        }
        if !failure.signed.receipt.clean
            && let Some(weight) = self.weigh_in_workspace(failure, is_answered)
        {
            return weight;
        }
        if is_answered {
            Weight::Flaky
        } else {
            Weight::Refutes
        }
    }

    /// A workspace can be at fault. Nothing if no other run suggests that it was.
    fn weigh_in_workspace(&self, failure: &JudgedRun<'a>, is_answered: bool) -> Option<Weight<'a>> {
        let of_another_key = self
            .trusted(|pass| {
                pass.vouches_for() != failure.signed.line.key
                    && self.meets(pass, failure) != Reran::No
                    && pass.is_first_hand()
            })
            .next();
        let Some(opposing) = of_another_key else {
            // A signer's own later failure is news that no earlier pass of theirs can outweigh.
            let is_explained = is_answered && self.is_answered(failure, |pass| pass.receipt.clean);
            return if is_explained {
                Some(Weight::Answered)
            } else {
                None
            };
        };

        let is_clean = |pass: &JudgedRun| {
            pass.signed.receipt.clean
                && pass.is_first_hand()
                && self.meets(pass, failure) == Reran::Yes
        };
        match self.trusted(is_clean).next() {
            Some(clean) => Some(Weight::Outweighed(clean.signed)),
            // Its signer has seen both results; or the check takes a later pass, whoever made it.
            None if is_answered
                && (self.rules.excuse_for(Code::Flaky).is_some()
                    || self
                        .is_answered(failure, |pass| pass.line.key == failure.signed.line.key)) =>
            {
                None
            }
            None => Some(Weight::Disputed(opposing.signed)),
        }
    }

    /// Whether `run` is a pass, on the platform of `failure`, of the tests that failed there.
    fn meets(&self, run: &JudgedRun, failure: &JudgedRun) -> Reran {
        let (here, there) = (
            &run.signed.receipt.environment,
            &failure.signed.receipt.environment,
        );
        if run.passed() && self.rules.is_one_platform(here, there) {
            reran(run.signed, failure.signed)
        } else {
            Reran::No
        }
    }

    /// Whether one of the `wanted` passes began later and ran the tests that failed. This is the
    /// one place that says whether a pass answers a failure.
    pub(super) fn is_answered(
        &self,
        failure: &JudgedRun,
        wanted: impl Fn(&Signed) -> bool,
    ) -> bool {
        self.followed_by(|run| wanted(run.signed) && self.meets(run, failure) == Reran::Yes)
            .contains(&failure.signed.id())
    }

    /// A build or an import that failed does not, and a test in quarantine is in doubt already.
    fn casts_doubt_on_a_test(&self, failure: &JudgedRun) -> bool {
        let tests = failure.signed.receipt.tests.as_ref();
        failure.judgement.has(Code::TestsFailed)
            && !tests
                .is_some_and(|tests| quarantine::holds_every_failure(&self.rules.quarantine, tests))
    }

    /// The gaps and the limitations that `failures` leave beside the pass `best`.
    pub(super) fn doubts(&self, failures: &[Failure], best: &Signed) -> (Vec<Reason>, Vec<String>) {
        let mut flaky = Vec::new();
        let mut disputed = Vec::new();
        let mut outweighed = Vec::new();
        for failure in failures {
            match failure.weight {
                Weight::Flaky => flaky.push(failure.run.signed),
                Weight::Disputed(pass) => disputed.push((failure.run.signed, pass)),
                Weight::Outweighed(pass) => outweighed.push((failure.run.signed, pass)),
                Weight::Refutes | Weight::Answered => {}
            }
        }

        let mut gaps = Vec::from_iter(self.flakiness(&flaky, best));
        gaps.extend(
            self.contrasts(&disputed)
                .map(|detail| Code::Disputed.because(detail)),
        );
        let limitations = self
            .contrasts(&outweighed)
            .map(|detail| format!("{detail} in a fresh checkout"));
        (gaps, limitations.collect())
    }

    fn flakiness(&self, failures: &[&Signed], best: &Signed) -> Option<Reason> {
        let which = what_failed(failures.first()?);
        let runs = text::count(failures.len(), "earlier run");
        let cite = |failure: &&Signed| {
            let id = failure.id().short();
            if failure.line.key == best.line.key {
                id
            } else {
                format!("{id} {}", self.whose(failure))
            }
        };
        let cited: Vec<String> = failures.iter().map(cite).collect();
        Some(Code::Flaky.because(format!(
            "{runs} on these same files failed ({which}): {}",
            text::list(&cited)
        )))
    }

    /// One sentence for the newest failure of each signer.
    fn contrasts(&self, pairs: &[(&Signed, &Signed)]) -> impl Iterator<Item = String> {
        let mut signers = HashSet::new();
        let newest = pairs
            .iter()
            .filter(move |(failure, _)| signers.insert(&failure.line.key));
        newest.map(|(failure, pass)| {
            format!(
                "run {} {} failed ({}), and run {} {} passed",
                failure.id().short(),
                self.whose(failure),
                what_failed(failure),
                pass.id().short(),
                self.whose(pass)
            )
        })
    }
}

pub(super) fn what_failed(failure: &Signed) -> String {
    match &failure.receipt.tests {
        Some(tests) if !tests.failing.is_empty() => text::some_of(
            &tests.failing,
            tests.failing.len().max(tests.failed as usize),
        ),
        Some(tests) if tests.failed > 0 => tests.counts(),
        _ => failure.receipt.ending().to_string(),
    }
}
