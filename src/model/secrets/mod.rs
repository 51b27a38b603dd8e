//! Masks secrets in text and in streams. `docs/secrets.md` says what is caught and what is not.

mod finder;
mod mask_arguments;
mod secret_variables;

mod mask_output;
#[cfg(test)]
mod tests;
mod token_shapes;
mod values;
mod window;

pub use mask_arguments::mask_arguments;
pub use mask_output::{RedactingStream, Redactor};

/// What stands in place of a secret.
const MASK: &str = "[redacted]";
