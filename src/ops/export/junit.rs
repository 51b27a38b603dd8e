//! JUnit XML: a suite for each check. It is green only where the verdict is PROVEN.

use super::ExportSet;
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
    for subject in &export_set.subjects {
        let checks = subject
            .summary
            .checks
            .iter()
            .map(|check| Suite::of(repo, check, subject.decisive(check)));
        let general = Some(subject.summary.general_reasons())
            .filter(|reasons| !reasons.is_empty())
            .map(|reasons| {
                let cases = vec![Case::of_verdict("policy", reasons)];
                Suite {
                    name: "policy".to_owned(),
                    millis: 0,
                    properties: Vec::new(),
                    cases,
                }
            });
        for mut suite in checks.chain(general) {
            if export_set.subjects.len() > 1 {
                suite.name += &format!(" on {}", subject.name());
            }
            suites.push(suite);
        }
    }
    Ok(document(&suites))
}

pub(super) fn of_receipt(repo: &Repo, judged: &JudgedReceipt) -> String {
    document(&[Suite::of(repo, &judged.as_check(None), Some(judged))])
}

impl Case {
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
        let case = |(name, outcome)| {
            let mark = match outcome {
                TestOutcome::Passed => Mark::Passed,
                TestOutcome::Failed => Mark::Failure,
                TestOutcome::Skipped => Mark::Skipped,
            };
            Case {
                name,
                mark,
                message: "the runner reported a failure".to_owned(),
            }
        };
        let mut cases: Vec<Case> = decisive
            .into_iter()
            .flat_map(|judged| judged.outcomes(repo))
            .map(case)
            .collect();
        let verdict = Case::of_verdict(check.label(), &check.reasons());
        if cases.iter().all(|case| case.mark != verdict.mark) {
            cases.push(verdict);
        }

        let receipt = decisive.map(|judged| &judged.signed.receipt);
        let mut properties = vec![
            ("verdict", check.verdict().name().to_owned()),
            ("tree", check.tree.to_string()),
        ];
        properties.extend(check.commit.map(|commit| ("commit", commit.to_string())));
        properties.extend(decisive.map(|judged| ("receipt", judged.signed.id().to_string())));
        properties.extend(
            receipt
                .and_then(|receipt| receipt.tests.as_ref())
                .map(|tests| ("counts", tests.counts())),
        );
        properties.extend(
            check
                .limitations
                .iter()
                .map(|limitation| ("limitation", limitation.clone())),
        );
        Self {
            name: check.label().to_owned(),
            millis: receipt.map_or(0, |it| it.duration_ms),
            properties,
            cases,
        }
    }

    fn xml(&self) -> String {
        let (name, seconds) = (markup(&self.name), self.millis as f64 / 1000.0);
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

fn counts<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let marked = |mark| cases.clone().filter(|case| case.mark == mark).count();
    let [failures, errors, skipped] = [Mark::Failure, Mark::Error, Mark::Skipped].map(marked);
    format!(
        r#"tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}""#,
        cases.count()
    )
}

fn document(suites: &[Suite]) -> String {
    let totals = counts(suites.iter().flat_map(|suite| &suite.cases));
    let body: String = suites.iter().map(Suite::xml).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"git-receipt\" {totals}>\n{body}</testsuites>\n"
    )
}
