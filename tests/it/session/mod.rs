//! An agent's actions, its session receipt, `guard` and `rollback`.

mod anomalies;
mod guard;
mod interleaving;
mod protocols;
mod rollback;
