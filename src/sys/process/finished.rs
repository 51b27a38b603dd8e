//! What became of a child process.

use crate::model::receipt::Ending;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    pub status: ChildStatus,
    /// Why we ended it, if we did.
    pub stopped_by: Option<StopCause>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChildStatus {
    Exited(i32),
    Signalled(i32),
    /// Why it could not be started.
    FailedToStart(String),
    /// The work was cancelled before its turn.
    NotTried,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopCause {
    Timeout,
    Cancellation,
}

impl Finished {
    pub fn ending(&self) -> Ending {
        match (self.stopped_by, &self.status) {
            (Some(StopCause::Timeout), _) => Ending::TimedOut,
            (Some(StopCause::Cancellation), _) => Ending::Interrupted,
            (None, ChildStatus::Exited(code)) => Ending::Exited(*code),
            (None, ChildStatus::Signalled(signal)) => Ending::Signalled(*signal),
            (None, ChildStatus::FailedToStart(_) | ChildStatus::NotTried) => Ending::NotStarted,
        }
    }

    pub fn succeeded(&self) -> bool {
        self.ending() == Ending::Exited(0)
    }
}
