//! All the evidence of one receipt, and the manifest whose digest the receipt signs.

use crate::model::error::OrLog;
use crate::model::receipt::{Digest, TestOutcome};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The command's output, secrets masked.
pub const LOG: &str = "output.log";
/// Every test's name and outcome.
pub const TESTS: &str = "tests.json";
/// What became of the tests that an experiment ran again by themselves.
pub const REPEATS: &str = "repeats.json";
/// The whole of each list that the receipt had to cap.
pub const LISTS: &str = "lists.json";
/// The id of the uncommitted tree, so that runs on other files never share a manifest.
pub const SNAPSHOT: &str = "snapshot.txt";
/// What an agent did, in order.
pub const ACTIONS: &str = "actions.json";
/// What a run changed, or what changed in a session with no action to account for it.
pub const CHANGES: &str = "changes.json";
/// Every claim and anomaly of a session, where its receipt had to cap them.
pub const SESSION: &str = "session.json";
/// No part that is read from elsewhere may be larger.
pub const MAX_PART_BYTES: u64 = 128 << 20;

/// No part that is kept here may be larger. The edits of one turn can pass the limit above.
pub const MAX_OWN_PART_BYTES: u64 = 1 << 30;

pub type Outcomes = Vec<(String, TestOutcome)>;
/// For each test, its outcome in each repeat that got to it.
pub type RepeatedOutcomes = BTreeMap<String, Vec<TestOutcome>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle {
    pub parts: BTreeMap<String, Vec<u8>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub parts: BTreeMap<String, Digest>,
}

impl Bundle {
    /// Adds a part as compact JSON, and gives its digest.
    pub fn add_json(&mut self, name: &str, value: &impl Serialize) -> Digest {
        let bytes = serde_json::to_vec(value)
            .or_log(format_args!("encode {name}"))
            .unwrap_or_default();
        let digest = Digest::of(&bytes);
        self.parts.insert(name.to_owned(), bytes);
        digest
    }

    pub fn manifest(&self) -> Manifest {
        Manifest {
            parts: self
                .parts
                .iter()
                .map(|(name, bytes)| (name.clone(), Digest::of(bytes)))
                .collect(),
        }
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.manifest().encode())
    }

    pub fn outcomes(&self) -> Option<Outcomes> {
        self.json(TESTS)
    }

    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(self.parts.get(name)?).or_log(format_args!("read {name}"))
    }
}

impl Manifest {
    pub fn encode(&self) -> Vec<u8> {
        serde_json_canonicalizer::to_vec(self).expect("a manifest is only strings")
    }
}
