//! The first question: does a test that passes now fail on the base's code?

use super::chance::{self, Difference, Noticing};
use super::comparison::Comparison;
use super::edited_file::{EditedFile, names};
use super::edited_tests::{NewTests, added_or_edited, have_new_lines_around_tests, with_new_lines};
use super::signs_of_chance::with_signs_of_chance;
use super::trial::Trial;
use super::trials::{Files, NoAnswer, inconclusive, unusable_base};
use crate::ecosystem::change_parts;
use crate::model::receipt::TestOutcome;
use crate::model::text;
use crate::model::verdict::Code;

const MIX: &str = "the base's code with the new tests";

pub enum WithoutChange {
    TestsFail {
        names: Vec<String>,
        /// The runner named only some of its failures.
        may_be_more: bool,
        /// The log shows a failed import, which may be all that is wrong with them.
        may_only_fail_to_import: bool,
        remarks: Vec<String>,
    },
    /// The new tests cannot be built or loaded there. This says how that showed.
    TestsDoNotBuild { how: String, remarks: Vec<String> },
    /// The same, and no new test is known to pass with the change either. This says why.
    NoNewTestPasses(String),
    NoTestFails {
        /// The base's code with the new tests.
        files: Files,
        /// The added and edited tests that passed there. Empty if tests have no names.
        new_names: Vec<String>,
        passed: u64,
        skipped: u64,
        /// Every test that runs now ran there too, and passed.
        all_passed: bool,
        new_ones_ran: NewOnesRan,
        /// The base's code had the manifests of the change, so nothing is known of those.
        had_new_dependencies: bool,
        /// The failures that do not count, and why.
        remarks: Vec<String>,
    },
}

/// Whether the added and edited tests are among those that passed on the base's code.
#[derive(Clone, Copy)]
pub enum NewOnesRan {
    Yes,
    No,
    NotShownByNames,
}

/// `now` is a trial of the change.
pub fn ask(comparison: &mut Comparison, now: Trial) -> Result<WithoutChange, NoAnswer> {
    if !has_passing_test(&now) {
        return Err(inconclusive("no test passes with the change", &now).into());
    }
    let old_code = run_without_change(comparison)?;
    judge(comparison, now, old_code, Vec::new())
}

/// The same for a change that only deletes tests, and is known to break an earlier one. A run of the base may then be enough.
pub fn ask_beside_broken_test(
    comparison: &mut Comparison,
    now: Trial,
) -> Result<WithoutChange, NoAnswer> {
    match answer_from_base(comparison, &now)? {
        Some(answer) => Ok(answer),
        None => ask(comparison, now),
    }
}

fn has_passing_test(trial: &Trial) -> bool {
    trial.obstacle().is_none() && trial.tests.passed > 0
}

/// If the change only deletes tests, those that are left are the base's own, and its pass shows that they pass without the
/// change. One of them might not if it had needed a deleted test to run before it. So this is only for a change whose
/// verdict the other question has settled.
fn answer_from_base(
    comparison: &mut Comparison,
    now: &Trial,
) -> Result<Option<WithoutChange>, NoAnswer> {
    let Comparison {
        trials,
        split,
        base,
        ..
    } = comparison;
    if !has_passing_test(now) || !split.dependencies.is_empty() || now.tests.failed > 0 {
        return Ok(None);
    }
    // The count shows that what was deleted were tests of this check, and not data that looks like them.
    let has_passed_them = |it: &Trial| {
        it.judgement.supported()
            && it.tests.failed == 0
            && it.tests.passed > now.tests.passed
            && now.passes_missing_from(it).is_none_or(|it| it.is_empty())
    };
    let Some(of_base) = trials
        .find_without_running(*base, |_| true)?
        .filter(has_passed_them)
    else {
        return Ok(None);
    };

    let (files, of_base) = (*base, trials.note_use(of_base));
    let remark = "the tests that are left passed on the base together with the deleted ones, and were not tried there without them";
    let remarks = vec![remark.to_owned()];
    let mut answer = without_failure(comparison, files, &of_base, now, false, remarks)?;
    if let WithoutChange::NoTestFails { passed, .. } = &mut answer {
        // The base's count has the deleted tests in it.
        *passed = now.tests.passed;
    }
    Ok(Some(answer))
}

fn judge(
    comparison: &mut Comparison,
    now: Trial,
    old_code: OldCodeTrial,
    mut remarks: Vec<String>,
) -> Result<WithoutChange, NoAnswer> {
    let OldCodeTrial {
        files,
        trial: without,
        has_new_dependencies,
    } = old_code;
    let failing = now.failures(comparison.quarantine());
    let mut failures = without.failures(comparison.quarantine());
    let now = if failures.is_empty() && !without.is_broken() {
        now
    } else {
        comparison.counterpart(comparison.now, &without)?
    };

    let fails_now = |name: &String| now.outcome_of(name, &without) == Some(TestOutcome::Failed);
    if !failures.is_empty()
        && failures.iter().all(fails_now)
        && change_parts::shows_outage(&now.log)
    {
        let what = "the same tests fail with and without the change, and a service may be down";
        return Err(inconclusive(what, &now).into());
    }

    if !failing.is_empty() {
        remarks.push(format!("failing with the change: {}", text::list(&failing)));
    }
    failures.retain(|name| !failing.contains(name));
    let mut remark = |why_not: &str, tests: Vec<String>| {
        if !tests.is_empty() {
            remarks.push(format!("{why_not}: {}", text::list(&tests)));
        }
    };
    let passes_now = |name: &str| now.outcome_of(name, &without) == Some(TestOutcome::Passed);
    remark(
        "failed without the change, but not known to pass with it",
        failures.extract_if(.., |name| !passes_now(name)).collect(),
    );
    let difference = Difference {
        fails_on: files,
        first_failure: &without,
        passes_on: comparison.now,
        passes: &[&now],
    };
    let (why, doubted) = failures_by_chance(comparison, &difference, &failures)?;
    failures.retain(|name| !doubted.contains(name));
    remark(why, doubted);

    if !failures.is_empty() {
        return Ok(WithoutChange::TestsFail {
            names: failures,
            may_be_more: !without.names_every_failure(),
            may_only_fail_to_import: change_parts::shows_build_error(&without.log),
            remarks,
        });
    }
    if without.is_broken() {
        if !now.builds() {
            return Err(inconclusive(
                "in a fresh checkout, the tests do not build with the change either",
                &now,
            )
            .into());
        }
        let needed = chance::EarlyEnds::TO_NOTICE;
        if let Some(trial) =
            chance::unbroken_trial(&mut comparison.trials, files, &without, &now, needed)?
        {
            let unbroken = OldCodeTrial {
                files,
                trial,
                has_new_dependencies,
            };
            return judge(
                comparison,
                now,
                unbroken,
                vec![chance::UNSTEADY_RUN.to_owned()],
            );
        }
        let of_base = comparison
            .trials
            .find_without_running(comparison.base, |_| true)?;
        return Ok(
            match why_no_new_test_passes(&now, of_base.as_ref(), &comparison.split.tests) {
                Some(why) => WithoutChange::NoNewTestPasses(why),
                None => WithoutChange::TestsDoNotBuild {
                    how: without.summary(),
                    remarks,
                },
            },
        );
    }
    without_failure(
        comparison,
        files,
        &without,
        &now,
        has_new_dependencies,
        remarks,
    )
}

/// Those of `failures`, which came on the base's code, that may be down to chance, and what to say of them.
fn failures_by_chance(
    comparison: &mut Comparison,
    difference: &Difference,
    failures: &[String],
) -> Result<(&'static str, Vec<String>), NoAnswer> {
    let Comparison {
        trials, split, now, ..
    } = comparison;
    let on_new_code = trials.known_failures(*now)?;
    let with_signs = with_signs_of_chance(&trials.context.repo, failures, split);
    let is_new = added_or_edited(&split.tests);
    let noticing = failures.iter().map(|name| Noticing {
        name: name.clone(),
        is_edited: is_new(name),
        is_suspect: on_new_code.has(name)
            || with_signs.contains(name)
            || difference.first_failure.has_passed_alone(name),
    });
    chance::doubted_among_noticing(trials, difference, noticing.collect())
}

/// A test file that does not load on the base shows nothing, unless it has a new test that passes now.
fn why_no_new_test_passes(
    now: &Trial,
    of_base: Option<&Trial>,
    files: &[EditedFile],
) -> Option<String> {
    let adds_only_imports = |file: &EditedFile| {
        file.without_imports()
            .added_lines()
            .all(change_parts::is_comment)
    };
    if files.iter().any(|file| file.added_lines().next().is_some())
        && files.iter().all(adds_only_imports)
    {
        return Some("the tests got only new imports".to_owned());
    }
    let not_passed = |trial: &Trial| trial.tests.total() - trial.tests.passed;
    let titles = if let Some(passed) = now.passed_names() {
        let new_ones = NewTests::among(passed, files);
        (not_passed(now) > 0 && !new_ones.some_ran).then_some(new_ones.not_run)?
    } else {
        // With no names the counts show it: no more pass than on the base, and there is a failure or a skip for each new test.
        let titles = Vec::from_iter(files.iter().flat_map(with_new_lines).map(|it| it.title));
        let of_base = of_base?;
        let has_no_new_pass = now.tests.passed <= of_base.tests.passed
            && not_passed(now) >= not_passed(of_base) + titles.len() as u64;
        has_no_new_pass.then_some(titles)?
    };
    (!titles.is_empty()).then(|| {
        format!(
            "no added or edited test passes with it: {}",
            text::list(&titles)
        )
    })
}

/// A trial of the base's code with the new tests.
struct OldCodeTrial {
    files: Files,
    trial: Trial,
    has_new_dependencies: bool,
}

/// Tries the new dependencies first, and the base's own if its code cannot work with those.
fn run_without_change(comparison: &mut Comparison) -> Result<OldCodeTrial, NoAnswer> {
    let Comparison {
        trials,
        mixes,
        split,
        base,
        now,
    } = comparison;
    let passing_since = trials.passing_since(*now)?;
    for mix in &mixes.without_change {
        let name = if split.tests.is_empty() {
            base.name
        } else {
            MIX
        };
        let packages = if mix.has_new_dependencies {
            now.packages
        } else {
            base.packages
        };
        let files = Files {
            tree: mix.tree,
            name,
            packages,
            reuses_failures_after: passing_since,
            repeats_of_failures: chance::REPEATS_OF_NOTICING,
            ..*base
        };
        let trial = trials.get(files)?;
        let chosen = |trial| OldCodeTrial {
            files,
            trial,
            has_new_dependencies: mix.has_new_dependencies,
        };
        if let Some(obstacle) = trial.obstacle() {
            if mix.has_new_dependencies && obstacle.code == Code::SetupFailed {
                continue;
            }
            return Err(inconclusive(&format!("{name} could not be tested"), &trial).into());
        }
        if trial.judgement.supported() {
            return Ok(chosen(trial));
        }

        let control = Files {
            tree: mix.control,
            packages,
            ..*base
        };
        if mix.has_new_dependencies {
            let name = "the base with the new dependencies";
            if trials
                .get_in_checkout(Files { name, ..control })?
                .judgement
                .supported()
                || !split.base_has_tests()
            {
                return Ok(chosen(trial));
            }
            continue;
        }
        if !split.dependencies.is_empty() && change_parts::lacks_package(&trial.log) {
            let what = format!(
                "a test may fail without the change only for want of a dependency in {}",
                names(&split.dependencies)
            );
            return Err(inconclusive(&what, &trial).into());
        }
        if trial.is_broken() && split.base_has_tests() {
            let of_base = trials.get_in_checkout(control)?;
            if !of_base.builds() {
                return Err(unusable_base(&of_base).into());
            }
        }
        return Ok(chosen(trial));
    }
    unreachable!("the last mix has the base's own dependencies")
}

fn without_failure(
    comparison: &Comparison,
    files: Files,
    without: &Trial,
    now: &Trial,
    had_new_dependencies: bool,
    mut remarks: Vec<String>,
) -> Result<WithoutChange, NoAnswer> {
    let split = &comparison.split;
    let only_now = now.passes_missing_from(without).unwrap_or_default();
    let own_name = |name: &str| name.rsplit("::").next().unwrap_or_default().to_owned();
    let left_behind = |tests: &[String]| -> Vec<&String> {
        let is_left = |name: &&String| {
            tests.contains(&own_name(name)) && without.lacks_test_called(&own_name(name))
        };
        only_now.iter().filter(is_left).collect()
    };
    let in_new_code = left_behind(&split.tests_in_new_code);
    if !in_new_code.is_empty() {
        return Ok(WithoutChange::TestsDoNotBuild {
            how: format!(
                "they are inside files that it lacks: {}",
                text::list(&in_new_code)
            ),
            remarks,
        });
    }

    let in_new_module = left_behind(&split.tests_in_new_module);
    if !in_new_module.is_empty() {
        let cause = format!(
            "some new tests are in a file that the base does not declare, so they did not run there: {}; declare it with `#[cfg(test)] mod name;`",
            text::list(&in_new_module)
        );
        return Err(Code::NotCheckable.because(cause).into());
    }

    let has_hidden_test =
        |file: &&EditedFile| file.added_lines().any(change_parts::is_line_of_test);
    let mixed: Vec<&EditedFile> = split.code.iter().filter(has_hidden_test).collect();
    if !mixed.is_empty() {
        let cause = format!(
            "no test file notices the change, but there are new tests among its code, which cannot be run without it: {}",
            names(mixed)
        );
        return Err(Code::NotCheckable.because(cause).into());
    }
    if !without.ran_every_test() {
        return Err(inconclusive("not every test ran without the change", without).into());
    }

    if had_new_dependencies {
        remarks.push(format!(
            "the base's code was given the new {}, so it is not known whether a test notices that",
            names(&split.dependencies)
        ));
    }
    let all_passed = without.tests.failed == 0
        && without.tests.passed >= now.tests.passed
        && only_now.is_empty()
        && !had_new_dependencies;
    if without.tests.ran() < now.tests.ran() {
        remarks.push(format!(
            "{} that run now did not run without the change",
            text::count(now.tests.ran() - without.tests.ran(), "test")
        ));
    }
    let is_new = added_or_edited(&split.tests);
    let has_skipped_new_one = without.skipped_names().iter().any(|name| is_new(name));
    let may_have_skipped_new_case =
        without.tests.skipped > 0 && have_new_lines_around_tests(&split.tests);
    let new_ones = without
        .passed_names()
        .map(|passed| NewTests::among(passed, &split.tests));
    if let Some(not_run) = new_ones
        .as_ref()
        .map(|it| &it.not_run)
        .filter(|it| !it.is_empty())
    {
        remarks.push(format!(
            "added or edited, and not seen to run under this check: {}",
            text::list(not_run)
        ));
    }
    let new_ones_ran = match new_ones {
        Some(it) if !it.some_ran || !it.not_run.is_empty() || has_skipped_new_one => NewOnesRan::No,
        Some(_) if !may_have_skipped_new_case => NewOnesRan::Yes,
        _ => NewOnesRan::NotShownByNames,
    };
    let passed_names = without.passed_names().into_iter().flatten();
    Ok(WithoutChange::NoTestFails {
        files,
        new_names: passed_names.filter(|name| is_new(name)).cloned().collect(),
        passed: without.tests.passed,
        skipped: without.tests.skipped,
        all_passed,
        had_new_dependencies,
        new_ones_ran,
        remarks,
    })
}
