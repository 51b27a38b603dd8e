//! Every command that judges the same evidence gives the same answer.

mod named_checks;
mod stop_gate;
