//! The report of `audit`.

use super::{BAD, BOLD, DIM, DOUBTFUL, GOOD, INDENT, PLAIN, Page};
use crate::model::text;
use crate::ops::audit::{Audit, AuditFinding, NextStep, Severity};
use anstyle::Style;

/// How many findings of one kind a person is shown.
const SHOWN: usize = 10;

pub fn report(page: &mut Page, audit: &Audit) {
    if let Some(repaired) = &audit.repaired {
        let restored = text::count(repaired.restored, "receipt");
        let set_aside = text::count(repaired.set_aside, "finding");
        page.line(format!(
            "Restored {restored} and set aside {set_aside}. Nothing was deleted."
        ));
    }
    for group in audit.findings.chunk_by(|one, next| one.code == next.code) {
        findings_of_one_kind(page, audit, group);
    }
    totals(page, audit);
}

fn findings_of_one_kind(page: &mut Page, audit: &Audit, findings: &[AuditFinding]) {
    let kind = findings[0].code;
    let total = audit.totals.get(&kind).copied().unwrap_or_default();
    let severity = match kind.severity() {
        Severity::Failed => (BAD, "failed"),
        Severity::Unverifiable => (DOUBTFUL, "unverifiable"),
        Severity::Notice => (DIM, "notice"),
    };
    page.styled(&[
        severity,
        (PLAIN, "  "),
        (BOLD, kind.code()),
        (PLAIN, &format!(" ({total})")),
    ]);

    for finding in findings.iter().take(SHOWN) {
        page.styled(&[(PLAIN, INDENT), (PLAIN, &finding.detail)]);
    }
    if total > SHOWN as u64 {
        page.aside(format!("and {} more; see --json", total - SHOWN as u64));
    }
    if let Some(step) = kind.next_step() {
        page.labelled("next", advice(step, audit));
    }
}

fn advice(step: NextStep, audit: &Audit) -> &'static str {
    match step {
        NextStep::Repair | NextStep::FetchAndRepair if audit.repaired.is_some() => {
            "no sound copy is here; fetch from a clone that has one, and repair again"
        }
        NextStep::Repair => "git receipt audit --repair",
        NextStep::FetchAndRepair => "git receipt fetch && git receipt audit --repair",
        NextStep::Fetch => "git receipt fetch",
        NextStep::ReplaceLedger => {
            "restore ledger.jsonl and ledger.head from a backup; or run \
             `git receipt audit --repair`, then move it aside to start a new one"
        }
        NextStep::PutLedgerBack => "put the ledger back, or let the next run start a new one",
        NextStep::ShowLedger => "git receipt ledger",
        NextStep::RestoreEvidence => "restore the file from a backup, or remove it",
        NextStep::Upgrade => "upgrade git-receipt",
        NextStep::InstallSshKeygen => "install ssh-keygen, or upgrade git-receipt",
        NextStep::TrustKey => "if the key deserves it: git receipt key trust NAME KEY",
    }
}

fn totals(page: &mut Page, audit: &Audit) {
    let verified = format!("verified {}", audit.verified);
    let unverifiable = format!("unverifiable {}", audit.unverifiable);
    let failed = format!("failed {}", audit.failed);
    page.styled(&[
        (plain_if_zero(GOOD, audit.verified), &verified),
        (PLAIN, " · "),
        (plain_if_zero(DOUBTFUL, audit.unverifiable), &unverifiable),
        (PLAIN, " · "),
        (plain_if_zero(BAD, audit.failed), &failed),
    ]);
}

fn plain_if_zero(style: Style, number: u64) -> Style {
    if number > 0 { style } else { PLAIN }
}
