//! What Python's tools print when a run is not whole, and how to get their reports.

use super::selection::{LAST_FAILED, STEPWISE};
use crate::ecosystem::output::{Meaning, Sign, runners};
use crate::ecosystem::toolchain::ReportHint;

const PYTEST: &str = runners::PYTEST.runner;
const NO_INTERPRETER: Meaning = Meaning::Filtered("the Python versions on this machine");

pub const SIGNS: &[Sign] = &[
    Sign::new(
        "outcomes.Exit",
        r"!+ _pytest\.outcomes\.Exit",
        Meaning::Stopped,
    ),
    Sign::new("! Interrupted: ", "!+ Interrupted: ", Meaning::Stopped).printed_by(PYTEST),
    Sign::new("INTERNALERROR>", "INTERNALERROR> ", Meaning::Stopped).printed_by(PYTEST),
    Sign::new(
        ": error: ",
        r"\b(?:pytest|__main__\.py|-m unittest): error: ",
        Meaning::GaveUp(&["pytest", "unittest"]),
    ),
    Sign::new(
        "ERROR: file or",
        "ERROR: file or directory not found: ",
        Meaning::Stopped,
    )
    .printed_by(PYTEST),
    Sign::new(
        "No module named ",
        ": No module named (?:pytest|tox|nox)$",
        Meaning::GaveUp(&["pytest", "tox", "nox"]),
    ),
    Sign::new(
        "Start directory is not",
        "Start directory is not importable",
        Meaning::GaveUp(&["unittest"]),
    ),
    Sign::new(
        "evaluation failed :(",
        r"evaluation failed :\(",
        Meaning::GaveUp(&["tox"]),
    ),
    Sign::new(
        "nox > ",
        r"nox > Session \S+ (?:failed|aborted|raised)",
        Meaning::GaveUp(&["nox"]),
    ),
    Sign::new(
        "run-last-failure: ",
        r"run-last-failure: rerun previous \d+ failures?(?: \(|$)",
        Meaning::Filtered(LAST_FAILED),
    )
    .printed_by(PYTEST),
    Sign::new(
        "stepwise: ",
        r"stepwise: skipping [1-9]",
        Meaning::Filtered(STEPWISE),
    )
    .printed_by(PYTEST),
    Sign::new(
        "skipped because ",
        ": skipped because could not find python interpreter",
        NO_INTERPRETER,
    ),
    Sign::new(
        "nox > ",
        r"nox > Session \S+ skipped: Python interpreter",
        NO_INTERPRETER,
    ),
    Sign::new(
        "Coverage failure: ",
        r"Coverage failure: total of [\d.]+ is less than",
        Meaning::COVERAGE,
    )
    .printed_by(PYTEST),
];

pub const HINTS: &[ReportHint] = &[
    ReportHint::new("tox -p", "add `--parallel-live` to tox"),
    ReportHint::new("pytest", "add `--junitxml=\"$RECEIPT_JUNIT\"` to pytest"),
    ReportHint::new(
        "nose2",
        "add `--plugin nose2.plugins.junitxml -X --junit-xml-path \"$RECEIPT_JUNIT\"` to nose2",
    ),
    ReportHint::new(
        "behave",
        "add `--junit` to behave, and `junit = \"reports/*.xml\"` to the check",
    ),
    ReportHint::new("robot", "add `--xunit \"$RECEIPT_JUNIT\"` to robot"),
];
