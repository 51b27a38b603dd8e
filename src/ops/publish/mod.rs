//! `publish`: posts the verdicts on a commit to its forge, as commit statuses.

mod api;
mod commit;
mod describe;
mod forge;
mod status;
mod token;

pub use forge::{ForgeKind, gitlab_project};
pub use status::{State, Status};

use crate::model::error::{Error, Result};
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::model::verdict::{Code, Overall, Summary};
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::sync;
use crate::ops::verify::against::JudgedChange;
use crate::sys::git::Repo;
use crate::trust::{Trust, config};
use crate::worktree::Target;
use api::Api;
use commit::{CommitOnForge, Posted};
use forge::Forge;
use serde::Serialize;
use std::sync::Arc;

pub struct PublishRequest {
    /// A commit; or a range, whose newest commit gets a status for all of it.
    pub revisions: String,
    pub policy: Option<String>,
    /// What each status leads to.
    pub link: Option<String>,
    /// Ask the forge nothing.
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct Published {
    #[serde(flatten)]
    pub overall: Overall,
    pub policy: String,
    pub commit: ObjectId,
    pub forge: ForgeKind,
    /// The project's page.
    pub url: String,
    /// The last is the one for the whole.
    pub statuses: Vec<Sent>,
}

#[derive(Serialize)]
pub struct Sent {
    #[serde(flatten)]
    pub status: Status,
    /// False if the forge had it already, and in a dry run.
    pub posted: bool,
}

pub fn publish(context: &Context, request: &PublishRequest) -> Result<Published> {
    let repo = &context.repo;
    let forge = Forge::of(context)?;
    // With the policy named, neither the commit's own file nor the user's own key counts.
    let context = &context.with_policy(Some(&policy_revision(repo, request)?));
    let commits = commits_in(repo, &request.revisions)?;
    let (mut summary, mut statuses) = judge(context, &commits)?;

    if !request.dry_run {
        let api = Api::open(context, &forge)?;
        let (commit, posted) = look_up(context, &api, commits[0])?;
        if fetch_if_overriding(context, &posted, &statuses)? {
            (summary, statuses) = judge(context, &commits)?;
        }
        post_what_is_new(&commit, &posted, &mut statuses, request.link.as_deref())?;
    }
    Ok(Published {
        overall: summary.overall,
        policy: summary.policy,
        commit: commits[0],
        forge: forge.kind,
        url: format!("{}/{}", forge.site, forge.project),
        statuses,
    })
}

/// The tip comes first.
fn commits_in(repo: &Repo, revisions: &str) -> Result<Vec<ObjectId>> {
    const HINT: &str = "name a commit, or a range as BASE..HEAD";
    if revisions.contains("...") {
        return Err(Error::usage(format!("`{revisions}` has two tips"), HINT));
    }
    let commits = repo.resolve_range(revisions)?;
    if commits.is_empty() {
        return Err(Error::usage(format!("`{revisions}` holds no commit"), HINT));
    }
    Ok(commits)
}

fn judge(context: &Context, commits: &[ObjectId]) -> Result<(Summary, Vec<Sent>)> {
    let targets = commits
        .iter()
        .map(|commit| Target::of_commit(&context.repo, *commit));
    let judge = Judge::new(context)?;
    let summary = judge.judge_briefly(&targets.collect::<Result<Vec<_>>>()?, &[])?;
    context.warn_of_store_gaps();
    let trust = judge
        .authority
        .current()?
        .unwrap_or_else(|_| Arc::new(Trust::in_own_key_only(None)));
    let change = change_at(&context.repo, &judge, &trust, commits[0])?;
    let statuses = describe::statuses(&summary, commits[0], change.as_ref(), &judge.store, &trust)?;
    let unsent = |status| Sent {
        status,
        posted: false,
    };
    Ok((summary, statuses.into_iter().map(unsent).collect()))
}

/// A report on less than the whole branch, or on some of the checks, must not pass for one on it all.
fn change_at(
    repo: &Repo,
    judge: &Judge,
    trust: &Trust,
    tip: ObjectId,
) -> Result<Option<JudgedChange>> {
    let policy = judge
        .authority
        .revision
        .as_deref()
        .and_then(|name| repo.resolve_branch_first(name).ok());
    let fork = policy
        .and_then(|it| repo.merge_base(tip, it))
        .filter(|it| *it != tip);
    let Some(mut change) = JudgedChange::find(&judge.store, trust, repo.commit(tip)?.tree, fork)?
    else {
        return Ok(None);
    };
    let reasons = &mut change.judgement.reasons;
    if let Some(fork) = fork.filter(|it| change.report.base != Some(*it)) {
        reasons.push(Code::BaseUnknown.because(format!(
            "it was not compared with {}, where the branch began",
            fork.short()
        )));
    }
    if !change.report.left_out.is_empty() {
        reasons.push(Code::SomeTests.because(format!(
            "not asked: {}",
            text::list(&change.report.left_out)
        )));
    }
    Ok(Some(change))
}

fn policy_revision(repo: &Repo, request: &PublishRequest) -> Result<String> {
    let of_default_branch = || {
        let remote = config::default_remote(repo)?;
        Some(format!(
            "{remote}/{}",
            config::default_branch(repo, &remote)?.0
        ))
    };
    let named = request
        .policy
        .clone()
        .or_else(|| repo.setting("receipt.policy"));
    named.or_else(of_default_branch).ok_or_else(|| {
        Error::usage(
            "the remote's default branch, whose policy judges, is not known here",
            "run `git receipt fetch`, or name the base with --policy",
        )
    })
}

/// The commit on the forge, and the statuses that it has there.
fn look_up<'a>(
    context: &Context,
    api: &'a Api,
    tip: ObjectId,
) -> Result<(CommitOnForge<'a>, Posted)> {
    let repo = &context.repo;
    let mut commit = CommitOnForge::new(api, tip);
    let is_on_gitlab = api.forge.kind == ForgeKind::GitLab;
    if is_on_gitlab {
        commit.pipeline = match own_pipeline(context, tip) {
            Some(pipeline) => Some(pipeline),
            None => commit.find_pipeline()?,
        };
    }
    let posted = commit.posted()?;
    if is_on_gitlab
        && commit.pipeline.is_none()
        && repo
            .item_at(repo.commit(tip)?.tree, ".gitlab-ci.yml")?
            .is_some()
    {
        return Err(api::failure(
            format!(
                "commit {} has no pipeline, and a status would make one that stands in for the project's own",
                tip.short()
            ),
            "wait until its pipeline has started, then publish again",
        ));
    }
    Ok((commit, posted))
}

/// Whoever posted a status may know of a failure that this clone lacks. So before one is replaced
/// by a better one, their receipts are fetched. Says whether they were.
fn fetch_if_overriding(context: &Context, posted: &Posted, statuses: &[Sent]) -> Result<bool> {
    let statuses = statuses.iter().map(|sent| &sent.status);
    let overriding: Vec<&Status> = statuses.filter(|it| posted.is_no_better_than(it)).collect();
    if overriding.is_empty() {
        return Ok(false);
    }
    match sync::fetch(context, None, &[]) {
        Ok(_) => Ok(true),
        Err(cause) if overriding.iter().any(|it| posted.has_link(it)) => Err(api::failure(
            format!("CI has posted another status, and its receipts are not here: {cause}"),
            cause.hint,
        )),
        Err(cause) => {
            context
                .sink
                .warn(&format!("{cause}; so this judges only what is here"));
            Ok(false)
        }
    }
}

fn post_what_is_new(
    commit: &CommitOnForge,
    posted: &Posted,
    statuses: &mut [Sent],
    link: Option<&str>,
) -> Result<()> {
    let post = |sent: &mut Sent| {
        if !posted.has(&sent.status, link) {
            commit.post(&sent.status, link)?;
            sent.posted = true;
        }
        Ok(())
    };
    let Some((whole, parts)) = statuses.split_last_mut() else {
        return Ok(());
    };
    // If this is cut short, the whole must not be left greener than its parts.
    if whole.status.state == State::Success {
        parts.iter_mut().chain([whole]).try_for_each(post)
    } else {
        [whole].into_iter().chain(parts).try_for_each(post)
    }
}

/// The GitLab pipeline that this command runs in, if it is one of `commit`.
fn own_pipeline(context: &Context, commit: ObjectId) -> Option<u64> {
    let launch = context.launch_in(&context.directory);
    let pipeline = launch.variable("CI_PIPELINE_ID").parse().ok()?;
    (launch.variable("CI_COMMIT_SHA") == commit.to_string()).then_some(pipeline)
}
