//! The failures that callers act on. No caller looks at the text of a message.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// No folder from here upwards is a repository.
    OutsideRepository,
    /// The other side of a replay has gone.
    ConnectionLost,
    /// The other side was silent for too long.
    TimedOut,
    /// Git could not lock something, so another try may succeed.
    Locked,
    /// A remote was reached, and would not take a ref.
    RefRejected,
}
