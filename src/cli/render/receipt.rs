//! One receipt: in a line, in a log entry, and in full.

use super::{DIM, PLAIN, Page, duration, size};
use crate::model::receipt::{Body, CommandRun, Kind, Receipt, Signed, Snapshot};
use crate::model::text;
use crate::model::verdict::Standing;
use crate::ops::check::JudgedReceipt;

/// `cargo test · exit 0 · 212 passed, 3 skipped · 14 s · no files touched`.
pub fn headline(receipt: &Receipt) -> String {
    match receipt.body() {
        Body::Command(run) => headline_of_run(receipt, run),
        Body::Session(session) => super::session::headline(receipt, session),
        Body::Waiver(codes) => format!("waives {}", text::list(codes)),
        Body::Acceptance | Body::Lesson(_) | Body::Missing(_) => match &receipt.claim {
            Some(claim) => claim.clone(),
            None => format!("a receipt of kind {}", receipt.label()),
        },
    }
}

fn headline_of_run(receipt: &Receipt, run: CommandRun) -> String {
    let touched = match receipt.total("touched", &receipt.touched) {
        0 => "no files touched".to_owned(),
        _ => format!("touched {}", receipt.some_of("touched", &receipt.touched)),
    };
    let mut parts = vec![
        text::clip(&run.definition.command_line(), 160),
        run.ending.to_string(),
    ];
    parts.extend(run.tests.map(|tests| tests.counts()));
    parts.extend([duration(receipt.duration_ms), touched]);
    parts.join(" · ")
}

pub fn log_entry(page: &mut Page, judged: &JudgedReceipt) {
    let JudgedReceipt {
        signed,
        judgement,
        standing,
    } = judged;
    let standing = standing.as_ref();
    let receipt = &signed.receipt;
    page.verdict(judgement.verdict(), receipt.label(), &headline(receipt));
    let mut parts = vec![
        format!("receipt {}", signed.id().short()),
        format!("tree {}", receipt.covered_tree().short()),
    ];
    parts.extend(receipt.finished_at.map(|at| at.brief()));
    parts.extend(
        (receipt.kind == Kind::Replay).then(|| format!("replayed on {}", receipt.environment.host)),
    );
    parts.extend(
        standing
            .and_then(signer_name)
            .map(|name| format!("signed by {name}")),
    );
    page.aside(parts.join(" · "));
    page.grounds(&judgement.reasons, &judgement.limitations);
}

fn signer_name(standing: &Standing) -> Option<&str> {
    match standing {
        Standing::Listed { name, .. } => Some(name),
        Standing::Own => Some("you (trusted only here)"),
        Standing::Refused(_) => None,
    }
}

pub fn receipt_details(page: &mut Page, judged: &JudgedReceipt) {
    let JudgedReceipt {
        signed,
        judgement,
        standing,
    } = judged;
    let standing = standing.as_ref();
    let receipt = &signed.receipt;
    page.verdict(judgement.verdict(), receipt.label(), &headline(receipt));
    page.grounds(&judgement.reasons, &judgement.limitations);
    page.line("");
    let row = |(label, value): (&str, String)| vec![(DIM, label.to_owned()), (PLAIN, value)];
    page.table(
        &facts(signed, standing)
            .into_iter()
            .map(row)
            .collect::<Vec<_>>(),
    );
}

/// What a receipt says, as labels and values.
pub fn facts(signed: &Signed, standing: Option<&Standing>) -> Vec<(&'static str, String)> {
    let receipt = &signed.receipt;
    let mut rows: Vec<(&str, String)> = vec![("receipt", signed.id().to_string())];
    let mut add = |label, value: Option<String>| {
        rows.extend(
            value
                .filter(|value| !value.is_empty())
                .map(|value| (label, value)),
        )
    };
    add("replay of", receipt.replay_of.map(|id| id.to_string()));
    add(
        "countersigns",
        receipt.countersigns.map(|id| id.to_string()),
    );
    add(
        "follows",
        receipt
            .session
            .as_ref()
            .and_then(|session| session.follows)
            .map(|id| id.to_string()),
    );
    add(
        "rollback of",
        receipt
            .session
            .as_ref()
            .and_then(|session| session.rollback_of)
            .map(|id| id.to_string()),
    );
    add("claim", receipt.claim.clone());
    add("task", receipt.task.clone());
    add(
        "command",
        receipt
            .definition
            .as_ref()
            .map(|definition| definition.describe()),
    );
    add(
        "tree",
        Some(
            receipt.workspace_before.to_string()
                + if receipt.clean {
                    " (in a fresh checkout)"
                } else {
                    ""
                },
        ),
    );
    if receipt.workspace_after != receipt.workspace_before {
        add("tree after", Some(receipt.workspace_after.to_string()));
    }
    let branch = receipt
        .branch
        .as_ref()
        .map(|branch| format!(" on {branch}"))
        .unwrap_or_default();
    add(
        "HEAD",
        Some(
            receipt
                .revision
                .clone()
                .map_or("no commit yet".to_owned(), |commit| commit.to_string())
                + &branch,
        ),
    );
    let snapshot = |snapshot| {
        if snapshot == Snapshot::Kept {
            "uncommitted files, kept"
        } else {
            "uncommitted files, too large to keep"
        }
    };
    add(
        "snapshot",
        receipt.snapshot.map(|kept| snapshot(kept).to_owned()),
    );
    add(
        "untracked",
        Some(receipt.some_of("untracked", &receipt.untracked)),
    );
    add(
        "tests",
        receipt
            .tests
            .as_ref()
            .map(|tests| format!("{} ({})", tests.counts(), tests.runner)),
    );
    receipt
        .tests
        .iter()
        .flat_map(|tests| &tests.failing)
        .for_each(|name| add("failed", Some(name.clone())));
    receipt
        .observations
        .iter()
        .for_each(|seen| add("observed", Some(seen.detail.clone())));
    receipt
        .artifacts
        .iter()
        .for_each(|(path, digest)| add("artifact", Some(format!("{path} {digest}"))));
    add("finished", receipt.finished_at.map(|at| at.brief()));
    let machine = &receipt.environment;
    add(
        "host",
        Some(format!(
            "{} ({} {})",
            machine.host, machine.os, machine.arch
        )),
    );
    machine
        .tools
        .values()
        .for_each(|version| add("tool", Some(version.clone())));
    let actor = [
        &receipt.actor.agent,
        &receipt.actor.session,
        &receipt.actor.trigger,
    ];
    add(
        "actor",
        Some(
            actor
                .into_iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>()
                .join(" · "),
        ),
    );
    add(
        "signer",
        Some(format!(
            "{} · {}",
            standing.and_then(signer_name).unwrap_or("not trusted"),
            signed.line.key
        )),
    );
    let cut = if receipt.output_cut > 0 {
        format!(", and {} cut from the middle", size(receipt.output_cut))
    } else {
        String::new()
    };
    let how = format!(
        "{}{cut} · git receipt show --output {}",
        size(receipt.output_bytes),
        signed.id().short()
    );
    add("output", Some(how).filter(|_| receipt.output_bytes > 0));
    rows
}
