//! What an audit can find, and how it is counted.

use crate::model::receipt::Digest;
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, HashMap};

/// How many findings of one kind are listed. All are counted.
const MAX_LISTED: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Checked, and wrong.
    Failed,
    /// Could not be checked.
    Unverifiable,
    /// Neither: the trace of a crash, a copy or a repair.
    Notice,
}

macro_rules! kinds {
    ($($outcome:ident { $($variant:ident $code:literal $next:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind { $($($variant,)*)* }

        impl Kind {
            pub fn code(self) -> &'static str {
                match self { $($(Self::$variant => $code,)*)* }
            }

            pub fn outcome(self) -> Outcome {
                match self { $($(Self::$variant)|* => Outcome::$outcome,)* }
            }

            pub fn next_step(self) -> Option<&'static str> {
                match self { $($(Self::$variant => $next,)*)* }
            }
        }
    };
}

const REPAIR: Option<&str> = Some("git receipt audit --repair");
const FETCH_AND_REPAIR: Option<&str> = Some("git receipt fetch && git receipt audit --repair");
const NEW_LEDGER: Option<&str> = Some(
    "restore ledger.jsonl and ledger.head from a backup; or run `git receipt audit --repair`, then move it aside to start a new one",
);

kinds! {
    Failed {
        WrongId "wrong-id" FETCH_AND_REPAIR,
        BadSignature "bad-signature" FETCH_AND_REPAIR,
        MissingReceipt "missing-receipt" REPAIR,
        Garbage "garbage" REPAIR,
        Oversized "oversized" REPAIR,
        Unreadable "unreadable" FETCH_AND_REPAIR,
        NoteAltered "note-altered" REPAIR,
        LedgerAltered "ledger-altered" NEW_LEDGER,
        LedgerGap "ledger-gap" NEW_LEDGER,
        LedgerRepeated "ledger-repeated" NEW_LEDGER,
        LedgerMismatch "ledger-mismatch" NEW_LEDGER,
        EvidenceAltered "evidence-altered" Some("restore the file from a backup, or remove it"),
    }
    Unverifiable {
        UnknownFormat "unknown-format" Some("upgrade git-receipt"),
        UncheckableSignature "uncheckable-signature" Some("install ssh-keygen, or upgrade git-receipt"),
        UntrustedSigner "untrusted-signer" Some("if the key deserves it: git receipt key trust NAME KEY"),
        PolicyUnknown "policy-unknown" Some("git receipt fetch"),
        UnseenReceipt "unseen-receipt" FETCH_AND_REPAIR,
        LedgerAbsent "ledger-absent" Some("put the ledger back, or let the next run start a new one"),
    }
    Notice {
        Torn "torn" None,
        NeverFinished "never-finished" Some("git receipt ledger"),
        FinishedElsewhere "finished-elsewhere" None,
        NotStoredYet "not-stored-yet" REPAIR,
        NoteMissing "note-missing" REPAIR,
        SetAside "set-aside" None,
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.code())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub code: Kind,
    pub outcome: Outcome,
    pub detail: String,
    pub receipt: Option<Digest>,
    /// The line of the ledger.
    pub line: Option<u64>,
}

impl Kind {
    pub fn because(self, detail: impl Into<String>) -> Finding {
        Finding {
            code: self,
            outcome: self.outcome(),
            detail: detail.into(),
            receipt: None,
            line: None,
        }
    }

    pub fn at_line(self, number: u64, what: impl std::fmt::Display) -> Finding {
        Finding {
            line: Some(number),
            ..self.because(format!("ledger line {number} {what}"))
        }
    }
}

impl Finding {
    pub fn about(self, receipt: Digest) -> Self {
        Self {
            receipt: Some(receipt),
            ..self
        }
    }
}

/// A receipt counts once, by the worst that was found about it. Any other finding counts for itself.
#[derive(Default)]
pub struct Findings {
    pub listed: Vec<Finding>,
    pub totals: BTreeMap<Kind, u64>,
    worst: HashMap<Digest, Outcome>,
    others: BTreeMap<Outcome, u64>,
}

impl Findings {
    pub fn add(&mut self, finding: Finding) {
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

    pub fn count(&self, outcome: Outcome) -> u64 {
        self.worst
            .values()
            .filter(|worst| **worst == outcome)
            .count() as u64
            + self.others.get(&outcome).unwrap_or(&0)
    }

    pub fn clears(&self, receipt: Digest) -> bool {
        self.worst
            .get(&receipt)
            .is_none_or(|worst| *worst == Outcome::Notice)
    }
}

/// A finding about shared refs. Nothing is ever deleted from those, so a repair can only set it aside.
pub struct Blemish {
    /// The same in every audit, and in every ref that has it.
    pub identity: Digest,
    pub finding: Finding,
    /// The receipts that it may be a damaged copy of. It stays a failure until one of them is back.
    pub claims: Vec<Digest>,
}
