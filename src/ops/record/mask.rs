//! Keeps secrets out of the words that a receipt holds.

use crate::model::redact::Redactor;

/// Masks the secrets of our own environment in a text.
pub fn masker() -> impl Fn(&str) -> String {
    let redactor = Redactor::new(std::env::vars_os());
    move |text| redactor.mask(text).into_owned()
}
