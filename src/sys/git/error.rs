//! Turns the errors of gix into ours.

use crate::model::error::{Error, ErrorCode};

pub fn describe(cause: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(cause), |cause| cause.source());
    let mut messages: Vec<String> = chain.map(ToString::to_string).collect();
    messages.dedup();
    messages.join(": ")
}

pub fn failed<E: std::error::Error + Send + Sync + 'static>(action: &str) -> impl Fn(E) -> Error {
    move |source| {
        let cause = describe(&source);
        // gix keeps the system's error only as text.
        let full = cause.contains("No space left") || cause.contains("quota");
        let hint = if full {
            "free some disk space and try again"
        } else {
            "check the repository with `git status` and `git fsck`"
        };
        Error::new(
            ErrorCode::GitFailed,
            format!("could not {action}: {cause}"),
            hint,
        )
        .caused_by(source)
    }
}
