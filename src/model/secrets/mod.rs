//! Masks secrets in text and in streams. `docs/guides/secrets.md` says what is caught and what is not.

mod announced;
mod env_values;
mod finder;
mod mask_arguments;
mod mask_output;
mod named_values;
mod options;
mod pattern;
mod place;
mod program;
mod secret_variables;
mod settings;
mod shell;
#[cfg(test)]
mod tests;
mod token_shapes;
mod values;
mod window;

pub use env_values::secrets_of_setting;
pub use mask_arguments::{
    mask_arguments, mask_pattern, mask_script, mask_sentence, secrets_in_arguments,
    secrets_in_pattern,
};
pub use mask_output::{RedactingStream, Redactor};
pub use settings::is_commonplace;

/// What stands in place of a secret.
pub const MASK: &str = "[redacted]";
