//! Verdicts, and the reasons that they follow from.

use crate::model::receipt::{ClaimReason, NEEDS_NEWER_VERSION};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Proven,
    Partial,
    Unproven,
    Unavailable,
}

impl Verdict {
    /// The verdict on one claim.
    pub fn of(reasons: &[Reason]) -> Self {
        let given = |verdict: &Self| {
            reasons
                .iter()
                .any(|reason| reason.code.verdict() == *verdict)
        };
        [Self::Unproven, Self::Unavailable, Self::Partial]
            .into_iter()
            .find(given)
            .unwrap_or(Self::Proven)
    }

    /// PROVEN, or short of it only by gaps.
    pub fn is_supported(self) -> bool {
        matches!(self, Self::Proven | Self::Partial)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Proven => "PROVEN",
            Self::Partial => "PARTIAL",
            Self::Unproven => "UNPROVEN",
            Self::Unavailable => "UNAVAILABLE",
        }
    }
}

macro_rules! codes {
    ($($verdict:ident, refutes: $refutes:literal { $($variant:ident $name:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($($variant,)*)* }

        impl Code {
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            pub fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            pub fn verdict(self) -> Verdict {
                match self { $($(Self::$variant)|* => Verdict::$verdict,)* }
            }

            /// Whether this is evidence against the claim, and not just a lack of evidence for it.
            pub fn refutes(self) -> bool {
                match self { $($(Self::$variant)|* => $refutes,)* }
            }
        }
    };
}

codes! {
    Partial, refutes: false {
        ExitOnly "exit-only",
        CachedResult "cached-result",
        Unfinished "unfinished",
        TestsFiltered "tests-filtered",
        TooFewTests "too-few-tests",
        TooManySkips "too-many-skips",
        WorkspaceChanged "workspace-changed",
        ExtraFiles "extra-files",
        LeftFiles "left-files",
        InputsUnenforced "inputs-unenforced",
        FilesAbsent "files-absent",
        DirtySubmodule "dirty-submodule",
        Foreign "foreign-code",
        NotClean "not-clean",
        PlanOnly "plan-only",
        Flaky "flaky",
        Disputed "disputed",
        NeedsPlatform "needs-platform",
        CheckChanged "check-changed",
        Expired "expired",
        NeedsReplica "needs-replica",
        ReplayDiffers "replay-differs",
        NotReproduced "not-reproduced",
        TestsWeakened "tests-weakened",
        SomeTests "some-tests",
        OtherFailure "other-failure",
        BaseUnknown "base-unknown",
        WorkLeft "work-left",
        DetailDiffers "detail-differs",
        ChangeUntested "change-untested",
        OldTestsFail "old-tests-fail",
    }
    Unproven, refutes: false {
        NoChecks "no-checks",
        NoReceipt "no-receipt",
        ChangedSince "changed-since",
        UntrustedSigner "untrusted-signer",
        BadSignature "bad-signature",
        NoTests "no-tests",
        BadPolicy "bad-policy",
        NoTask "no-task",
        UnknownTask "unknown-task",
        NoChange "no-change",
        Uncommitted "uncommitted",
        Unpushed "unpushed",
        OtherRevision "other-revision",
        NotAccepted "not-accepted",
        NoClaims "no-claims",
    }
    Unproven, refutes: true {
        ExitNonzero "exit-nonzero",
        TestsFailed "tests-failed",
        BuildFailed "build-failed",
        Crashed "crashed",
        NoByteChange "no-byte-change",
        FileMissing "file-missing",
        NameNotAllowlisted "name-not-allowlisted",
        PathEscapesRoot "path-escapes-root",
        OutputMismatch "output-mismatch",
        ProbeFailed "probe-failed",
        ReplayFailed "replay-failed",
        CountOverstated "count-overstated",
        FileRemains "file-remains",
        VariableUnset "variable-unset",
        EndpointFailed "endpoint-failed",
        NotCommitted "not-committed",
        NotPushed "not-pushed",
        PassesWithoutChange "passes-without-change",
    }
    Unavailable, refutes: false {
        Timeout "timeout",
        Interrupted "interrupted",
        Killed "killed",
        CommandNotFound "command-not-found",
        SetupFailed "setup-failed",
        PreconditionFailed "precondition-failed",
        NotObserved "not-observed",
        NotCheckable "not-checkable",
        OtherPlatform "other-platform",
        ReportUnreadable "report-unreadable",
        HostUnreachable "host-unreachable",
        HostFailed "host-failed",
        SnapshotMissing "snapshot-missing",
        StoreUnreadable "store-unreadable",
        Redacted "redacted",
        NotFetched "not-fetched",
        PolicyUnknown "policy-unknown",
        UnknownFormat "unknown-format",
    }
}

impl Code {
    /// The PARTIAL code of that name: only gaps can be tolerated or waived.
    pub fn gap_named(name: &str) -> Result<Self, String> {
        let gaps = || {
            Self::ALL
                .iter()
                .copied()
                .filter(|code| code.verdict() == Verdict::Partial)
        };
        gaps().find(|code| code.name() == name).ok_or_else(|| {
            let names: Vec<_> = gaps().map(Self::name).collect();
            format!(
                "`{name}` is not a PARTIAL reason; those are {}",
                names.join(", ")
            )
        })
    }

    pub fn because(self, detail: impl Into<String>) -> Reason {
        Reason {
            code: self,
            detail: detail.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub code: Code,
    pub detail: String,
}

impl Reason {
    /// As a receipt holds it.
    pub fn stored(&self) -> ClaimReason {
        ClaimReason {
            code: self.code.name().to_owned(),
            refutes: self.code.refutes(),
            detail: self.detail.clone(),
        }
    }

    pub fn from_stored(stored: &ClaimReason) -> Self {
        let name = &stored.code;
        match Code::ALL.iter().find(|code| code.name() == name) {
            Some(code) => code.because(&stored.detail),
            None => {
                Code::UnknownFormat.because(format!("the reason `{name}` {NEEDS_NEWER_VERSION}"))
            }
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut reason = serializer.serialize_struct("Reason", 3)?;
        reason.serialize_field("code", self.code.name())?;
        reason.serialize_field("refutes", &self.code.refutes())?;
        reason.serialize_field("detail", &self.detail)?;
        reason.end()
    }
}
