//! How a command ended.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// We ended it at its time limit, whatever it then exited with.
    TimedOut,
    /// We ended it because we were told to stop.
    Interrupted,
    NotStarted,
}

/// These words are stored in the notes on commits.
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exit {code}"),
            Self::Signalled(signal) => write!(f, "signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Interrupted => f.write_str("interrupted"),
            Self::NotStarted => f.write_str("did not start"),
        }
    }
}
