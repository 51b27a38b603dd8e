//! Finds the checkable claims in a coding agent's final message.
//!
//! The steps, which `step_order` runs in this order:
//!
//! 1. `markdown` cuts the message into lines, and `section` notes what their headings say of them.
//! 2. `lexer` turns a line into tokens that carry word classes.
//! 3. `negation_and_hedges` marks the tokens that are not asserted.
//! 4. `match_rule` matches rules, which are sequences of classes, against the tokens.
//! 5. `recognise_claims` makes claims of the matches.
//! 6. `retraction` weighs those against the rest of the message, and `repeats` drops duplicates.
//! 7. `stated_total` notes the numbers that may be the size of the suite.
//!
//! The words and rules come from the files in `patterns/`, which `pattern_file` loads. Only `heading`,
//! `shown_output` and `regression` have English patterns of their own.

mod atom;
mod claim;
mod class;
mod code_span;
mod details;
mod grammar;
mod heading;
mod language;
mod lexer;
mod line;
mod literal;
mod markdown;
mod match_rule;
mod negation_and_hedges;
mod pattern_file;
mod patterns;
mod recognise_claims;
mod regression;
mod repeats;
mod retraction;
mod rule;
mod section;
mod shown_output;
mod stated_total;
mod step_order;
mod test_names;
#[cfg(test)]
mod tests;
mod token;
mod topic;
mod url;

pub use claim::{Assertion, Claim, NamedTests, TestScope};
pub use patterns::Patterns;
pub use url::loopback_url;
