//! The gates on a push: `hook pre-push` in a clone, and `hook pre-receive` on a server.

mod decision;
mod pre_push;

pub use decision::{Decision, RefUpdate, judge_push, removed_receipts};
pub use pre_push::{concerns_us, judge_outgoing, send_along};
