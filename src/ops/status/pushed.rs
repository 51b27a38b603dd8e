//! Pushed: a branch of a remote holds the commit, as last fetched or as the remote says now.

use super::Rung;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::redact::Redactor;
use crate::model::text;
use crate::model::verdict::{Advice, Code};
use crate::sys::git::Repo;
use crate::trust::config;
use crate::worktree::Target;

const NAME: &str = "pushed";

pub fn pushed(repo: &Repo, target: &Target, ask_remote: bool) -> Result<Rung> {
    let Some(commit) = target.commit else {
        let reason = Code::Unpushed.because("these files are in no commit");
        return Ok(Rung::missed(NAME, reason).with_cure(Advice::CommitAndPush));
    };
    let Some(remote) = push_remote(repo) else {
        let reason = Code::Unpushed.because("this repository has no remote");
        return Ok(Rung::missed(NAME, reason).with_cure(Advice::AddRemote));
    };
    let fetched = repo.remote_branches_with(commit)?;
    Ok(match fetched.as_slice() {
        _ if ask_remote => ask(repo, &remote, commit, &fetched)?,
        [] => {
            let detail = format!("no remote branch had {} when last fetched", commit.short());
            Rung::missed(NAME, Code::Unpushed.because(detail))
        }
        branches => Rung::reached(
            NAME,
            format!("on {}, as last fetched", text::list(branches)),
        ),
    })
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

fn ask(repo: &Repo, remote: &str, commit: ObjectId, fetched: &[String]) -> Result<Rung> {
    let mask = |text: &str| Redactor::new([]).mask(text).into_owned();
    let name = mask(remote);
    let address = repo.setting(&format!("remote.{remote}.pushurl"));
    let tips = match repo.remote_refs(address.as_deref().unwrap_or(remote), &["refs/heads/*"]) {
        Ok(tips) => tips,
        Err(cause) => {
            let reason =
                Code::HostUnreachable.because(mask(&format!("could not ask {remote}: {cause}")));
            return Ok(Rung::missed(NAME, reason).with_cure(Advice::MendAccessTo(name)));
        }
    };
    let (mut holding, mut moved) = (Vec::new(), Vec::new());
    for (full_name, tip) in tips {
        let branch = full_name.strip_prefix("refs/heads/").unwrap_or(&full_name);
        let tracked = format!("{name}/{branch}");
        let holds = if repo.tip(&format!("refs/remotes/{tracked}")) == Some(tip) {
            Some(fetched.contains(&tracked))
        } else {
            repo.has(tip)
                .then(|| repo.merge_base(commit, tip) == Some(commit))
        };
        match holds {
            Some(true) => holding.push(tracked),
            Some(false) => {}
            None => moved.push(tracked),
        }
    }
    Ok(match (holding.as_slice(), moved.as_slice()) {
        ([], []) => Rung::missed(
            NAME,
            Code::Unpushed.because(format!("no branch of {name} has {} now", commit.short())),
        ),
        ([], moved) => {
            let detail = format!(
                "{} can only be under commits that were not fetched, on {}",
                commit.short(),
                text::list(moved)
            );
            Rung::missed(NAME, Code::NotFetched.because(detail)).with_cure(Advice::FetchFrom(name))
        }
        (holding, _) => Rung::reached(NAME, format!("on {}, asked just now", text::list(holding))),
    })
}
