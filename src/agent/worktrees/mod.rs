//! Follows an agent through the worktrees of one repository, so that its work is recorded and
//! checked where it happened. See docs/guides/sessions.md.

mod follow;
mod named;
mod places;
mod visits;

pub use follow::follow;
pub use places::{Places, every_visited};
