//! The verdict on a run that the asker saw itself, as the agent gate does. It rests on that run, so
//! another run can cast doubt on a pass, and can neither refute it nor stand in for a failure.

use super::flaky::SeveralRuns;
use super::judgement::Judgement;
use crate::model::receipt::Signed;
use crate::model::verdict::Code;

impl SeveralRuns<'_> {
    /// Whether `pass` began after every one of these runs that failed. Here even a failure that is
    /// untrusted, answered or on other files counts, since running again is always safe.
    pub fn follows_every_failure(&self, pass: &Signed) -> bool {
        let mut failures = self
            .runs
            .iter()
            .filter(|run| run.judgement.refuted())
            .peekable();
        if failures.peek().is_none() {
            return true;
        }
        let followed = self.followed_by(|run| run.signed.id() == pass.id());
        failures.all(|run| followed.contains(&run.signed.id()))
    }

    /// Adds to `judgement`, which is on one of these runs, what the others say against its pass.
    pub fn add_doubts(&self, judgement: &mut Judgement) {
        if !judgement.supported() {
            return;
        }
        if let Some(failure) = self.unanswered_failure(|_| true) {
            // `check` says UNPROVEN here, so this is never excused.
            let failed = failure.signed;
            judgement.reasons.push(Code::Flaky.because(format!(
                "another run on these same files failed ({}), and no pass has begun since: {}",
                failed.receipt.ending(),
                failed.id().short()
            )));
        } else if let Some(flakiness) = self.flakiness() {
            self.rules.add(judgement, flakiness);
        }
    }
}
