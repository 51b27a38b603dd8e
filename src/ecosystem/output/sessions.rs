//! Pairs summaries with headers, for runners that announce a run before it starts.

use super::counts::OutcomeCounts;
use super::found_runs::FoundRuns;
use super::results::Results;

/// How many runs can be in progress at once, each inside the one before.
const MAX_DEPTH: usize = 16;

/// One run, from its header to its summary. `S` is what the runner's parser notes about it.
#[derive(Clone, Default)]
pub(super) struct RunnerSession<S> {
    pub start: u64,
    /// How many tests the header promised.
    pub expected: Option<u64>,
    pub results: Results,
    pub state: S,
    /// It had a summary that a test may have printed, so another can still replace it.
    pub is_closed: bool,
}

/// The runs in progress, innermost last.
#[derive(Default)]
pub(super) struct RunnerSessions<S>(Vec<RunnerSession<S>>);

impl<S: Clone + Default> RunnerSessions<S> {
    pub fn open(&mut self, start: u64, expected: Option<u64>, state: S) {
        if self.0.len() == MAX_DEPTH {
            // Room is made by dropping a closed session, or else one inside the outermost.
            let closed = self.0.iter().position(|session| session.is_closed);
            self.0.remove(closed.unwrap_or(1));
        }
        self.0.push(RunnerSession {
            start,
            expected,
            state,
            ..RunnerSession::default()
        });
    }

    /// The innermost open session, or else the last one that a doubtful summary closed.
    pub fn current(&mut self) -> Option<&mut RunnerSession<S>> {
        let open = self.0.iter().rposition(|session| !session.is_closed);
        let index = open.or(self.0.len().checked_sub(1))?;
        self.0.get_mut(index)
    }

    /// Ends the session that a summary belongs to, among those that `fits` allows. It can be
    /// ended again if its results differ from the summary or if `is_doubtful` says so.
    pub fn close(
        &mut self,
        counts: OutcomeCounts,
        fits: impl Fn(&RunnerSession<S>) -> bool,
        is_doubtful: impl Fn(&RunnerSession<S>) -> bool,
    ) -> Option<RunnerSession<S>> {
        // An open session comes first, above all one that promised this many tests.
        let fitting = self
            .0
            .iter()
            .enumerate()
            .filter(|(_, session)| fits(session));
        let (index, session) = fitting.max_by_key(|(_, session)| {
            let is_open = !session.is_closed;
            (is_open, is_open && session.expected == Some(counts.total()))
        })?;

        let may_go_on = session.results.counts != counts || is_doubtful(session);
        self.0.truncate(index + 1);
        if may_go_on {
            self.0[index].is_closed = true;
            self.0.last().cloned()
        } else {
            self.0.pop()
        }
    }

    /// Records the run that a summary ends. If no header came before, the summary is all of it.
    pub fn record(
        &mut self,
        runner: &'static str,
        counts: OutcomeCounts,
        runs_found: &mut FoundRuns,
    ) {
        let (start, results) = match self.close(counts, |_| true, |_| false) {
            Some(session) => (session.start, session.results),
            None => (runs_found.now, Results::default()),
        };
        runs_found.finished(start, results.report(runner, counts));
    }

    /// Forgets the latest header, if it turns out to have started no run.
    pub fn cancel_if(&mut self, is_no_run: impl Fn(&S) -> bool) {
        self.0
            .pop_if(|session| !session.is_closed && is_no_run(&session.state));
    }

    pub fn unfinished(&mut self) -> impl Iterator<Item = RunnerSession<S>> {
        self.0.drain(..).filter(|session| !session.is_closed)
    }

    pub fn abandon(&mut self, runner: &'static str, runs_found: &mut FoundRuns) {
        for session in self.unfinished() {
            runs_found.abandoned(session.start, session.results.failures_only(runner));
        }
    }
}
