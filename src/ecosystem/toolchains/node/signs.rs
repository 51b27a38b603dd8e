//! What JavaScript's tools print when a run is not whole, and how to get their reports.

use crate::ecosystem::output::{Cache, Meaning, Sign, runners};
use crate::ecosystem::toolchain::ReportHint;
const JEST: &str = runners::JEST.runner;

const TURBO: Meaning = Meaning::Cached(Cache {
    tool: "turbo",
    cure: "give turbo --force, or set TURBO_FORCE=true",
});
const NX: Meaning = Meaning::Cached(Cache {
    tool: "nx",
    cure: "give nx or lerna --skip-nx-cache, or set NX_SKIP_NX_CACHE=true",
});
const WIREIT: Meaning = Meaning::Cached(Cache {
    tool: "wireit",
    cure: "delete its .wireit folders first, or give the script no `files`",
});
const RUSH: Meaning = Meaning::Cached(Cache {
    tool: "rush",
    cure: "run the command with `incremental` off",
});
const MOON: Meaning = Meaning::Cached(Cache {
    tool: "moon",
    cure: "give moon --force, or set MOON_CACHE=off",
});

pub const SIGNS: &[Sign] = &[
    Sign::new(
        "cache hit",
        r"cache hit(?: \(outputs already on disk\))?, (?:replaying|suppressing) logs",
        TURBO,
    ),
    Sign::new(" cached, ", r"Cached: +[1-9]\d* cached, \d+ total", TURBO),
    Sign::new(
        "from the cache instead",
        "read the output from the cache instead of running",
        NX,
    ),
    Sign::new(" cache]", r"\[(?:local|remote) cache\]", NX),
    Sign::new("match the cache", r"\[existing outputs match the cache", NX),
    Sign::new(
        " and skipped ",
        r"Ran \d+ scripts? and skipped [1-9]",
        WIREIT,
    ),
    Sign::new("the build cache", "was restored from the build cache", RUSH),
    Sign::new(
        " cached)",
        r"(?:Tasks|Actions): \d+ completed \([1-9]\d* cached\)",
        MOON,
    ),
    Sign::new(
        "process.exit called",
        "● +process.exit called with",
        Meaning::Stopped,
    )
    .printed_by(JEST),
    Sign::new(
        "related to changed files",
        "Ran all test suites related to changed files",
        Meaning::Filtered("`jest --onlyChanged`"),
    )
    .printed_by(JEST),
    Sign::new(
        "Validation Error",
        "● Validation Error",
        Meaning::GaveUp(&["jest"]),
    ),
    Sign::new(
        "No tests found, ",
        "No tests found, exiting with code 1",
        Meaning::Stopped,
    )
    .printed_by(JEST),
    Sign::new(
        "Startup Error",
        "⎯ Startup Error ⎯",
        Meaning::GaveUp(&["vitest"]),
    ),
    Sign::new(
        "Missing script",
        r#"npm (?:error|ERR!) Missing script: ""#,
        Meaning::GaveUp(&["npm"]),
    ),
    Sign::new(
        "Lifecycle script",
        r"npm (?:error|ERR!) Lifecycle script .* failed",
        Meaning::GaveUp(&["npm"]),
    ),
    Sign::new(
        "ELIFECYCLE",
        r"ELIFECYCLE\]?\s+(?:Command|Test) failed",
        Meaning::GaveUp(&["pnpm"]),
    ),
    Sign::new(
        "ERR_PNPM_",
        "ERR_PNPM_(?:RECURSIVE_|NO_SCRIPT)",
        Meaning::GaveUp(&["pnpm"]),
    ),
    Sign::new(
        "error Command failed",
        r"error Command failed with exit code \d",
        Meaning::GaveUp(&["yarn"]),
    ),
    Sign::new(
        "run failed: ",
        r"ERROR +run failed: ",
        Meaning::GaveUp(&["turbo"]),
    ),
    Sign::new(
        "NX   Running target",
        "NX   Running targets? .* failed$",
        Meaning::GaveUp(&["nx"]),
    ),
    Sign::new(
        "Jest: ",
        r"Jest: (?:.* does not meet .*threshold|.* threshold for .* not met|Uncovered count)",
        Meaning::COVERAGE,
    )
    .printed_by(JEST),
    Sign::new(
        "ERROR: Coverage for",
        r"ERROR: Coverage for \w+ \([\d.]+%\) does not meet",
        Meaning::COVERAGE,
    ),
    Sign::new(
        "coverage does not meet",
        r"Error: [\d.]+% \w+ coverage does not meet threshold",
        Meaning::COVERAGE,
    )
    .printed_by(runners::NODE.runner),
    Sign::new(
        "were not shown",
        r"Output of \d+ successful tasks? were not shown",
        Meaning::NeedsReport("add `--output-style=stream` to nx"),
    ),
];

pub const HINTS: &[ReportHint] = &[
    ReportHint::new("turbo", "add `--output-logs=full --ui=stream` to turbo"),
    ReportHint::new("nx", "add `--output-style=stream` to nx"),
    ReportHint::new("lerna", "add `--stream` to lerna"),
    ReportHint::new("jest", "add `--reporters=default` to jest"),
    ReportHint::new("vitest", "add `--reporter=default` to vitest"),
    ReportHint::new("mocha", "add `--reporter=spec` to mocha"),
    ReportHint::new("node --test", "add `--test-reporter=tap` to node"),
    ReportHint::new("ava", "add `--tap` to ava"),
    ReportHint::new("tap", "add `--reporter=tap` to tap"),
    ReportHint::new("lab", "add `--reporter tap` to lab"),
    ReportHint::new(
        "jasmine",
        "give jasmine a TAP or JUnit reporter with `--reporter`",
    ),
    ReportHint::new(
        "playwright test",
        "add `--reporter=list,junit` to playwright, with PLAYWRIGHT_JUNIT_OUTPUT_FILE=\"$RECEIPT_JUNIT\"",
    ),
    ReportHint::new(
        "cypress run",
        "add `--reporter junit --reporter-options 'mochaFile=results/[hash].xml'` to cypress, and `junit = \"results/*.xml\"` to the check",
    ),
    ReportHint::new(
        "cucumber-js",
        "add `--format \"junit:$RECEIPT_JUNIT\"` to cucumber-js",
    ),
    ReportHint::new(
        "deno test",
        "add `--junit-path=\"$RECEIPT_JUNIT\"` to deno test",
    ),
];
