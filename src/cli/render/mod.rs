//! Text for people. Every line goes through `Page`, which shows other people's text as text.

pub mod audit;
mod briefing;
mod change;
mod claims;
mod diagnosis;
mod flaky_tests;
mod format;
mod html;
pub mod ledger;
pub mod lesson;
mod markdown;
mod page;
mod receipt;
mod receipt_facts;
mod rollback;
mod run_totals;
mod session;
pub mod status;
mod summary;
mod whole_session;

pub use briefing::briefing;
pub use change::change;
pub use claims::{claims, stop_reply};
pub use flaky_tests::flaky_tests;
pub use format::{duration, size};
pub use html::html;
pub use markdown::markdown;
pub use page::{BAD, BOLD, Cell, DIM, DOUBTFUL, GOOD, INDENT, PLAIN, Page, verdict_style};
pub use receipt::{log_entry, receipt_details};
pub use rollback::{rollback, step_verb};
pub use run_totals::run_summary;
pub use session::{session_notice, timeline};
pub use summary::{gaps_in_brief, host_table, summary};
pub use whole_session::whole_session;
