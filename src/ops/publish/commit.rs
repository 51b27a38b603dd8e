//! Reads and posts the statuses of one commit, in each forge's own terms.

use super::api::{Api, failure};
use super::forge::ForgeKind;
use super::status::{State, Status};
use crate::model::error::{Error, Result};
use crate::model::ids::ObjectId;
use crate::sys::http::Reply;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::HashMap;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// How the forges say that they have no such commit.
const NO_COMMIT: [&str; 5] = [
    "No commit found",
    "Ref not found",
    "Commit Not Found",
    "References for commit",
    "object does not exist",
];

pub struct CommitOnForge<'a> {
    api: &'a Api<'a>,
    id: ObjectId,
    /// The path of the project in the API.
    project: String,
    /// On GitLab, the pipeline that the statuses join.
    pub pipeline: Option<u64>,
}

/// The newest status of each context, by that context in lower case.
pub struct Posted(HashMap<String, Value>);

impl<'a> CommitOnForge<'a> {
    pub fn new(api: &'a Api, id: ObjectId) -> Self {
        let escape = |text: &str| utf8_percent_encode(text, ESCAPED_IN_PATHS).to_string();
        let project = &api.forge.project;
        let project = match api.forge.kind {
            ForgeKind::GitLab => format!("/projects/{}", escape(project)),
            _ => format!(
                "/repos/{}",
                project.split('/').map(escape).collect::<Vec<_>>().join("/")
            ),
        };
        Self {
            api,
            id,
            project,
            pipeline: None,
        }
    }

    fn is_on_gitlab(&self) -> bool {
        self.api.forge.kind == ForgeKind::GitLab
    }

    /// The pipeline of this commit that GitLab goes by. A status in any other would make that one
    /// the merge request's, and so could hide a pipeline that fails.
    pub fn find_pipeline(&self) -> Result<Option<u64>> {
        let path = format!("{}/pipelines", self.project);
        let pipelines = match self
            .api
            .list(&path, &format!("sha={}&per_page=100", self.id))?
        {
            Ok(pipelines) => pipelines,
            // CI is switched off, or the next request will say what is wrong.
            Err(reply) if [403, 404].contains(&reply.status) => Vec::new(),
            Err(reply) => return Err(self.api.refusal(&reply)),
        };
        let rank = |pipeline: &&Value| {
            let source = &pipeline["source"];
            (
                source == "merge_request_event",
                source != "external",
                pipeline["id"].as_u64(),
            )
        };
        Ok(pipelines
            .iter()
            .max_by_key(rank)
            .and_then(|pipeline| pipeline["id"].as_u64()))
    }

    pub fn posted(&self) -> Result<Posted> {
        let Self { project, id, .. } = self;
        let mut query = match self.api.forge.kind {
            ForgeKind::Gitea => "limit=50".to_owned(),
            _ => "per_page=100".to_owned(),
        };
        if let Some(pipeline) = self.pipeline {
            query += &format!("&pipeline_id={pipeline}");
        }
        let path = if self.is_on_gitlab() {
            format!("{project}/repository/commits/{id}/statuses")
        } else {
            format!("{project}/commits/{id}/statuses")
        };
        let mut all = self
            .api
            .list(&path, &query)?
            .map_err(|reply| self.refusal(&reply))?;

        all.sort_by_key(|status| std::cmp::Reverse(status["id"].as_u64()));
        let mut newest = HashMap::new();
        for status in all {
            if let Some(context) = status["context"].as_str().or(status["name"].as_str()) {
                newest.entry(context.to_lowercase()).or_insert(status);
            }
        }
        Ok(Posted(newest))
    }

    pub fn post(&self, status: &Status, link: Option<&str>) -> Result<()> {
        let state = match status.state {
            State::Failure if self.is_on_gitlab() => "failed",
            state => state.name(),
        };
        let mut reply = self.post_as(state, status, link)?;
        // GitLab cannot change a status that stays pending, but it can end one and start the next.
        if self.is_on_gitlab() && reply.status == 400 && reply.body.contains("Cannot transition") {
            self.post_as("canceled", status, link)?;
            reply = self.post_as(state, status, link)?;
        }
        match reply.status {
            200..300 if !reply.body.trim_start().starts_with('{') => Err(self.api.not_an_api()),
            200..300 => Ok(()),
            _ => Err(self.refusal(&reply)),
        }
    }

    fn post_as(&self, state: &str, status: &Status, link: Option<&str>) -> Result<Reply> {
        let mut body = json!({ "state": state, "description": status.description });
        body[if self.is_on_gitlab() {
            "name"
        } else {
            "context"
        }] = json!(status.context);
        if let Some(link) = link {
            body["target_url"] = json!(link);
        }
        if let Some(pipeline) = self.pipeline {
            body["pipeline_id"] = json!(pipeline);
        }
        self.api
            .post(&format!("{}/statuses/{}", self.project, self.id), &body)
    }

    fn refusal(&self, reply: &Reply) -> Error {
        if NO_COMMIT.iter().any(|words| reply.body.contains(words)) {
            let forge = self.api.forge;
            return failure(
                format!(
                    "commit {} is not in {} on {} yet",
                    self.id.short(),
                    forge.project,
                    forge.host
                ),
                "push it, or open the pull request if it is in a fork; then publish again",
            );
        }
        if reply.body.contains("Pipeline for") {
            return failure(
                format!(
                    "GitLab takes no status for commit {} in this pipeline",
                    self.id.short()
                ),
                "publish from the parent pipeline, or from outside CI",
            );
        }
        self.api.refusal(reply)
    }
}

impl Posted {
    /// A branch rule may ask for CI's own status. CI gives a link, so a status without that link does
    /// not count for it.
    pub fn has(&self, status: &Status, link: Option<&str>) -> bool {
        self.like(status).is_some_and(|posted| {
            state_of(posted) == Some(status.state)
                && posted["description"] == status.description
                && link.is_none_or(|link| posted["target_url"] == link)
        })
    }

    /// Whether `status` would replace another that is no better.
    pub fn is_no_better_than(&self, status: &Status) -> bool {
        let state = self.like(status).and_then(state_of);
        !self.has(status, None) && state.is_some_and(|state| status.state <= state)
    }

    /// Whether the status that `status` would replace has a link, as those from CI do.
    pub fn has_link(&self, status: &Status) -> bool {
        let link = self
            .like(status)
            .and_then(|posted| posted["target_url"].as_str());
        link.is_some_and(|url| !url.is_empty())
    }

    fn like(&self, status: &Status) -> Option<&Value> {
        self.0.get(&status.context.to_lowercase())
    }
}

fn state_of(posted: &Value) -> Option<State> {
    match posted["state"].as_str().or(posted["status"].as_str())? {
        "success" => Some(State::Success),
        "pending" => Some(State::Pending),
        "failure" | "failed" => Some(State::Failure),
        _ => None,
    }
}
