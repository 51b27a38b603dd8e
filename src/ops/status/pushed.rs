//! Pushed: a branch of a remote holds the commit, as last fetched or as the remote says now.

use super::RungResult;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::secrets::Redactor;
use crate::model::text;
use crate::model::verdict::{Advice, Code};
use crate::sys::git::Repo;
use crate::trust::config;
use crate::worktree::Target;

const NAME: &str = "pushed";

/// What to go by for the branches of the remote.
#[derive(Clone, Copy, PartialEq)]
pub enum RemoteState {
    LastFetched,
    AskedNow,
}

pub fn pushed(repo: &Repo, target: &Target, state: RemoteState) -> Result<RungResult> {
    let Some(commit) = target.commit else {
        let reason = Code::Unpushed.because("these files are in no commit");
        return Ok(RungResult::missed(NAME, reason).with_cure(Advice::CommitAndPush));
    };
    let Some(remote) = push_remote(repo) else {
        let reason = Code::Unpushed.because("this repository has no remote");
        return Ok(RungResult::missed(NAME, reason).with_cure(Advice::AddRemote));
    };

    let fetched = repo.remote_branches_with(commit)?;
    if state == RemoteState::AskedNow {
        return Ok(ask(repo, &remote, commit, &fetched));
    }
    if fetched.is_empty() {
        let detail = format!("no remote branch had {} when last fetched", commit.short());
        return Ok(RungResult::missed(NAME, Code::Unpushed.because(detail)));
    }
    let evidence = format!("on {}, as last fetched", text::list(&fetched));
    Ok(RungResult::reached(NAME, evidence))
}

/// Where `git push` would go.
fn push_remote(repo: &Repo) -> Option<String> {
    let of_branch = |key: &str| repo.setting(&format!("branch.{}.{key}", repo.head().branch?));
    let chosen = of_branch("pushRemote")
        .or_else(|| repo.setting("remote.pushDefault"))
        .or_else(|| of_branch("remote"));
    chosen
        .filter(|remote| remote != ".")
        .or_else(|| config::default_remote(repo))
}

/// `fetched` names the remote branches that held the commit at the last fetch.
fn ask(repo: &Repo, remote: &str, commit: ObjectId, fetched: &[String]) -> RungResult {
    let mask = |text: &str| Redactor::new([]).mask(text).into_owned();
    let name = mask(remote);
    let address = repo.setting(&format!("remote.{remote}.pushurl"));
    let tips = match repo.remote_refs(address.as_deref().unwrap_or(remote), &["refs/heads/*"]) {
        Ok(tips) => tips,
        Err(cause) => {
            let reason =
                Code::HostUnreachable.because(mask(&format!("could not ask {remote}: {cause}")));
            return RungResult::missed(NAME, reason).with_cure(Advice::FixAccessTo(name));
        }
    };

    let mut holding = Vec::new();
    let mut not_fetched = Vec::new();
    for (full_name, tip) in tips {
        let branch = full_name.strip_prefix("refs/heads/").unwrap_or(&full_name);
        let tracked = format!("{name}/{branch}");
        if repo.tip(&format!("refs/remotes/{tracked}")) == Some(tip) {
            if fetched.contains(&tracked) {
                holding.push(tracked);
            }
        } else if !repo.has(tip) {
            not_fetched.push(tracked);
        } else if repo.merge_base(commit, tip) == Some(commit) {
            holding.push(tracked);
        }
    }

    if !holding.is_empty() {
        RungResult::reached(NAME, format!("on {}, asked just now", text::list(&holding)))
    } else if not_fetched.is_empty() {
        let detail = format!("no branch of {name} has {} now", commit.short());
        RungResult::missed(NAME, Code::Unpushed.because(detail))
    } else {
        let detail = format!(
            "{} can only be under commits that were not fetched, on {}",
            commit.short(),
            text::list(&not_fetched)
        );
        RungResult::missed(NAME, Code::NotFetched.because(detail))
            .with_cure(Advice::FetchFrom(name))
    }
}
