//! The verdict on a run that the asker saw itself, as the agent gate does. It rests on that run, so
//! another run can cast doubt on a pass, and can neither refute it nor stand in for a failure.

use super::flaky_or_disputed::{Weight, what_failed};
use super::judgement::Judgement;
use super::several_runs::SeveralRuns;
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

    /// Adds to `judgement`, which is on the run `seen`, what the others say against its pass.
    pub fn add_doubts(&self, seen: &Signed, judgement: &mut Judgement) {
        if !judgement.supported() {
            return;
        }
        let failures = self.weighed_failures();
        if let Some(failure) = failures
            .iter()
            .find(|failure| matches!(failure.weight, Weight::Refutes))
        {
            // `check` says UNPROVEN here, so this is never excused.
            let failed = failure.run.signed;
            judgement.reasons.push(Code::Flaky.because(format!(
        "another run on these same files failed ({}), and no later pass has answered it: {} {}",
        what_failed(failed), failed.id().short(), self.whose(failed))));
            return;
        }
        let (gaps, limitations) = self.doubts(&failures, seen);
        for gap in gaps {
            self.rules.add(judgement, gap);
        }
        judgement.add_limitations(&limitations);
        judgement.add_limitations(&self.retraction_limitations(|_| true));
    }
}
