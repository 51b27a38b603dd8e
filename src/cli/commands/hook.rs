//! `git receipt hook`: what git and coding agents call.
use super::hook_agent;
use crate::cli::exit::exit_code;
use crate::cli::input::read_input;
use crate::cli::render::{self, BAD, DIM, PLAIN, Page};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::text;
use crate::model::verdict::{Summary, Verdict};
use crate::ops::context::Context;
use crate::ops::init::hooks::trial;
use crate::ops::push_gate::{self, Destination, PushDecision, PushedRef, Reception, RefUpdate};
use crate::ops::report::Places;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use std::env;
use std::process::ExitCode;

/// What the installed hooks call
#[derive(clap::Args)]
#[command(
    after_help = "Example, in a pre-push hook of your own:\n  git receipt hook pre-push \"$@\""
)]
pub struct Args {
    #[command(subcommand)]
    hook: Hook,
}

#[derive(clap::Subcommand)]
enum Hook {
    /// Refuse a protected branch or tag that is not proven, and otherwise send the receipts along
    PrePush {
        remote: Option<String>,
        url: Option<String>,
    },
    /// On a server: enforce the default branch's policy, and refuse to lose receipts
    PreReceive,
    /// For coding agents: check the claims of the agent's last message, and send a false
    /// one back
    Agent {
        /// The agent's name, for the receipts
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
}

pub fn run<'a>(
    args: &Args,
    open_context: impl FnOnce() -> Result<&'a Context<'a>>,
    terminal: &Terminal,
) -> Result<ExitCode> {
    match &args.hook {
        Hook::Agent { agent } => Ok(hook_agent::run(agent.clone(), terminal)),
        Hook::PreReceive => pre_receive(open_context()?, terminal),
        Hook::PrePush { remote, url } => {
            let given =
                |value: &Option<String>, name| value.clone().or_else(|| pre_commit_variable(name));
            let to = Destination {
                remote: given(remote, "REMOTE_NAME").unwrap_or_default(),
                url: given(url, "REMOTE_URL"),
            };
            pre_push(open_context()?, &to, terminal)
        }
    }
}

/// The last three fields of each line of the input. They are counted from the end, since the first
/// field of a pre-push line may be any revision, spaces and all.
fn read_fields() -> Result<Vec<[String; 3]>> {
    let input = read_input()?;

    Ok(text::decode(&input)
        .lines()
        .filter_map(last_three_fields)
        .collect())
}

fn last_three_fields(line: &str) -> Option<[String; 3]> {
    let fields: Vec<&str> = line.split(' ').collect();
    fields.last_chunk().map(|last| last.map(str::to_owned))
}

fn ref_update(repo: &Repo, name: String, old: &str, new: &str) -> RefUpdate {
    let id = |hex: &str| repo.format().parse(hex).filter(|id| !id.is_null());
    RefUpdate {
        name,
        old: id(old),
        new: id(new),
    }
}

/// The pre-commit framework reads the input itself, and passes on the first ref in variables.
fn update_from_pre_commit(repo: &Repo) -> Option<RefUpdate> {
    let name = pre_commit_variable("REMOTE_BRANCH")?;
    let revision = pre_commit_variable("TO_REF").or_else(|| pre_commit_variable("LOCAL_BRANCH"));
    Some(RefUpdate {
        name,
        old: None,
        new: revision.and_then(|revision| repo.find_commit(&revision)),
    })
}

fn pre_commit_variable(name: &str) -> Option<String> {
    env::var(format!("PRE_COMMIT_{name}")).ok()
}

fn pre_push(context: &Context, to: &Destination, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &context.repo;
    let mut updates: Vec<RefUpdate> = read_fields()?
        .into_iter()
        .map(|[new, name, old]| ref_update(repo, name, &old, &new))
        .collect();
    if updates.is_empty()
        && let Some(update) = update_from_pre_commit(repo)
    {
        updates.push(update);
    }
    if is_trial(Some(&to.remote), &updates, terminal)? {
        return Ok(ExitCode::FAILURE);
    }

    let outgoing = push_gate::pre_push(context, to, &updates)?;
    let advice = "git push --no-verify skips this check";
    if let Some(refusal) = report(&outgoing.decisions, advice, terminal) {
        return Ok(refusal);
    }

    for decision in &outgoing.decisions {
        if decision.is_proven_only_here() {
            terminal.warn(&format!(
                "{} is PROVEN only here, since the policy does not list your key: \
                 git receipt key trust NAME",
                decision.pushed
            ));
        }
    }
    for transfer in &outgoing.transfers {
        if transfer.receipts > 0 {
            let sent = format!("Sent {} to {}.", transfer.counted(), transfer.remote);
            terminal.tell(|page| page.line(sent));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn pre_receive(context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let updates: Vec<RefUpdate> = read_fields()?
        .into_iter()
        .map(|[old, new, name]| ref_update(&context.repo, name, &old, &new))
        .collect();
    if is_trial(None, &updates, terminal)? {
        return Ok(ExitCode::FAILURE);
    }
    match push_gate::pre_receive(context, updates)? {
        Reception::Judged(decisions) => {
            let advice = "if you have the receipts already, send them first: git receipt push";
            Ok(report(&decisions, advice, terminal).unwrap_or(ExitCode::SUCCESS))
        }
        Reception::WouldRemove(removed) => {
            let ids: Vec<String> = removed.iter().map(|id| id.short()).collect();
            let loss = format!(
                "this push would remove {}: {}",
                text::count(ids.len(), "receipt"),
                text::list(&ids)
            );
            terminal.tell(|page| {
                page.styled(&[(BAD, "refused: "), (PLAIN, &loss)]);
                page.labelled(
                    "next",
                    "push without --mirror or --force; `git receipt push` only ever adds",
                );
            });
            Ok(exit_code(Verdict::Unproven))
        }
    }
}

/// Answers `doctor`, if this push is its trial of the hook.
fn is_trial(remote: Option<&str>, updates: &[RefUpdate], terminal: &Terminal) -> Result<bool> {
    let is_trial = trial::answer(remote, updates.iter().map(|update| update.name.as_str()))?;
    if is_trial {
        terminal.warn("this push is refused as a trial, since GIT_RECEIPT_HOOK_TRIAL is set");
    }
    Ok(is_trial)
}

/// Tells of every tip that is not PROVEN, and gives the exit code if the push is refused.
fn report(decisions: &[PushDecision], advice: &str, terminal: &Terminal) -> Option<ExitCode> {
    for decision in decisions {
        if decision.summary.overall.verdict() == Verdict::Proven {
            continue;
        }
        let mut unproven = decision.summary.clone();
        unproven
            .checks
            .retain(|check| check.verdict() != Verdict::Proven);

        if decision.protected {
            terminal.tell(|page| explain_refusal(page, &decision.pushed, &unproven, advice));
        } else {
            terminal.warn(&warning(&decision.pushed, &unproven));
        }
    }

    let refusal = decisions.iter().find(|decision| decision.refuses())?;
    Some(exit_code(refusal.summary.overall.verdict()))
}

fn explain_refusal(page: &mut Page, pushed: &PushedRef, summary: &Summary, advice: &str) {
    let verdict = summary.overall.verdict().name();
    let subject = match pushed {
        PushedRef::Tag(_) => "what it names",
        _ => "its new tip",
    };
    let cause = format!("{pushed} is protected, and {subject} is {verdict}");
    page.styled(&[(BAD, "refused: "), (PLAIN, &cause)]);
    render::summary(page, summary, &Places::default());
    page.styled(&[(DIM, &format!("policy: {} · {advice}", summary.policy))]);
}

fn warning(pushed: &PushedRef, summary: &Summary) -> String {
    let verdict = summary.overall.verdict().name();
    let gaps = render::gaps_in_brief(summary);
    match pushed {
        PushedRef::Tag(_) => format!("{pushed} is {verdict} ({gaps})"),
        _ => format!("the tip of {pushed} is {verdict} ({gaps})"),
    }
}
