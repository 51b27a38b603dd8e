//! Claims that the work is committed or pushed. No remote is asked: a push moves the tracking
//! branch.

use super::observed::Observed;
use super::work::{RecentCommit, Work};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::model::verdict::Code;
use crate::sys::git::Repo;
use crate::trust::config::USUAL_DEFAULT_BRANCHES;

/// Unpushed commits are counted up to this many.
const MAX_COUNTED: usize = 100;

/// A hash that names nothing refutes nothing: an amend or a rebase replaces it.
pub fn committed(work: &Work, hash: Option<&str>, sentence: &str) -> Result<Observed> {
    let Some(head) = work.head.commit else {
        return Ok(Observed::because(
            Code::NotCommitted,
            "there is no commit yet",
        ));
    };
    let named_commit = hash.and_then(|hash| work.repo.find_commit(hash));

    if work.uncommitted.is_empty() {
        if let Some(hash) = hash
            && named_commit.is_none()
        {
            let detail = format!("all is committed, but there is no {hash}");
            return Ok(Observed::because(Code::DetailDiffers, detail));
        }
        let seen = format!("HEAD is {}, and nothing is uncommitted", head.short());
        return Ok(Observed::holds(seen));
    }

    let paths: Vec<String> = work
        .uncommitted
        .iter()
        .map(|change| text::path_name(&change.path))
        .collect();
    let left = format!("uncommitted: {}", text::list(&paths));
    if let Some(commit) = named_commit {
        let detail = format!("{} exists; {left}", commit.short());
        return Ok(Observed::because(Code::WorkLeft, detail));
    }

    let commits = &work.recent_changes()?.commits;
    Ok(if commits.is_empty() {
        Observed::because(Code::NotCommitted, format!("no commit was made; {left}"))
    } else if leaves_out_named_files(work, commits, sentence) {
        let detail = format!("no commit holds the files that the message names; {left}");
        Observed::because(Code::NotCommitted, detail)
    } else {
        Observed::because(Code::WorkLeft, format!("HEAD is {}; {left}", head.short()))
    })
}

/// Whether the files that the message names are only uncommitted, although the claim must be about
/// them: its own sentence names a file, or the work made no commit that it could be about.
fn leaves_out_named_files(work: &Work, commits: &[RecentCommit], sentence: &str) -> bool {
    let named_is_uncommitted = work.uncommitted.iter().any(|change| work.names(change));
    let named_is_committed = commits
        .iter()
        .flat_map(|commit| &commit.changes)
        .any(|change| work.names(change));
    let sentence_names_file = work
        .claims
        .iter()
        .any(|claim| claim.assertion.path().is_some() && claim.text == sentence);
    let made_no_commit =
        work.request.started.is_some() && !commits.iter().any(|commit| commit.certain);

    named_is_uncommitted && !named_is_committed && (made_no_commit || sentence_names_file)
}

/// Where the message says that the work was pushed.
pub struct Destination<'a> {
    pub remote: Option<&'a str>,
    pub branch: Option<&'a str>,
}

impl Destination<'_> {
    /// `name` is that of a tracking branch, such as `origin/main`.
    fn fits(&self, name: &str) -> bool {
        self.remote
            .is_none_or(|remote| name.starts_with(&format!("{remote}/")))
            && self
                .branch
                .is_none_or(|branch| name == branch || name.ends_with(&format!("/{branch}")))
    }
}

pub fn pushed(work: &Work, destination: &Destination) -> Result<Observed> {
    let commit = committed(work, None, "")?;
    let Some(head) = work.head.commit else {
        return Ok(commit);
    };
    if commit.judgement.refuted() {
        return Ok(commit);
    }

    let ahead = count_unpushed(work.repo, head)?;
    if ahead == 0 {
        return head_is_pushed(work.repo, head, destination, commit);
    }
    if let Some(name) = other_pushed_branch(work, destination)? {
        let detail = format!("{name} is pushed, and HEAD is not");
        return Ok(Observed::because(Code::WorkLeft, detail));
    }

    let remotes = work.repo.remotes();
    Ok(if !tracks_every_push(work, &remotes) {
        Observed::unchecked("this clone does not track every branch that it can push to")
    } else if remotes.is_empty() {
        Observed::because(Code::NotPushed, "the repository has no remote")
    } else {
        let commits = text::count(ahead, "commit");
        Observed::because(
            Code::NotPushed,
            format!(
                "no remote branch has HEAD ({}): {commits} to push",
                head.short()
            ),
        )
    })
}

fn count_unpushed(repo: &Repo, tip: ObjectId) -> Result<usize> {
    let limit = format!("--max-count={MAX_COUNTED}");
    let unpushed = repo.list_commits(&[&limit, &tip.to_string(), "--not", "--remotes"])?;
    Ok(unpushed.len())
}

/// `commit` is what was observed of the claim that the work is committed.
fn head_is_pushed(
    repo: &Repo,
    head: ObjectId,
    destination: &Destination,
    commit: Observed,
) -> Result<Observed> {
    let tracking = repo.refs_under("refs/remotes/")?;
    let holders: Vec<&str> = tracking
        .iter()
        .filter(|(_, tip)| *tip == head)
        .filter_map(|(name, _)| name.strip_prefix("refs/remotes/"))
        .collect();
    let places = if holders.is_empty() {
        "a remote branch".to_owned()
    } else {
        text::list(&holders)
    };
    let seen = format!("HEAD ({}) is on {places}", head.short());

    let names_place = destination.remote.is_some() || destination.branch.is_some();
    if names_place && !holders.iter().any(|name| destination.fits(name)) {
        let detail = format!("{seen}, and the message names another place");
        return Ok(Observed::because(Code::DetailDiffers, detail));
    }
    Ok(Observed {
        seen: Some(seen),
        ..commit
    })
}

/// The agent may have pushed one branch and then moved to another.
fn other_pushed_branch(work: &Work, destination: &Destination) -> Result<Option<String>> {
    let recent = &work.recent_changes()?.commits;
    for (name, tip) in work.repo.refs_under("refs/heads/")? {
        let name = name.trim_start_matches("refs/heads/");
        let may_be_meant = match destination.branch {
            Some(branch) => branch == name,
            None => !USUAL_DEFAULT_BRANCHES.contains(&name),
        };
        if may_be_meant
            && recent.iter().any(|commit| commit.id == tip)
            && count_unpushed(work.repo, tip)? == 0
        {
            return Ok(Some(name.to_owned()));
        }
    }
    Ok(None)
}

/// Whether any push would have moved a tracking branch.
fn tracks_every_push(work: &Work, remotes: &[String]) -> bool {
    let repo = work.repo;
    if let Some(branch) = &work.head.branch
        && let Some(upstream) = repo.setting(&format!("branch.{branch}.remote"))
        && upstream != "."
        && !remotes.contains(&upstream)
    {
        return false;
    }
    remotes.iter().all(|remote| {
        let refspecs = repo.settings(&format!("remote.{remote}.fetch"));
        refspecs
            .iter()
            .any(|refspec| refspec.contains("refs/heads/*:refs/remotes/"))
    })
}
