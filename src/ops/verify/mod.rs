//! Runs a receipt's command again in a clean checkout, here or on other hosts, and compares.

mod cache;
mod connection;
mod diagnose;
mod explain;
mod host;
mod perform;
mod plan;
mod serve;
mod venue;

pub use host::Host;
pub use plan::{Planned, Planner, Shard};
pub use serve::serve;
pub use venue::{LOCAL, Venue};

use crate::model::error::Result;
use crate::model::receipt::{Signed, Timestamp};
use crate::model::text;
use crate::model::verdict::{
    CheckResult, Code, Judgement, Overall, ReplayOutcome, ReplayResult, Situation, cure, judge_run,
};
use crate::sys::git::Repo;
use crate::sys::process::{Sink, interrupt};
use crate::trust::Trust;
use plan::Replay;
use venue::Replayer;

#[derive(Clone, Copy)]
pub struct Options {
    pub keep: bool,
    pub explain: bool,
}

/// Replays everything in every venue, the venues side by side. `trust` only serves to say what counts as a replica.
pub fn verify(
    repo: &Repo,
    planned: &[Planned],
    venues: &[(Venue, &dyn Sink)],
    trust: Option<&Trust>,
    options: Options,
) -> Result<Vec<CheckResult>> {
    interrupt::catch();
    let replays: Vec<&Replay> = planned
        .iter()
        .filter_map(|planned| planned.replay.as_ref().ok())
        .collect();
    let in_venue = |(venue, sink): &(Venue, &dyn Sink)| {
        // A repository handle belongs to one thread.
        let repo = &Repo::discover()?;
        let mut replayer = Replayer {
            repo,
            venue,
            sink: *sink,
            keep: options.keep,
            connection: None,
        };
        let results: Result<Vec<ReplayResult>> = replays
            .iter()
            .map(|replay| replayer.replay(replay))
            .collect();
        replayer.close();
        sink.progress("done");
        results.map(Vec::into_iter)
    };
    let mut replayers = std::thread::scope(|scope| {
        let threads: Vec<_> = venues
            .iter()
            .map(|venue| scope.spawn(|| in_venue(venue)))
            .collect();
        threads
            .into_iter()
            .map(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect::<Result<Vec<_>>>()
    })?;

    let result = |planned: &Planned| {
        let commit = planned.commit.map(|commit| commit.to_string());
        let judgement = planned
            .replay
            .as_ref()
            .err()
            .cloned()
            .map(Judgement::from)
            .unwrap_or_default();
        let mut result = CheckResult::new(
            planned.name.clone(),
            commit,
            planned.tree.clone(),
            judgement,
        );
        if let Ok(replay) = &planned.replay {
            result.replays = replayers.iter_mut().filter_map(Iterator::next).collect();
            if options.explain {
                add_explanation(repo, replay, &mut result.replays, venues[0].1);
            }
            conclude(&mut result, &replay.original, trust);
        }
        let elsewhere = planned
            .commit
            .filter(|commit| Some(*commit) != repo.tip("HEAD"));
        result.cure = next_step(
            &result,
            elsewhere.map(|commit| text::short(&commit.to_string()).to_owned()),
        );
        result
    };
    Ok(planned.iter().map(result).collect())
}

fn add_explanation(repo: &Repo, replay: &Replay, results: &mut [ReplayResult], sink: &dyn Sink) {
    let mut diverged = results
        .iter_mut()
        .filter(|result| result.outcome == ReplayOutcome::Diverged)
        .filter_map(|result| result.diagnosis.as_mut())
        .peekable();
    if diverged.peek().is_some()
        && judge_run(&replay.original, &replay.rules, Timestamp::now()).supported()
    {
        let explanation = explain::explain(repo, replay, sink);
        diverged.for_each(|diagnosis| diagnosis.explanation = Some(explanation.clone()));
    }
}

fn conclude(result: &mut CheckResult, original: &Signed, trust: Option<&Trust>) {
    let overall = Overall::of(result.replays.iter().map(|replay| {
        (
            replay.judgement.verdict(),
            replay.judgement.reasons.as_slice(),
        )
    }));
    (result.verdict, result.reasons) = (overall.verdict, overall.reasons);
    result.receipts = result
        .replays
        .iter()
        .filter_map(|replay| replay.receipt)
        .chain([original.id()])
        .collect();
    for replay in &mut result.replays {
        replay.trusted = trust
            .zip(replay.signed.as_ref())
            .is_some_and(|(trust, signed)| trust.standing(signed).trusted());
        let new = replay
            .judgement
            .limitations
            .iter()
            .filter(|limitation| !result.limitations.contains(limitation));
        result.limitations.extend(new.cloned().collect::<Vec<_>>());
        let Some(signed) = replay
            .signed
            .as_ref()
            .filter(|_| replay.outcome == ReplayOutcome::Match)
        else {
            continue;
        };
        if !replay.trusted {
            let name = if replay.host == LOCAL {
                &signed.receipt.environment.host
            } else {
                &replay.host
            };
            let command =
                shell_words::join(["git", "receipt", "key", "trust", name, &signed.line.key]);
            result
                .notes
                .push(format!("the policy does not list the key of {name}, so `check` ignores this replay: {command}"));
        }
        if signed.line.key == original.line.key
            || signed
                .receipt
                .environment
                .same_machine(&original.receipt.environment)
        {
            result.notes.push(format!(
                "the replay on {} is an echo (the original's key or machine), so it is no replica",
                replay.host
            ));
        }
    }
    result.decisive = Some(original.clone());
}

fn next_step(result: &CheckResult, revision: Option<String>) -> Option<String> {
    let failing = result
        .replays
        .iter()
        .find(|replay| replay.judgement.refuted())
        .or(result
            .replays
            .iter()
            .find(|replay| !replay.judgement.reasons.is_empty()));
    let host = failing.map_or(LOCAL, |replay| &replay.host);
    let original = result.decisive.as_ref();
    let explained = failing.and_then(|replay| replay.diagnosis.as_ref()?.explanation.as_ref());
    match failing.map(|replay| &replay.judgement) {
        Some(_) if explained.is_some_and(|text| text.starts_with("passes only")) => Some(
            "commit the file or have `setup` make it; name a variable in the check's `env`"
                .to_owned(),
        ),
        Some(_) if explained.is_some() => None,
        Some(judgement) if host != LOCAL && judgement.has(Code::CommandNotFound) => Some(format!(
            "install it on {host}, on the PATH of a non-interactive login, then: git receipt doctor --host {}",
            shell_words::quote(host)
        )),
        Some(_)
            if result.name.is_none()
                && failing.is_some_and(|replay| replay.outcome == ReplayOutcome::Diverged) =>
        {
            original
                .map(|original| format!("git receipt verify {} --explain", original.id().short()))
        }
        _ => {
            let unknown = || Situation {
                check: result.name.clone(),
                command: "-- COMMAND".to_owned(),
                ..Situation::default()
            };
            let situation = Situation {
                revision,
                ..original.map_or_else(unknown, |original| Situation::repeating(&original.receipt))
            };
            let reasons = failing.map_or(&result.reasons, |replay| &replay.judgement.reasons);
            cure(reasons, &situation).map(|cure| {
                cure.replace(
                    "--host HOST",
                    &format!("--host {}", shell_words::quote(host)),
                )
            })
        }
    }
}
