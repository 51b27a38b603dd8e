//! Runs a command and signs a receipt that binds its result to the files that it ran on.

mod answers;
mod background_scanner;
mod begin;
mod cap_lists;
mod capture_output;
mod changes;
mod check_expectations;
mod clean;
mod confined;
mod environment;
mod execute;
mod filters;
mod history;
mod keep_evidence;
mod left_out;
mod mask_receipt;
mod masker;
mod recorder;
mod requires_and_teardown;
mod stale_or_partial;
mod test_results;
mod touched;

pub use answers::record_answers;
pub use begin::begin;
pub use cap_lists::seal_evidence;
pub use capture_output::last_lines;
pub use changes::keep_disk_state;
pub use clean::{Isolation, execute_clean};
pub use confined::confined_blueprint;
pub use environment::{UNAVAILABLE_TOOL, this_machine, tool_versions};
pub use execute::Execution;
pub use history::{history_at_hand, whole_history};
pub use keep_evidence::{keep_evidence, keep_snapshot, keep_snapshot_with};
pub use masker::Masker;
pub use recorder::{Recorded, Recorder};
