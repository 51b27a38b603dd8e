//! What is known about toolchains: how to find their tests, run them faithfully and read their reports.

pub mod bytecode;
pub mod clutter;
pub mod detect;
pub mod filters;
pub mod foreign;
pub mod isolation;
pub mod output;
pub mod reports;
