//! Every copy of every receipt that an audit meets. Equal copies are checked once, and little is kept of each.

use super::findings::Kind;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, FORMAT, Signed, StoreLine};
use crate::model::verdict::{Code, Standing};
use crate::storage::receipts::commit_note;
use crate::sys::git::ObjectFormat;
use crate::trust::signing::{self, Signature};
use crate::trust::{Ruling, standing_of_key};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};

/// A receipt of which a sound copy was seen.
pub struct Record {
    /// Why it cannot be verified, if so.
    pub doubt: Option<(Kind, Box<str>)>,
    /// The notes that should hold it, the covered tree's first.
    pub names: Box<[ObjectId]>,
    /// For each of `names`, a bit: whether the local store has it there, and whether a fetched one has.
    pub local: u8,
    pub fetched: u8,
    /// Whether an earlier commit of the local store had it.
    pub was_local: bool,
    /// Whether this clone's ledger has it, and if so whether it was signed elsewhere.
    pub received: Option<bool>,
    pub previous: Option<Digest>,
    /// The ledger entry that it answers.
    pub start: Option<Digest>,
    pub evidence: Option<Digest>,
    /// The commit that it was made on, if it should have a line there.
    pub revision: Option<ObjectId>,
    /// Of its line on commits. None for a format that this version cannot word or file.
    pub note: Option<Digest>,
    pub noted: bool,
}

impl Record {
    pub fn bits_for(&self, name: ObjectId) -> u8 {
        let matching = self
            .names
            .iter()
            .enumerate()
            .filter(|(_, filed)| **filed == name);
        if self.note.is_none() || self.names.is_empty() {
            u8::MAX
        } else {
            matching.map(|(bit, _)| 1 << bit).sum()
        }
    }

    /// The first note that should hold it and is not among `bits`.
    pub fn first_lacking(&self, bits: u8) -> Option<ObjectId> {
        self.names
            .iter()
            .enumerate()
            .find(|(bit, _)| bits & (1 << bit) == 0)
            .map(|(_, name)| *name)
    }
}

pub enum State {
    Sound { id: Digest, local: bool },
    Damaged(Box<Damage>),
}

pub struct Damage {
    pub kind: Kind,
    pub what: String,
    pub claims: Vec<Digest>,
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
    pub states: HashMap<Digest, State>,
    pub receipts: BTreeMap<Digest, Box<Record>>,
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

    /// Checks, on all cores, those of `lines` that are new. Afterwards `states` has them all.
    pub fn admit<'a>(&mut self, lines: impl Iterator<Item = (Digest, &'a StoreLine)>) {
        let new: HashMap<Digest, &StoreLine> = lines
            .filter(|(copy, _)| !self.states.contains_key(copy))
            .collect();
        let examined: Vec<_> = new
            .into_par_iter()
            .map(|(copy, line)| (copy, line.id, self.examine(line)))
            .collect();
        for (copy, id, outcome) in examined {
            let state = outcome.map_or_else(State::Damaged, |record| {
                // A copy whose signature holds outranks one that could not be checked.
                match self.receipts.get_mut(&id) {
                    Some(known) => known.doubt = known.doubt.take().and(record.doubt),
                    None => drop(self.receipts.insert(id, record)),
                }
                State::Sound { id, local: false }
            });
            self.states.insert(copy, state);
        }
    }

    fn examine(&self, line: &StoreLine) -> Result<Box<Record>, Box<Damage>> {
        let damaged = |kind, what, claims| Box::new(Damage { kind, what, claims });
        let signed =
            Signed::open(line.clone()).map_err(|cause| match Digest::of(&line.receipt) {
                actual if actual == line.id => {
                    damaged(Kind::Garbage, cause.to_string(), Vec::new())
                }
                actual => damaged(Kind::WrongId, cause.to_string(), vec![line.id, actual]),
            })?;
        let (receipt, unknown) = (&signed.receipt, signed.unknown_format());
        // A later format may sign in a way that this version would take for a forgery.
        let signature = (receipt.format <= FORMAT).then(|| signing::verify(&signed));
        let doubt = match (signature, &unknown, standing_of_key(&self.ruling, &signed)) {
            (Some(Signature::Bad), ..) => {
                let what = format!("the signature on receipt {} is wrong", line.id.short());
                return Err(damaged(Kind::BadSignature, what, vec![line.id]));
            }
            (_, Some(what), _) => Some((
                Kind::UnknownFormat,
                format!("it has {what}, which needs a newer git-receipt"),
            )),
            (Some(Signature::Uncheckable), ..) => Some((
                Kind::UncheckableSignature,
                "its kind of key cannot be checked here".to_owned(),
            )),
            (.., Standing::Refused(reason)) => Some(match reason.code {
                Code::UntrustedSigner => (Kind::UntrustedSigner, reason.detail),
                Code::UnknownFormat => (Kind::UnknownFormat, reason.detail),
                _ => (Kind::PolicyUnknown, reason.detail),
            }),
            _ => None,
        };
        Ok(Box::new(Record {
            doubt: doubt.map(|(kind, why)| (kind, crate::model::text::clip(&why, 300).into())),
            names: receipt
                .filed_under()
                .filter(|tree| self.format.admits(*tree))
                .take(8)
                .collect(),
            local: 0,
            fetched: 0,
            was_local: false,
            received: None,
            previous: receipt.previous,
            start: receipt.ledger.filter(|_| receipt.countersigns.is_none()),
            evidence: receipt.evidence,
            revision: if receipt.gets_a_commit_note() {
                receipt.revision
            } else {
                None
            },
            note: unknown.is_none().then(|| Digest::of(commit_note(&signed))),
            noted: false,
        }))
    }

    /// The receipt that a sound copy is of, and whether the local store has that very copy.
    pub fn sound(&mut self, copy: Digest) -> Option<(Digest, &mut Record, &mut bool)> {
        let State::Sound { id, local } = self.states.get_mut(&copy)? else {
            return None;
        };
        Some((*id, self.receipts.get_mut(id)?, local))
    }

    pub fn damage(&self, copy: Digest) -> Option<&Damage> {
        if let State::Damaged(damage) = self.states.get(&copy)? {
            Some(damage)
        } else {
            None
        }
    }
}
