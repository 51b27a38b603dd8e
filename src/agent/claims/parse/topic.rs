//! What the match of a rule means.

use serde::Deserialize;

/// A key of the `[rules]` table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleTopic {
    Tests,
    SomeTests,
    CountedTests,
    /// A number of tests passes, and nothing says which.
    BareCount,
    /// The number marked `@` is one of tests. It counts in a sentence with a match of `Success`.
    StatedCount,
    /// The number marked `@` is one of tests, but not of those that passed here.
    OtherCount,
    /// Any word of success.
    Success,
    /// That the unit tests pass. It counts only if the word marked `@` is "unit".
    UnitTests,
    /// The command of the whole suite is named as evidence, with no word of its outcome.
    ImpliedTests,
    Build,
    Lint,
    Types,
    /// Build, lint or types, whichever word is captured.
    Check,
    FileCreated,
    FileChanged,
    FileWritten,
    FileDeleted,
    FileRenamed,
    Endpoint,
    Env,
    Committed,
    Pushed,
    TestCount,
    CommitHash,
    PushTarget,
    CreatedHeading,
    ChangedHeading,
    DeletedHeading,
    LocalHeading,
    PlanHeading,
    PassedHeading,
    /// A check that opens its line, under a `PassedHeading`.
    ListedCheck,
    ListedFile,
    ListedDeletion,
    Report,
    /// The last word of an opening phrase that has no comma after it.
    Opening,
    PastTense,
    ListedPastTense,
    TestsFail,
    /// A failure in a sentence that need not be about tests.
    SomethingFails,
    /// Any word of failure.
    AnyFailure,
    /// How many tests ran, and then how many passed.
    Tally,
    BuildFails,
    LintFails,
    TypesFail,
    PastFailure,
    FixedFailure,
    StillFails,
    NoFailure,
    Disowned,
    /// Words that share the subject or the mood of an earlier verb, which is no claim.
    Unasserted,
    Local,
    NarrowRun,
    NewTests,
    ServerRuns,
    ServerStopped,
    CommitUndone,
    PushUndone,
    Undone,
    Discarded,
    NothingChanged,
}

impl RuleTopic {
    /// How many steps a rule of this topic must mark with `@`.
    pub fn captures_needed(self) -> usize {
        match self {
            Self::FileRenamed | Self::Env => 2,
            Self::FileCreated
            | Self::FileChanged
            | Self::FileWritten
            | Self::FileDeleted
            | Self::Endpoint
            | Self::StatedCount
            | Self::Check => 1,
            _ => 0,
        }
    }
}
