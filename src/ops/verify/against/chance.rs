//! Tells a test that notices a difference between two trees from one that fails by chance.
//!
//! It has to fail many times on one tree, and pass several times on the other. Most of those can be repeats of the
//! test by itself, which cost little. Where there are none, or it behaves otherwise by itself, the whole check runs.

use super::trial::Trial;
use super::trials::{Files, NoAnswer, Trials, inconclusive};
use crate::ecosystem::change_parts;
use crate::model::receipt::{Repeats, TestOutcome};
use crate::model::text;
use crate::model::verdict::Reason;

/// With these, a test that fails by chance gets through in about one try of 400 at most, whatever its odds.
pub const FAILURES: usize = 7;
pub const PASSES: usize = 3;

/// Said of the tests that are found to be unsteady.
pub const UNSTEADY: &str = "failed only sometimes";

/// Some tests have failed in a trial of one tree, and passed in a trial of another.
pub struct Difference<'t> {
    pub fails_on: Files,
    pub first_failure: &'t Trial,
    pub passes_on: Files,
    pub first_pass: &'t Trial,
}

/// Whether the test has both passed and failed by itself in this one trial.
pub fn is_unsteady_in(trial: &Trial, name: &str) -> bool {
    let outcomes = trial.outcomes_alone(name);
    outcomes.contains(&TestOutcome::Passed) && outcomes.contains(&TestOutcome::Failed)
}

/// Runs both trees until each of `tests` has failed and passed often enough, or has shown that it is unsteady.
/// Gives the unsteady ones.
pub fn unsteady_tests(
    trials: &mut Trials,
    difference: &Difference,
    tests: &[String],
) -> Result<Vec<String>, NoAnswer> {
    let mut records = Vec::from_iter(tests.iter().map(|name| Record::of(name, difference)));
    let mut unsteady = Vec::new();
    loop {
        unsteady.extend(
            records
                .extract_if(.., |it| it.is_unsteady())
                .map(|it| it.name),
        );
        let lacks_failures = records.iter().any(|it| it.lacking(TestOutcome::Failed) > 0);
        let (files, expected) = if lacks_failures {
            (difference.fails_on, TestOutcome::Failed)
        } else {
            (difference.passes_on, TestOutcome::Passed)
        };
        if records.iter().all(|it| it.lacking(expected) == 0) {
            return Ok(unsteady);
        }

        let again = trials
            .get_another(files, Some(repeats_for(&records, expected)))
            .map_err(|why| unconfirmed(&records, why))?;
        let outcome = |name: &str| again.outcome_of(name, difference.first_failure);
        // A run that did not get to a test says nothing of it, least of all that it is unsteady.
        if records.iter().any(|it| outcome(&it.name).is_none()) && !again.ran_every_test() {
            let what = format!("{} could not be tested again", files.name);
            return Err(unconfirmed(&records, inconclusive(&what, &again).into()));
        }
        for record in &mut records {
            let (whole, alone) = (outcome(&record.name), again.outcomes_alone(&record.name));
            record.tally_mut(expected).add(whole, alone);
        }
    }
}

/// The repeats with which one more run would be enough.
fn repeats_for(records: &[Record], expected: TestOutcome) -> Repeats {
    let wanting = records
        .iter()
        .filter(|it| it.lacking(expected) > 1 && it.may_count_repeats());
    Repeats {
        tests: wanting.clone().map(|it| it.name.clone()).collect(),
        times: wanting
            .map(|it| it.lacking(expected) - 1)
            .max()
            .unwrap_or(0),
    }
}

/// The reader still wants to know which tests were in question.
fn unconfirmed(records: &[Record], why: NoAnswer) -> NoAnswer {
    let NoAnswer::Because(reason) = why else {
        return why;
    };
    let names = text::list(&Vec::from_iter(records.iter().map(|it| &it.name)));
    let detail = format!("{names} failed, perhaps by chance; {}", reason.detail);
    Reason { detail, ..reason }.into()
}

/// All that has been seen of one test.
struct Record {
    name: String,
    failures: Tally,
    passes: Tally,
}

impl Record {
    fn of(name: &str, difference: &Difference) -> Self {
        let Difference {
            first_failure,
            first_pass,
            ..
        } = difference;
        let mut failures = Tally::starting(TestOutcome::Failed, first_failure.outcomes_alone(name));
        // An outage outlasts repeats that follow at once, so the test has to fail again after its pass.
        if change_parts::shows_outage(&first_failure.log) {
            failures.alone = failures.alone.min(FAILURES - 2);
        }
        Self {
            name: name.to_owned(),
            failures,
            passes: Tally::starting(TestOutcome::Passed, first_pass.outcomes_alone(name)),
        }
    }

    fn tally_mut(&mut self, expected: TestOutcome) -> &mut Tally {
        match expected {
            TestOutcome::Failed => &mut self.failures,
            _ => &mut self.passes,
        }
    }

    fn is_unsteady(&self) -> bool {
        self.failures.is_unsteady() || self.passes.is_unsteady()
    }

    /// A test may need those that run before it, and then fails by itself on any tree. So its repeats count only if
    /// they have the expected outcome on both trees, or may yet.
    fn may_count_repeats(&self) -> bool {
        let may_pass_alone = self.passes.alone > 0 || self.passes.whole < PASSES;
        may_pass_alone && !self.failures.differs_alone && !self.passes.differs_alone
    }

    fn lacking(&self, expected: TestOutcome) -> usize {
        let (tally, needed) = match expected {
            TestOutcome::Failed => (&self.failures, FAILURES),
            _ => (&self.passes, PASSES),
        };
        let alone = if self.may_count_repeats() {
            tally.alone
        } else {
            0
        };
        needed.saturating_sub(tally.whole + alone)
    }
}

/// How often a test had the expected outcome on one tree, in the whole check and by itself.
struct Tally {
    expected: TestOutcome,
    whole: usize,
    alone: usize,
    differs_in_whole: bool,
    differs_alone: bool,
}

impl Tally {
    fn starting(expected: TestOutcome, alone: &[TestOutcome]) -> Self {
        let mut tally = Self {
            expected,
            whole: 0,
            alone: 0,
            differs_in_whole: false,
            differs_alone: false,
        };
        tally.add(Some(expected), alone);
        tally
    }

    fn add(&mut self, whole: Option<TestOutcome>, alone: &[TestOutcome]) {
        self.whole += 1;
        self.differs_in_whole |= whole != Some(self.expected);
        self.alone += alone.iter().filter(|it| **it == self.expected).count();
        self.differs_alone |= alone.iter().any(|it| *it != self.expected);
    }

    fn is_unsteady(&self) -> bool {
        self.differs_in_whole || (self.alone > 0 && self.differs_alone)
    }
}
