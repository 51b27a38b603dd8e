//! The test runners of all toolchains together.

use super::output::{LineCutter, OutputScanner, Reader, Sign, SignFinder};
use super::{scripts, toolchains};
use crate::model::receipt::TestOutcome;
use crate::model::text;
use anstream::adapter::strip_bytes;
use regex::{Captures, Regex};
use std::sync::LazyLock;

static SIGN_FINDER: LazyLock<SignFinder> = LazyLock::new(|| SignFinder::new(all_signs()));

pub fn line_cutter() -> LineCutter {
    LineCutter::new(&SIGN_FINDER)
}

/// Reads the console output of every runner that is known.
pub fn output_scanner() -> OutputScanner {
    OutputScanner::new(readers().collect(), &SIGN_FINDER)
}

fn readers() -> impl Iterator<Item = &'static Reader> {
    toolchains::all().flat_map(|toolchain| toolchain.readers())
}

pub(super) fn all_signs() -> Vec<&'static Sign> {
    let runner_lines = readers().flat_map(|reader| reader.known_by);
    let others = toolchains::all().flat_map(|toolchain| toolchain.signs());
    runner_lines.chain(others).collect()
}

/// Whether the tests of the runner with this name are compiled.
pub fn is_compiled(runner: &str) -> bool {
    toolchains::all()
        .filter(|toolchain| toolchain.is_compiled())
        .flat_map(|toolchain| toolchain.readers())
        .any(|reader| reader.runner == runner)
}

/// The files that Jest and Vitest mark as passed or failed in `log`. Their tests' names do not hold the file.
pub fn outcomes_of_files(log: &[u8]) -> Vec<(String, TestOutcome)> {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        scripts::regex(r"(?m)^ ?(FAIL|PASS|✓) +(?:\S+ +)?(\S+\.[cm]?[jt]sx?)(\s+>|\s|$)")
    });
    let plain = strip_bytes(log).into_vec();
    let plain = text::decode_output(&plain);
    let outcome_in = |line: Captures| match &line[1] {
        "FAIL" => Some((line[2].to_owned(), TestOutcome::Failed)),
        // After `>` comes the name of one test, which says nothing of the others.
        _ if line[3].ends_with('>') => None,
        _ => Some((line[2].to_owned(), TestOutcome::Passed)),
    };
    MARKED
        .captures_iter(&plain)
        .filter_map(outcome_in)
        .collect()
}
