//! Swift, with Xcode and XCTest.

use crate::ecosystem::toolchain::{Names, ReportHint, Toolchain};
pub struct Swift;

impl Toolchain for Swift {
    fn kept_variables(&self) -> Names {
        &["SDKROOT", "DEVELOPER_DIR"]
    }

    fn source_extensions(&self) -> Names {
        &["swift"]
    }

    fn test_patterns(&self) -> Names {
        &[r"func test"]
    }

    fn skip_patterns(&self) -> Names {
        &[r"\bXCTSkip"]
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        const HINTS: &[ReportHint] = &[ReportHint::new(
            "swift test",
            "add `--parallel --xunit-output \"$RECEIPT_JUNIT\"` to swift test",
        )];
        HINTS
    }
}
