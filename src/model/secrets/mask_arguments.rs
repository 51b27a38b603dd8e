//! Masks the secrets that are typed into a command, a script or a sentence.

use super::MASK;
use super::announced::{ARGUMENT_BREAK, announced_secrets, ends_shell_word};
use super::settings::holds_no_secret;
use super::window::first_url_password;
use crate::model::text;
use std::ops::Range;

/// For a command as a shell would read it.
pub fn mask_script(script: &str) -> String {
    with_masks(script, announced_secrets(script))
}

/// For a command that is cut into its arguments already.
pub fn mask_arguments(arguments: &[String]) -> Vec<String> {
    let masked = mask_script(&joined(arguments));
    let masked_arguments = masked.split(ARGUMENT_BREAK).skip(1);
    masked_arguments.map(str::to_owned).collect()
}

/// For a sentence, which may quote a command. In "the --token flag", `flag` is no secret.
pub fn mask_sentence(sentence: &str) -> String {
    let mut secrets = announced_secrets(sentence);
    secrets.retain(|span| {
        let word = sentence[span.clone()].trim_end_matches(['.', ',', ')']);
        !(sentence[..span.start].ends_with(' ') && word.chars().all(char::is_alphabetic))
    });
    with_masks(sentence, secrets)
}

/// The secrets that `mask_arguments` hides, as the command may print them.
pub fn secrets_in_arguments(arguments: &[String]) -> Vec<String> {
    typed_secrets(&joined(arguments))
}

pub(super) fn typed_secrets(script: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    for span in announced_secrets(script) {
        let secret = &script[span];
        secrets.push(secret.to_owned());
        secrets.push(secret.replace('\\', ""));
        // The argument may be a script or a form after all, in which the value ends sooner.
        secrets.extend(secret.split(ends_shell_word).next().map(str::to_owned));
        // A header has several cookies.
        let cookies = secret.split(';').filter_map(|part| part.split_once('='));
        secrets.extend(cookies.map(|(_, value)| value.to_owned()));
    }
    for (at, _) in script.match_indices("://") {
        let password = first_url_password(&script.as_bytes()[at..]);
        secrets.extend(password.map(|bytes| text::decode_output(bytes).into_owned()));
    }
    secrets.retain(|secret| !holds_no_secret(secret));
    secrets.dedup();
    secrets
}

fn joined(arguments: &[String]) -> String {
    let mut text = String::new();
    for argument in arguments {
        text.push(ARGUMENT_BREAK);
        text.push_str(argument);
    }
    text
}

fn with_masks(text: &str, secrets: Vec<Range<usize>>) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        masked.push_str(&text[copied..secret.start]);
        masked.push_str(MASK);
        copied = secret.end;
    }
    masked + &text[copied..]
}
