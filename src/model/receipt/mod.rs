//! The receipt: what ran, on which files, and what came of it. See docs/reference/format.md.

mod anomaly;
mod body;
mod change;
mod default;
mod definition;
mod digest;
mod edit;
mod ending;
mod field_names;
mod id_prefix;
mod job;
mod lesson;
mod origin;
mod session;
mod signed;
mod test_counts;
mod test_names;
mod test_outcome;
mod timestamp;
mod trigger;
mod wire;

pub use anomaly::{Anomaly, AnomalyCode};
pub use body::{Body, CommandRun};
pub use change::{BrokenTest, ChangeReport, ChangeUnderCheck};
pub use default::is_default;
pub use definition::{
    Definition, Expectation, command_line, contained, output_pattern, shell_command, validate_glob,
};
pub use digest::Digest;
pub use edit::{Bytes, Changes, Edit, FileState};
pub use ending::Ending;
pub use job::{Job, Repeats, WholeRun};
pub use lesson::{Lesson, Scope};
pub use origin::{Actor, Environment};
pub use session::{
    Action, ActionStatus, ActionType, ClaimReason, JudgedClaim, Session, SessionStatus, json_name,
};
pub use signed::{MAX_LINE_BYTES, NEEDS_NEWER_VERSION, Signed, StoreLine, needs_newer_version};
pub use test_counts::{CachedBy, EarlierFailure, Tests};
pub use test_names::{
    COVERAGE_THRESHOLD, NameDigests, is_fixture, is_script, name_digest, steady_name,
};
pub use test_outcome::TestOutcome;
pub use timestamp::Timestamp;
pub use trigger::Trigger;
pub use wire::{FORMAT, Kind, MAX_LISTED, Observation, Receipt, Snapshot, TYPE};
