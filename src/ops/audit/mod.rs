//! Rechecks the whole record offline: ids, signatures, chain links, notes and evidence. See docs/audit.md.

mod annotations;
mod chain;
mod copies;
mod findings;
mod recheck;
mod repair;
mod report;
mod stored_lines;
mod survey;
#[cfg(test)]
mod tests;

pub use findings::Outcome;
pub use recheck::audit;
pub use repair::repair;
pub use report::Audit;
