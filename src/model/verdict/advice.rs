//! The next step that would turn a verdict into PROVEN. The CLI puts it into words.

use super::reason::Verdict;
use super::{Code, Reason};
use crate::model::receipt::{Digest, Receipt};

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
}

impl Situation {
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
            command: shell_words::join(words),
            clean: receipt.clean,
            cache_cures: receipt.cached_by.iter().map(|it| it.cure.clone()).collect(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug)]
pub enum Advice {
    /// The usual cure for a reason.
    Cure(Code, Situation),
    /// The way on when the rollback of this receipt is refused for this reason.
    AfterRefusedRollback {
        code: Code,
        receipt: String,
    },
    /// The hint of an error that kept something from being checked.
    Hint(String),
    NameRangeWithCommits,

    // After a replay.
    SupplyWhatItNeeds,
    AddHistory(Situation),
    InstallOnHost(String),
    UpgradeHost(String),
    /// A required filter does not work in this place.
    SetUpFilterOn(String),
    ExplainReceipt(Digest),

    // For the rungs of `status`.
    AddDeployedCheck,
    FetchWholeHistory,
    CommitAndPush,
    AddRemote,
    MendAccessTo(String),
    FetchFrom(String),

    // For the claims of an agent or a tool.
    AddCheck(&'static str),
    RaiseBudget,
    ReviewEdits,
    MakeClaimedChange,
    MakeVisibleChange,
}

/// The cure for the weightiest of `reasons`.
pub fn cure(reasons: &[Reason], situation: &Situation) -> Option<Advice> {
    let worst = Verdict::of(reasons);
    let refuting = reasons.iter().find(|reason| reason.code.refutes());
    let reason = refuting.or(reasons.iter().find(|reason| reason.code.verdict() == worst))?;
    Some(Advice::Cure(reason.code, situation.clone()))
}

/// The way on when the rollback of receipt `id` is refused.
pub fn rollback_cure(reasons: &[Reason], id: &str) -> Option<Advice> {
    Some(Advice::AfterRefusedRollback {
        code: reasons.first()?.code,
        receipt: id.to_owned(),
    })
}
