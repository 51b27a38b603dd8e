//! `git fetch` does not notice that a remote has another default branch now, so the clone goes on
//! protecting the old one. That is reported and not fixed, since people may have chosen it.

use super::updates::{Destination, PushedRef, RefUpdate};
use crate::model::error::{Error, OrLog};
use crate::ops::context::Context;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::trust::config;
use std::time::Duration;

/// Asking costs a connection, and with some keys a touch.
const ASK_EVERY: Duration = Duration::from_secs(3600);

/// Asks the policy's remote. Nothing if it agrees with this clone, or cannot be reached.
pub fn outdated_default_branch(repo: &Repo) -> Option<Error> {
    let remote = config::default_remote(repo)?;
    let (known, _) = config::default_branch(repo, &remote)?;
    let actual = repo
        .ask_default_branch(&remote)
        .or_log("ask for the default branch")??;
    (actual != known).then(|| {
        Error::usage(
            format!(
                "the default branch of {remote} is {actual}, and this clone still goes by {known}"
            ),
            "git receipt fetch",
        )
    })
}

/// For a push that updates another branch of that remote. Once there is a difference, each such
/// push tells of it.
pub fn warn_of_new_default_branch(context: &Context, to: &Destination, updates: &[RefUpdate]) {
    let repo = &context.repo;
    let is_policys_remote = config::default_remote(repo).is_some_and(|it| it == to.remote);
    let Some((known, _)) = config::default_branch(repo, &to.remote).filter(|_| is_policys_remote)
    else {
        return;
    };
    let is_of_other_branch = |update: &RefUpdate| {
        update.old.is_some()
            && matches!(update.pushed(), Some((PushedRef::Branch(name), _)) if name != known)
    };
    let marker = repo.state_dir().join("cache/asked-for-default-branch");
    if !updates.iter().any(is_of_other_branch) || files::is_newer_than(&marker, ASK_EVERY) {
        return;
    }
    match outdated_default_branch(repo) {
        Some(problem) => context
            .sink
            .warn(&format!("{}: {}", problem.message, problem.hint)),
        None => {
            files::replace(&marker, b"").or_log("note when the remote was asked");
        }
    }
}
