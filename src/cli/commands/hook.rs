//! `git receipt hook`: what git and coding agents call.
use crate::cli::exit::exit_code;
use crate::cli::input::read_input;
use crate::cli::render::{self, BAD, DIM, PLAIN};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::text;
use crate::model::verdict::Verdict;
use crate::ops::context::Context;
use crate::ops::push_gate::{self, Decision, Reception, RefUpdate};
use crate::ops::report::Places;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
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
    /// Refuse an unproven tip of a protected branch, and otherwise send the receipts along
    PrePush {
        remote: Option<String>,
        url: Option<String>,
    },
    /// On a server: enforce the default branch's policy, and refuse to lose receipts
    PreReceive,
    /// For Claude Code and Codex: check the claims of the agent's last message, and send a false one back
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
        Hook::Agent { agent } => Ok(super::hook_agent::run(agent.clone(), terminal)),
        Hook::PreReceive => pre_receive(open_context()?, terminal),
        Hook::PrePush { remote, .. } => pre_push(open_context()?, remote.as_deref(), terminal),
    }
}

/// The last three fields of each line of the input. They are counted from the end, since the first
/// field of a pre-push line may be any revision, spaces and all.
fn read_fields() -> Result<Vec<[String; 3]>> {
    let input = read_input()?;
    let last_three = |line: &str| {
        let fields: Vec<&str> = line.split(' ').collect();
        fields.last_chunk().map(|last| last.map(str::to_owned))
    };
    Ok(text::decode(&input)
        .lines()
        .filter_map(last_three)
        .collect())
}

fn ref_update(repo: &Repo, name: String, old: &str, new: &str) -> RefUpdate {
    let id = |hex: &str| repo.format().parse(hex).filter(|id| !id.is_null());
    RefUpdate {
        name,
        old: id(old),
        new: id(new),
    }
}

fn pre_push(context: &Context, remote: Option<&str>, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &context.repo;
    let mut updates: Vec<RefUpdate> = read_fields()?
        .into_iter()
        .map(|[new, name, old]| ref_update(repo, name, &old, &new))
        .collect();
    // The pre-commit framework reads the input itself, and passes on the first ref in variables.
    let variable = |name: &str| std::env::var(format!("PRE_COMMIT_{name}")).ok();
    if updates.is_empty()
        && let Some(name) = variable("REMOTE_BRANCH")
    {
        let revision = variable("TO_REF").or_else(|| variable("LOCAL_BRANCH"));
        updates.push(RefUpdate {
            name,
            old: None,
            new: revision.and_then(|revision| repo.find_commit(&revision)),
        });
    }
    let remote = remote
        .map(str::to_owned)
        .or_else(|| variable("REMOTE_NAME"))
        .unwrap_or_default();

    let outgoing = push_gate::pre_push(context, &remote, &updates)?;
    if let Some(refusal) = report(
        &outgoing.decisions,
        "git push --no-verify skips this check",
        terminal,
    ) {
        return Ok(refusal);
    }
    for decision in outgoing
        .decisions
        .iter()
        .filter(|decision| decision.is_proven_only_here())
    {
        terminal.warn(&format!(
            "{} is PROVEN only here, since the policy does not list your key: \
             git receipt key trust NAME",
            decision.branch
        ));
    }
    for transfer in outgoing
        .transfers
        .iter()
        .filter(|transfer| transfer.receipts > 0)
    {
        terminal.tell(|page| {
            page.line(format!(
                "Sent {} to {}.",
                transfer.counted(),
                transfer.remote
            ))
        });
    }
    Ok(ExitCode::SUCCESS)
}

fn pre_receive(context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let updates = read_fields()?
        .into_iter()
        .map(|[old, new, name]| ref_update(&context.repo, name, &old, &new));
    match push_gate::pre_receive(context, updates.collect())? {
        Reception::Judged(decisions) => {
            let way_out = "if you have the receipts already, send them first: git receipt push";
            Ok(report(&decisions, way_out, terminal).unwrap_or(ExitCode::SUCCESS))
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

/// Tells of every tip that is not PROVEN, and gives the exit code if the push is refused.
fn report(decisions: &[Decision], way_out: &str, terminal: &Terminal) -> Option<ExitCode> {
    for decision in decisions
        .iter()
        .filter(|decision| decision.summary.overall.verdict() != Verdict::Proven)
    {
        let (branch, mut summary) = (&decision.branch, decision.summary.clone());
        summary
            .checks
            .retain(|check| check.verdict() != Verdict::Proven);
        if decision.protected {
            terminal.tell(|page| {
                page.styled(&[
                    (BAD, "refused: "),
                    (
                        PLAIN,
                        &format!(
                            "{branch} is protected, and its new tip is {}",
                            summary.overall.verdict().name()
                        ),
                    ),
                ]);
                render::summary(page, &summary, &Places::default());
                page.styled(&[(DIM, &format!("policy: {} · {way_out}", summary.policy))]);
            });
        } else {
            let gaps = summary.checks.iter().filter_map(|check| {
                Some(format!(
                    "{}: {}",
                    check.label(),
                    check.reasons().first()?.code.name()
                ))
            });
            let gaps: Vec<String> = gaps
                .chain(
                    summary
                        .general_reasons()
                        .iter()
                        .map(|reason| reason.code.name().to_owned()),
                )
                .collect();
            terminal.warn(&format!(
                "the tip of {branch} is {} ({})",
                summary.overall.verdict().name(),
                text::list(&gaps)
            ));
        }
    }
    decisions
        .iter()
        .find(|decision| decision.refuses())
        .map(|decision| exit_code(decision.summary.overall.verdict()))
}
