//! Checkouts that are kept between runs, so that a check with `inputs` builds only what changed.
//!
//! Each job that runs at one time takes a slot, and checks take turns in it:
//!
//! ```text
//! <cache>/git-receipt/warm/<clone>/<number>.lock
//! <cache>/git-receipt/warm/<clone>/<number>/
//!     tree/             the checkout
//!     state.json        what is in it; absent during a run, so that a killed run leaves none
//!     dates.json        the dates of the files that are away
//!     parked/<owner>/   what other checks have built
//!     scratch/<owner>/  what lies outside the tree, such as a virtualenv
//! ```

mod dates;
mod limit;
mod products;
mod slot;
mod turn;

pub use slot::discard_used_by;
pub use turn::{Tenant, Turn};
