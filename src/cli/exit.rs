//! Exit codes.

use crate::model::verdict::Verdict;
use std::process::ExitCode;

/// The tool could not do its job.
pub const TROUBLE: u8 = 2;

pub fn exit_code(verdict: Verdict) -> ExitCode {
    ExitCode::from(match verdict {
        Verdict::Proven => 0,
        Verdict::Unproven => 1,
        Verdict::Partial => 3,
        Verdict::Unavailable => 4,
    })
}
