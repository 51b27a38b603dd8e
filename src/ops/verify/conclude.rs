//! The result for one check, from its replays in every location.

use super::plan::Planned;
use crate::model::receipt::{Digest, Signed};
use crate::model::verdict::{
    Advice, CheckResult, Code, Explanation, Judgement, Overall, Party, ReplayOutcome, ReplayResult,
    Situation, cure,
};
use crate::sys::git::Repo;
use crate::trust::Ruling;

/// `ruling` only serves to say which replays `check` will count.
pub fn conclude(
    repo: &Repo,
    planned: &Planned,
    replays: Vec<ReplayResult>,
    ruling: &Ruling,
) -> CheckResult {
    let judgement = match &planned.replay {
        Ok(_) => Judgement::default(),
        Err(reason) => reason.clone().into(),
    };
    let mut result = CheckResult::new(
        planned.name.clone(),
        planned.commit,
        planned.tree,
        judgement,
    );
    if let Ok(replay) = &planned.replay {
        add_replays(&mut result, &replay.original, replays, ruling);
    }

    let other_commit = planned
        .commit
        .filter(|commit| Some(*commit) != repo.tip("HEAD"));
    result.cure = next_step(&result, other_commit.map(|commit| commit.short()));
    result
}

fn add_replays(
    result: &mut CheckResult,
    original: &Signed,
    mut replays: Vec<ReplayResult>,
    ruling: &Ruling,
) {
    result.overall = Overall::of(
        replays
            .iter()
            .map(|replay| Overall::from(&replay.judgement)),
    );
    for replay in &mut replays {
        if let (Ok(trust), Some(signed)) = (ruling, &replay.signed) {
            replay.trusted = trust.standing(signed).trusted();
        }
        for limitation in &replay.judgement.limitations {
            if !result.limitations.contains(limitation) {
                result.limitations.push(limitation.clone());
            }
        }
        result.receipts.extend(replay.receipt);
        result.notes.extend(why_it_is_no_replica(replay, original));
    }
    result.receipts.push(original.id());
    result.replays = replays;
    result.decisive = Some(original.clone());
    if let Ok(trust) = ruling {
        result.by = trust.attribution(original);
    }
}

/// Why a replay that matched will still not count for `check`.
fn why_it_is_no_replica(replay: &ReplayResult, original: &Signed) -> Vec<String> {
    let mut notes = Vec::new();
    let (ReplayOutcome::Match, Some(signed)) = (replay.outcome, &replay.signed) else {
        return notes;
    };
    if !replay.trusted {
        let name = &replay.host;
        let command = shell_words::join(["git", "receipt", "key", "trust", name, &signed.line.key]);
        notes.push(format!(
            "the policy does not list the key of {name}, so `check` ignores this replay: {command}"
        ));
    }
    if !Party::of(signed).is_independent_of(&Party::of(original)) {
        notes.push(format!(
            "the replay on {} has the same key or machine as the original, so it does not count as a second host",
            replay.place()
        ));
    }
    notes
}

fn next_step(result: &CheckResult, revision: Option<String>) -> Option<Advice> {
    let original = result.decisive.as_ref();
    let situation = match original {
        Some(original) => Situation::repeating(&original.receipt),
        None => Situation {
            check: result.name.clone(),
            command: "-- COMMAND".to_owned(),
            ..Situation::default()
        },
    };
    let situation = Situation {
        revision,
        ..situation
    };
    let refuted = result
        .replays
        .iter()
        .find(|replay| replay.judgement.refuted());
    let doubtful = result
        .replays
        .iter()
        .find(|replay| !replay.judgement.reasons.is_empty());
    let Some(failing) = refuted.or(doubtful) else {
        return cure(result.reasons(), &situation);
    };

    let explanation = failing
        .diagnosis
        .as_ref()
        .and_then(|diagnosis| diagnosis.explanation.as_ref());
    let diverged = result
        .replays
        .iter()
        .filter(|replay| replay.outcome == ReplayOutcome::Diverged);
    let diverged: Vec<Digest> = diverged.filter_map(|replay| replay.receipt).collect();
    match explanation {
        Some(Explanation::Needs { history: true, .. }) => {
            Some(Advice::AddHistory(Box::new(Situation {
                // The fixed check is in the working tree, whichever commit was replayed.
                revision: None,
                ..situation
            })))
        }
        Some(Explanation::MissingInputs(patterns)) => {
            let situation = Situation {
                left_out: patterns.clone(),
                revision: None,
                ..situation
            };
            usual_step(failing, original?, situation)
        }
        Some(Explanation::Needs { .. }) => Some(Advice::SupplyWhatItNeeds(diverged)),
        Some(Explanation::NoCause(_)) if failing.outcome == ReplayOutcome::Diverged => {
            Some(Advice::RetractReplays(diverged))
        }
        _ => usual_step(failing, original?, situation),
    }
}

/// The next step after a replay that no experiment has explained.
fn usual_step(replay: &ReplayResult, original: &Signed, situation: Situation) -> Option<Advice> {
    let host = replay.host.clone();
    if !replay.is_local && replay.judgement.has(Code::UnknownFormat) {
        Some(Advice::UpgradeHost(host))
    } else if replay.judgement.has(Code::FilesAbsent) && lacks_filters(replay, original) {
        Some(Advice::SetUpFilterOn(replay.place().to_owned()))
    } else if !replay.is_local && replay.judgement.has(Code::CommandNotFound) {
        Some(Advice::InstallOnHost(host))
    } else if situation.check.is_none() && replay.outcome == ReplayOutcome::Diverged {
        Some(Advice::ExplainReceipt(original.id()))
    } else {
        let host = Some(host);
        cure(&replay.judgement.reasons, &Situation { host, ..situation })
    }
}

fn lacks_filters(replay: &ReplayResult, original: &Signed) -> bool {
    replay.signed.as_ref().is_some_and(|signed| {
        let (before, after) = (&original.receipt.environment, &signed.receipt.environment);
        !after.filters_lacking_from(before).is_empty()
    })
}
