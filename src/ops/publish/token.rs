//! Finds the token for a forge. It is kept in memory only, and no message holds it.

use super::forge::{Forge, ForgeKind};
use crate::model::error::{Error, ErrorCode, Result};
use crate::ops::context::Context;
use crate::sys::git::Credential;
use crate::sys::process::{Launch, Streams, supervise};
use crate::trust::signing::TOKEN_VARIABLE;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use std::time::Duration;

const GITHUB_VARIABLES: &[&str] = &["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_VARIABLES: &[&str] = &[
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_TOKEN",
    "GITHUB_TOKEN",
];
const GITLAB_VARIABLES: &[&str] = &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"];
const GITEA_VARIABLES: &[&str] = &["GITEA_TOKEN", "FORGEJO_TOKEN"];

const PROGRAM_TIMEOUT: Duration = Duration::from_secs(30);

/// It has no `Debug`, so that it cannot be logged by accident.
pub struct Token {
    secret: String,
    /// The value of the `Authorization` header.
    pub authorization: String,
    /// Where it is from, for messages.
    pub source: String,
}

impl Token {
    pub fn find(context: &Context, forge: &Forge) -> Result<Self> {
        let launch = context.launch_in(&context.directory);
        let is_meant = is_meant_for(forge, &launch);
        let usual = if is_meant {
            usual_variables(forge)
        } else {
            &[]
        };
        let in_variable = [TOKEN_VARIABLE]
            .iter()
            .chain(usual)
            .find_map(|name| Self::new(forge, &launch.variable(name), name));
        let token = in_variable
            // glab, unlike gh, answers for any host with a token that is stored for none.
            .or_else(|| {
                (is_meant || forge.kind == ForgeKind::GitHub)
                    .then(|| Self::from_program(launch, forge))?
            })
            .or_else(|| {
                Self::from_credential(forge, context.repo.credential_for(&forge.credential_url)?)
            })
            .ok_or_else(|| missing(forge))?;
        if !token
            .authorization
            .bytes()
            .all(|byte| byte == b' ' || byte.is_ascii_graphic())
        {
            return Err(Error::new(
                ErrorCode::PublishFailed,
                format!(
                    "the token from {} has a line break or another character that no token has",
                    token.source
                ),
                "copy it again",
            ));
        }
        Ok(token)
    }

    fn new(forge: &Forge, secret: &str, source: &str) -> Option<Self> {
        let secret = secret.trim();
        let scheme = if forge.kind == ForgeKind::Gitea {
            "token"
        } else {
            "Bearer"
        };
        (!secret.is_empty()).then(|| Self {
            secret: secret.to_owned(),
            authorization: format!("{scheme} {secret}"),
            source: source.to_owned(),
        })
    }

    /// What the forge's own program has stored for this host.
    fn from_program(mut launch: Launch, forge: &Forge) -> Option<Self> {
        let host = forge.site.split('/').nth(2)?;
        let question: &[&str] = match forge.kind {
            ForgeKind::GitHub => &["gh", "auth", "token", "--hostname", host],
            ForgeKind::GitLab => &["glab", "config", "get", "token", "--host", host],
            ForgeKind::Gitea => return None,
        };
        launch.locate(question[0])?;
        // It would answer with one of these, whichever host it is asked about.
        launch
            .variables
            .retain(|name, _| !name.to_string_lossy().ends_with("_TOKEN"));
        launch.streams = Streams::Separate;
        launch.timeout = Some(PROGRAM_TIMEOUT);

        let argv: Vec<String> = question.iter().map(|word| word.to_string()).collect();
        let mut answer = Vec::new();
        let finished = supervise(&argv, &launch, &mut |stream, chunk| {
            if stream == 0 {
                answer.extend_from_slice(chunk);
            }
        });
        let answer = String::from_utf8(answer)
            .ok()
            .filter(|_| finished.succeeded())?;
        Self::new(forge, &answer, question[0])
    }

    fn from_credential(forge: &Forge, Credential { user, password }: Credential) -> Option<Self> {
        let mut token = Self::new(forge, &password, "git's credentials")?;
        // Gitea takes a password in this form as well as a token.
        if forge.kind == ForgeKind::Gitea {
            token.authorization = format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{user}:{password}"))
            );
        }
        Some(token)
    }

    /// `text` without the token, which a server may quote in its answer.
    pub fn hide_in(&self, text: &str) -> String {
        let as_sent = self
            .authorization
            .split_once(' ')
            .map_or("", |(_, value)| value);
        text.replace(as_sent, "[redacted]")
            .replace(&self.secret, "[redacted]")
    }
}

/// Whether a token that is tied to no host may go to this one. Any host can have `github` in its name.
fn is_meant_for(forge: &Forge, launch: &Launch) -> bool {
    let named = launch.variable("GITLAB_HOST");
    if forge.kind == ForgeKind::GitLab && !named.is_empty() {
        return named
            .to_lowercase()
            .split(['/', ':'])
            .any(|part| part == forge.host);
    }
    !forge.is_guessed
}

fn usual_variables(forge: &Forge) -> &'static [&'static str] {
    match forge.kind {
        ForgeKind::GitHub if forge.is_public() => GITHUB_VARIABLES,
        ForgeKind::GitHub => ENTERPRISE_VARIABLES,
        ForgeKind::GitLab => GITLAB_VARIABLES,
        ForgeKind::Gitea => GITEA_VARIABLES,
    }
}

/// What a token must be allowed to do.
pub fn needed_rights(kind: ForgeKind) -> &'static str {
    match kind {
        ForgeKind::GitHub => {
            "write access to commit statuses (`statuses: write`, or the scope `repo:status`)"
        }
        ForgeKind::GitLab => "the scope `api`, and a role that may push to the branch",
        ForgeKind::Gitea => "the scope `write:repository`, and the right to push",
    }
}

fn missing(forge: &Forge) -> Error {
    let mut hint = format!(
        "set {TOKEN_VARIABLE} to one with {}",
        needed_rights(forge.kind)
    );
    if forge.is_guessed {
        hint += &format!(
            "; or, to have {} sent there, set git config receipt.forge",
            usual_variables(forge)[0]
        );
    }
    Error::new(
        ErrorCode::PublishFailed,
        format!("no token for {} was found", forge.host),
        hint,
    )
}
