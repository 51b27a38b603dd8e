//! The verdict on whether a change is tested. It never has a say in the verdict on a check.

use super::{Code, Judgement, Reason};
use crate::model::receipt::{ChangeReport, ChangeUnderCheck};

pub fn judge_change(report: &ChangeReport) -> Judgement {
    if report.checks.is_empty() {
        return Code::NotCheckable.because("no required check reports its tests; give one `expect = [\"tests\"]`, or name it with --check").into();
    }
    let mut whole = Judgement::default();
    for part in report.checks.iter().map(judge_under_check) {
        whole.reasons.extend(part.reasons);
        whole.add_limitations(&part.limitations);
    }
    whole
}

pub fn judge_under_check(check: &ChangeUnderCheck) -> Judgement {
    Judgement {
        reasons: check.reasons.iter().map(Reason::from_stored).collect(),
        limitations: check.limitations.clone(),
    }
}
