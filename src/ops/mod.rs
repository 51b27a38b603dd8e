//! One use case each, named as its command is. Each returns data, and prints nothing.

pub mod audit;
pub mod check;
pub mod export;
pub mod import;
pub mod ledger;
pub mod lesson;
pub mod lookup;
pub mod push_gate;
pub mod record;
pub mod run;
pub mod setup;
pub mod status;
pub mod sync;
pub mod verify;
