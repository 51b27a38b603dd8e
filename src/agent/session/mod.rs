//! What an agent did, in what order, and how to undo it. See docs/sessions.md.

mod close;
mod open;
pub mod state;
mod track;

pub use close::{Stopped, TurnEnd};
pub use open::{is_followed, open_turn, warn_of_open_turn};
pub use track::track;
