//! The way on where runs on the same files disagree.

use super::commands::retract;
use crate::model::policy::FILE_NAME;
use crate::model::receipt::Digest;
use crate::model::verdict::{Code, FreshCheckout, Situation, StoredSituation};

/// For `flaky` and `disputed`.
pub fn settle(code: Code, situation: &Situation) -> String {
    let Some(stored) = &situation.stored else {
        return situation.about_check("check") + ", which says what settles it";
    };
    if let Some(way) = land_quarantine(stored) {
        return way;
    }
    let mut ways = Vec::new();
    let in_workspaces = stored
        .leads
        .obstacles
        .iter()
        .all(|obstacle| !obstacle.run.receipt.clean);
    if stored.fresh_checkout == FreshCheckout::Passes && in_workspaces {
        ways.push(situation.run(&["--clean"]));
    }
    ways.extend(retraction(stored));
    if code == Code::Flaky {
        ways.push(format!("if the test is unreliable, fix it, or add it to the check's `quarantine` in {FILE_NAME}"));
    } else {
        ways.push("if the failure is real, fix it".to_owned());
    }
    ways.join("; or, ")
}

/// For a failure that refutes.
pub fn fix(situation: &Situation) -> String {
    if let Some(way) = situation.stored.as_ref().and_then(land_quarantine) {
        return way;
    }
    let fixed = Situation {
        revision: None,
        stored: None,
        ..situation.clone()
    };
    let fix = format!("fix the failure, then: {}", fixed.run(&[]));
    if !situation.doubts_failure() {
        return fix;
    }
    let stored = situation.stored.as_ref();
    let Some(retraction) = stored.and_then(retraction) else {
        return fix;
    };
    if stored.is_some_and(StoredSituation::may_blame_checkout) {
        format!(
            "{fix}; or, as a fresh checkout lacks your ignored files and most variables, {retraction}"
        )
    } else {
        format!("{fix}; or, {retraction}")
    }
}

/// For a replay that did not bear out a pass.
pub fn explain(situation: &Situation) -> String {
    let explain = format!("{} --explain", situation.about_check("verify"));
    match situation.stored.as_ref().and_then(retraction) {
        Some(retraction) => format!("{explain}; or, {retraction}"),
        None => explain,
    }
}

fn land_quarantine(stored: &StoredSituation) -> Option<String> {
    if !stored.awaits_quarantine {
        return None;
    }
    Some(format!(
        "the quarantine counts once it is on the default branch, which takes one pass without it; so, {}",
        retraction(stored)?
    ))
}

/// The obstacles that the same people can retract, the reader's first. Nothing if nobody can.
fn retraction(stored: &StoredSituation) -> Option<String> {
    let obstacles = &stored.leads.obstacles;
    let own = obstacles
        .iter()
        .find(|obstacle| obstacle.retractors.includes_reader);
    let people = &own.or(obstacles.first())?.retractors;
    let theirs = obstacles.iter().filter(|obstacle| {
        obstacle.retractors == *people
            || (people.includes_reader && obstacle.retractors.includes_reader)
    });
    let runs: Vec<Digest> = theirs.map(|obstacle| obstacle.run.id()).collect();

    let condition = if runs.len() == 1 {
        "if that run says nothing about the code"
    } else {
        "if those runs say nothing about the code"
    };
    let separator = if people.includes_reader { ":" } else { "," };
    Some(format!(
        "{condition}{separator} {}",
        people.to_give(&Situation::default(), |_| retract(&runs))?
    ))
}
