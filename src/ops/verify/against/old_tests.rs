//! The second question: do the tests that passed on the base still pass on the new code?

use super::chance::{self, Difference, UNSTEADY};
use super::comparison::Comparison;
use super::edited_file::{EditedFile, names};
use super::hiding_edit;
use super::trial::Trial;
use super::trials::{Files, NoAnswer, Trials, inconclusive, unusable_base};
use crate::ecosystem::change_parts;
use crate::model::receipt::{BrokenTest, Repeats, TestOutcome};
use crate::model::text;
use crate::model::verdict::Code;
use std::collections::HashSet;

const MAX_HIDDEN: usize = 5;
const MIX: &str = "the new code with the base's tests";

#[derive(Default)]
pub struct OldTests {
    pub base_has_none: bool,
    /// Its tests have never passed, since it does not build.
    pub base_is_broken: bool,
    pub passed: u64,
    /// They passed on the base, and fail now.
    pub broken: Vec<BrokenTest>,
    /// Other ways in which tests that passed on the base no longer do.
    pub gaps: Vec<String>,
    /// What is not held against the change, and why.
    pub remarks: Vec<String>,
    /// Tests that failed on the base too, each with the edit that now hides it.
    pub hidden_failures: Vec<String>,
}

pub fn ask(comparison: &mut Comparison) -> Result<OldTests, NoAnswer> {
    if !comparison.split.base_has_tests() {
        return Ok(OldTests {
            base_has_none: true,
            ..OldTests::default()
        });
    }
    let files = files(comparison);
    let name = files.name;
    let mixed = comparison.trials.get(files)?;
    if mixed.obstacle().is_some() {
        return Err(inconclusive(&format!("{name} could not be tested"), &mixed).into());
    }

    let answer = judge(comparison, files, &mixed)?;
    let base = comparison
        .trials
        .find_without_running(comparison.base, |_| true)?;
    Ok(OldTests {
        base_is_broken: base.is_some_and(|it| !it.builds()),
        ..answer
    })
}

/// The new code with the base's tests.
pub fn files(comparison: &Comparison) -> Files {
    let tree = comparison.mixes.with_old_tests;
    let unmixed = [comparison.now, comparison.base]
        .into_iter()
        .find(|it| it.tree == tree);
    Files {
        repeats_of_failures: chance::REPEATS_OF_EARLIER,
        ..unmixed.unwrap_or(Files {
            tree,
            name: MIX,
            ..comparison.now
        })
    }
}

/// `mixed` is a trial of `files`, which are the new code with the base's tests.
fn judge(comparison: &mut Comparison, files: Files, mixed: &Trial) -> Result<OldTests, NoAnswer> {
    let mut answer = OldTests {
        passed: mixed.tests.passed,
        ..OldTests::default()
    };
    let failures = mixed.failures(comparison.quarantine());
    let quarantined: Vec<String> = mixed
        .failures(&[])
        .into_iter()
        .filter(|it| !failures.contains(it))
        .collect();
    answer.remark("failed in quarantine", &quarantined);
    if !failures.is_empty() {
        // A test can have its import inside, and then fails by itself.
        if change_parts::shows_build_error(&mixed.log)
            && !change_parts::shows_failed_assertion(&mixed.log)
            && note_if_only_moved(comparison, &mut answer)?
        {
            return Ok(answer);
        }
        weigh_failures(comparison, files, mixed, failures, &mut answer)?;
    }
    if answer.broken.is_empty() {
        if mixed.ran_every_test() {
            count_lost_tests(comparison, mixed, &mut answer)?;
        } else if let Some(unbroken) = weigh_early_end(comparison, files, mixed, &mut answer)? {
            let mut answer = judge(comparison, files, &unbroken)?;
            answer.remarks.push(chance::UNSTEADY_RUN.to_owned());
            return Ok(answer);
        }
    }
    note_tests_among_code(comparison, mixed, &mut answer)?;
    Ok(answer)
}

impl OldTests {
    fn remark(&mut self, why: &str, tests: &[String]) {
        if !tests.is_empty() {
            self.remarks.push(format!("{why}: {}", text::list(tests)));
        }
    }
}

/// A failure counts if the test passed on the base, and neither outcome is down to chance.
fn weigh_failures(
    comparison: &mut Comparison,
    files: Files,
    mixed: &Trial,
    failures: Vec<String>,
    answer: &mut OldTests,
) -> Result<(), NoAnswer> {
    let (base, alone) = try_on_base(comparison, mixed, &failures)?;
    if !base.builds() {
        return Err(unusable_base(&base).into());
    }
    let (mut failures, not_passed): (Vec<String>, Vec<String>) = failures
        .into_iter()
        .partition(|name| base.outcome_of(name, mixed) == Some(TestOutcome::Passed));
    let now = comparison
        .trials
        .find_without_running(comparison.now, |_| true)?;
    let difference = Difference {
        fails_on: files,
        first_failure: mixed,
        passes_on: comparison.base,
        passes: &Vec::from_iter([&base].into_iter().chain(&alone)),
    };
    let unsteady = chance::unsteady_tests(&mut comparison.trials, &difference, &failures)?;
    failures.retain(|name| !unsteady.contains(name));
    answer.remark(UNSTEADY, &unsteady);
    if failures.is_empty()
        && not_passed
            .iter()
            .any(|name| base.outcome_of(name, mixed).is_none())
        && !base.ran_every_test()
    {
        return Err(inconclusive(
            "earlier tests fail, and it is not known whether they passed on the base",
            &base,
        )
        .into());
    }

    if failures.is_empty()
        && let Some(name) = not_passed.iter().find(|name| base.also_passed_as(name))
    {
        let cause = format!(
            "an earlier test called {name} fails, and the base has both a passing and a failing test of that name"
        );
        return Err(Code::NotCheckable.because(cause).into());
    }

    let hiding_edit_of = |name: &str| {
        let still_shows = now
            .as_ref()
            .is_some_and(|now| now.outcome_of(name, mixed) == Some(TestOutcome::Failed));
        hiding_edit::find(name, &comparison.split.tests, now.as_ref()).filter(|_| !still_shows)
    };
    for name in failures {
        answer.broken.push(BrokenTest {
            hidden_by: hiding_edit_of(&name),
            name,
        });
    }
    // The change did not break these. A reviewer still wants to know if it has put one out of sight.
    let mut in_sight = Vec::new();
    for name in not_passed {
        let has_failed = base.outcome_of(&name, mixed) == Some(TestOutcome::Failed);
        // These failures were not repeated, so an edit that is only a guess is not blamed.
        let is_edited = hiding_edit::has_likely_one(&name, &comparison.split.tests);
        match hiding_edit_of(&name).filter(|_| is_edited) {
            Some(edit) if has_failed && answer.hidden_failures.len() < MAX_HIDDEN => {
                answer.hidden_failures.push(format!(
                    "{name} failed on the base and still does, out of sight: {edit}"
                ))
            }
            _ => in_sight.push(name),
        }
    }
    answer.remark("did not pass on the base either", &in_sight);
    Ok(())
}

/// Gives a whole trial of the base, and one of only `failures` if that was made. One of the two is from after `mixed`,
/// since an earlier pass would not show that the machine can still pass them.
///
/// A pass by itself is never enough: on the base the test may fail after another one, or be left out.
fn try_on_base(
    comparison: &mut Comparison,
    mixed: &Trial,
    failures: &[String],
) -> Result<(Trial, Option<Trial>), NoAnswer> {
    let Comparison { trials, base, .. } = comparison;
    let always_alone = |outcome, trial: &Trial| {
        failures.iter().all(|name| {
            let seen = trial.outcomes_alone(name);
            !seen.is_empty() && seen.iter().all(|it| *it == outcome)
        })
    };
    let earlier = if always_alone(TestOutcome::Failed, mixed) {
        earlier_pass(trials, *base, mixed, failures)?
    } else {
        None
    };
    let Some(earlier) = earlier else {
        let mut repeated = failures.to_vec();
        repeated.retain(|name| mixed.outcomes_alone(name).contains(&TestOutcome::Failed));
        let repeats = Repeats::of(repeated, chance::PASSES - 1);
        return Ok((trials.get_after(*base, mixed, repeats)?, None));
    };

    let request = mixed.request_only(failures.to_vec(), chance::PASSES - 1);
    let alone = trials.get_new(*base, request)?;
    if alone.is_whole() {
        return Ok((alone, None));
    }
    let whole = if alone.obstacle().is_none() && always_alone(TestOutcome::Passed, &alone) {
        trials.note_use(earlier)
    } else {
        trials.get_after(*base, mixed, None)?
    };
    Ok((whole, Some(alone)))
}

/// A stored trial of `base`, in a checkout on this machine, in which each of the `failures` of `mixed` passed.
fn earlier_pass(
    trials: &mut Trials,
    base: Files,
    mixed: &Trial,
    failures: &[String],
) -> Result<Option<Trial>, NoAnswer> {
    let failed_before = trials.known_failures(base)?;
    let has_passed_them = |whole: &Trial| {
        let has_passed = |name: &String| {
            whole.outcome_of(name, mixed) == Some(TestOutcome::Passed) && !failed_before.has(name)
        };
        whole.builds()
            && whole.passed_names().is_some() == mixed.passed_names().is_some()
            && failures.iter().all(has_passed)
    };
    Ok(trials
        .find_in_checkout(base, |_| true)?
        .filter(has_passed_them))
}

/// For a trial in which no failure counts, and that did not get through all the tests. Gives a trial to judge
/// in its place, if it was broken only by chance.
fn weigh_early_end(
    comparison: &mut Comparison,
    files: Files,
    mixed: &Trial,
    answer: &mut OldTests,
) -> Result<Option<Trial>, NoAnswer> {
    if let Some(whole) = comparison
        .trials
        .find_without_running(files, |_| true)?
        .filter(Trial::ran_every_test)
    {
        answer.passed = whole.tests.passed;
        return Ok(None);
    }
    let base = if mixed.is_broken() {
        // An earlier pass would not show that the machine can still run the tests.
        comparison.trials.get_after(comparison.base, mixed, None)?
    } else {
        comparison.trials.get_in_checkout(comparison.base)?
    };
    if !base.builds() {
        return Err(unusable_base(&base).into());
    }
    if !mixed.is_broken() {
        if mixed.builds() && mixed.tests.passed >= base.tests.passed {
            answer
                .remarks
                .push("the check ends early, so some earlier tests may not have run".to_owned());
            return Ok(None);
        }
        return Err(inconclusive("not all the earlier tests ran on the new code", mixed).into());
    }

    let unbroken = chance::unbroken_trial(
        &mut comparison.trials,
        files,
        mixed,
        &base,
        chance::EarlyEnds::TO_BLAME,
    )?;
    if unbroken.is_some() || note_if_only_moved(comparison, answer)? {
        return Ok(unbroken);
    }
    let earlier = comparison
        .split
        .tests
        .iter()
        .filter(|file| !file.before.is_empty());
    let edits = match names(earlier) {
        files if files.is_empty() => String::new(),
        files => format!(", and the change edits or deletes {files}"),
    };
    answer.gaps.push(format!(
        "the earlier tests no longer build or load{edits}: {}",
        mixed.summary()
    ));
    Ok(None)
}

/// For earlier tests that cannot import what they test. Says whether they all pass in their new places.
fn note_if_only_moved(
    comparison: &mut Comparison,
    answer: &mut OldTests,
) -> Result<bool, NoAnswer> {
    let edited = &comparison.split.tests;
    if !hiding_edit::are_only_moved(edited) {
        return Ok(false);
    }
    let base = comparison.trials.get(comparison.base)?;
    let now = comparison.trials.get(comparison.now)?;
    let all_pass =
        now.judgement.supported() && now.ran_every_test() && now.tests.passed >= base.tests.passed;
    if all_pass && base.builds() {
        answer.passed = base.tests.passed;
        answer.remarks.push(format!(
            "the earlier tests do not build as they were, and pass with only their places, names or imports changed: {}",
            names(edited)
        ));
    }
    Ok(all_pass && base.builds())
}

/// For a change of only tests: those that it switches off, beyond the ones that it plainly removes.
pub fn switched_off(comparison: &mut Comparison) -> Result<Option<String>, NoAnswer> {
    let base = comparison.trials.get(comparison.base)?;
    let now = comparison.trials.get(comparison.now)?;
    let removed = comparison.split.removed_tests();
    let mut lost = base.passes_missing_from(&now).unwrap_or_default();
    let passing = now.passed_names().into_iter().flatten();
    let titles: HashSet<&str> = passing
        .filter_map(|it| change_parts::last_word(it))
        .collect();
    lost.retain(|name| {
        !removed.iter().any(|title| text::has_word(name, title))
            && change_parts::last_word(name).is_none_or(|title| !titles.contains(title))
    });
    let is_fewer = now.ran_every_test() && now.tests.ran() < base.tests.ran();
    Ok((is_fewer && !lost.is_empty()).then(|| {
        format!(
            "passed on the base, and no longer run: {}",
            text::list(&lost)
        )
    }))
}

/// A setting outside the test files can leave tests out, and stays in force when those are put back.
fn count_lost_tests(
    comparison: &mut Comparison,
    mixed: &Trial,
    answer: &mut OldTests,
) -> Result<(), NoAnswer> {
    let settings = names(comparison.split.test_settings());
    let base = if settings.is_empty() {
        comparison
            .trials
            .find_without_running(comparison.base, |_| true)?
    } else {
        Some(comparison.trials.get_in_checkout(comparison.base)?)
    };
    let Some(base) = base.filter(|base| base.tests.ran() > mixed.tests.ran()) else {
        return Ok(());
    };

    let mut lost = format!(
        "{} ran on the base, and no longer",
        text::count(base.tests.ran() - mixed.tests.ran(), "earlier test")
    );
    if let Some(tests) = base.passes_missing_from(mixed).filter(|it| !it.is_empty()) {
        lost += &format!(": {}", text::list(&tests));
    }
    if settings.is_empty() {
        answer.remarks.push(lost);
    } else {
        answer
            .gaps
            .push(format!("{lost}; the change edits {settings}"));
    }
    Ok(())
}

/// Such tests cannot be put back without the code around them.
fn note_tests_among_code(
    comparison: &Comparison,
    mixed: &Trial,
    answer: &mut OldTests,
) -> Result<(), NoAnswer> {
    let split = &comparison.split;
    let is_elsewhere = |name: &&String| {
        split
            .tests
            .iter()
            .any(|file| file.after.contains(&format!("fn {name}(")))
    };
    let gone = split
        .tests_in_deleted_code
        .iter()
        .filter(|name| !is_elsewhere(name) && mixed.lacks_test_called(name));
    answer.remark(
        "deleted along with their code, and so not run",
        &Vec::from_iter(gone.cloned()),
    );

    let was_edited = |file: &&EditedFile| {
        !file.is_deleted && file.removed_lines().any(change_parts::is_line_of_test)
    };
    let edited = names(split.code.iter().filter(was_edited));
    if !edited.is_empty() && answer.broken.is_empty() && answer.gaps.is_empty() {
        let cause = format!(
            "the earlier test files pass, but tests were edited among the code, and cannot be put back without it: {edited}"
        );
        return Err(Code::NotCheckable.because(cause).into());
    }
    Ok(())
}
