//! The next step that would turn a verdict into PROVEN. The CLI puts it into words.

use super::platforms::Platform;
use super::reason::Verdict;
use super::{Code, Reason};
use crate::model::receipt::{Digest, Ending, Receipt, Signed};
use std::time::Duration;

/// What a cure must know in order to be a command that works as it stands.
#[derive(Clone, Debug, Default)]
pub struct Situation {
    /// None for an ad hoc command.
    pub check: Option<String>,
    /// What follows the flags for an ad hoc command, as shell words.
    pub command: String,
    /// The judged commit, where the working tree holds other files.
    pub revision: Option<String>,
    /// The policy's revision, where the tree defines the check otherwise.
    pub policy: Option<String>,
    /// The run was in a fresh checkout.
    pub clean: bool,
    /// The host that a replay failed on.
    pub host: Option<String>,
    /// What would have each cached tool do its work again.
    pub cache_cures: Vec<String>,
    /// How to get a report from the command's tools, where none was recognised.
    pub report_hints: Vec<&'static str>,
    /// Patterns for the files outside its `inputs` that a failed run's output names.
    pub left_out: Vec<String>,
    /// How long a run took that its time limit ended.
    pub timed_out_after: Option<Duration>,
    /// Nothing where one run is judged by itself.
    pub stored: Option<StoredSituation>,
}

/// What the policy and the other runs say of who can do what.
#[derive(Clone, Debug, Default)]
pub struct StoredSituation {
    /// The reader is someone whose push a server's hook has refused.
    pub on_server: bool,
    /// The judged commit, for someone who has other files checked out.
    pub commit: Option<String>,
    pub signers: People,
    pub humans: People,
    /// Those whose replay would be a replica.
    pub replayers: People,
    /// A replay has matched on this host, whose key the policy does not list.
    pub untrusted_host: Option<String>,
    pub leads: Leads,
    pub fresh_checkout: FreshCheckout,
    /// The tree redefines the check, and a run under the policy's definition has not passed.
    pub policy_definition_failed: bool,
    /// The tree has a quarantine for the failures, which counts once it is the policy.
    pub awaits_quarantine: bool,
}

impl StoredSituation {
    /// Whether the check has failed only in fresh checkouts, and is not known to work in one.
    pub fn may_blame_checkout(&self) -> bool {
        let mut obstacles = self.leads.obstacles.iter();
        // A check with `inputs` lacks the same things in every run.
        let lacks_more =
            |run: &Receipt| run.clean && !run.executed().is_some_and(|it| it.is_confined());
        self.fresh_checkout != FreshCheckout::Passes
            && obstacles.all(|obstacle| lacks_more(&obstacle.run.receipt))
    }
}

/// What the runs of one check on one tree show of the way on.
#[derive(Clone, Debug, Default)]
pub struct Leads {
    pub obstacles: Vec<Obstacle>,
    /// Some trusted run has passed on these files.
    pub has_pass: bool,
    /// Where a pass is still wanted.
    pub open_platforms: Vec<Platform>,
}

/// A failure, or a replay that diverged.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub run: Signed,
    pub retractors: People,
}

/// Those who can take some step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct People {
    pub includes_reader: bool,
    /// By their names in the policy.
    pub others: Vec<String>,
}

/// What has lately become of the check in a fresh checkout. One lacks the ignored files and most
/// variables, so a run there is advised only with care: its failure refutes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum FreshCheckout {
    #[default]
    Untried,
    Passes,
    /// It failed, or it skipped the tests that are in question.
    FallsShort,
}

impl Situation {
    /// Whether there is a sign that the runs that failed may not be the code's fault.
    pub fn doubts_failure(&self) -> bool {
        let Some(stored) = &self.stored else {
            return false;
        };
        let is_redefined = self.policy.is_some();
        !stored.leads.obstacles.is_empty()
            && (stored.leads.has_pass
                || is_redefined
                || stored.awaits_quarantine
                || stored.may_blame_checkout())
    }

    /// For doing again what `receipt` records.
    pub fn repeating(receipt: &Receipt) -> Self {
        let definition = receipt.definition.clone().unwrap_or_default();
        let expect = definition.expect.iter().flat_map(|text| ["--expect", text]);
        let junit = definition
            .junit
            .iter()
            .flat_map(|pattern| ["--junit", pattern]);
        let words = expect
            .chain(junit)
            .chain(["--"])
            .chain(definition.command.iter().map(String::as_str));
        Self {
            check: receipt.check.clone(),
            // What was masked is not there to be typed again.
            command: if receipt.redacted {
                "-- COMMAND".to_owned()
            } else {
                shell_words::join(words)
            },
            clean: receipt.clean,
            timed_out_after: match receipt.ending() {
                Ending::TimedOut => Some(Duration::from_millis(receipt.duration_ms)),
                _ => None,
            },
            cache_cures: receipt.cached_by.iter().map(|it| it.cure.clone()).collect(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug)]
pub enum Advice {
    /// The usual cure for a reason.
    Cure(Code, Box<Situation>),
    /// The way on when the rollback of this receipt is refused for this reason.
    AfterRefusedRollback {
        code: Code,
        receipt: String,
    },
    /// The hint of an error that kept something from being checked.
    Hint(String),
    NameRangeWithCommits,
    /// A commit of a range has failed. The working tree may be fine.
    FixCommit {
        commit: String,
        range: String,
    },

    // After a replay.
    /// With the replays that diverged for lack of it.
    SupplyWhatItNeeds(Vec<Digest>),
    AddHistory(Box<Situation>),
    InstallOnHost(String),
    UpgradeHost(String),
    /// A required filter does not work in this place.
    SetUpFilterOn(String),
    ExplainReceipt(Digest),
    /// No experiment found why these replays diverged.
    RetractReplays(Vec<Digest>),

    // For the rungs of `status`.
    AddDeployedCheck,
    FetchWholeHistory,
    CommitAndPush,
    AddRemote,
    FixAccessTo(String),
    FetchFrom(String),

    // For the claims of an agent or a tool.
    AddCheck(&'static str),
    RaiseBudget,
    ReviewEdits,
    MakeClaimedChange,
    MakeVisibleChange,
}

impl Advice {
    pub fn doubts_failure(&self) -> bool {
        matches!(self, Self::Cure(_, situation) if situation.doubts_failure())
    }
}

/// The cure for the weightiest of `reasons`.
pub fn cure(reasons: &[Reason], situation: &Situation) -> Option<Advice> {
    let worst = Verdict::of(reasons);
    let refuting = reasons.iter().find(|reason| reason.code.refutes());
    let reason = refuting.or(reasons.iter().find(|reason| reason.code.verdict() == worst))?;
    Some(Advice::Cure(reason.code, Box::new(situation.clone())))
}

/// The way on when the rollback of receipt `id` is refused.
pub fn rollback_cure(reasons: &[Reason], id: &str) -> Option<Advice> {
    Some(Advice::AfterRefusedRollback {
        code: reasons.first()?.code,
        receipt: id.to_owned(),
    })
}
