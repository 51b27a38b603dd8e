//! Every copy of every receipt that an audit meets. Equal copies are checked once, and little is
//! kept of each.

use super::findings::FindingKind;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, FORMAT, Kind, Signed, StoreLine, needs_newer_version};
use crate::model::text;
use crate::model::verdict::{Code, Standing};
use crate::storage::receipts::{commit_note, facts_in};
use crate::sys::git::ObjectFormat;
use crate::trust::signing::{self, Signature};
use crate::trust::{Ruling, standing_of_key};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

const MAX_DOUBT_CHARS: usize = 300;

/// One bit for each of a receipt's `trees`, set where a store has the receipt in the note on that
/// tree.
pub type NoteBits = u8;
pub const ALL_NOTES: NoteBits = NoteBits::MAX;
pub const COVERED_TREE_NOTE: NoteBits = 1;

/// A receipt of which a sound copy was seen.
pub struct KnownReceipt {
    pub doubt: Option<Doubt>,
    /// The trees whose notes should hold it, the covered tree first.
    pub trees: Box<[ObjectId]>,
    /// Where the local store has it.
    pub local: NoteBits,
    /// Where a fetched store has it.
    pub fetched: NoteBits,
    /// Whether an earlier commit of the local store had it.
    pub was_local: bool,
    pub is_in_ledger: bool,
    pub previous: Option<Digest>,
    /// The ledger entry that it answers.
    pub start: Option<Digest>,
    pub evidence: Option<Digest>,
    /// The commit that it was made on, if it should have a line there.
    pub revision: Option<ObjectId>,
    /// The digest of its line on commits. None for a format that this version cannot word or file.
    pub commit_line: Option<Digest>,
    /// A release that does not know its kind writes a line for it in words of its own.
    pub may_have_other_line: bool,
    pub has_commit_line: bool,
}

/// Why a receipt cannot be verified.
pub struct Doubt {
    pub kind: FindingKind,
    pub why: Box<str>,
}

impl Doubt {
    fn new(kind: FindingKind, why: &str) -> Self {
        Self {
            kind,
            why: text::clip(why, MAX_DOUBT_CHARS).into(),
        }
    }
}

impl KnownReceipt {
    pub fn covered_tree(&self) -> Option<ObjectId> {
        self.trees.first().copied()
    }

    /// The bits that a copy in the note on `tree` sets. Any note will do for a receipt that this
    /// version cannot file.
    pub fn bits_for(&self, tree: ObjectId) -> NoteBits {
        if self.commit_line.is_none() || self.trees.is_empty() {
            return ALL_NOTES;
        }
        let matching = self
            .trees
            .iter()
            .enumerate()
            .filter(|(_, filed)| **filed == tree);
        matching.map(|(bit, _)| 1 << bit).sum()
    }

    /// Whether the local store has it in every note that should hold it.
    pub fn is_fully_stored(&self) -> bool {
        (0..self.trees.len()).all(|bit| self.local & (1 << bit) != 0)
    }
}

enum CopyState {
    Sound { id: Digest, is_local: bool },
    Damaged(Box<Damage>),
}

pub struct SoundCopy<'a> {
    pub id: Digest,
    pub receipt: &'a mut KnownReceipt,
    /// Whether the local store has this very copy.
    pub is_local: &'a mut bool,
}

pub struct Damage {
    pub kind: FindingKind,
    pub what: String,
    /// The receipts that it may be a copy of.
    pub claimed_ids: Vec<Digest>,
}

impl Damage {
    fn of_unopened(line: &StoreLine, cause: impl Display) -> Self {
        let what = cause.to_string();
        let actual_id = Digest::of(&line.receipt);
        if actual_id == line.id {
            Self {
                kind: FindingKind::Garbage,
                what,
                claimed_ids: Vec::new(),
            }
        } else {
            Self {
                kind: FindingKind::WrongId,
                what,
                claimed_ids: vec![line.id, actual_id],
            }
        }
    }

    fn bad_signature(id: Digest) -> Self {
        Self {
            kind: FindingKind::BadSignature,
            what: format!("the signature on receipt {} is wrong", id.short()),
            claimed_ids: vec![id],
        }
    }
}

/// Tells one copy from another, however its JSON is spaced.
pub fn identity(line: &StoreLine) -> Digest {
    let parts = [
        line.id,
        Digest::of(&line.receipt),
        Digest::of(&line.key),
        Digest::of(&line.signature),
    ];
    Digest::of(parts.map(|part| part.0).as_flattened())
}

pub struct Copies {
    ruling: Ruling,
    format: ObjectFormat,
    /// By `identity`.
    states: HashMap<Digest, CopyState>,
    pub receipts: BTreeMap<Digest, Box<KnownReceipt>>,
}

impl Copies {
    pub fn new(ruling: Ruling, format: ObjectFormat) -> Self {
        Self {
            ruling,
            format,
            states: HashMap::new(),
            receipts: BTreeMap::new(),
        }
    }

    /// Checks, on all cores, those of `lines` that are new. Each comes with its identity.
    pub fn examine_new<'a>(&mut self, lines: impl Iterator<Item = (Digest, &'a StoreLine)>) {
        let new: HashMap<Digest, &StoreLine> = lines
            .filter(|(copy, _)| !self.states.contains_key(copy))
            .collect();
        let examined: Vec<_> = new
            .into_par_iter()
            .map(|(copy, line)| (copy, line.id, self.examine(line)))
            .collect();

        for (copy, id, outcome) in examined {
            let state = match outcome {
                Ok(receipt) => {
                    self.remember(id, receipt);
                    CopyState::Sound {
                        id,
                        is_local: false,
                    }
                }
                Err(damage) => CopyState::Damaged(damage),
            };
            self.states.insert(copy, state);
        }
    }

    fn remember(&mut self, id: Digest, receipt: Box<KnownReceipt>) {
        match self.receipts.get_mut(&id) {
            // A copy whose signature holds outranks one that could not be checked.
            Some(known) if known.doubt.is_none() => {}
            Some(known) => known.doubt = receipt.doubt,
            None => {
                self.receipts.insert(id, receipt);
            }
        }
    }

    fn examine(&self, line: &StoreLine) -> Result<Box<KnownReceipt>, Box<Damage>> {
        let signed =
            Signed::open(line.clone()).map_err(|cause| Damage::of_unopened(line, cause))?;
        let receipt = &signed.receipt;

        // A later format may sign in a way that this version would take for a forgery.
        let signature = if receipt.format <= FORMAT {
            signing::verify(&signed)
        } else {
            Signature::Uncheckable
        };
        if signature == Signature::Bad {
            return Err(Box::new(Damage::bad_signature(line.id)));
        }

        let unknown_format = signed.unknown_format();
        let doubt = match &unknown_format {
            Some(what) => {
                let why = needs_newer_version("it", what);
                Some(Doubt::new(FindingKind::UnknownFormat, &why))
            }
            None => self.doubt_about_signer(&signed, signature),
        };
        let commit_line = match unknown_format {
            Some(_) => None,
            None => Some(Digest::of(facts_in(commit_note(&signed).as_bytes()))),
        };
        let trees = receipt
            .filed_under()
            .filter(|tree| self.format.admits(*tree))
            .take(NoteBits::BITS as usize);

        Ok(Box::new(KnownReceipt {
            doubt,
            trees: trees.collect(),
            local: 0,
            fetched: 0,
            was_local: false,
            is_in_ledger: false,
            previous: receipt.previous,
            start: if receipt.countersigns.is_none() {
                receipt.ledger
            } else {
                None
            },
            evidence: receipt.evidence,
            revision: if receipt.gets_a_commit_note() {
                receipt.revision
            } else {
                None
            },
            commit_line,
            may_have_other_line: matches!(receipt.kind, Kind::Experiment | Kind::Change),
            has_commit_line: false,
        }))
    }

    fn doubt_about_signer(&self, signed: &Signed, signature: Signature) -> Option<Doubt> {
        if signature == Signature::Uncheckable {
            let why = "its kind of key cannot be checked here";
            return Some(Doubt::new(FindingKind::UncheckableSignature, why));
        }

        let Standing::Refused(reason) = standing_of_key(&self.ruling, signed) else {
            return None;
        };
        let kind = match reason.code {
            Code::UntrustedSigner => FindingKind::UntrustedSigner,
            Code::UnknownFormat => FindingKind::UnknownFormat,
            _ => FindingKind::PolicyUnknown,
        };
        Some(Doubt::new(kind, &reason.detail))
    }

    /// The copy with this identity, if it is sound.
    pub fn sound(&mut self, copy: Digest) -> Option<SoundCopy<'_>> {
        let CopyState::Sound { id, is_local } = self.states.get_mut(&copy)? else {
            return None;
        };
        Some(SoundCopy {
            id: *id,
            receipt: self.receipts.get_mut(id)?,
            is_local,
        })
    }

    pub fn damage(&self, copy: Digest) -> Option<&Damage> {
        match self.states.get(&copy)? {
            CopyState::Damaged(damage) => Some(damage),
            CopyState::Sound { .. } => None,
        }
    }
}
