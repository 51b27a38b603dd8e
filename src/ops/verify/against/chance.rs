//! Tells a test that notices a difference between two trees from one that fails by chance.
//!
//! It has to fail many times on one tree, and pass several times on the other. One failure and one pass are in runs of
//! the whole check. The rest can be tries of the test by itself, which cost little. Where there are none, or it behaves
//! otherwise by itself, the whole check runs.

use super::trial::Trial;
use super::trials::{Files, NoAnswer, Trials, inconclusive};
use crate::ecosystem::change_parts;
use crate::model::receipt::{Repeats, TestOutcome};
use crate::model::text;
use crate::model::verdict::Reason;

/// With these, a test that fails by chance gets through in about one try of 200 at most, whatever its odds.
pub const FAILURES: usize = 7;
pub const PASSES: usize = 3;
/// Repeats follow one another at once, in one checkout, so an outage or a leftover can make them all fail. This many of
/// the failures are therefore in checkouts of their own. For an earlier test, its pass comes between them.
const FAILING_CHECKOUTS: usize = 2;
pub const REPEATS_OF_EARLIER: usize = FAILURES - FAILING_CHECKOUTS;
/// For a test that notices a change. Nearly every tested change pays for these, so they are few. A suspect test gets more.
pub const REPEATS_OF_NOTICING: usize = 2;

/// Said of the tests that are found to be unsteady.
pub const UNSTEADY: &str = "failed only sometimes";
/// Said of those that may be, and were not tried again.
const UNCONFIRMED: &str = "also failed without the change, perhaps by chance";
/// Said where no test can be named.
pub const UNSTEADY_RUN: &str = "the tests ended early only sometimes";

/// How often a run has to end early, with no test to name, before that is believed.
#[derive(Clone, Copy)]
pub struct EarlyEnds {
    with_build_error: usize,
    otherwise: usize,
}

impl EarlyEnds {
    pub const TO_BLAME: Self = Self {
        with_build_error: FAILING_CHECKOUTS,
        otherwise: FAILURES,
    };
    pub const TO_NOTICE: Self = Self {
        with_build_error: 1,
        otherwise: 1 + REPEATS_OF_NOTICING,
    };
}

/// Some tests have failed in a trial of one tree, and passed in a trial of another.
pub struct Difference<'t> {
    pub fails_on: Files,
    pub first_failure: &'t Trial,
    pub passes_on: Files,
    /// The trials of that tree so far.
    pub passes: &'t [&'t Trial],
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

        let first = difference.first_failure;
        let again = trials
            .get_another(
                files.without_repeats(),
                repeats_for(&records, expected, first),
            )
            .map_err(|why| unconfirmed(&records, why))?;
        // A run that did not get to a test says nothing of it, least of all that it is unsteady.
        let has_missed_one = records
            .iter()
            .any(|it| again.outcome_of(&it.name, first).is_none());
        if again.is_whole() && has_missed_one && !again.ran_every_test() {
            let what = format!("{} could not be tested again", files.name);
            return Err(unconfirmed(&records, inconclusive(&what, &again).into()));
        }
        for record in &mut records {
            let name = record.name.clone();
            record.tally_mut(expected).add(&again, &name, first);
        }
    }
}

/// A test that has failed without a change, and passed with it.
pub struct Noticing {
    pub name: String,
    /// The change adds or edits it.
    pub is_edited: bool,
    /// There is a sign that it may fail by chance.
    pub is_suspect: bool,
}

/// Gives those that do not count, with what to say of them. One test that notices is enough, so this stops as soon as
/// one can be believed.
pub fn doubted_among_noticing(
    trials: &mut Trials,
    difference: &Difference,
    mut tests: Vec<Noticing>,
) -> Result<(&'static str, Vec<String>), NoAnswer> {
    // A test that came with the change is expected to notice it.
    if tests.iter().any(|it| it.is_edited && !it.is_suspect) {
        let others = tests
            .into_iter()
            .filter(|it| it.is_suspect && !it.is_edited);
        return Ok((UNCONFIRMED, others.map(|it| it.name).collect()));
    }

    // An unedited test that is not suspect has to fail once more. If none does, only suspects are left.
    let mut unsteady = Vec::new();
    if tests.iter().any(|it| !it.is_suspect) {
        // The first failure has no repeats of these if its trial was made for the other question.
        let first = difference.first_failure;
        let unrepeated = tests
            .iter()
            .filter(|it| first.outcomes_alone(&it.name).is_empty());
        let repeats = Repeats::of(
            unrepeated.map(|it| it.name.clone()).collect(),
            REPEATS_OF_NOTICING,
        );
        let again = trials.get_another(difference.fails_on.without_repeats(), repeats)?;
        let has_failed_again =
            |test: &Noticing| again.outcome_of(&test.name, first) == Some(TestOutcome::Failed);
        let passing = tests.extract_if(.., |it| !has_failed_again(it));
        unsteady.extend(passing.map(|it| it.name));
        for test in &mut tests {
            test.is_suspect |= again.has_passed_alone(&test.name);
        }
    }
    if tests.iter().all(|it| it.is_suspect) {
        let names = Vec::from_iter(tests.into_iter().map(|it| it.name));
        unsteady.extend(unsteady_tests(trials, difference, &names)?);
    }
    Ok((UNSTEADY, unsteady))
}

/// A hook or a crash can end a run by chance too, with no test to name. This tries `files` until it has been broken
/// often enough, and gives the first trial that was not. `sound` is a trial of the other tree.
pub fn unbroken_trial(
    trials: &mut Trials,
    files: Files,
    broken: &Trial,
    sound: &Trial,
    needed: EarlyEnds,
) -> Result<Option<Trial>, NoAnswer> {
    // Hooks, and tests that pass, may print such errors too.
    let has_build_error = !broken.has_failed_hook()
        && change_parts::names_build_error(&broken.log)
        && !change_parts::names_build_error(&sound.log)
        && !change_parts::shows_outage(&broken.log);
    let tries = if has_build_error {
        needed.with_build_error
    } else {
        needed.otherwise
    };
    for _ in 1..tries {
        let again = trials.get_another(files, None)?;
        if again.obstacle().is_some() {
            return Err(
                inconclusive(&format!("{} could not be tested again", files.name), &again).into(),
            );
        }
        if !again.is_broken() {
            return Ok(Some(again));
        }
    }
    Ok(None)
}

/// For `files` on which every test has passed once. Says whether `tests` go on passing, as often as an earlier test
/// has to fail before it counts. With no `tests`, all of them have to.
pub fn keep_passing(trials: &mut Trials, files: Files, tests: &[String]) -> Result<bool, NoAnswer> {
    let mut passes = 1;
    while passes < FAILURES {
        let again =
            trials.get_another(files, Repeats::of(tests.to_vec(), FAILURES - passes - 1))?;
        let alone = tests.iter().map(|name| again.outcomes_alone(name));
        if again.tests.failed > 0
            || !again.ran_every_test()
            || alone.clone().any(|it| it.contains(&TestOutcome::Failed))
        {
            return Ok(false);
        }
        passes += 1 + alone.map(<[_]>::len).min().unwrap_or(0);
    }
    Ok(true)
}

/// The repeats with which one more trial would be enough. If it can, that trial runs no other test.
fn repeats_for(
    records: &[Record],
    expected: TestOutcome,
    first_failure: &Trial,
) -> Option<Repeats> {
    if first_failure.names_every_failure() && records.iter().all(Record::may_be_tried_alone) {
        let tries = records.iter().map(|it| it.lacking(expected)).max()?;
        let names = records.iter().map(|it| it.name.clone()).collect();
        return Some(first_failure.request_only(names, tries));
    }
    let wanting = records
        .iter()
        .filter(|it| it.lacking(expected) > 1 && it.may_count_repeats());
    let times = wanting.clone().map(|it| it.lacking(expected) - 1).max()?;
    Repeats::of(wanting.map(|it| it.name.clone()).collect(), times)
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
        let first = difference.first_failure;
        Self {
            name: name.to_owned(),
            failures: Tally::of(TestOutcome::Failed, name, &[first], first),
            passes: Tally::of(TestOutcome::Passed, name, difference.passes, first),
        }
    }

    fn tally_mut(&mut self, expected: TestOutcome) -> &mut Tally {
        match expected {
            TestOutcome::Failed => &mut self.failures,
            _ => &mut self.passes,
        }
    }

    /// Only a whole run can show it. By itself a test may lack another that prepares for it, or tidies up after it.
    fn is_unsteady(&self) -> bool {
        self.failures.differs_in_whole || self.passes.differs_in_whole
    }

    /// A test may need those that run before it, and then fails by itself on any tree. So its repeats count only if
    /// they have the expected outcome on both trees, or may yet.
    fn may_count_repeats(&self) -> bool {
        let may_pass_alone = self.passes.alone > 0 || self.passes.whole < PASSES;
        may_pass_alone && !self.failures.differs_alone && !self.passes.differs_alone
    }

    /// Whether a trial of only this test is worth its checkout.
    fn may_be_tried_alone(&self) -> bool {
        self.may_count_repeats() && !self.failures.was_missed_alone && !self.passes.was_missed_alone
    }

    fn lacking(&self, expected: TestOutcome) -> usize {
        let (tally, needed, needed_checkouts) = match expected {
            TestOutcome::Failed => (&self.failures, FAILURES, FAILING_CHECKOUTS),
            _ => (&self.passes, PASSES, 1),
        };
        let (tries, checkouts) = if self.may_count_repeats() {
            (
                tally.whole + tally.alone,
                tally.whole + tally.checkouts_alone,
            )
        } else {
            (tally.whole, tally.whole)
        };
        needed
            .saturating_sub(tries)
            .max(needed_checkouts.saturating_sub(checkouts))
    }
}

/// How often a test had the expected outcome on one tree, in the whole check and by itself.
struct Tally {
    expected: TestOutcome,
    whole: usize,
    alone: usize,
    /// The trials in which it ran only by itself.
    checkouts_alone: usize,
    differs_in_whole: bool,
    differs_alone: bool,
    /// Such a trial has had no outcome for it.
    was_missed_alone: bool,
}

impl Tally {
    fn of(expected: TestOutcome, name: &str, trials: &[&Trial], first_failure: &Trial) -> Self {
        let mut tally = Self {
            expected,
            whole: 0,
            alone: 0,
            checkouts_alone: 0,
            differs_in_whole: false,
            differs_alone: false,
            was_missed_alone: false,
        };
        for trial in trials {
            tally.add(trial, name, first_failure);
        }
        tally
    }

    /// `first_failure` is the trial in which the test is called `name`.
    fn add(&mut self, trial: &Trial, name: &str, first_failure: &Trial) {
        let alone = trial.outcomes_alone(name);
        if trial.is_whole() {
            self.whole += 1;
            self.differs_in_whole |= trial.outcome_of(name, first_failure) != Some(self.expected);
        } else if alone.is_empty() || trial.obstacle().is_some() {
            self.was_missed_alone = true;
            return;
        } else {
            self.checkouts_alone += 1;
            // Something in the check may have kept our filter from the runner. Only the counts of a complete run
            // of the same tree can show that.
            let (now, first) = (&trial.tests, &first_failure.tests);
            let has_run_all = self.expected == TestOutcome::Failed
                && first_failure.ran_every_test()
                && (now.ran(), now.skipped) == (first.ran(), first.skipped);
            self.differs_in_whole |= has_run_all && alone[0] != self.expected;
        }
        self.alone += alone.iter().filter(|it| **it == self.expected).count();
        self.differs_alone |= alone.iter().any(|it| *it != self.expected);
    }
}
