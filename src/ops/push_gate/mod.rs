//! The gates on a push: `hook pre-push` in a clone, and `hook pre-receive` on a server.

mod allow_or_refuse;
mod already_published;
mod detect_dry_run;
mod idle_settings;
mod new_default_branch;
mod pre_push;
mod pre_receive;
mod protection;
mod send_along;
mod updates;

pub use allow_or_refuse::{PushDecision, judge_for_default_branch};
pub use idle_settings::idle_settings_here;
pub use new_default_branch::outdated_default_branch;
pub use pre_push::pre_push;
pub use pre_receive::{Reception, pre_receive};
pub use updates::{Destination, PushedRef, RefUpdate};
