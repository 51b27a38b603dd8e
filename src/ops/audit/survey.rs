//! What the parts of an audit share.

use super::copies::Copies;
use super::findings::{Blemish, Finding, Findings};
use crate::model::receipt::Digest;
use std::collections::{BTreeMap, HashSet};
/// Told what is being checked, and how much of how much is done.
pub type Progress<'a> = &'a dyn Fn(&'static str, u64, u64);

/// All that one pass over the record has learnt.
pub struct Survey {
    pub policy: String,
    pub copies: Copies,
    pub findings: Findings,
    pub blemishes: BTreeMap<Digest, Blemish>,
    pub set_aside: HashSet<Digest>,
    /// The ledger's copies that the local store lacks.
    pub unstored: HashSet<Digest>,
}

impl Survey {
    pub fn blemish(&mut self, identity: impl AsRef<[u8]>, finding: Finding) {
        let identity = Digest::of(identity);
        self.blemishes.entry(identity).or_insert(Blemish {
            identity,
            finding,
            claims: Vec::new(),
        });
    }
}
