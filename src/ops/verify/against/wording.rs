//! Puts the answers to both questions into the sentences and reasons that a receipt keeps.

use super::edited_file::names;
use super::new_tests::WithoutChange;
use super::old_tests::OldTests;
use super::split::Split;
use crate::model::receipt::{BrokenTest, MAX_LISTED};
use crate::model::text;
use crate::model::verdict::{Code, Judgement, Reason};

/// How many failing earlier tests get a reason of their own.
const MAX_EXPLAINED: usize = 5;
const MAX_NAME_CHARS: usize = 200;

/// What one of the two questions came to.
#[derive(Default)]
pub struct Finding {
    /// What speaks for the change.
    pub seen: Option<String>,
    pub judgement: Judgement,
    pub fail_without: Vec<String>,
    pub earlier_passed: Option<u64>,
    pub earlier_failed: Vec<BrokenTest>,
}

impl From<Reason> for Finding {
    fn from(reason: Reason) -> Self {
        Self {
            judgement: reason.into(),
            ..Self::default()
        }
    }
}

/// For a change that leaves nothing to find out.
pub fn without_code(split: &Split) -> String {
    match (&split.tests[..], &split.docs[..]) {
        ([], []) => "nothing that it depends on changed".to_owned(),
        ([], docs) => format!("only docs changed: {}", names(docs)),
        (tests, []) => format!("only tests changed: {}", names(tests)),
        (tests, docs) => format!(
            "only tests and docs changed: {}",
            names(tests.iter().chain(docs))
        ),
    }
}

/// What a reviewer should know of such a change.
pub fn remarks_without_code(split: &Split) -> Vec<String> {
    let mut remarks = Vec::new();
    let removed = split.removed_tests();
    if !removed.is_empty() {
        let tests = text::count(removed.len(), "test");
        remarks.push(format!("it removes {tests}: {}", text::list(&removed)));
    }
    let helpers = split.helpers();
    if !helpers.is_empty() {
        remarks.push(format!(
            "taken for tests by name only: {}; if that is wrong, set `test_files`",
            names(helpers)
        ));
    }
    remarks
}

pub fn of_new_tests(answer: &WithoutChange, split: &Split) -> Finding {
    const WEAKER: &str =
        "which shows that they use the new code, and not that they check what it does";
    let mut finding = Finding::default();
    match answer {
        WithoutChange::TestsFail {
            names,
            may_be_more,
            may_only_fail_to_import,
            remarks,
        } => {
            finding.judgement.limitations.clone_from(remarks);
            let at_least = if *may_be_more { "at least " } else { "" };
            let tests = counted(names.len(), "test", "fails", "fail");
            finding.seen = Some(format!(
                "{at_least}{tests} without this change: {}",
                text::list(names)
            ));
            finding.fail_without = names
                .iter()
                .take(MAX_LISTED)
                .map(|it| text::clip(it, MAX_NAME_CHARS))
                .collect();
            if *may_only_fail_to_import {
                finding.judgement.limitations.push(format!(
                    "some tests fail to build or import without the change, {WEAKER}"
                ));
            }
        }
        WithoutChange::NoNewTestPasses(why) => {
            let detail = format!("the tests do not build or load without the change, but {why}");
            finding.judgement = Code::ChangeUntested.because(detail).into();
        }
        WithoutChange::TestsDoNotBuild { how, remarks } => {
            finding.judgement.limitations.clone_from(remarks);
            finding.seen =
                Some("the new tests do not build or load without this change".to_owned());
            finding.judgement.limitations.push(format!(
                "the tests only fail to build or import without the change, {WEAKER} ({how})"
            ));
        }
        WithoutChange::NoTestFails {
            passed,
            remarks,
            had_new_dependencies,
            ..
        } => {
            let dependencies = split.dependencies.iter().filter(|_| !had_new_dependencies);
            let changed = names(split.code.iter().chain(dependencies));
            let tests = counted(*passed as usize, "test", "passes", "pass");
            let detail = format!("no test notices the change to {changed}: {tests} without it too");
            finding.judgement = Judgement {
                reasons: vec![Code::ChangeUntested.because(detail)],
                limitations: remarks.clone(),
            };
        }
    }
    finding
}

pub fn of_old_tests(answer: OldTests) -> Finding {
    let OldTests {
        passed,
        mut broken,
        gaps,
        mut remarks,
        hidden_failures,
        base_has_none,
        base_is_broken,
    } = answer;
    remarks.splice(0..0, hidden_failures);
    for test in &mut broken {
        test.name = text::clip(&test.name, MAX_NAME_CHARS);
    }
    let mut details: Vec<String> = broken.iter().take(MAX_EXPLAINED).map(describe).collect();
    if let Some(rest) = broken.get(MAX_EXPLAINED..).filter(|it| !it.is_empty()) {
        let names: Vec<&String> = rest.iter().map(|it| &it.name).collect();
        details.push(format!(
            "{}: {}",
            counted(names.len(), "more earlier test", "fails", "fail"),
            text::list(&names)
        ));
    }
    details.extend(gaps);

    let all = if remarks.is_empty() && passed > 1 {
        "all "
    } else {
        ""
    };
    let seen = match passed {
        0 if base_has_none => "the base had no tests".to_owned(),
        0 if remarks.is_empty() => "no earlier test was seen to run".to_owned(),
        0 => "no earlier test was seen to pass".to_owned(),
        _ if base_is_broken => format!(
            "{} on the new code",
            counted(passed as usize, "earlier test", "passes", "pass")
        ),
        _ => format!(
            "{all}{}",
            counted(
                passed as usize,
                "earlier test",
                "still passes",
                "still pass"
            )
        ),
    };
    broken.truncate(MAX_LISTED);
    Finding {
        seen: details.is_empty().then_some(seen),
        judgement: Judgement {
            reasons: details
                .into_iter()
                .map(|it| Code::OldTestsFail.because(it))
                .collect(),
            limitations: remarks,
        },
        earlier_passed: Some(passed),
        earlier_failed: broken,
        ..Finding::default()
    }
}

fn describe(test: &BrokenTest) -> String {
    match &test.hidden_by {
        Some(edit) => format!(
            "{} passed on the base and fails on the new code; {edit}",
            test.name
        ),
        None => format!("{} passed on the base and fails now", test.name),
    }
}

/// `1 test fails`, or `2 tests fail`.
fn counted(number: usize, noun: &str, one_does: &str, several_do: &str) -> String {
    format!(
        "{} {}",
        text::count(number, noun),
        if number == 1 { one_does } else { several_do }
    )
}
