//! Masks secrets in text and in streams. `docs/secrets.md` says what is caught and what is not.

mod arguments;
mod environment;
mod finder;
mod redactor;
mod shapes;
mod stream;
#[cfg(test)]
mod tests;
mod values;
mod window;

pub use arguments::mask_arguments;
pub use redactor::Redactor;
pub use stream::RedactingStream;

/// What stands in place of a secret.
const MASK: &str = "[redacted]";
