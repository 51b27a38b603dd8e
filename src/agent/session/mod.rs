//! Records what an agent did, and in what order. See docs/guides/sessions.md.
//!
//! The files are measured at each event that can change them. `attribute` gives each edit that a
//! measurement finds to a call, `track` and `call_end` turn calls into actions in the ledger, and
//! `close` signs the turn.

mod anomalies;
mod attribute;
mod call_end;
mod close;
mod locked_state;
mod made_from;
mod open;
mod pending_call;
mod state;
mod track;
mod tracker;
mod turn_history;

pub use close::{Stopped, TurnEnd};
pub use locked_state::LockedState;
pub use open::{
    agents_long_gone, has_turn, is_followed, open_turn, unsigned_agents, warn_of_open_turn,
    was_sent_back,
};
pub use state::{SESSION_LIFETIME_MS, SessionState, is_same_session, key_of};
pub use track::{Recording, track};
pub use turn_history::preview_turn;
