//! Runs a command and signs a receipt that binds its result to the files that it ran on.

mod background_scanner;
mod begin;
mod capture;
mod changes;
mod clean;
mod doubts;
mod environment;
mod execute;
mod filters;
mod history;
mod keep;
mod lists;
mod mask;
mod observe;
mod recorder;
mod test_results;
mod touched;

pub use begin::begin;
pub use capture::last_lines;
pub use changes::keep_disk_state;
pub use clean::{Isolation, execute_clean};
pub use environment::{UNAVAILABLE_TOOL, this_machine, tool_versions};
pub use execute::Execution;
pub use history::{history_at_hand, whole_history};
pub use keep::{keep_evidence, keep_snapshot};
pub use lists::seal_evidence;
pub use mask::masker;
pub use recorder::{Recorded, Recorder};
