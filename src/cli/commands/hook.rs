use crate::cli::render::{self, BAD, DIM, PLAIN, Places};
use crate::cli::{Terminal, exit_code};
use crate::model::error::{During, Result};
use crate::model::text;
use crate::model::verdict::Verdict;
use crate::ops::check::Judge;
use crate::ops::push_gate::{self, Decision, RefUpdate};
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::trust::Authority;
use std::io::{IsTerminal, Read};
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

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    match &args.hook {
        Hook::Agent { agent } => Ok(super::hook_agent::run(agent.clone(), terminal)),
        Hook::PreReceive => {
            let repo = &Repo::discover()?;
            let mut updates = read_updates(repo, |[name, new, old]| [name, old, new])?;
            updates
                .iter_mut()
                .for_each(|update| update.name = repo.final_name(&update.name));
            pre_receive(repo, &updates, terminal)
        }
        Hook::PrePush { remote, .. } => {
            let repo = &Repo::discover()?;
            let mut updates = read_updates(repo, |[old, name, new]| [name, old, new])?;
            // The pre-commit framework reads the input itself, and passes on the first ref in variables.
            let variable = |name: &str| std::env::var(format!("PRE_COMMIT_{name}")).ok();
            if let Some(name) = variable("REMOTE_BRANCH").filter(|_| updates.is_empty()) {
                let new = variable("TO_REF")
                    .or_else(|| variable("LOCAL_BRANCH"))
                    .and_then(|revision| repo.find_commit(&revision));
                updates.push(RefUpdate {
                    name,
                    old: None,
                    new,
                });
            }
            pre_push(
                repo,
                &remote
                    .clone()
                    .or_else(|| variable("REMOTE_NAME"))
                    .unwrap_or_default(),
                &updates,
                terminal,
            )
        }
    }
}

pub fn read_input() -> Result<Vec<u8>> {
    let mut input = Vec::new();
    if !std::io::stdin().is_terminal() {
        std::io::stdin()
            .read_to_end(&mut input)
            .during("read the hook's input")?;
    }
    Ok(input)
}

/// `arrange` turns a line's last three fields, last first, into the name, the old tip and the new one.
fn read_updates(repo: &Repo, arrange: fn([&str; 3]) -> [&str; 3]) -> Result<Vec<RefUpdate>> {
    let id = |hex: &str| repo.format().parse(hex).filter(|id| !id.is_null());
    // Fields are counted from the end: a local ref may be any revision, spaces and all.
    let update = |line: &str| {
        let [name, old, new] = arrange(
            line.split(' ')
                .rev()
                .take(3)
                .collect::<Vec<_>>()
                .try_into()
                .ok()?,
        );
        Some(RefUpdate {
            name: name.to_owned(),
            old: id(old),
            new: id(new),
        })
    };
    Ok(String::from_utf8_lossy(&read_input()?)
        .lines()
        .filter_map(update)
        .collect())
}

fn pre_push(
    repo: &Repo,
    remote: &str,
    updates: &[RefUpdate],
    terminal: &Terminal,
) -> Result<ExitCode> {
    if !push_gate::concerns_us(repo, updates) {
        return Ok(ExitCode::SUCCESS);
    }
    let decisions = push_gate::judge_outgoing(repo, updates, terminal)?;
    if let Some(refusal) = report(
        &decisions,
        "git push --no-verify skips this check",
        terminal,
    ) {
        return Ok(refusal);
    }
    for decision in decisions.iter().filter(|it| {
        it.protected
            && it
                .summary
                .checks
                .iter()
                .any(|check| check.trusted_only_here)
    }) {
        terminal.warn(&format!(
            "{} is PROVEN only here, since the policy does not list your key: git receipt key trust NAME",
            decision.branch
        ));
    }
    for transfer in push_gate::send_along(repo, remote, updates, terminal)
        .iter()
        .filter(|it| it.receipts > 0)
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

fn pre_receive(repo: &Repo, updates: &[RefUpdate], terminal: &Terminal) -> Result<ExitCode> {
    let removed: Vec<String> = push_gate::removed_receipts(repo, updates)?
        .iter()
        .map(|id| id.short())
        .collect();
    if !removed.is_empty() {
        terminal.tell(|page| {
            page.styled(&[
                (BAD, "refused: "),
                (
                    PLAIN,
                    &format!(
                        "this push would remove {}: {}",
                        text::count(removed.len(), "receipt"),
                        text::list(&removed)
                    ),
                ),
            ]);
            page.labelled(
                "next",
                "push without --mirror or --force; `git receipt push` only ever adds",
            );
        });
        return Ok(exit_code(Verdict::Unproven));
    }
    if !updates.iter().any(|update| update.branch_tip().is_some()) {
        return Ok(ExitCode::SUCCESS);
    }
    let store = Store::with_pushed(
        repo,
        updates
            .iter()
            .map(|update| (update.name.as_str(), update.new)),
    );
    let authority = Authority::of_server(repo)?;
    let mut decisions = push_gate::judge_push(&Judge::new(repo, &store, &authority), updates)?;
    decisions.retain(|decision| decision.protected);
    Ok(report(
        &decisions,
        "if you have the receipts already, send them first: git receipt push",
        terminal,
    )
    .unwrap_or(ExitCode::SUCCESS))
}

/// Tells of every tip that is not PROVEN, and gives the exit code if the push is refused.
fn report(decisions: &[Decision], way_out: &str, terminal: &Terminal) -> Option<ExitCode> {
    for decision in decisions
        .iter()
        .filter(|decision| decision.summary.overall.verdict != Verdict::Proven)
    {
        let (branch, mut summary) = (&decision.branch, decision.summary.clone());
        summary
            .checks
            .retain(|check| check.verdict != Verdict::Proven);
        if decision.protected {
            terminal.tell(|page| {
                page.styled(&[
                    (BAD, "refused: "),
                    (
                        PLAIN,
                        &format!(
                            "{branch} is protected, and its new tip is {}",
                            summary.overall.verdict.name()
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
                    check.reasons.first()?.code.name()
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
                summary.overall.verdict.name(),
                text::list(&gaps)
            ));
        }
    }
    decisions
        .iter()
        .find(|decision| decision.refuses())
        .map(|decision| exit_code(decision.summary.overall.verdict))
}
