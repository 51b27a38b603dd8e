//! Picks the secrets out of the settings of an env file.

use super::mask_arguments::typed_secrets;
use super::settings::{Suspicion, generated_parts, holds_no_secret};

/// The value itself, or the parts of it that are secret.
pub fn secrets_of_setting(name: &str, value: &str) -> Vec<String> {
    let value = without_fallback_syntax(value.trim());
    let suspicion = Suspicion::of(name);
    if matches!(suspicion, Suspicion::Long | Suspicion::Any) && suspicion.falls_on(value) {
        return vec![value.to_owned()];
    }

    // A connection string or a piece of JSON names its own secrets.
    let mut secrets = typed_secrets(value);
    if !holds_no_secret(value) {
        secrets.extend(generated_parts(value).into_iter().map(str::to_owned));
    }
    secrets
}

/// The `value` of `${NAME:-value}`.
fn without_fallback_syntax(value: &str) -> &str {
    let inside = value.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
    match inside.and_then(|inside| inside.split_once(":-")) {
        Some((_, fallback)) => fallback,
        None => value,
    }
}
