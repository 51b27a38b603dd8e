//! Claims that the work is committed or pushed. No remote is asked: a push moves the tracking branch.

use super::observed::Observed;
use super::work::Work;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::model::verdict::Code;

/// A hash that names nothing refutes nothing: an amend or a rebase replaces it.
pub fn committed(work: &Work, hash: Option<&str>, sentence: &str) -> Result<Observed> {
    let Some(head) = work.head.commit else {
        return Ok(Observed::because(
            Code::NotCommitted,
            "there is no commit yet",
        ));
    };
    let paths: Vec<String> = work
        .uncommitted
        .iter()
        .map(|change| text::path_name(&change.path))
        .collect();
    if paths.is_empty() {
        return Ok(
            match hash.filter(|hash| work.repo.find_commit(hash).is_none()) {
                Some(hash) => Observed::because(
                    Code::DetailDiffers,
                    format!("all is committed, but there is no {hash}"),
                ),
                None => Observed::holds(format!(
                    "HEAD is {}, and nothing is uncommitted",
                    head.short()
                )),
            },
        );
    }
    let left = format!("uncommitted: {}", text::list(&paths));
    if let Some(commit) = hash.and_then(|hash| work.repo.find_commit(hash)) {
        return Ok(Observed::because(
            Code::WorkLeft,
            format!("{} exists; {left}", commit.short()),
        ));
    }
    let commits = &work.history()?.commits;
    let named: Vec<_> = work
        .uncommitted
        .iter()
        .filter(|change| work.names(change))
        .collect();
    let in_no_commit = !commits
        .iter()
        .flat_map(|commit| &commit.changes)
        .any(|change| work.names(change));
    let in_one_breath = (work.claims.iter())
        .any(|claim| claim.assertion.path().is_some() && claim.text == sentence);
    let none_made = work.request.started.is_some() && !commits.iter().any(|commit| commit.certain);
    Ok(if commits.is_empty() {
        Observed::because(Code::NotCommitted, format!("no commit was made; {left}"))
    } else if !named.is_empty() && in_no_commit && (none_made || in_one_breath) {
        Observed::because(
            Code::NotCommitted,
            format!("no commit holds the files that the message names; {left}"),
        )
    } else {
        Observed::because(Code::WorkLeft, format!("HEAD is {}; {left}", head.short()))
    })
}

pub fn pushed(work: &Work, remote: Option<&str>, branch: Option<&str>) -> Result<Observed> {
    let (repo, commit) = (work.repo, committed(work, None, "")?);
    let Some(head) = work.head.commit.filter(|_| !commit.judgement.refuted()) else {
        return Ok(commit);
    };
    let tracking = repo.refs_under("refs/remotes/")?;
    let unpushed = |tip: ObjectId| {
        repo.list_commits(&["--max-count=100", &tip.to_string(), "--not", "--remotes"])
    };
    let ahead = unpushed(head)?.len();
    if ahead == 0 {
        let holders: Vec<&str> = (tracking.iter().filter(|(_, tip)| *tip == head))
            .filter_map(|(name, _)| name.strip_prefix("refs/remotes/"))
            .collect();
        let fits = |name: &&str| {
            remote.is_none_or(|remote| name.starts_with(&format!("{remote}/")))
                && branch
                    .is_none_or(|branch| *name == branch || name.ends_with(&format!("/{branch}")))
        };
        let places = if holders.is_empty() {
            "a remote branch".to_owned()
        } else {
            text::list(&holders)
        };
        let seen = format!("HEAD ({}) is on {places}", head.short());
        return Ok(
            if (remote.is_some() || branch.is_some()) && !holders.iter().any(fits) {
                Observed::because(
                    Code::DetailDiffers,
                    format!("{seen}, and the message names another place"),
                )
            } else {
                Observed {
                    seen: Some(seen),
                    ..commit
                }
            },
        );
    }
    // The agent may have pushed one branch and then moved to another.
    let recent = &work.history()?.commits;
    for (name, tip) in repo.refs_under("refs/heads/")? {
        let name = name.trim_start_matches("refs/heads/");
        let may_be_meant = branch.map_or_else(
            || !matches!(name, "main" | "master"),
            |branch| branch == name,
        );
        if may_be_meant && recent.iter().any(|commit| commit.id == tip) && unpushed(tip)?.is_empty()
        {
            return Ok(Observed::because(
                Code::WorkLeft,
                format!("{name} is pushed, and HEAD is not"),
            ));
        }
    }
    let remotes = repo.remotes();
    let tracks_all = |remote: &String| {
        repo.settings(&format!("remote.{remote}.fetch"))
            .iter()
            .any(|refspec| refspec.contains("refs/heads/*:refs/remotes/"))
    };
    let upstream = work
        .head
        .branch
        .as_ref()
        .and_then(|name| repo.setting(&format!("branch.{name}.remote")));
    Ok(
        if !remotes.iter().all(tracks_all)
            || upstream.is_some_and(|to| to != "." && !remotes.contains(&to))
        {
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
        },
    )
}
