//! What `run`, `check` and `verify` report.

use super::advice::{Advice, Leads, Situation, cure};
use super::compare_replay::Level;
use super::rules::Rules;
use super::{Code, Judgement, Overall, Reason, ReplayOutcome, Verdict};
use crate::model::ids::{ObjectId, StatedId};
use crate::model::receipt::{Digest, Signed};
use crate::model::text::as_toml_strings;
use serde::{Serialize, Serializer};
use std::fmt;

pub const THIS_MACHINE: &str = "this machine";

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub overall: Overall,
    pub policy: String,
    pub checks: Vec<CheckResult>,
    /// For reasons that belong to no one check.
    pub cure: Option<Advice>,
    /// The checks that `run` left out, as they are for other platforms.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    pub name: String,
    pub why: String,
}

/// The run on another tree with the same inputs that a verdict rests on.
#[derive(Clone, Debug, Serialize)]
pub struct Carried {
    pub receipt: Digest,
    pub tree: StatedId,
    /// Null if that tree had uncommitted files.
    pub commit: Option<ObjectId>,
}

/// Whose run a verdict rests on.
#[derive(Clone, Debug, Serialize)]
pub struct Attribution {
    pub signer: String,
    pub host: String,
}

impl fmt::Display for Attribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `init` puts the host into the first signer's name.
        if self
            .signer
            .rsplit_once('@')
            .is_some_and(|(_, host)| host == self.host)
        {
            write!(f, "by {}", self.signer)
        } else {
            write!(f, "by {} on {}", self.signer, self.host)
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckResult {
    /// Null for an ad hoc command.
    pub name: Option<String>,
    /// Null for uncommitted files.
    pub commit: Option<ObjectId>,
    pub tree: StatedId,
    #[serde(flatten)]
    pub overall: Overall,
    pub limitations: Vec<String>,
    /// What to do next, unless it is PROVEN.
    pub cure: Option<Advice>,
    /// Newest first.
    pub receipts: Vec<Digest>,
    pub replays: Vec<ReplayResult>,
    /// Worth knowing, and no part of the verdict.
    pub notes: Vec<String>,
    /// Present if the verdict rests on someone else's run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<Attribution>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried: Option<Carried>,
    /// `run` found it PROVEN already, and did not run it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reused: bool,
    #[serde(skip)]
    pub leads: Leads,
    /// It rests on the user's own key, which the policy does not list.
    #[serde(skip)]
    pub trusted_only_here: bool,
    /// The receipt that the verdict rests on.
    #[serde(skip)]
    pub decisive: Option<Signed>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReplayResult {
    pub host: String,
    /// It was just made on this machine, and not over SSH.
    #[serde(skip)]
    pub is_local: bool,
    pub outcome: ReplayOutcome,
    pub receipt: Option<Digest>,
    /// Whether the policy trusts its signer. If not, `check` ignores it.
    pub trusted: bool,

    #[serde(skip_serializing_if = "Option::is_none")]
    pub compared: Option<Level>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    /// Where `--keep` left the checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<String>,
    /// For a replay that was just seen.
    #[serde(skip)]
    pub judgement: Judgement,
    #[serde(skip)]
    pub signed: Option<Signed>,
}

/// What differs between a replay and its original, then the likely causes. It holds no variable's
/// value.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Diagnosis {
    pub tests: Vec<String>,
    pub original_log: Vec<String>,
    pub replay_log: Vec<String>,
    pub ignored_files: Vec<String>,
    pub lock_files: Vec<String>,
    pub tools: Vec<String>,
    pub dropped_variables: Vec<String>,
    pub platform: Option<String>,
    /// How the git history that the replay had differs from the original's.
    pub history: Option<String>,
    /// What `--explain` found by experiment.
    pub explanation: Option<Explanation>,
}

#[derive(Clone, Debug)]
pub enum Explanation {
    /// The run passes only with these. `history` says that git's history is among them.
    Needs { names: Vec<String>, history: bool },
    /// A check that failed passes with these patterns added to its `inputs`.
    MissingInputs(Vec<String>),
    /// Why no such cause was found.
    NoCause(String),
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Needs { names, .. } => write!(f, "passes only with {}", names.join(" and ")),
            Self::MissingInputs(patterns) => write!(
                f,
                "passes with more files; add at the end of `inputs`: {}",
                as_toml_strings(patterns)
            ),
            Self::NoCause(why) => f.write_str(why),
        }
    }
}

impl Serialize for Explanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl CheckResult {
    pub fn new(
        name: Option<String>,
        commit: Option<ObjectId>,
        tree: StatedId,
        judgement: Judgement,
    ) -> Self {
        Self {
            name,
            commit,
            tree,
            overall: Overall::because(judgement.reasons),
            limitations: judgement.limitations,
            cure: None,
            receipts: Vec::new(),
            replays: Vec::new(),
            notes: Vec::new(),
            by: None,
            carried: None,
            reused: false,
            leads: Leads::default(),
            trusted_only_here: false,
            decisive: None,
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.overall.verdict()
    }

    pub fn reasons(&self) -> &[Reason] {
        self.overall.reasons()
    }

    /// As a limitation if `rules` excuse it.
    pub fn add_gap(&mut self, gap: Reason, rules: &Rules) {
        let mut judgement = self.judgement();
        rules.add(&mut judgement, gap);
        self.overall = Overall::because(judgement.reasons);
        self.limitations = judgement.limitations;
    }

    pub fn judgement(&self) -> Judgement {
        Judgement {
            reasons: self.reasons().to_vec(),
            limitations: self.limitations.clone(),
        }
    }

    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("ad hoc")
    }
}

impl ReplayResult {
    /// Whether it went wrong in a way that something missing from its checkout could explain.
    pub fn may_lack_something(&self) -> bool {
        self.outcome == ReplayOutcome::Diverged || self.judgement.has(Code::SetupFailed)
    }

    /// The host, for people.
    pub fn place(&self) -> &str {
        if self.is_local {
            THIS_MACHINE
        } else {
            &self.host
        }
    }

    pub fn new(host: String, outcome: ReplayOutcome, receipt: Option<Digest>) -> Self {
        Self {
            host,
            is_local: false,
            outcome,
            receipt,
            trusted: false,
            compared: None,
            diagnosis: None,
            kept: None,
            judgement: Judgement::default(),
            signed: None,
        }
    }
}

impl Summary {
    /// `general` holds what kept a whole tree from being judged.
    pub fn of(policy: String, checks: Vec<CheckResult>, general: &[Reason]) -> Self {
        let of_checks = checks.iter().map(|check| check.overall.clone());
        let overall = Overall::of(of_checks.chain(general.iter().cloned().map(Overall::from)));
        let unattached = if checks.is_empty() {
            overall.reasons()
        } else {
            general
        };
        let cure = cure(unattached, &Situation::default());
        Self {
            overall,
            policy,
            checks,
            cure,
            skipped: Vec::new(),
        }
    }

    /// How long the runs took that were reused.
    pub fn saved_ms(&self) -> u64 {
        let reused = self
            .checks
            .iter()
            .filter(|check| check.reused)
            .flat_map(|check| &check.decisive);
        reused.fold(0, |sum: u64, run| {
            sum.saturating_add(run.receipt.duration_ms)
        })
    }

    /// The reasons that belong to no one check.
    pub fn general_reasons(&self) -> &[Reason] {
        &self.overall.reasons()[self.checks.iter().map(|check| check.reasons().len()).sum()..]
    }
}
