//! The gate's use of the experiments of `verify --against`.

use super::observed::Observed;
use super::old_code::{MAX_BASES, drafts, earlier_states};
use super::work::Work;
use crate::model::error::Result;
use crate::model::policy::Check;
use crate::model::text;
use crate::model::verdict::{Advice, Code, Judgement};
use crate::ops::verify::against::{
    Answers, Base, Experiments, NewTest, OnOldCode, Questions, TimeLimit,
};
use crate::trust::Trust;
use std::time::{Duration, Instant};

/// "Added a regression test" holds if some test that passes now fails on the old code.
pub fn regression(
    work: &Work,
    checks: &[Check],
    says_it_fails: bool,
    time_left: Duration,
) -> Result<Observed> {
    let bases = earlier_states(work)?;
    let mut gaps = Judgement::default();
    let mut has_passed_on_old_code = false;
    let mut is_in_doubt = bases.len() > MAX_BASES;
    let mut without_code = None;
    let end = Instant::now() + time_left;
    for base in bases.into_iter().take(MAX_BASES) {
        let may_block = says_it_fails && !is_in_doubt;
        let questions = if may_block {
            Questions::WhetherNewTestsPass
        } else {
            Questions::OnlyNewTests
        };
        for answers in ask(work, checks, base, questions, end)? {
            if answers.without_code.is_some() {
                without_code = answers.without_code;
                continue;
            }
            if let Some(seen) = &answers.new_tests.seen
                && let Some(why) = why_not_the_claimed_test(&answers, work.request.message)
            {
                is_in_doubt = true;
                gaps = Code::ChangeUntested
                    .because(format!("{seen}; but {why}"))
                    .into();
                continue;
            }
            if let Some(seen) = answers.new_tests.seen {
                return Ok(Observed {
                    judgement: answers.new_tests.judgement,
                    ..Observed::holds(seen)
                });
            }
            let new_ones_pass = answers.on_old_code == OnOldCode::NewOnesPass;
            has_passed_on_old_code |= new_ones_pass;
            is_in_doubt |= !new_ones_pass;
            gaps = answers.new_tests.judgement;
            gaps.reasons.extend(answers.old_tests.judgement.reasons);
        }
    }

    if says_it_fails && has_passed_on_old_code && !is_in_doubt {
        if passes_on_every_draft(work, checks, end)? {
            let detail =
                "every test, the new ones included, passes on the code from before this work";
            return Ok(Observed::because(Code::PassesWithoutChange, detail));
        }
        gaps.limitations
            .push("the bug may have come and gone within this turn".to_owned());
    }
    if gaps.reasons.is_empty() {
        let cause = without_code.unwrap_or_else(|| {
            "there is no test command, or no earlier state of the files".to_owned()
        });
        return Ok(Observed::because(
            Code::BaseUnknown,
            format!("the code from before the fix is not known: {cause}"),
        ));
    }
    Ok(Observed {
        cure: gaps.has(Code::Timeout).then_some(Advice::RaiseBudget),
        judgement: gaps,
        ..Observed::default()
    })
}

/// The tests that fail on the old code need not be the one that is said to have been added.
fn why_not_the_claimed_test(answers: &Answers, message: &str) -> Option<String> {
    if !answers.edits_tests {
        return Some("no test was added or edited".to_owned());
    }
    // A title such as "works" is in a message by chance.
    let is_distinct =
        |test: &&NewTest| test.title.contains(['_', ' ']) || test.title.starts_with("Test");
    let named: Vec<&NewTest> = answers
        .edited_tests
        .iter()
        .filter(is_distinct)
        .filter(|test| text::has_word(message, &test.title))
        .collect();
    let first = named
        .first()
        .filter(|_| named.iter().all(|test| !test.fails_without))?;
    Some(format!("{} does not", first.title))
}

/// A draft can be broken in any way, so a failure there only spares the agent and proves nothing.
fn passes_on_every_draft(work: &Work, checks: &[Check], end: Instant) -> Result<bool> {
    let Some(drafts) = drafts(work)? else {
        return Ok(false);
    };
    for draft in drafts {
        let answers = ask(work, checks, draft, Questions::OnlyNewTests, end)?;
        if answers
            .iter()
            .any(|it| it.without_code.is_none() && it.on_old_code == OnOldCode::MayFail)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// What the earlier tests show of the new code. Only a gap lowers the verdict: that they could not
/// be run is a limitation.
pub fn earlier_tests(work: &Work, checks: &[Check], time_left: Duration) -> Result<Judgement> {
    let mut judgement = Judgement::default();
    let Some(commit) = work.base()? else {
        return Ok(judgement);
    };
    let base = Base {
        tree: work.repo.commit(commit)?.tree,
        commit: Some(commit),
    };
    for answers in ask(
        work,
        checks,
        base,
        Questions::OnlyOldTests,
        Instant::now() + time_left,
    )? {
        let Judgement {
            reasons,
            limitations,
        } = answers.old_tests.judgement;
        judgement.limitations.extend(limitations);
        for reason in reasons {
            if reason.code == Code::OldTestsFail {
                judgement.reasons.push(reason);
            } else {
                judgement.limitations.push(format!(
                    "the earlier tests were not checked: {}",
                    reason.detail
                ));
            }
        }
    }
    Ok(judgement)
}

fn ask(
    work: &Work,
    checks: &[Check],
    base: Base,
    questions: Questions,
    end: Instant,
) -> Result<Vec<Answers>> {
    // The gate believes only what this clone has seen.
    let trust = Trust::in_own_key_only(Some(work.context.key()?.public().to_owned()));
    let time_limit = TimeLimit {
        for_each_command: None,
        end: Some(end),
    };
    let mut experiments = Experiments::here(work.context, &work.target, &trust, time_limit);
    checks
        .iter()
        .map(|check| experiments.ask(check, base, questions))
        .collect()
}
