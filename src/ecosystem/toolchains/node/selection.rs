//! How JavaScript's runners and task runners can be made to leave tests out.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::output::runners;
use crate::ecosystem::toolchain::{FilterOptions, FilterVariable, Names};
const PACKAGE_MANAGERS: Names = &["npm", "pnpm"];

pub const VARIABLES: &[FilterVariable] = &[
    FilterVariable {
        read_by: &[runners::MOCHA.runner],
        name: "MOCHA_OPTIONS",
        options: &[
            "-g",
            "-f",
            "--grep",
            "--fgrep",
            "--ignore",
            "--exclude",
            "--dry-run",
        ],
    },
    FilterVariable {
        read_by: &[runners::NODE.runner],
        name: "NODE_OPTIONS",
        options: &[
            "--test-only",
            "--test-name-pattern",
            "--test-skip-pattern",
            "--test-shard",
            "--test-rerun-failures",
        ],
    },
    FilterVariable {
        read_by: &["bun"],
        name: "BUN_OPTIONS",
        options: &[
            "-t",
            "--test-name-pattern",
            "--only",
            "--changed",
            "--shard",
        ],
    },
    FilterVariable {
        read_by: PACKAGE_MANAGERS,
        name: "npm_config_workspace",
        options: &[],
    },
    FilterVariable {
        read_by: PACKAGE_MANAGERS,
        name: "NPM_CONFIG_WORKSPACE",
        options: &[],
    },
    FilterVariable {
        read_by: &["pnpm"],
        name: "npm_config_filter",
        options: &[],
    },
    FilterVariable {
        read_by: &["tap"],
        name: "TAP_GREP",
        options: &[],
    },
    FilterVariable {
        read_by: &["tap"],
        name: "TAP_ONLY",
        options: &["1"],
    },
];

pub const OPTIONS: &[FilterOptions] = &[
    FilterOptions {
        program: "jest",
        options: &[
            "-o",
            "--onlyChanged",
            "--only-changed",
            "-f",
            "--onlyFailures",
            "--only-failures",
            "--changedSince",
            "--lastCommit",
            "--changedFilesWithAncestor",
        ],
    },
    FilterOptions {
        program: "mocha",
        options: &["--dry-run"],
    },
    FilterOptions {
        program: "vitest",
        options: &["--changed"],
    },
    FilterOptions {
        program: "bun",
        options: &["--changed"],
    },
    FilterOptions {
        program: "node",
        options: &["--test-rerun-failures"],
    },
    FilterOptions {
        program: "playwright",
        options: &["--last-failed", "--only-changed"],
    },
    FilterOptions {
        program: "turbo",
        options: &["--affected"],
    },
    FilterOptions {
        program: "nx",
        options: &["affected", "--affected", "affected:test"],
    },
    FilterOptions {
        program: "lerna",
        options: &["--since"],
    },
    FilterOptions {
        program: "yarn",
        options: &["--since"],
    },
];

/// `--filter "...[origin/main]"` takes the packages that differ from a commit.
pub fn by_commit(run: &CheckRun) -> Vec<String> {
    let has_commit_filter = |program: &&&str| {
        let sure = run
            .invocations
            .iter()
            .filter(|it| it.always_runs && it.starts(program));
        sure.flat_map(|invocation| invocation.option_values("-F", "--filter"))
            .any(|filter| filter.contains('[') && filter.contains(']'))
    };
    let programs = ["pnpm", "turbo"].iter().filter(has_commit_filter);
    programs
        .map(|program| format!("`{program} --filter [COMMIT]`"))
        .collect()
}
