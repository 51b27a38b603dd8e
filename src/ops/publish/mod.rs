//! `publish`: posts the verdicts on a commit to its forge, as commit statuses.

mod api;
mod commit;
mod describe;
mod forge;
mod status;
mod token;

pub use forge::ForgeKind;
pub use status::{State, Status};

use crate::model::error::{Error, Result};
use crate::model::ids::ObjectId;
use crate::model::verdict::Overall;
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::trust::{Trust, config};
use crate::worktree::Target;
use api::Api;
use commit::CommitOnForge;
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
    let commits = repo.resolve_range(&request.revisions)?;
    let targets: Vec<Target> = commits
        .iter()
        .map(|commit| Target::of_commit(repo, *commit))
        .collect::<Result<_>>()?;
    let Some(&tip) = commits.first() else {
        return Err(Error::usage(
            format!("`{}` holds no commit", request.revisions),
            "name a commit, or a range as BASE..HEAD",
        ));
    };

    let judge = Judge::new(context)?;
    let summary = judge.judge_briefly(&targets, &[])?;
    context.warn_of_store_gaps();
    let trust = judge
        .authority
        .current()?
        .unwrap_or_else(|_| Arc::new(Trust::in_own_key_only(None)));
    let statuses = describe::statuses(&summary, tip, &judge.store, &trust)?;
    let mut statuses: Vec<Sent> = statuses
        .into_iter()
        .map(|status| Sent {
            status,
            posted: false,
        })
        .collect();
    if !request.dry_run {
        let api = Api::open(context, &forge)?;
        post_what_is_new(
            context,
            &api,
            &targets[0],
            tip,
            &mut statuses,
            request.link.as_deref(),
        )?;
    }
    Ok(Published {
        overall: summary.overall,
        policy: summary.policy,
        commit: tip,
        forge: forge.kind,
        url: format!("{}/{}", forge.site, forge.project),
        statuses,
    })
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

fn post_what_is_new(
    context: &Context,
    api: &Api,
    target: &Target,
    tip: ObjectId,
    statuses: &mut [Sent],
    link: Option<&str>,
) -> Result<()> {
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
        && context
            .repo
            .item_at(target.tree, ".gitlab-ci.yml")?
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

    // If this is cut short, the whole must not be left greener than its parts.
    let mut in_order: Vec<&mut Sent> = statuses.iter_mut().collect();
    if in_order
        .last()
        .is_some_and(|whole| whole.status.state != State::Success)
    {
        in_order.rotate_right(1);
    }
    for sent in in_order
        .into_iter()
        .filter(|sent| !posted.has(&sent.status, link))
    {
        commit.post(&sent.status, link)?;
        sent.posted = true;
    }
    Ok(())
}

/// The GitLab pipeline that this command runs in, if it is one of `commit`.
fn own_pipeline(context: &Context, commit: ObjectId) -> Option<u64> {
    let launch = context.launch_in(&context.directory);
    let pipeline = launch.variable("CI_PIPELINE_ID").parse().ok()?;
    (launch.variable("CI_COMMIT_SHA") == commit.to_string()).then_some(pipeline)
}
