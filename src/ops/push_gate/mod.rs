//! The gates on a push: `hook pre-push` in a clone, and `hook pre-receive` on a server.

mod allow_or_refuse;
mod dry_run;
mod pre_push;
mod pre_receive;

pub use allow_or_refuse::{PushDecision, RefUpdate};
pub use pre_push::pre_push;
pub use pre_receive::{Reception, pre_receive};
