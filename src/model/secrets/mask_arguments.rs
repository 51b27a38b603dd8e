//! Masks the secrets that are typed into a command, a script, a pattern or a sentence.

use super::MASK;
use super::announced::{Secret, secrets_by_argument, secrets_in_script};
use super::pattern::literal_text;
use super::settings::holds_no_secret;
use super::shell::ends_shell_word;
use super::window::first_url_password;
use crate::model::text;
use std::cmp::Reverse;

/// What follows an option in a sentence about it. Any other word is taken for its value.
const SENTENCE_WORDS: &str = "a accepts after also an and are argument arguments as at before but \
    by can cannot does doesn't fails flag flags for from given has header if in instead into is \
    isn't it may missing must needs never not now of only option options or overrides parameter \
    reads requires set sets should so still switch takes than that the then to unless value values \
    was when which will with without works";

/// For a command as a shell would read it.
pub fn mask_script(script: &str) -> String {
    with_masks(script, secrets_in_script(script))
}

/// For a command that is cut into its arguments already.
pub fn mask_arguments(arguments: &[String]) -> Vec<String> {
    let pairs = arguments.iter().zip(secrets_by_argument(arguments));
    pairs
        .map(|(argument, secrets)| with_masks(argument, secrets))
        .collect()
}

/// For a sentence, which may quote a command. In "the --token flag", `flag` is no secret.
pub fn mask_sentence(sentence: &str) -> String {
    let mut secrets = secrets_in_script(sentence);
    secrets.retain(|secret| {
        let word = secret.value.trim_end_matches(['.', ',', ':', ')']);
        !SENTENCE_WORDS.split(' ').any(|it| it == word)
    });
    with_masks(sentence, secrets)
}

/// For a regular expression.
pub fn mask_pattern(pattern: &str) -> String {
    with_masks(pattern, pattern_secrets(pattern))
}

/// The secrets that `mask_arguments` hides, as the command may print them.
pub fn secrets_in_arguments(arguments: &[String]) -> Vec<String> {
    let pairs = arguments.iter().zip(secrets_by_argument(arguments));
    pairs
        .flat_map(|(argument, secrets)| printable_forms(argument, secrets))
        .collect()
}

/// The secrets that `mask_pattern` hides, as they may be printed.
pub fn secrets_in_pattern(pattern: &str) -> Vec<String> {
    printable_forms(pattern, pattern_secrets(pattern))
}

pub(super) fn typed_secrets(script: &str) -> Vec<String> {
    printable_forms(script, secrets_in_script(script))
}

fn pattern_secrets(pattern: &str) -> Vec<Secret> {
    let word = literal_text(pattern);
    let secrets = secrets_in_script(&word.text).into_iter();
    secrets.map(|secret| secret.in_source_of(&word)).collect()
}

fn printable_forms(source: &str, secrets: Vec<Secret>) -> Vec<String> {
    let mut forms = Vec::new();
    for Secret { value, pieces } in secrets {
        // As it is written, which is how a shell's trace or an error repeats it.
        if let (Some(first), Some(last)) = (pieces.first(), pieces.last()) {
            forms.push(source[first.start..last.end].to_owned());
        }
        // The word may be a script, a list or a form after all, in which the value ends sooner.
        let first_part = value.split(|c| ends_shell_word(c) || c == ',').next();
        forms.extend(first_part.map(str::to_owned));
        // A header has several cookies.
        let cookies = value.split(';').filter_map(|part| part.split_once('='));
        forms.extend(cookies.map(|(_, value)| value.to_owned()));
        forms.push(value);
    }
    for (at, _) in source.match_indices("://") {
        let password = first_url_password(&source.as_bytes()[at..]);
        forms.extend(password.map(|bytes| text::decode_output(bytes).into_owned()));
    }
    forms.retain(|form| !holds_no_secret(form));
    forms.dedup();
    forms
}

/// The first piece of a secret becomes the mask, and the others are dropped. The quotes between
/// them stay, so that a script is still read in the same way.
fn with_masks(text: &str, secrets: Vec<Secret>) -> String {
    let pieces = secrets
        .into_iter()
        .flat_map(|secret| secret.pieces.into_iter().enumerate());
    let mut pieces = Vec::from_iter(pieces);
    pieces.sort_by_key(|(number, piece)| (piece.start, Reverse(*number)));

    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for (number, piece) in pieces {
        if piece.start >= copied {
            masked.push_str(&text[copied..piece.start]);
            if number == 0 {
                masked.push_str(MASK);
            }
        }
        copied = copied.max(piece.end);
    }
    masked + &text[copied..]
}
