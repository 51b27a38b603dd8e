//! Puts `hook agent` into a coding agent's settings, and takes it out again. Everything else there is kept.

use crate::agent::ordered_json::Json;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::policy;
use crate::ops::context::Context;
use crate::ops::init::Outcome;
use crate::ops::init::{self, SharedHooks};
use crate::sys::files;
use crate::sys::git::Repo;
use crate::trust::config;
use serde_json::json;

/// Seconds that the agent waits for the hook, beyond the gate's own budget.
const MARGIN: u64 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
}

impl Agent {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    /// The hook events that are registered.
    fn events(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[
                "Stop",
                "SessionStart",
                "UserPromptSubmit",
                "PreToolUse",
                "PostToolUse",
                "PostToolUseFailure",
                "SessionEnd",
            ],
            Self::Codex => &[
                "Stop",
                "SessionStart",
                "UserPromptSubmit",
                "PreToolUse",
                "PostToolUse",
            ],
        }
    }

    fn file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
        }
    }

    fn command(self) -> &'static str {
        match self {
            Self::Claude => "git-receipt hook agent --agent claude",
            Self::Codex => "git-receipt hook agent --agent codex",
        }
    }

    fn read(self, repo: &Repo) -> Result<Json> {
        let bytes = files::read(&repo.root()?.join(self.file()))?.unwrap_or_default();
        let text = policy::decode_text(&bytes, self.file())?;
        Json::parse(if text.trim().is_empty() { "{}" } else { &text })
            .map_err(|cause| self.invalid(cause))
    }

    fn invalid(self, cause: impl std::fmt::Display) -> Error {
        let message = format!(
            "{} cannot be used, and was left as it is: {cause}",
            self.file()
        );
        Error::new(
            ErrorCode::BadConfig,
            message,
            "mend that file, then run this again",
        )
    }
}

fn is_ours(hook: &Json) -> bool {
    hook.get("command")
        .and_then(Json::text)
        .is_some_and(|command| command.contains("receipt hook agent"))
}

fn hooks_of(group: &Json) -> &[Json] {
    group.get("hooks").map_or(&[], Json::items)
}

/// `init`, which also puts the gate into the settings of `agents`.
pub fn init(context: &Context, shared_hooks: SharedHooks, agents: &[Agent]) -> Result<Outcome> {
    let mut outcome = init::init(context, shared_hooks)?;
    for agent in agents {
        install(&context.repo, *agent, &mut outcome)?;
    }
    Ok(outcome)
}

/// Takes the gate out of the settings of `only`. If that names no agent, undoes all of `init`.
pub fn undo(context: &Context, only: &[Agent]) -> Result<Outcome> {
    let mut outcome = if only.is_empty() {
        init::undo(context)?
    } else {
        Outcome::default()
    };
    if context.repo.is_bare() {
        return Ok(outcome);
    }
    for agent in Agent::ALL {
        if only.contains(&agent) {
            remove(&context.repo, agent, &mut outcome)?;
        } else if only.is_empty()
            && let Err(cause) = remove(&context.repo, agent, &mut outcome)
        {
            outcome.advice.push(cause.message);
        }
    }
    Ok(outcome)
}

fn install(repo: &Repo, agent: Agent, outcome: &mut Outcome) -> Result<()> {
    let mut settings = agent.read(repo)?;
    let budget = config::definitions(repo, None)?
        .unwrap_or_default()
        .agent
        .budget;
    let (command, timeout) = (
        json!(agent.command()),
        budget.as_secs().saturating_add(MARGIN),
    );
    let group = format!(
        r#"{{"hooks": [{{"type": "command", "command": {command}, "timeout": {timeout}}}]}}"#
    );
    let mut added = Vec::new();
    for event in agent.events() {
        let groups = (settings.entry("hooks", Json::Object(Vec::new())))
            .and_then(|hooks| hooks.entry(event, Json::Array(Vec::new()))?.items_mut())
            .ok_or_else(|| {
                agent.invalid(format_args!(
                    "`hooks.{event}` must be an array in an object"
                ))
            })?;
        if !groups.iter().flat_map(hooks_of).any(is_ours) {
            groups.push(Json::parse(&group).map_err(|cause| agent.invalid(cause))?);
            added.push(*event);
        }
    }
    if !added.is_empty() {
        files::replace(
            &repo.root()?.join(agent.file()),
            settings.pretty().as_bytes(),
        )?;
        outcome.done.push(format!(
            "added the agent gate to {} ({})",
            agent.file(),
            added.join(", ")
        ));
        outcome.advice.extend(
            (agent == Agent::Codex)
                .then(|| "Codex runs it once you trust it with /hooks".to_owned()),
        );
    }
    Ok(())
}

fn remove(repo: &Repo, agent: Agent, outcome: &mut Outcome) -> Result<()> {
    let mut settings = agent.read(repo)?;
    let Some(Json::Object(events)) = settings.entry("hooks", Json::Object(Vec::new())) else {
        return Ok(());
    };
    let mut removed = false;
    events.retain_mut(|(_, groups)| {
        let Some(groups) = groups
            .items_mut()
            .filter(|groups| groups.iter().flat_map(hooks_of).any(is_ours))
        else {
            return true;
        };
        removed = true;
        groups.retain(|group| hooks_of(group).is_empty() || !hooks_of(group).iter().all(is_ours));
        for group in groups
            .iter_mut()
            .filter(|group| hooks_of(group).iter().any(is_ours))
        {
            let hooks = group
                .entry("hooks", Json::Array(Vec::new()))
                .and_then(Json::items_mut);
            hooks
                .into_iter()
                .for_each(|hooks| hooks.retain(|hook| !is_ours(hook)));
        }
        !groups.is_empty()
    });
    if removed {
        if let (true, Json::Object(keys)) = (events.is_empty(), &mut settings) {
            keys.retain(|(key, _)| key != "hooks");
        }
        files::replace(
            &repo.root()?.join(agent.file()),
            settings.pretty().as_bytes(),
        )?;
        outcome
            .done
            .push(format!("removed the agent gate from {}", agent.file()));
    }
    Ok(())
}
