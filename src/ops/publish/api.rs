//! Requests to a forge's API, with what any of them can meet: redirects, rate limits, outages and
//! replies in pages.

use super::forge::Forge;
use super::token::{Token, needed_rights};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::text;
use crate::ops::context::Context;
use crate::sys::http::{self, Client, NoReply, Reply, Uri};
use serde_json::Value;
use std::thread;
use std::time::Duration;

const MAX_REDIRECTS: usize = 5;
const MAX_PAGES: usize = 200;
/// Before each new try, after no reply or a server's error.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const MAX_RATE_LIMIT_WAITS: usize = 3;
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);
const MAX_QUOTED_CHARS: usize = 200;

const REPEAT: &str = "then run it again, which posts only what is missing";

pub struct Api<'a> {
    pub forge: &'a Forge,
    context: &'a Context<'a>,
    token: Token,
    client: Client,
    root: Uri,
}

pub fn failure(message: impl Into<String>, hint: impl Into<String>) -> Error {
    Error::new(ErrorCode::PublishFailed, message, hint)
}

impl<'a> Api<'a> {
    pub fn open(context: &'a Context, forge: &'a Forge) -> Result<Self> {
        let root: Uri = forge.api().parse().map_err(|_| {
            failure(
                format!("{} is not a web address", forge.site),
                "git config receipt.forgeUrl https://HOST",
            )
        })?;
        let client =
            Client::new(&root, context.repo.setting("http.proxy").as_deref()).map_err(|_| {
                failure(
                    "git config http.proxy is not a proxy's address",
                    "correct it",
                )
            })?;
        Ok(Self {
            token: Token::find(context, forge)?,
            forge,
            context,
            client,
            root,
        })
    }

    /// `path` starts below the root of the API. The reply may be a refusal.
    pub fn post(&self, path: &str, body: &Value) -> Result<Reply> {
        self.send(
            format!("{}{path}", self.forge.api()),
            Some(&body.to_string()),
        )
    }

    /// The items of every page of a list, or the reply with which the forge refused.
    pub fn list(&self, path: &str, query: &str) -> Result<Result<Vec<Value>, Reply>> {
        let mut items = Vec::new();
        let mut query = query.to_owned();
        for _ in 0..MAX_PAGES {
            let reply = self.send(format!("{}{path}?{query}", self.forge.api()), None)?;
            if reply.status != 200 {
                return Ok(Err(reply));
            }
            match serde_json::from_str(&reply.body) {
                Ok(Value::Array(page)) => items.extend(page),
                Ok(Value::Null) => {}
                _ => return Err(self.not_an_api()),
            }
            match query_of_next_page(&reply, &query) {
                Some(next) => query = next,
                None => return Ok(Ok(items)),
            }
        }
        Err(failure(
            format!(
                "{} answered with more than {MAX_PAGES} pages",
                self.forge.host
            ),
            "push a new commit, and publish that",
        ))
    }

    fn send(&self, mut url: String, json: Option<&str>) -> Result<Reply> {
        let mut pauses = PAUSES.into_iter();
        let (mut redirects, mut waits) = (0, 0);
        loop {
            let reply = match self.client.send(&url, &self.token.authorization, json) {
                Ok(reply) => reply,
                Err(cause) => {
                    let pause = pauses.next().filter(|_| cause.may_pass());
                    thread::sleep(pause.ok_or_else(|| self.unreachable(&cause))?);
                    continue;
                }
            };
            // GitLab answers 409 while it is busy with another status of the commit.
            let may_pass = reply.status >= 500 || reply.status == 409;
            if (300..400).contains(&reply.status) {
                redirects += 1;
                url = self.redirect_target(&reply, redirects)?;
            } else if is_rate_limit(&reply) {
                waits += 1;
                self.wait_for_rate_limit(&reply, waits)?;
            } else if may_pass && let Some(pause) = pauses.next() {
                thread::sleep(pause);
            } else {
                return Ok(reply);
            }
        }
    }

    /// A repository that was renamed has a new address on the same server.
    fn redirect_target(&self, reply: &Reply, redirects: usize) -> Result<String> {
        let location = reply.header("location").unwrap_or_default();
        let url = match (self.root.scheme(), self.root.authority()) {
            (Some(scheme), Some(server))
                if location.starts_with('/') && !location.starts_with("//") =>
            {
                format!("{scheme}://{server}{location}")
            }
            _ => location.to_owned(),
        };
        let is_same_server = url
            .parse()
            .is_ok_and(|it| http::is_same_origin(&it, &self.root));
        if is_same_server && redirects <= MAX_REDIRECTS {
            return Ok(url);
        }
        let host = &self.forge.host;
        let target = self.quote(url.split('?').next().unwrap_or_default());
        Err(failure(
            if is_same_server {
                format!("{host} redirects without end")
            } else {
                format!("{host} redirects to `{target}`, where the token was not sent")
            },
            "if the forge has moved, correct the remote's address or git config receipt.forgeUrl",
        ))
    }

    fn wait_for_rate_limit(&self, reply: &Reply, waits: usize) -> Result<()> {
        let host = &self.forge.host;
        let wait = time_to_wait(reply, self.context.now().0.unix_timestamp());
        let how_long = wait.map_or("a minute".to_owned(), |it| {
            humantime::format_duration(it).to_string()
        });
        match wait {
            Some(wait) if wait <= MAX_RATE_LIMIT_WAIT && waits <= MAX_RATE_LIMIT_WAITS => {
                self.context.sink.warn(&format!(
                    "the rate limit of {host} is reached; waiting {how_long}"
                ));
                thread::sleep(wait);
                Ok(())
            }
            _ => Err(failure(
                format!("the rate limit of {host} is reached"),
                format!("wait {how_long}, {REPEAT}"),
            )),
        }
    }

    /// For a reply that has no meaning of its own to the request.
    pub fn refusal(&self, reply: &Reply) -> Error {
        let Forge {
            host,
            project,
            kind,
            ..
        } = self.forge;
        let source = &self.token.source;
        let said = format!("{} {}", reply.status, self.message_in(reply));
        let said = said.trim_end();
        let rights = needed_rights(*kind);
        match reply.status {
            401 => failure(
                format!("{host} does not accept the token from {source} ({said})"),
                format!("it may have expired; make one with {rights}"),
            ),
            403 => failure(
                format!("the token from {source} may not post statuses on {project} ({said})"),
                format!("it needs {rights}"),
            ),
            404 => failure(
                format!(
                    "{host} has no repository {project} that the token from {source} may write to ({said})"
                ),
                format!("check the remote's address; the token needs {rights}"),
            ),
            500.. => failure(
                format!("{host} is failing ({said})"),
                format!("wait until it is back, {REPEAT}"),
            ),
            _ => failure(
                format!("{host} refused the request ({said})"),
                format!("see to what it says, {REPEAT}"),
            ),
        }
    }

    pub fn not_an_api(&self) -> Error {
        failure(
            format!(
                "{} does not answer as this kind of forge does",
                self.forge.api()
            ),
            "check git config receipt.forge and receipt.forgeUrl, and whether a sign-in page stands in front of it",
        )
    }

    fn unreachable(&self, cause: &NoReply) -> Error {
        let said = self.quote(&cause.to_string());
        let hint = if said.contains("certificate") {
            "add its authority's certificate to the system's, or name a file of them in SSL_CERT_FILE".to_owned()
        } else {
            format!("check the network, the proxy and git config receipt.forgeUrl, {REPEAT}")
        };
        failure(format!("could not reach {}: {said}", self.forge.host), hint)
    }

    /// Empty for a page that is not the API's own.
    fn message_in(&self, reply: &Reply) -> String {
        let body: Value = serde_json::from_str(&reply.body).unwrap_or_default();
        let parts = [
            &body["message"],
            &body["error_description"],
            &body["errors"][0]["message"],
        ];
        let given = parts.into_iter().filter(|part| !part.is_null());
        let texts: Vec<String> = given
            .map(|part| {
                part.as_str()
                    .map_or_else(|| part.to_string(), str::to_owned)
            })
            .collect();
        self.quote(&texts.join(": "))
    }

    fn quote(&self, theirs: &str) -> String {
        text::clip(&self.token.hide_in(theirs), MAX_QUOTED_CHARS)
    }
}

fn is_rate_limit(reply: &Reply) -> bool {
    let says_so = reply.header("retry-after").is_some()
        || reply.header("x-ratelimit-remaining") == Some("0")
        || reply.body.contains("rate limit");
    reply.status == 429 || (reply.status == 403 && says_so)
}

/// `now` is in seconds since 1970, as the time of a reset is.
fn time_to_wait(reply: &Reply, now: i64) -> Option<Duration> {
    let number = |name: &str| reply.header(name)?.trim().parse::<i64>().ok();
    let is_used_up = reply
        .header("x-ratelimit-remaining")
        .is_none_or(|left| left == "0");
    let reset = number("x-ratelimit-reset")
        .filter(|_| is_used_up)
        .or(number("ratelimit-reset"));
    let seconds = number("retry-after").or(reset.map(|reset| reset.saturating_sub(now)))?;
    Some(Duration::from_secs(seconds.max(1).unsigned_abs()))
}

/// Only the query of a link is taken, so that no link can lead the token elsewhere. Behind a proxy,
/// a forge often gets its own address wrong.
fn query_of_next_page(reply: &Reply, query: &str) -> Option<String> {
    let mut links = reply.header("link").unwrap_or_default().split('<');
    if let Some(link) = links.find(|link| link.contains("rel=\"next\"")) {
        return Some(link.split_once('>')?.0.split_once('?')?.1.to_owned());
    }
    let page: u32 = reply.header("x-next-page")?.parse().ok()?;
    let others: Vec<&str> = query
        .split('&')
        .filter(|it| !it.starts_with("page="))
        .collect();
    Some(format!("{}&page={page}", others.join("&")))
}
