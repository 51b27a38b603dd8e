//! JUnit XML: a suite for each check. It is green only where the verdict is PROVEN.

use super::{ExportSet, JudgedTree};
use crate::model::error::Result;
use crate::model::receipt::TestOutcome;
use crate::model::text::markup;
use crate::model::verdict::{CheckResult, Reason, Verdict};
use crate::ops::check::JudgedReceipt;
use crate::sys::git::Repo;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Passed,
    Skipped,
    Failure,
    /// Could not be established, which is not the same as wrong.
    Error,
}

struct Case {
    name: String,
    mark: Mark,
    message: String,
}

struct Suite {
    name: String,
    millis: u64,
    properties: Vec<(&'static str, String)>,
    cases: Vec<Case>,
}

pub fn junit(repo: &Repo, export_set: &ExportSet) -> Result<String> {
    export_set.ensure_about_runs()?;
    let mut suites = Vec::new();
    for tree in &export_set.trees {
        for mut suite in suites_of(repo, tree) {
            if export_set.trees.len() > 1 {
                suite.name += &format!(" on {}", tree.name());
            }
            suites.push(suite);
        }
    }
    Ok(document(&suites))
}

/// A suite for each check, and one for the reasons that belong to no check.
fn suites_of(repo: &Repo, tree: &JudgedTree) -> Vec<Suite> {
    let mut suites = Vec::new();
    for check in &tree.summary.checks {
        suites.push(Suite::of(repo, check, tree.decisive(check)));
    }

    let general = tree.summary.general_reasons();
    if !general.is_empty() {
        suites.push(Suite {
            name: "policy".to_owned(),
            millis: 0,
            properties: Vec::new(),
            cases: vec![Case::of_verdict("policy", general)],
        });
    }
    suites
}

pub(super) fn of_receipt(repo: &Repo, judged: &JudgedReceipt) -> String {
    document(&[Suite::of(repo, &judged.as_check(None), Some(judged))])
}

impl Case {
    fn of_test(name: String, outcome: TestOutcome) -> Self {
        let mark = match outcome {
            TestOutcome::Passed => Mark::Passed,
            TestOutcome::Failed => Mark::Failure,
            TestOutcome::Skipped => Mark::Skipped,
        };
        Self {
            name,
            mark,
            message: "the runner reported a failure".to_owned(),
        }
    }

    fn of_verdict(name: &str, reasons: &[Reason]) -> Self {
        let mark = match reasons {
            [] => Mark::Passed,
            _ if reasons.iter().any(|reason| reason.code.refutes()) => Mark::Failure,
            _ => Mark::Error,
        };
        let grounds: Vec<String> = reasons
            .iter()
            .map(|reason| format!("{}: {}", reason.code.name(), reason.detail))
            .collect();
        Self {
            name: name.to_owned(),
            mark,
            message: format!("{} {}", Verdict::of(reasons).name(), grounds.join("; ")),
        }
    }

    fn xml(&self, suite: &str) -> String {
        let opening = format!(
            r#"    <testcase classname="{}" name="{}""#,
            markup(suite),
            markup(&self.name)
        );
        let element = match self.mark {
            Mark::Passed => return opening + "/>\n",
            Mark::Skipped => return opening + "><skipped/></testcase>\n",
            Mark::Failure => "failure",
            Mark::Error => "error",
        };
        format!(
            "{opening}><{element} message=\"{}\"/></testcase>\n",
            markup(&self.message)
        )
    }
}

impl Suite {
    fn of(repo: &Repo, check: &CheckResult, decisive: Option<&JudgedReceipt>) -> Self {
        let mut cases = Vec::new();
        if let Some(judged) = decisive {
            for (name, outcome) in judged.outcomes(repo) {
                // A failure beside a pass is in quarantine, and must not turn the suite red.
                let is_excused = outcome == TestOutcome::Failed && judged.judgement.supported();
                cases.push(Case::of_test(
                    name,
                    if is_excused {
                        TestOutcome::Skipped
                    } else {
                        outcome
                    },
                ));
            }
        }

        // The verdict gets a case of its own unless a test shows it already.
        let verdict = Case::of_verdict(check.label(), check.reasons());
        if cases.iter().all(|case| case.mark != verdict.mark) {
            cases.push(verdict);
        }

        Self {
            name: check.label().to_owned(),
            millis: decisive.map_or(0, |judged| judged.signed.receipt.duration_ms),
            properties: properties(check, decisive),
            cases,
        }
    }

    fn xml(&self) -> String {
        let name = markup(&self.name);
        let seconds = self.millis as f64 / 1000.0;
        let mut xml = format!(
            "  <testsuite name=\"{name}\" {} time=\"{seconds:.3}\">\n",
            counts(self.cases.iter())
        );
        xml += "    <properties>\n";
        for (name, value) in &self.properties {
            xml += &format!(
                "      <property name=\"{name}\" value=\"{}\"/>\n",
                markup(value)
            );
        }
        xml += "    </properties>\n";
        xml.extend(self.cases.iter().map(|case| case.xml(&self.name)));
        xml + "  </testsuite>\n"
    }
}

fn properties(
    check: &CheckResult,
    decisive: Option<&JudgedReceipt>,
) -> Vec<(&'static str, String)> {
    let mut properties = vec![
        ("verdict", check.verdict().name().to_owned()),
        ("tree", check.tree.to_string()),
    ];
    if let Some(commit) = check.commit {
        properties.push(("commit", commit.to_string()));
    }
    if let Some(judged) = decisive {
        properties.push(("receipt", judged.signed.id().to_string()));
        if let Some(tests) = &judged.signed.receipt.tests {
            properties.push(("counts", tests.counts()));
        }
    }
    if let Some(by) = &check.by {
        properties.push(("signer", by.signer.clone()));
        properties.push(("host", by.host.clone()));
    }
    for limitation in &check.limitations {
        properties.push(("limitation", limitation.clone()));
    }
    properties
}

fn counts<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let marked = |mark| cases.clone().filter(|case| case.mark == mark).count();
    let failures = marked(Mark::Failure);
    let errors = marked(Mark::Error);
    let skipped = marked(Mark::Skipped);
    format!(
        r#"tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}""#,
        cases.count()
    )
}

fn document(suites: &[Suite]) -> String {
    let totals = counts(suites.iter().flat_map(|suite| &suite.cases));
    let body: String = suites.iter().map(Suite::xml).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites name=\"git-receipt\" {totals}>\n{body}</testsuites>\n"
    )
}
