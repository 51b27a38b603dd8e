//! What an agent did, in what order, and how to undo it. See docs/sessions.md.

mod board;
mod close;
mod event;
mod guard;
mod history;
mod location;
mod open;
mod rollback;
mod tools;
mod track;

pub use close::{Ending, Stopped};
pub use event::Happening;
pub use guard::guard;
pub use history::History;
pub use open::{is_followed, open_turn, open_turn_notice};
pub use rollback::{Plan, Scope};
pub use track::track;
