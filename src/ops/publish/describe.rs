//! Words the statuses of a commit. What matters most comes first, since a forge shows only one line.

use super::status::Status;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Signed};
use crate::model::text;
use crate::model::verdict::{CheckResult, Code, Reason, ReplayOutcome, Summary, Verdict};
use crate::ops::verify::against::JudgedChange;
use crate::storage::receipts::Store;
use crate::trust::Trust;
use std::collections::BTreeSet;

const WHOLE: &str = "receipts";
const MAX_NAME_CHARS: usize = 32;

/// What the receipts of one check say of who did what.
#[derive(Default)]
struct Account {
    /// Of the run that the verdict rests on.
    signer: Option<String>,
    /// Such as `212 passed, 3 skipped`.
    counts: Option<String>,
    passed: u64,
    is_carried: bool,
    replayed_by: BTreeSet<String>,
    /// The signers of a run, and of a replay that did not bear it out.
    divergence: Option<(String, String)>,
}

/// One for each check on `tip`, one for the change if it was examined, and last the one for all of `summary`.
pub fn statuses(
    summary: &Summary,
    tip: ObjectId,
    change: Option<&JudgedChange>,
    store: &Store,
    trust: &Trust,
) -> Result<Vec<Status>> {
    let mut checks = Vec::new();
    for check in &summary.checks {
        checks.push((check, Account::of(check, store, trust)?));
    }

    let on_tip = checks.iter().filter(|(check, _)| check.commit == Some(tip));
    let of_checks = on_tip.map(|(check, account)| {
        Status::new(
            &format!("{WHOLE}/{}", check.label()),
            &check.overall,
            &of_check(check, account),
        )
    });
    let mut statuses: Vec<Status> = Vec::new();
    for status in of_checks.chain(change.map(status_of_change)) {
        // A forge may take two names that differ only in case for one, and then the worse must stand.
        match statuses
            .iter_mut()
            .find(|it| it.context.to_lowercase() == status.context.to_lowercase())
        {
            Some(earlier) if earlier.state < status.state => *earlier = status,
            Some(_) => {}
            None => statuses.push(status),
        }
    }
    statuses.push(Status::new(
        WHOLE,
        &summary.overall,
        &of_whole(summary, tip, &checks),
    ));
    Ok(statuses)
}

/// It informs a reviewer, and has no say in the status of the whole.
fn status_of_change(change: &JudgedChange) -> Status {
    let judgement = &change.judgement;
    let mut facts = Vec::new();
    if judgement.reasons.is_empty() {
        // The names would crowd out the rest.
        let findings = change.report.checks.iter().flat_map(|it| &it.findings);
        facts.extend(
            findings
                .filter_map(|it| it.split(": ").next())
                .map(str::to_owned),
        );
        facts.extend(
            (!judgement.limitations.is_empty())
                .then(|| text::count(judgement.limitations.len(), "limitation")),
        );
    } else {
        let worst = judgement
            .reasons
            .iter()
            .position(|it| it.code == Code::OldTestsFail)
            .unwrap_or(0);
        let reason = &judgement.reasons[worst];
        facts.push(format!("{}: {}", reason.code.name(), reason.detail));
    }
    let description = format!("{}: {}", judgement.verdict().name(), facts.join("; "));
    Status::new(&format!("{WHOLE}/change"), &judgement.into(), &description)
}

impl Account {
    fn of(check: &CheckResult, store: &Store, trust: &Trust) -> Result<Self> {
        let Some(decisive) = &check.decisive else {
            return Ok(Self::default());
        };
        let filed = match decisive.receipt.covered_tree().get() {
            Some(tree) if !check.replays.is_empty() => store.filed_under(tree)?,
            _ => Default::default(),
        };
        let find = |id: Option<Digest>| filed.iter().find(|signed| Some(signed.id()) == id);
        let name = |signed: &Signed| text::clip(trust.standing(signed).name(), MAX_NAME_CHARS);

        // A run that has failed since takes the replay's place among the obstacles.
        let still_stands = |replay: &Signed| {
            let is_retracted = || {
                filed
                    .iter()
                    .any(|it| it.receipt.retracts == Some(replay.id()))
            };
            check
                .leads
                .obstacles
                .iter()
                .any(|it| it.run.id() == replay.id())
                || (check.overall.refuted() && !is_retracted())
        };

        let original = find(decisive.receipt.replay_of).filter(|_| check.verdict().is_supported());
        let run = original.unwrap_or(decisive);
        let tests = run.receipt.tests.as_ref();
        let mut account = Self {
            signer: trust.standing(run).trusted().then(|| name(run)),
            counts: tests.map(|it| it.counts()),
            passed: tests.map_or(0, |it| it.passed),
            is_carried: check.carried.is_some()
                || (original.is_some() && run.receipt.project_tree() != check.tree),
            ..Self::default()
        };
        for replay in check.replays.iter().filter(|replay| replay.trusted) {
            let Some(signed) = find(replay.receipt) else {
                continue;
            };
            if replay.outcome == ReplayOutcome::Match {
                account.replayed_by.insert(name(signed));
            } else if replay.outcome == ReplayOutcome::Diverged
                && still_stands(signed)
                && let Some(original) = find(signed.receipt.replay_of)
            {
                account
                    .divergence
                    .get_or_insert((name(original), name(signed)));
            }
        }
        Ok(account)
    }
}

fn of_check(check: &CheckResult, account: &Account) -> String {
    let verdict = check.verdict().name();
    if check.verdict() != Verdict::Proven {
        return format!("{verdict}: {}", why_not(check, account));
    }
    let mut facts = vec![
        account
            .counts
            .clone()
            .unwrap_or_else(|| "no tests counted".to_owned()),
    ];
    facts.extend(account.is_carried.then(|| "carried".to_owned()));
    if !account.replayed_by.is_empty() {
        facts.push(format!(
            "replayed by {}",
            text::list(&Vec::from_iter(&account.replayed_by))
        ));
    }
    if !check.limitations.is_empty() {
        facts.push(text::count(check.limitations.len(), "limitation"));
    }
    format!(
        "{verdict} by {}: {}",
        account.signer.as_deref().unwrap_or_default(),
        facts.join("; ")
    )
}

fn why_not(check: &CheckResult, account: &Account) -> String {
    let (code, detail) = first_reason(check.reasons());
    match (&account.divergence, &account.signer) {
        (Some((signer, replayer)), _) => {
            format!(
                "the run signed by {signer} diverged in a replay by {replayer}; {code}: {detail}"
            )
        }
        (None, Some(signer)) => format!("{code} (run by {signer}): {detail}"),
        (None, None) => format!("{code}: {detail}"),
    }
}

/// One that refutes comes before any other, and a lack of replicas after all others.
fn first_reason(reasons: &[Reason]) -> (&str, &str) {
    let reason = reasons
        .iter()
        .min_by_key(|reason| (!reason.code.refutes(), reason.code == Code::NeedsReplica));
    reason
        .map(|it| (it.code.name(), it.detail.as_str()))
        .unwrap_or_default()
}

fn of_whole(summary: &Summary, tip: ObjectId, checks: &[(&CheckResult, Account)]) -> String {
    let verdict = summary.overall.verdict().name();
    let open: Vec<_> = checks
        .iter()
        .filter(|(check, _)| check.verdict() != Verdict::Proven)
        .collect();
    let worst = open
        .iter()
        .min_by_key(|(check, account)| (account.divergence.is_none(), !check.overall.refuted()));
    if let Some((check, account)) = worst {
        let mut name = text::clip(check.label(), MAX_NAME_CHARS);
        if let Some(commit) = check.commit.filter(|commit| *commit != tip) {
            name += &format!(" on {}", commit.short());
        }
        if open.len() > 1 {
            name += &format!(" and {} more", open.len() - 1);
        }
        return format!("{verdict} overall; {name}: {}", why_not(check, account));
    }
    if summary.overall.verdict() != Verdict::Proven {
        let (code, detail) = first_reason(summary.overall.reasons());
        return format!("{verdict}: {code}: {detail}");
    }

    let on_tip = checks.iter().filter(|(check, _)| check.commit == Some(tip));
    let accounts: Vec<&Account> = on_tip.map(|(_, account)| account).collect();
    let passed = accounts
        .iter()
        .fold(0, |sum: u64, it| sum.saturating_add(it.passed));
    let mut facts = vec![
        text::count(accounts.len(), "check"),
        format!("{} passed", text::count(passed, "test")),
    ];
    for (word, number) in [
        (
            "carried",
            accounts.iter().filter(|it| it.is_carried).count(),
        ),
        (
            "replayed",
            accounts
                .iter()
                .filter(|it| !it.replayed_by.is_empty())
                .count(),
        ),
    ] {
        facts.extend((number > 0).then(|| format!("{number} {word}")));
    }
    let signers: BTreeSet<&String> = accounts.iter().flat_map(|it| &it.signer).collect();
    format!(
        "{verdict} by {}: {}",
        text::list(&Vec::from_iter(signers)),
        facts.join(", ")
    )
}
