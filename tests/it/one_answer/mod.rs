//! Every command that judges the same evidence gives the same answer.

mod lessons;
mod named_checks;
mod stop_gate;
