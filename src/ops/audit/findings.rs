//! What an audit can find, and how it is counted.

use crate::model::receipt::Digest;
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

/// How many findings of one kind are listed. All are counted.
const MAX_LISTED: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Checked, and wrong.
    Failed,
    /// Could not be checked.
    Unverifiable,
    /// Neither: the trace of a crash, a copy or a repair.
    Notice,
}

/// What the user can do about a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NextStep {
    Repair,
    FetchAndRepair,
    Fetch,
    ReplaceLedger,
    PutLedgerBack,
    ShowLedger,
    RestoreEvidence,
    Upgrade,
    InstallSshKeygen,
    TrustKey,
}

macro_rules! kinds {
    ($($severity:ident { $($variant:ident $code:literal $next:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum FindingKind { $($($variant,)*)* }

        impl FindingKind {
            pub fn code(self) -> &'static str {
                match self { $($(Self::$variant => $code,)*)* }
            }

            pub fn severity(self) -> Severity {
                match self { $($(Self::$variant)|* => Severity::$severity,)* }
            }

            pub fn next_step(self) -> Option<NextStep> {
                match self { $($(Self::$variant => $next,)*)* }
            }
        }
    };
}

kinds! {
    Failed {
        WrongId "wrong-id" Some(NextStep::FetchAndRepair),
        BadSignature "bad-signature" Some(NextStep::FetchAndRepair),
        MissingReceipt "missing-receipt" Some(NextStep::Repair),
        Garbage "garbage" Some(NextStep::Repair),
        Oversized "oversized" Some(NextStep::Repair),
        Unreadable "unreadable" Some(NextStep::FetchAndRepair),
        NoteAltered "note-altered" Some(NextStep::Repair),
        LedgerAltered "ledger-altered" Some(NextStep::ReplaceLedger),
        LedgerGap "ledger-gap" Some(NextStep::ReplaceLedger),
        LedgerRepeated "ledger-repeated" Some(NextStep::ReplaceLedger),
        LedgerMismatch "ledger-mismatch" Some(NextStep::ReplaceLedger),
        EvidenceAltered "evidence-altered" Some(NextStep::RestoreEvidence),
    }
    Unverifiable {
        UnknownFormat "unknown-format" Some(NextStep::Upgrade),
        UncheckableSignature "uncheckable-signature" Some(NextStep::InstallSshKeygen),
        UntrustedSigner "untrusted-signer" Some(NextStep::TrustKey),
        PolicyUnknown "policy-unknown" Some(NextStep::Fetch),
        UnseenReceipt "unseen-receipt" Some(NextStep::FetchAndRepair),
        LedgerAbsent "ledger-absent" Some(NextStep::PutLedgerBack),
    }
    Notice {
        Torn "torn" None,
        NeverFinished "never-finished" Some(NextStep::ShowLedger),
        FinishedElsewhere "finished-elsewhere" None,
        NotStoredYet "not-stored-yet" Some(NextStep::Repair),
        NoteMissing "note-missing" Some(NextStep::Repair),
        SetAside "set-aside" None,
    }
}

impl Serialize for FindingKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.code())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct AuditFinding {
    pub code: FindingKind,
    pub outcome: Severity,
    pub detail: String,
    pub receipt: Option<Digest>,
    /// The line of the ledger.
    pub line: Option<u64>,
}

impl FindingKind {
    pub fn because(self, detail: impl Into<String>) -> AuditFinding {
        AuditFinding {
            code: self,
            outcome: self.severity(),
            detail: detail.into(),
            receipt: None,
            line: None,
        }
    }

    pub fn at_line(self, number: u64, what: impl Display) -> AuditFinding {
        AuditFinding {
            line: Some(number),
            ..self.because(format!("ledger line {number} {what}"))
        }
    }
}

impl AuditFinding {
    pub fn about(self, receipt: Digest) -> Self {
        Self {
            receipt: Some(receipt),
            ..self
        }
    }
}

/// A receipt counts once, by the worst that was found about it. Any other finding counts for
/// itself.
#[derive(Default)]
pub struct AuditFindings {
    pub listed: Vec<AuditFinding>,
    pub totals: BTreeMap<FindingKind, u64>,
    worst: HashMap<Digest, Severity>,
    others: BTreeMap<Severity, u64>,
}

impl AuditFindings {
    pub fn add(&mut self, finding: AuditFinding) {
        match finding.receipt {
            Some(id) => {
                let worst = self.worst.entry(id).or_insert(finding.outcome);
                *worst = finding.outcome.min(*worst);
            }
            None => *self.others.entry(finding.outcome).or_default() += 1,
        }

        let total = self.totals.entry(finding.code).or_default();
        *total += 1;
        if *total <= MAX_LISTED {
            self.listed.push(finding);
        }
    }

    pub fn count(&self, outcome: Severity) -> u64 {
        self.worst
            .values()
            .filter(|worst| **worst == outcome)
            .count() as u64
            + self.others.get(&outcome).unwrap_or(&0)
    }

    /// Whether nothing worse than a notice was found about it.
    pub fn clears(&self, receipt: Digest) -> bool {
        self.worst
            .get(&receipt)
            .is_none_or(|worst| *worst == Severity::Notice)
    }
}

/// A finding about shared refs. Nothing is ever deleted from those, so a repair can only set it
/// aside.
pub struct RefFinding {
    /// The same in every audit, and in every ref that has it.
    pub identity: Digest,
    pub finding: AuditFinding,
    /// The receipts that it may be a damaged copy of. It stays a failure until one of them is back.
    pub claimed_ids: Vec<Digest>,
}
