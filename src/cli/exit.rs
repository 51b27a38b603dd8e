//! Exit codes.

use crate::model::verdict::Verdict;
use std::process::ExitCode;

/// The tool could not do its job.
pub const TROUBLE: u8 = 2;

// What `git bisect run` makes of an exit code.
pub const BISECT_GOOD: u8 = 0;
pub const BISECT_BAD: u8 = 1;
pub const BISECT_SKIP: u8 = 125;
pub const BISECT_ABORT: u8 = 255;

pub fn exit_code(verdict: Verdict) -> ExitCode {
    ExitCode::from(match verdict {
        Verdict::Proven => 0,
        Verdict::Unproven => 1,
        Verdict::Partial => 3,
        Verdict::Unavailable => 4,
    })
}
